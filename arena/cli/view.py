"""`arena view`."""

from pathlib import Path
from typing import Annotated

import typer

from arena.cli.parameters import Language, RunFolder
from arena.records import DEFAULT_RUN


def command(
    folder: RunFolder = DEFAULT_RUN,
    port: Annotated[
        int | None, typer.Option(min=0, max=65535, help="0 takes any free port. Default: the same one each time.")
    ] = None,
    lang: Language = None,
) -> None:
    """Serve a run's live page, with its games, to you alone."""
    from arena.language import _
    from arena.view.access import user_key
    from arena.view.server import Viewer

    with Viewer(folder, user_key(Path(typer.get_app_dir("arena"))), port) as viewer:
        print(viewer.url, flush=True)
        typer.echo(_("Open that address in a browser. Ctrl-C stops the page, and leaves the run alone."), err=True)
        viewer.serve_forever()
