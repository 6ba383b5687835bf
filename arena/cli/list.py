"""`arena list`."""

from enum import StrEnum
from typing import Annotated

import typer

from arena.cli.parameters import Language, RunFolders

Format = StrEnum("Format", ["text", "json", "csv"])


def command(
    folders: RunFolders = None,
    format: Annotated[Format, typer.Option(case_sensitive=False)] = Format.text,
    lang: Language = None,
) -> None:
    """List the stored runs, each with its answer."""
    from arena.history.run_list import list_runs, render_runs
    from arena.language import ENGLISH, using

    with using(None if format == Format.text else ENGLISH):
        print(render_runs(list_runs(*folders or []), format), end="")
