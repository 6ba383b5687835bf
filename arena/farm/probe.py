"""Checks one player on a slot: that it loads and searches, which files it uses, and what its signature is."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace

from arena.config.time_control import Limit
from arena.farm.engine_pool import EnginePool
from arena.farm.probe_messages import Probe, Probed
from arena.farm.sample_searches import (
    POSITIONS,
    Sampler,
    begin_game,
    check_first_search,
    sample_options,
    search,
)
from arena.farm.trials import try_limits, try_switches
from arena.game.pair import options_for
from arena.identity.observe import Observation, Observer
from arena.identity.signature import ID, LONG_SEARCHES, TIMED, repeated
from arena.usi.engine import Engine
from arena.usi.errors import SetupError, SilenceError
from arena.usi.loading import loading_warnings

_UNSURE_TIMEOUT_S = 5
"""For `go nodes`, on which some engines search for ever."""
_SHORT_MS, _LONG_MS = 10, 200
_SPEED_MS = 500
_QUIT_S = 2


def run_probe(task: Probe, pool: EnginePool) -> Probed:
    """Answer a probe, and leave none of its loaded engines behind. Raises SetupError."""
    prober = _Prober(task, pool)
    if task.kind == "handshake":
        return prober.handshake()
    try:
        probed: Probed = getattr(prober, task.kind)()
        return probed
    finally:
        pool.release(task.player)


class _Prober:
    """Answers one probe. Each kind has the method of its name."""

    def __init__(self, task: Probe, pool: EnginePool) -> None:
        self._task, self._pool, self._player = task, pool, task.player
        self._wanted = options_for(task.position, task.conditions, task.player.limit, *task.limits)
        self._load_timeout_s = pool.settings.load_timeout_s
        timed = task.player.limit.timed
        self._move_timeout_s = pool.settings.handshake_timeout_s if timed else task.conditions.move_timeout_s
        self._own_limit_ms = _LONG_MS if task.thorough else _SHORT_MS

    def handshake(self) -> Probed:
        try:
            engine = self._pool.greeted(self._player)
        except SetupError as error:
            if error.stage != "start" or _was_silent(error):
                raise
            engine = self._pool.greeted(self._player)
        return Probed(engine.id, self._wanted(engine), engine.settings.offered)

    def full(self) -> Probed:
        """Make the sample searches in two processes, since chance that is drawn at a start repeats within one."""
        task, player, pool = self._task, self._player, self._pool
        first, observation, takes_nodes = self._observed_sample()
        engine = pool.ready(player, self._wanted)
        probed = self._described(engine)
        second = Sampler(engine, self._load_timeout_s)
        with suppress(SetupError), pool.discarded_on_failure(engine):
            if first.aspects.keys() - {ID}:
                self._sample(second, takes_nodes=takes_nodes, long=LONG_SEARCHES in first.aspects)
        self._try_limits()
        untimed = [limit for limit in task.limits if task.times_search and not limit.timed]
        return replace(
            probed,
            signature=repeated(first.aspects, second.aspects),
            observation=observation,
            nps=second.nps,
            search_ms={limit.token: self._search_ms(limit) for limit in untimed},
        )

    def signature(self) -> Probed:
        expected = self._player.signature
        engine = self._pool.ready(self._player, self._wanted)
        probed, sampler = self._described(engine), Sampler(engine, self._load_timeout_s)
        takes_nodes = any(aspect != ID and not aspect.startswith(TIMED) for aspect in expected)
        self._sample(sampler, takes_nodes=takes_nodes, long=LONG_SEARCHES in expected, sure=True)
        check_first_search(engine, sampler.first_output)
        return replace(probed, signature=sampler.aspects)

    def switches(self) -> Probed:
        expected = self._player.signature

        def observe(engine: Engine) -> object:
            sampler = Sampler(engine, self._load_timeout_s)
            self._sample(sampler, takes_nodes=bool(self._player.nps), long=LONG_SEARCHES in expected, sure=True)
            return {aspect: sampler.aspects.get(aspect) for aspect in expected if aspect != ID}

        probed = self._described(self._pool.ready(self._player, self._wanted))
        found = try_switches(self._pool, self._player, self._wanted, self._task.switches or {}, observe)
        return replace(probed, switches=found)

    def limits(self) -> Probed:
        self._try_limits()
        return self._described(self._pool.ready(self._player, self._wanted))

    def speed(self) -> Probed:
        engine = self._pool.ready(self._player, self._wanted)
        begin_game(engine, self._load_timeout_s)
        limit = Limit("", byoyomi_ms=_SPEED_MS)
        searches = [search(engine, f"sfen {sfen}", limit, self._move_timeout_s) for sfen in POSITIONS]
        nps = 1000 * sum(each.nodes for each in searches) / sum(each.ms for each in searches)
        return replace(self._described(engine), nps=nps)

    def _observed_sample(self) -> tuple[Sampler, Observation, bool]:
        """Return the searches of an observed process, the files that it used, and whether it takes `go nodes`.

        It must answer once. One that then dies or hangs is let in, so that its games show what it does.
        """
        for hopeful in (True, False):
            failure = None
            with self._observed() as (engine, observer):
                takes_nodes = hopeful and "nodes" not in engine.known.lacks
                sampler = Sampler(engine, self._load_timeout_s)
                try:
                    if not takes_nodes:
                        sampler.in_opening(self._task.position, _SHORT_MS, self._move_timeout_s)
                    self._sample(sampler, takes_nodes=takes_nodes, long=self._task.thorough or None)
                except SetupError as error:
                    failure = error
                if sampler.first_output:
                    check_first_search(engine, sampler.first_output)
            if sampler.first_output:
                return sampler, observer.observation if self._task.observes else Observation(), takes_nodes
        self._try_limits()  # one of which may be to blame
        assert failure
        raise failure

    @contextmanager
    def _observed(self) -> Iterator[tuple[Engine, Observer]]:
        """Start and load an observed engine, and end it as after a game, since some write their files only then."""
        # A passing cause must not disable a player, its options file may pin the threads or the hash that the samples
        # would change, and a program that changes its user cannot be traced.
        for attempt, traces in enumerate((True, True, False)):
            with Observer(self._player, traces=traces and self._task.observes) as observer:
                engine = None
                try:
                    try:
                        engine = self._pool.greeted(observer.player)
                        options = self._wanted(engine)
                        engine.reset(options if attempt else sample_options(engine), self._load_timeout_s)
                    except SetupError as error:
                        if error.stage == "options" or _was_silent(error) or attempt >= (1 if engine else 2):
                            raise
                        continue
                    yield engine, observer
                    observer.look(engine.process.survey())
                    engine.end_game("draw", reset=False)
                    engine.connection.send(b"quit\n")
                    engine.process.exit_status(_QUIT_S)
                    return
                finally:
                    self._pool.discard([engine] if engine else [])

    def _try_limits(self) -> None:
        try_limits(self._pool, self._player, self._task.limits, f"sfen {POSITIONS[0]}", self._task.conditions)

    def _sample(self, sampler: Sampler, *, takes_nodes: bool, long: bool | None, sure: bool = False) -> None:
        if takes_nodes:
            timeout_s = min(self._move_timeout_s, _UNSURE_TIMEOUT_S)
            sampler.by_nodes(self._task.conditions.move_timeout_s if sure else timeout_s, long=long)
        else:
            sampler.by_own_limit(self._own_limit_ms, self._move_timeout_s)

    def _search_ms(self, limit: Limit) -> float:
        engine = self._pool.ready(self._player, self._wanted)
        engine.new_game(wait=False)
        with suppress(SetupError), self._pool.discarded_on_failure(engine):
            return search(engine, f"sfen {POSITIONS[0]}", limit, self._task.conditions.move_timeout_s).ms
        return 0

    def _described(self, engine: Engine) -> Probed:
        settings = engine.settings
        warnings = (
            *settings.warnings(self._task.conditions.declaration, self._task.limits),
            *loading_warnings(engine.load_lines),
        )
        facts = (engine.id, engine.options, settings.offered, dict(engine.pinned), settings.snapshot_option, warnings)
        return Probed(*facts, *self._pool.cost(self._player))


def _was_silent(error: SetupError) -> bool:
    return isinstance(error.__cause__, SilenceError)
