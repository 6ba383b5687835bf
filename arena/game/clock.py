"""One side's clock, and the `go` line that states it."""

import sys
from copy import copy

from arena.config.time_control import NODES_PER_MS, Limit
from arena.config.values import Conditions

GRACE_MS = 20 if sys.platform == "win32" else 5
"""An engine that stops on time answers this much later at most. Windows' timers tick every 15.6 ms."""
_MOVES_OF_MAIN_TIME = 100


class Clock:
    """One side's remaining time, and the count of its late moves."""

    def __init__(self, limit: Limit, conditions: Conditions) -> None:
        self.limit = limit
        self._conditions = conditions
        self._per_move_ms = limit.byoyomi_ms + limit.increment_ms
        # YaneuraOu does not spend the current move's increment, so increments alone need a starting balance.
        self._start_ms = limit.main_ms or limit.increment_ms
        self.remaining_ms: float = self._start_ms
        self.runs = limit.has_clock and not limit.nodes_as_time
        """Whether a slow move loses on time."""
        self.overruns = 0
        self.worst_overrun_ms = 0.0
        self.excess_ms = 0.0
        """All the time that it has taken from the margin, beyond the grace."""

    @property
    def constant(self) -> bool:
        """Whether its `go` line and deadline are the same on every move."""
        return not self._start_ms

    def deadline_s(self) -> float:
        if self.runs:
            return (self.remaining_ms + self._per_move_ms + self._conditions.margin_ms) / 1000
        # `rtime` adds up to half as much again, at random.
        return self._conditions.move_timeout_s + self.limit.rtime_ms * 1.5 / 1000

    def charge(self, ms: float, nodes: int) -> None:
        if self.limit.nodes_as_time:
            ms = nodes / NODES_PER_MS
        elif (overrun := ms - self.remaining_ms - self._per_move_ms) > GRACE_MS:
            self.excess_ms += overrun - GRACE_MS
            self.overruns += 1
            self.worst_overrun_ms = max(self.worst_overrun_ms, overrun)
        self.remaining_ms = max(0, self.remaining_ms + self.limit.increment_ms - ms)

    def after(self, ms: float) -> "Clock":
        """Return a copy that is so far into a move."""
        later = copy(self)
        later.remaining_ms = max(0, self.remaining_ms - ms)
        return later

    def given_ms(self, searches: int) -> float:
        """Return all the real time that was offered over this many searches."""
        if not (searches and self.limit.timed):
            return 0
        return self._start_ms + searches * (self._per_move_ms + self.limit.rtime_ms)

    def nominal_ms(self, searches: int) -> float:
        """Return about how long this many searches are meant to take."""
        return searches * (self._per_move_ms + self.limit.rtime_ms + self.limit.main_ms / _MOVES_OF_MAIN_TIME)

    def go_arguments(self, black: "Clock", white: "Clock") -> str:
        """Return what follows `go`. Fairy-Stockfish needs `byoyomi` after the clocks."""
        limit = self.limit
        parts = []
        if limit.has_clock:
            parts.append(f"btime {int(black.remaining_ms)} wtime {int(white.remaining_ms)}")
            if limit.increment_ms:
                parts.append(f"binc {black.limit.increment_ms} winc {white.limit.increment_ms}")
            else:
                parts.append(f"byoyomi {limit.byoyomi_ms}")
        bounds = {"rtime": limit.rtime_ms, "depth": limit.depth, "nodes": limit.nodes}
        return " ".join(parts + [f"{word} {value}" for word, value in bounds.items() if value])
