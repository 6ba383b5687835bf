"""Checks each player before its first game: that it loads what the config says, and who it is."""

from collections.abc import Callable, Generator, Iterable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import suppress
from dataclasses import dataclass, field, replace
from threading import Lock
from time import monotonic
from typing import NamedTuple, TypeVar

from arena.config.content import DigestCache
from arena.config.load import Config
from arena.config.values import SNAPSHOT_OPTIONS, Player
from arena.errors import InputError, listed
from arena.farm.dispatch import Dispatcher, Job
from arena.farm.messages import Reply, Unplayable
from arena.farm.probe_messages import Kind, Probe, Probed
from arena.identity import named, signature
from arena.identity.evidence import Evidence
from arena.identity.lookalikes import Witness, is_to_blame, lookalikes
from arena.identity.observe import Observation
from arena.identity.player_files import PlayerFiles, Trial
from arena.identity.prepare import prepared
from arena.language import Message
from arena.runner.notices import Notices
from arena.runner.remarks import remarks
from arena.usi.errors import SetupError
from arena.usi.known_engines import UNKNOWN, KnownEngine, known_engine

_Result = TypeVar("_Result")
_Steps = Generator[None, None, _Result]
"""Work that yields whenever it waits for a slot or a thread, so that games can go on beside it."""
_POLL_S = 0.02
_FIRST_PROGRESS_S, _RAREST_PROGRESS_S = 2, 30


class Checked(NamedTuple):
    player: Player
    outcome: Probed | Unplayable


@dataclass(eq=False)
class _Case:
    """One player's check. `failure` ends it."""

    player: Player
    failure: Unplayable | None = None
    probed: Probed = field(default_factory=lambda: Probed("", {}))
    known: KnownEngine = UNKNOWN
    evidence: Evidence = field(default_factory=Evidence)
    opened: bool = False
    """It was seen to open its evaluation."""

    def checked(self) -> Checked:
        return Checked(self.player, self.failure or replace(self.probed, observation=Observation()))


class Preflight:
    """Checks players in batches, on a farm's slots."""

    def __init__(
        self,
        config: Config,
        digests: DigestCache,
        dispatcher: Dispatcher,
        notices: Notices,
        *,
        opponents: Sequence[str],
        position: str,
        stored: Sequence[Witness] = (),
        times_search: bool = False,
    ) -> None:
        """`stored` are the players of earlier commands. `times_search` times a search under each untimed limit."""
        self._config, self._digests, self._here, self._notices = config, digests, dispatcher, notices
        self._opponents, self._position, self._stored, self._times_search = opponents, position, stored, times_search
        self._threads = ThreadPoolExecutor()
        self._converting = Lock()
        self._batch: _Steps[list[Checked]] | None = None
        self._replies: dict[Job, Probed | Unplayable] = {}
        self._stamps: dict[str, dict[str, str]] = {}
        self._passed: dict[str, _Case] = {}
        self._on_nodes: dict[str, Dispatcher] = {}
        """For each engine that cannot run on this machine."""
        self._greeted: set[str] = set()
        self._proved: set[str] = set()
        """The engines that are known to heed the evaluation that they are given."""
        self._switchable: dict[str, tuple[str, ...]] = {}
        self._done: set[str] = set()

    @property
    def busy(self) -> bool:
        return self._batch is not None

    def evidence(self, name: str) -> Evidence | None:
        """Return who a player is, if it has passed."""
        return self._passed[name].evidence if name in self._passed else None

    def check_all(self, players: Sequence[Player]) -> list[Checked]:
        """Check a batch, and wait for it."""

        def steps() -> _Steps[list[Checked]]:
            return (yield from self._check((yield from self._in_threads(self.identify, players))))

        return self._wait_for(steps(), len(players))

    def check_on_nodes(self, players: Sequence[Player], cluster: Dispatcher) -> list[Checked]:
        """Check on a cluster those that cannot run here, and their later snapshots. A node gets their named files."""
        engines = {player.engine for player in players}
        self._on_nodes |= dict.fromkeys(engines, cluster)
        checked = self.check_all(players)
        for engine in engines - {player.engine for player, outcome in checked if isinstance(outcome, Probed)}:
            del self._on_nodes[engine]
        return checked

    def prove_on(self, cluster: Dispatcher, players: Sequence[Player]) -> list[Unplayable]:
        """Return why any of these checked players cannot play on a cluster's nodes."""
        self._on_nodes |= {player.engine: cluster for player in players}
        replies = self._wait_for(self._ask([self._task(player, "signature") for player in players]), 0)
        return [reply for reply in replies if isinstance(reply, Unplayable)]

    def try_options(self, player: Player, values: Mapping[str, Sequence[str]]) -> Mapping[str, str]:
        """Return how a checked player's engine takes other values of its options: see farm.trials.try_switches."""
        return self._wait_for(self._try_options(player, values), 0)

    def identify(self, player: Player) -> Player | Checked:
        """Do what comes before a player's start: convert its snapshot, and stamp its files. Safe on any thread."""
        try:
            if player.prepare and not player.checkpoint:
                with self._converting:  # one at a time, since a converter may fill the memory or a card
                    player = prepared(player, self._digests, self._config.match.load_timeout)
            self._stamps[player.name] = named.stamps(player)
            return self.with_named_files(player) if player.engine in self._on_nodes else player
        except (OSError, SetupError) as error:
            return Checked(player, _failure(player, error))

    def with_named_files(self, player: Player) -> Player:
        """Return a player that has not passed, with the files that its settings name."""
        with suppress(OSError, SetupError):
            return PlayerFiles(player, Trial()).identified(self._digests)[0]
        return player

    def submit(self, players: Sequence[Player | Checked]) -> None:
        """Begin a batch of what `identify` has returned. The caller passes the slots' replies to `take`."""
        if players:
            self._batch = self._check(players)

    def take(self, job: Job, reply: Reply) -> None:
        """Take a slot's reply. Raises InputError when the config asks for what the engine does not offer."""
        assert isinstance(job.task, Probe) and isinstance(reply, Probed | Unplayable)
        player = job.task.player
        if isinstance(reply, Unplayable) and reply.stage == "options":
            names = [*player.options, *player.varied]
            keys = next((("options", name) for name in names if f"option {name!r}" in reply.cause), ())
            raise self._config.document.error(("engines", player.engine, *keys), reply.cause)
        self._replies[job] = reply
        self._done |= {player.name} if job.task.kind == "full" else set()

    def concluded(self) -> list[Checked]:
        """Return the batch once it is done. Raises InputError when an engine ignores its snapshots."""
        try:
            next(self._batch or iter([None]))
        except StopIteration as end:
            self._batch = None
            return list(end.value)
        return []

    def forget(self, name: str) -> None:
        """Note that a player is gone. Whatever comes in its place is still compared with it."""
        if case := self._passed.pop(name, None):
            self._stored = [*self._stored, Witness(name, case.evidence, case.opened)]

    def close(self) -> None:
        self._threads.shutdown(wait=False, cancel_futures=True)

    def _check(self, players: Iterable[Player | Checked]) -> _Steps[list[Checked]]:
        cases = [_Case(each) if isinstance(each, Player) else _Case(each.player, _failed(each)) for each in players]
        for case in cases:
            self.forget(case.player.name)
        yield from self._greet(cases)
        yield from self._probe(cases)
        yield from self._compare(cases)
        yield from self._prove_lone_evaluations(cases)
        yield from self._try_sweeps(cases)
        passed = _going(cases)
        self._passed |= {case.player.name: case for case in passed}
        everyone = {name: (self._under(case.player)[0], case.probed) for name, case in self._passed.items()}
        for remark in remarks(everyone, {case.player.name for case in passed}):
            self._notices.warn(remark)
        failed = [case for case in cases if case.failure]
        for case, player in zip(
            failed, (yield from self._in_threads(self.with_named_files, [c.player for c in failed])), strict=True
        ):
            case.player = player
        return [case.checked() for case in cases]

    def _greet(self, cases: list[_Case]) -> _Steps[None]:
        """Shake hands with each engine first, so that a misspelled option is not kept waiting by another's load."""
        firsts = {
            case.player.engine: case for case in reversed(_going(cases)) if case.player.engine not in self._greeted
        }
        self._greeted |= firsts.keys()
        greeted = list(firsts.values())[::-1]
        replies = yield from self._ask([self._task(case.player, "handshake") for case in greeted])
        for case, reply in zip(greeted, replies, strict=True):
            case.failure = reply if isinstance(reply, Unplayable) else None

    def _probe(self, cases: list[_Case], *, thorough: bool = False) -> _Steps[None]:
        going = _going(cases)
        replies = yield from self._ask([self._task(case.player, "full")._replace(thorough=thorough) for case in going])
        for case, reply in zip(going, replies, strict=True):
            if isinstance(reply, Unplayable):
                case.failure = reply
            else:
                case.probed, case.known = reply, known_engine(reply.engine_id, reply.offered)
        yield from self._in_threads(self._read_files, _going(going))

    def _read_files(self, case: _Case) -> None:
        player, probed = case.player, case.probed
        stamps = self._stamps.get(player.name)
        trial = Trial(case.known, probed.offered, probed.pinned, probed.observation, probed.signature, stamps)
        try:
            files = PlayerFiles(player, trial)
            case.player, case.evidence = files.identified(self._digests)
        except (OSError, SetupError) as error:
            case.failure = _failure(player, error)
            return
        case.player, case.opened = replace(case.player, nps=probed.nps), files.opened_its_evaluation
        case.probed = replace(probed, warnings=(*probed.warnings, *files.warnings))

    def _compare(self, cases: list[_Case]) -> _Steps[None]:
        """Refuse each evaluation that searches exactly like another. Slow engines first search for longer."""
        doubted = self._lookalikes(cases)
        if brief := [case for case in doubted if signature.LONG_SEARCHES not in case.evidence.signature]:
            involved = {other.name for case in brief for other in doubted[case]}
            earlier = [case for name, case in self._passed.items() if name in involved]
            yield from self._probe(brief, thorough=True)
            yield from self._probe(
                [case for case in earlier if signature.LONG_SEARCHES not in case.evidence.signature], thorough=True
            )
            doubted = self._lookalikes(cases)
        witnesses = self._witnesses(list(doubted))
        for case, others in doubted.items():
            names, is_exact = (
                listed(list(dict.fromkeys(other.name for other in others))),
                signature.SEARCHES in case.evidence.signature,
            )
            if case.opened and (case.known.evaluation_files or not is_exact):
                text = "{player} differs from {others} in content, but searched the sample positions alike."
                self._notices.warn(Message(text, player=case.player.name, others=names))
            elif is_to_blame(witnesses[case], others):
                self._refuse_if_all_alike(case, others, cases)
                case.failure = Unplayable(case.player.name, "load", _not_loaded(case.player.name, others))

    def _lookalikes(self, cases: list[_Case]) -> dict[_Case, list[Witness]]:
        new = self._witnesses(_going(cases))
        found = dict(lookalikes(new.values(), [*self._witnesses(list(self._passed.values())).values()]))
        # A stored player need not answer for its twins again, and so never loses its games to a later mistake.
        unknown = [witness for case, witness in new.items() if not self._is_stored(case)]
        for witness, others in lookalikes(unknown, self._stored):
            found[witness] = list(dict.fromkeys([*found.get(witness, []), *others]))
        return {case: found[witness] for case, witness in new.items() if witness in found}

    def _witnesses(self, cases: list[_Case]) -> dict[_Case, Witness]:
        def is_established(case: _Case) -> bool:
            return case.player.name in self._opponents or case.player.name in self._passed or self._is_stored(case)

        return {case: Witness(case.player.name, case.evidence, case.opened, is_established(case)) for case in cases}

    def _is_stored(self, case: _Case) -> bool:
        evidence = case.evidence
        near = (w for w in self._stored if w.name == case.player.name or w.evidence.evaluation == evidence.evaluation)
        return any(not witness.evidence.difference(evidence, self._config.folder) for witness in near)

    def _refuse_if_all_alike(self, case: _Case, others: list[Witness], cases: list[_Case]) -> None:
        """Raise InputError when the fault is the config's, and not that of one snapshot."""
        names = {other.name for other in others if other.evidence.evaluation}
        family = [each for each in (*self._passed.values(), *cases) if each.player.engine == case.player.engine]
        family = [each for each in family if each.evidence.evaluation and each.player.swept == case.player.swept]
        rest = [each for each in family if each.evidence.evaluation != case.evidence.evaluation]
        if rest and all(each.player.name in names for each in rest):
            raise self._ignoring(
                case, f"{listed([each.player.name for each in family])} differ in content but all search alike"
            )

    def _prove_lone_evaluations(self, cases: list[_Case]) -> _Steps[None]:
        """Start an engine with a path that leads nowhere, if nothing else shows that it heeds the path."""
        firsts: dict[str, _Case] = {}
        for case in (*self._passed.values(), *_going(cases)):
            engine = case.player.engine
            if case.evidence.evaluation and engine not in self._proved:
                first = firsts.setdefault(engine, case)
                differs = first.player.swept == case.player.swept and signature.difference(
                    first.evidence.signature, case.evidence.signature
                )
                if differs or case.opened or case.known is not UNKNOWN:
                    self._proved.add(engine)
        controls = {c: p for e, c in firsts.items() if e not in self._proved and (p := _without_evaluation(c))}
        self._proved |= firsts.keys()
        replies = yield from self._ask([self._task(player, "signature") for player in controls.values()])
        for case, reply in zip(controls, replies, strict=True):
            if isinstance(reply, Probed) and signature.alike(case.evidence.signature, reply.signature):
                raise self._ignoring(case, f"{case.player.name} searches the same when its evaluation is missing")

    def _ignoring(self, case: _Case, finding: str) -> InputError:
        player = case.player
        option = case.probed.snapshot_option or next(iter(_evaluation_options(player)), None)
        way = f"option {option}" if option else "{snapshot} in its command"
        fix = "Set snapshot_option to the option that loads it, and check the names of its files."
        return self._config.document.error(
            ("engines", player.engine), f"{finding}, so the engine is ignoring {way}. {fix}"
        )

    def _try_sweeps(self, cases: list[_Case]) -> _Steps[None]:
        """Let the players of a sweep share processes, where a running engine is seen to take up the values."""
        for case in _going(cases):
            player = case.player
            if player.varied and player.engine not in self._switchable:
                lists = self._config.sources[player.engine].sweep.lists
                others = {
                    name: [v for v in lists[name].values() if v != own]
                    for name, own in player.varied.items()
                    if name in lists
                }
                found = yield from self._try_options(
                    player, {name: values for name, values in others.items() if values}
                )
                self._switchable[player.engine] = tuple(name for name, way in found.items() if way == "live")
                for name in (name for name, way in found.items() if way == "unseen"):
                    text = "{option} changed nothing in the sample searches of {engine}."
                    self._notices.warn(Message(text, option=name, engine=player.engine))
            case.player = replace(player, switchable=self._switchable.get(player.engine, ()))

    def _try_options(self, player: Player, values: Mapping[str, Sequence[str]]) -> _Steps[Mapping[str, str]]:
        (reply,) = yield from self._ask([self._task(player, "switches")._replace(switches=values)])
        return reply.switches if isinstance(reply, Probed) else {}

    def _under(self, player: Player) -> list[Player]:
        config = self._config
        return [
            config.under(control, player, is_baseline=player.name in self._opponents) for control in config.controls
        ]

    def _task(self, player: Player, kind: Kind) -> Probe:
        variants = self._under(player)
        limits = tuple(variant.limit for variant in variants)
        observes = player.engine not in self._on_nodes
        return Probe(
            variants[0],
            self._config.conditions,
            self._position,
            kind,
            limits,
            observes,
            times_search=self._times_search,
        )

    def _ask(self, tasks: list[Probe]) -> _Steps[list[Probed | Unplayable]]:
        jobs = [Job(task, self) for task in tasks]
        for job in jobs:
            self._on_nodes.get(job.task.player.engine, self._here).waiting.append(job)
        while len(self._replies) < len(jobs):
            yield
        return [self._replies.pop(job) for job in jobs]

    def _in_threads(self, work: Callable[..., _Result], items: Sequence[object]) -> _Steps[list[_Result]]:
        futures = [self._threads.submit(work, item) for item in items]
        while wait(futures, _POLL_S).not_done:
            yield
        return [future.result() for future in futures]

    def _wait_for(self, steps: _Steps[_Result], count: int) -> _Result:
        """Drive the steps to their end, and say now and then how many of `count` players are done."""
        began, interval = monotonic(), float(_FIRST_PROGRESS_S)
        self._done.clear()
        while True:
            try:
                next(steps)
            except StopIteration as end:
                result: _Result = end.value
                return result
            for dispatcher in {self._here, *self._on_nodes.values()}:
                dispatcher.fill(lambda _: None)
                for outcome in dispatcher.collect(_POLL_S):
                    self.take(outcome.job, outcome.reply)
            if count and monotonic() - began > interval:
                began, interval = monotonic(), min(2 * interval, _RAREST_PROGRESS_S)
                self._notices.say(Message("Checked {done} of {count} players.", done=len(self._done), count=count))


def _going(cases: Iterable[_Case]) -> list[_Case]:
    return [case for case in cases if not case.failure]


def _failed(checked: Checked) -> Unplayable:
    assert isinstance(checked.outcome, Unplayable)
    return checked.outcome


def _failure(player: Player, error: OSError | SetupError) -> Unplayable:
    if isinstance(error, SetupError):
        return Unplayable(player.name, error.stage, str(error))
    return Unplayable(player.name, "load", f"{error.filename}: {error.strerror}")


def _not_loaded(name: str, others: list[Witness]) -> str:
    names = listed(list(dict.fromkeys("its own earlier version" if w.name == name else w.name for w in others)))
    return (
        f"it searches exactly like {names}, although the evaluation files differ, so its own did not load. "
        "Check the file, and delete any cache that the engine keeps of an earlier one."
    )


def _evaluation_options(player: Player) -> list[str]:
    known = {name.casefold() for name in SNAPSHOT_OPTIONS}
    return [name for name, value in player.options.items() if name.casefold() in known and value[:1] not in "<"]


def _without_evaluation(case: _Case) -> Player | None:
    """Return the player with paths that lead nowhere, or None when it has its engine's default evaluation."""
    player, ending = case.player, ".absent"
    if player.snapshot:
        command = tuple(word.replace(player.snapshot, player.snapshot + ending) for word in player.command)
        option = case.probed.snapshot_option
        return replace(
            player, command=command, snapshot=player.snapshot + ending, snapshot_option=option, checkpoint=None
        )
    options = {name: player.options[name] + ending for name in _evaluation_options(player)}
    return replace(player, options=player.options | options) if options else None
