"""Starts or joins Ray, and says in the user's terms why that failed."""

import logging
import socket
from concurrent.futures import ThreadPoolExecutor
from typing import Any
from urllib.parse import urlsplit

import ray
from ray._private.authentication.authentication_token_setup import ensure_token_if_auth_enabled
from ray._private.services import find_node_ids
from ray._raylet import GcsClient  # type: ignore[attr-defined]
from ray.exceptions import AuthenticationError, RayError

from arena.errors import InputError
from arena.farm.ray.address import AUTO, REACH_S
from arena.farm.ray.wire import LOCAL, Plan
from arena.farm.resources import free_memory_mb

_FIND_THE_HEAD = "Give the address that `ray start --head` printed."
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
    if settings.gpus > (found := ray.cluster_resources().get("GPU", 0)):
        raise InputError(f"a slot needs {settings.gpus:g} GPU(s), and Ray finds {found:g} here. Lower `gpus`.")


def _join(address: str) -> None:
    try:
        if address != AUTO:
            _knock(address)
            _check_membership(address)
        ray.init(address=address, **_QUIET)
    except AuthenticationError as error:
        raise InputError(
            f"--ray {address}: the cluster's token is missing or wrong. Copy the head's ~/.ray/auth_token to this "
            "machine, or set RAY_AUTH_TOKEN. If the head has RAY_AUTH_MODE=disabled, set that here too."
        ) from error
    except (ConnectionError, RuntimeError, ValueError) as error:
        said = " ".join(str(error.__cause__ or error).split()).partition(" Please specify")[0].rstrip(".")
        fix = "Install the same versions on every machine." if "Version mismatch" in said else _FIND_THE_HEAD
        raise InputError(f"--ray {address}: {said}. {fix}") from error


def _knock(address: str) -> None:
    """Like the next check, this fails at once where Ray would try for minutes."""
    parts = urlsplit(f"//{address}")
    try:
        socket.create_connection((parts.hostname, parts.port or 0), REACH_S).close()
    except OSError as error:
        raise InputError(
            f"--ray {address}: nothing answers there ({error.strerror or error}). {_FIND_THE_HEAD} Check the firewall."
        ) from error


def _check_membership(address: str) -> None:
    ensure_token_if_auth_enabled(create_token_if_missing=False)  # with none, the client aborts the process
    # Before any timeout of ours applies, the client tries twice for 5 s to connect.
    asking = ThreadPoolExecutor().submit(lambda: GcsClient(address=address).get_all_node_info(timeout=REACH_S))
    try:
        nodes = asking.result(REACH_S)
    except AuthenticationError:
        raise
    except (RayError, TimeoutError) as error:
        raise InputError(f"--ray {address}: what answers there is not a Ray head. {_FIND_THE_HEAD}") from error
    if not {node.hex() for node in nodes} & find_node_ids():  # type: ignore[no-untyped-call]
        raise InputError(
            f"--ray {address}: this machine is not a node of that cluster, as Ray needs it to be. First run "
            f"`ray start --address={address}` here, with --num-cpus=0 if it is to play no games."
        )
