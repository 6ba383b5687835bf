"""What the joint estimate says about the race, and who should therefore play."""

from typing import NamedTuple

import numpy as np

from arena.stats.curve import Floats, Posterior

BASELINE_SHARE = 0.03
"""The share of search pairs that place the snapshots against the baseline. The confirmation does the rest."""
GREED = 1.5
"""Chances are raised to this power. The aim is a small loss soon, for which plain Thompson sampling roams too much."""


class Race(NamedTuple):
    """The standing of the snapshots among themselves."""

    losses: Floats
    """The Elo that choosing each is expected to lose against the true best."""
    chances: Floats
    """Of being the best."""
    doubts: Floats
    """The share of each one's variance that a pair is expected to remove."""


def race(posterior: Posterior) -> Race:
    mean, draws = posterior.mean[:-1], posterior.draws[:, :-1]
    leader, best = mean.argmax(), draws.argmax(1)
    loss = np.mean(draws[np.arange(len(draws)), best] - draws[:, leader])
    chances = np.bincount(best, minlength=len(mean)) / len(draws)
    some = draws[::4]
    variances = (some - (some @ chances)[:, None]).var(0)
    return Race(loss + mean[leader] - mean, chances, variances * posterior.information)


def shares(standing: Race, in_flight: Floats) -> Floats:
    """Return the share of the next pairs in which each snapshot, and last the baseline, should play.

    This is top-two Thompson sampling (Russo, 2016), less what the pairs in flight will tell anyway.
    """
    if len(in_flight) == 1:
        return np.ones(2)
    weights = (standing.chances + 0.02 / len(in_flight)) ** GREED / (1 + in_flight * standing.doubts) ** 2
    first = weights / weights.sum()
    odds = first / (1 - first)
    either = first * (1 + odds.sum() - odds)
    return np.append(either * (1 - BASELINE_SHARE / 2), BASELINE_SHARE)
