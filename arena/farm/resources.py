"""The cores, memory, processes and GPUs that this process may use, within any container's limits."""

import math
import os
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

import psutil

from arena.errors import InputError

_CGROUP = Path("/sys/fs/cgroup")
_IDLE_WINDOW_S = 1.0
_MOST_SLOTS_A_CARD = 1024


def usable_cores() -> list[int]:
    cores = list(range(os.cpu_count() or 1)) if sys.platform == "darwin" else psutil.Process().cpu_affinity()
    with suppress(OSError, ValueError):
        quota, period = (_CGROUP / "cpu.max").read_bytes().split()
        return cores[: max(1, int(quota) // int(period))]
    return cores


def free_memory_mb() -> float:
    free: int = psutil.virtual_memory().available
    with suppress(OSError, ValueError):
        free = min(free, int((_CGROUP / "memory.max").read_bytes()))
    return free / 2**20


class IdleCores:
    """Measures how many of the usable cores stand idle."""

    def __init__(self) -> None:
        self._cores = usable_cores()
        self._read_at, self._idle_s = time.monotonic(), self._read()
        self._idle = 0.0

    def lately(self) -> float:
        """Return the mean since the last measurement, which is renewed at most once a second."""
        if (elapsed_s := time.monotonic() - self._read_at) >= _IDLE_WINDOW_S:
            before_s, self._idle_s = self._idle_s, self._read()
            self._read_at += elapsed_s
            self._idle = (self._idle_s - before_s) / elapsed_s
        return self._idle

    def _read(self) -> float:
        return sum(times.idle for core, times in enumerate(psutil.cpu_times(percpu=True)) if core in self._cores)


def short_of_processes() -> bool:
    """Whether more than half of the allowed threads or open files are in use. The rest is for the engines that play."""
    if sys.platform == "win32":
        return False
    import resource

    most_files, most_threads = (resource.getrlimit(kind)[0] for kind in (resource.RLIMIT_NOFILE, resource.RLIMIT_NPROC))
    if 0 < most_files < 2 * psutil.Process().num_fds():
        return True
    with suppress(OSError, ValueError):
        if int((_CGROUP / "pids.max").read_bytes()) < 2 * int((_CGROUP / "pids.current").read_bytes()):
            return True
    with suppress(OSError):
        # The count for the whole system is quick to read, and usually settles it.
        if 0 < most_threads < 2 * int(Path("/proc/loadavg").read_bytes().split()[3].partition(b"/")[2]):
            found = (process.info for process in psutil.process_iter(["uids", "num_threads"]))
            own = sum(each["num_threads"] or 1 for each in found if each["uids"] and each["uids"].real == os.getuid())
            return most_threads < 2 * own
    return False


def usable_gpus() -> list[str]:
    """Return the NVIDIA cards as CUDA_VISIBLE_DEVICES names them, or none when there is no driver to ask."""
    if (visible := os.environ.get("CUDA_VISIBLE_DEVICES")) is not None:
        return [card.strip() for card in visible.split(",") if card.strip()]
    try:
        command = ["nvidia-smi", "--query-gpu=uuid", "--format=csv,noheader"]
        return subprocess.run(command, capture_output=True, check=True, text=True, timeout=30).stdout.split()
    except (OSError, subprocess.SubprocessError):
        return []


def gpu_shares(gpus: float) -> list[str]:
    """Return CUDA_VISIBLE_DEVICES for each slot that fits when a slot takes `gpus` cards. The cards fill evenly.

    Without NVIDIA's driver, the machine counts as having the cards of one slot, and they are not named.
    """
    each = math.ceil(gpus)
    cards = usable_gpus()
    groups = [",".join(cards[first : first + each]) for first in range(0, len(cards) - each + 1, each)]
    if cards and not groups:
        raise InputError(f"a slot needs gpus = {gpus:g}, and this machine has {len(cards)}. Lower `gpus`.")
    return (groups or [""]) * max(1, int(min(1 / gpus, _MOST_SLOTS_A_CARD) + 1e-6))
