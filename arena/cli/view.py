"""`arena view`."""

from typing import Annotated

import typer

from arena.cli.parameters import RunFolder
from arena.records import DEFAULT_RUN


def command(
    folder: RunFolder = DEFAULT_RUN,
    port: Annotated[int, typer.Option(min=0, max=65535, help="0 takes any free port.")] = 0,
) -> None:
    """Serve a run's live page, with its games, to this machine only."""
    from arena.view.server import Viewer

    with Viewer(folder, port) as viewer:
        print(viewer.url, flush=True)
        typer.echo("Open that address in a browser. Ctrl-C stops the page, and leaves the run alone.", err=True)
        viewer.serve_forever()
