"""Lines from the host, which a long search can look for without waiting."""

import threading
from typing import TextIO


class Inbox:
    """Reads on the caller's thread whenever it can: a hand-over between threads costs as much as a shallow search."""

    def __init__(self, stream: TextIO) -> None:
        self._stream = stream
        self._reader: threading.Thread | None = None
        self._line = ""

    def take(self) -> str:
        """Wait for the next line and remove it. At the end of input it is `quit`."""
        if self._reader is None:
            self._read()
        else:
            self._reader.join()
            self._reader = None
        return self._line

    def peek(self, wait_seconds: float | None) -> str | None:
        """Return the next line if it comes in time, and leave it to be taken."""
        if self._reader is None:
            self._reader = threading.Thread(target=self._read, daemon=True)
            self._reader.start()
        self._reader.join(wait_seconds)
        return None if self._reader.is_alive() else self._line

    def _read(self) -> None:
        self._line = self._stream.readline() or "quit"
