"""AdaGrad, QHM and QHAdam on NumPy arrays. Each optimizer keeps the state of one array, which `step` changes in place.

Source for all but AdaGrad: Ma and Yarats, "Quasi-hyperbolic momentum and Adam for deep learning" (ICLR 2019).

>>> params = np.array([1.0, 1.0])
>>> AdaGrad(eta=0.5).step(params, np.array([4.0, 0.0]))
>>> params.tolist()
[0.5, 1.0]
"""

import math
from abc import ABC, abstractmethod
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

Floats = NDArray[np.float64]


def _require(low: float, high: float, *, high_allowed: bool, **values: float) -> None:
    for name, value in values.items():
        if not (low <= value < high or (high_allowed and value == high)):
            raise ValueError(f"{name} must be in [{low}, {high}{']' if high_allowed else ')'}, not {value}")


def _divide(numerator: Floats, denominator: Floats) -> Floats:
    """Divide, giving 0 where there has been no gradient to divide by."""
    quotient: Floats = np.divide(numerator, denominator, out=np.zeros_like(numerator), where=denominator != 0)
    return quotient


class Optimizer(ABC):
    _shape: tuple[int, ...] | None = None

    def step(self, params: NDArray[np.floating[Any]], grad: ArrayLike) -> None:
        """Move `params` against `grad`."""
        slope = np.asarray(grad, np.float64)
        if not isinstance(params, np.ndarray) or params.dtype.kind != "f":
            raise TypeError("params must be a NumPy array of floats, since it is changed in place")
        if slope.shape != params.shape:
            raise ValueError(f"grad has shape {slope.shape}, but params has {params.shape}")
        if self._shape not in (None, params.shape):
            raise ValueError(f"this optimizer holds the state of shape {self._shape}: use one optimizer per array")
        self._shape = params.shape
        params -= self._descent(slope)

    @abstractmethod
    def _descent(self, grad: Floats) -> Floats:
        """Take `grad` into the state, and return what to subtract."""


class AdaGrad(Optimizer):
    """g2 = decay·g2 + g², v -= eta·g/√g2. A decay below 1 keeps the steps from dying out."""

    def __init__(self, eta: float, decay: float = 1.0) -> None:
        _require(0, math.inf, high_allowed=False, eta=eta)
        _require(0, 1, high_allowed=True, decay=decay)
        self.eta, self.decay = eta, decay
        self.g2: Floats = np.zeros(())

    def _descent(self, grad: Floats) -> Floats:
        self.g2 = self.decay * self.g2 + grad * grad
        return self.eta * _divide(grad, np.sqrt(self.g2))


class PidGains(NamedTuple):
    """θ = θ₀ + proportional·e + integral·Σe + derivative·v, with e = -g and v = β·v + (1-β)·(e - previous e)."""

    proportional: float
    integral: float
    derivative: float
    beta: float


class AggMoSettings(NamedTuple):
    """Aggregated momentum: each buffer follows v = beta·v - g, and θ gains the mean of rate·v."""

    betas: tuple[float, float]
    rates: tuple[float, float]


class QHM(Optimizer):
    """m = β·m + (1-β)·g, θ -= lr·((1-ν)·g + ν·m)."""

    def __init__(self, lr: float, nu: float = 0.7, beta: float = 0.999) -> None:
        _require(0, math.inf, high_allowed=False, lr=lr)
        _require(0, 1, high_allowed=True, nu=nu)
        _require(0, 1, high_allowed=False, beta=beta)
        self.lr, self.nu, self.beta = lr, nu, beta
        self.m: Floats = np.zeros(())

    def _descent(self, grad: Floats) -> Floats:
        self.m = self.beta * self.m + (1 - self.beta) * grad
        return self.lr * ((1 - self.nu) * grad + self.nu * self.m)

    def as_pid(self) -> PidGains:
        """Return the PID controller with the same iterates.

        With h = β/(1-β), the sum of all m is Σg - h·m, and m is g + h·v. Put both into the sum of the steps.
        """
        horizon = self.beta / (1 - self.beta)
        return PidGains(-self.lr * self.nu * horizon, self.lr, self.lr * self.nu * horizon**2, self.beta)

    def as_aggmo(self) -> AggMoSettings:
        """Return the two-buffer AggMo with the same iterates: one buffer is -g, and the other is -m/(1-β)."""
        return AggMoSettings((0, self.beta), (2 * self.lr * (1 - self.nu), 2 * self.lr * self.nu * (1 - self.beta)))


class QHAdam(Optimizer):
    """θ -= lr·((1-ν1)·g + ν1·m') / (√((1-ν2)·g² + ν2·s') + ε), with m' and s' the bias-corrected averages."""

    def __init__(
        self,
        lr: float,
        nu1: float = 0.7,
        nu2: float = 1.0,
        beta1: float = 0.999,
        beta2: float = 0.999,
        eps: float = 1e-8,
    ) -> None:
        _require(0, math.inf, high_allowed=False, lr=lr, eps=eps)
        _require(0, 1, high_allowed=True, nu1=nu1, nu2=nu2)
        _require(0, 1, high_allowed=False, beta1=beta1, beta2=beta2)
        self.lr, self.nu1, self.nu2, self.beta1, self.beta2, self.eps = lr, nu1, nu2, beta1, beta2, eps
        self.m: Floats = np.zeros(())
        self.s: Floats = np.zeros(())
        self.steps = 0

    def _descent(self, grad: Floats) -> Floats:
        self.steps += 1
        square = grad * grad
        self.m = self.beta1 * self.m + (1 - self.beta1) * grad
        self.s = self.beta2 * self.s + (1 - self.beta2) * square
        direction = (1 - self.nu1) * grad + self.nu1 * self.m / (1 - self.beta1**self.steps)
        spread = (1 - self.nu2) * square + self.nu2 * self.s / (1 - self.beta2**self.steps)
        return self.lr * _divide(direction, np.sqrt(spread) + self.eps)


def damped_rate(lr: float, beta: float) -> float:
    """Return QHM's rate for a rate tuned with undamped momentum, m = β·m + g, as PyTorch's SGD has it."""
    _require(0, 1, high_allowed=False, beta=beta)
    return lr / (1 - beta)


def sgd(lr: float) -> QHM:
    return QHM(lr, nu=0, beta=0)


def momentum(lr: float, beta: float = 0.9) -> QHM:
    return QHM(lr, nu=1, beta=beta)


def nesterov(lr: float, beta: float = 0.9) -> QHM:
    return QHM(lr, nu=beta, beta=beta)


def adam(lr: float, beta1: float = 0.9, beta2: float = 0.999, eps: float = 1e-8) -> QHAdam:
    return QHAdam(lr, 1, 1, beta1, beta2, eps)


def rmsprop(lr: float, beta2: float = 0.999, eps: float = 1e-8) -> QHAdam:
    """Return RMSProp, with Adam's bias correction added."""
    return QHAdam(lr, 0, 1, 0, beta2, eps)


def nadam(lr: float, beta1: float = 0.9, beta2: float = 0.999, eps: float = 1e-8) -> QHAdam:
    """Return NAdam, up to bias correction: the fresh gradient's share is not corrected."""
    return QHAdam(lr, beta1, 1, beta1, beta2, eps)
