"""The results of one or more runs, as pandas frames and as reports."""

import os
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pandas as pd

from arena.errors import ArenaError, InputError, listed, suggest
from arena.files import prepare_file
from arena.records import DEFAULT_RUN
from arena.report.answer import answers, comparison
from arena.report.cautions import cautions
from arena.report.plain import as_markdown, as_text, printable
from arena.report.run import Run
from arena.report.sections import document, result_lines, run_prefix
from arena.tables import Rows, as_csv, json_pieces

if TYPE_CHECKING:
    from matplotlib.figure import Figure

FORMATS = ("text", "line", "json", "csv", "markdown", "html")
SIDES = ("player", "baseline")
FILES = {"report.json": "json", "report.csv": "csv", "report.md": "markdown", "report.html": "html"}


def load(*folders: str | os.PathLike[str], side: str = "player") -> "Results":
    """Read runs, finished or not. With `side="baseline"`, each pairing is given from its opponent's side."""
    if side not in SIDES:
        raise InputError(f"There is no side {side!r}. {suggest(side, SIDES)}")
    if not all(isinstance(folder, str | os.PathLike) for folder in folders):
        raise InputError("Give each folder as an argument of its own, as in load(*folders).")
    paths = {Path(os.path.realpath(folder)): Path(folder) for folder in folders or [DEFAULT_RUN]}
    distinct = len({path.name for path in paths}) == len(paths)
    names = [place.name if distinct else given.as_posix() for place, given in paths.items()]
    return Results([Run(*run, turned=side == "baseline") for run in zip(paths.values(), names, strict=True)])


def save(report: str, path: Path) -> None:
    prepare_file(path)
    path.write_text(report, encoding="utf-8", newline="\n")


class Results:
    """Runs as they stood when they were loaded. docs/reports.md lists the columns of the frames."""

    def __init__(self, runs: list[Run]) -> None:
        self.runs = runs

    def __repr__(self) -> str:
        return f"<Results: {self.answer}>"

    @cached_property
    def pairings(self) -> pd.DataFrame:
        return self._joined("pairings")

    @cached_property
    def ratings(self) -> pd.DataFrame:
        return self._joined("ratings")

    @cached_property
    def estimates(self) -> pd.DataFrame:
        """A peak search's own estimates, and each player's probability of being the best."""
        return self._joined("estimates")

    @cached_property
    def games(self) -> pd.DataFrame:
        return self._joined("games")

    @cached_property
    def players(self) -> pd.DataFrame:
        return self._joined("players")

    @cached_property
    def hosts(self) -> pd.DataFrame:
        return self._joined("hosts")

    @cached_property
    def endings(self) -> pd.DataFrame:
        return self._joined("endings")

    @cached_property
    def adjudication(self) -> pd.DataFrame:
        return self._joined("adjudication")

    @property
    def verdict(self) -> dict[str, Any] | None:
        """The conclusion of a peak search or an SPRT. Of several runs, each has its own in `runs`."""
        return self.runs[0].verdict if len(self.runs) == 1 else None

    @cached_property
    def plots(self) -> "dict[str, Figure]":
        """The page's plots as matplotlib figures, by title."""
        from arena.report.plots import draw_plots

        return draw_plots(self.runs)

    @property
    def answer(self) -> str:
        return "\n".join(run_prefix(self, run) + " ".join(paragraph) for run in self.runs for paragraph in answers(run))

    def compare(self, first: str, second: str) -> pd.DataFrame:
        """Return `first` minus `second` at each time control that both have played. `p_value` is two-sided."""
        for name in (first, second):
            if name not in (known := self.ratings["player"].tolist()):
                raise InputError(f"There is no player {name!r} to compare. {suggest(name, known)}")
        rows = [
            (
                run.name,
                run.series.at[series, "time"],
                first,
                second,
                *fit.compare(first, second),
                comparison(run, series, first, second),
            )
            for run in self.runs
            for series, fit in run.fits.items()
            if first in fit.players and second in fit.players
        ]
        if not rows:
            raise InputError(
                f"{first!r} and {second!r} have no games in one run under the same settings. Enter both in one match."
            )
        figures = ["elo_difference", "elo_low", "elo_high", "p_value"]
        return pd.DataFrame(rows, columns=["run", "time", "first", "second", *figures, "sentence"])

    def render(self, format: str = "text") -> str:
        match format:
            case "text":
                return as_text(document(self, full=False))
            case "line":
                return printable(f"{result_lines(self) or self.answer}\n")
            case "json":
                return "".join(json_pieces(self._parts()))
            case "csv":
                return as_csv(self.pairings)
            case "markdown":
                return as_markdown(document(self, full=True))
            case "html":
                from arena.report.page import as_page

                return as_page(self)
        raise InputError(f"There is no report format {format!r}. {suggest(format, FORMATS)}")

    def render_comparison(self, first: str, second: str, format: str = "text") -> str:
        found = self.compare(first, second)
        match format:
            case "text":
                named = found["run"] + ": " if len(self.runs) > 1 else ""
                return printable("\n".join(named + found["sentence"]) + "\n")
            case "json":
                return "".join(json_pieces({"comparisons": Rows.of(found)}))
            case "csv":
                return as_csv(found)
        raise InputError(f"A comparison has no {format} format. Use text, json or csv.")

    def write(self, folder: str | os.PathLike[str]) -> None:
        """Write report.json, .csv, .md and .html. A reader sees the old file or the new one, never part of one."""
        in_use = []
        for name, format in FILES.items():
            draft = Path(folder, f".{name}.{os.getpid()}")
            try:
                save(self.render(format), draft)
                try:
                    draft.replace(Path(folder, name))
                except (PermissionError, IsADirectoryError):  # Windows cannot replace a file that Excel has open
                    in_use.append(name)
            finally:
                draft.unlink(missing_ok=True)
        if in_use:
            raise ArenaError(
                f"{Path(folder)}: {listed(in_use)} could not be replaced, and may be open in another program. "
                "Close that, and give the same command again."
            )

    def _joined(self, name: str) -> pd.DataFrame:
        frames: list[pd.DataFrame] = [getattr(run, name).assign(run=run.name) for run in self.runs]
        return pd.concat([frame for frame in frames if not frame.empty] or frames[:1], ignore_index=True)

    def _parts(self) -> dict[str, Any]:
        runs = [
            {
                "run": run.name,
                "state": run.state,
                "verdict": run.verdict,
                "cautions": cautions(run),
                "series": run.series.drop(columns=["verdict", "fingerprint"], errors="ignore")
                .assign(baseline=list(map(run.baseline, run.series.index)), current=run.series["current"].astype(bool))
                .reset_index(names="series")
                .to_dict("records"),
                "commands": run.stored.commands.to_dict("records"),
            }
            for run in self.runs
        ]
        first = {"answer": self.answer, **self._tables("pairings", "ratings"), "verdict": self.verdict}
        return first | self._tables("players", "hosts", "endings", "adjudication") | {"runs": runs}

    def _tables(self, *names: str) -> dict[str, Rows]:
        return {name: Rows.of(getattr(self, name)) for name in names}
