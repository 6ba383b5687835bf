"""`arena ratings`."""

from enum import StrEnum
from typing import Annotated

import typer

import arena
from arena.cli.parameters import Language, RunFolders

Format = StrEnum("Format", ["text", "json", "csv", "markdown"])


def command(
    folders: RunFolders = None,
    format: Annotated[Format, typer.Option(case_sensitive=False)] = Format.text,
    lang: Language = None,
) -> None:
    """Rate the players of all runs in one list, and name the snapshots that are safe to delete."""
    print(arena.ratings(*folders or []).render(format), end="")
