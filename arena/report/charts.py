"""What a plot shows, as plain data. plots.py makes charts from runs, and drawing.py draws them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple


class Point(NamedTuple):
    """A figure with its interval. An infinite one is drawn at the edge."""

    x: float
    y: float
    low: float
    high: float


@dataclass(frozen=True)
class ChartLine:
    label: str
    points: Sequence[Point]
    star: tuple[Point, str] | None = None
    """The best point, and its name."""
    joined: bool = True


@dataclass(frozen=True)
class LinePanel:
    x_label: str
    y_label: str
    lines: Sequence[ChartLine]
    ticks: Mapping[float, str] = field(default_factory=dict)
    """The names of places on the x axis, where they are not plain numbers."""
    levels: Mapping[float, str] = field(default_factory=lambda: {0: ""})
    """Horizontal rules, and their names."""
    marked: bool = True
    """Whether each point is a measurement of its own, and gets a dot."""
    settles: bool = False
    """Whether the first intervals are so wide that the y axis should ignore them."""


@dataclass(frozen=True)
class RankingPanel:
    """A row for each player. The points' `x` is unused."""

    label: str
    rows: Sequence[tuple[str, Point]]


@dataclass(frozen=True)
class Chart:
    """One plot. Figures on different scales are in different panels."""

    key: str
    """The title in English, by which `Results.plots` offers it."""
    title: str
    panels: Sequence[LinePanel | RankingPanel]
    note: str = ""
