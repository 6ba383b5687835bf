"""The style, axes and legends that plots share. Nothing here touches pyplot or leaves matplotlib's settings changed."""

import io
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import cycle
from typing import Any

import matplotlib
import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from arena.report.curves import Curves
from arena.report.plain import printable
from arena.report.run import FIGURES

COLOURS = ("#0b62a4", "#d55e00", "#009e73", "#a8559a", "#c99400", "#4aa8d8", "#7a5230", "#555555")
GREY = "#6b7280"
LONGEST_NAME = 40
WIDTH_IN, HEIGHT_IN = 9.6, 3.5
_STYLE: dict[Any, Any] = {
    "font.family": ["DejaVu Sans", "IPAexGothic"],
    "font.size": 9,
    "text.parse_math": False,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.edgecolor": GREY,
    "axes.grid": True,
    "axes.axisbelow": True,
    "grid.color": "#eceef1",
    "legend.frameon": False,
    "svg.hashsalt": "arena",
    "svg.fonttype": "path",
}


def as_svg(figure: Figure) -> bytes:
    """Return a plot with its letters as outlines, so that a reader needs no Japanese font."""
    stream = io.BytesIO()
    with styled():
        figure.savefig(stream, format="svg", metadata=dict.fromkeys(["Creator", "Date", "Format", "Type"]))
    return stream.getvalue()


@contextmanager
def styled() -> Iterator[None]:
    with matplotlib.rc_context(), warnings.catch_warnings():
        import matplotlib_fontja  # noqa: F401 - registers IPAexGothic

        warnings.filterwarnings("ignore", "Glyph .* missing")
        matplotlib.rcParams.update(_STYLE)
        yield


def blank(x_label: str, y_label: str, height_in: float = HEIGHT_IN) -> tuple[Figure, Axes]:
    """Return empty axes. The margins are fixed, because a layout engine would draw everything twice."""
    figure = Figure((WIDTH_IN, height_in))
    figure.subplots_adjust(left=0.075, right=0.975, bottom=0.5 / height_in, top=1 - 0.12 / height_in)
    axes = figure.add_subplot(xlabel=x_label, ylabel=y_label)
    return figure, axes


def span(shown: pd.DataFrame) -> tuple[float, float]:
    """Return limits that hold zero and every finite figure, with more room on a side that has an infinite one."""
    values = np.append(shown.to_numpy(float), 0)
    low, high = values[np.isfinite(values)].min(), values[np.isfinite(values)].max()
    room = max(0.06 * (high - low), 5)
    return low - room * (4 if values.min() < low else 1), high + room * (4 if values.max() > high else 1.5)


def elo_axis(axes: Axes, drawn: Curves, shown: pd.DataFrame) -> Curves:
    """Scale the axis, mark unbeaten and winless points at its edge, and return curves without infinite figures."""
    low, high = span(shown)
    axes.set_ylim(low, high)
    axes.axhline(0, color=GREY, linewidth=0.8)
    for curve, colour in zip(drawn.values(), cycle(COLOURS)):
        for end, edge, marker in ((np.inf, high, "^"), (-np.inf, low, "v")):
            if len(x := curve["x"][curve["elo"] == end]):
                axes.plot(x, [edge] * len(x), marker, color=colour, clip_on=False)
    edges = {name: {np.inf: high, -np.inf: low} for name in FIGURES}
    return {legend: curve.replace(edges) for legend, curve in drawn.items()}


def band(axes: Axes, curve: pd.DataFrame, colour: str, marker: str = "", *, alone: bool = True) -> None:
    alpha = 0.14 if alone else 0.06
    axes.fill_between(curve["x"], curve["elo_low"], curve["elo_high"], color=colour, alpha=alpha, linewidth=0)
    axes.plot(curve["x"], curve["elo"], color=colour, marker=marker, markersize=3.5, linewidth=1.5, label="curve")


def name_ticks(axes: Axes, drawn: Curves) -> None:
    """Name the places on the x axis where the curves agree on the names, and otherwise count them."""
    names = pd.concat(drawn.values())[["x", "name"]].drop_duplicates().sort_values("x")
    if names["x"].duplicated().any():
        axes.xaxis.set_major_locator(MaxNLocator(integer=True))
        return
    texts = [short(name, 20) for name in names["name"]]
    room = min(21, 110 // (2 + max(len(text.encode()) for text in texts)))
    step = next(step for step in (1, 2, 5, 10, 20, 50, 100, len(texts)) if len(texts) <= step * room)
    axes.set_xticks(names["x"][::step], texts[::step])


def count_ticks(axes: Axes) -> None:
    axes.set_xlim(left=0)
    axes.xaxis.set_major_locator(MaxNLocator(integer=True, steps=[1, 2, 5, 10]))
    axes.xaxis.set_major_formatter("{x:,.0f}")


def add_legend(figure: Figure, axes: Axes, drawn: Curves) -> None:
    """Name the curves above the axes, which keep their size."""
    names = [short(name, 2 * LONGEST_NAME) for name in drawn][: len(COLOURS)]
    columns = max(1, 125 // (8 + max(len(name.encode()) for name in names)))
    before = figure.get_figheight()
    after = before + 0.22 * -(-len(names) // columns)
    figure.set_figheight(after)
    figure.subplots_adjust(
        bottom=figure.subplotpars.bottom * before / after, top=figure.subplotpars.top * before / after
    )
    lines = axes.get_legend_handles_labels()[0][: len(names)]
    legend = figure.legend(lines, ["curve"] * len(names), loc="upper left", bbox_to_anchor=(0.065, 1), ncols=columns)
    # Set afterwards, because matplotlib hides an entry whose text begins with an underscore.
    for text, name in zip(legend.get_texts(), names, strict=True):
        text.set_text(name)


def short(name: str, longest: int = LONGEST_NAME) -> str:
    name = " ".join(printable(name).split())
    return name if len(name) <= longest else f"…{name[1 - longest :]}"
