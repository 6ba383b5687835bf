"""Chooses a report's plots, and works out what they show."""

import math
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import accumulate
from typing import Any

import numpy as np
import pandas as pd
from rich.cells import cell_len

from arena.config.sweeps import number_in
from arena.config.time_control import parse_time_control
from arena.language import ENGLISH, N_, _, current, using
from arena.modes.base import Curve, Plot
from arena.records import PlayerState
from arena.report import wording
from arena.report.answer import Conclusion, conclusions, opponents_name
from arena.report.charts import Chart, ChartLine, LinePanel, Point, RankingPanel
from arena.report.document import records
from arena.report.pairings import count_pairs
from arena.report.players import OWN_TIMES
from arena.report.run import Run
from arena.report.runs import Runs
from arena.report.standings import FIGURES
from arena.stats.elo import estimate
from arena.stats.tally import Tally

MOST_LINES = 8
"""In a panel: there are as many colours."""
MOST_PANELS = 4
MOST_ROWS = 20
LONGEST_STAR = 24
STEPS = 80
FEWEST_STEPS = 5
MOVES_A_GAME = 60
"""Only for putting time controls in order."""

Panels = list[LinePanel | RankingPanel]


def charts(results: Runs, *, always: bool = False) -> list[Chart]:
    """Return the plots, with that of strength first. A match of two players has that one only if `always`."""
    found = [conclusion for run in results.runs for conclusion in conclusions(run)]
    rows = _strength_rows(results, found)
    made = [] if rows.empty else _of_strength(rows, always=always)
    made += _of_the_modes(results, found)
    if panels := _by_games(results, found):
        made.append(Chart(title := N_("The estimate as games accumulate"), _(title), panels))
    for run in results.runs:
        made = run.hide_paths(made)
    return made


def _of_strength(rows: pd.DataFrame, *, always: bool) -> list[Chart]:
    by_step, by_value = _by_step(rows), _by_value(rows)
    own: dict[str, Panels] = {
        N_("Strength by snapshot"): _panels(by_step, lambda _option: _("Training step")),
        N_("Strength by value"): _panels(by_value, lambda option: option),
        N_("Strength by player"): _by_player(rows[~rows["key"].isin({*by_step["key"], *by_value["key"]})], always),
        N_("Strength by time control"): _by_time(rows),
    }
    return [Chart(title, _(title), panels, _note(panels)) for title, panels in own.items() if panels]


def _strength_rows(results: Runs, found: Sequence[Conclusion]) -> pd.DataFrame:
    """Return every player's figure. Rows with the same `scale` are measured against the same opponents."""
    rows = []
    by_series = {(conclusion.run.name, conclusion.series): conclusion for conclusion in found}
    for run in results.runs:
        scales: dict[str, str] = {}
        for series, standings in run.standings.items():
            against = opponents_name(standings)
            zero = standings.roster.index[standings.roster["player"].isin(standings.zero)]
            scale = scales.setdefault(against, str((against, [_contrast(run, number) for number in zero])))
            starred, confirmed = [], {}
            if conclusion := by_series.get((run.name, series)):
                starred = [conclusion.best, conclusion.pick]
                if standings.estimates and conclusion.quoted:
                    confirmed = {conclusion.pick: conclusion.total(conclusion.quoted)}
            strengths = standings.strengths[~standings.strengths["superseded"] & ~standings.strengths["pool"]]
            order = list(dict.fromkeys([*starred, *strengths["player"]]))
            for number, row in zip(strengths.index, records(strengths), strict=True):
                added = {
                    "key": (run.name, number),
                    "prefix": results.prefix(run),
                    "scale": scale,
                    "against": against,
                    "identity": str((row["player"], against, _contrast(run, number, *zero))),
                    "games": run.played.get(number, 0),
                    "precedence": order.index(row["player"]),
                    "confirmed": confirmed.get(row["player"]),
                }
                rows.append(row | added)
    return pd.DataFrame(rows)


def _by_step(rows: pd.DataFrame) -> pd.DataFrame:
    """Place snapshots on a curve for each training run, time control and set of swept values."""
    placed = [
        row | {"x": row["step"], "axis": "", "curve": _curve_name(row, row["family"].partition("/")[0], None)}
        for row in records(rows[rows["step"].notna()])
    ]
    return _on_curves(placed)


def _by_value(rows: pd.DataFrame) -> pd.DataFrame:
    """Place the players of a sweep on a curve for each numeric option, along which nothing else changes."""
    placed = [
        row | {"x": x, "axis": option, "curve": _curve_name(row, row["player"].removesuffix(_values(row)), option)}
        for row in records(rows)
        for option, value in (row["swept"] or {}).items()
        if (x := number_in(value)) is not None
    ]
    return _on_curves(placed)


def _values(row: Mapping[Any, Any], without: str | None = None) -> str:
    return "".join(f"/{option}={value}" for option, value in (row["swept"] or {}).items() if option != without)


def _curve_name(row: Mapping[Any, Any], stem: str, along: str | None) -> str:
    return str(row["prefix"]) + _("{player} at {time}").format(player=stem + _values(row, along), time=row["time"])


def _on_curves(placed: list[dict[Any, Any]]) -> pd.DataFrame:
    rows = pd.DataFrame(placed, columns=None if placed else ["key", "axis", "scale", "curve", "series"])
    return rows[rows.duplicated(["axis", "curve", "series"], keep=False)]


def _panels(rows: pd.DataFrame, x_label: Callable[[str], str]) -> Panels:
    panels: Panels = []
    for (axis, _scale), its in rows.groupby(["axis", "scale"], sort=False):
        curves = [curve for _name, curve in its.groupby(["curve", "series"], sort=False)]
        curves.sort(key=lambda curve: curve["precedence"].min())
        for first in range(0, len(curves), MOST_LINES - 1)[:MOST_PANELS]:
            shown = curves[first : first + MOST_LINES - 1]
            lines = [*map(_line, shown), *_confirmations(pd.concat(shown))]
            ticks = {} if axis else _stems(pd.concat(shown))
            panels.append(LinePanel(x_label(str(axis)), _elo_axis(its["against"].iloc[0]), lines, ticks))
    return panels


def _line(curve: pd.DataFrame) -> ChartLine:
    top = curve.iloc[int(curve["precedence"].argmin())]
    points = [Point(*point) for point in curve.sort_values("x")[["x", *FIGURES]].to_numpy(float).tolist()]
    # The legend has the whole of a long name, which would hide the curve.
    own = f"{top['axis']}={top['swept'][top['axis']]}" if top["axis"] else top["stem"]
    name = top["player"] if cell_len(top["player"]) <= LONGEST_STAR else own
    return ChartLine(
        str(top["curve"]), points, (Point(*top[["x", *FIGURES]]), _marked(top.to_dict() | {"player": name}))
    )


def _confirmations(rows: pd.DataFrame) -> Iterator[ChartLine]:
    for row in records(rows[rows["confirmed"].notna()]):
        if not math.isnan((found := estimate(row["confirmed"])).elo):
            yield ChartLine(row["prefix"] + _("confirmation"), [Point(row["x"], *found[:3])], joined=False)


def _stems(rows: pd.DataFrame) -> dict[float, str]:
    """Name the steps, unless the names are those numbers, or the curves disagree on them."""
    named = rows[["x", "stem"]].drop_duplicates()
    plain = named["stem"].str.fullmatch("[0-9]+").all()
    return {} if plain or named["x"].duplicated().any() else dict(zip(named["x"], named["stem"], strict=True))


def _marked(row: Mapping[Any, Any]) -> str:
    playing = row["state"] == PlayerState.PLAYING or not row["current"]
    return str(row["player"]) if playing else f"{row['player']} ({wording.player_state(row['state'])})"


def _note(panels: Panels) -> str:
    if any(not line.joined for panel in panels if isinstance(panel, LinePanel) for line in panel.lines):
        return _(
            "The curve and its star are the search's estimates. The diamond is the confirmation, "
            "which is the figure to quote."
        )
    return ""


def _elo_axis(against: str) -> str:
    return _("Elo against {opponent}, 95% interval").format(opponent=against)


def _by_player(rows: pd.DataFrame, always: bool) -> Panels:
    """Rank the players that are on no curve. The player at zero is among them, since it may be the strongest."""
    panels: Panels = []
    for _scale, its in rows[rows["current"]].groupby("scale", sort=False):
        its = its[~(its["anchor"] & its["anchor"].cumsum().gt(1))].sort_values("elo", ascending=False, kind="stable")
        named = _("{player} at {time}") if its["time"].nunique() > 1 else "{player}"
        ranked = [
            (
                row["player"] if row["anchor"] else row["prefix"] + named.format(player=_marked(row), time=row["time"]),
                Point(0, *(row[figure] for figure in FIGURES)),
            )
            for row in records(its.head(MOST_ROWS))
        ]
        if (~its["anchor"]).any():
            panels.append(RankingPanel(_elo_axis(its["against"].iloc[0]), ranked))
    return panels if always or (rows["current"] & ~rows["anchor"]).sum() > 1 else []


def _by_time(rows: pd.DataFrame) -> Panels:
    """Join the strongest players that met one baseline at several time controls."""
    points = rows[~rows["anchor"] & (rows["time"] != OWN_TIMES)].sort_values("games", kind="stable")
    points = points.drop_duplicates(["identity", "time"], keep="last")
    points = points[points.duplicated("identity", keep=False)]
    places = {token: float(place) for place, token in enumerate(sorted(points["time"].unique(), key=_length))}
    points = points.assign(x=points["time"].map(places)).sort_values("x")
    curves = [its for _identity, its in points.groupby("identity")]
    curves.sort(key=lambda its: -its["elo"].clip(-1e4, 1e4).mean())
    lines: dict[str, list[ChartLine]] = {}
    for its in curves[:MOST_LINES]:
        line = ChartLine(
            its["player"].iloc[0], [Point(*point) for point in its[["x", *FIGURES]].to_numpy(float).tolist()]
        )
        lines.setdefault(its.sort_index()["scale"].iloc[0], []).append(line)
    ticks, against = {x: token for token, x in places.items()}, dict(zip(rows["scale"], rows["against"], strict=True))
    return [LinePanel(_("Time control"), _elo_axis(against[scale]), its, ticks) for scale, its in lines.items()]


def _by_games(results: Runs, found: Sequence[Conclusion]) -> Panels:
    """Follow each quoted pairing's estimate as its games accumulated."""
    lines = []
    for conclusion in found:
        run = conclusion.run
        for number in () if conclusion.standings.mode.sequential else conclusion.quoted:
            player, opponent = run.sides(number)
            points = [Point(tally.games, *estimate(tally)[:3]) for tally in _accumulated(run, number)]
            label = _("{player} against {opponent} at {time}").format(
                player=player, opponent=opponent, time=conclusion.standings.time
            )
            if sum(math.isfinite(point.y) for point in points) >= FEWEST_STEPS:
                lines.append(ChartLine(results.prefix(run) + label, points))
    return (
        [LinePanel(_("Games"), _("Elo, 95% interval"), lines[:MOST_LINES], marked=False, settles=True)] if lines else []
    )


def _of_the_modes(results: Runs, found: Sequence[Conclusion]) -> list[Chart]:
    """Return the plots that verdicts bring. Those of one title are the panels of one chart."""
    panels: dict[tuple[str, str], Panels] = {}
    for conclusion in found:
        mode, verdict, running = conclusion.standings.mode, conclusion.standings.verdict, [Tally()]
        if not verdict:
            continue
        for number in conclusion.quoted if mode.sequential else ():
            running += _accumulated(conclusion.run, number, verdict["first_round"], verdict["rounds"])
        plots = in_english = list(mode.plots(verdict, running))
        if current() != ENGLISH:
            with using(ENGLISH):
                in_english = list(mode.plots(verdict, running))
        for plot, english in zip(plots, in_english, strict=True):
            for panel in _mode_panels(plot, conclusion, results.prefix(conclusion.run)):
                panels.setdefault((english.title, plot.title), []).append(panel)
    return [Chart(*titles, its) for titles, its in panels.items()]


def _mode_panels(plot: Plot, conclusion: Conclusion, prefix: str) -> Iterator[LinePanel]:
    """Yield a mode's plot. One whose x values are players gets a panel for each training run or sweep."""
    levels = {level: name for name, level in plot.levels}
    of_players = any(isinstance(x, str) for curve in plot.curves for x in curve.x)
    groups: dict[str, dict[str, float]] = defaultdict(dict)
    for row in records(conclusion.standings.roster) if of_players else ():
        group, x = _place(row)
        groups[group][row["player"]] = x
    curves = {group: places for group, places in groups.items() if len(places) > 1} if of_players else {"": {}}
    for group, places in list(curves.items())[:MOST_PANELS]:
        label = prefix + f"{group}: " * (len(curves) > 1)
        lines = [line for curve in plot.curves if len((line := _mode_line(curve, places, label)).points) > 1]
        if [line.label for line in lines] == [plot.y_label]:
            lines = [replace(lines[0], label="")]
        if lines:
            yield LinePanel(plot.x_label, plot.y_label, lines, levels=levels, marked=of_players)


def _place(row: Mapping[Any, Any]) -> tuple[str, float]:
    """Return the curve that a player is on, and its step or swept value. One on no curve lies at no place."""
    if not math.isnan(row["step"]):
        return row["family"].partition("/")[0] + _values(row), row["step"]
    for option, value in (row["swept"] or {}).items():
        if (x := number_in(value)) is not None:
            return row["player"].removesuffix(_values(row)) + _values(row, option), x
    return row["player"], math.nan


def _mode_line(curve: Curve, places: Mapping[str, float], prefix: str) -> ChartLine:
    xs = [places.get(x, math.nan) if isinstance(x, str) else x for x in curve.x]
    points = map(Point, xs, curve.y, curve.low or curve.y, curve.high or curve.y)
    return ChartLine(
        curve.label and prefix + curve.label,
        sorted((p for p in points if not math.isnan(p.x)), key=lambda point: point.x),
    )


def _accumulated(run: Run, pairing: int, first_round: int = 0, rounds: float = np.inf) -> Iterator[Tally]:
    """Yield a pairing's tally at even steps, in the order in which its pairs were issued."""
    pairs = run.pairs[run.pairs["pairing"] == pairing]
    pairs = pairs[pairs["round"].between(first_round, rounds, inclusive="left")].sort_values("round")
    steps = count_pairs(pairs.assign(step=np.arange(len(pairs)) * STEPS // max(1, len(pairs))), "step")
    return accumulate(steps.values())


def _contrast(run: Run, *sides: int) -> list[list[str]]:
    """Return each side's files, and the settings in which they differ. What they share may change with the time."""
    files, settings = [], []
    for side in sides:
        described = run.stored.players["description"][side]
        digests = described.get("files") or {}
        named = [*enumerate(described.get("command") or ()), *(described.get("options") or {}).items()]
        files.append(sorted(digests.values()))
        settings.append({f"{name}={digests.get(value, value)}" for name, value in named})
    shared = set.intersection(*settings) if len(sides) > 1 else set()
    return [*files, *(sorted(own - shared) for own in settings)]


def _length(token: str) -> tuple[float, ...]:
    limit = parse_time_control(token).player
    ms = limit.main_ms / MOVES_A_GAME + limit.byoyomi_ms + limit.increment_ms + limit.rtime_ms
    return ms, limit.nodes, limit.depth
