"""Checks each player before its first game: that it loads what the config says, and who it is."""

from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from threading import Lock
from time import monotonic
from typing import NamedTuple

from arena.config.content import DigestCache
from arena.config.load import Config
from arena.config.time_control import Limit
from arena.config.values import Player
from arena.errors import InputError, listed
from arena.farm.dispatch import Dispatcher, Job
from arena.farm.messages import Reply, Unplayable
from arena.farm.probe_messages import Probed
from arena.identity import named
from arena.identity.evidence import Evidence
from arena.identity.lookalikes import Witness, Witnesses
from arena.identity.observe import Observation
from arena.identity.player_files import PlayerFiles, Trial
from arena.identity.prepare import prepared
from arena.language import N_, Message
from arena.runner.load_proof import LoadProof
from arena.runner.notices import Notices
from arena.runner.probing import Case, Probing, Steps
from arena.runner.remarks import remarks
from arena.usi.errors import SetupError
from arena.usi.known_engines import known_engine

_FIRST_PROGRESS_S, _RAREST_PROGRESS_S = 2.0, 30.0


class Checked(NamedTuple):
    player: Player
    outcome: Probed | Unplayable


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
        stored: Iterable[Witness] = (),
        times_search: bool = False,
    ) -> None:
        """`stored` are the players of earlier commands. `times_search` times a search under each untimed limit."""
        self._config, self._digests, self._notices = config, digests, notices
        self._opponents, self._earlier, self._times_search = opponents, Witnesses(stored), times_search
        self._probing = Probing(config, dispatcher, opponents, position)
        self._load_proof = LoadProof(config, self._probing, notices, self._earlier)
        self._converting = Lock()
        self._batch: Steps[list[Checked]] | None = None
        self._stamps: dict[str, dict[str, str]] = {}
        self._passed: dict[str, Case] = {}
        self._greeted: set[str] = set()
        self._switchable: dict[str, tuple[str, ...]] = {}

    @property
    def busy(self) -> bool:
        return self._batch is not None

    def evidence(self, name: str) -> Evidence | None:
        """Return who a player is, if it has passed."""
        return self._passed[name].evidence if name in self._passed else None

    def check_all(self, players: Sequence[Player]) -> list[Checked]:
        """Check a batch and wait for it, saying at growing intervals how far it is."""
        interval = _FIRST_PROGRESS_S
        due = monotonic() + interval

        def show_progress() -> None:
            nonlocal due, interval
            if monotonic() > due and self._probing.checked:
                interval = min(1.5 * interval, _RAREST_PROGRESS_S)
                due, done = monotonic() + interval, len(self._probing.checked)
                self._notices.say(Message("Checked {done} of {count} players.", done=done, count=len(players)))

        self._probing.checked.clear()
        identified = self._probing.wait_for(self._probing.in_threads(self.identify, players), show_progress)
        return self._probing.wait_for(self._check(identified), show_progress)

    def check_on_nodes(self, players: Sequence[Player], cluster: Dispatcher) -> list[Checked]:
        """Check on a cluster those that cannot run here, and their later snapshots. A node gets their named files."""
        engines = {player.engine for player in players}
        self._probing.on_nodes |= dict.fromkeys(engines, cluster)
        checked = self.check_all(players)
        for engine in engines - {player.engine for player, outcome in checked if isinstance(outcome, Probed)}:
            del self._probing.on_nodes[engine]
        return checked

    def prove_on(self, cluster: Dispatcher, players: Sequence[Player]) -> list[Unplayable]:
        """Return why any of these checked players cannot play on a cluster's nodes."""
        probing = self._probing
        probing.on_nodes |= {player.engine: cluster for player in players}
        replies = probing.wait_for(probing.ask([probing.task(player, "signature") for player in players]))
        return [reply for reply in replies if isinstance(reply, Unplayable)]

    def try_options(self, player: Player, values: Mapping[str, Sequence[str]]) -> Mapping[str, str]:
        """Return how a checked player's engine takes other values of its options: see farm.trials.try_switches."""
        return self._probing.wait_for(self._try_options(player, values))

    def keeps_limit(self, player: Player, limit: Limit) -> bool:
        """Whether a checked player's engine can also play under this limit."""
        task = self._probing.task(player, "limits")._replace(limits=(limit,))
        return isinstance(self._probing.wait_for(self._probing.ask([task]))[0], Probed)

    def identify(self, player: Player) -> Player | Checked:
        """Do what comes before a player's start: convert its snapshot, and stamp its files. Safe on any thread."""
        try:
            if player.prepare and not player.checkpoint:
                with self._converting:  # one at a time, since a converter may fill the memory or a card
                    player = prepared(player, self._digests, self._config.match.load_timeout)
            self._stamps[player.name] = named.stamps(player)
        except (OSError, SetupError) as error:
            return Checked(player, _failure(player, error))
        return self._with_named_files(player) if player.engine in self._probing.on_nodes else player

    def submit(self, players: Sequence[Player | Checked]) -> None:
        """Begin a batch of what `identify` has returned. The caller passes the slots' replies to `take`."""
        if players:
            self._batch = self._check(players)

    def take(self, job: Job, reply: Reply) -> None:
        self._probing.take(job, reply)

    def concluded(self) -> list[Checked]:
        """Return the batch once it is done. Raises InputError when an engine ignores its snapshots."""
        try:
            if self._batch:
                next(self._batch)
        except StopIteration as end:
            self._batch = None
            return list(end.value)
        return []

    def forget(self, name: str) -> None:
        """Note that a player is gone. Whatever comes in its place is still compared with it."""
        if case := self._passed.pop(name, None):
            self._earlier.add(case.witness)

    def close(self) -> None:
        self._probing.close()

    def _check(self, players: Iterable[Player | Checked]) -> Steps[list[Checked]]:
        cases = [Case(each if isinstance(each, Player) else each.player, _failure_in(each)) for each in players]
        for case in cases:
            self.forget(case.player.name)
        yield from self._greet(_going(cases))
        yield from self._probe(_going(cases))
        passed = list(self._passed.values())
        yield from self._probe(self._load_proof.too_brief(_going(cases), passed), thorough=True)
        yield from self._load_proof.judge(_going(cases), passed)
        yield from self._try_sweeps(_going(cases))
        self._pass(_going(cases))
        failed = [case for case in cases if case.failure]
        with_files = yield from self._probing.in_threads(self._with_named_files, [case.player for case in failed])
        for case, player in zip(failed, with_files, strict=True):
            case.player = player
        return [Checked(case.player, case.failure or replace(case.probed, observation=Observation())) for case in cases]

    def _greet(self, cases: list[Case]) -> Steps[None]:
        """Shake hands with each engine first, so that a misspelled option is not kept waiting by another's load."""
        firsts = []
        for case in cases:
            if case.player.engine not in self._greeted:
                self._greeted.add(case.player.engine)
                firsts.append(case)
        replies = yield from self._probing.ask([self._probing.task(case.player, "handshake") for case in firsts])
        for case, reply in zip(firsts, replies, strict=True):
            case.failure = reply if isinstance(reply, Unplayable) else None

    def _probe(self, cases: list[Case], *, thorough: bool = False) -> Steps[None]:
        tasks = [self._probing.task(case.player, "full") for case in cases]
        tasks = [task._replace(thorough=thorough, times_search=self._times_search) for task in tasks]
        for case, reply in zip(cases, (yield from self._probing.ask(tasks)), strict=True):
            if isinstance(reply, Unplayable):
                case.failure = reply
            else:
                case.probed, case.known = reply, known_engine(reply.engine_id, reply.offered)
        yield from self._probing.in_threads(self._read_files, _going(cases))

    def _read_files(self, case: Case) -> None:
        name, probed = case.player.name, case.probed
        trial = Trial(
            case.known, probed.offered, probed.pinned, probed.observation, probed.signature, self._stamps[name]
        )
        try:
            files = PlayerFiles(case.player, trial)
            player, evidence = files.identified(self._digests)
            case.is_stored = self._earlier.include(name, evidence, self._config.folder)
        except (OSError, SetupError) as error:
            case.failure = _failure(case.player, error)
            return
        case.player = replace(player, nps=probed.nps)
        case.probed = replace(probed, warnings=(*probed.warnings, *files.warnings))
        established = case.is_stored or name in self._opponents or name in self._passed
        case.witness = Witness(name, evidence, files.opened_its_evaluation, established)

    def _with_named_files(self, player: Player) -> Player:
        with suppress(OSError, SetupError, InputError):
            return PlayerFiles(player, Trial()).identified(self._digests)[0]
        return player

    def _try_sweeps(self, cases: list[Case]) -> Steps[None]:
        """Let the players of a sweep share processes, where a running engine is seen to take up the values."""
        for case in cases:
            player = case.player
            if player.swept and player.engine not in self._switchable:
                lists = self._config.sources[player.engine].sweep.lists
                others = {name: [v for v in lists[name].values() if v != own] for name, own in player.varied.items()}
                others = {name: values for name, values in others.items() if values}
                found = (yield from self._try_options(player, others)) if others else {}
                self._switchable[player.engine] = tuple(name for name, way in found.items() if way == "live")
            case.player = replace(player, switchable=self._switchable.get(player.engine, player.switchable))

    def _try_options(self, player: Player, values: Mapping[str, Sequence[str]]) -> Steps[Mapping[str, str]]:
        (reply,) = yield from self._probing.ask([self._probing.task(player, "switches")._replace(switches=values)])
        found = reply.switches if isinstance(reply, Probed) else {}
        if unseen := [name for name, way in found.items() if way == "unseen"]:
            text = N_("{option} changed nothing in the sample searches of {engine}.")
            self._notices.warn(Message(text, option=listed(unseen), engine=player.engine))
        elif not found:
            text = N_("{engine} never repeats a search, so it could not be shown that {option} reaches it.")
            self._notices.warn(Message(text, option=listed(list(values)), engine=player.engine))
        return found

    def _pass(self, cases: list[Case]) -> None:
        self._passed |= {case.player.name: case for case in cases}
        for case in cases:
            if not case.is_stored and (namesakes := self._earlier.named(case.player.name)):
                change = namesakes[-1].evidence.difference(case.evidence, self._config.folder)
                self._notices.say(
                    Message("{player} is a new player: {change}.", player=case.player.name, change=change)
                )
        everyone = {name: (self._probing.with_limits(c.player)[0], c.probed) for name, c in self._passed.items()}
        for remark in remarks(everyone, {case.player.name for case in cases}):
            self._notices.warn(remark)


def _going(cases: Iterable[Case]) -> list[Case]:
    return [case for case in cases if not case.failure]


def _failure_in(identified: Player | Checked) -> Unplayable | None:
    return (
        identified.outcome if isinstance(identified, Checked) and isinstance(identified.outcome, Unplayable) else None
    )


def _failure(player: Player, error: OSError | SetupError) -> Unplayable:
    if isinstance(error, SetupError):
        return Unplayable(player.name, error.stage, str(error))
    return Unplayable(player.name, "load", f"{error.filename}: {error.strerror}")
