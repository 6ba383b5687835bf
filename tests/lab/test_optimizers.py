"""Each method is written out again here as its own authors state it, and the iterates must agree."""

import subprocess
import sys

import numpy as np
import pytest

from arena.lab import optimizers
from arena.lab.optimizers import QHM, AdaGrad, QHAdam

RNG = np.random.default_rng(0)
CURVATURE, START, NOISE = RNG.uniform(0.2, 2, 5), RNG.normal(size=5), RNG.normal(size=(60, 5))
LR, BETA, BETA2, EPS = 0.05, 0.9, 0.99, 1e-8


def slope(theta, step):
    return CURVATURE * theta + NOISE[step]


def iterates(optimizer):
    theta, path = START.copy(), []
    for step in range(len(NOISE)):
        optimizer.step(theta, slope(theta, step))
        path.append(theta.copy())
    return np.array(path)


def plain_sgd(theta):
    for step in range(len(NOISE)):
        yield (theta := theta - LR * slope(theta, step))


def heavy_ball(theta):
    previous = theta
    for step in range(len(NOISE)):
        theta, previous = theta - LR * slope(theta, step) + BETA * (theta - previous), theta
        yield theta


def nesterov_look_ahead(ahead):
    previous = ahead
    for step in range(len(NOISE)):
        point = ahead - LR * slope(ahead, step)
        ahead, previous = point + BETA * (point - previous), point
        yield ahead


def adam(theta):
    m = v = 0
    for t in range(1, len(NOISE) + 1):
        g = slope(theta, t - 1)
        m, v = m + (1 - BETA) * (g - m), v + (1 - BETA2) * (g**2 - v)
        correction = np.sqrt(1 - BETA2**t)
        yield (theta := theta - LR * correction / (1 - BETA**t) * m / (np.sqrt(v) + EPS * correction))


def agree(optimizer, reference):
    np.testing.assert_allclose(iterates(optimizer), list(reference), rtol=1e-7, atol=1e-9)


@pytest.mark.parametrize(
    ("optimizer", "reference"),
    [
        (optimizers.sgd(LR), plain_sgd),
        (QHM(LR, nu=0), plain_sgd),
        (optimizers.momentum(optimizers.damped_rate(LR, BETA), BETA), heavy_ball),
        (optimizers.nesterov(optimizers.damped_rate(LR, BETA), BETA), nesterov_look_ahead),
        (optimizers.adam(LR, BETA, BETA2, EPS), adam),
    ],
)
def test_a_named_setting_follows_its_method(optimizer, reference):
    agree(optimizer, reference(START))


def test_rmsprop_differs_from_hintons_only_by_the_bias_correction():
    def rmsprop(theta, mean_square=0):
        for step in range(len(NOISE)):
            g = slope(theta, step)
            mean_square = BETA2 * mean_square + (1 - BETA2) * g**2
            yield (theta := theta - LR * np.sqrt(1 - BETA2 ** (step + 1)) * g / np.sqrt(mean_square))

    agree(optimizers.rmsprop(LR, BETA2, eps=0), rmsprop(START))


def test_nadam_takes_dozats_steps_once_the_bias_correction_has_faded():
    optimizer, m, n = optimizers.nadam(LR, BETA, BETA2, EPS), 0, 0
    for t, g in enumerate(np.random.default_rng(1).normal(size=(300, 5)), 1):
        m, n = BETA * m + (1 - BETA) * g, BETA2 * n + (1 - BETA2) * g**2
        ahead = BETA * m / (1 - BETA ** (t + 1)) + (1 - BETA) * g / (1 - BETA**t)
        moved = np.zeros(5)
        optimizer.step(moved, g)
        if t > 200:
            np.testing.assert_allclose(moved, -LR * ahead / (np.sqrt(n / (1 - BETA2**t)) + EPS), atol=1e-9)


SETTINGS = [(0.7, 0.999), *np.random.default_rng(2).uniform(0, 0.99, (5, 2)).tolist()]


@pytest.mark.parametrize(("nu", "beta"), SETTINGS)
def test_qhm_is_a_pid_controller(nu, beta):
    def control(gains, theta=START, error=0, total=0, change=0):
        for step in range(len(NOISE)):
            error, previous = -slope(theta, step), error
            total, change = total + error, gains.beta * change + (1 - gains.beta) * (error - previous)
            yield (theta := START + gains.proportional * error + gains.integral * total + gains.derivative * change)

    agree(QHM(LR, nu, beta), control(QHM(LR, nu, beta).as_pid()))


@pytest.mark.parametrize(("nu", "beta"), SETTINGS)
def test_qhm_is_aggmo_with_two_buffers(nu, beta):
    def aggmo(betas, rates, theta=START, buffers=(0, 0)):
        for step in range(len(NOISE)):
            buffers = [decay * buffer - slope(theta, step) for decay, buffer in zip(betas, buffers, strict=True)]
            yield (theta := theta + (rates[0] * buffers[0] + rates[1] * buffers[1]) / 2)

    agree(QHM(LR, nu, beta), aggmo(*QHM(LR, nu, beta).as_aggmo()))


def test_qhadam_mixes_in_the_fresh_gradient_above_and_below():
    theta, optimizer = np.zeros(1), QHAdam(lr=1, nu1=0.5, nu2=0.25, beta1=0.5, beta2=0.5, eps=0)
    optimizer.step(theta, [3])
    optimizer.step(theta, [6])  # m' = 5 and s' = 27
    assert theta[0] == pytest.approx(-1 - 5.5 / np.sqrt(0.75 * 36 + 0.25 * 27))


@pytest.mark.parametrize(("decay", "last_step"), [(1, 30 / np.sqrt(5000)), (0.999, 30 / np.sqrt(993.28))])
def test_only_decay_keeps_adagrads_steps_from_dying_out(decay, last_step):
    optimizer = AdaGrad(30, decay)
    for _ in range(5000):
        optimizer.step(moved := np.zeros(1), [0.2])
    assert -moved[0] == pytest.approx(last_step, rel=1e-4)


@pytest.mark.parametrize("optimizer", [AdaGrad(30), QHM(1), QHAdam(1, 0.7, 1, 0.9, 0.999, 0)])
def test_a_step_is_in_place_and_leaves_entries_without_a_gradient(optimizer):
    params, grad = np.ones((2, 2), np.float32), np.array([[0, 1e-3], [0, 0]])
    with np.errstate(all="raise"):
        optimizer.step(params, grad)
    assert (params != 1).tolist() == [[False, True], [False, False]]
    assert grad[0, 1] == 1e-3


def test_one_optimizer_refuses_a_second_shape():
    optimizer = QHM(1)
    optimizer.step(np.zeros(1), [1])
    with pytest.raises(ValueError, match="one optimizer per array"):
        optimizer.step(np.zeros(3), [1, 1, 1])


@pytest.mark.parametrize("make", [lambda: AdaGrad(-1), lambda: QHM(1, beta=1), lambda: QHAdam(float("nan"))])
def test_impossible_settings_are_refused(make):
    with pytest.raises(ValueError, match="must be in"):
        make()


def test_the_optimizers_and_the_loss_need_only_numpy():
    code = "import sys, arena.lab.optimizers, arena.lab.loss; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout.split()
    assert not {"cshogi", "scipy", "pandas", "pydantic"} & set(loaded)
