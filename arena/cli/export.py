"""`arena export`."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from arena.cli.parameters import RunFolder
from arena.records import DEFAULT_RUN, Reason


def _formats() -> tuple[str, ...]:
    from arena.exports.export import FORMATS

    return FORMATS


def command(
    folder: RunFolder = DEFAULT_RUN,
    format: Annotated[
        str | None,
        typer.Option(
            "--format",
            metavar="NAME",
            autocompletion=_formats,
            help="jsonl, usi, csa, kif, pgn, hcpe or psv. Default: what the suffix of -o says, or jsonl.",
        ),
    ] = None,
    output: Annotated[
        Path | None,
        typer.Option("--output", "-o", help="A folder for csa and kif; otherwise a file. Default: standard output."),
    ] = None,
    player: Annotated[
        list[str] | None, typer.Option(metavar="NAME", help="Only this player's games. May be repeated.")
    ] = None,
    ending: Annotated[
        list[str] | None,
        typer.Option(
            metavar="REASON",
            autocompletion=lambda: list(map(str, Reason)),
            help="Only games that ended so, as in resign. May be repeated.",
        ),
    ] = None,
    time: Annotated[
        list[str] | None, typer.Option(metavar="T", help="Only games played at this limit. May be repeated.")
    ] = None,
    all_games: Annotated[
        bool, typer.Option("--all", help="Also the short games of a peak search, and the games of a tune.")
    ] = False,
    annotate: Annotated[
        bool, typer.Option("--annotate", help="End each usi line with a comment: players, ending, times and scores.")
    ] = False,
) -> None:
    """Write a run's games as records or training data."""
    from arena.exports.export import export

    output = None if output == Path("-") else output
    suffix = output.suffix[1:].lower() if output else ""
    chosen = format.lower() if format else suffix if suffix in _formats() else "jsonl"
    count = export(
        folder, chosen, output, players=player, endings=ending, times=time, all_games=all_games, annotate=annotate
    )
    if output or not count:
        print(f"Games written to {output or 'standard output'}: {count:,}", file=sys.stderr)
