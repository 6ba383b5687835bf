"""The engines that a slot keeps between games."""

import threading
from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from time import perf_counter, thread_time

from arena.config.values import HASH_OPTIONS, Player, SlotSettings
from arena.errors import ArenaError
from arena.farm.resources import short_of_processes
from arena.game.pair import Wanted
from arena.usi.engine import Engine
from arena.usi.errors import ExitError, ResourceError, SetupError
from arena.usi.process import end_processes

_MOST_ENGINES = 128
_MOST_TWINS = 8
_SLOW_RESET_S = 0.05
_TWIN_HURDLE_S = 0.1
_FORGOTTEN_LOADS = 50
_BEARABLE_WAITING = 0.01
_WEIGHING_SHARE = 0.005
_LEAKY_GROWTH, _LEAKY_MB = 1.5, 50


@dataclass(eq=False)
class _Kept:
    """The engines of players that can share a process."""

    engines: list[Engine] = field(default_factory=list)
    """The one that has rested longest comes first."""
    fingerprints: dict[str, str] = field(default_factory=dict)
    """Of the players that have used them, by name."""
    memory_mb: float = 0
    """What one needed when it had just loaded."""
    load_s: float = 0
    uses_gpu: bool = False
    used_at: float = 0
    waited_s: float = 0
    """The time lost to their resets since the last one started, beyond what is bearable."""


class EnginePool:
    """Keeps the most recently used engines that fit in a memory budget. An engine never changes its snapshot.

    An engine resets in the background once its game is over, and YaneuraOu sleeps for 100 ms or more in doing so.
    So a player of short games gets twins: further processes that take turns.
    """

    def __init__(self, settings: SlotSettings, budget_mb: float) -> None:
        self.settings = settings
        self._budget_mb = budget_mb
        self._kept: dict[object, _Kept] = {}
        """The most recently used comes last."""
        self._memory_mb: dict[Engine, float] = {}
        self._running: set[Engine] = set()
        self._loading: set[Engine] = set()
        """Twins that load while others play."""
        self._greeted: dict[object, Engine] = {}
        self._ending = threading.Lock()
        self._last_game_at = self._next_weighing = perf_counter()
        self.closed = False
        self.limits_kept: set[object] = set()
        """The limits that trial searches have shown its engines to keep."""
        self.loading_s = 0.0
        """All the time spent on starting engines."""

    def loaded(self) -> tuple[str, ...]:
        names = [name for kept in self._kept.values() if kept.engines for name in kept.fingerprints]
        return tuple(dict.fromkeys([*names, *(engine.player.name for engine in self._greeted.values())]))

    def cost(self, player: Player) -> tuple[float, float]:
        """Return the seconds and megabytes that its last load took."""
        kept = self._kept[_key(player)]
        return kept.load_s, kept.memory_mb

    def greeted(self, player: Player) -> Engine:
        """Return an engine that has shaken hands and loaded nothing. The last two are kept for `ready`."""
        key = _key(player)
        if key not in self._greeted:
            self.discard(list(self._greeted.values())[:-1])
            self._greeted[key] = self._launch(player, [])
        self._greeted[key].assign(player)
        return self._greeted[key]

    def ready(self, player: Player, wanted: Wanted) -> Engine:
        """Return an engine that is ready to search, while no other is at work. Raises SetupError."""
        (engine,) = self._ready([(player, wanted)], [self._use(player)])
        self._finish_resets()
        return engine

    def ready_for_game(self, sides: list[tuple[Player, Wanted]], *, again: bool) -> list[Engine]:
        """Return an engine for each side. `again`: the same players play the next game too. Raises SetupError."""
        now = perf_counter()
        bearable_s, self._last_game_at = _BEARABLE_WAITING * (now - self._last_game_at), now
        groups = [self._use(player) for player, _ in sides]
        if now >= self._next_weighing:
            self._weigh()
            self._keep_budget(groups)
        timed = any(player.limit.timed for player, _ in sides)
        for (player, wanted), kept in zip(sides, groups, strict=True):
            kept.used_at = now
            kept.waited_s = 0 if timed else max(0, kept.waited_s - bearable_s)
            if self._needs_twin(kept):
                self._start_twin(player, wanted, kept, groups)
        engines = self._ready(sides, groups)
        if timed:
            self._finish_resets()  # their work could disturb a search
        elif again:
            self._prepare_twins(sides, groups, engines)
        return engines

    def discard(self, engines: Collection[Engine]) -> None:
        if not engines:
            return
        with self._ending:
            end_processes([engine.process for engine in engines])
            for engine in engines:
                engine.process.release()
                self._memory_mb.pop(engine, None)
            self._running = self._running - set(engines)
        self._loading -= set(engines)
        self._greeted = {key: engine for key, engine in self._greeted.items() if engine not in engines}
        for kept in self._kept.values():
            kept.engines = [engine for engine in kept.engines if engine not in engines]

    def release(self, player: Player) -> None:
        """End the engines that could play for this player."""
        self.discard(self._kept.pop(_key(player), _Kept()).engines)

    def discard_all(self) -> None:
        self.discard(self._running)

    def close(self) -> None:
        """End every engine. Another thread may call this in the middle of a game."""
        self.closed = True
        with self._ending:
            end_processes([engine.process for engine in self._running])

    @contextmanager
    def discarded_on_failure(self, engine: Engine) -> Iterator[None]:
        try:
            yield
        except SetupError:
            self.discard([engine])
            raise

    def _use(self, player: Player) -> _Kept:
        key = _key(player)
        kept = self._kept[key] = self._kept.pop(key) if key in self._kept else _Kept()
        if kept.fingerprints.get(player.name) != player.fingerprint:
            for other in list(self._kept.values()):  # an earlier player of that name will not be back
                if other.fingerprints.get(player.name, player.fingerprint) != player.fingerprint:
                    del other.fingerprints[player.name]
                    self.discard([] if other.fingerprints or other is kept else other.engines)
            kept.fingerprints[player.name] = player.fingerprint
        return kept

    def _ready(self, sides: list[tuple[Player, Wanted]], groups: list[_Kept]) -> list[Engine]:
        """Reset a kept engine for each side, all at once, and start a new one where that fails."""
        chosen: list[Engine | None] = []
        for (player, wanted), kept in zip(sides, groups, strict=True):
            chosen.append(self._begin_reset(player, wanted, kept, chosen))
        engines = []
        for (player, wanted), kept, engine in zip(sides, groups, chosen, strict=True):
            if engine and self._finish_reset(engine, kept):
                kept.waited_s += engine.take_waited_s()
                kept.engines.remove(engine)
                kept.engines.append(engine)
                engines.append(engine)
            else:
                engines.append(self._start(player, wanted, kept, groups))
        return engines

    def _begin_reset(self, player: Player, wanted: Wanted, kept: _Kept, taken: Collection[object]) -> Engine | None:
        idle = [engine for engine in kept.engines if engine not in taken]
        if not (engine := min(idle, key=lambda engine: engine.player.varied != player.varied, default=None)):
            return None
        try:
            engine.assign(player)
            engine.begin_reset(wanted(engine), self._reset_timeout_s(kept))
        except SetupError:  # if the player is to blame, a new engine will fail too
            self.discard([engine])
            return None
        return engine

    def _finish_reset(self, engine: Engine, kept: _Kept) -> bool:
        """Return whether the engine is fit to play. That it died or hung while idle is no game's business."""
        with suppress(SetupError):
            engine.finish_reset(self._reset_timeout_s(kept))
            if engine in self._loading:
                self._loading.remove(engine)
                self.loading_s += engine.take_waited_s()
                engine.process.survey()
                _check_unchanged(engine.player)
            if not engine.connection.out_of_step:
                return True
        self.discard([engine])
        return False

    def _finish_resets(self) -> None:
        for kept in self._kept.values():
            for engine in [engine for engine in kept.engines if engine.resetting]:
                self._finish_reset(engine, kept)
                engine.take_waited_s()

    def _reset_timeout_s(self, kept: _Kept) -> float:
        return max(self.settings.handshake_timeout_s, 4 * kept.load_s)

    def _prepare_twins(self, sides: list[tuple[Player, Wanted]], groups: list[_Kept], playing: list[Engine]) -> None:
        """Have a twin of each side take the varied options of the next game, while this one is played."""
        taken: list[object] = [*playing]
        for (player, wanted), kept in zip(sides, groups, strict=True):
            if player.varied:
                unwilling = [each for each in kept.engines if each.resetting and each.player.varied != player.varied]
                taken.append(self._begin_reset(player, wanted, kept, taken + unwilling))

    def _needs_twin(self, kept: _Kept) -> bool:
        """Whether waiting for slow resets has cost more than the work of one more load would."""
        if kept.waited_s < _TWIN_HURDLE_S or kept.uses_gpu or not 0 < len(kept.engines) < _MOST_TWINS:
            return False
        reset_s = min(engine.quickest_reset_s for engine in kept.engines)
        return (
            reset_s > _SLOW_RESET_S
            and kept.waited_s > kept.load_s - reset_s
            and self._loading.isdisjoint(kept.engines)
            and (self._fits(kept.memory_mb) or self._has_forgotten_twin(kept))
        )

    def _start_twin(self, player: Player, wanted: Wanted, kept: _Kept, playing: list[_Kept]) -> None:
        """Start one more engine, which loads during the next games."""
        kept.waited_s = 0
        self._make_room(kept.memory_mb, playing)
        with suppress(SetupError):  # the engines that it has can go on
            engine = self._launch(player, playing)
            with self.discarded_on_failure(engine):
                engine.begin_reset(wanted(engine), self._reset_timeout_s(kept))
            kept.engines.append(engine)
            self._loading.add(engine)
            self._memory_mb[engine] = kept.memory_mb

    def _has_forgotten_twin(self, needy: _Kept) -> bool:
        """Whether a twin that could make room has been idle for so long that the swap will not soon be undone."""
        before = needy.used_at - _FORGOTTEN_LOADS * needy.load_s
        return any(
            len(kept.engines) > 1 and kept.used_at < before and kept.memory_mb > needy.memory_mb / 2
            for kept in self._kept.values()
        )

    def _start(self, player: Player, wanted: Wanted, kept: _Kept, playing: list[_Kept]) -> Engine:
        """Start and load an engine. One that dies gets a second chance, since a passing cause must not disable it."""
        # Nothing tells how much of a card is free, so GPU engines are kept only while they play.
        self.discard([engine for each in self._idle(playing) if each.uses_gpu for engine in each.engines])
        self._weigh()
        self._make_room(max(each.memory_mb for each in self._kept.values()), playing)
        self._kept = {key: each for key, each in self._kept.items() if each.engines or each in playing}
        try:
            try:
                return self._load(player, wanted, kept, playing)
            except SetupError as error:
                if not isinstance(error.__cause__, ExitError):
                    raise
                return self._load(player, wanted, kept, playing)
        except SetupError as error:
            error.player = player.name
            raise

    def _load(self, player: Player, wanted: Wanted, kept: _Kept, playing: list[_Kept]) -> Engine:
        began = perf_counter()
        engine = self._greeted.pop(_key(player), None) or self._launch(player, playing)
        with self.discarded_on_failure(engine):
            try:
                engine.assign(player)
                engine.reset(wanted(engine), self.settings.load_timeout_s)
            finally:
                _check_unchanged(player)  # a learner may have written while the engine read
        engine.take_waited_s()
        kept.engines.append(engine)
        engine.process.survey()
        resident_mb = engine.process.memory_mb()
        hash_mb = option.nearest(player.hash_mb) if (option := engine.settings.find(*HASH_OPTIONS)) else 0
        # A hash counts even before it is touched.
        self._memory_mb[engine] = kept.memory_mb = resident_mb + hash_mb * (resident_mb < hash_mb)
        kept.uses_gpu = bool(player.gpus or engine.settings.find("DNN_Model"))
        kept.load_s = perf_counter() - began
        self.loading_s += kept.load_s
        return engine

    def _launch(self, player: Player, playing: list[_Kept]) -> Engine:
        _check_unchanged(player)
        try:
            engine = Engine(player, self.settings)
        except ResourceError as error:
            if not (idle := [engine for kept in self._idle(playing) for engine in kept.engines]):
                raise ArenaError(
                    f"{player.name} cannot start, since the system allows no more processes, threads, open files or "
                    f"memory ({error}). Give fewer --slots, or raise the limit (ulimit)."
                ) from error
            self.discard(idle)
            return self._launch(player, playing)
        self._running = self._running | {engine}
        with self.discarded_on_failure(engine):
            if self.closed:
                raise SetupError("start", "the slot is closed")
            engine.greet()
        return engine

    def _weigh(self) -> None:
        """Measure the engines again, since caches and leaks grow."""
        began = thread_time()
        for kept in self._kept.values():
            for engine in kept.engines:
                self._memory_mb[engine] = max(kept.memory_mb, engine.process.memory_mb())
        self._next_weighing = perf_counter() + (thread_time() - began) / _WEIGHING_SHARE

    def _keep_budget(self, playing: list[_Kept]) -> None:
        """End idle engines, then twins, and then restart those that have grown, until the rest fit."""
        while sum(self._memory_mb.values()) > self._budget_mb:
            twins = [engine for kept in playing for engine in kept.engines[playing.count(kept) :]]
            grown = [
                engine
                for kept in playing
                for engine in kept.engines
                if self._memory_mb[engine] > _LEAKY_GROWTH * kept.memory_mb + _LEAKY_MB
            ]
            if not (engines := self._least_needed(playing) or twins or grown):
                return
            self.discard(engines[:1])

    def _make_room(self, needed_mb: float, playing: list[_Kept]) -> None:
        while (engines := self._least_needed(playing)) and not self._fits(needed_mb):
            self.discard(engines[:1])

    def _least_needed(self, playing: list[_Kept]) -> list[Engine]:
        """Return the engines of players that are not playing: twins first, and then the longest unused."""
        idle = self._idle(playing)
        return [engine for part in (slice(1, None), slice(1)) for kept in idle for engine in kept.engines[part]]

    def _idle(self, playing: list[_Kept]) -> list[_Kept]:
        return [kept for kept in self._kept.values() if kept not in playing]

    def _fits(self, more_mb: float) -> bool:
        within_budget = sum(self._memory_mb.values()) + more_mb <= self._budget_mb
        return within_budget and len(self._running) < _MOST_ENGINES and not short_of_processes()


def _key(player: Player) -> object:
    """Return what is equal for players that can share a process."""
    fixed = [item for item in player.varied.items() if item[0] not in player.switchable]
    return (
        (player.engine or player.name, player.command, player.snapshot, player.snapshot_option, player.cwd),
        (player.threads, player.hash_mb, player.ponder, *player.options.items()),
        frozenset(fixed),
        tuple(player.env.items()),
        tuple(content.digest for content in player.contents),
    )


def _check_unchanged(player: Player) -> None:
    for content in player.contents:
        if content.changed():
            raise SetupError("changed", content.change_notice())
