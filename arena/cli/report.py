"""`arena report`."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from arena.cli.parameters import Language
from arena.errors import InputError, listed

Format = StrEnum("Format", ["text", "line", "json", "csv", "markdown", "html", "png", "svg"])
Side = StrEnum("Side", ["player", "baseline"])
_SUFFIXES = {".txt": "text", ".md": "markdown", ".htm": "html"} | {
    f".{name}": name for name in ("json", "csv", "html", "png", "svg")
}
_PLOTS = ("png", "svg")


def command(
    folders: Annotated[
        list[Path] | None,
        typer.Argument(metavar="DIR", help="Run folders, reported side by side. Default: results/engines."),
    ] = None,
    format: Annotated[
        Format | None, typer.Option(case_sensitive=False, help="Default: text, or what the suffix of -o says.")
    ] = None,
    side: Annotated[Side, typer.Option(case_sensitive=False, help="Which side is named first.")] = Side.player,
    compare: Annotated[
        tuple[str, str] | None,
        typer.Option(metavar="A B", help="Give only the Elo gap between two players, or two training runs' peaks."),
    ] = None,
    output: Annotated[
        Path | None, typer.Option("--output", "-o", metavar="FILE", help="Write to a file; .png or .svg for the plot.")
    ] = None,
    lang: Language = None,
) -> None:
    """Report a run, finished or not."""
    file = None if output == Path("-") else output
    chosen = _format(format, file)
    from arena.report.results import load, save

    results = load(*folders or [], side=side)
    report: str | bytes
    if compare:
        report = results.render_comparison(*compare, chosen)
    else:
        report = results.render_plot(chosen) if chosen in _PLOTS else results.render(chosen)
    if file:
        save(report, file)
    else:
        print(report, end="")


def _format(asked: str | None, file: Path | None) -> str:
    """Return the format to write, and refuse a file whose suffix would pass it off as a picture or hide what it is."""
    suffix = file.suffix.lower() if file else ""
    implied = _SUFFIXES.get(suffix)
    if asked in _PLOTS and not file:
        raise InputError(f"A plot needs a file. Add -o FILE.{asked}.")
    if asked and implied not in (None, asked) and (asked in _PLOTS or implied in _PLOTS):
        raise InputError(f"{file}: a {suffix} file cannot hold --format {asked}. Change the suffix, or drop --format.")
    if suffix and not (asked or implied):
        raise InputError(f"{file}: no report is written as {suffix}. Use {listed(sorted(_SUFFIXES), 9)}, or --format.")
    return asked or implied or "text"
