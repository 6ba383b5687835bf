"""The result line of YaneuraOu's match script."""

import math
from decimal import ROUND_HALF_UP, Decimal

from arena.stats.elo import elo_of
from arena.stats.tally import Tally


def result_line(tally: Tally, threads: int | str, time_token: str) -> str:
    """Return a line such as `T1,b3000,1001 - 54 - 845(54.23% R29.43) win black : white = 48.75% : 51.25%`."""
    black, white = tally.black_wins, tally.white_wins
    return (
        f"T{threads},{time_token},{score_text(tally.wins, tally.draws, tally.losses)}"
        f" win black : white = {_percent(black, white)} : {_percent(white, black)}"
    )


def score_text(wins: int, draws: int, losses: int) -> str:
    """Return the counts with their win rate and R, which is left out when it is not finite.

    >>> score_text(1012, 67, 1161), score_text(4, 0, 0)
    ('1012 - 67 - 1161(46.57% R-23.86)', '4 - 0 - 0(100.0%)')
    """
    elo = elo_of(wins, losses)
    rating = f" R{_two_places(Decimal(elo))}" if math.isfinite(elo) else ""
    return f"{wins} - {draws} - {losses}({_percent(wins, losses)}{rating})"


def _percent(part: int, rest: int) -> str:
    return f"{_two_places(Decimal(100 * part) / (part + rest or 1))}%"


def _two_places(value: Decimal) -> float:
    """Round halves away from zero. A float prints unpadded, and adding 0.0 drops the sign of a zero."""
    return float(value.quantize(Decimal("0.01"), ROUND_HALF_UP)) + 0.0


def odds(first: object, second: object) -> str:
    """Return two sides' threads or limits as a line has them.

    >>> odds(4, 1), odds("b100", "b100")
    ('4.1', 'b100')
    """
    return str(first) if first == second else f"{first}.{second}"
