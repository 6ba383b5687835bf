"""`arena stats`."""

import sys
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

Format = StrEnum("Format", ["text", "json", "csv"])


def command(
    file: Annotated[
        Path | None, typer.Argument(help="Any text with result lines. Default, or -: standard input.")
    ] = None,
    output_format: Annotated[Format, typer.Option("--format", case_sensitive=False)] = Format.text,
    compare: Annotated[
        bool | None, typer.Option("--compare/--no-compare", help="Compare each with each. Default: up to 10 results.")
    ] = None,
    games_for: Annotated[
        list[float] | None,
        typer.Option(metavar="ELO", help="Say how many games this difference needs. May be repeated."),
    ] = None,
    encoding: Annotated[str, typer.Option(help="The text's encoding, such as cp932 for Shift_JIS.")] = "utf-8",
    subtotals: Annotated[
        bool, typer.Option("--subtotals", help="Also count lines that look like running totals or parts by colour.")
    ] = False,
) -> None:
    """Read result lines from any text, add intervals and compare them."""
    from arena.result_lines.source import read_file
    from arena.result_lines.summary import Summary, write_csv, write_json
    from arena.result_lines.text import write_text

    path = None if file == Path("-") else file
    found, warnings = read_file(path, encoding, required=bool(file or not games_for), subtotals=subtotals)
    for warning in warnings:
        print(f"warning: {warning}", file=sys.stderr)
    writers = {"text": write_text, "json": write_json, "csv": write_csv}
    writers[output_format](Summary(found, compare, games_for or ()), sys.stdout)
