"""The order of a ranking."""

import math


def rank_key(elo: float, low: float, high: float) -> tuple[float, float]:
    """Return what to sort by, the strongest last.

    A player that has won its only games has an infinite Elo, and goes by the low end of its interval instead.

    >>> rank_key(math.inf, -230, math.inf) < rank_key(40, 10, 70)
    True
    """
    if math.isnan(elo):
        return -math.inf, -math.inf
    return (low if elo == math.inf else elo), (low if math.isfinite(low) else high)
