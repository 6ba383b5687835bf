"""A plain progress line on standard error, every few seconds."""

import sys
import time
from datetime import timedelta

_SECONDS_BETWEEN_LINES = 5


class Progress:
    def __init__(self, task: str, total: int, done: int = 0) -> None:
        self._task, self._total, self._done_before = task, total, done
        self._started = self._shown = time.monotonic()

    def show(self, done: int) -> None:
        now = time.monotonic()
        if now - self._shown < _SECONDS_BETWEEN_LINES:
            return
        self._shown = now
        rate = (done - self._done_before) / (now - self._started)
        left = timedelta(seconds=round((self._total - done) / rate))
        print(
            f"{self._task}: {done:,} of {self._total:,} positions, {rate:,.0f} a second, {left} left", file=sys.stderr
        )
