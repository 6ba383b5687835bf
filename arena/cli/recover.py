from pathlib import Path
from typing import Annotated

import typer

from arena.records import DEFAULT_RUN


def command(
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="The damaged run.")] = DEFAULT_RUN,
    out: Annotated[Path | None, typer.Option(metavar="DIR", help="Default: DIR-recovered.")] = None,
) -> None:
    """Copy the games that can still be read out of a damaged run."""
    from arena.store.recover import recover

    out = out or Path(f"{folder.resolve()}-recovered")
    print(f'Saved {recover(folder, out):,} games. `arena run --out "{out}"` plays the others again.')
