"""The two ends of a child process that trades pickles with its parent, and whose whole tree ends with it."""

import os
import pickle
import signal
import subprocess
import sys
import threading
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from typing import IO, Any, NoReturn


class _End:
    """One end of the pipes. The other end's death is noticed by reading, so sending to it never fails."""

    _incoming: IO[bytes]
    _outgoing: IO[bytes]

    def send(self, message: object) -> None:
        with suppress(OSError):
            self._outgoing.write(pickle.dumps(message))
            self._outgoing.flush()

    def messages(self) -> Iterator[Any]:
        """Yield what the other end sends, until it ends, however it does."""
        with self._incoming, suppress(EOFError, pickle.UnpicklingError):
            while True:
                yield pickle.load(self._incoming)


class Child(_End):
    """Runs a module. It leads a process group, so that Ctrl-C reaches nothing below it and one signal ends it all."""

    def __init__(
        self,
        arguments: Sequence[str],
        take: Callable[[Any], None],
        *,
        env: Mapping[str, str] | None = None,
        stderr: IO[bytes] | None = None,
    ) -> None:
        """`take` is called on another thread with each of its messages, and last with None."""
        command, pipe = [sys.executable, "-P", "-m", *arguments], subprocess.PIPE
        apart: dict[str, Any] = {"process_group": 0}
        if sys.platform == "win32":
            apart = {"creationflags": subprocess.CREATE_NEW_PROCESS_GROUP}
        self._process = subprocess.Popen(command, stdin=pipe, stdout=pipe, stderr=stderr, env=env, **apart)
        assert self._process.stdin and self._process.stdout
        self._outgoing, self._incoming = self._process.stdin, self._process.stdout
        threading.Thread(target=self._listen, args=(take,), daemon=True).start()

    def signal_group(self, name: str) -> None:
        if sys.platform != "win32":
            with suppress(ProcessLookupError, PermissionError):
                os.killpg(self._process.pid, signal.Signals[name])

    def ask_to_end(self) -> None:
        with suppress(OSError):
            self._outgoing.close()

    def end(self, patience_s: float) -> None:
        self.ask_to_end()
        with suppress(subprocess.TimeoutExpired):
            self._process.wait(patience_s)
        self.signal_group("SIGKILL")
        self._process.kill()
        self._process.wait()

    def _listen(self, take: Callable[[Any], None]) -> None:
        for message in self.messages():
            take(message)
        take(None)


class Parent(_End):
    """What a Child's own process makes, first of all."""

    def __init__(self) -> None:
        # The pipes leave the standard streams, where a library's print would garble them. On Windows, loading a DLL
        # also hangs while another thread reads standard input.
        self._incoming, self._outgoing = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
        with open(os.devnull, "rb") as nothing:
            os.dup2(nothing.fileno(), 0)
        os.dup2(2, 1)
        if sys.platform == "win32":
            from arena.farm.windows import end_descendants_with_this_process

            end_descendants_with_this_process()

    def leave(self) -> NoReturn:
        """End this process, and whatever it has left behind."""
        if sys.platform != "win32":
            os.killpg(os.getpid(), signal.SIGKILL)
        os._exit(0)
