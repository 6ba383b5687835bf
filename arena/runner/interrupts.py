"""Makes every request to stop, whether Ctrl-C, `kill` or a closed terminal, end a run in good order."""

import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, Self

_SIGNALS = [signal.Signals[name] for name in ("SIGINT", "SIGTERM", "SIGHUP", "SIGBREAK") if hasattr(signal, name)]


class Interrupts:
    """Raises KeyboardInterrupt for those signals, but never while the store and the schedule are out of step."""

    def __init__(self) -> None:
        self._usual: dict[signal.Signals, Any] = {}
        self._deferring = self._pending = self._seen = False

    def __enter__(self) -> Self:
        if threading.current_thread() is threading.main_thread():
            # A signal that the program ignores, as under nohup, or handles itself, is left alone.
            for number in _SIGNALS:
                if signal.getsignal(number) in (signal.SIG_DFL, signal.default_int_handler):
                    self._usual[number] = signal.signal(number, self._handle)
        return self

    def __exit__(self, *_: object) -> None:
        for number, handler in self._usual.items():
            signal.signal(number, handler)

    @contextmanager
    def deferred(self) -> Iterator[None]:
        self._deferring = True
        try:
            yield
        finally:
            self._deferring = False
        if self._pending:
            self._pending = False
            raise KeyboardInterrupt

    def _handle(self, number: int, _frame: object) -> None:
        # A closing terminal sends its signal twice. Only another Ctrl-C may cut the reports short.
        repeated, self._seen = self._seen, True
        if repeated and number != signal.SIGINT:
            return
        if not self._deferring:
            raise KeyboardInterrupt
        self._pending = True
