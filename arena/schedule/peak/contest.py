"""Who is in a peak search, in which role, and by which rules."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from typing import NamedTuple

import numpy as np

from arena.schedule.peak.ledger import CONFIRMATION, Ledger, Pairing
from arena.schedule.protocol import Entrant
from arena.stats.bradley_terry import Games
from arena.stats.priors import CurvePoint, Field
from arena.stats.tally import Tally


class Rules(NamedTuple):
    """The settings of a search."""

    opponents: tuple[str, ...]
    """The baseline, or the pool."""
    is_pool: bool
    rounds: int
    """The pairs of a confirmation, and of each snapshot in the gauntlet that the search replaces."""
    tolerance: float | None
    seed: int


class Contest:
    """The entrants as they are between two changes, numbered as in `field`."""

    def __init__(self, rules: Rules, entrants: Mapping[str, Entrant], ledger: Ledger, *, deleted_race: bool) -> None:
        """With `deleted_race`, deleted snapshots are candidates still, as they were when the search ended."""
        self.rules, self.entrants = rules, dict(entrants)
        self.playable = {name: rank for rank, name in enumerate(entrants) if not entrants[name].deleted}
        """Each with its rank. In a pair, the lower rank is the opponent."""
        self.snapshots = [name for name in entrants if name not in rules.opponents]
        self.candidates = [name for name in self.snapshots if deleted_race or name in self.playable]
        """Those that can be picked."""
        swept = [name for name in rules.opponents if not rules.is_pool and name in entrants and entrants[name].values]
        on_curve = [entrants[name] for name in self.snapshots + swept]
        others = {*rules.opponents, *(name for pairing in ledger for name in pairing.names)}
        outsiders = sorted(others.difference(entrant.name for entrant in on_curve))
        self.field = Field([*_members(on_curve), *(CurvePoint(name, outsider=True) for name in outsiders)])
        self.racers = np.array([self.field.index[name] for name in self.candidates + swept], dtype=np.intp)
        """The candidates, and the baseline when it is the present value of a sweep."""
        runs = defaultdict[object, list[int]](list)
        for entrant in on_curve:
            if entrant.family and (entrant.step is not None or not entrant.values):
                runs[entrant.family, entrant.values].append(self.field.index[entrant.name])
        self.runs = [sorted(run, key=lambda number: self.field.members[number].place) for run in runs.values()]
        """The snapshots of each training run, in training order."""

    @property
    def budget(self) -> int:
        """The pairs of the gauntlet."""
        return self.rules.rounds * len(self.snapshots)

    def search(self, ledger: Ledger) -> list[Pairing]:
        """Return the search's pairings, without those of players that have left."""
        present = self.entrants
        return [p for p in ledger if p.rung != CONFIRMATION and p.names[0] in present and p.names[1] in present]

    def confirmation(self, ledger: Ledger, name: str) -> dict[str, Pairing]:
        return {opponent: ledger.find(name, opponent, CONFIRMATION) for opponent in self.rules.opponents}

    def unissued(self, ledger: Ledger, name: str) -> dict[str, int]:
        """Return the pairs that a snapshot's confirmation has yet to begin, by opponent."""
        pairings = self.confirmation(ledger, name)
        each, extra = divmod(max(self.rules.rounds, len(pairings)), len(pairings))
        return {
            opponent: left
            for number, (opponent, pairing) in enumerate(pairings.items())
            if (left := each + (number < extra) - pairing.started) > 0
            and opponent in self.playable
            and ledger.is_open(pairing)
        }

    def games(self, tallies: Iterable[tuple[Pairing, Tally]], rungs: int) -> list[Games]:
        """Sort games by rung. A confirmation's are of the asked limit."""
        by_rung: list[dict[tuple[str, str], Tally]] = [{} for _ in range(rungs)]
        for pairing, tally in tallies:
            table = by_rung[max(0, pairing.rung)]
            table[pairing.names] = table[pairing.names] + tally if pairing.names in table else tally
        return [Games.from_tallies(self.field.index, table) for table in by_rung]


def _members(entrants: list[Entrant]) -> Iterable[CurvePoint]:
    # A deleted snapshot can no longer be asked for its program.
    programs = {entrant.family: entrant.program for entrant in entrants if not entrant.deleted}
    for number, entrant in enumerate(sorted(entrants, key=lambda entrant: entrant.family)):
        step = entrant.step if entrant.step is not None else 0 if entrant.values else number
        program = programs.get(entrant.family, "") if entrant.deleted else entrant.program
        yield CurvePoint(entrant.name, entrant.family, (step, *entrant.values), program)
