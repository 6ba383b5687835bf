"""What may be chosen about a training, on the command line and in an experiment's file alike."""

import inspect
from collections.abc import Callable
from typing import Any, Literal, Self, TypeVar

from pydantic import BaseModel, ConfigDict, Field, ValidationError, field_validator, model_validator

from arena.errors import InputError, suggest
from arena.lab import optimizers
from arena.lab.loss import ELMO_LAMBDA

OPTIMIZERS: dict[str, tuple[Callable[..., optimizers.Optimizer], float]] = {
    "adagrad": (optimizers.AdaGrad, 30),
    "sgd": (optimizers.sgd, 1000),
    "momentum": (optimizers.momentum, 1000),
    "nesterov": (optimizers.nesterov, 1000),
    "qhm": (optimizers.QHM, 1000),
    "adam": (optimizers.adam, 3),
    "rmsprop": (optimizers.rmsprop, 3),
    "nadam": (optimizers.nadam, 3),
    "qhadam": (optimizers.QHAdam, 3),
}
"""How to make each optimizer, and its default rate."""


class Strict(BaseModel):
    model_config = ConfigDict(frozen=True, allow_inf_nan=False)

    @model_validator(mode="before")
    @classmethod
    def _known_keys(cls, given: Any) -> Any:
        known = [field.alias or name for name, field in cls.model_fields.items()]
        for key in given if isinstance(given, dict) else ():
            if key not in known:
                raise ValueError(f"unknown key {key!r}. {suggest(key, known)}")
        return given


class Training(Strict):
    lam: float | Literal["adaptive"] = Field(ELMO_LAMBDA, alias="lambda")
    optimizer: str = "adagrad"
    rate: float | None = Field(None, gt=0)
    options: dict[str, float] = {}
    """The optimizer's other arguments, such as `decay` or `nu`."""
    batch: int = Field(1000, ge=1)
    epochs: int = Field(1, ge=1)
    every: int | None = Field(None, ge=1)
    """Positions between snapshots; by default, a tenth of the whole."""
    seed: int = Field(0, ge=0)

    @field_validator("lam", mode="plain")
    @classmethod
    def _share_or_adaptive(cls, given: Any) -> float | str:
        if str(given).lower() == "adaptive":
            return "adaptive"
        try:
            if 0 <= float(given) <= 1:
                return float(given)
        except (TypeError, ValueError):
            pass
        raise ValueError(f"must be a number from 0 to 1, or 'adaptive', not {given!r}")

    @model_validator(mode="after")
    def _optimizer_can_be_made(self) -> Self:
        self.make_optimizer()
        return self

    def make_optimizer(self) -> optimizers.Optimizer:
        if self.optimizer.lower() not in OPTIMIZERS:
            raise ValueError(f"there is no optimizer {self.optimizer!r}. {suggest(self.optimizer, OPTIMIZERS)}")
        make, default_rate = OPTIMIZERS[self.optimizer.lower()]
        _, *known = inspect.signature(make).parameters
        for name in self.options.keys() - known:
            raise ValueError(f"{self.optimizer} has no option {name!r}. {suggest(name, known)}")
        return make(self.rate or default_rate, **self.options)


Model = TypeVar("Model", bound=Strict)


def validated(model: type[Model], given: dict[str, Any], source: str) -> Model:
    """Return the settings, or raise an InputError that names `source` and the first wrong key."""
    try:
        return model.model_validate(given)
    except ValidationError as error:
        first = error.errors()[0]
        parts = (source, ".".join(map(str, first["loc"])), first["msg"].removeprefix("Value error, "))
        raise InputError(": ".join(filter(None, parts))) from error
