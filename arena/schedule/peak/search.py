"""Finds the strongest snapshot in a fraction of a gauntlet's games. docs/peak.md gives the method."""

from collections.abc import Collection, Iterable
from typing import Any, NamedTuple

import numpy as np

from arena.errors import InputError
from arena.records import Pair, PairResult
from arena.schedule.peak.ledger import Ledger, Series
from arena.schedule.peak.shares import Race, race, shares
from arena.schedule.peak.verdict import Outcome, Phase, Stop, describe
from arena.schedule.protocol import Entrant
from arena.stats.curve import TAIL, Pairing, fit
from arena.stats.tally import check_points

MAX_SNAPSHOTS = 1000
FIRST_PAIRS = 4
"""Everyone plays this many pairs, whatever its neighbours suggest."""
WATCHED_PAIRS = 100
"""While snapshots keep coming, each family's latest play this many, or a decline would go unseen."""
LOAD_PAIRS = 5
"""A player must be owed this many pairs more than a loaded one before it is worth loading."""
REFIT_GROWTH = 0.04
DRAWS = 1024
RESUME_SLACK = 1.25
"""An interrupted confirmation goes on while its player's expected loss is within this multiple of the tolerance."""


class Standing(NamedTuple):
    """The search as of its last refit."""

    pairs: int
    leader: str
    expected_loss: float


class PeakSearch:
    """Plays the contenders against each other, then the winner against the baseline on `games` fresh games.

    While `hold` is true, more snapshots may come: the search runs, but the confirmation waits.
    """

    def __init__(
        self,
        entrants: Iterable[Entrant],
        baseline: str,
        *,
        games: int,
        book_size: int,
        tolerance: float = 3.0,
        seed: int = 0,
        hold: bool = False,
    ) -> None:
        if games < 1 or book_size < 1 or not tolerance >= 0:
            raise InputError("A peak search needs at least one game, one opening and a tolerance of 0 or more.")
        self.hold = hold
        self._baseline, self._tolerance, self._seed = baseline, tolerance, seed
        self._rounds = (games + 1) // 2
        self._ledger = Ledger(baseline, rounds=self._rounds, book_size=book_size)
        self._snapshots: dict[str, Entrant] = {}
        self._baseline_present = True
        self._winner: str | None = None
        self._stop: Stop | None = None
        self._resumed = False
        self._race: Race | None = None
        self._changed = True
        for entrant in entrants:
            self.add(entrant)

    def restore(self, results: Iterable[PairResult]) -> None:
        self._ledger.restore(results)
        self._changed, self._winner, self._stop = True, None, None
        self._advance()
        for name, series in self._ledger.confirmations(self._snapshots).items():
            interrupted = not (self._newcomers or self._complete(series))
            if interrupted and name != self._winner and self._loss_of(name) <= RESUME_SLACK * self._tolerance:
                self._winner, self._stop, self._resumed = name, self._stop or "tolerance", True

    def next_pair(self, loaded: Collection[str] = ()) -> Pair | None:
        self._advance()
        if self._winner is not None:
            if self.hold or not self._baseline_present or not self._unissued(self._confirmation(self._winner)):
                return None
            return self._ledger.issue(self._winner, self._baseline, confirmation=True)
        if self._snapshots and not self._stopping() and (pairing := self._choose(loaded)):
            opponent, player = sorted(pairing, key=self._rank.__getitem__)
            return self._ledger.issue(player, opponent)
        return None

    def record(self, result: PairResult) -> None:
        check_points(result.points)
        self._ledger.record(result)

    def add(self, entrant: Entrant) -> None:
        if entrant.name == self._baseline:
            self._changed |= not self._baseline_present
            self._baseline_present = True
        elif entrant.name not in self._snapshots:
            if len(self._snapshots) == MAX_SNAPSHOTS:
                raise InputError(f"A peak search takes at most {MAX_SNAPSHOTS:,} players. Thin them with `every = N`.")
            self._snapshots[entrant.name] = entrant
            self._changed, self._winner, self._stop = True, None, None

    def remove(self, name: str) -> None:
        self._baseline_present &= name != self._baseline
        self._snapshots.pop(name, None)
        self._ledger.withdraw(name)
        self._changed = True
        if name == self._winner:
            self._winner = self._stop = None

    retire = remove

    @property
    def finished(self) -> bool:
        return self._phase() == "done"

    @property
    def standing(self) -> Standing | None:
        """The leader among the snapshots and its expected loss. Unlike `verdict`, this makes no fit of its own."""
        self._advance()
        return self._standing if self._race else None

    def pairings(self) -> list[tuple[str, str]]:
        self._advance()
        certain = self._winner is not None and self._baseline_present and not self.hold
        return [(name, self._baseline) for name in self._snapshots if certain and name == self._winner]

    def pairs_left(self) -> int:
        ledger = self._ledger
        if self.finished or not self._snapshots:
            return 0
        confirmations = ledger.confirmations(self._snapshots)
        confirming = sum(series.started - len(series.rounds) for series in confirmations.values())
        if self._winner is not None:
            confirming += max(0, self._rounds - self._confirmation(self._winner).started)
            if not self._resumed:
                return confirming
        first_pairs = sum(self._newcomers.values())
        search = max(self._budget, ledger.search_started + first_pairs) - ledger.search_counted
        return search + confirming + self._rounds

    def verdict(self) -> dict[str, Any]:
        phase = self._phase()
        loss = None if self._winner is None else self._loss_of(self._winner)
        outcome = Outcome(phase, self._winner, self._stop, loss, self._tolerance, gauntlet_games=2 * self._budget)
        return describe(outcome, self._ledger, self._families, self._baseline, self._seed)

    def _phase(self) -> Phase:
        self._advance()
        if self.hold or (self._snapshots and self._winner is None):
            return "search"
        if self._winner is None or not self._baseline_present or self._complete(self._confirmation(self._winner)):
            return "done"
        return "confirmation"

    def _arrange(self) -> None:
        """Number the players anew after a change among them: the snapshots family by family, and the baseline last."""
        if not self._changed:
            return
        families: dict[object, list[str]] = {}
        for name, family, *_ in self._snapshots.values():
            families.setdefault(family or (name,), []).append(name)
        self._families = list(families.values())
        self._names = [*(name for family in self._families for name in family), self._baseline]
        self._index = {name: number for number, name in enumerate(self._names)}
        present = [self._baseline] * self._baseline_present + list(self._snapshots)
        self._rank = {name: number for number, name in enumerate(present)}
        self._ledger.recount(self._rank)
        self._budget = self._rounds * len(self._snapshots)
        due = dict.fromkeys(present, FIRST_PAIRS if len(self._snapshots) > 1 else 0)
        if self.hold and len(present) > 1:
            due |= {name: WATCHED_PAIRS for family in self._families for name in family[-TAIL:]}
        missing = {name: min(pairs, self._rounds) - self._ledger.started[name] for name, pairs in due.items()}
        self._newcomers = {name: pairs for name, pairs in missing.items() if pairs > 0}
        self._owed = np.zeros(len(self._names))
        self._race, self._changed = None, False

    def _refit(self) -> Race:
        # Results ahead of their turn steer the search, though they decide nothing. Otherwise one slow pair would
        # leave every other slot playing by an old estimate, and far beyond the point of stopping.
        evidence, pairs = self._ledger.preview(), self._ledger.search_ended
        self._race = race(fit(self._families, self._baseline, evidence, draws=DRAWS, seed=self._seed))
        leader = int(self._race.losses.argmin())
        self._standing = Standing(pairs, self._names[leader], float(self._race.losses[leader]))
        # A fit's cost grows faster than the field, so a large field waits longer for the next.
        size = len(self._names)
        self._refit_at = pairs + max(4, size // 2, size**2 // 150, int(pairs * REFIT_GROWTH))
        self._reshare_at = 0
        self._spent: set[str] = set()
        return self._race

    def _loss_of(self, name: str) -> float:
        return float((self._race or self._refit()).losses[self._index[name]])

    def _advance(self) -> None:
        """Refit when it is due, and name the winner once the search has stopped and all its results are in.

        The winner thus follows from the stored results alone, and a resumed run finds the same one.
        """
        self._arrange()
        ledger = self._ledger
        if self._resumed and (self._winner is None or self._complete(self._confirmation(self._winner))):
            self._winner, self._stop, self._resumed = None, None, False
        if self._winner is not None or not self._snapshots:
            return
        if self._race is None or ledger.search_ended >= self._refit_at:
            self._refit()
        if ledger.search_counted < ledger.search_started or not self._stopping():
            return
        if self._standing.pairs < ledger.search_counted:
            self._refit()
        self._stop = self._stopping()
        if self._stop:
            # One that has been confirmed already and is still good enough saves a second confirmation.
            enough = max(self._tolerance, self._standing.expected_loss + 1e-6)
            confirmed = [name for name in ledger.confirmations(self._snapshots) if self._loss_of(name) <= enough]
            self._winner = min(confirmed, key=self._loss_of, default=self._standing.leader)

    def _stopping(self) -> Stop | None:
        """Return why no more search pairs should be issued, if that is so."""
        if self._newcomers and self._first_open(self._newcomers, self._names):
            return None
        if self._standing.expected_loss <= self._tolerance:
            return "tolerance"
        if self._ledger.deterministic and not self._first_open(self._names, self._names):
            return "repeats"
        return "budget" if self._ledger.search_started >= self._budget else None

    def _choose(self, loaded: Collection[str]) -> Pairing | None:
        """Return the two players who are owed the most pairs, counting a loaded one as owed more."""
        ledger = self._ledger
        if self._race and ledger.search_started >= self._reshare_at:
            in_flight = np.array([ledger.in_flight[name] for name in self._names[:-1]], float)
            self._shares = shares(self._race, in_flight)
            self._reshare_at = ledger.search_started + len(self._names)
        self._owed += self._shares
        claims = self._owed.copy()
        claims[[self._index[name] for name in loaded if name in self._index]] += LOAD_PAIRS
        if self._newcomers:
            claims[[self._index[name] for name in self._newcomers]] += 1e9
        order = [self._names[number] for number in (-claims).argsort(kind="stable").tolist()]
        pairing = self._first_open(order, order)
        for name in pairing or ():
            self._owed[self._index[name]] -= 1
            if (missing := self._newcomers.pop(name, 0) - 1) > 0:
                self._newcomers[name] = missing
        return pairing

    def _first_open(self, players: Iterable[str], rivals: list[str]) -> Pairing | None:
        """Return the first pairing of a player and a rival that may still bring a new game."""
        ledger = self._ledger
        for one in players:
            if one in self._spent or one not in self._rank:
                continue
            for other in rivals:
                if other == one or other not in self._rank:
                    continue
                repeats = one in ledger.deterministic and other in ledger.deterministic
                if not repeats or ledger.series(one, other).started < ledger.search_openings:
                    return one, other
            self._spent.add(one)
        return None

    def _confirmation(self, name: str) -> Series:
        return self._ledger.series(name, self._baseline, confirmation=True)

    def _unissued(self, series: Series) -> bool:
        spent = series.repeats_itself and series.started >= self._ledger.confirmation_openings
        return series.started < self._rounds and not spent

    def _complete(self, series: Series) -> bool:
        return len(series.rounds) == series.started and not self._unissued(series)
