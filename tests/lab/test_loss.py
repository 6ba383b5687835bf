import numpy as np
import pytest

from arena.lab.loss import adaptive_lambda, cross_entropy, gradient, loss, win_probability

RNG = np.random.default_rng(0)
SCORE, TEACHER, RESULT = RNG.normal(0, 900, 200), RNG.normal(0, 900, 200), RNG.choice([0, 0.5, 1], 200)


@pytest.mark.parametrize("lam", [0, 0.33, 0.8, 1])
def test_the_gradient_is_elmos_formula_and_the_slope_of_the_loss(lam):
    p, q = 1 / (1 + np.exp(-SCORE / 600)), 1 / (1 + np.exp(-TEACHER / 600))
    found = gradient(SCORE, TEACHER, RESULT, lam)
    np.testing.assert_allclose(found, (1 - lam) * (p - RESULT) + lam * (p - q), atol=1e-12)
    rise = loss(SCORE + 0.01, TEACHER, RESULT, lam) - loss(SCORE - 0.01, TEACHER, RESULT, lam)
    np.testing.assert_allclose(found, rise / 0.02 * 600, atol=1e-8)


def test_extreme_scores_stay_finite():
    assert win_probability([-1e9, 0, 1e9]).tolist() == [0, 0.5, 1]
    assert cross_entropy([6e8, 6e8], [1, 0]).tolist() == [0, 1e6]
    assert win_probability(np.int16(-32768)) < 1e-20


def test_adaptive_lambda_takes_the_step_that_leaves_the_least():
    assert adaptive_lambda(lambda lam: (lam - 0.37) ** 2) == 0.4


def test_lambda_must_be_a_share():
    with pytest.raises(ValueError, match="from 0 to 1"):
        gradient(0, 0, 1, 33)
