"""What was said to and by an engine: the last lines for a fault's record, or all of them in a log."""

from collections import deque
from datetime import datetime
from pathlib import Path

_LINES_KEPT = 30
_LINE_BYTES = 2000


class Transcript(deque[tuple[str, bytes]]):
    """Chunks of protocol, each marked `>` (sent) or `<` (received)."""

    def __init__(self) -> None:
        super().__init__(maxlen=12)
        self.name = ""
        """The player that the engine now stands for."""

    def last_lines(self, stderr: bytes) -> str:
        lines = [f"{mark} {line}" for mark, chunk in self for line in _lines(chunk)[-_LINES_KEPT // 2 :]]
        return "\n".join(lines[-_LINES_KEPT:] + [f"stderr: {line}" for line in _lines(stderr)[-10:]])


class LoggedTranscript(Transcript):
    """A transcript that also appends every line to a file."""

    def __init__(self, path: Path) -> None:
        super().__init__()
        self._path = path

    def append(self, entry: tuple[str, bytes], /) -> None:
        super().append(entry)
        mark, chunk = entry
        prefix = f"{datetime.now().isoformat(timespec='milliseconds')} {self.name} {mark} ".encode()
        with self._path.open("ab") as log:
            log.writelines(prefix + line + b"\n" for line in chunk.splitlines())


def readable(line: bytes) -> str:
    """Return engine output as text that is safe to print: it may be Shift_JIS, or hold terminal escapes."""
    text = line[:_LINE_BYTES].decode(errors="replace")
    return "".join(character if character.isprintable() or character == "\u3000" else " " for character in text).strip()


def _lines(chunk: bytes) -> list[str]:
    return [readable(line) for line in chunk.splitlines()[-_LINES_KEPT:] if line.strip()]
