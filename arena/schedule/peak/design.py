"""Chooses the pairs that tell most for their cost: a greedy A-optimal design on the draws of the joint estimate."""

from collections import Counter
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from arena.stats.bradley_terry import Floats, Indices
from arena.stats.elo import ELO_PER_LOGIT
from arena.stats.strengths import Posterior

Duel = tuple[int, int, int]
"""A rung and two players."""
CHANCE = 6
"""A finite sample shows correlations by chance, which would make the cheapest games seem useful for ever. The best of
many duels shows about this many times the mean of their squares."""


def doubts(posterior: Posterior, leader: int, racers: Indices) -> Floats:
    """Return how fast the regret grows with the variance of each player's gap to the leader.

    That is the density of the gap at 0, taken as its chance of being the best over its mean lead when it is.
    """
    draws = posterior.draws[0]
    best = racers[draws[:, racers].argmax(1)]
    leads = draws[np.arange(len(draws)), best] - draws[:, leader]
    counts = np.bincount(best, minlength=draws.shape[1]).astype(float)
    counts[leader] = 0
    usual = (leads.sum() + 1) / (counts.sum() + 1)
    return np.asarray(counts * (counts + 1) / (np.bincount(best, leads, len(counts)) + usual))


def design(
    posterior: Posterior,
    targets: Floats,
    players: Indices,
    costs: Sequence[float],
    allowed: NDArray[np.bool_],
    pending: Counter[Duel],
    batch: float,
) -> Counter[Duel]:
    """Spend about `batch` so as to lower the summed variance of the `targets`, whose rows are the draws.

    `allowed` says by rung which two of `players` may meet. `pending` are pairs that the estimate has not seen.
    """
    rungs, count, size = len(costs), len(targets), len(players)
    strengths = posterior.draws[:, :, players]
    means = strengths.mean(1)
    strengths = (strengths - means[:, None]).transpose(1, 0, 2).reshape(count, -1)
    joint = np.hstack([strengths, targets - targets.mean(0)])
    covariance, own = joint.T @ joint / count, rungs * size
    # A lopsided pairing tells less.
    information = posterior.information[:, None, None] / np.cosh(_gaps(means).clip(-999, 999) / ELO_PER_LOGIT / 2) ** 2

    if links := _links(pending, players.tolist(), information):
        rows = np.zeros((len(links), len(covariance)))
        for row, (one, other, weight) in zip(rows, links, strict=True):
            row[one], row[other] = weight, -weight
        shared = rows @ covariance
        covariance -= shared.T @ np.linalg.solve(np.eye(len(rows)) + shared @ rows.T, shared)

    chosen, left = Counter[Duel](), batch
    prices = np.array(costs)[:, None, None]
    pairs = np.maximum(1, np.round(max(min(2, batch / 4), batch / (8 + size / 2)) / prices))
    noise, each = 1 / (information * pairs), np.arange(rungs)
    while left > 0 and allowed.any():
        across = covariance[:own, own:].reshape(rungs, size, -1)
        variances = _gap_variances(covariance[:own, :own].reshape(rungs, size, rungs, size)[each, :, each])
        chance = CHANCE * variances * np.trace(covariance[own:, own:]) / count
        gains = (_gap_variances(across @ across.transpose(0, 2, 1)) - chance) / (variances + noise) / (pairs * prices)
        rung, one, other = map(int, np.unravel_index(np.where(allowed, gains, -np.inf).argmax(), gains.shape))
        shared = covariance[rung * size + one] - covariance[rung * size + other]
        covariance -= np.outer(shared, shared / (variances[rung, one, other] + noise[rung, one, other]))
        chosen[rung, int(players[one]), int(players[other])] += int(pairs[rung, 0, 0])
        left -= pairs[rung, 0, 0] * costs[rung]
    return chosen


def _links(pending: Counter[Duel], players: list[int], information: Floats) -> list[tuple[int, int, float]]:
    """Return the pending duels among these players: two places in the covariance, and the root of the information."""
    place, size = {player: number for number, player in enumerate(players)}, len(players)
    return [
        (rung * size + place[a], rung * size + place[b], (pairs * information[rung, place[a], place[b]]) ** 0.5)
        for (rung, a, b), pairs in pending.items()
        if a in place and b in place
    ]


def _gaps(values: Floats) -> Floats:
    return values[:, :, None] - values[:, None, :]


def _gap_variances(covariances: Floats) -> Floats:
    """Return the variance of every difference of two, for each of a stack of covariances."""
    variances = covariances.diagonal(axis1=1, axis2=2)
    return np.asarray(variances[:, :, None] + variances[:, None, :] - 2 * covariances)
