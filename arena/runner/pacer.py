"""Repeats a chore without letting it take the loop's time."""

from collections.abc import Callable
from time import monotonic, thread_time

_LARGEST_SHARE = 0.005
_LONGEST_S = 30


class Pacer:
    def __init__(self, interval_s: float) -> None:
        self._interval_s = interval_s
        self._due = 0.0
        self._last_cost_s = 0.0

    def run(self, chore: Callable[[], None]) -> None:
        """Do the chore if it is due. One that is costly twice running (not just in its imports) is done less often."""
        if monotonic() >= self._due:
            began = thread_time()
            chore()
            cost_s = thread_time() - began
            pause_s = min(cost_s, self._last_cost_s) / _LARGEST_SHARE
            self._due, self._last_cost_s = monotonic() + max(self._interval_s, min(_LONGEST_S, pause_s)), cost_s
