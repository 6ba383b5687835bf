"""A slot: does one task at a time on its own engines. Local processes and Ray actors both run this."""

import traceback
from collections.abc import Callable, Iterable
from dataclasses import replace
from time import perf_counter

from arena.config.values import Player, SlotSettings
from arena.farm.engine_pool import EnginePool
from arena.farm.messages import Overloaded, Play, Played, Probe, Reply, Task, Unplayable
from arena.farm.probe import run_probe
from arena.farm.resources import IdleCores
from arena.game.pair import PairPlayer
from arena.records import Override
from arena.usi.errors import SetupError, StallError

_HASH_SIZES_MB = (16, 64, 256, 1024)
_HASH_MB_PER_NODE = 160 * 16 / 2**20
"""Enough for every node of 160 searches, at 16 bytes each."""


class SlotClosedError(Exception):
    """The slot was closed during a task, whose outcome therefore means nothing."""


def serve(tasks: Iterable[Task], handle: Callable[[Task], Reply], deliver: Callable[[Reply | Exception], None]) -> None:
    """Answer each task until the slot is closed. The driver raises an error that it is sent, such as a full disk."""
    for task in tasks:
        try:
            deliver(handle(task))
        except SlotClosedError:
            return
        except Exception as error:
            error.add_note(traceback.format_exc())
            deliver(error)


class Slot:
    """Answers tasks with the engines of its own pool."""

    def __init__(self, settings: SlotSettings, budget_mb: float) -> None:
        """`budget_mb` is the memory in which it may keep engines. It keeps the two that are playing in any case."""
        self._settings = settings
        self._pool = EnginePool(settings, budget_mb)
        self._pairs = PairPlayer(self._pool)
        self._idle_cores = IdleCores()

    def handle(self, task: Task) -> Reply:
        reply: Reply
        try:
            reply = run_probe(task, self._pool) if isinstance(task, Probe) else self._play(task)
        except SetupError as error:
            name = task.player.name if isinstance(task, Probe) else error.player
            reply = Unplayable(name, error.stage, str(error))
        except StallError as error:
            reply = Overloaded(error.cause, error.denied_share)
        if self._pool.closed:
            raise SlotClosedError
        return reply

    def loaded(self) -> tuple[str, ...]:
        return self._pool.loaded()

    def unload(self) -> None:
        """End the kept engines, between tasks."""
        self._pool.discard_all()

    def close(self) -> None:
        """End the engines. Another thread may call this while `handle` runs."""
        self._pool.close()

    def _play(self, task: Play) -> Played:
        began, loading_before = perf_counter(), self._pool.loading_s
        overrides = task.pair.overrides
        player, opponent = map(_with_fitting_hash, (task.player, task.opponent), overrides)
        tuning = any(override.options for override in overrides)
        games, replays = self._pairs.play(player, opponent, task.position, task.conditions, options_recur=not tuning)
        seconds, loading_s = perf_counter() - began, self._pool.loading_s - loading_before
        spare_slots = self._idle_cores.lately() / self._settings.threads
        return Played(games, seconds, loading_s, self._pool.loaded(), tuple(replays), spare_slots)


def _with_fitting_hash(player: Player, override: Override) -> Player:
    """Give a short game no more hash than it can fill. The rest would only be cleared, and crowd out other engines."""
    if not (override.limit and player.limit.nodes):
        return player
    fitting = [size for size in _HASH_SIZES_MB if size >= player.limit.nodes * _HASH_MB_PER_NODE]
    return replace(player, hash_mb=min([player.hash_mb, *fitting]))
