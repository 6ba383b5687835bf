"""Joins the commands, and turns errors into messages and exit statuses."""

import os
import sys
from typing import Annotated

import typer

from arena import __version__
from arena.errors import ArenaError

app = typer.Typer(no_args_is_help=True, rich_markup_mode=None, pretty_exceptions_enable=False)

# TEMPORARY: registers whichever command modules exist so far.
for _name in ("init", "check", "run", "report", "export", "stats", "view", "hosts", "schema", "lab"):
    if os.path.exists(os.path.join(os.path.dirname(__file__), f"{_name}.py")):
        _module = __import__(f"arena.cli.{_name}", fromlist=["_"])
        app.add_typer(_module.app, name=_name) if hasattr(_module, "app") else app.command(_name)(_module.command)


def _print_version(asked: bool) -> None:
    if asked:
        print(f"arena {__version__}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, is_eager=True, help="Print the version.")
    ] = False,
) -> None:
    """Play USI shogi engines against each other, rate them, and find the strongest snapshot."""


def main() -> None:
    for stream in (sys.stdout, sys.stderr):
        # Windows gives a pipe or file the local code page, which cannot hold every name.
        stream.reconfigure(encoding="utf-8", errors="replace")  # type: ignore[union-attr]
    try:
        app(prog_name="arena")
    except ArenaError as error:
        print(f"error: {error}", file=sys.stderr)
        sys.exit(error.exit_status)
    except OSError as error:
        print(f"error: {error.filename or 'the system reports'}: {error.strerror or error}", file=sys.stderr)
        sys.exit(1)
