from pathlib import Path
from typing import Annotated

import typer

import arena


def command(folder: Annotated[Path, typer.Argument(metavar="DIR", help="Where to write it.")] = Path()) -> None:
    """Write an example engines.toml that runs as it is."""
    config = arena.init(folder)
    print(f"Wrote {config}. Play it with: arena run{'' if folder == Path() else f' {config}'}")
