"""The actor pool's decisions, on a cluster that is simulated in this process, and on a clock that never waits."""

import asyncio
import selectors
import socket
from collections import Counter
from contextlib import asynccontextmanager
from types import SimpleNamespace

import pytest

from arena.config.time_control import parse_limit
from arena.config.values import Conditions, Player, SlotSettings
from arena.errors import ArenaError, InputError
from arena.farm.messages import Answered, Joined, Lost, Notice, Play, Unplayable, UnplayableError
from arena.farm.probe_messages import Probe, Probed
from arena.farm.ray import actor_pool
from arena.farm.ray.actor_pool import ActorPool
from arena.farm.ray.messages import Demand, DriverSetup, Submit, key_of, players_of
from arena.farm.ray.nodes import ActorLostError, HeadLostError, Node, Resources
from arena.farm.ray.shares import Claim
from arena.records import Pair

BASE, NEW = (Player(name, ("engine",), parse_limit("n1"), signature={"id": "x"}) for name in ("base", "new"))
PLAY = Play(Pair("new", "base", 0, 0), NEW, BASE, "startpos", Conditions())
PAIR_S = 30


class SkippingLoop(asyncio.SelectorEventLoop):
    """Moves its clock on in place of sleeping, and runs threads' work in line."""

    def __init__(self):
        self.now = 1.0
        selector = selectors.SelectSelector()
        selector.select = lambda timeout: setattr(self, "now", self.now + timeout) or []
        super().__init__(selector)

    def time(self):
        return self.now

    def run_in_executor(self, _, work):
        (future := self.create_future()).set_result(work())
        return future


class Simulation:
    """Stands in for the Cluster, and for the run that uses the pool."""

    own_node = "head"

    def __init__(self, loop):
        self.loop = loop
        self.living = {"head": Node("clone@head", "head", Resources())}
        self.actors = []
        self.waiting = 0
        self.others = []
        self.problems, self.failures, self.nps = {}, {}, {}
        self.proofs = Counter()
        self.games = "games"
        self.events = []
        self.commands = asyncio.Queue()

    def add(self, node, cpus=1, memory_mb=8000, name=None):
        self.living[node] = Node(name or node, node, Resources(cpus, 0, memory_mb))

    def start(self, slots, memory_mb=100, address="head:6379", **conditions):
        setup = DriverSetup(address, SlotSettings(), BASE, Conditions(**conditions), 1, {})
        self.pool = self.loop.create_task(ActorPool(self, setup, "", self.events.append).run(self.commands))
        self.command(Demand(slots, memory_mb))

    def command(self, *commands, wait_s=5):
        for command in commands:
            self.commands.put_nowait(command)
        self.loop.run_until_complete(asyncio.wait([self.pool], timeout=wait_s))
        if self.pool.done() and self.pool.exception():
            raise self.pool.exception().exceptions[0]

    def play(self, wait_s=2 * PAIR_S):
        self.command(*(Submit(slot, PLAY) for slot in self.slots()), wait_s=wait_s)

    def seen(self, kind):
        return [event for event in self.events if isinstance(event, kind)]

    def slots(self):
        lost = {event.slot for event in self.seen(Lost)}
        return {event.slot: event.host for event in self.seen(Joined) if event.slot not in lost}

    def hosts(self):
        return sorted(host.name for host in self.slots().values())

    def said(self):
        return "\n".join(notice.text for notice in self.seen(Notice))

    def nodes(self):
        return dict(self.living)

    def trade_claims(self, _):
        return self.others

    def _has_room(self, node, needs):
        taken = zip(needs, *(actor.needs for actor in self.actors if actor.node == node), strict=True)
        return all(sum(parts) <= offered for parts, offered in zip(taken, self.living[node].offers, strict=True))

    @asynccontextmanager
    async def actor(self, needs, on="", avoid=()):
        self.waiting += 1
        try:
            while not (
                free := [n for n in self.living if on in (n, "") and n not in avoid and self._has_room(n, needs)]
            ):
                await asyncio.sleep(1)
        finally:
            self.waiting -= 1
        actor = SimpleNamespace(node=free[0], needs=needs, problem=self.problems.get(free[0], ""), installed=())
        actor.call = lambda method, *arguments: self._call(actor, method, *arguments)
        self.actors.append(actor)
        try:
            async with asyncio.timeout(None) as actor.deadline:
                yield actor
        except TimeoutError:
            raise ActorLostError("it died") from None
        finally:
            self.actors.remove(actor)

    async def _call(self, actor, method, first, *_):
        await asyncio.sleep(PAIR_S if isinstance(first, Play) else 0.1)
        if method == "prove":
            self.proofs[actor.node, first.name] += 1
            if cause := self.failures.get((actor.node, first.name)):
                raise UnplayableError(Unplayable(first.name, "start", cause))
        if method == "run":
            reply = Probed("", {}, nps=self.nps.get(actor.node, 0))
            return reply if isinstance(first, Probe) else self.games, list(map(key_of, players_of(first))), []
        return True


@pytest.fixture
def cluster(monkeypatch):
    loop = SkippingLoop()
    monkeypatch.setattr(actor_pool, "monotonic", loop.time)
    simulation = Simulation(loop)
    yield simulation
    if not simulation.pool.done():
        simulation.command(None)
    loop.close()
    assert simulation.pool.done() and not simulation.actors and not simulation.waiting


def test_slots_follow_the_nodes_and_the_demand_and_the_rest_wait_for_the_autoscaler(cluster):
    cluster.add("a", 2)
    cluster.start(1000)
    assert cluster.hosts() == ["a", "a"] and cluster.waiting == 32
    cluster.add("b")
    cluster.command()
    assert cluster.hosts() == ["a", "a", "b"]
    cluster.command(Demand(1, 100))
    assert len(cluster.actors) == len(cluster.slots()) == 1 and not cluster.waiting


def test_slots_reserve_the_measured_memory_and_older_ones_finish_their_pairs_first(cluster):
    cluster.add("small", 4, memory_mb=1000)
    cluster.start(9)
    cluster.play(wait_s=1)
    cluster.command(Demand(9, 806), wait_s=2 * PAIR_S)
    assert len(cluster.seen(Answered)) == 4 and [actor.needs.memory_mb for actor in cluster.actors] == [806]
    cluster.command(Demand(9, 1200), wait_s=30)
    assert not cluster.actors and "1,200 MB, and no usable node has that at all" in cluster.said()


def test_a_slot_goes_to_another_run_when_its_pair_ends(cluster):
    cluster.add("a", 4)
    cluster.start(99)
    cluster.play(wait_s=1)
    cluster.others = [Claim(wanted=99, held=0, capacity=4)]
    cluster.command()
    assert len(cluster.slots()) == 4
    cluster.command(wait_s=PAIR_S)
    assert len(cluster.seen(Answered)) == 4 and len(cluster.actors) == 2 and not cluster.waiting


def test_each_player_is_proved_once_on_each_node(cluster):
    cluster.add("a", 3)
    cluster.add("b")
    cluster.start(4)
    cluster.play()
    cluster.play()
    assert len(cluster.seen(Answered)) == 8
    assert cluster.proofs == {(node, name): 1 for node in "ab" for name in ("base", "new")}


@pytest.mark.parametrize("slots", [1, 9])
def test_nodes_where_a_player_fails_are_excluded_once_it_runs_elsewhere(cluster, slots):
    for node in "abcd":
        cluster.add(node, 2)
    cluster.failures = {(node, "new"): f"broken {node}" for node in "abc"}
    cluster.start(slots)
    cluster.play()
    assert set(cluster.hosts()) == {"d"} and {answer.reply for answer in cluster.seen(Answered)} <= {"games"}
    assert sorted(cluster.said().splitlines()) == [
        f"{node} is excluded, since new runs elsewhere, but not there: broken {node}" for node in "abc"
    ]


def test_a_player_that_runs_nowhere_costs_no_node(cluster):
    for node in "abc":
        cluster.add(node)
    cluster.failures = {(node, "new"): "broken" for node in "abc"}
    cluster.start(2)
    cluster.play()
    assert [answer.reply for answer in cluster.seen(Answered)] == [Unplayable("new", "start", "broken")] * 2
    assert cluster.hosts() == ["a", "b"] and not cluster.said()


@pytest.mark.parametrize("stage", ["changed", "clock"])
def test_a_fault_that_no_probe_shows_costs_no_node(cluster, stage):
    cluster.add("a")
    cluster.add("b")
    cluster.games = Unplayable("new", stage, "cause")
    cluster.start(1)
    cluster.play()
    assert cluster.seen(Answered) == [Answered(0, cluster.games)] and not cluster.said()


def test_a_run_stops_when_no_node_may_play(cluster):
    cluster.add("a")
    cluster.problems = {"a": "it has another arena."}
    with pytest.raises(ArenaError, match=r"no node of the cluster can play\. a: it has another arena"):
        cluster.start(1)


def test_a_dismissed_host_gives_its_place_to_another(cluster):
    cluster.add("a")
    cluster.add("b")
    cluster.start(1)
    cluster.command(Demand(1, 100, frozenset("a")))
    assert cluster.hosts() == ["b"]


def test_a_lost_slot_is_reported_and_replaced_and_a_restarted_machine_keeps_its_name(cluster):
    cluster.add("first", name="desk")
    cluster.add("twin", name="desk")
    cluster.start(2)
    assert cluster.hosts() == ["desk", "desk#2"]
    cluster.add("first", 0, name="desk")  # Ray lists a dead node for a while
    cluster.add("again", name="desk")
    cluster.loop.call_soon(cluster.actors[0].deadline.reschedule, 0)
    cluster.command()
    assert cluster.seen(Lost) == [Lost(0, "it died")] and cluster.hosts() == ["desk", "desk#2"]


def test_clocks_are_scaled_by_each_nodes_speed(cluster):
    cluster.add("slow", 2)
    cluster.add("fast")
    cluster.nps = {"slow": 500, "fast": 2000}
    cluster.start(3, reference_nps=1000)
    assert sorted(cluster.slots().values()) == [("fast", 0.5), ("slow", 2), ("slow", 2)]


def test_scaling_needs_a_baseline_that_reports_its_nodes(cluster):
    cluster.add("a")
    with pytest.raises(InputError, match="base reports none"):
        cluster.start(1, reference_nps=1000)


def test_an_embedded_ray_goes_by_the_machines_name_and_refuses_what_cannot_fit(cluster):
    cluster.add("head")
    cluster.start(9, address="local")
    assert cluster.hosts() == [socket.gethostname()] and not cluster.waiting
    with pytest.raises(InputError, match="9,000 MB, and Ray finds 1 CPU"):
        cluster.command(Demand(9, 9000))


def test_a_head_that_fails_ends_the_pool(cluster):
    cluster.add("a")
    cluster.start(1)
    cluster.living = None
    with pytest.raises(HeadLostError):
        cluster.command()
