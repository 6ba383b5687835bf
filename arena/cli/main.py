"""Joins the commands, and turns errors into messages and exit statuses."""

import atexit
import errno
import gc
import signal
import sys
from typing import Annotated

import typer

from arena import __version__
from arena.cli import check, export, hosts, init, lab, list, match, ratings, recover, report, run, schema, stats, view
from arena.errors import ArenaError
from arena.files import discard

_FIXES = {
    errno.EACCES: " Get the right to use it, or name another place.",
    errno.EROFS: " Name another place.",
    errno.ENOSPC: " Make room, then give the same command again.",
}

app = typer.Typer(
    no_args_is_help=True,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)

for module in (match, init, check, run, report, list, ratings, view, export, stats, hosts, recover, schema):
    # These two explain a stray argument themselves.
    settings = {"allow_extra_args": module in (init, run)}
    app.command(module.__name__.rpartition(".")[2], context_settings=settings)(module.command)
app.add_typer(lab.app, name="lab")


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


def _reader_has_left() -> bool:
    """Windows reports a reader that stopped early, as `head` does, with the EINVAL that many other faults give."""
    try:
        print(flush=True)
    except OSError:
        return True
    return False


def main() -> None:
    # Imports, books and reports make many objects and few cycles, so the collector's usual pace only costs time.
    gc.set_threshold(50_000)
    atexit.register(gc.freeze)
    # A script's `arena run &` would inherit an ignored SIGINT, and could then not be stopped cleanly.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    for stream in (sys.stdout, sys.stderr):
        # Windows gives a pipe or file the local code page, which cannot hold every name.
        stream.reconfigure(encoding="utf-8", errors="replace")  # type: ignore[union-attr]
    try:
        # On Windows, click expands patterns as a shell would, even in quotes; `init` must get its pattern whole.
        app(prog_name="arena", windows_expand_args=sys.argv[1:2] != ["init"])
    except ArenaError as error:
        print(f"error: {error}", file=sys.stderr)
        sys.exit(error.exit_status)
    except OSError as error:
        if sys.platform == "win32" and error.errno == errno.EINVAL and _reader_has_left():
            discard(sys.stdout)
            sys.exit(1)
        fix = _FIXES.get(error.errno or 0, "")
        print(f"error: {error.filename or 'the system reports'}: {error.strerror or error}.{fix}", file=sys.stderr)
        sys.exit(1)
