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
_CALL = struct.Struct("B3xI16x5Q")
_X86_64, _AARCH64 = 0xC000003E, 0xC00000B7
# For each call: its access, or "" when flags follow the path; the path's place; and whether a folder comes before it.
_OPEN, _OPENAT, _EXECVE = ("", 0, False), ("", 1, True), ("x", 0, False)
_CREAT, _RENAME, _RENAMEAT = ("w", 0, False), ("w", 1, False), ("w", 3, True)
_CALLS = {
    _X86_64: {2: _OPEN, 257: _OPENAT, 59: _EXECVE, 85: _CREAT, 82: _RENAME, 264: _RENAMEAT, 316: _RENAMEAT},
    _AARCH64: {56: _OPENAT, 221: _EXECVE, 38: _RENAMEAT, 276: _RENAMEAT},
}


def _entry(pid: int, arguments: list[int], access: str, place: int, has_folder: bool) -> bytes:
    at = ctypes.c_int(arguments[place - 1]).value if has_folder else _AT_FDCWD
    with open(f"/proc/{pid}/mem", "rb", buffering=0) as memory:
        memory.seek(arguments[place])
        path = memory.read(4096).partition(b"\0")[0]
    if not path.startswith(b"/"):
        link = f"/proc/{pid}/cwd" if at == _AT_FDCWD else f"/proc/{pid}/fd/{at}"
        path = os.path.join(os.readlink(link.encode()), path)
    stat = os.stat(path) if os.path.exists(path) else None
    stamp = f"{stat.st_size} {stat.st_mtime_ns} {stat.st_ctime_ns} {stat.st_ino}" if stat else ""
    return f"{access or 'rw++'[arguments[place + 1] & 3]}:{stamp}:".encode() + path + b"\0"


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
            if step == _ENTRY and (call := _CALLS.get(processor, {}).get(number)):
                try:  # noqa: SIM105 (contextlib is slow to import)
                    os.write(log, _entry(pid, arguments, *call))
                except (OSError, ValueError):
                    pass
        elif cause == signal.SIGSTOP:
            ptrace(_SETOPTIONS, pid, 0, _FOLLOW_THE_TREE)
        elif not status >> 16:
            passed_on = cause
        ptrace(_SYSCALL, pid, 0, passed_on)


if __name__ == "__main__":
    os._exit(trace(sys.argv[1], sys.argv[2:]))
