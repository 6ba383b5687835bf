"""Runs a command on Linux, and logs the files that its process tree opens or executes: tracer.py LOG PROGRAM ...

Each entry is `ACCESS:STAMP:PATH` and a zero byte. ACCESS is r, w, + (both) or x, and STAMP is as in config/content.py.
It runs as a script, and imports little, since it starts once for each player. See ptrace(2).
"""

import ctypes
import os
import signal
import struct
import sys

_TRACEME, _SYSCALL, _SETOPTIONS, _GET_SYSCALL_INFO = 0, 24, 0x4200, 0x420E
_FOLLOW_THE_TREE = 0x1F  # mark the stops at system calls, and follow fork, vfork, clone and exec
_ALL_CHILDREN = 0x40000000
_AT_A_CALL = 0x85  # SIGTRAP, marked
_ENTRY = 1
_AT_FDCWD = -100
_CALL = struct.Struct("B3xI16xQQQQ")
_X86_64, _AARCH64 = 0xC000003E, 0xC00000B7
_CALLS = {
    (_X86_64, 2): "open",
    (_X86_64, 257): "openat",
    (_X86_64, 59): "execve",
    (_AARCH64, 56): "openat",
    (_AARCH64, 221): "execve",
}


def _entry(pid: int, call: str, first: int, second: int, third: int) -> bytes:
    at, address, flags = (ctypes.c_int(first).value, second, third) if call == "openat" else (_AT_FDCWD, first, second)
    with open(f"/proc/{pid}/mem", "rb", buffering=0) as memory:
        memory.seek(address)
        path = memory.read(4096).partition(b"\0")[0]
    if not path.startswith(b"/"):
        link = f"/proc/{pid}/cwd" if at == _AT_FDCWD else f"/proc/{pid}/fd/{at}"
        path = os.path.join(os.readlink(link.encode()), path)
    stat = os.stat(path) if os.path.exists(path) else None
    stamp = f"{stat.st_size} {stat.st_mtime_ns} {stat.st_ctime_ns} {stat.st_ino}" if stat else ""
    return f"{'x' if call == 'execve' else 'rw++'[flags & 3]}:{stamp}:".encode() + path + b"\0"


def trace(log_path: str, command: list[str]) -> int:
    """Return the command's exit status. Where tracing is forbidden the command still runs, and the log stays empty."""
    ptrace = ctypes.CDLL(None).ptrace
    ptrace.argtypes = (ctypes.c_long, ctypes.c_long, ctypes.c_void_p, ctypes.c_void_p)
    root = os.fork()
    if not root:
        signal.signal(signal.SIGPIPE, signal.SIG_DFL)
        if ptrace(_TRACEME, 0, 0, 0) == 0:
            os.kill(os.getpid(), signal.SIGSTOP)
        os.execv(command[0], command)
    os.close(0)
    os.close(1)
    log = os.open(log_path, os.O_WRONLY | os.O_APPEND)
    info = ctypes.create_string_buffer(_CALL.size)
    while True:
        pid, status = os.waitpid(-1, _ALL_CHILDREN)
        if not os.WIFSTOPPED(status):
            if pid == root:
                return os.WEXITSTATUS(status) if os.WIFEXITED(status) else 128 + os.WTERMSIG(status)
            continue
        cause, passed_on = os.WSTOPSIG(status), 0
        if cause == _AT_A_CALL:
            ptrace(_GET_SYSCALL_INFO, pid, _CALL.size, info)
            step, processor, number, *arguments = _CALL.unpack(info.raw)
            if step == _ENTRY and (call := _CALLS.get((processor, number))):
                try:  # noqa: SIM105 (contextlib is slow to import)
                    os.write(log, _entry(pid, call, *arguments))
                except (OSError, ValueError):
                    pass
        elif cause == signal.SIGSTOP:
            ptrace(_SETOPTIONS, pid, 0, _FOLLOW_THE_TREE)
        elif not status >> 16:
            passed_on = cause
        ptrace(_SYSCALL, pid, 0, passed_on)


if __name__ == "__main__":
    os._exit(trace(sys.argv[1], sys.argv[2:]))
