"""Undoes what Ray does to a worker, so that its engines start as they do in local play and never outlive it."""

import os
import signal
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import psutil

# Once its input ends, which only the actor's death causes, it ends the actor's process group.
_GUARD = "trap '' TERM; read _; kill -TERM 0; sleep 1; kill -KILL 0"
_GPU_CHOICES = ("CUDA_VISIBLE_DEVICES", "HIP_VISIBLE_DEVICES", "ROCR_VISIBLE_DEVICES", "ONEAPI_DEVICE_SELECTOR")
_RAYS_OWN = ("RAY_", "SPT_NOENV", "PYTHONBREAKPOINT")


def guard_group() -> "subprocess.Popen[bytes] | None":
    """See to it that this process's engines die with it, even if Ray's node is killed at the same moment."""
    if sys.platform == "win32":
        return None
    if os.getpgrp() != os.getpid():
        os.setpgid(0, 0)
    return subprocess.Popen(["/bin/sh", "-c", _GUARD], stdin=subprocess.PIPE)


def restore(drivers: dict[str, str] | None, *, with_gpus: bool) -> None:
    """Set the environment to the driver's, or else to the node's. Call this on the thread that starts engines."""
    own = {name: value for name, value in os.environ.items() if not name.startswith(_RAYS_OWN)}
    chosen_gpus = {name: own[name] for name in _GPU_CHOICES if with_gpus and name in own}
    wanted = (own if drivers is None else drivers) | chosen_gpus
    for name in os.environ.keys() - wanted.keys():
        del os.environ[name]
    os.environ.update(wanted)
    if sys.platform != "win32":
        signal.pthread_sigmask(signal.SIG_SETMASK, ())
    with suppress(OSError):  # Ray makes its workers the kernel's first victims
        usual = Path(f"/proc/{os.getppid()}/oom_score_adj").read_bytes()
        Path("/proc/self/oom_score_adj").write_bytes(usual)


def niceness() -> int:
    return 0 if sys.platform == "win32" else int(psutil.Process().nice())
