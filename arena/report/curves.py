"""What the plots show. A curve is a frame of `x`, `elo`, `elo_low` and `elo_high`; curves are keyed by their legend."""

from collections.abc import Iterator, Sequence
from itertools import accumulate

import numpy as np
import pandas as pd

from arena.config.time_control import parse_time_control
from arena.report.pairings import count_pairs
from arena.report.players import OWN_TIMES
from arena.report.run import FIGURES, Run
from arena.stats.elo import estimate
from arena.stats.sprt import llr
from arena.stats.tally import Tally

Curves = dict[str, pd.DataFrame]
MOST_CURVES = 8
STEPS = 80
FEWEST_STEPS = 5
MOVES_A_GAME = 60
"""Only for putting time controls in order."""


def by_snapshot(runs: Sequence[Run]) -> Curves:
    """Return a curve for each training run and time control. Its `name` is the snapshot's, and `peak` marks one."""
    curves = {}
    for run in runs:
        snapshots = run.roster[(run.roster["family"] != "") & ~run.roster["superseded"]]
        for (series, family), its in snapshots.groupby(["series", "family"], sort=False):
            curve = its[["player", "time", "baseline"]].assign(x=range(len(its))).join(run.strengths[FIGURES])
            curve.loc[curve["baseline"], FIGURES] = 0
            curve = curve.dropna()
            if len(curve) < 2:
                continue
            verdict = run.series.at[series, "verdict"] or {}
            picked = curve["player"] == verdict.get("best" if curve["baseline"].any() else "best_snapshot")
            peak = picked.idxmax() if picked.any() else curve.sort_values(FIGURES, ascending=False).index[0]
            names = [player.removeprefix(f"{family}/") for player in curve["player"]]
            legend = _legend(runs, run, f"{family} at {curve['time'].iloc[0]}")
            curves[legend] = curve.assign(name=names, peak=curve.index == peak)
    return curves


def by_player(runs: Sequence[Run]) -> pd.DataFrame:
    """Return the strongest players that are on no training run's curve, with a `name` that tells them apart."""
    frames = []
    for run in runs:
        rows = run.strengths[run.strengths["current"] & run.strengths["elo"].notna()]
        rows = rows[(rows["family"] == "") | ~rows.duplicated(["series", "family"], keep=False)]
        names = rows["player"] + " at " + rows["time"] if rows["time"].nunique() > 1 else rows["player"]
        frames.append(rows[FIGURES].assign(name=[_legend(runs, run, name) for name in names]))
    return pd.concat(frames).sort_values(FIGURES, ascending=False)


def by_time(runs: Sequence[Run]) -> Curves:
    """Return a curve for each of the strongest players that met one baseline at several time controls."""
    frames = []
    for run in runs:
        rows = run.strengths[run.strengths["elo"].notna() & ~run.roster["superseded"][run.strengths.index]]
        identity = [
            (player, run.baseline(series), _contrast(run, number, run.series.at[series, "baseline"]))
            for number, series, player in rows[["series", "player"]].itertuples()
        ]
        frames.append(rows.assign(identity=list(map(str, identity))))
    points = pd.concat(frames).sort_values("games", kind="stable").drop_duplicates(["identity", "time"], keep="last")
    points = points[points["time"] != OWN_TIMES]
    points = points[points.duplicated("identity", keep=False)]
    places = {token: place for place, token in enumerate(sorted(points["time"].unique(), key=_length))}
    points = points.assign(x=points["time"].map(places), name=points["time"]).sort_values("x")
    strongest = sorted(
        (its for _, its in points.groupby("identity")), key=lambda its: -its["elo"].clip(-1e4, 1e4).mean()
    )
    curves: Curves = {}
    for its in strongest[:MOST_CURVES]:
        curves.setdefault(its["player"].iloc[0], its)
    return curves


def by_games(runs: Sequence[Run]) -> Curves:
    """Return the estimate of each answer's pairing as its games accumulated."""
    curves = {}
    for run in runs:
        for series in run.series.index[run.series["current"].astype(bool) & (run.series["mode"] != "sprt")]:
            picked = (run.series.at[series, "verdict"] or {}).get("best_snapshot")
            for player in [picked] if picked else run.ranking(series)["player"][:1]:
                steps = list(_accumulated(run, run.pairing_id(series, player, confirmation=bool(picked))))
                curve = pd.DataFrame([(tally.games, *estimate(tally)[:3]) for tally in steps], columns=["x", *FIGURES])
                stage = ", confirmation" if picked else ""
                legend = f"{player} vs {run.baseline(series)} at {run.series.at[series, 'time']}{stage}"
                if np.isfinite(curve["elo"].astype(float)).sum() >= FEWEST_STEPS:
                    curves[_legend(runs, run, legend)] = curve.dropna()
    return curves


def sprt_ratios(runs: Sequence[Run]) -> Curves:
    """Return each SPRT's log-likelihood ratio, as `llr`, over the pairs that it counted."""
    curves = {}
    for run in runs:
        if (verdict := run.verdict) and "llr" in verdict:
            pairing = run.pairing_id(run.series.index[0], verdict["player"], confirmation=False)
            hypotheses = {key: verdict[key] for key in ("elo0", "elo1", "model")}
            steps = [Tally(), *_accumulated(run, pairing, verdict["rounds"])]
            curve = pd.DataFrame([(tally.games, llr(tally, **hypotheses)) for tally in steps], columns=["x", "llr"])
            if len(curve) > 1:
                legend = _legend(runs, run, f"{verdict['player']} vs {verdict['opponent']}")
                curves[legend] = curve.assign(lower=verdict["lower_bound"], upper=verdict["upper_bound"])
    return curves


def _accumulated(run: Run, pairing: int | None, rounds: float = np.inf) -> Iterator[Tally]:
    """Yield a pairing's tally at even steps, in the order in which its pairs were issued."""
    pairs = run.pairs[(run.pairs["pairing"] == pairing) & (run.pairs["round"] < rounds)].sort_values("round")
    steps = count_pairs(pairs.assign(step=np.arange(len(pairs)) * STEPS // max(1, len(pairs))), "step")
    return accumulate(steps.values())


def _legend(runs: Sequence[Run], run: Run, text: str) -> str:
    return f"{run.name}: {text}" if len(runs) > 1 else text


def _contrast(run: Run, *sides: int) -> list[list[str]]:
    """Return each side's files, and the settings in which they differ. What they share may change with the time."""
    files, settings = [], []
    for side in sides:
        described = run.stored.players["description"][side]
        digests = described.get("files") or {}
        named = [*enumerate(described.get("command") or ()), *(described.get("options") or {}).items()]
        files.append(sorted(digests.values()))
        settings.append({f"{name}={digests.get(value, value)}" for name, value in named})
    return [*files, *(sorted(own - set.intersection(*settings)) for own in settings)]


def _length(token: str) -> tuple[float, ...]:
    limit = parse_time_control(token).player
    ms = limit.main_ms / MOVES_A_GAME + limit.byoyomi_ms + limit.increment_ms + limit.rtime_ms
    return ms, limit.nodes, limit.depth
