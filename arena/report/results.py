"""The results of one or more runs, as pandas frames and as reports."""

import io
import os
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

import pandas as pd
from pandas.api.types import is_numeric_dtype

from arena.errors import ArenaError, InputError, listed, suggest
from arena.files import prepare_file
from arena.language import ENGLISH, using
from arena.records import DEFAULT_RUN
from arena.report.answer import answers, conclusions, paragraph
from arena.report.cautions import cautions
from arena.report.comparison import comparison_frame
from arena.report.plain import as_markdown, as_text, printable
from arena.report.run import Run
from arena.report.runs import Runs
from arena.report.sections import document, result_lines
from arena.report.summary import summary
from arena.tables import Rows, json_pieces, write_csv

if TYPE_CHECKING:
    from arena.report.drawing import PlotsByTitle

T = TypeVar("T")
FORMATS = ("text", "line", "json", "csv", "markdown", "html")
SIDES = ("player", "baseline")
FILES = {"report.json": "json", "report.csv": "csv", "report.md": "markdown", "report.html": "html"}
_FOR_PROGRAMS = ("line", "json", "csv")


def load(*folders: str | os.PathLike[str], side: str = "player") -> "Results":
    """Read runs, finished or not. With `side="baseline"`, each pairing is given from its opponent's side."""
    if side not in SIDES:
        raise InputError(f"There is no side {side!r}. {suggest(side, SIDES)}")
    if not all(isinstance(folder, str | os.PathLike) for folder in folders):
        raise InputError("Give each folder as an argument of its own, as in load(*folders).")
    paths = {Path(os.path.realpath(folder)): Path(folder) for folder in folders or [DEFAULT_RUN]}
    runs = zip(paths.values(), _run_names(list(paths)), strict=True)
    return Results([Run(*run, turned=side == "baseline") for run in runs])


def _run_names(folders: list[Path]) -> list[str]:
    """Name runs by as few of their folders' last parts as tell them apart."""
    depth = 1
    while len({folder.parts[-depth:] for folder in folders}) < len(folders):
        depth += 1
    return [Path(*folder.parts[-depth:]).as_posix() for folder in folders]


def save(report: str | bytes, path: Path) -> None:
    prepare_file(path)
    path.write_bytes(report.encode() if isinstance(report, str) else report)


class Results(Runs):
    """The frames, answer, plots and reports of runs, as they stood when they were loaded."""

    def __repr__(self) -> str:
        return f"<Results: {self.answer}>"

    def _repr_html_(self) -> str:
        from arena.report.page import as_page

        return as_page(self, "notebook.html", full=False)

    @property
    def verdict(self) -> dict[str, Any] | None:
        """The conclusion of a peak search, an SPRT or a tune. Of several runs, each has its own in `runs`."""
        return self.runs[0].verdict if len(self.runs) == 1 else None

    @property
    def best(self) -> str | None:
        """The player that the answer recommends, at the first time control. None if it has none, or of several runs."""
        return _best(self.runs[0]) if len(self.runs) == 1 else None

    @property
    def answer(self) -> str:
        return "\n".join(self.prefix(run) + paragraph(sentences) for run in self.runs for sentences in answers(run))

    @property
    def summary(self) -> str:
        """The few lines with which `arena run` ends."""
        return summary(self)

    @cached_property
    def plots(self) -> "PlotsByTitle":
        """The page's plots as matplotlib figures, by their English titles."""
        from arena.report.drawing import PlotsByTitle, draw
        from arena.report.plots import charts

        return PlotsByTitle({chart.key: draw(chart) for chart in charts(self)})

    def compare(self, first: str, second: str) -> pd.DataFrame:
        """Return `first` minus `second` at each time control that both have played. `p_value` is two-sided.

        The name of a training run stands for its strongest snapshot.
        """
        return comparison_frame(self, first, second)

    def render(self, format: str = "text") -> str:
        with using(ENGLISH if format in _FOR_PROGRAMS else None):
            match format:
                case "text":
                    return as_text(document(self, full=False))
                case "line":
                    return printable(self._public(f"{result_lines(self) or self.answer}\n"))
                case "json":
                    return "".join(json_pieces(self._parts()))
                case "csv":
                    return _as_csv(self._public_rows(self.pairings))
                case "markdown":
                    return as_markdown(document(self, full=True))
                case "html":
                    from arena.report.page import as_page

                    return as_page(self)
        raise InputError(f"There is no report format {format!r}. {suggest(format, FORMATS)}")

    def render_plot(self, format: str) -> bytes:
        """Return the first plot, which is of the players' strength where there is one, as "png" or "svg"."""
        from arena.report.drawing import as_image, draw
        from arena.report.plots import charts

        if not (found := charts(self, always=True)):
            raise InputError("There is nothing to plot yet, since no game has been won. Play more games first.")
        return as_image(draw(found[0]), format)

    def render_comparison(self, first: str, second: str, format: str = "text") -> str:
        with using(ENGLISH if format in _FOR_PROGRAMS else None):
            found = self.compare(first, second)
        match format:
            case "text":
                named = found["run"] + ": " if len(self.runs) > 1 else ""
                return printable(self._public("\n".join(named + found["sentence"]) + "\n"))
            case "json":
                return "".join(json_pieces({"comparisons": self._public_rows(found)}))
            case "csv":
                return _as_csv(self._public_rows(found))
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

    def _parts(self) -> dict[str, Any]:
        runs = [
            {
                "run": run.name,
                "state": run.state,
                "best": _best(run),
                "verdict": run.verdict,
                "cautions": cautions(run),
                "series": run.series.drop(columns="verdict")
                .assign(
                    baseline=[standings.baseline for standings in run.standings.values()],
                    current=run.series["current"].astype(bool),
                )
                .reset_index(names="series")
                .to_dict("records"),
                "commands": run.stored.commands.drop(columns="folder").to_dict("records"),
            }
            for run in self.runs
        ]
        return (
            self._public({"answer": self.answer, "best": self.best})
            | self._tables("pairings", "ratings", "strengths")
            | self._public({"verdict": self.verdict})
            | self._tables("players", "hosts", "endings", "adjudication")
            | self._public({"runs": runs})
        )

    def _tables(self, *names: str) -> dict[str, Rows]:
        return {name: self._public_rows(getattr(self, name)) for name in names}

    def _public(self, value: T) -> T:
        for run in self.runs:
            value = run.hide_paths(value)
        return value

    def _public_rows(self, frame: pd.DataFrame) -> Rows:
        columns = (its.tolist() if is_numeric_dtype(its) else self._public(its.tolist()) for _, its in frame.items())
        return Rows(frame.columns.tolist(), zip(*columns, strict=True))


def _as_csv(rows: Rows) -> str:
    write_csv(rows, out := io.StringIO())
    return out.getvalue()


def _best(run: Run) -> str | None:
    return next((conclusion.best for conclusion in conclusions(run)), None)
