"""The bridge's event loop. Other threads only add to it, so that the bridge's state needs no locks."""

import heapq
import itertools
import queue
from collections.abc import Callable
from concurrent.futures import Future
from contextlib import suppress
from time import monotonic
from typing import TypeVar

from arena.farm.ray.wire import Command

_Value = TypeVar("_Value")
_Chore = Callable[[], object]


class Agenda:
    def __init__(self) -> None:
        self.ended = False
        self._due: queue.SimpleQueue[_Chore | list[Command]] = queue.SimpleQueue()
        self._timers: list[tuple[float, int, _Chore]] = []
        self._order = itertools.count()

    def command(self, commands: list[Command]) -> None:
        self._due.put(commands)

    def when_done(self, future: "Future[_Value]", take: "Callable[[Future[_Value]], object]") -> None:
        future.add_done_callback(lambda done: self._due.put(lambda: take(done)))

    def end(self) -> None:
        self.ended = True
        self._due.put([])

    def later(self, delay_s: float, chore: _Chore) -> None:
        """Only the loop's own thread may call this."""
        heapq.heappush(self._timers, (monotonic() + delay_s, next(self._order), chore))

    def work(self, obey: Callable[[Command], None]) -> None:
        """Wait until something is due, and do all that is."""
        batch = []
        with suppress(queue.Empty):
            batch.append(self._due.get(timeout=max(0, self._timers[0][0] - monotonic()) if self._timers else None))
            batch += [self._due.get() for _ in range(self._due.qsize())]
        for item in batch:
            if isinstance(item, list):
                for command in item:
                    obey(command)
            else:
                item()
        now = monotonic()
        while self._timers and self._timers[0][0] <= now:
            heapq.heappop(self._timers)[2]()
