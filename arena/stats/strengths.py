"""One joint estimate of every player's strength on every rung of a ladder of limits.

The likelihood is Bradley-Terry on decisive games, so gaps are on the scale of R. The prior is a mixture of Gaussian
processes, each weighted by how well it explains the games. docs/methods.md gives the method.
"""

from collections.abc import Sequence
from functools import lru_cache
from itertools import pairwise
from math import log
from typing import NamedTuple

import numpy as np
from scipy.linalg import cho_factor, cho_solve

from arena.stats.bradley_terry import Floats, Games, Indices, derivatives, dispersion
from arena.stats.elo import ELO_PER_LOGIT
from arena.stats.priors import (
    OUTSIDER_ELO,
    RUNG_RATIO,
    SPIKE_CHANCE,
    SPIKE_ELO,
    TRANSFERS,
    Field,
    Shape,
    Transfer,
)

HOPELESS_ELO = 150
"""A player further than this below the top is cut loose, so that a collapse does not pass for roughness or drift."""
PILOT_ELO, RUNG_PILOT_ELO = 100, 60
"""The prior spreads of the rough fits at which the likelihood is made Gaussian: of all games, and of one rung."""
LARGE_DRIFT = 20
SURVEYED = 40
"""In a larger field, this many players choose the hypotheses that are worth fitting to all."""


class Posterior(NamedTuple):
    """Strengths in Elo. Each rung's zero is arbitrary."""

    mean: Floats
    """At the asked limit."""
    draws: Floats
    """Equally likely strengths, as [rung, draw, player]. Rung 0 is the asked limit."""
    information: Floats
    """By rung: what a pair between equals adds to the precision of their gap."""
    large_drift: float
    """The chance that the first rung drifts from the asked limit by LARGE_DRIFT or more."""


class _Gaussian(NamedTuple):
    """A likelihood of strengths x: exp(shift x - x precision x / 2). Leading axes count hypotheses."""

    precision: Floats
    shift: Floats

    def among(self, players: Indices) -> "_Gaussian":
        """Take the others to be as strong as they seem, apart from a common offset."""
        precision, shift = self.precision[np.ix_(players, players)], self.shift[players]
        links = precision.sum(1)
        total = links.sum() + OUTSIDER_ELO**-2
        return _Gaussian(precision - np.outer(links, links) / total, shift - links * shift.sum() / total)


class _Rung(NamedTuple):
    """What one rung's games say, as a likelihood of the differences from a rough fit."""

    rough: Floats
    likelihood: _Gaussian
    information: float


def fit(
    field: Field, games: Sequence[Games], shares: Sequence[float] = (1,), *, draws: int, seed: int = 0
) -> Posterior:
    """Return the joint estimate from the games of each rung, whose limit is `shares` of the asked one, longest first.

    The outcome depends on the counts and the seed alone, not on the order in which the games were played.
    """
    everyone = np.arange(len(field.names))
    rough, excess = _rough_fit(field, Games.joined(games))
    rungs = [_linearise(rung, rough, RUNG_PILOT_ELO + excess / 10) for rung in games]
    shapes, transfers = field.shapes, list(TRANSFERS if len(games) > 1 else TRANSFERS[:1])
    if len(everyone) > SURVEYED:
        survey = _Mixture(field, _best_known(rungs), rungs, shares, excess, shapes, transfers)
        shapes, transfers = survey.likeliest(max(1, 700 // len(everyone)), max(3, 1500 // len(everyone)))
    mixture = _Mixture(field, everyone, rungs, shares, excess, shapes, transfers)
    information = np.array([rung.information for rung in rungs])
    return Posterior(mixture.mean(), mixture.sample(draws, seed), information, mixture.large_drift())


def _newton(games: Games, elo: Floats, centre: Floats, spread: Floats) -> tuple[Floats, bool]:
    """Take one step towards the best fit under independent priors, and say whether it was nearly there."""
    precision, slope = _derivatives(games, elo)
    precision[np.diag_indices(len(elo))] += spread**-2.0
    step = cho_solve(cho_factor(precision, check_finite=False), slope - (elo - centre) / spread**2, check_finite=False)
    longest = np.abs(step).max()
    return elo + step / max(1, longest / 300), longest < 15  # a full step can overshoot where the likelihood is flat


def _derivatives(games: Games, elo: Floats) -> _Gaussian:
    slope, information = derivatives(games, np.append(elo / ELO_PER_LOGIT, 0))
    return _Gaussian(information.toarray()[:-1, :-1] / ELO_PER_LOGIT**2, slope[:-1] / ELO_PER_LOGIT)


def _rough_fit(field: Field, games: Games) -> tuple[Floats, Floats]:
    """Return finite strengths from all the games, whatever their rung, and by how much each is hopeless."""
    elo, excess = np.zeros(games.size), np.zeros(games.size)
    luck = 2 * ELO_PER_LOGIT / np.sqrt(games.by_player() / 4 + (ELO_PER_LOGIT / PILOT_ELO) ** 2)
    for _ in range(30):
        # A wider prior would put a player without a win where its likelihood is flat, and so seems to allow anything.
        spread = np.where(field.outsiders, OUTSIDER_ELO, np.hypot(PILOT_ELO, excess / 2))
        elo, settled = _newton(games, elo, np.zeros(games.size), spread)
        top = np.max(elo - luck / 2, where=~field.outsiders, initial=-np.inf)
        excess = np.maximum(top - elo - HOPELESS_ELO, 0) * ~field.outsiders
        if settled:
            break
    return elo, excess


def _linearise(games: Games, centre: Floats, spread: Floats) -> _Rung:
    elo = centre
    for _ in range(30):
        elo, settled = _newton(games, elo, centre, spread)
        if settled:
            break
    precision, slope = _derivatives(games, elo)
    widening = dispersion(games, np.append(elo / ELO_PER_LOGIT, 0))
    return _Rung(elo, _Gaussian(precision / widening, slope / widening), 0.5 / ELO_PER_LOGIT**2 / widening)


def _best_known(rungs: Sequence[_Rung]) -> Indices:
    """Return the players with the most games on the longer rungs, and others spread evenly over the field."""
    known = sum(rung.likelihood.precision.diagonal() / RUNG_RATIO**number for number, rung in enumerate(rungs))
    order = np.argsort(-np.asarray(known), kind="stable")
    return np.union1d(order[: SURVEYED // 2], np.linspace(0, len(order) - 1, SURVEYED // 2).astype(np.intp))


class _Descent(NamedTuple):
    """Under each transfer, a rung's strengths given those x of the rung above: scale (kept x + offset + noise)."""

    scale: Floats
    kept: Floats
    offset: Floats
    covariance: Floats


class _Mixture:
    """The posterior under every transfer and shape, each with no spike or with one at any player.

    The rungs form a chain. What the games say is passed up it to the asked limit, and draws are passed back down.
    """

    def __init__(
        self,
        field: Field,
        players: Indices,
        rungs: Sequence[_Rung],
        shares: Sequence[float],
        excess: Floats,
        shapes: Sequence[Shape],
        transfers: Sequence[Transfer],
    ) -> None:
        self._shapes, self._transfers = shapes, transfers
        size, excess, outsiders = len(players), excess[players], field.outsiders[players]
        likelihoods = [_likelihood(rung, players) for rung in rungs]
        evidence = np.log([transfer.odds for transfer in transfers])
        precision, shift = (np.array([part] * len(transfers)) for part in likelihoods[-1])
        self._descents: list[_Descent] = []
        for upper in reversed(range(len(rungs) - 1)):
            steps = [transfer.lower if upper else transfer.top for transfer in transfers]
            length = max(0.1, log(shares[upper] / shares[upper + 1], RUNG_RATIO))
            scale = np.array([np.sign(step.scale) * abs(step.scale) ** length for step in steps])[:, None]
            drifts = length * (field.drift_covariances(steps, players) + np.diag((excess / 2) ** 2))
            precision, shift = precision * scale[..., None] ** 2, shift * scale
            kept, pull, offset, gained = _condition(drifts, precision, shift)
            self._descents.insert(0, _Descent(scale, kept, offset, kept @ drifts))
            precision, shift = precision @ kept + likelihoods[upper].precision, pull + likelihoods[upper].shift
            evidence += gained

        self._centre = -excess
        evidence += (shift - precision @ self._centre / 2) @ self._centre
        self._priors = field.strength_covariances(shapes, players) + np.diag(excess**2)
        shift = shift - precision @ self._centre
        self._kept, pull, self._means, gained = _condition(self._priors, precision[:, None], shift[:, None])
        evidence = evidence[:, None] + gained + np.log([shape.odds for shape in shapes])

        # A spike adds to one player's prior variance: a change of rank one, so all come from the same inverse.
        variance = ~outsiders / (SPIKE_ELO**-2.0 + np.einsum("tji,tsji->tsi", precision, self._kept))
        self._spikes, self._spike_errors = pull * variance, np.sqrt(variance)
        spiked = pull * self._spikes / 2 + np.log(self._spike_errors / SPIKE_ELO + 1e-300)
        spiked += log(SPIKE_CHANCE / (1 - SPIKE_CHANCE) / max(1, size - outsiders.sum()))
        weights = evidence[..., None] + np.pad(spiked, ((0, 0), (0, 0), (0, 1)))
        weights = np.exp(weights - weights.max())
        self._weights = weights / weights.sum()
        """By transfer, shape and the spike's player. The last column stands for no spike."""

    def likeliest(self, shapes: int, transfers: int) -> tuple[list[Shape], list[Transfer]]:
        by_shape, by_transfer = (np.argsort(-self._weights.sum((axis, 2))) for axis in (0, 1))
        return [self._shapes[n] for n in by_shape[:shapes]], [self._transfers[n] for n in by_transfer[:transfers]]

    def large_drift(self) -> float:
        return float(self._weights.sum((1, 2)) @ [transfer.top.drift >= LARGE_DRIFT for transfer in self._transfers])

    def mean(self) -> Floats:
        spikes = np.einsum("tsij,tsj->i", self._kept, self._weights[..., :-1] * self._spikes)
        return np.asarray(self._centre + np.einsum("ts,tsi->i", self._weights.sum(2), self._means) + spikes)

    def sample(self, draws: int, seed: int) -> Floats:
        size = len(self._centre)
        picks = np.searchsorted(self._weights.cumsum(), (np.arange(draws) + 0.5) / draws)
        transfer, shape, column = np.unravel_index(picks, self._weights.shape)
        noise = standard_noise(seed, len(self._descents) + 1, draws, size + 1)
        at = transfer, shape, np.minimum(column, size - 1)
        spikes = (column < size) * (self._spikes[at] + self._spike_errors[at] * noise[0, :, -1])
        sample = np.empty((len(noise), draws, size))
        sample[0] = (
            self._centre + self._means[transfer, shape] + self._kept[transfer, shape, :, at[2]] * spikes[:, None]
        )
        for rows in _runs(picks // (size + 1)):
            covariance = self._kept[transfer[rows.start], shape[rows.start]] @ self._priors[shape[rows.start]]
            sample[0, rows] += noise[0, rows, :-1] @ np.linalg.cholesky(covariance).T
        for rung, descent in enumerate(self._descents, 1):
            for rows in _runs(transfer):
                scale, kept, offset, covariance = (part[transfer[rows.start]] for part in descent)
                own = noise[rung, rows, :-1] @ np.linalg.cholesky(covariance).T
                sample[rung, rows] = scale * (sample[rung - 1, rows] @ kept.T + offset + own)
        return sample


def _likelihood(rung: _Rung, players: Indices) -> _Gaussian:
    """Return the likelihood of these players' strengths themselves."""
    precision, slope = rung.likelihood if len(players) == len(rung.rough) else rung.likelihood.among(players)
    return _Gaussian(precision, slope + precision @ rung.rough[players])


def _condition(priors: Floats, precision: Floats, shift: Floats) -> tuple[Floats, Floats, Floats, Floats]:
    """Join priors of mean 0 with likelihoods.

    Return how far the posterior's mean follows the prior's, the gradient of the log evidence by the prior's mean,
    the posterior's mean, and the log evidence.
    """
    factors = np.eye(shift.shape[-1]) + priors @ precision
    kept = np.linalg.inv(factors)
    pull = (shift[..., None, :] @ kept)[..., 0, :]
    means = (priors @ pull[..., None])[..., 0]
    return kept, pull, means, ((means * shift).sum(-1) - np.linalg.slogdet(factors)[1]) / 2


def _runs(keys: Indices) -> list[slice]:
    """Return the stretches of equal keys."""
    return [slice(*ends) for ends in pairwise([0, *(np.flatnonzero(np.diff(keys)) + 1).tolist(), len(keys)])]


@lru_cache(maxsize=3)
def standard_noise(seed: int, *shape: int) -> Floats:
    """Return standard normal numbers that are the same at every call, so that estimates follow the games alone."""
    return np.random.default_rng([abs(seed), *shape]).standard_normal(shape)
