"""An experiment's file: arms that are trained from one start, and then played against it."""

from pathlib import Path
from typing import Annotated, Any

from pydantic import Field, PositiveFloat, PositiveInt, field_validator, model_validator

from arena.config.paths import absolute
from arena.config.schema import Table
from arena.config.time_control import parse_time_control
from arena.config.toml_errors import Document
from arena.lab.settings import Training
from arena.lab.snapshots import MATERIAL

Games = Annotated[
    dict[str, Annotated[int, Field(ge=2, le=8000)]],  # two for each opening in half of the bundled book
    Field(description="How many games to play under each time token."),
]


class Arm(Training):
    teacher_depth: int = Field(default=1, ge=1, le=32)
    teacher_positions: int = Field(default=200_000, ge=1000, le=10**9)
    rates: list[PositiveFloat] = Field(default_factory=list, max_length=100)
    """Each is tried in place of `rate`, and the one that ends with the least loss on the tuning set plays."""
    snapshots: list[PositiveInt] = Field(default_factory=list, max_length=1000)
    """Counts of positions after which a snapshot is written and played, besides `final`."""


class Experiment(Table):
    title: str
    question: str = ""
    start: str = MATERIAL
    """The evaluation that makes the teacher files, that every arm starts from, and that every snapshot plays."""
    games: Games = Field(min_length=1)
    fresh_games: Games = Field(default_factory=dict)
    """For the best snapshot once more, from openings that had no part in choosing it."""
    defaults: Arm = Field(default_factory=Arm)
    arms: dict[str, Arm] = Field(min_length=1, max_length=50)

    @model_validator(mode="before")
    @classmethod
    def _with_required_keys(cls, table: dict[str, Any]) -> dict[str, Any]:
        for key, example in (("title", 'title = "Mine"'), ("games", "games = { d1 = 1000 }"), ("arms", "[arms.one]")):
            if key not in map(str.casefold, table):
                raise ValueError(f"an experiment needs {key!r}, as in {example}")
        return table

    @field_validator("games", "fresh_games")
    @classmethod
    def _with_plain_tokens(cls, games: dict[str, int]) -> dict[str, int]:
        return {parse_time_control(time).token: count for time, count in games.items()}


def read_plan(path: Path) -> Experiment:
    """Return the plan with its defaults filled into every arm, and its start as an absolute path."""
    document = Document.read(path, fix="Name an experiment's file; docs/lab.md shows one.")
    plan, arms = document.parse(Experiment), {}
    for name, own in plan.arms.items():
        arm = arms[name] = plan.defaults.model_copy(update=own.model_dump(exclude_unset=True))
        try:
            arm.make_optimizer()
        except ValueError as error:
            raise document.error(("arms", name), str(error)) from None
        if max(arm.snapshots, default=0) >= (most := arm.teacher_positions * arm.epochs):
            raise document.error(("arms", name), f"training ends within {most:,} positions. Lower `snapshots`.")
        if arm.rates and arm.lam == "adaptive":
            raise document.error(("arms", name), "rates are compared by their loss, which needs a fixed lambda.")
    start = plan.start if plan.start == MATERIAL else str(absolute(plan.start, path.absolute().parent))
    return plan.model_copy(update={"arms": arms, "start": start})
