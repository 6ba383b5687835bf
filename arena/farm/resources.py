"""The cores and memory that this process may use, within any container's limits."""

import os
import sys
from contextlib import suppress
from pathlib import Path

import psutil

_CGROUP = Path("/sys/fs/cgroup")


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
