"""Decides what a peak search plays next, or why it stops."""

import math
import random
from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass, field
from itertools import pairwise
from typing import Literal

import numpy as np

from arena.records import Override
from arena.schedule.peak.contest import Contest
from arena.schedule.peak.design import Duel, design, doubts
from arena.schedule.peak.ladder import TIMED_PAIRS, Ladder
from arena.schedule.peak.ledger import Ledger, Pairing
from arena.schedule.peak.race import Race
from arena.stats.bradley_terry import Floats, Indices
from arena.stats.curve import CERTAINTY, TAIL, decline

Stop = Literal["tolerance", "budget", "repeats"]

FIRST_PAIRS, FIRST_SHORT_PAIRS = 4, 32
"""Everyone plays one of these, whatever its neighbours suggest."""
WATCHED_PAIRS = 100
"""While snapshots keep coming, each run's latest play this many, or a decline would go unseen."""
SUSPICION, ALARM_SHARE = 0.4, 0.2
"""A decline of this chance gets games to settle it, until the search has cost this share of the gauntlet."""
AUDIT_SHARE, LEADER_AUDIT_SHARE, AUDITED_ELO = 0.055, 0.015, 250
"""Short games are never trusted unchecked. The two players that differ most, among those this near the leader, meet at
the asked limit for the first share of a confirmation. The leader plays the weaker of them for the second."""
OPPONENT_SHARE = 0.03
"""The share of each rung's pairs that place the snapshots against the baseline. The confirmation does the rest."""
DESIGNED = 48
"""The most players that one batch is designed for, unless that is under a tenth of the field."""
IN_FLIGHT_PAIRS, IN_FLIGHT_SHARE = 12, 0.25
"""With short games, the pairs in flight cost at most this many full-length ones and this share of all that have ended.
Many slots would otherwise be filled with long games that the short ones are about to make needless."""


@dataclass(slots=True, eq=False)
class Order:
    """Some pairs of one pairing that are still to be issued."""

    player: str
    opponent: str
    rung: int
    overrides: tuple[Override, Override]
    pairs: int
    slots: int = 1
    """One more than have loaded its players."""


@dataclass(slots=True)
class Plan:
    """The next pairs of the search. When it has a `stop`, there are none until the estimate changes."""

    costs: list[float]
    race: Race | None = None
    orders: list[Order] = field(default_factory=list)
    stop: Stop | None = None
    batch: float = math.inf
    """The cost of the results after which a new estimate is due."""
    allowance: float = math.inf
    """What is left of the budget."""
    in_flight: float = math.inf
    """The most that the outstanding pairs may cost."""

    def take(self, loaded: Collection[str]) -> Order:
        """Count off a pair of an order whose players are loaded, or else of the one that has most work for a slot."""
        for order in self.orders:
            if order.player in loaded and order.opponent in loaded:
                break
        else:
            order = max(self.orders, key=lambda order: self._claim(order, loaded))
            order.slots += 1
        order.pairs -= 1
        self.allowance -= self.costs[order.rung]
        self.orders.remove(order)
        if self.allowance <= 0:
            self.orders.clear()
        elif order.pairs:
            self.orders.append(order)  # orders take turns, so that an engine resets while others play
        return order

    def _claim(self, order: Order, loaded: Collection[str]) -> float:
        loads = (order.player not in loaded) + (order.opponent not in loaded)
        return order.pairs * self.costs[order.rung] / order.slots / loads**2


class Planner:
    """Makes one plan from the ledger as it stands. It changes nothing."""

    def __init__(self, contest: Contest, ledger: Ledger, ladder: Ladder, race: Race | None, *, hold: bool) -> None:
        self._contest, self._ledger, self._ladder, self._race, self._hold = contest, ledger, ladder, race, hold
        self._costs, self._rungs = ladder.costs(), ladder.in_use()
        self._pairings = contest.search(ledger)
        self._started = np.zeros((len(self._costs), len(contest.field.names)), dtype=int)
        """By rung and player."""
        for pairing in self._pairings:
            rung, one, other = self._duel(pairing)
            self._started[rung, one] += pairing.started
            self._started[rung, other] += pairing.started
        self._spent = float(self._started.sum(1) @ self._costs) / 2
        self._playable = np.array([name in contest.playable for name in contest.field.names])

    def plan(self) -> Plan | None:
        """Return the plan, or None when that needs an estimate and there is none."""
        race, left = self._race, round(self._contest.budget - self._spent, 9)
        if first := self.first_pairs():
            return self._plan(first, allowance=math.inf)
        if race is None:
            return None
        settled = race.regret <= race.tolerance
        duels = self._audit(race, settled)
        targets, players = self._suspected(race)
        if not settled and not len(players):
            targets, players = self._contenders(race)
        if settled and not duels and not len(players):
            return Plan(self._costs, race, stop="tolerance", batch=self._batch(race))
        if left > 0 and len(players):
            duels += self._design(race, targets, players, duels)
        if left > 0 and duels:
            return self._plan(duels + self._upkeep(race, duels), allowance=left)
        stop: Stop = "tolerance" if settled and not duels else "repeats" if left > 0 else "budget"
        return Plan(self._costs, race, stop=stop, batch=self._batch(race))

    def first_pairs(self) -> Counter[Duel]:
        """Return the pairs that newcomers and a watched run's latest snapshots are owed, on the cheapest rung."""
        contest, rung = self._contest, self._rungs[-1]
        rounds, total = contest.rules.rounds, self._started.sum(0)
        owed = np.zeros_like(total)
        if len(contest.racers) > 1:
            owed = min(FIRST_PAIRS, rounds) - self._started[0]
            first = min(FIRST_SHORT_PAIRS, math.ceil(rounds / 4))
            if len(self._costs) > 1:
                owed = (owed > 0) * (first - total) if rung else np.minimum(owed, first - total)
        for run in contest.runs if self._hold else ():
            owed[run[-TAIL:]] = min(WATCHED_PAIRS, rounds) - total[run[-TAIL:]]
        ring = np.flatnonzero((owed > 0) & self._playable).tolist()
        random.Random(contest.rules.seed).shuffle(ring)
        others = np.flatnonzero((owed <= 0) & self._playable)
        if ring and len(others):
            ring.append(int(others[total[others].argmax()]))
        duels = Counter[Duel]()
        for one, other in pairwise([*ring, ring[0]]) if len(ring) > 1 else ():
            duels[rung, one, other] = math.ceil(max(owed[one], owed[other]) / 2)
        return self._open(duels)

    def _audit(self, race: Race, settled: bool) -> Counter[Duel]:
        rounds, started, strongest = self._contest.rules.rounds, self._started[0], self._strongest(race)
        due = settled or self._spent > AUDIT_SHARE * rounds
        if self._hold or not due or not self._started[1:].any() or len(strongest) < 2:
            return Counter()
        near = np.union1d(strongest[race.regrets[strongest] <= race.regret + AUDITED_ELO], strongest[:2])
        one, weaker = sorted(self._contest.field.furthest_apart(near), key=race.regrets.item)
        duels = Counter({(0, one, weaker): math.ceil(AUDIT_SHARE * rounds) - int(started[[one, weaker]].min())})
        if race.leader not in (one, weaker):
            duels[0, race.leader, weaker] = math.ceil(LEADER_AUDIT_SHARE * rounds) - int(started[race.leader])
        return self._open(duels)

    def _contenders(self, race: Race) -> tuple[Floats, Indices]:
        """Return the draws of the gaps that decide the race, weighted, and the players who can measure them."""
        weights, draws = doubts(race.posterior, race.leader, self._contest.racers), race.posterior.draws[0]
        strongest = self._strongest(race)
        order = strongest[np.lexsort((-weights[strongest], strongest != race.leader))]
        players = order[: max(DESIGNED, len(order) // 10)]
        doubted = players[weights[players] > 0]
        return (draws[:, doubted] - draws[:, [race.leader]]) * np.sqrt(weights[doubted]), players

    def _suspected(self, race: Race) -> tuple[Floats, Indices]:
        """Return the same for the watched runs that may have passed their peak."""
        watching = self._hold and self._spent < ALARM_SHARE * self._contest.budget
        declines = [decline(race.posterior, run) for run in self._contest.runs if watching]
        suspected = [found for found in declines if found and SUSPICION <= found.chance < CERTAINTY]
        suspected = [found for found in suspected if self._playable[[found.peak, found.players[-1]]].all()]
        players = np.array([player for found in suspected for player in found.players[:DESIGNED]], dtype=np.intp)
        return np.array([found.drops for found in suspected]).T, np.unique(players)

    def _design(self, race: Race, targets: Floats, players: Indices, planned: Counter[Duel]) -> Counter[Duel]:
        players, names = players[self._playable[players]], self._contest.field.names
        allowed = np.zeros((len(self._costs), len(players), len(players)), dtype=bool)
        allowed[self._rungs] = np.triu(np.ones(allowed.shape[1:], dtype=bool), 1)
        for rung, one, other in np.argwhere(allowed).tolist() if self._ledger.deterministic else ():
            pairing = self._ledger.find(names[players[one]], names[players[other]], rung)
            allowed[rung, one, other] = self._ledger.is_open(pairing)
        pending = planned + Counter({self._duel(p): p.started - race.seen.get(p, 0) for p in self._pairings})
        # A little more than the batch, since its last results are still out when the next estimate is due.
        batch = 1.2 * self._batch(race) - sum(pairs * self._costs[duel[0]] for duel, pairs in planned.items())
        return design(race.posterior, targets, players, self._costs, allowed, pending, batch)

    def _upkeep(self, race: Race, planned: Counter[Duel]) -> Counter[Duel]:
        """Return the pairs that measure each rung's cost, and those that place the snapshots against the opponents."""
        contest, rival, duels = self._contest, self._rival(race), Counter[Duel]()
        opponents = [contest.field.index[name] for name in contest.rules.opponents if name in contest.playable]
        opponents = [opponent for opponent in opponents if opponent != rival]
        for rung in self._rungs:
            pairs = self._started[rung].sum() // 2 + sum(count for duel, count in planned.items() if duel[0] == rung)
            for opponent in opponents:
                share = OPPONENT_SHARE * pairs / len(opponents)
                duels[rung, rival, opponent] = int(share - self._started[rung, opponent])
            if pairs < TIMED_PAIRS and len(self._costs) > 1:
                duels[(rung, *next(iter(planned))[1:])] += int((TIMED_PAIRS if rung else 1) - pairs)
        return self._open(duels)

    def _strongest(self, race: Race) -> Indices:
        racers = self._contest.racers
        return racers[np.argsort(race.regrets[racers], kind="stable")]

    def _rival(self, race: Race) -> int:
        """Return the strongest that can play."""
        return next((int(player) for player in self._strongest(race) if self._playable[player]), race.leader)

    def _batch(self, race: Race) -> float:
        # Under watch the cost so far says little about what the newest snapshot needs.
        return race.batch(self._spent / len(self._contest.racers) if self._hold else self._spent)

    def _duel(self, pairing: Pairing) -> Duel:
        index = self._contest.field.index
        return pairing.rung, index[pairing.names[0]], index[pairing.names[1]]

    def _open(self, duels: Counter[Duel]) -> Counter[Duel]:
        names, ledger = self._contest.field.names, self._ledger
        return Counter(
            {
                (rung, one, other): pairs
                for (rung, one, other), pairs in duels.items()
                if pairs > 0
                and self._playable[[one, other]].all()
                and ledger.is_open(ledger.find(names[one], names[other], rung))
            }
        )

    def _plan(self, duels: Counter[Duel], allowance: float) -> Plan:
        contest, race, orders = self._contest, self._race, []
        for (rung, *players), pairs in duels.items():
            opponent, player = sorted(
                (contest.field.names[number] for number in players), key=contest.playable.__getitem__
            )
            overrides = self._ladder.overrides(contest.entrants[player], contest.entrants[opponent], rung)
            orders.append(Order(player, opponent, rung, overrides, pairs))
        ended = self._spent - sum(self._costs[rung] * self._ledger.in_flight.get(rung, 0) for rung in self._rungs)
        in_flight = IN_FLIGHT_PAIRS + IN_FLIGHT_SHARE * ended if len(self._rungs) > 1 else math.inf
        first = sum(order.pairs * self._costs[order.rung] for order in orders) / 2
        batch = self._batch(race) if race else first
        return Plan(self._costs, race, orders, batch=batch, allowance=allowance, in_flight=in_flight)
