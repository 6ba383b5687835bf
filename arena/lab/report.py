"""An experiment's report: tables in Markdown, every match in CSV, and a plot."""

from collections.abc import Iterator
from itertools import combinations
from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd

from arena import figures
from arena.errors import InputError, listed
from arena.lab.plan import Experiment
from arena.lab.plot import draw
from arena.lab.settings import OPTIMIZERS
from arena.lab.train import FINAL
from arena.report.document import Block, Column, Heading, Note, tabulate, words
from arena.report.plain import as_markdown, as_text
from arena.stats.elo import UNKNOWN, Z95, Comparison, normal_comparison
from arena.tables import as_csv

_FILES = ("README.md", "matches.csv", "plot.png")
_PICTURE = "![Strength and held-out cross-entropy](plot.png)"


class Measurements(NamedTuple):
    plan: Experiment
    trials: pd.DataFrame
    """A row for each rate tried."""
    checkpoints: pd.DataFrame
    matches: pd.DataFrame
    """A row for each snapshot at each time, with its checkpoint's columns."""


def check_place(out: Path) -> None:
    """Refuse a folder in which the report would replace anything but an earlier report."""
    readme = out / "README.md"
    is_ours = readme.is_file() and _PICTURE.encode() in readme.read_bytes()
    if (taken := [name for name in _FILES if (out / name).exists()]) and not is_ours:
        raise InputError(f"{out} holds {listed(taken)}, which the report would replace. Give another --out.")


def publish(measurements: Measurements, out: Path) -> str:
    """Write README.md, matches.csv and plot.png, and return the report as plain text."""
    blocks = list(_blocks(measurements))
    readme, table, picture = (out / name for name in _FILES)
    readme.write_text(f"{as_markdown(blocks).removeprefix('#')}\n{_PICTURE}\n", encoding="utf-8", newline="\n")
    table.write_text(as_csv(measurements.matches), encoding="utf-8", newline="\n")
    draw(measurements.plan.title, measurements.checkpoints, measurements.matches, measurements.trials, picture)
    return as_text(blocks).strip()


def _difference(first: Any, second: Any) -> Comparison:
    """Return one match's R minus another's, with the standard errors that their intervals over pairs imply."""
    error = sum((row.elo_high - row.elo_low) ** 2 for row in (first, second)) ** 0.5 / (2 * Z95)
    return normal_comparison(first.elo - second.elo, error) if error < float("inf") else UNKNOWN


def _contrasts(matches: pd.DataFrame) -> pd.DataFrame:
    """Compare every two arms at their ends, and each arm's best snapshot with its end."""
    rows = []
    for time, played in matches.groupby("time", sort=False):
        ends = {row.arm: row for row in played[played["snapshot"] == FINAL].itertuples()}
        rows += [(time, b, a, *_difference(ends[b], ends[a])) for a, b in combinations(ends, 2)]
        for best in played.sort_values("elo", ascending=False).drop_duplicates("arm").itertuples():
            if best.snapshot != FINAL:
                rows.append((time, f"{best.arm}, best ({best.snapshot})", best.arm, *_difference(best, ends[best.arm])))
    return pd.DataFrame(rows, columns=["time", "first", "second", *Comparison._fields])


def _settings(plan: Experiment) -> list[Block]:
    frame = pd.DataFrame(
        arm.model_dump() | {"arm": name, "rate": arm.rate or OPTIMIZERS[arm.optimizer.casefold()][1]}
        for name, arm in plan.arms.items()
    )
    return tabulate(
        frame,
        words("Arm", "arm"),
        Column("Teacher depth", "teacher_depth"),
        Column("Teacher positions", "teacher_positions", figures.number),
        Column("λ", "lam"),
        words(
            "Optimizer", "optimizer options", lambda name, given: " ".join([name, *map("%s=%g".__mod__, given.items())])
        ),
        Column("Rate", "rate", "{:g}".format),
        Column("Batch", "batch", figures.number),
        Column("Epochs", "epochs"),
    )


def _strength(matches: pd.DataFrame) -> list[Block]:
    return tabulate(
        matches.rename(columns={"time": "limit"}),
        words("Arm", "arm"),
        words("Snapshot", "snapshot"),
        Column("Positions", "positions", figures.number),
        words("Limit", "limit"),
        Column("W - D - L", "wins draws losses", "{} - {} - {}".format),
        Column("R", "elo", figures.elo),
        Column("95% interval", "elo_low elo_high", figures.interval),
    )


def _blocks(measurements: Measurements) -> Iterator[Block]:
    plan, trials, checkpoints, matches = measurements
    yield Heading(plan.title)
    if plan.question:
        yield Note(plan.question)
    yield from _settings(plan)

    yield Heading("Strength against the start")
    yield from _strength(matches[~matches["fresh"]])
    if matches["fresh"].any():
        yield Heading("The best snapshot on fresh games")
        yield Note("These openings had no part in choosing it, so its luck in being chosen is not in these figures.")
        yield from _strength(matches[matches["fresh"]])
    if not (contrasts := _contrasts(matches[~matches["fresh"]])).empty:
        yield Heading("Differences")
        yield Note(
            "An arm stands for its final snapshot. Matches are taken as independent, and p is two-sided and not"
            " adjusted for the number of rows or for picking a best. Intervals cover the luck of the games, not that"
            " of the teacher file or the shuffle."
        )
        yield from tabulate(
            contrasts,
            words("First", "first"),
            words("Second", "second"),
            Column("First - second", "difference", figures.elo),
            Column("95% interval", "low high", figures.interval),
            Column("p", "p_value", figures.p_value),
        )
    if not trials.empty:
        yield Heading("Rates tried")
        yield from tabulate(
            trials,
            words("Arm", "arm"),
            Column("Rate", "rate", "{:g}".format),
            Column("Loss on the tuning set", "loss", "{:.5f}".format),
            words("Played", "chosen", lambda chosen: "yes" if chosen else ""),
        )
    yield Heading("Held-out cross-entropy")
    yield from tabulate(
        checkpoints,
        words("Arm", "arm"),
        words("Snapshot", "snapshot"),
        Column("Mean λ", "mean_lambda", lambda lam: figures.number(lam, 2)),
        Column("Against results", "result_entropy", "{:.5f}".format),
        Column("Against the teacher", "teacher_entropy", "{:.5f}".format),
    )
