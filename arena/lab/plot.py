"""An experiment's plot: strength, beside the held-out figure that went with it."""

from pathlib import Path

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import EngFormatter, NullFormatter

from arena.report.drawing import COLOURS, GREY, HEIGHT_IN, WIDTH_IN, styled


def draw(title: str, checkpoints: pd.DataFrame, matches: pd.DataFrame, trials: pd.DataFrame, path: Path) -> None:
    colours = {arm: COLOURS[index % len(COLOURS)] for index, arm in enumerate(checkpoints["arm"].unique())}
    curves = checkpoints["snapshot"].nunique() > 2
    with styled():
        figure = Figure(figsize=(WIDTH_IN, HEIGHT_IN), layout="constrained")
        figure.suptitle(title)
        left, right = figure.subplots(1, 2)
        _strength(left, matches[~matches["fresh"]], colours, curves)
        if trials.empty:
            _entropy(right, checkpoints, colours, curves)
        else:
            _rates(right, trials, colours)
        figure.savefig(path, dpi=100)


def _logarithmic(axes: Axes, label: str) -> None:
    axes.set(xscale="log", xlabel=label)
    axes.xaxis.set_major_formatter(EngFormatter(sep=""))
    axes.xaxis.set_minor_formatter(NullFormatter())


def _strength(axes: Axes, matches: pd.DataFrame, colours: dict[str, str], curves: bool) -> None:
    times = matches["time"].unique().tolist()
    # A clean sweep has no finite R to draw; the table has it.
    matches = matches[(matches["wins"] > 0) & (matches["losses"] > 0)]
    for (arm, time), rows in matches.groupby(["arm", "time"], sort=False):
        place, colour = list(colours).index(str(arm)), colours[str(arm)]
        axes.errorbar(
            rows["positions"] * 1.04**place if curves else [place + 0.15 * (times.index(time) - (len(times) - 1) / 2)],
            rows["elo"],
            [rows["elo"] - rows["elo_low"], rows["elo_high"] - rows["elo"]],
            color=colour,
            marker="osD^"[times.index(time) % 4],
            capsize=3,
            label=f"{arm} at {time}",
        )
    axes.axhline(0, color=GREY, linewidth=1)
    axes.set_ylabel("Elo against the start, with 95% interval")
    if curves:
        _logarithmic(axes, "Positions learned")
    else:
        axes.set(xticks=range(len(colours)), xticklabels=list(colours), xlim=(-0.5, len(colours) - 0.5))
    if not matches.empty and (curves or len(times) > 1):
        axes.legend()


def _entropy(axes: Axes, checkpoints: pd.DataFrame, colours: dict[str, str], curves: bool) -> None:
    for place, (arm, rows) in enumerate(checkpoints.groupby("arm", sort=False)):
        change = rows["result_entropy"].iloc[1:] - rows["result_entropy"].iloc[0]
        if curves:
            axes.plot(rows["positions"].iloc[1:], change, color=colours[str(arm)], marker="o")
        else:
            axes.bar(place, change, 0.5, color=colours[str(arm)])
    axes.axhline(0, color=GREY, linewidth=1)
    axes.set_ylabel("Held-out cross-entropy against results,\nless the start's")
    if curves:
        _logarithmic(axes, "Positions learned")
    else:
        axes.set(xticks=range(len(colours)), xticklabels=list(colours))


def _rates(axes: Axes, trials: pd.DataFrame, colours: dict[str, str]) -> None:
    for arm, rows in trials.groupby("arm", sort=False):
        axes.plot(rows["rate"], rows["loss"], color=colours[str(arm)], marker="o", label=str(arm))
    _logarithmic(axes, "Rate")
    axes.set_ylabel("Final loss on the tuning set")
    # A rate that blows up would flatten the rest, so its line may leave the plot.
    least = trials["loss"].min()
    if reach := trials["loss"].quantile(0.75) - least:
        axes.set_ylim(least - reach / 4, least + 3 * reach)
    axes.legend()
