"""Finds the strongest snapshot in a fraction of a gauntlet's games. docs/peak.md gives the method."""

from collections.abc import Collection, Iterable
from typing import Any, Literal, NamedTuple

import numpy as np

from arena.errors import InputError
from arena.records import Pair, PairResult
from arena.schedule.peak_ledger import Ledger, Series
from arena.schedule.peak_shares import Race, race, shares
from arena.schedule.peak_verdict import Stop, describe
from arena.schedule.protocol import Entrant
from arena.stats.curve import fit

MAX_SNAPSHOTS = 1000
FIRST_PAIRS = 4
"""Everyone plays this many pairs, whatever its neighbours suggest."""
LOAD_PAIRS = 8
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
            raise InputError(
                "A peak search needs at least one game, at least one opening and a tolerance of 0 or more."
            )
        self.hold = hold
        self._baseline, self._tolerance, self._seed = baseline, tolerance, seed
        self._rounds = (games + 1) // 2
        self._ledger = Ledger(baseline, rounds=self._rounds, book_size=book_size)
        self._entrants: dict[str, Entrant] = {}
        self._baseline_present = True
        self._winner: str | None = None
        self._stop: Stop | None = None
        self._resumed = False
        self._race: Race | None = None
        self._changed = True
        for entrant in entrants:
            self.add(entrant)

    def restore(self, results: Iterable[PairResult]) -> None:
        self._arrange()
        self._ledger.restore(results, self._rank)
        self._changed = True
        self._arrange()
        if self._entrants and not self._newcomers:
            losses = self._refit().losses
            for name, series in self._ledger.confirmations.items():
                if not self._complete(series) and losses[self._index[name]] <= RESUME_SLACK * self._tolerance:
                    self._winner, self._stop, self._resumed = name, "tolerance", True

    def next_pair(self, loaded: Collection[str] = ()) -> Pair | None:
        self._advance()
        if self._winner is not None:
            if self.hold or not self._baseline_present:
                return None
            series = self._confirmation(self._winner)
            return self._ledger.issue(series) if self._unissued(series) else None
        if not self._entrants or self._stopping():
            return None
        chosen = self._choose(loaded)
        return self._ledger.issue(chosen) if chosen else None

    def record(self, result: PairResult) -> None:
        self._ledger.record(result)

    def add(self, entrant: Entrant) -> None:
        if entrant.name == self._baseline:
            self._changed |= not self._baseline_present
            self._baseline_present = True
        elif entrant.name not in self._entrants:
            if len(self._entrants) == MAX_SNAPSHOTS:
                raise InputError(
                    f"A peak search takes at most {MAX_SNAPSHOTS:,} snapshots. Thin them with `every = N`."
                )
            self._entrants[entrant.name] = entrant
            self._winner, self._stop, self._changed = None, None, True

    def remove(self, name: str) -> None:
        if name == self._baseline:
            self._baseline_present = False
        elif self._entrants.pop(name, None) is None:
            return
        self._ledger.withdraw({name})
        self._changed = True
        if name == self._winner:
            self._winner = self._stop = None

    @property
    def finished(self) -> bool:
        return self._phase() == "done"

    @property
    def standing(self) -> Standing | None:
        """The leader among the snapshots and its expected loss. Unlike `verdict`, this makes no fit of its own."""
        self._advance()
        if self._race is None:
            return None
        leader = int(self._race.losses.argmin())
        return Standing(self._fitted_at, self._names[leader], float(self._race.losses[leader]))

    def pairings(self) -> list[tuple[str, str]]:
        return [(name, self._baseline) for name in self._entrants if name == self._winner or len(self._entrants) == 1]

    def pairs_left(self) -> int:
        ledger = self._ledger
        if self._phase() == "done" or not self._entrants:
            return 0
        if self._winner is not None and not self._resumed:
            return max(0, self._rounds - len(self._confirmation(self._winner).rounds))
        first_pairs = sum(self._first_pairs - ledger.started[name] for name in self._newcomers)
        search = max(self._budget, ledger.search_started + max(0, first_pairs)) - ledger.search_counted
        unconfirmed = sum(series.started - len(series.rounds) for series in ledger.confirmations.values())
        return search + unconfirmed + self._rounds

    def verdict(self) -> dict[str, Any]:
        return describe(
            self._ledger,
            phase=self._phase(),
            families=self._families,
            baseline=self._baseline,
            winner=self._winner,
            stop=self._stop,
            standing_loss=self._expected_loss(),
            tolerance=self._tolerance,
            rounds=self._rounds,
            seed=self._seed,
        )

    def _expected_loss(self) -> float:
        if not self._entrants:
            return 0.0
        losses = (self._race or self._refit()).losses
        return float(losses.min() if self._winner is None else losses[self._index[self._winner]])

    def _phase(self) -> Literal["search", "confirmation", "done"]:
        self._advance()
        if self.hold or (self._entrants and self._winner is None):
            return "search"
        if self._winner is None or not self._baseline_present or self._complete(self._confirmation(self._winner)):
            return "done"
        return "confirmation"

    def _arrange(self) -> None:
        """Number the players anew after a change among them: the snapshots family by family, and the baseline last."""
        if not self._changed:
            return
        families: dict[object, list[str]] = {}
        for name, family in self._entrants.values():
            families.setdefault(family or (name,), []).append(name)
        self._families = list(families.values())
        self._names = [*(name for family in self._families for name in family), self._baseline]
        self._index = {name: number for number, name in enumerate(self._names)}
        self._rank = {name: number for number, name in enumerate([self._baseline, *self._entrants])}
        self._budget = self._rounds * len(self._entrants)
        self._first_pairs = min(FIRST_PAIRS, self._rounds) if len(self._entrants) > 1 else 0
        self._newcomers = [name for name in self._entrants if self._ledger.started[name] < self._first_pairs]
        self._owed = np.zeros(len(self._names))
        if not self._baseline_present:
            self._owed[-1] = -np.inf
        self._race, self._changed = None, False

    def _refit(self) -> Race:
        ledger = self._ledger
        self._race = race(fit(self._families, self._baseline, ledger.evidence, draws=DRAWS, seed=self._seed))
        self._loss = float(self._race.losses.min())
        self._fitted_at = ledger.search_counted
        # A fit's cost grows faster than the field, so a large field waits longer for the next.
        size = len(self._names)
        self._refit_at = self._fitted_at + max(4, size // 2, size**2 // 150, int(self._fitted_at * REFIT_GROWTH))
        self._reshare_at = 0
        return self._race

    def _advance(self) -> None:
        """Refit when it is due, and name the winner once the search has stopped and all its results are in.

        The winner thus follows from the stored results alone, and a resumed run finds the same one.
        """
        self._arrange()
        ledger = self._ledger
        if self._resumed and (self._winner is None or self._complete(self._confirmation(self._winner))):
            self._winner, self._stop, self._resumed = None, None, False
        if self._winner is not None or not self._entrants:
            return
        if self._race is None or ledger.search_counted >= self._refit_at:
            self._refit()
        if ledger.search_counted < ledger.search_started or not self._stopping():
            return
        losses = (self._race if self._race and self._fitted_at == ledger.search_counted else self._refit()).losses
        self._stop = self._stopping()
        if self._stop:
            # One that has been confirmed already and is still good enough saves a second confirmation.
            enough = max(self._tolerance, self._loss + 1e-6)
            confirmed = [name for name, series in ledger.confirmations.items() if series.started]
            choices = [name for name in confirmed if losses[self._index[name]] <= enough] or self._names[:-1]
            self._winner = min(choices, key=lambda name: losses[self._index[name]])

    def _stopping(self) -> Stop | None:
        """Return why no more search pairs should be issued, if that is so."""
        if self._newcomers:
            return None
        if self._loss <= self._tolerance:
            return "tolerance"
        if self._ledger.search_started >= self._budget:
            return "budget"
        if self._ledger.repeating and self._first_open(self._names) is None:
            return "repeats"
        return None

    def _choose(self, loaded: Collection[str]) -> Series | None:
        """Return the pairing of the two players who are owed the most pairs, counting a loaded one as owed more."""
        ledger = self._ledger
        if self._race and ledger.search_started >= self._reshare_at:
            in_flight = np.array([ledger.started[name] - ledger.counted[name] for name in self._names[:-1]], float)
            self._shares = shares(self._race, in_flight)
            self._reshare_at = ledger.search_started + len(self._names)
        self._owed += self._shares
        claims = self._owed.copy()
        claims[[self._index[name] for name in loaded if name in self._index]] += LOAD_PAIRS
        if self._newcomers:
            claims[[self._index[name] for name in self._newcomers]] += 1e6
        series = self._first_open([self._names[number] for number in (-claims).argsort(kind="stable").tolist()])
        if series:
            for name in (series.player, series.opponent):
                self._owed[self._index[name]] -= 1
                if ledger.started[name] + 1 == self._first_pairs and name in self._newcomers:
                    self._newcomers.remove(name)
        return series

    def _first_open(self, names: list[str]) -> Series | None:
        """Return the first pairing among these players that may still bring a new game."""
        ledger = self._ledger
        if not self._baseline_present:
            names = [name for name in names if name != self._baseline]
        deterministic = {name for series in ledger.repeating for name in (series.player, series.opponent)}
        for place, one in enumerate(names):
            for other in names[place + 1 :]:
                series = ledger.series(*((one, other) if self._rank[one] > self._rank[other] else (other, one)))
                if series.started < ledger.search_openings or not deterministic.issuperset((one, other)):
                    return series
        return None

    def _confirmation(self, name: str) -> Series:
        return self._ledger.series(name, self._baseline, confirmation=True)

    def _unissued(self, series: Series) -> bool:
        spent = series.repeats_itself and series.started >= self._ledger.confirmation_openings
        return series.started < self._rounds and not spent

    def _complete(self, series: Series) -> bool:
        return len(series.rounds) == series.started and not self._unissued(series)
