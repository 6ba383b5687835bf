"""What only Windows' own calls can do. Import this only there."""

import ctypes
import sys
from pathlib import Path

assert sys.platform == "win32"

_KERNEL = ctypes.WinDLL("kernel32", use_last_error=True)
_KERNEL.CreateJobObjectW.restype = _KERNEL.GetCurrentProcess.restype = _KERNEL.CreateFileW.restype = ctypes.c_void_p
_EXTENDED_LIMIT_INFORMATION, _KILL_ON_JOB_CLOSE = 9, 0x2000
_READ_DATA, _SHARE_READ_AND_DELETE, _OPEN_EXISTING, _SHARING_VIOLATION = 1, 5, 3, 32


class _ExtendedLimits(ctypes.Structure):
    """JOBOBJECT_EXTENDED_LIMIT_INFORMATION on 64-bit Windows, of which only the flags are used."""

    _fields_ = (("times", ctypes.c_int64 * 2), ("flags", ctypes.c_uint32), ("others", ctypes.c_uint64 * 15))


def end_descendants_with_this_process() -> None:
    """Join a job whose handle is never closed. Windows closes it when this process ends, and so ends the job."""
    job, limits = ctypes.c_void_p(_KERNEL.CreateJobObjectW(None, None)), _ExtendedLimits(flags=_KILL_ON_JOB_CLOSE)
    if not (
        _KERNEL.SetInformationJobObject(job, _EXTENDED_LIMIT_INFORMATION, ctypes.byref(limits), ctypes.sizeof(limits))
        and _KERNEL.AssignProcessToJobObject(job, ctypes.c_void_p(_KERNEL.GetCurrentProcess()))
    ):
        raise ctypes.WinError(ctypes.get_last_error())


def is_open_for_writing(file: Path) -> bool:
    """Ask to open it without sharing it with writers, which is refused while there is one."""
    handle = _KERNEL.CreateFileW(str(file), _READ_DATA, _SHARE_READ_AND_DELETE, None, _OPEN_EXISTING, 0, None)
    if handle == ctypes.c_void_p(-1).value:
        return ctypes.get_last_error() == _SHARING_VIOLATION
    _KERNEL.CloseHandle(ctypes.c_void_p(handle))
    return False
