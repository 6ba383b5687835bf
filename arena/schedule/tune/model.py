"""A Bayesian model of how each option bears on an engine's strength, fitted to pairs of games.

Each option has one best value, and strength falls off as a parabola on either side of it, more steeply on one side
than on the other. The model weighs a grid of such shapes for each option. How much the options matter, and how far
they start from their best, is learned from all of them together. docs/methods.md gives the reasons and the limits.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from arena.config.tune import Parameter
from arena.stats.elo import ELO_PER_LOGIT

Floats = NDArray[np.float64]
Indices = NDArray[np.intp]

LEVELS = 49
"""How many values of each option are tried and can be chosen."""
CURVATURES = np.geomspace(1, 65536, 13)
"""Elo lost at a distance of one span from the best value."""
SKEWS = np.array([1 / 6, 1 / 2, 1, 2, 6])
"""The curvature is multiplied by this below the best value, and divided by it above. The ends stand for cliffs."""
SKEW_PRIOR = np.array([0.05, 0.22, 0.46, 0.22, 0.05])
OFFSETS = np.array([0.04, 0.08, 0.14, 0.22, 0.35])
"""How far the options may typically start from their best values, in spans."""
SPREAD = 0.9
"""The standard deviation of an option's log curvature about the typical one."""
IDLE_SHARE = 0.3
FORGETTING = 0.25
"""A pair's weight grows as this power of its number, since the early ones were played at other values of the rest."""
MISFIT = 0.2
"""No number of games at one value counts as more exact than this share of the Elo that the value loses."""
PROBE_LOSS = 1.3
"""The Elo that a tried value may lose, in standard errors of all the games so far."""
PROBE_WIDTH = 0.33
"""How far a tried value may lie from the best one, in spans, when it seems to lose nothing."""
PROBE_SCALES = np.array([0.01, 0.5, 0.6, 0.7, 0.8, 1.0, 1.2, 3.0])
"""Each probe takes one of these multiples of its allowance. Their variety shows the shape of the curve."""
NEGLIGIBLE = 0.2
"""Options without a visible effect keep their starts while that gives up less than this many standard errors."""


class OptionFit(NamedTuple):
    """What the games so far say. Each array has a row for each option."""

    elo: Floats
    """The expected Elo of each level, against that of the start."""
    best: Indices
    """The level to play at."""
    peak: Floats
    """The probability that each level is the best, given that the option has an effect."""
    matters: NDArray[np.bool_]
    """Whether the games are likelier with an effect of the option than with none."""
    error: float
    """The standard error in Elo that one match of as many games would have."""


class Model:
    """Gathers the results of pairs played at the levels of the options, and proposes the next levels to try."""

    def __init__(self, parameters: Sequence[Parameter]) -> None:
        count = len(parameters)
        self.pairs = 0
        peaks, self.levels = map(np.array, zip(*map(_grid, parameters), strict=True))
        starts = np.array([[parameter.start] for parameter in parameters])
        spans = np.array([[_span(parameter)] for parameter in parameters])
        self._rows = np.arange(count)
        self._places = (self.levels - starts) / spans
        # An option with few values must be able to reach its neighbours.
        steps = np.array([[parameter.whole] for parameter in parameters]) / spans
        self._widths = np.maximum(PROBE_WIDTH, 1.5 * steps)
        self.start = np.abs(self._places).argmin(1)
        peaks = (peaks - starts) / spans
        distance = self._places[:, None, :] - peaks[:, :, None]
        self._below, self._above = np.minimum(distance, 0) ** 2, np.maximum(distance, 0) ** 2
        self._peak_priors = _peak_priors(peaks)
        self._curvature_priors, self._typical_prior = _curvature_priors(count)
        # For each option and each two of its levels that met: the information on their difference, and its score.
        self._information = np.zeros((count, LEVELS, LEVELS))
        self._score = np.zeros((count, LEVELS, LEVELS))
        # The variance of a pair's score over the binomial one of a single game: a half, less with draws.
        self._squared_errors, self._binomial_errors = 2.5, 5.0
        self.fit = OptionFit(
            np.zeros((count, LEVELS)), self.start, np.zeros((count, LEVELS)), np.zeros(count, bool), math.inf
        )
        self._probes = np.zeros((2, count, len(PROBE_SCALES)), np.intp)
        self.refit()

    def propose(self, random: np.random.Generator) -> Indices:
        """Return the levels for the two sides of a pair: for each option, one below its best and one above."""
        picks = random.integers(2 * len(PROBE_SCALES), size=(2, len(self._rows)))
        side = picks[0] % 2
        levels: Indices = self._probes[np.array([side, 1 - side]), self._rows, picks // 2]
        return levels

    def add(self, values: Floats, scores: Floats, weights: Floats) -> None:
        """Count pairs: their values by pair, side and option, and the first side's scores from 0 to 1."""
        first, second = self._nearest_levels(values).transpose(1, 0, 2)
        parts = self.fit.elo[self._rows, first] - self.fit.elo[self._rows, second]
        expected = 0.5 + 0.5 * np.tanh(parts.sum(1) / ELO_PER_LOGIT / 2).clip(-0.95, 0.95)
        weights = weights * (first != second).any(1)
        variance, errors = expected * (1 - expected), scores - expected
        self._squared_errors += weights @ errors**2
        self._binomial_errors += weights @ variance

        before, self.pairs = self.pairs, self.pairs + len(scores)
        kept = (before / self.pairs) ** FORGETTING
        weights = weights * (np.arange(before + 1, self.pairs + 1) / self.pairs) ** FORGETTING
        # One step of Fisher scoring: each option is shown its own part of the prediction, plus the whole error.
        information = np.broadcast_to((weights * variance / ELO_PER_LOGIT**2)[:, None], parts.shape)
        score = information * parts + (weights * errors / ELO_PER_LOGIT)[:, None]
        cells = ((self._rows * LEVELS + first) * LEVELS + second).ravel()
        for total, added in (self._information, information), (self._score, score):
            total *= kept
            total += np.bincount(cells, added.ravel(), total.size).reshape(total.shape)

    def refit(self) -> None:
        """Weigh every shape against the pairs so far, and choose the levels to try next."""
        dispersion = max(0.05, self._squared_errors / self._binomial_errors)
        log_likelihood = self._log_likelihood(dispersion)
        top = log_likelihood.max((1, 2, 3))
        # The floor keeps float32 out of its slow subnormal range.
        likelihood = np.exp(np.maximum(log_likelihood - top[:, None, None, None], -60))
        sides = np.array([SKEW_PRIOR, SKEW_PRIOR * SKEWS, SKEW_PRIOR / SKEWS], np.float32)
        overall, below, above = np.einsum("ks,nsch->knch", sides, likelihood, optimize=True).astype(float)

        # Axes: n options, c curvatures, h peaks, t typical curvatures, o typical offsets.
        evidence = self._curvature_priors @ overall @ self._peak_priors.transpose(0, 2, 1)
        pooled = np.log(evidence).sum(0) + self._typical_prior[:, None]
        pooled = np.exp(pooled - pooled.max())
        shares = pooled / pooled.sum() / evidence
        prior = self._curvature_priors.T @ shares @ self._peak_priors
        steepness = prior * CURVATURES[:, None]
        loss = (steepness * below).sum(1)[:, None] @ self._below + (steepness * above).sum(1)[:, None] @ self._above
        elo = loss[self._rows, 0, self.start][:, None] - loss[:, 0]
        matters = (top > np.log(shares.sum((1, 2)))) & (self.pairs > 0)
        # The added pairs keep the first probes moderate.
        error = 2 * ELO_PER_LOGIT * math.sqrt(dispersion / (self.pairs + 20))
        # On a flat curve any value is as good as the best, so such curves should not widen the interval.
        peak = (CURVATURES / (CURVATURES + error / PROBE_WIDTH**2)) @ (prior * overall)
        peak /= peak.sum(1, keepdims=True)
        self.fit = OptionFit(elo, self._best(elo, matters, error), peak, matters, error)
        self._choose_probes()

    def _best(self, elo: Floats, matters: NDArray[np.bool_], error: float) -> Indices:
        """Return each option's strongest level, or its start where the change is not worth making."""
        gains = np.where(matters, np.inf, elo.max(1))
        order = gains.argsort()
        kept = order[gains[order].cumsum() <= NEGLIGIBLE * error] if self.pairs else order
        best: Indices = elo.argmax(1)
        best[kept] = self.start[kept]
        return best

    def _log_likelihood(self, dispersion: float) -> NDArray[np.float32]:
        """Return it by option, skew, curvature and peak, over that of a flat curve."""
        # Weights of at most 1 would understate what the pairs tell by this factor.
        scale = (2 * FORGETTING + 1) / (FORGETTING + 1) / dispersion
        information = scale * (self._information + self._information.transpose(0, 2, 1))
        loss = self.fit.elo.max(1, keepdims=True) - self.fit.elo
        trust = 1 / (1 + information * (MISFIT * (loss[:, :, None] + loss[:, None, :])) ** 2)
        information *= trust
        score = (scale * trust * (self._score - self._score.transpose(0, 2, 1))).sum(2)
        laplacian = -information
        diagonal = np.arange(LEVELS)
        laplacian[:, diagonal, diagonal] += information.sum(2)
        below, above = self._below, self._above
        pulled = below @ laplacian
        terms = np.stack(
            [
                -(below @ score[:, :, None])[..., 0],
                -(above @ score[:, :, None])[..., 0],
                -np.einsum("nhl,nhl->nh", pulled, below) / 2,
                -np.einsum("nhl,nhl->nh", pulled, above),
                -np.einsum("nhl,nhl->nh", above @ laplacian, above) / 2,
            ],
            axis=1,
        )
        left, right = np.outer(SKEWS, CURVATURES).ravel(), np.outer(1 / SKEWS, CURVATURES).ravel()
        factors = np.stack([left, right, left**2, left * right, right**2], axis=1)
        return np.asarray(factors @ terms, np.float32).reshape(-1, len(SKEWS), len(CURVATURES), LEVELS)

    def _choose_probes(self) -> None:
        """Find on each side of the best level the furthest that each allowance covers."""
        best = self.fit.best
        away = self._places - self._places[self._rows, best][:, None]
        loss = self.fit.elo[self._rows, best][:, None] - self.fit.elo
        covered = loss[:, None] <= PROBE_LOSS * self.fit.error * PROBE_SCALES[:, None]
        covered &= (away / self._widths)[:, None] ** 2 <= PROBE_SCALES.clip(max=2)[:, None]
        # However much the nearest level loses, it is tried at times, so that a wrong choice can be undone.
        for side, beyond in enumerate((away < 0, away > 0)):
            distance = np.where(beyond, np.abs(away), np.inf)
            covered[self._rows, -1, distance.argmin(1)] |= beyond.any(1)
            reach = np.where(covered & (beyond | (away == 0))[:, None], np.abs(away)[:, None], -1)
            self._probes[side] = reach.argmax(2)

    def _nearest_levels(self, values: Floats) -> Indices:
        levels = np.empty(values.shape, np.intp)
        for row, grid in enumerate(self.levels):
            levels[..., row] = np.searchsorted((grid[1:] + grid[:-1]) / 2, values[..., row])
        return levels


def _span(parameter: Parameter) -> float:
    """Return the unit of an option's distances: its range, unless that is too vast to say anything about it."""
    return min(parameter.high - parameter.low, max(10 * abs(parameter.start), 1000))


def _grid(parameter: Parameter) -> tuple[Floats, Floats]:
    """Return the candidates for an option's best value, closest together at its start, and the values to try."""
    _, start, low, high, whole = parameter
    unit = _span(parameter) / 2
    first, last = math.atan((low - start) / unit), math.atan((high - start) / unit)
    before = round((LEVELS - 1) * first / (first - last))
    before = min(max(before, low < start), LEVELS - 1 - (start < high))
    angles = np.concatenate([np.linspace(first, 0, before + 1)[:-1], np.linspace(0, last, LEVELS - before)])
    peaks = start + unit * np.tan(angles)
    levels = peaks.round(0 if whole else 3 - math.floor(math.log10(unit))).clip(low, high)
    levels[[0, before, -1]] = low, start, high
    return peaks, np.sort(levels)


def _peak_priors(peaks: Floats) -> Floats:
    """Return the prior of each option's peak under each typical offset: Student's t, with 4 degrees of freedom."""
    density = (1 + (peaks[:, None] / OFFSETS[:, None]) ** 2 / 4) ** -2.5 * np.gradient(peaks, axis=1)[:, None]
    priors: Floats = density / density.sum(2, keepdims=True)
    return priors


def _curvature_priors(options: int) -> tuple[Floats, Floats]:
    """Return the prior of an option's curvature under each typical one, and the log prior of the typical one."""
    logs = np.log(CURVATURES)
    typical = np.linspace(logs[1], logs[-2], 21)[:, None]
    priors = (1 + ((logs - typical) / SPREAD) ** 2 / 4) ** -2.5
    priors *= (1 - IDLE_SHARE) / priors.sum(1, keepdims=True)
    priors[:, 0] += IDLE_SHARE
    # Those who tune many options at once have to include many that matter little.
    return priors, -(((typical[:, 0] - math.log(600 / options**0.6)) / 1.5) ** 2) / 2
