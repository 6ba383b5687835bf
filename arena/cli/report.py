"""`arena report`."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

Format = StrEnum("Format", ["text", "line", "json", "csv", "markdown", "html"])
Side = StrEnum("Side", ["player", "baseline"])
_SUFFIXES = {".json": "json", ".csv": "csv", ".md": "markdown", ".html": "html", ".htm": "html"}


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
        tuple[str, str] | None, typer.Option(metavar="A B", help="Give only the Elo gap between two players.")
    ] = None,
    output: Annotated[Path | None, typer.Option("--output", "-o", metavar="FILE", help="Write to a file.")] = None,
) -> None:
    """Report a run, finished or not."""
    from arena.report.results import load, save

    results = load(*folders or [], side=side)
    chosen = format or _SUFFIXES.get(output.suffix.lower() if output else "", "text")
    report = results.render_comparison(*compare, chosen) if compare else results.render(chosen)
    if output and output != Path("-"):
        save(report, output)
    else:
        print(report, end="")
