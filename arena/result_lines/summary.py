"""Results and what to say of them, as tables for programs. Each table is made as it is read."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import TextIO

from arena import tables
from arena.errors import InputError
from arena.stats.elo import Comparison, Estimate
from arena.stats.reading import Result
from arena.stats.unpaired import GamesNeeded, compare_all, estimate_result, games_needed
from arena.tables import Rows

HANDFUL = 10
"""Up to this many results are compared without being asked."""
MAX_COMPARED = 3000


@dataclass(frozen=True)
class Summary:
    """What `arena stats` says of the results that it found."""

    found: Sequence[Result]
    compare: bool | None = None
    """None compares a handful of results, and no more."""
    games_for: Sequence[float] = ()

    def __post_init__(self) -> None:
        if self.compare and len(self.found) > MAX_COMPARED:
            raise InputError(
                f"There are {len(self.found):,} results, and at most {MAX_COMPARED:,} can be compared each with each."
                " Pass only the lines of interest."
            )
        self.games_needed()  # refuses an impossible difference before any output

    @property
    def compares(self) -> bool:
        return len(self.found) <= HANDFUL if self.compare is None else self.compare

    def estimates(self) -> Iterator[tuple[Result, Estimate]]:
        return ((result, estimate_result(result)) for result in self.found)

    def comparisons(self) -> Iterator[tuple[int, int, Comparison]]:
        return compare_all(self.found if self.compares else ())

    def games_needed(self) -> list[GamesNeeded]:
        """Plan with the draw rate of the results read, unless they hold no decisive game."""
        if not self.games_for:
            return []
        draws = sum(result.draws for result in self.found)
        decisive = sum(result.wins + result.losses for result in self.found)
        return [games_needed(elo, draws / (draws + decisive) if decisive else 0.0) for elo in self.games_for]

    def tables(self) -> dict[str, Rows]:
        return {
            "results": Rows(
                (*Result._fields[:-1], "elo", "elo_low", "elo_high", "los", "pairs"),
                ((*result[:-1], *estimate, result.pairs or None) for result, estimate in self.estimates()),
            ),
            "comparisons": Rows(
                ("first", "second", "elo_difference", "difference_low", "difference_high", "p_value"),
                ((first, second, *gap) for first, second, gap in self.comparisons()),
            ),
            "games_needed": Rows(GamesNeeded._fields, self.games_needed()),
        }


def write_json(summary: Summary, out: TextIO) -> None:
    out.writelines(tables.json_pieces(summary.tables()))


def write_csv(summary: Summary, out: TextIO) -> None:
    """Write one table: the comparisons or the games needed when asked for, and otherwise the results."""
    if summary.compare and summary.games_for:
        raise InputError("A CSV file holds one table. Give --compare or --games-for, or use --format json for both.")
    name = "comparisons" if summary.compare else "games_needed" if summary.games_for else "results"
    tables.write_csv(summary.tables()[name], out)
