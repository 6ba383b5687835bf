"""elmo's loss: a blend of the cross-entropies against the game's result and against the teacher's search.

Scores are centipawns and results are 1, 0.5 or 0, all for the side to move. Numbers and arrays both work.
Source: the YaneuraOu blog's interior-division form of the update that elmo used at WCSC27.
"""

from collections.abc import Callable

import numpy as np
from numpy.typing import ArrayLike, NDArray

Floats = NDArray[np.float64]

SCORE_SCALE = 600
ELMO_LAMBDA = 0.33
ADAPTIVE_LAMBDAS = (1.0, 0.8, 0.6, 0.4, 0.2, 0.0)


def _logit(score: ArrayLike) -> Floats:
    return np.asarray(score, np.float64) / SCORE_SCALE


def win_probability(score: ArrayLike) -> Floats:
    """Return sigmoid(score / 600), without overflow."""
    probability: Floats = np.exp(-np.logaddexp(0, -_logit(score)))
    return probability


def cross_entropy(score: ArrayLike, target: ArrayLike) -> Floats:
    """Return each position's cross-entropy, in nats, against a result or a win probability."""
    logit = _logit(score)
    entropy: Floats = np.logaddexp(0, logit) - np.asarray(target, np.float64) * logit
    return entropy


def _target(teacher_score: ArrayLike, result: ArrayLike, lam: float) -> Floats:
    if not 0 <= lam <= 1:
        raise ValueError(f"lambda must be from 0 to 1, not {lam}")
    return (1 - lam) * np.asarray(result, np.float64) + lam * win_probability(teacher_score)


def loss(score: ArrayLike, teacher_score: ArrayLike, result: ArrayLike, lam: float = ELMO_LAMBDA) -> Floats:
    """Return each position's loss. With `lam` 1 it is plain distillation."""
    return cross_entropy(score, _target(teacher_score, result, lam))


def gradient(score: ArrayLike, teacher_score: ArrayLike, result: ArrayLike, lam: float = ELMO_LAMBDA) -> Floats:
    """Return (1 - λ)(p - t) + λ(p - q), the slope of `loss` in score / 600.

    >>> float(gradient(score=0, teacher_score=0, result=1, lam=0.5))
    -0.25
    """
    return win_probability(score) - _target(teacher_score, result, lam)


def adaptive_lambda(entropy_after_step: Callable[[float], float]) -> float:
    """Return the λ whose step leaves the least held-out cross-entropy against results; the greatest, on a tie.

    The steps are really tried. Their first-order effect is linear in λ, and would only ever choose 0 or 1.
    """
    return min(ADAPTIVE_LAMBDAS, key=entropy_after_step)
