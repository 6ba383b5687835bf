"""`arena export`."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from arena.cli.parameters import RunFolder
from arena.records import DEFAULT_RUN


def command(
    folder: RunFolder = DEFAULT_RUN,
    format: Annotated[str, typer.Option("--format", help="jsonl, usi, csa, kif, hcpe or psv.")] = "jsonl",
    output: Annotated[
        Path | None,
        typer.Option("--output", "-o", help="A folder for csa and kif; otherwise a file. Default: standard output."),
    ] = None,
    player: Annotated[
        list[str] | None, typer.Option(metavar="NAME", help="Only this player's games. May be repeated.")
    ] = None,
    ending: Annotated[
        list[str] | None,
        typer.Option(metavar="REASON", help="Only games that ended so, as in resign. May be repeated."),
    ] = None,
    annotate: Annotated[
        bool, typer.Option("--annotate", help="End each usi line with a comment: players, ending, times and scores.")
    ] = False,
) -> None:
    """Write a run's games as records or training data."""
    from arena.report.export import export

    output = None if output == Path("-") else output
    count = export(folder, format.lower(), output, players=player or (), endings=ending or (), annotate=annotate)
    if output or not count:
        print(f"Games written to {output or 'standard output'}: {count:,}", file=sys.stderr)
