"""Asks the head, on a thread of its own, which nodes and which other runs there are."""

import json
import threading
import uuid
from contextlib import suppress
from time import monotonic
from typing import Any, NamedTuple

import ray
from ray.experimental import internal_kv

from arena.config.values import SlotSettings
from arena.farm.ray.sharing import Claim
from arena.farm.ray.wire import SILENCE_S

_PERIOD_S = 1
_STALE_S = 8
_NAMESPACE = b"arena-claims"


class Machine(NamedTuple):
    """A living node."""

    name: str
    address: str
    cpus: float
    gpus: float
    memory_mb: float

    def slots(self, settings: SlotSettings) -> int:
        offers = ((self.cpus, settings.threads), (self.gpus, settings.gpus), (self.memory_mb, settings.memory_mb))
        return int(min(offered / needed for offered, needed in offers if needed) + 1e-6)


class Survey:
    def __init__(self) -> None:
        self.machines = _machines()
        """By node id."""
        self.claim = Claim(0, 0, 0)
        """What to tell the other runs."""
        self.others: list[Claim] = []
        self._key = uuid.uuid4().hex.encode()
        self._seen: dict[bytes, tuple[bytes, float, bool]] = {}
        self._answered_at = monotonic()
        self._leaving = threading.Event()
        self._thread = threading.Thread(target=self._repeat, daemon=True)
        self._thread.start()

    @property
    def head_is_silent(self) -> bool:
        return monotonic() - self._answered_at > SILENCE_S

    def close(self) -> None:
        """Withdraw the claim, or other runs would leave room for it until it is stale."""
        self._leaving.set()
        self._thread.join(_PERIOD_S)

    def _repeat(self) -> None:
        # Ray has many ways to say that the head is gone; its silence tells.
        while not self._leaving.wait(_PERIOD_S):
            with suppress(Exception):
                self.machines = _machines()
                self.others = self._trade_claims()
                self._answered_at = monotonic()
        with suppress(Exception):
            internal_kv._internal_kv_del(self._key, namespace=_NAMESPACE)

    def _trade_claims(self) -> list[Claim]:
        """A claim counts while it keeps changing, so that a killed run's does not, and no clocks need agree."""
        now = monotonic()
        internal_kv._internal_kv_put(self._key, json.dumps([now, *self.claim]), namespace=_NAMESPACE)
        seen = {}
        for key in internal_kv._internal_kv_list(b"", namespace=_NAMESPACE):
            if key != self._key and (text := internal_kv._internal_kv_get(key, namespace=_NAMESPACE)):
                last = self._seen.get(key)
                seen[key] = last if last and last[0] == text else (text, now, bool(last))
                if now - seen[key][1] > _STALE_S:
                    internal_kv._internal_kv_del(key, namespace=_NAMESPACE)
        self._seen = seen
        return [Claim(*json.loads(text)[1:]) for text, _, has_changed in seen.values() if has_changed]


def _machines() -> dict[str, Machine]:
    return {node["NodeID"]: _machine(node) for node in ray.nodes() if node["Alive"]}  # type: ignore[no-untyped-call]


def _machine(node: dict[str, Any]) -> Machine:
    address, resources = node["NodeManagerAddress"], node["Resources"]
    # Cloned machines and containers share host names. Ray's own name for a node is its address, unless one is given.
    name = node["NodeName"] if node["NodeName"] not in ("", address) else f"{node['NodeManagerHostname']}@{address}"
    return Machine(name, address, resources.get("CPU", 0), resources.get("GPU", 0), resources.get("memory", 0) / 2**20)
