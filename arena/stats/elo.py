"""One pairing's Elo difference, its 95% interval and the likelihood of superiority."""

import math
from collections.abc import Iterable
from statistics import NormalDist
from typing import NamedTuple

from arena.stats.tally import Tally

ELO_PER_LOGIT = 400 / math.log(10)
NORMAL = NormalDist()
Z95 = NORMAL.inv_cdf(0.975)
IMAGINED_SWEEPS = 0.5
"""Pairs won 2-0, and as many lost 0-2, that are added when a spread is measured, so that it is never zero."""


class Estimate(NamedTuple):
    """An infinite figure is `inf`, and an undefined one is `nan`."""

    elo: float
    low: float
    high: float
    los: float
    """Likelihood of superiority: one minus the one-sided p-value of "no stronger"."""


class Comparison(NamedTuple):
    """One Elo figure minus another, with its 95% interval and a two-sided p-value."""

    difference: float
    low: float
    high: float
    p_value: float


UNKNOWN = Comparison(math.nan, -math.inf, math.inf, math.nan)


def normal_comparison(difference: float, standard_error: float) -> Comparison:
    margin = Z95 * standard_error
    p_value = math.erfc(abs(difference) / standard_error / math.sqrt(2))
    return Comparison(difference, difference - margin, difference + margin, p_value)


def elo_of(wins: float, losses: float) -> float:
    """Return R = 400 log10(wins / losses).

    >>> round(elo_of(1001, 845), 2), elo_of(3, 0), elo_of(0, 0)
    (29.43, inf, nan)
    """
    if wins > 0 and losses > 0:
        return 400 * math.log10(wins / losses)
    return math.inf if wins > 0 else -math.inf if losses > 0 else math.nan


def estimate(tally: Tally) -> Estimate:
    """Return R over all games, with the interval and likelihood of superiority that the fresh games support.

    The interval is Wilson's, on the decisive games divided by the design effect of playing them in pairs.
    """
    wins, losses = _totals(_decisive(tally))
    effect = design_effect(tally)
    return _covering(elo_of(tally.wins, tally.losses), estimate_from_counts(wins / effect, losses / effect))


def design_effect(tally: Tally) -> float:
    """Return the variance of the fresh games' win rate, relative to that of as many independent games."""
    return _design_effect(_decisive(tally))


def _decisive(tally: Tally) -> list[tuple[int, int, int]]:
    return [(wins, losses, count) for wins, _, losses, count in tally.evidence()]


def estimate_from_counts(wins: float, losses: float) -> Estimate:
    """Return R for independent games, with Wilson's score interval.

    >>> [round(figure, 2) for figure in estimate_from_counts(1001, 845)]
    [29.43, 13.53, 45.33, 1.0]
    """
    decisive = wins + losses
    if not decisive:
        return Estimate(math.nan, -math.inf, math.inf, 0.5)
    # Wilson's limits as odds, in a form that is exact when either count is zero.
    reach = Z95**2 / 2 + Z95 * math.sqrt(wins * losses / decisive + Z95**2 / 4)
    more_wins, more_losses = wins + reach, losses + reach
    low = elo_of(wins**2 / more_wins * (1 + Z95**2 / decisive), more_losses)
    high = elo_of(more_wins, losses**2 / more_losses * (1 + Z95**2 / decisive))
    return Estimate(elo_of(wins, losses), low, high, NORMAL.cdf((wins - losses) / math.sqrt(decisive)))


def estimate_with_draws(tally: Tally) -> Estimate:
    """Return the Elo of the score with draws as half a win, and its interval over pairs, as fastchess computes them.

    fastchess prints `elo +/- (high - low) / 2`. Unlike there, repeated games do not narrow the interval,
    and it keeps a width when every pair ends alike.
    """
    pairs = [(wins + draws / 2, losses + draws / 2, count) for wins, draws, losses, count in tally.evidence()]
    elo = elo_of(tally.wins + tally.draws / 2, tally.losses + tally.draws / 2)
    won, lost = _totals(pairs)
    if not pairs:
        return Estimate(elo, -math.inf, math.inf, 0.5)
    if len({taken / (taken + given) for taken, given, _ in pairs}) == 1:
        effect = _design_effect(pairs)
        return _covering(elo, estimate_from_counts(won / effect, lost / effect))
    error = math.sqrt(_spread(pairs, won / (won + lost)))
    low, high = (elo_of(won + shift, lost - shift) for shift in (-Z95 * error, Z95 * error))
    return _covering(elo, Estimate(elo, low, high, NORMAL.cdf((won - lost) / 2 / error)))


def _totals(pairs: Iterable[tuple[float, float, float]]) -> tuple[float, float]:
    wins = losses = 0.0
    for won, lost, count in pairs:
        wins += won * count
        losses += lost * count
    return wins, losses


def _spread(pairs: Iterable[tuple[float, float, float]], rate: float) -> float:
    """Return the squared distances of the pairs' wins from what `rate` predicts."""
    return sum(count * (won - rate * (won + lost)) ** 2 for won, lost, count in pairs)


def _design_effect(pairs: Iterable[tuple[float, float, float]]) -> float:
    """Return the variance of the win rate over pairs, relative to that of independent games (Kish, 1965).

    It is below 1 when the opening or the colour decides many games, and at most 2.
    """
    padded = [*pairs, (2, 0, IMAGINED_SWEEPS), (0, 2, IMAGINED_SWEEPS)]
    wins, losses = _totals(padded)
    rate = wins / (wins + losses)
    return _spread(padded, rate) / (losses * rate)


def _covering(elo: float, fresh: Estimate) -> Estimate:
    """Stretch the fresh games' interval to `elo`, which repeated games can pull outside it."""
    if math.isnan(elo):
        return fresh
    return Estimate(elo, min(fresh.low, elo), max(fresh.high, elo), fresh.los)
