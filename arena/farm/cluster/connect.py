"""Starts or joins Ray, and says in the user's terms why that failed."""

import logging
import socket
from typing import Any
from urllib.parse import urlsplit

import ray
from ray.exceptions import AuthenticationError

from arena.errors import ArenaError, InputError
from arena.farm.cluster.address import AUTO
from arena.farm.cluster.wire import LOCAL, Plan
from arena.farm.machine import free_memory_mb

_REACH_S = 4
_OBJECT_STORE_BYTES = 80 * 2**20  # about the least that Ray accepts
_QUIET: dict[str, Any] = {"log_to_driver": False, "logging_level": logging.ERROR}


def connect(plan: Plan, folder: str) -> None:
    if plan.address == LOCAL:
        _start(plan, folder)
    else:
        _join(plan.address)


def _start(plan: Plan, folder: str) -> None:
    settings = plan.settings
    ray.init(
        address=LOCAL,
        num_cpus=plan.local_slots * settings.threads,
        resources={"TPU": 0},  # on finding one, Ray would ask Google's metadata address about it
        include_dashboard=False,
        object_store_memory=_OBJECT_STORE_BYTES,
        _memory=int(max(plan.local_slots * settings.memory_mb + 1, 0.7 * free_memory_mb()) * 2**20),
        _temp_dir=folder,
        **_QUIET,
    )
    if settings.gpus > (found := ray.cluster_resources().get("GPU", 0)):  # type: ignore[no-untyped-call]
        raise InputError(f"a slot needs {settings.gpus:g} GPU(s), and Ray finds {found:g} here. Lower `gpus`.")


def _join(address: str) -> None:
    if address != AUTO:
        _knock(address)
    try:
        ray.init(address=address, **_QUIET)
    except AuthenticationError as error:
        raise InputError(
            f"--ray {address}: the cluster's token is missing or wrong. Copy the head's ~/.ray/auth_token to this "
            "machine, or set RAY_AUTH_TOKEN."
        ) from error
    except (ConnectionError, RuntimeError, ValueError) as error:
        raise _explained(address, error) from error


def _knock(address: str) -> None:
    """Fail at once where Ray would try for minutes."""
    parts = urlsplit(f"//{address}")
    try:
        socket.create_connection((parts.hostname, parts.port or 0), _REACH_S).close()
    except OSError as error:
        raise InputError(
            f"--ray {address}: nothing answers there ({error.strerror or error}). Give the address that "
            "`ray start --head` printed, and check the firewall."
        ) from error


def _explained(address: str, error: Exception) -> ArenaError:
    said = " ".join(str(error.__cause__ or error).split())
    return InputError(f"--ray {address}: {said}")
