"""Keeps as many actors as the run may have, and runs one coroutine for each, from its start to its release."""

import asyncio
import itertools
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from time import monotonic
from typing import TYPE_CHECKING

from arena.config.time_control import parse_limit
from arena.errors import ArenaError, InputError
from arena.farm.messages import Answered, Host, Joined, Lost, Reply, Task, Unplayable, UnplayableError
from arena.farm.probe_messages import Probe, Probed
from arena.farm.ray.file_server import FileServer
from arena.farm.ray.messages import (
    LOCAL,
    SILENCE_S,
    ActorSetup,
    Command,
    Demand,
    DriverSetup,
    PlayerKey,
    Report,
    Submit,
    key_of,
    players_of,
)
from arena.farm.ray.nodes import ActorLostError, HeadLostError, Nodes, Resources
from arena.farm.ray.shares import Claim, allowance

if TYPE_CHECKING:
    from arena.farm.ray.cluster import ActorHandle, Cluster

_RESIZE_S = 0.25
_SURVEY_S = 1
_IDLE_S = 2
_PATIENCE_S = 20
_LEAST_DEMAND = 32
"""Actors that wait for room are the autoscaler's demand. There are up to this many, or as many as the cluster holds."""
_MOST_AT_ONCE = 100
_MOST_FAILED_STARTS = 100
_RETRIES_AT_ONCE = 32
_RETRY_START_S = 90
_KEPT_SHARE = 0.7
"""Ray offers 70% of a node's free memory. This much of that is half, which is what local slots keep engines in."""
_NOT_THE_NODES_FAULT = ("changed", "clock")
"""A probe does not show these, so they would exclude one node after another."""
_SET_ASIDE = "its games were set aside. `arena hosts --restore` undoes that."


@dataclass(eq=False)
class _Member:
    """An actor of the pool, from the moment that Ray is asked for it."""

    needs: Resources
    node: str = ""
    """Known once Ray has placed it."""
    slot: int | None = None
    """Known once it may play."""
    tasks: asyncio.Queue[Task] = field(default_factory=asyncio.Queue)
    idle_since: float | None = None
    leaving: bool = False
    """Whether it is released when its task ends."""


@dataclass
class _NodeState:
    """What the actors on one node share."""

    fetching: asyncio.Lock = field(default_factory=asyncio.Lock)
    measuring: asyncio.Lock = field(default_factory=asyncio.Lock)
    time_scale: float = 0
    proving: defaultdict[PlayerKey, asyncio.Lock] = field(default_factory=lambda: defaultdict(asyncio.Lock))
    proved: set[PlayerKey] = field(default_factory=set)
    """The players that have given the driver's signature there."""
    failures: dict[PlayerKey, str] = field(default_factory=dict)
    """Why a player does not run there. Empty text: the node gave no answer."""


class ActorPool:
    """Turns the run's demand into actors, and its tasks into calls to them."""

    def __init__(self, cluster: "Cluster", setup: DriverSetup, folder: str, report: Callable[[Report], None]) -> None:
        self._cluster = cluster
        self._setup = setup
        self._folder = folder
        self._report = report
        self._embedded = setup.address == LOCAL
        self._nodes = Nodes(cluster.nodes(), cluster.own_node, report, embedded=self._embedded)
        self._states: defaultdict[str, _NodeState] = defaultdict(_NodeState)
        self._retrying: defaultdict[PlayerKey, asyncio.Lock] = defaultdict(asyncio.Lock)
        self._files = FileServer(folder)
        self._group = asyncio.TaskGroup()
        self._members: dict[_Member, asyncio.Task[None]] = {}
        self._slots: dict[int, _Member] = {}
        self._numbers = itertools.count(setup.first_slot)
        self._demand = Demand()
        self._claim = Claim(0, 0, 0)
        self._other_claims: list[Claim] = []
        self._failed_starts = 0
        self._has_played = False
        self._had_slots_at = monotonic()

    async def run(self, commands: asyncio.Queue[Command | None]) -> None:
        """Obey commands until None comes. An error that ends the run is raised in an ExceptionGroup."""
        if self._setup.settings.pin:
            self._nodes.say("", "`pin` has no effect on Ray, which shares a node's cores among runs.")
        async with self._group:
            chores = [self._group.create_task(chore) for chore in (self._keep_surveying(), self._keep_resizing())]
            while (command := await commands.get()) is not None:
                if not isinstance(command, Submit):
                    self._demand = command
                elif member := self._slots.get(command.slot):
                    member.tasks.put_nowait(command.task)
            for task in (*chores, *self._members.values()):
                task.cancel()

    @property
    def _needs(self) -> Resources:
        return Resources(self._setup.settings.threads, self._setup.settings.gpus, self._demand.memory_mb)

    # How many actors there are.

    async def _keep_surveying(self) -> None:
        while True:
            try:
                async with asyncio.timeout(SILENCE_S):
                    self._nodes.living = await asyncio.to_thread(self._cluster.nodes)
                    if not self._embedded:
                        self._other_claims = await asyncio.to_thread(self._cluster.trade_claims, self._claim)
            except Exception as error:  # Ray has many ways to say so
                raise HeadLostError from error
            await asyncio.sleep(_SURVEY_S)

    async def _keep_resizing(self) -> None:
        while True:
            self._resize()
            await asyncio.sleep(_RESIZE_S)

    def _resize(self) -> None:
        now, needs, wanted = monotonic(), self._needs, self._demand.slots
        for member in list(self._slots.values()):
            if self._nodes.name(member.node) in self._demand.dismissed:
                self._shut_out(member.node, _SET_ASIDE)
        capacity = sum(self._nodes.usable(needs).values())
        placed = [member for member in self._members if member.node]
        self._claim = Claim(wanted, len(placed), capacity)
        allowed = allowance(self._claim, self._other_claims)
        # Whole nodes are given up first, since another run's slots may be wider.
        placed.sort(key=lambda member: (not member.leaving, member.idle_since is None, member.node))
        for rank, member in enumerate(placed):
            surplus = rank < len(placed) - allowed
            member.leaving = (surplus and allowed < wanted) or member.needs.memory_mb < needs.memory_mb
            if member.idle_since and (member.leaving or (surplus and now - member.idle_since > _IDLE_S)):
                self._release(member)
        most = min(allowed, capacity if self._embedded else capacity + max(_LEAST_DEMAND, capacity))
        for member in [member for member in reversed(self._members) if not member.node]:
            if len(self._members) > most or member.needs != needs:
                self._release(member)
        for _ in range(min(most - len(self._members), _MOST_AT_ONCE)):
            member = _Member(needs)
            self._members[member] = self._group.create_task(self._keep(member))
        if placed or not wanted:
            self._had_slots_at = now
        else:
            self._explain_waiting(capacity, now - self._had_slots_at)

    def _explain_waiting(self, capacity: int, waited_s: float) -> None:
        nodes, lower = self._nodes, "`threads`, `hash` or `gpus`"
        if not capacity and nodes.excluded and (self._embedded or not self._has_played):
            reasons = " ".join(f"{nodes.name(node)}: {reason}" for node, reason in list(nodes.excluded.items())[:5])
            raise ArenaError(f"no node of the cluster can play. {reasons}")
        if not capacity and self._embedded:
            found = nodes.living[self._cluster.own_node].offers
            raise InputError(f"a slot needs {self._needs}, and Ray finds {found} here. Lower {lower}.")
        if waited_s > _PATIENCE_S and not self._embedded:
            state = "free." if capacity else f"at all. Add a larger one, or lower {lower}."
            nodes.say("", f"Waiting for a node: a slot needs {self._needs}, and no usable node has that {state}")

    def _exclude(self, node: str, reason: str) -> None:
        if node not in self._nodes.excluded:
            self._nodes.say(node, f"is excluded, since {reason}")
            self._shut_out(node, reason)

    def _shut_out(self, node: str, reason: str) -> None:
        self._nodes.excluded[node] = reason
        # Actors that still wait for room are replaced by ones that avoid this node.
        for member in [member for member in self._members if member.node in (node, "")]:
            self._release(member)

    def _release(self, member: _Member, cause: str = "") -> None:
        if coroutine := self._members.pop(member, None):
            coroutine.cancel()
            if member.slot is not None:
                del self._slots[member.slot]
                self._report(Lost(member.slot, cause))

    # What one actor does.

    async def _keep(self, member: _Member) -> None:
        try:
            async with self._cluster.actor(member.needs, avoid=list(self._nodes.excluded)) as actor:
                member.node, self._failed_starts = actor.node, 0
                if await self._start(actor):
                    await self._serve(member, actor)
        except ActorLostError as error:
            self._release(member, str(error))
            self._failed_starts += not member.node
            if self._failed_starts > _MOST_FAILED_STARTS and not self._slots:
                raise ArenaError(f"Ray cannot start a slot ({error}). The logs under /tmp/ray say why.") from None
            if not any(other.node == member.node for other in self._members):
                self._nodes.silent.add(member.node)
        self._release(member)

    async def _start(self, actor: "ActorHandle") -> bool:
        """Set a placed actor up, and return whether its node may play."""
        nodes, setup = self._nodes, self._setup
        while not (node := nodes.living.get(actor.node)):
            await asyncio.sleep(_RESIZE_S)  # the next survey will have it
        nodes.silent.discard(actor.node)
        nodes.name(actor.node)  # now, since it may have left the list by the time that it must be named
        if actor.problem:
            self._exclude(actor.node, actor.problem)
        if actor.node in nodes.excluded:
            return False
        budget_mb = _KEPT_SHARE * node.offers.memory_mb / max(1, node.slots(self._needs))
        environment = setup.environment if node.address == nodes.own_address else None
        await actor.call("start", ActorSetup(setup.settings, budget_mb, self._embedded, environment, self._folder))
        return True

    async def _serve(self, member: _Member, actor: "ActorHandle") -> None:
        host = Host(self._nodes.name(actor.node), await self._time_scale(actor))
        slot = member.slot = next(self._numbers)
        self._slots[slot] = member
        self._report(Joined(slot, host))
        while not member.leaving:
            member.idle_since = monotonic()
            task = await member.tasks.get()
            member.idle_since = None
            self._report(Answered(slot, await self._answer(actor, task, host.time_scale)))
            self._has_played = True

    async def _time_scale(self, actor: "ActorHandle") -> float:
        """Return the factor for a node's clocks. One actor measures the baseline there, while the others wait."""
        baseline, conditions, state = self._setup.baseline, self._setup.conditions, self._states[actor.node]
        if not (baseline and conditions.reference_nps):
            return 1
        async with state.measuring:
            if not state.time_scale:
                # Searches of a fixed time, since a short one under a node limit would measure mostly its overhead.
                limit = baseline.limit if baseline.limit.timed else parse_limit("b1000")
                probe = Probe(replace(baseline, limit=limit, threads=1), conditions, kind="speed")
                reply = await self._answer(actor, probe)
                if not isinstance(reply, Probed):
                    return 1  # the baseline runs nowhere, as the run is about to find
                if not reply.nps:
                    raise InputError(
                        f"reference_nps needs a baseline that reports its nodes, and {baseline.name} reports none. "
                        "Remove it from [farm]."
                    )
                state.time_scale = round(conditions.reference_nps / reply.nps, 4) or 0.0001
        return state.time_scale

    async def _answer(self, actor: "ActorHandle", task: Task, time_scale: float = 1) -> Reply:
        """Run a task. When a player fails here but runs elsewhere, the node is excluded and nothing is returned."""
        reply = await self._attempt(actor, task, time_scale)
        if isinstance(reply, Unplayable) and reply.stage not in _NOT_THE_NODES_FAULT:
            player = next(player for player in players_of(task) if player.name == reply.name)
            self._states[actor.node].failures[key_of(player)] = reply.cause
            retry = task if isinstance(task, Probe) else Probe(player, task.conditions, task.position, "signature")
            await self._retry_elsewhere(retry)
            await asyncio.sleep(0)  # an exclusion has cancelled this coroutine, which ends here
        return reply

    async def _attempt(self, actor: "ActorHandle", task: Task, time_scale: float = 1) -> Reply:
        players, state = players_of(task), self._states[actor.node]
        try:
            for player in () if self._embedded else players:
                if (key := key_of(player)) not in actor.installed:
                    await self._files.send(player, actor.call, state.fetching, [other.name for other in players])
                async with state.proving[key]:
                    if player.signature and key not in state.proved:
                        await actor.call("prove", player, task.conditions)
                        state.proved.add(key)
        except UnplayableError as error:
            actor.installed = ()  # it may have let go of others to make room
            return error.reply
        result: tuple[Reply, list[PlayerKey], list[str]] = await actor.call("run", task, time_scale)
        reply, actor.installed, remarks = result
        for remark in remarks:
            self._nodes.say(actor.node, remark)
        return reply

    async def _retry_elsewhere(self, probe: Probe) -> None:
        """Try a player on other nodes until it runs on one, and then exclude those where it failed."""
        key, at_once = key_of(probe.player), 1  # one other node usually settles it
        async with self._retrying[key]:
            while untried := [n for n in self._nodes.usable(self._needs) if key not in self._states[n].failures]:
                if any(await asyncio.gather(*(self._runs_on(node, probe) for node in untried[:at_once]))):
                    for node, state in list(self._states.items()):
                        if cause := state.failures.pop(key, ""):
                            self._exclude(node, f"{probe.player.name} runs elsewhere, but not there: {cause}")
                    return
                at_once = _RETRIES_AT_ONCE

    async def _runs_on(self, node: str, probe: Probe) -> bool:
        """Ask through an actor that reserves nothing, since the node's slots may be busy for minutes."""
        cause = ""
        try:
            async with asyncio.timeout(_RETRY_START_S) as placing, self._cluster.actor(Resources(), on=node) as actor:
                if await self._start(actor):
                    placing.reschedule(None)
                    if not isinstance(reply := await self._attempt(actor, probe), Unplayable):
                        return True
                    cause = reply.cause
        except (ActorLostError, TimeoutError):
            pass
        self._states[node].failures[key_of(probe.player)] = cause
        return False
