"""Sends commands to an engine and waits for its answers, with a deadline on every wait."""

from collections.abc import Callable
from time import perf_counter

from arena.usi.errors import ExitError, SilenceError
from arena.usi.process import SLICE_S, CpuUsage, Process
from arena.usi.transcript import Transcript

_KEPT_BYTES = 1 << 18
_SILENCE_S = 1.0


class Connection:
    """The dialogue with one engine.

    A deadline counts only the time in which the engine could run: the machine's stalls are added to it.
    """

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

    def discard_pending(self, wait_ms: int = 0) -> None:
        """Throw away what it has written since its last answer."""
        if stray := self.process.receive(wait_ms):
            self.transcript.append(("<", stray))
            self.out_of_step |= b"bestmove" in stray

    def ask(
        self,
        command: bytes,
        word: bytes,
        limit_s: float,
        unread: bytes = b"",
        on_silence: Callable[[bytes], object] | None = None,
    ) -> tuple[bytes, int, int]:
        """Send `command`, and read until a line begins with `word`.

        Return the output, and where in it that line starts and ends. Of a flood, only the end is kept.
        `unread` is output that came after the last answer. `on_silence` is shown the output when that pauses.
        """
        process, transcript = self.process, self.transcript
        began = last = shown = perf_counter()
        if command:
            transcript.append((">", command))
            process.send(command)
        text = b"\n"
        self.frozen_s = 0.0
        early: CpuUsage | None = None
        searched = 0
        while True:
            chunk, unread = unread or process.receive(), b""
            now = perf_counter()
            self.waited_s = waited = now - began
            if now - last > process.longest_slice_s:
                self.frozen_s += now - last - SLICE_S
            last = now
            if not chunk and (chunk is not None or process.exit_status() is not None):
                # A wrapper's child may hold the pipe open; and the last words may have come just now.
                chunk = process.receive(0)
                if not chunk:
                    raise ExitError(process.exit_status(wait_s=1))
            if chunk:
                transcript.append(("<", chunk))
                text += chunk
                while (start := text.find(word, searched)) >= 0 and (end := text.find(b"\n", start)) >= 0:
                    if text[start - 1] == 10 or text[text.rfind(b"\n", 0, start) : start].isspace():
                        if waited > limit_s:
                            self._check_deadline(limit_s, early)
                        return text, start, end
                    searched = end
                if len(text) > 2 * _KEPT_BYTES:
                    text = b"\n..." + text[-_KEPT_BYTES:]
                searched = text.rfind(b"\n")
            elif on_silence and now - shown > _SILENCE_S:
                shown = now
                on_silence(text[: text.rfind(b"\n")])
            if waited > SLICE_S and early is None:
                early = process.cpu_usage()
            if waited > limit_s:
                self._check_deadline(limit_s, early)

    def _check_deadline(self, limit_s: float, early: CpuUsage | None) -> None:
        ran_s = starved_s = 0.0
        if early is not None:
            for thread, (ran, waited) in self.process.cpu_usage().threads.items():
                ran_before, waited_before = early.threads.get(thread, (0, 0))
                ran_s, starved_s = max(ran_s, ran - ran_before), max(starved_s, waited - waited_before)
        # On a crowded machine the two excuses overlap, and could put the deadline off for ever.
        if max(ran_s, self.waited_s - self.frozen_s - starved_s) > limit_s:
            raise SilenceError(f"no answer within {limit_s:g} s")
