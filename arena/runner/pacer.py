"""Repeats a chore without letting it take the loop's time."""

from collections.abc import Callable
from time import monotonic, thread_time

_LARGEST_SHARE = 0.005


class Pacer:
    def __init__(self, interval_s: float) -> None:
        self._interval_s = interval_s
        self._due = 0.0

    def run(self, chore: Callable[[], None]) -> None:
        """Do the chore if it is due. A costly one becomes due less often."""
        if monotonic() >= self._due:
            began = thread_time()
            chore()
            self._due = monotonic() + max(self._interval_s, min(30, (thread_time() - began) / _LARGEST_SHARE))
