"""Draws a report's plots."""

from collections.abc import Sequence
from itertools import cycle

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from arena.report import curves
from arena.report.curves import Curves
from arena.report.drawing import (
    COLOURS,
    GREY,
    add_legend,
    band,
    blank,
    count_ticks,
    elo_axis,
    name_ticks,
    short,
    span,
    styled,
)
from arena.report.run import FIGURES, Run

MOST_ROWS = 20
ELO_AXIS = "Elo against the baseline, 95% interval"


def draw_plots(runs: Sequence[Run]) -> dict[str, Figure]:
    drawn = {}
    with styled():
        if snapshots := curves.by_snapshot(runs):
            drawn["Strength by snapshot"] = _by_snapshot(snapshots)
        if len(players := curves.by_player(runs)) > 1:
            drawn["Strength by player"] = _by_player(players.head(MOST_ROWS))
        if times := curves.by_time(runs):
            drawn["Strength by time control"] = _by_time(times)
        if ratios := curves.sprt_ratios(runs):
            drawn["The SPRT as games accumulate"] = _sprt(ratios)
        if estimates := curves.by_games(runs):
            drawn["The estimate as games accumulate"] = _by_games(estimates)
    return drawn


def _by_snapshot(drawn: Curves) -> Figure:
    figure, axes = blank("Snapshot, in training order", ELO_AXIS)
    clipped = elo_axis(axes, drawn, pd.concat(drawn.values())[FIGURES])
    for curve, colour in zip(clipped.values(), cycle(COLOURS)):
        band(axes, curve, colour, marker="o" if len(curve) <= 60 else "", alone=len(drawn) <= 3)
        peak = curve[curve["peak"]].iloc[0]
        axes.plot(peak["x"], peak["elo"], "*", color=colour, markersize=15, markeredgecolor="white", zorder=4)
        if len(drawn) <= 3:
            left, right = axes.get_xlim()
            axes.annotate(
                short(peak["player"]),
                (peak["x"], peak["elo_high"]),
                (0, 5),
                textcoords="offset points",
                ha=("left", "center", "center", "center", "right")[int(5 * (peak["x"] - left) / (right - left))],
                color=colour,
                annotation_clip=False,
            )
    name_ticks(axes, drawn)
    add_legend(figure, axes, drawn)
    return figure


def _by_player(players: pd.DataFrame) -> Figure:
    figure, axes = blank(ELO_AXIS, "", height_in=0.9 + 0.3 * len(players))
    low, high = span(players[FIGURES])
    rows = np.arange(len(players))
    clipped = players[FIGURES].clip(low, high)
    axes.axvline(0, color=GREY, linewidth=0.8)
    axes.hlines(rows, clipped["elo_low"], clipped["elo_high"], COLOURS[0], linewidth=5, alpha=0.25)
    markers = np.select([players["elo"] == np.inf, players["elo"] == -np.inf], [">", "<"], "o")
    for marker, its in clipped.assign(row=rows).groupby(markers):
        axes.plot(its["elo"], its["row"], str(marker), color=COLOURS[0], clip_on=False)
    axes.set_yticks(rows, list(map(short, players["name"])))
    axes.set(xlim=(low, high), ylim=(len(players) - 0.5, -0.5))
    figure.subplots_adjust(left=min(0.45, 0.03 + 0.011 * max(len(short(name).encode()) for name in players["name"])))
    return figure


def _by_time(drawn: Curves) -> Figure:
    figure, axes = blank("Time control", ELO_AXIS)
    clipped = elo_axis(axes, drawn, pd.concat(drawn.values())[FIGURES])
    for place, (curve, colour) in enumerate(zip(clipped.values(), cycle(COLOURS))):
        x = curve["x"] + 0.02 * (place - (len(drawn) - 1) / 2)
        axes.vlines(x, curve["elo_low"], curve["elo_high"], colour, linewidth=3, alpha=0.3)
        axes.plot(x, curve["elo"], "o-", color=colour, markersize=4, label="curve")
    name_ticks(axes, drawn)
    add_legend(figure, axes, drawn)
    return figure


def _by_games(drawn: Curves) -> Figure:
    figure, axes = blank("Games", ELO_AXIS, height_in=3.1)
    # The first few games have intervals so wide that they would flatten the rest.
    settled = pd.concat(curve.iloc[len(curve) // 8 :] for curve in drawn.values())
    for curve, colour in zip(elo_axis(axes, drawn, settled[FIGURES]).values(), cycle(COLOURS)):
        band(axes, curve, colour)
    count_ticks(axes)
    add_legend(figure, axes, drawn)
    return figure


def _sprt(drawn: Curves) -> Figure:
    figure, axes = blank("Games", "Log-likelihood ratio")
    for curve, colour in zip(drawn.values(), cycle(COLOURS)):
        axes.plot(curve["x"], curve["llr"], color=colour, label="curve")
    bounds = pd.concat(drawn.values())
    for column, text in (("upper", "accept H1"), ("lower", "accept H0")):
        for bound in bounds[column].unique():
            axes.axhline(bound, color=GREY, linestyle="--", linewidth=1)
            axes.annotate(f"{text} at {bound:.2f}", (0, bound), (6, 4), textcoords="offset points", color=GREY)
    axes.margins(y=0.12)
    count_ticks(axes)
    add_legend(figure, axes, drawn)
    return figure
