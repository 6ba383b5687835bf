"""The generalized sequential probability ratio test over pairs.

The method is that of fishtest and fastchess: under each hypothesis, find the likeliest distribution of a pair's
five scores that meets it, and compare the two likelihoods.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from arena.errors import InputError, suggest
from arena.stats.elo import ELO_PER_LOGIT
from arena.stats.tally import Tally

MODELS = ("normalized", "logistic")
MAX_ELO = 1000
SCORES = (-0.5, -0.25, 0.0, 0.25, 0.5)
"""A pair's mean score, counted from an even one."""
EMPTY_CELL = 1e-3
"""Stands in for a count of zero, as in fishtest, so that every hypothesis can be met."""


class Likelihood(NamedTuple):
    llr: float
    largest_step: float
    """About the most that one more pair can move the LLR."""


@dataclass(frozen=True, slots=True)
class Hypotheses:
    """H0: the player leads by `elo0`; H1: by `elo1`. Both models count a draw as half a win."""

    elo0: float
    elo1: float
    model: str = "normalized"

    def __post_init__(self) -> None:
        if self.model not in MODELS:
            raise InputError(f"There is no SPRT model {self.model!r}. {suggest(self.model, MODELS)}")
        if not -MAX_ELO <= self.elo0 < self.elo1 <= MAX_ELO:
            raise InputError(
                f"The SPRT has elo0 = {self.elo0} and elo1 = {self.elo1}."
                f" Make elo0 the smaller, and keep both between -{MAX_ELO} and {MAX_ELO}."
            )

    def weigh(self, pentanomial: Sequence[float]) -> Likelihood:
        """Return the log-likelihood ratio of H1 to H0 for the pairs that scored 0 to 4 half points.

        >>> round(Hypotheses(0, 2).weigh([365, 16618, 36229, 16974, 390]).llr, 2)
        2.25
        """
        if not any(pentanomial):
            return Likelihood(0.0, math.inf)
        counts = [count or EMPTY_CELL for count in pentanomial]
        total = sum(counts)
        observed = [count / total for count in counts]
        likeliest = _likeliest_normalized if self.model == "normalized" else _likeliest_logistic
        under_h0, under_h1 = likeliest(observed, self.elo0), likeliest(observed, self.elo1)
        steps = [math.log(h1 / h0) for h0, h1 in zip(under_h0, under_h1, strict=True)]
        return Likelihood(_dot(counts, steps), max(map(abs, steps)))


def llr(tally: Tally, *, elo0: float, elo1: float, model: str) -> float:
    """Return the log-likelihood ratio of the tally's pairs in which both games were new."""
    return Hypotheses(elo0, elo1, model).weigh(tally.fresh_pentanomial).llr


def sprt_bounds(*, alpha: float, beta: float) -> tuple[float, float]:
    """Return Wald's log-likelihood ratios at which to accept H0 and H1.

    Overshoot is ignored, so the real error rates tend to be a little lower.

    >>> [round(bound, 2) for bound in sprt_bounds(alpha=0.05, beta=0.10)]
    [-2.25, 2.89]
    """
    if not (alpha > 0 and beta > 0 and alpha + beta < 1):
        raise InputError(f"The SPRT has alpha = {alpha} and beta = {beta}. Make both positive, with a sum below 1.")
    return math.log(beta / (1 - alpha)), math.log((1 - beta) / alpha)


def _likeliest_logistic(observed: Sequence[float], elo: float) -> list[float]:
    mean = math.tanh(elo / ELO_PER_LOGIT / 2) / 2
    return _likeliest_with_zero_mean(observed, [score - mean for score in SCORES])


def _likeliest_normalized(observed: Sequence[float], elo: float) -> list[float]:
    """Normalized Elo fixes mean / deviation. That is not linear in the chances, so iterate on its tangent."""
    ratio = elo / ELO_PER_LOGIT / math.sqrt(2)
    # Start from a distribution that meets the hypothesis: all pairs 2-0 or 0-2.
    deviation = 0.5 / math.hypot(1, ratio)
    mean = ratio * deviation
    for _ in range(100):
        tangent = [score - ratio * (deviation + (score - mean) ** 2 / deviation) / 2 for score in SCORES]
        chances = _likeliest_with_zero_mean(observed, tangent)
        before = mean, deviation
        mean = _dot(chances, SCORES)
        deviation = math.sqrt(_dot(chances, [(score - mean) ** 2 for score in SCORES]))
        if math.dist(before, (mean, deviation)) < 1e-7 * deviation:
            break
    return chances


def _likeliest_with_zero_mean(observed: Sequence[float], values: Sequence[float]) -> list[float]:
    """Return the chances nearest to `observed` under which `values` average zero (Owen's empirical likelihood).

    They are observed / (1 + tilt * value). Newton's method finds the tilt, kept inside a shrinking bracket.
    """
    low, high = -1 / max(values), -1 / min(values)
    tilt = 0.0
    for _ in range(100):
        tilted = [value / (1 + tilt * value) for value in values]
        mean = _dot(observed, tilted)
        low, high = (tilt, high) if mean > 0 else (low, tilt)
        guess = tilt + mean / _dot(observed, [value * value for value in tilted])
        if abs(mean) < 1e-14 or abs(guess - tilt) <= 1e-15 * abs(tilt):
            break
        tilt = guess if low < guess < high else (low + high) / 2
    return [share / (1 + tilt * value) for share, value in zip(observed, values, strict=True)]


def _dot(weights: Sequence[float], values: Sequence[float]) -> float:
    return sum(weight * value for weight, value in zip(weights, values, strict=True))
