"""The engines that a slot keeps between games."""

import threading
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from time import perf_counter

from arena.config.values import HASH_OPTIONS, Player, SlotSettings
from arena.usi.engine import Engine
from arena.usi.errors import SetupError
from arena.usi.process import end_processes

_MOST_ENGINES = 64
_SLOW_RESET_S = 0.05

Wanted = Callable[[Engine], dict[str, str]]
"""Gives the options that an engine should have for the next game."""


@dataclass
class _Kept:
    """One player's engines: one, or two that take turns."""

    engines: list[Engine] = field(default_factory=list)
    memory_mb: float = 0
    load_s: float = 0
    slow_resets_s: float = 0
    uses_gpu: bool = False


class EnginePool:
    """Keeps the most recently used engines that fit in a memory budget. An engine never changes its snapshot."""

    def __init__(self, settings: SlotSettings, budget_mb: float) -> None:
        self._settings = settings
        self._budget_mb = budget_mb
        self._kept: dict[tuple[str, str], _Kept] = {}
        self._running: set[Engine] = set()
        self._greeted: dict[tuple[str, str], Engine] = {}
        self._ending = threading.Lock()
        self.closed = False
        self.loading_s = 0.0
        """All the time spent on starting engines."""

    def loaded(self) -> tuple[str, ...]:
        keys = [*(key for key, kept in self._kept.items() if kept.engines), *self._greeted]
        return tuple(name for name, _ in keys)

    def cost(self, player: Player) -> tuple[float, float]:
        """Return the seconds and megabytes that its last load took."""
        kept = self._kept[_key(player)]
        return kept.load_s, kept.memory_mb

    def greeted(self, player: Player) -> Engine:
        """Return an engine that has shaken hands and loaded nothing. The last two are kept for `ready`."""
        key = _key(player)
        if key not in self._greeted:
            self.discard(list(self._greeted.values())[:-1])
            self._greeted[key] = self._launch(player)
        return self._greeted[key]

    def ready(self, player: Player, wanted: Wanted, opponent: Player | None = None) -> Engine:
        """Return an engine that is ready for a game. Raises SetupError."""
        key = _key(player)
        kept = self._kept[key] = self._kept.pop(key, _Kept())
        # YaneuraOu sleeps 100 ms in `isready`. A twin resets while the other plays; it is started once the waits have
        # cost more than its load would, and never beside a timed search, which its work could disturb.
        timed = player.limit.timed or opponent is None or opponent.limit.timed
        wants_twin = not timed and kept.slow_resets_s > kept.load_s + 0.3 and not kept.uses_gpu
        if kept.engines and not (wants_twin and len(kept.engines) == 1 and self._fits(kept.memory_mb)):
            engine = kept.engines.pop(0)
            kept.engines.append(engine)
            try:
                engine.reset(wanted(engine), max(self._settings.handshake_timeout_s, 4 * kept.load_s))
            except SetupError:  # it died or hung while idle, which is no game's business
                self.discard([engine])
            else:
                if not engine.connection.out_of_step:
                    waited_s = engine.connection.waited_s
                    kept.slow_resets_s += waited_s * (waited_s > _SLOW_RESET_S)
                    return engine
                self.discard([engine])
        self._make_room(player, keep={key, _key(opponent or player)})
        return self._start(player, kept, wanted)

    def discard(self, engines: Collection[Engine]) -> None:
        with self._ending:
            end_processes([engine.process for engine in engines])
            for engine in engines:
                engine.process.release()
            self._running = self._running - set(engines)
        self._greeted = {key: engine for key, engine in self._greeted.items() if engine not in engines}
        for kept in self._kept.values():
            kept.engines = [engine for engine in kept.engines if engine not in engines]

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

    def _launch(self, player: Player) -> Engine:
        _check_unchanged(player)
        engine = Engine(player, self._settings)
        self._running = self._running | {engine}
        with self.discarded_on_failure(engine):
            if self.closed:
                raise SetupError("start", "the slot is closed")
            engine.greet()
        return engine

    def _start(self, player: Player, kept: _Kept, wanted: Wanted) -> Engine:
        began = perf_counter()
        engine = self._greeted.pop(_key(player), None) or self._launch(player)
        with self.discarded_on_failure(engine):
            try:
                engine.reset(wanted(engine), self._settings.load_timeout_s)
            finally:
                _check_unchanged(player)  # a learner may have written while the engine read
        kept.engines.append(engine)
        resident_mb = engine.process.memory_mb()
        hash_mb = option.nearest(player.hash_mb) if (option := engine.settings.find(*HASH_OPTIONS)) else 0
        kept.memory_mb = resident_mb + hash_mb * (resident_mb < hash_mb)  # a hash counts even before it is touched
        kept.uses_gpu = bool(player.gpus or engine.settings.find("DNN_Model"))
        kept.load_s = perf_counter() - began
        self.loading_s += kept.load_s
        return engine

    def _fits(self, more_mb: float) -> bool:
        used_mb = sum(kept.memory_mb * len(kept.engines) for kept in self._kept.values())
        return used_mb + more_mb <= self._budget_mb and len(self._running) < _MOST_ENGINES

    def _make_room(self, player: Player, keep: set[tuple[str, str]]) -> None:
        needed_mb = max(kept.memory_mb for kept in self._kept.values())
        for key in [key for key in self._kept if key not in keep]:
            # Nothing tells how much of a card is free, so GPU engines are kept only while they play.
            if key[0] == player.name or self._kept[key].uses_gpu or not self._fits(needed_mb):
                self.discard(self._kept.pop(key).engines)


def _key(player: Player) -> tuple[str, str]:
    return player.name, player.fingerprint


def _check_unchanged(player: Player) -> None:
    for content in player.contents:
        if content.changed():
            raise SetupError("changed", content.change_notice())
