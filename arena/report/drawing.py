"""Draws charts with matplotlib, at any width. Nothing here touches pyplot or leaves matplotlib's settings changed."""

import base64
import html
import io
import warnings
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from itertools import cycle
from typing import Any

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator
from rich.cells import cell_len

from arena.report.charts import Chart, ChartLine, LinePanel, Point, RankingPanel
from arena.report.plain import printable, wrapped

COLOURS = ("#0b62a4", "#d55e00", "#009e73", "#a8559a", "#c99400", "#4aa8d8", "#7a5230", "#555555")
GREY = "#6b7280"
WIDTH_IN, HEIGHT_IN = 9.6, 3.5
PHONE_WIDTH_IN = 3.7
_CELL_IN, _LINE_IN = 0.078, 0.17
"""The room that a narrow letter and a line of text take."""
_MOST_MARKERS = 60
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


class NotebookFigure(Figure):
    """A matplotlib figure that a notebook shows by itself, also where pyplot was never imported."""

    def _repr_png_(self) -> bytes:
        return as_image(self, "png", dpi=100)


class PlotsByTitle(dict[str, NotebookFigure]):
    """Plots that a notebook shows one after another."""

    def _repr_html_(self) -> str:
        images = (base64.b64encode(plot._repr_png_()).decode() for plot in self.values())
        return "".join(
            f'<h4>{html.escape(title)}</h4><img src="data:image/png;base64,{image}">'
            for title, image in zip(self, images, strict=True)
        )


@contextmanager
def styled() -> Iterator[None]:
    with matplotlib.rc_context(), warnings.catch_warnings():
        import matplotlib_fontja  # noqa: F401 - registers IPAexGothic

        warnings.filterwarnings("ignore", "Glyph .* missing")
        matplotlib.rcParams.update(_STYLE)
        yield


def as_image(figure: Figure, format: str, *, dpi: int = 160, transparent: bool = False) -> bytes:
    """Return a plot as PNG or SVG. Letters are outlines, so a reader needs no Japanese font."""
    stream = io.BytesIO()
    undated = dict.fromkeys(["Creator", "Date", "Format", "Type"]) if format == "svg" else None
    with styled():
        figure.savefig(stream, format=format, dpi=dpi, transparent=transparent, metadata=undated)
    return stream.getvalue()


def draw(chart: Chart, width_in: float = WIDTH_IN) -> NotebookFigure:
    """Draw a chart's panels one below another, or three abreast when they are many.

    Margins are counted from the texts, because a layout engine would draw everything twice.
    """
    abreast = 3 if len(chart.panels) > 4 and width_in > 2 * PHONE_WIDTH_IN else 1
    cell_in, top_in, places = width_in / abreast, 0.0, []
    plot_in = min(HEIGHT_IN - 0.6, 0.65 * cell_in) if len(chart.panels) <= 4 else 1.5
    with styled():
        figure = NotebookFigure()
        for first in range(0, len(chart.panels), abreast):
            panels = chart.panels[first : first + abreast]
            row = [figure.add_axes((0, 0, 1, 1)) for _panel in panels]
            margins = [
                _ranking(axes, panel, cell_in)
                if isinstance(panel, RankingPanel)
                else _lines(axes, panel, cell_in, plot_in)
                for axes, panel in zip(row, panels, strict=True)
            ]
            left, above, inside, below = map(max, zip(*margins, strict=True))
            for column, axes in enumerate(row):
                places.append((axes, column * cell_in + left, top_in + above + inside, cell_in - left - 0.2, inside))
            top_in += above + inside + below
        figure.set_size_inches(width_in, top_in)
        for axes, left, bottom, width, height in places:
            axes.set_position((left / width_in, 1 - bottom / top_in, width / width_in, height / top_in))
    return figure


def _lines(axes: Axes, panel: LinePanel, width_in: float, height_in: float) -> tuple[float, float, float, float]:
    """Draw a panel, and return the inches that it takes to the left of, above, inside and below its axes."""
    axes.set_ylabel(y_label := _fitted(panel.y_label, height_in + 0.3))
    settled = [point for line in panel.lines for point in line.points[len(line.points) // 8 * panel.settles :]]
    starred = len(panel.lines) <= 4 and any(line.star for line in panel.lines)
    axes.set_ylim(*_span(settled, list(panel.levels), headroom=2.5 if starred or any(panel.levels.values()) else 1))
    numbers = axes.yaxis.get_major_formatter().format_ticks(list(axes.get_yticks()))
    left_in = 0.2 + 0.09 * max(map(len, numbers)) + _height(y_label)
    room_in = width_in - left_in - 0.2
    axes.set_xlabel(x_label := _fitted(panel.x_label, room_in))
    for level, name in panel.levels.items():
        axes.axhline(level, color=GREY, linewidth=0.8, linestyle="--" if name else "-")
        if name:
            axes.annotate(name, (0, level), (6, 4), ("axes fraction", "data"), "offset points", color=GREY)
    for line, colour in zip(panel.lines, cycle(COLOURS)):
        _line(axes, line, colour, shade=0.14 if len(panel.lines) <= 3 else 0.06, marked=panel.marked)
    for line, colour in zip(panel.lines, cycle(COLOURS)):
        if line.star and starred:
            _name_star(axes, *line.star, colour, room_in)
    below_in = 0.2 + _ticks(axes, panel, room_in) + _height(x_label)
    return left_in, 0.12 + _legend(axes, [line.label for line in panel.lines], room_in), height_in, below_in


def _line(axes: Axes, line: ChartLine, colour: str, *, shade: float, marked: bool) -> None:
    bottom, top = axes.get_ylim()
    x, *figures = np.array(line.points, float).reshape(-1, 4).T
    y, low, high = (np.nan_to_num(values, nan=np.nan, posinf=top, neginf=bottom) for values in figures)
    if line.joined:
        axes.fill_between(x, low, high, color=colour, alpha=shade, linewidth=0)
        marker = "o" if marked and len(x) <= _MOST_MARKERS else ""
        axes.plot(x, y, color=colour, marker=marker, markersize=3.5, linewidth=1.5, label="line")
    else:
        axes.vlines(x, low, high, colour, linewidth=1.5, zorder=5)
        axes.plot(x, y, "D", color=colour, markersize=5, zorder=5, label="line")
    for end, marker in ((np.inf, "^"), (-np.inf, "v")):
        if (beyond := figures[0] == end).any():
            axes.plot(x[beyond], y[beyond], marker, color=colour, clip_on=False)
    if line.star:
        star = line.star[0]
        place = star.x, np.clip(star.y, bottom, top)
        axes.plot(*place, "*", color=colour, markersize=15, markeredgecolor="white", zorder=4, clip_on=False)


def _name_star(axes: Axes, star: Point, name: str, colour: str, room_in: float) -> None:
    (left, right), (bottom, top) = axes.get_xlim(), axes.get_ylim()
    text = _fitted(name, room_in / 2)
    at_the_top = star.high + (top - bottom) * _height(text) / 2.2 > top
    axes.annotate(
        text,
        (star.x, min(star.y, top) if at_the_top else star.high),
        (0, -10 if at_the_top else 4),
        textcoords="offset points",
        ha=("left", "center", "right")[int(3 * (star.x - left) / (right - left))],
        va="top" if at_the_top else "bottom",
        color=colour,
        annotation_clip=False,
    )


def _ticks(axes: Axes, panel: LinePanel, room_in: float) -> float:
    """Mark the x axis with as many names or numbers as fit, and return their height."""
    if panel.ticks:
        shown = _spaced({x: _fitted(name, 1.1) for x, name in panel.ticks.items()}, room_in / np.ptp(axes.get_xlim()))
        axes.set_xticks(list(shown), list(shown.values()))
        return max(map(_height, shown.values()))
    places = [point.x for line in panel.lines for point in line.points]
    whole = all(float(x).is_integer() for x in places)
    tick_in = _CELL_IN * (len(f"{max(map(abs, places), default=0):,.0f}") + (3 if whole else 6))
    axes.xaxis.set_major_locator(MaxNLocator(min(20, int(room_in / tick_in)), integer=whole, steps=[1, 2, 5, 10]))
    axes.xaxis.set_major_formatter("{x:,.10g}")
    return _LINE_IN


def _spaced(names: Mapping[float, str], inches_a_unit: float) -> dict[float, str]:
    """Keep the names that do not run into each other, from the last, which is often the odd one."""
    gap_in = _CELL_IN * (2 + max(cell_len(line) for name in names.values() for line in name.split("\n")))
    kept: dict[float, str] = {}
    for x in sorted(names, reverse=True):
        if not kept or (min(kept) - x) * inches_a_unit >= gap_in:
            kept[x] = names[x]
    return dict(reversed(kept.items()))


def _legend(axes: Axes, labels: Sequence[str], room_in: float) -> float:
    """Name the lines above the axes, and return the height that this takes."""
    if not any(labels):
        return 0
    texts = [_fitted(label, room_in - 0.4) for label in labels]
    columns = max(1, int(room_in / (0.65 + _CELL_IN * max(map(cell_len, labels)))))
    handles = axes.get_legend_handles_labels()[0]
    place: dict[str, Any] = {"loc": "lower left", "bbox_to_anchor": (0, 1), "borderpad": 0}
    legend = axes.legend(handles, ["line"] * len(texts), ncols=columns, **place)
    # Set afterwards, because matplotlib hides an entry whose text begins with an underscore.
    for entry, text in zip(legend.get_texts(), texts, strict=True):
        entry.set_text(text)
    return sum(_height(text) + 0.04 for text in texts[::columns])


def _ranking(axes: Axes, panel: RankingPanel, width_in: float) -> tuple[float, float, float, float]:
    """Draw a panel, and return its margins as `_lines` does."""
    names = [_fitted(name, 0.4 * width_in) for name, _ in panel.rows]
    left_in = 0.25 + _CELL_IN * max(cell_len(line) for name in names for line in name.split("\n"))
    axes.set_xlabel(label := _fitted(panel.label, width_in - left_in - 0.2))
    left, right = _span([point for _, point in panel.rows], [0], headroom=1)
    _, y, low, high = np.array([point for _, point in panel.rows], float).T
    heights = np.array([_height(name) + 0.13 for name in names])
    rows = heights.cumsum() - heights / 2
    axes.axvline(0, color=GREY, linewidth=0.8)
    axes.hlines(rows, low.clip(left, right), high.clip(left, right), COLOURS[0], linewidth=5, alpha=0.25)
    for marker, chosen in (("o", np.isfinite(y)), (">", y == np.inf), ("<", y == -np.inf)):
        if chosen.any():
            axes.plot(y[chosen].clip(left, right), rows[chosen], marker, color=COLOURS[0], clip_on=False)
    axes.set_yticks(rows, names)
    axes.xaxis.set_major_locator(MaxNLocator(int((width_in - left_in) / 0.6), steps=[1, 2, 5, 10]))
    axes.set(xlim=(left, right), ylim=(heights.sum(), 0))
    return left_in, 0.12, heights.sum(), 0.2 + _LINE_IN + _height(label)


def _span(points: Sequence[Point], levels: Sequence[float], *, headroom: float) -> tuple[float, float]:
    """Return limits that hold the levels and every finite figure, with more room on a side that has an infinite one."""
    values = np.array([*levels, *(value for point in points for value in point[1:])], float)
    finite = values[np.isfinite(values)] if np.isfinite(values).any() else np.zeros(1)
    low, high = finite.min(), finite.max()
    room = 0.06 * (high - low) or 1
    return low - room * (4 if (values < low).any() else 1), high + room * (4 if (values > high).any() else headroom)


def _fitted(text: str, width_in: float) -> str:
    """Wrap a name and never cut it, since any part may be what tells it from another."""
    return "\n".join(wrapped(" ".join(printable(text).split()), max(8, int(width_in / _CELL_IN))))


def _height(text: str) -> float:
    return _LINE_IN * (text.count("\n") + 1)
