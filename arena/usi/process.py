"""An engine's process tree and its pipes. Every read returns within a short slice of time."""

import errno
import os
import queue
import select
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Collection, Mapping, Sequence
from contextlib import suppress
from typing import NamedTuple

import psutil

_SLICE_MS = 20
SLICE_S = _SLICE_MS / 1000
_CHUNK_BYTES = 65536
_STDERR_BYTES = 4096
_GRACE_S = 0.5


class CpuUsage(NamedTuple):
    """The CPU time of some processes so far."""

    total_s: float
    threads: dict[str, tuple[float, float]]
    """The seconds for which each living thread has run, and has been ready to run without a core. Only Linux tells."""

    def threads_since(self, before: "CpuUsage") -> tuple[float, float]:
        """Return how long the living threads have run, and waited, in all."""
        ran_s = waited_s = 0.0
        for thread, (ran, waited) in self.threads.items():
            ran_before, waited_before = before.threads.get(thread, (0, 0))
            ran_s += ran - ran_before
            waited_s += waited - waited_before
        return ran_s, waited_s


def cpu_usage(members: Collection[psutil.Process]) -> CpuUsage:
    total_s, threads = 0.0, {}
    for member in members:
        with suppress(psutil.Error, OSError):
            total_s += sum(member.cpu_times()[:4])
            for thread in os.listdir(f"/proc/{member.pid}/task"):
                with suppress(OSError), open(f"/proc/{member.pid}/task/{thread}/schedstat", "rb", 0) as file:
                    ran_ns, waited_ns, _ = file.read().split()
                    threads[thread] = int(ran_ns) / 1e9, int(waited_ns) / 1e9
    return CpuUsage(total_s, threads)


def own_usage() -> CpuUsage:
    return cpu_usage([psutil.Process()])


class Process:
    """Reads with `poll`, which costs least. The engine stays in the slot's process group, and so dies with it."""

    longest_slice_s = SLICE_S + 0.005
    """A read that takes longer than this shows that the machine stalled."""

    def __init__(self, command: Sequence[str], cwd: str | None, env: Mapping[str, str]) -> None:
        pipe = subprocess.PIPE
        self._popen = subprocess.Popen(command, cwd=cwd, env=env, stdin=pipe, stdout=pipe, stderr=pipe, bufsize=0)
        assert self._popen.stdin and self._popen.stdout
        self._input, self._output = self._popen.stdin, self._popen.stdout
        self._input_fd, self._output_fd = self._input.fileno(), self._output.fileno()
        self.pid = self._popen.pid
        self._root = psutil.Process(self._popen.pid)
        self._tree = {self._root}
        self.stderr = b""
        """The end of what it wrote to standard error."""
        try:
            self._stderr_reader = _in_background(self._keep_stderr)
            self._connect()
        except RuntimeError as error:  # no thread can be started
            with self._popen:
                self._popen.kill()
            raise OSError(errno.EAGAIN, str(error)) from error

    def _connect(self) -> None:
        os.set_blocking(self._input_fd, False)
        os.set_blocking(self._output_fd, False)
        poller = select.poll()
        poller.register(self._output_fd, select.POLLIN)
        self._poll = poller.poll

    def send(self, data: bytes) -> None:
        # An engine that is dead, or has stopped reading, shows itself by its silence.
        try:  # noqa: SIM105 (`suppress` is slower, and this runs on every move)
            os.write(self._input_fd, data)
        except (BrokenPipeError, BlockingIOError):
            pass

    def receive(self, wait_ms: int = _SLICE_MS) -> bytes | None:
        """Return what it has written: None when it is silent for `wait_ms`, and b"" at the end of its output."""
        if wait_ms and (waiting := self._output.read(_CHUNK_BYTES)) is not None:
            return waiting
        return os.read(self._output_fd, _CHUNK_BYTES) if self._poll(wait_ms) else None

    def _keep_stderr(self) -> None:
        assert self._popen.stderr
        with self._popen.stderr as stream:
            while chunk := stream.read(_CHUNK_BYTES):
                self.stderr = (self.stderr + chunk)[-_STDERR_BYTES:]

    def exit_status(self, wait_s: float = 0) -> int | None:
        if not wait_s:
            return self._popen.poll()
        with suppress(subprocess.TimeoutExpired):
            self._popen.wait(wait_s)
            self._stderr_reader.join(wait_s / 4)
        return self._popen.returncode

    def survey(self) -> list[psutil.Process]:
        """Return the living members of its tree. They are remembered, since a wrapper's death hides its children."""
        with suppress(psutil.Error):
            self._tree = self._tree | set(self._root.children(recursive=True))
        return [member for member in self._tree if _alive(member)]

    def memory_mb(self) -> float:
        """Return the resident size of the members that the last survey found."""
        total = 0
        for member in self._tree:
            with suppress(psutil.Error):
                total += member.memory_info().rss
        return total / 2**20

    def cpu_usage(self) -> CpuUsage:
        return cpu_usage(self._tree)

    def release(self) -> None:
        """Close the pipes of a process that has ended."""
        self._popen.poll()
        self._input.close()
        self._output.close()


class ThreadedProcess(Process):
    """Reads and writes on threads: for Windows, which cannot poll a pipe, and for an engine that ponders aloud."""

    # Windows times a wait in ticks of 15.6 ms, and may add two of them.
    longest_slice_s = SLICE_S + 0.035

    def _connect(self) -> None:
        # Bounded, so that a flood which nobody reads cannot fill the memory.
        self._chunks: queue.Queue[bytes] = queue.Queue(maxsize=1024)
        self._commands: queue.SimpleQueue[bytes] = queue.SimpleQueue()
        _in_background(self._read_all)
        _in_background(self._write_all)

    def _read_all(self) -> None:
        with self._output:
            while chunk := self._output.read(_CHUNK_BYTES):
                if self._chunks.full():
                    self.receive(0)
                self._chunks.put(chunk)

    def _write_all(self) -> None:
        with suppress(OSError), self._input:
            while command := self._commands.get():
                self._input.write(command)

    def send(self, data: bytes) -> None:
        self._commands.put(data)

    def receive(self, wait_ms: int = _SLICE_MS) -> bytes | None:
        try:
            return self._chunks.get(timeout=wait_ms / 1000)
        except queue.Empty:
            return None

    def release(self) -> None:
        self._popen.poll()
        self._commands.put(b"")


def start_process(command: Sequence[str], cwd: str | None, env: Mapping[str, str], *, ponders: bool) -> Process:
    return (ThreadedProcess if ponders or sys.platform == "win32" else Process)(command, cwd, env)


def end_processes(processes: Collection[Process]) -> None:
    """End whole trees by `quit`, then SIGTERM, then SIGKILL, which would leave YaneuraOu's shared memory behind."""
    members = [member for process in processes for member in process.survey()]
    for process in processes:
        process.send(b"quit\n")
    for escalate in (psutil.Process.terminate, psutil.Process.kill):
        deadline = time.monotonic() + _GRACE_S
        while (members := [member for member in members if _alive(member)]) and time.monotonic() < deadline:
            time.sleep(0.005)
        for member in members:
            with suppress(psutil.Error):
                escalate(member)
    for process in processes:
        process.exit_status(_GRACE_S if members else 0)


def _alive(member: psutil.Process) -> bool:
    try:
        return member.is_running() and member.status() != psutil.STATUS_ZOMBIE
    except psutil.Error:
        return False


def _in_background(work: Callable[[], None]) -> threading.Thread:
    thread = threading.Thread(target=work, daemon=True)
    thread.start()
    return thread
