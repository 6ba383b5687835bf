"""Starts a private Ray or joins a cluster, and says in the user's terms why that failed."""

import logging
import os
import secrets
import site
from pathlib import Path
from typing import Any

from arena.errors import InputError
from arena.farm.ray.address import FIND_THE_HEAD, REACH_S
from arena.farm.ray.messages import LOCAL, DriverSetup

_OBJECT_STORE_BYTES = 80 * 2**20  # about the least that Ray accepts
_QUIET: dict[str, Any] = {"log_to_driver": False, "logging_level": logging.ERROR}
# Ray would try a wrong address for minutes.
_IMPATIENT = {
    "RAY_NUM_REDIS_GET_RETRIES": "1",
    "RAY_gcs_rpc_server_connect_timeout_s": "1",
    "RAY_py_gcs_connect_timeout_s": str(REACH_S),
    "RAY_gcs_server_request_timeout_seconds": str(2 * REACH_S),
}


def ray_environment(address: str, folder: str) -> dict[str, str]:
    """Return the environment in which Ray must be imported. An embedded Ray gets `folder` as its home."""
    common = {
        "RAY_ENABLE_UV_RUN_RUNTIME_ENV": "0",  # or Ray would upload the working folder
        "RAY_USAGE_STATS_ENABLED": "0",
        "OMP_NUM_THREADS": "1",
    }
    if address != LOCAL:
        # Before Ray 2.61, a driver sends no token unless it is told to.
        environment = _IMPATIENT | {"RAY_AUTH_MODE": "token"} | os.environ | common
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


def connect(setup: DriverSetup) -> None:
    """Start or join Ray. Call this only in the environment that `ray_environment` gives."""
    import ray

    if setup.address != LOCAL:
        try:
            ray.init(address=setup.address, **_QUIET)
        except (ray.exceptions.RayError, ConnectionError, RuntimeError, ValueError) as error:
            raise InputError(f"--ray {setup.address}: {_explain(error, setup.address)}") from error
        return
    ray.init(
        address=LOCAL,
        num_cpus=setup.local_slots * setup.settings.threads,
        resources={"TPU": 0},  # on finding one, Ray would ask Google's metadata address about it
        include_dashboard=False,
        object_store_memory=_OBJECT_STORE_BYTES,
        **_QUIET,
    )


def _explain(error: Exception, address: str) -> str:
    """Say why joining failed. Ray raises one kind of error for most causes, so its text must tell them apart."""
    said = " ".join(str(error.__cause__ or error.__context__ or error).split())
    if "Authentication" in type(error).__name__ + said:
        return (
            "the cluster's token is missing or wrong. Copy the head's ~/.ray/auth_token to this machine, or set "
            "RAY_AUTH_TOKEN. If the head has RAY_AUTH_MODE=disabled, set that here too."
        )
    if "Failed to connect to GCS" in said:
        return f"what answers there is not a Ray head. {FIND_THE_HEAD}"
    if "node to connect to" in said:
        return (
            "this machine is not a node of that cluster, as Ray needs it to be. First run "
            f"`ray start --address={address}` here, with --num-cpus=0 if it is to play no games."
        )
    fix = "Install the same versions on every machine." if "Version mismatch" in said else FIND_THE_HEAD
    return f"{said.partition(' Please specify')[0].rstrip('.')}. {fix}"
