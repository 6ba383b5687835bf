"""Sends commands to an engine and waits for its answers, with a deadline on every wait."""

from pathlib import Path
from time import perf_counter

from arena.usi.errors import ExitError, SilenceError
from arena.usi.process import SLICE_S, Process
from arena.usi.transcript import Transcript

_KEPT_BYTES = 1 << 18


class Connection:
    """A deadline counts only the time in which the engine could run: the machine's stalls are added to it."""

    def __init__(self, process: Process, transcript: Transcript) -> None:
        self.process = process
        self.transcript = transcript
        self.waited_s = 0.0
        """The real time that the last `ask` took."""
        self.frozen_s = 0.0
        """The part of it in which this process did not run either, as after Ctrl-Z or a suspend."""
        self.out_of_step = False
        """Whether it has sent a `bestmove` that nobody asked for."""

    def send(self, command: bytes) -> None:
        self.transcript.append((">", command))
        self.process.send(command)

    def discard_pending(self) -> None:
        """Throw away what it has written since its last answer."""
        if stray := self.process.receive(0):
            self.transcript.append(("<", stray))
            self.out_of_step |= b"bestmove" in stray

    def ask(self, command: bytes, word: bytes, limit_s: float, unread: bytes = b"") -> tuple[bytes, int, int]:
        """Send `command`, and read until a line begins with `word`.

        Return the output, and where in it that line starts and ends. Of a flood, only the end is kept.
        `unread` is output that came after the last answer.
        """
        receive, record = self.process.receive, self.transcript.append
        began = last = perf_counter()
        if command:
            record((">", command))
            self.process.send(command)
        text = b"\n"
        self.frozen_s = 0.0
        first_waits: dict[Path, float] | None = None
        searched = 0
        while True:
            chunk, unread = unread or receive(), b""
            now = perf_counter()
            self.waited_s = waited = now - began
            if now - last > self.process.longest_slice_s:
                self.frozen_s += now - last - SLICE_S
            last = now
            if not chunk and (chunk is not None or self.process.exit_status() is not None):
                # A wrapper's child may hold the pipe open; and the last words may have come just now.
                chunk = receive(0)
                if not chunk:
                    raise ExitError(self.process.exit_status(wait_s=1))
            if chunk:
                record(("<", chunk))
                text += chunk
                while (start := text.find(word, searched)) >= 0 and (end := text.find(b"\n", start)) >= 0:
                    if text[start - 1] == 10 or text[text.rfind(b"\n", 0, start) : start].isspace():
                        if waited > limit_s:
                            self._check_deadline(limit_s, first_waits)
                        return text, start, end
                    searched = end
                if len(text) > 2 * _KEPT_BYTES:
                    text = b"\n..." + text[-_KEPT_BYTES:]
                searched = text.rfind(b"\n")
            if waited > SLICE_S and first_waits is None:
                first_waits = self.process.core_waits_s()
            if waited > limit_s:
                self._check_deadline(limit_s, first_waits)

    def _check_deadline(self, limit_s: float, first_waits: dict[Path, float] | None) -> None:
        starved_s = 0.0
        if first_waits is not None:
            waits = self.process.core_waits_s()
            starved_s = max((wait - first_waits.get(thread, 0) for thread, wait in waits.items()), default=0)
        if self.waited_s - self.frozen_s - starved_s > limit_s:
            raise SilenceError(f"no answer within {limit_s:g} s")
