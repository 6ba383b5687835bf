"""Statistics for published results, whose games are taken to be independent unless their pair counts are given."""

import math
from collections.abc import Iterator, Sequence
from itertools import combinations
from typing import NamedTuple

from arena.errors import InputError
from arena.stats.elo import (
    ELO_PER_LOGIT,
    NORMAL,
    UNKNOWN,
    Z95,
    Comparison,
    Estimate,
    design_effect,
    elo_of,
    estimate_from_counts,
    normal_comparison,
)
from arena.stats.reading import Result

POWER = 0.8


class GamesNeeded(NamedTuple):
    """The games that show a true difference of `elo` at p < 0.05, four times in five."""

    elo: float
    draw_rate: float
    head_to_head: int
    each_against_baseline: int
    """For each of two players that meet only a common opponent of about their strength."""


def estimate_result(result: Result) -> Estimate:
    """Return R with its interval, which allows for pairing as arena's own do if the pair counts are known."""
    return estimate_from_counts(*_independent(result))


def compare_results(first: Result, second: Result) -> Comparison:
    """Return the first R minus the second, with Woolf's interval for a log odds ratio.

    When a count is zero, half a game is added to each to find the finite limit and the p-value.

    >>> gap = compare_results(Result(1012, 67, 1161), Result(845, 54, 1001))
    >>> f"{gap.difference:.1f} ± {gap.high - gap.difference:.1f}, p = {gap.p_value:.2f}"
    '5.6 ± 21.6, p = 0.61'
    """
    return _compare(_independent(first), _independent(second))


def compare_all(results: Sequence[Result]) -> Iterator[tuple[int, int, Comparison]]:
    """Yield the indexes of every two results, and their comparison."""
    counts = list(map(_independent, results))
    for first, second in combinations(range(len(results)), 2):
        yield first, second, _compare(counts[first], counts[second])


def games_needed(elo: float, draw_rate: float = 0.0) -> GamesNeeded:
    """Return how many games a difference needs.

    >>> games_needed(5)
    GamesNeeded(elo=5, draw_rate=0.0, head_to_head=37902, each_against_baseline=75802)
    """
    if not 0.001 <= abs(elo) <= 2000:
        raise InputError(f"Cannot plan for a difference of {elo} Elo. Give one between 0.001 and 2000.")
    if not 0 <= draw_rate < 1:
        raise InputError(f"Cannot plan for a draw rate of {draw_rate}. It must be at least 0 and below 1.")
    # The win rate's distance from one half, on the arcsine scale, where each decisive game has variance 1.
    distance = math.asin(math.tanh(elo / ELO_PER_LOGIT / 2))
    games = ((Z95 + NORMAL.inv_cdf(POWER)) / distance) ** 2 / (1 - draw_rate)
    return GamesNeeded(elo, draw_rate, 2 * math.ceil(games / 2), 2 * math.ceil(games))


def _independent(result: Result) -> tuple[float, float]:
    """Return the wins and losses of independent games that would tell as much."""
    effect = design_effect(tally) if (tally := result.tally()) else 1
    return result.wins / effect, result.losses / effect


def _compare(first: tuple[float, float], second: tuple[float, float]) -> Comparison:
    counts = (*first, *second)
    if all(counts):
        return _woolf(*counts)
    difference = elo_of(*first) - elo_of(*second)
    if math.isnan(difference):
        return UNKNOWN
    _, low, high, p_value = _woolf(*(count + 0.5 for count in counts))
    return Comparison(difference, min(low, difference), max(high, difference), p_value)


def _woolf(wins: float, losses: float, other_wins: float, other_losses: float) -> Comparison:
    error = ELO_PER_LOGIT * math.sqrt(1 / wins + 1 / losses + 1 / other_wins + 1 / other_losses)
    return normal_comparison(elo_of(wins * other_losses, losses * other_wins), error)
