"""Finds the strongest snapshot for a fraction of a gauntlet's cost. docs/methods.md gives the method."""

import math
from collections.abc import Collection, Iterable, Sequence
from typing import NamedTuple

from arena.errors import InputError
from arena.records import Pair, PairResult
from arena.schedule.peak.contest import Contest, Rules
from arena.schedule.peak.ladder import Ladder, Rung
from arena.schedule.peak.ledger import CONFIRMATION, Ledger
from arena.schedule.peak.plan import Plan, Planner
from arena.schedule.peak.race import LARGEST_TOLERANCE, Assessor, Race
from arena.schedule.peak.verdict import Decision, PeakVerdict, Phase, describe
from arena.schedule.protocol import Entrant
from arena.stats.curve import CERTAINTY, decline
from arena.stats.tally import check_points

MAX_SNAPSHOTS = 1000
RESUME_SLACK = 1.25
"""An interrupted confirmation goes on while its player's regret is within this multiple of the tolerance."""
LARGE_FIELD = 40
"""Among more players than this, an estimate takes long enough for slots to notice."""


class Standing(NamedTuple):
    """The search as of its last estimate."""

    pairs: int
    leader: str
    expected_loss: float


def usual_cost(snapshots: int, games: int, *, screened: bool = True) -> int:
    """Return about how many full-length games a search costs, with its confirmation.

    It follows the benchmark's figures, with short games at a drift of 6 Elo or without them. Below 2,000 `games` the
    default tolerance no longer grows, so only the budget makes a search cheaper.
    """
    matches = 0.15 * math.sqrt(snapshots - 1) if screened else 0.22 * (snapshots - 1)
    return games + round(min(snapshots * games, matches * max(games, 2000)))


class PeakSearch:
    """Plays the contenders against each other, then the pick against the baseline for `games` games.

    `rungs` are the shorter limits that may steer it. `baseline` may be a pool. With `background`, a large field's
    estimates are made in a thread, so the pairs then depend on timing. Only the methods that issue or take something
    change the search.
    """

    def __init__(
        self,
        entrants: Iterable[Entrant],
        baseline: str | Sequence[str],
        *,
        games: int,
        book_size: int,
        tolerance: float | None = None,
        seed: int = 0,
        hold: bool = False,
        rungs: Sequence[Rung] = (),
        background: bool = False,
    ) -> None:
        if games < 1 or book_size < 1 or not (tolerance is None or tolerance >= 0):
            raise InputError("A peak search needs at least one game, one opening and a tolerance of 0 or more.")
        if not (opponents := (baseline,) if isinstance(baseline, str) else tuple(dict.fromkeys(baseline))):
            raise InputError("A pool needs at least one opponent.")
        rules = Rules(opponents, not isinstance(baseline, str), (games + 1) // 2, tolerance, seed)
        self._hold, self._background = hold, background
        self._ladder = Ladder(rungs)
        self._ledger = Ledger(opponents, rounds=rules.rounds, book_size=book_size)
        self._decision: Decision | None = None
        self._plan = Plan(self._ladder.costs())
        listed = {name: Entrant(name) for name in opponents} | {entrant.name: entrant for entrant in entrants}
        self._enter(Contest(rules, listed, self._ledger, deleted_race=False))

    def restore(self, results: Iterable[PairResult]) -> None:
        ledger, ladder, entrants = self._ledger, self._ladder, self._contest.entrants
        for result in results:
            rung = CONFIRMATION if result.pair.confirmation else ladder.rung_of(result.pair, entrants)
            ledger.restore(result, rung)
            if rung is not None and rung != CONFIRMATION:
                ladder.measure(rung, result.cost_s)
        ledger.end_restoring()
        if not self._hold and any(entrant.deleted for entrant in entrants.values()):
            # The answer stands if the search, taken with the players that it had, needs nothing of the deleted ones.
            self._resume(deleted_race=True)
            if self._decision and (self._decision.pick in self._contest.playable or self.finished):
                return
        self._resume(deleted_race=False)

    def next_pair(self, loaded: Collection[str] = ()) -> Pair | None:
        ledger = self._ledger
        if not self._plan.orders:
            self._advance()
        while not self._decision and (plan := self._plan).orders:
            if sum(plan.costs[rung] * pairs for rung, pairs in ledger.in_flight.items()) >= plan.in_flight:
                return None
            order = plan.take(loaded)
            if not ledger.deterministic or ledger.is_open(ledger.find(order.player, order.opponent, order.rung)):
                return ledger.issue(order.player, order.opponent, order.rung, order.overrides)
            plan.orders.clear()
            self._advance()
        if not self._decision or self._hold or not (left := self._contest.unissued(ledger, self._decision.pick)):
            return None
        # A pool's members keep in step, apart from a short stay with one that is loaded.
        opponent = max(left, key=lambda name: left[name] + 5 * (name in loaded))
        return ledger.issue(self._decision.pick, opponent, CONFIRMATION)

    def record(self, result: PairResult) -> None:
        check_points(result.points)
        rung = self._ledger.record(result)
        if rung is not None and rung != CONFIRMATION:
            self._ladder.measure(rung, result.cost_s)
            self._assessor.unseen += self._plan.costs[rung]
        self._advance()

    def add(self, entrant: Entrant) -> None:
        entrants = self._contest.entrants
        if entrant.name in self._contest.playable:
            return
        if entrant.name in entrants:
            self._ledger.withdraw(entrant.name)
        if entrant.name not in self._contest.rules.opponents:
            self._decision = None
        self._change(entrants | {entrant.name: entrant})

    def remove(self, name: str) -> None:
        self._ledger.withdraw(name)
        if self._decision and self._decision.pick == name:
            self._decision = None
        self._change({other: entrant for other, entrant in self._contest.entrants.items() if other != name})

    def retire(self, name: str) -> None:
        entrants = self._contest.entrants
        if name in entrants:
            self._ledger.cancel(name)
            if self._decision and self._decision.pick == name and not self.finished:
                self._decision = None
            self._change(entrants | {name: entrants[name]._replace(deleted=True)})

    @property
    def hold(self) -> bool:
        """While it is true, more snapshots may come: the search runs, but the confirmation waits."""
        return self._hold

    @hold.setter
    def hold(self, hold: bool) -> None:
        if hold != self._hold:
            self._hold, self._decision, self._plan = hold, None, Plan(self._plan.costs)
            self._advance()

    @property
    def finished(self) -> bool:
        return self._phase() == "done"

    @property
    def standing(self) -> Standing | None:
        """The leader and its regret. Unlike `verdict`, this makes no estimate of its own."""
        if not (candidates := self._contest.candidates):
            return None
        if not (race := self._assessor.race):
            return Standing(0, candidates[0], math.inf)
        return Standing(sum(race.seen.values()), self._contest.field.names[race.leader], race.regret)

    def passed_peaks(self) -> list[str]:
        """Return the best snapshot of each training run that has clearly passed its peak, by the last estimate."""
        race = self._assessor.race
        if not race or Planner(self._contest, self._ledger, self._ladder, race, hold=False).first_pairs():
            return []
        declines = [decline(race.posterior, run) for run in self._contest.runs]
        return [self._contest.field.names[found.peak] for found in declines if found and found.chance >= CERTAINTY]

    def pairings(self) -> list[tuple[str, str]]:
        if not self._decision or self._hold:
            return []
        return [(self._decision.pick, name) for name in self._contest.rules.opponents if name in self._contest.playable]

    def pairs_left(self) -> int:
        """Return the most pairs still to end. The search's count by their cost, as full-length ones."""
        contest, ledger, decision = self._contest, self._ledger, self._decision
        if self.finished or not contest.candidates:
            return 0
        left = ledger.in_flight.get(CONFIRMATION, 0)
        if decision:
            left += sum(contest.unissued(ledger, decision.pick).values())
            if not decision.provisional:
                return left
        costs, pairings = self._plan.costs, contest.search(ledger)
        started = sum(pairing.started * costs[pairing.rung] for pairing in pairings)
        ended = sum(pairing.ended.pairs * costs[pairing.rung] for pairing in pairings)
        planned = sum(
            order.pairs * costs[order.rung] for order in self._plan.orders if self._plan.allowance == math.inf
        )
        confirmation = max(contest.rules.rounds, len(contest.rules.opponents))
        return left + math.ceil(max(contest.budget, started + planned) - ended) + confirmation

    def verdict(self) -> PeakVerdict:
        phase, race = self._phase(), self._assessor.race
        # While slots are at work, a large field's verdict makes do with the last estimate.
        at_hand = race.posterior if race and self._assessor.background and phase != "done" else None
        return describe(self._contest, self._ledger, self._ladder, phase, self._decision, at_hand)

    def _phase(self) -> Phase:
        if self._hold or (self._contest.candidates and not self._decision):
            return "search"
        return "done" if not self._decision or self._is_confirmed(self._decision.pick) else "confirmation"

    def _is_confirmed(self, name: str) -> bool:
        pairings = self._contest.confirmation(self._ledger, name).values()
        return not self._contest.unissued(self._ledger, name) and all(p.counted.pairs == p.started for p in pairings)

    def _begun_confirmations(self) -> list[str]:
        begun = {name for pairing in self._ledger if pairing.rung == CONFIRMATION for name in pairing.names}
        return [name for name in self._contest.candidates if name in begun]

    def _change(self, entrants: dict[str, Entrant], *, deleted_race: bool = False) -> None:
        rules = self._contest.rules
        listed = {name: entrants[name] for name in rules.opponents if name in entrants} | entrants
        self._enter(Contest(rules, listed, self._ledger, deleted_race=deleted_race))

    def _enter(self, contest: Contest) -> None:
        if len(contest.playable.keys() - contest.rules.opponents) > MAX_SNAPSHOTS:
            raise InputError(f"A peak search takes at most {MAX_SNAPSHOTS:,} players. Thin them with `every = N`.")
        background = self._background and len(contest.field.names) > LARGE_FIELD
        self._contest, self._plan = contest, Plan(self._ladder.costs())
        self._assessor = Assessor(contest, self._ledger, self._ladder, background=background)
        self._advance()

    def _resume(self, *, deleted_race: bool) -> None:
        """Decide anew from the stored results, but let a confirmation that has begun keep its player."""
        self._decision = None
        self._change(self._contest.entrants, deleted_race=deleted_race)
        if not (race := self._assessor.race):
            return
        # Runs that were stored without costs also had a fixed default tolerance, and what they concluded stands.
        untimed = self._contest.rules.tolerance is None and not self._ladder.seconds(0)
        tolerance = LARGEST_TOLERANCE if untimed else race.tolerance
        for name in self._begun_confirmations():
            regret, confirmed = float(race.regrets[self._contest.field.index[name]]), self._is_confirmed(name)
            taken = self._decision is not None and self._decision.pick == name
            if regret <= RESUME_SLACK * tolerance and not taken and (untimed or not confirmed):
                self._decision = Decision(name, self._plan.stop or "tolerance", regret, tolerance, not untimed)

    def _advance(self) -> None:
        """Renew the estimate and the plan when they are due, and pick once the search has stopped and all is in.

        The pick thus follows from the stored results alone, and a resumed run finds the same one.
        """
        if self._decision and self._decision.provisional and self._is_confirmed(self._decision.pick):
            self._decision = None
        if self._decision or not self._contest.candidates:
            return
        assessor = self._assessor
        if assessor.unseen >= self._plan.batch or (assessor.unseen and assessor.background and not assessor.race):
            assessor.renew()
        assessor.collect()
        if assessor.race is not self._plan.race or not (self._plan.orders or self._plan.stop):
            self._replan()
        if self._plan.stop and not self._ledger.searching:
            if (race := assessor.current()) is not self._plan.race:
                self._replan()
            self._decide(race)

    def _replan(self) -> None:
        while not (
            plan := Planner(self._contest, self._ledger, self._ladder, self._assessor.race, hold=self._hold).plan()
        ):
            self._assessor.current()
        self._plan = plan

    def _decide(self, race: Race) -> None:
        if stop := self._plan.stop:
            regrets = {name: float(race.regrets[self._contest.field.index[name]]) for name in self._contest.candidates}
            # One that has been confirmed already and is still good enough saves a second confirmation.
            enough = max(race.tolerance, min(regrets.values()) + 1e-6)
            confirmed = [name for name in self._begun_confirmations() if regrets[name] <= enough]
            pick = min(confirmed or regrets, key=regrets.__getitem__)
            # In a sweep the leader may be the baseline. The pick is then only its best challenger.
            regret = regrets[pick] if self._contest.field.names[race.leader] in regrets else race.regret
            self._decision = Decision(pick, stop, regret, race.tolerance, provisional=False)
