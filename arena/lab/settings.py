"""What may be chosen about a training, on the command line and in an experiment's file alike."""

import inspect
from collections.abc import Callable
from contextlib import suppress
from typing import Any, Literal

from pydantic import Field, ValidationError, field_validator, model_validator

from arena.config.schema import Table
from arena.config.toml_errors import explain
from arena.errors import InputError, suggest
from arena.lab import optimizers
from arena.lab.loss import ELMO_LAMBDA

OPTIMIZERS: dict[str, tuple[Callable[..., optimizers.Optimizer], float]] = {
    "adagrad": (optimizers.AdaGrad, 30),
    "sgd": (optimizers.sgd, 3000),
    "momentum": (optimizers.momentum, 3000),
    "nesterov": (optimizers.nesterov, 3000),
    "qhm": (optimizers.QHM, 3000),
    "adam": (optimizers.adam, 10),
    "rmsprop": (optimizers.rmsprop, 10),
    "nadam": (optimizers.nadam, 10),
    "qhadam": (optimizers.QHAdam, 10),
}
"""How to make each optimizer, and its default rate."""


class Training(Table):
    lam: float | Literal["adaptive"] = ELMO_LAMBDA
    """Written `lambda`, which Python keeps for itself."""
    optimizer: str = "adagrad"
    rate: float | None = Field(default=None, gt=0)
    options: dict[str, float] = Field(default_factory=dict)
    """The optimizer's other arguments, such as `decay` or `nu`."""
    batch: int = Field(default=1000, ge=1)
    epochs: int = Field(default=1, ge=1, le=1_000_000)
    seed: int = Field(default=0, ge=0)

    @model_validator(mode="before")
    @classmethod
    def _with_lambda_renamed(cls, table: Any) -> Any:
        if not isinstance(table, dict):
            return table
        return {"lam" if key.casefold() == "lambda" else key: value for key, value in table.items()}

    @field_validator("lam", mode="before")
    @classmethod
    def _share_or_adaptive(cls, given: Any) -> float | str:
        if str(given).casefold() == "adaptive":
            return "adaptive"
        with suppress(TypeError, ValueError):
            if 0 <= float(given) <= 1:
                return float(given)
        raise ValueError(f"lambda must be a number from 0 to 1, or 'adaptive', not {given!r}")

    def make_optimizer(self) -> optimizers.Optimizer:
        """Return a new optimizer, or raise ValueError if its name or options are wrong."""
        if self.optimizer.casefold() not in OPTIMIZERS:
            raise ValueError(f"there is no optimizer {self.optimizer!r}. {suggest(self.optimizer, OPTIMIZERS)}")
        make, default_rate = OPTIMIZERS[self.optimizer.casefold()]
        _, *known = inspect.signature(make).parameters
        for name in self.options:
            if name not in known:
                raise ValueError(f"{self.optimizer} has no option {name!r}. {suggest(name, known)}")
        return make(self.rate or default_rate, **self.options)


def from_command_line(**given: Any) -> Training:
    try:
        settings = Training.model_validate(given, strict=False)
        settings.make_optimizer()
    except ValidationError as error:
        keys, cause = explain(error, given)
        raise InputError(cause if keys == ("lam",) else f"{' '.join(keys)}: {cause}") from None
    except ValueError as error:
        raise InputError(str(error)) from None
    return settings
