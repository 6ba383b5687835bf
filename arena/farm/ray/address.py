"""What `--ray` may say, and the environment in which Ray must be imported for it."""

import os
import secrets
import site
import sys
import tempfile
from pathlib import Path
from urllib.parse import urlsplit

from arena.errors import InputError
from arena.farm.ray.wire import LOCAL

AUTO = "auto"
REACH_S = 4
"""How long a head may take to answer at first."""
_DEFAULT_PORT = 6379
_LONGEST_TEMP = 25  # Ray's socket paths add some 80 characters, and may have 107


def checked_address(written: str) -> str:
    """Return `local`, `auto` or HOST:PORT."""
    address = written.strip()
    if address.lower() in (LOCAL, AUTO):
        return address.lower()
    problem = InputError(
        f"--ray: {written!r} is not the address of a Ray head. Give `local`, or the HOST:PORT that `ray start --head` "
        f"printed, such as 10.0.0.1:{_DEFAULT_PORT}, without ray:// or http://."
    )
    try:
        parts = urlsplit(f"//{address}")
        port = parts.port
        (parts.hostname or "").encode("idna")
    except ValueError:
        raise problem from None
    if not parts.hostname or parts.netloc != address or address.endswith(":"):
        raise problem
    return address if port is not None else f"{address}:{_DEFAULT_PORT}"


def private_folder() -> str:
    too_long = sys.platform != "win32" and len(os.fsencode(tempfile.gettempdir())) > _LONGEST_TEMP
    return tempfile.mkdtemp(prefix="arena-", dir="/tmp" if too_long else None)


def ray_environment(address: str, folder: str) -> dict[str, str]:
    """Return the bridge's environment. An embedded Ray gets `folder` as its home."""
    common = {
        "RAY_ENABLE_UV_RUN_RUNTIME_ENV": "0",  # or Ray would upload the working folder
        "RAY_USAGE_STATS_ENABLED": "0",
        "OMP_NUM_THREADS": "1",
    }
    if address != LOCAL:
        environment = {"RAY_py_gcs_connect_timeout_s": str(REACH_S), **os.environ, **common}
        if token_path := environment.get("RAY_AUTH_TOKEN_PATH"):
            environment["RAY_AUTH_TOKEN_PATH"] = os.path.abspath(token_path)
        return environment
    # Without this file in its home, a head asks the metadata addresses of three clouds where it runs.
    Path(folder, "ray_bootstrap_config.yaml").write_text("provider: {type: local}\n", encoding="utf-8")
    inherited = {
        name: value
        for name, value in os.environ.items()
        if not name.startswith(("RAY_", "XDG_")) and not name.lower().endswith("_proxy")
    }
    embedded = {
        "HOME": folder,
        "USERPROFILE": folder,
        "PYTHONUSERBASE": site.getuserbase(),  # packages installed with --user lie in the real home
        "RAY_TMPDIR": folder,
        "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",  # keeps Ray on loopback, on Linux too
        "RAY_AUTH_MODE": "token",
        "RAY_AUTH_TOKEN": secrets.token_hex(32),
        "RAY_worker_niceness": "0",
        "RAY_worker_maximum_startup_concurrency": str(os.cpu_count() or 1),
        "RAY_memory_monitor_refresh_ms": "0",
        "RAY_enable_metrics_collection": "0",
        "RAY_task_events_report_interval_ms": "0",
    }
    return inherited | common | embedded
