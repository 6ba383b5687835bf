"""Every call to a running Ray: listing its nodes, starting and calling actors, and meeting other runs."""

import asyncio
import hashlib
import uuid
from collections.abc import AsyncIterator, Collection
from contextlib import asynccontextmanager, suppress
from pathlib import Path
from time import monotonic
from typing import Any

import ray
from ray.exceptions import ActorDiedError, ActorUnavailableError, GetTimeoutError, RayError, RayTaskError

from arena.farm.ray.messages import HEARTBEAT_S, SILENCE_S, PlayerKey
from arena.farm.ray.nodes import ActorLostError, HeadLostError, Node, Resources
from arena.farm.ray.shares import Claim
from arena.farm.slot import SlotClosedError

_NODE_LABEL = "ray.io/node-id"
_CLOSE_S = 3
_TRADE_S = 2
_STALE_CLAIM_S = 8


def _actor_classes() -> tuple[Any, Any]:
    """Local classes travel by value, so these work on a node with another arena, or with none."""

    class ArenaSlot:
        """Holds a SlotActor, once the node is known to run the driver's source."""

        @staticmethod
        def source() -> str:
            import arena

            package = Path(arena.__file__).parent
            texts = [file.read_bytes().splitlines() for file in sorted(package.rglob("*.py"))]
            return f"arena {arena.__version__} (source {hashlib.sha256(ascii(texts).encode()).hexdigest()[:10]})"

        def hello(self, drivers: str) -> tuple[str, str]:
            """Return the node's id, and why it cannot play."""
            node = ray.get_runtime_context().get_node_id()
            try:
                if (own := self.source()) != drivers:
                    return node, f"it has {own}, and the driver has {drivers}. Install the same commit on both."
                from arena.farm.ray.actor import SlotActor
            except Exception as error:
                return node, f"its Python cannot import arena ({error}). Install the driver's arena beside its Ray."
            self.actor = SlotActor()
            return node, ""

        def call(self, method: str, *arguments: object) -> object:
            return getattr(self.actor, method)(*arguments)

    class ArenaShares:
        """Holds each run's latest claim. It ends with the run that started it, and the next to ask starts another."""

        def __init__(self) -> None:
            self.claims: dict[str, tuple[float, tuple[int, ...]]] = {}

        def trade(self, run: str, claim: tuple[int, ...]) -> list[tuple[int, ...]]:
            fresh = monotonic() - _STALE_CLAIM_S
            others = {other: entry for other, entry in self.claims.items() if other != run and entry[0] > fresh}
            self.claims = others | {run: (monotonic(), claim)}
            return [claim for _, claim in others.values()]

    return ArenaSlot, ArenaShares


class ActorHandle:
    """The driver's end of a SlotActor."""

    def __init__(self, remote: Any) -> None:
        self._remote = remote
        self.node = ""
        self.problem = ""
        """Why its node cannot play, if it cannot."""
        self.installed: Collection[PlayerKey] = ()
        """The players whose files it held after its last task."""

    async def call(self, method: str, *arguments: object) -> Any:
        """Call a method of the SlotActor, and raise what that raises. Ray puts large arguments in its object store."""
        try:
            return await self._remote.call.remote(method, *arguments)
        except RayTaskError as error:
            if isinstance(error.cause, RayError):
                raise
            raise error.cause from error


class Cluster:
    """The Ray cluster that this process has joined."""

    def __init__(self) -> None:
        slot_class, shares_class = _actor_classes()
        self.own_node: str = ray.get_runtime_context().get_node_id()
        self._source = slot_class.source()
        self._slot_class: Any = ray.remote(slot_class)
        self._shares_class: Any = ray.remote(shares_class)
        self._shares: Any = None
        self._claims: list[Claim] = []
        self._run = uuid.uuid4().hex
        self._endings: set[asyncio.Task[None]] = set()

    def nodes(self) -> dict[str, Node]:
        """Return the living nodes by id. This waits for the head."""
        return {node["NodeID"]: _node(node) for node in ray.nodes() if node["Alive"]}  # type: ignore[no-untyped-call]

    def trade_claims(self, own: Claim) -> list[Claim]:
        """Tell the other runs what this one needs, and return what they need. This waits for the head."""
        try:
            if not self._shares:
                named = {"name": "shares", "namespace": "arena", "get_if_exists": True}
                self._shares = self._shares_class.options(**named, **_placement(Resources(), self.own_node)).remote()
            claims = ray.get(self._shares.trade.remote(self._run, tuple(own)), timeout=_TRADE_S)
            self._claims = [Claim(*claim) for claim in claims]
        except GetTimeoutError:
            pass  # it is still starting
        except (RayError, ValueError):
            self._shares, self._claims = None, []
        return self._claims

    @asynccontextmanager
    async def actor(self, needs: Resources, on: str = "", avoid: Collection[str] = ()) -> AsyncIterator[ActorHandle]:
        """Wait for room, and run an actor during the block. Raises ActorLostError there if it dies or falls silent."""
        try:  # with one thread each for a task, the heartbeat and the closing call
            remote = self._slot_class.options(max_concurrency=3, **_placement(needs, on, avoid)).remote()
        except (RayError, ConnectionError) as error:
            raise HeadLostError from error
        handle = ActorHandle(remote)
        try:
            handle.node, handle.problem = await remote.hello.remote(self._source)
            async with asyncio.timeout(None) as deadline:
                heartbeat = asyncio.create_task(_keep_alive(handle, deadline))
                try:
                    yield handle
                finally:
                    heartbeat.cancel()
        except TimeoutError:
            died = heartbeat.done() and not heartbeat.cancelled()
            raise ActorLostError("its actor or its node died" if died else f"it was silent for {SILENCE_S} s") from None
        except (ActorDiedError, ActorUnavailableError, SlotClosedError):
            raise ActorLostError("its actor or its node died") from None
        except RayError as error:
            raise ActorLostError(f"{type(error).__name__}: {str(error).strip().splitlines()[-1][:300]}") from None
        finally:
            self._endings.add(ending := asyncio.create_task(_end(remote, handle)))
            ending.add_done_callback(self._endings.discard)

    async def close(self) -> None:
        """Withdraw this run's claim, and wait until its engines have quit."""
        withdrawal = [self._shares.trade.remote(self._run, (0, 0, 0))] if self._shares else []
        await asyncio.gather(*withdrawal, *self._endings, return_exceptions=True)


async def _keep_alive(handle: ActorHandle, deadline: asyncio.Timeout) -> None:
    """Call the actor now and then, with a deadline for each answer. Ray does not notice an actor that hangs."""
    now = asyncio.get_running_loop().time
    try:
        while True:
            await asyncio.sleep(HEARTBEAT_S)
            deadline.reschedule(now() + SILENCE_S)
            await handle.call("renew_lease")
            deadline.reschedule(None)
    except RayError:
        deadline.reschedule(now())


async def _end(remote: Any, handle: ActorHandle) -> None:
    """Let an actor's engines quit before Ray kills them, which would leave YaneuraOu's shared memory behind."""
    if handle.node and not handle.problem:
        with suppress(RayError, TimeoutError):
            await asyncio.wait_for(handle.call("close"), _CLOSE_S)
    ray.kill(remote)


def _placement(needs: Resources, on: str = "", avoid: Collection[str] = ()) -> dict[str, Any]:
    selector = on or (avoid and f"!in({','.join(avoid)})")
    return {
        "num_cpus": needs.cpus,
        "num_gpus": needs.gpus,
        "memory": int(needs.memory_mb * 2**20) or None,
        "label_selector": {_NODE_LABEL: selector} if selector else None,
        "enable_task_events": False,
    }


def _node(entry: dict[str, Any]) -> Node:
    address, offered, given = entry["NodeManagerAddress"], entry["Resources"], entry["NodeName"]
    # Cloned machines and containers share host names. Ray's own name for a node is its address, unless one is given.
    name = given if given not in ("", address) else f"{entry['NodeManagerHostname']}@{address}"
    return Node(
        name, address, Resources(offered.get("CPU", 0), offered.get("GPU", 0), offered.get("memory", 0) / 2**20)
    )
