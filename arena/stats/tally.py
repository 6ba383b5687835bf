"""One pairing's counts."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any, TypeVar

from arena.errors import InputError

LOSS, DRAW, WIN = 0, 1, 2
"""A game's half points."""

Outcome = tuple[tuple[int, int], tuple[bool, bool]]
"""A pair's `points` and `fresh`, as in `PairResult`."""


Numbers = TypeVar("Numbers", bound=Any)
"""An integer, or a NumPy array of them."""


def by_colour(first: Numbers, second: Numbers, turned: Numbers) -> tuple[Numbers, Numbers]:
    """Put a figure of a pair's two games in the player's order: as Black, then as White.

    `turned` is 1 where the player had White in the first game, as after a change of baseline.
    """
    swap = turned * (second - first)
    return first + swap, second - swap


def score_pair(first: Numbers, second: Numbers, turned: Numbers) -> tuple[Numbers, Numbers]:
    """Return the player's half points, as Black and as White, from two results that are 1 where Black won.

    >>> score_pair(1, 0, turned=0), score_pair(1, 0, turned=1)
    ((2, 1), (1, 0))
    """
    as_black, as_white = by_colour(first, second, turned)
    return as_black + DRAW, -as_white + DRAW


def check_points(points: tuple[int, int]) -> None:
    if len(points) != 2 or not set(points) <= {LOSS, DRAW, WIN}:
        raise InputError(f"{points} are not a pair's points. Give 0 for a loss, 1 for a draw and 2 for a win.")


@dataclass(slots=True)
class Tally:
    """How many pairs ended each way, from the first-named side.

    >>> tally = Tally()
    >>> tally.add((WIN, DRAW), count=3)
    >>> tally.wins, tally.draws, tally.losses, tally.pentanomial
    (3, 3, 0, (0, 0, 0, 3, 0))
    """

    outcomes: dict[Outcome, int] = field(default_factory=dict)
    _by_colour: tuple[list[int], list[int]] | None = field(default=None, init=False, repr=False, compare=False)
    """The games as Black and as White, by half points. A report asks for them a dozen times."""

    def add(self, points: tuple[int, int], fresh: tuple[bool, bool] = (True, True), count: int = 1) -> None:
        """Count pairs in which the player took `points` as Black and then as White."""
        if count < 0:
            raise InputError(f"{count} is no number of pairs. Give 0 or more.")
        if count:
            if not (before := self.outcomes.get((points, fresh), 0)):
                check_points(points)
            self.outcomes[points, fresh] = before + count
            self._by_colour = None

    def __add__(self, other: "Tally") -> "Tally":
        return Tally(dict(Counter(self.outcomes) + Counter(other.outcomes)))

    def flipped(self) -> "Tally":
        """Return the same games from the opponent's side."""
        return Tally(
            {
                ((WIN - points[1], WIN - points[0]), (fresh[1], fresh[0])): count
                for (points, fresh), count in self.outcomes.items()
            }
        )

    @property
    def pairs(self) -> int:
        return sum(self.outcomes.values())

    @property
    def games(self) -> int:
        return 2 * self.pairs

    @property
    def wins(self) -> int:
        return self._games_with(WIN, WIN)

    @property
    def draws(self) -> int:
        return self._games_with(DRAW, DRAW)

    @property
    def losses(self) -> int:
        return self._games_with(LOSS, LOSS)

    @property
    def black_wins(self) -> int:
        """Games won by Black, whichever player that was."""
        return self._games_with(WIN, LOSS)

    @property
    def white_wins(self) -> int:
        return self._games_with(LOSS, WIN)

    @property
    def distinct_games(self) -> int:
        return sum(count * sum(fresh) for (_, fresh), count in self.outcomes.items())

    @property
    def pentanomial(self) -> tuple[int, ...]:
        """The pairs in which the player took 0, 1, 2, 3 and 4 half points."""
        return self._pentanomial(least_fresh=0)

    @property
    def fresh_pentanomial(self) -> tuple[int, ...]:
        """The same for the pairs in which both games were new."""
        return self._pentanomial(least_fresh=2)

    def evidence(self) -> Iterator[tuple[int, int, int, int]]:
        """Yield each kind of pair's wins, draws and losses among its fresh games, and how many such pairs there are."""
        for (points, fresh), count in self.outcomes.items():
            new = points if all(fresh) else points[:1] if fresh[0] else points[1:] if fresh[1] else ()
            if new:
                yield new.count(WIN), new.count(DRAW), new.count(LOSS), count

    def _games_with(self, as_black: int, as_white: int) -> int:
        if self._by_colour is None:
            black, white = self._by_colour = [0, 0, 0], [0, 0, 0]
            for (points, _), count in self.outcomes.items():
                black[points[0]] += count
                white[points[1]] += count
        return self._by_colour[0][as_black] + self._by_colour[1][as_white]

    def _pentanomial(self, least_fresh: int) -> tuple[int, ...]:
        counts = [0] * 5
        for (points, fresh), count in self.outcomes.items():
            if sum(fresh) >= least_fresh:
                counts[sum(points)] += count
        return tuple(counts)
