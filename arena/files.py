"""Where output goes."""

import os
from pathlib import Path
from typing import TextIO

from arena.errors import InputError

STORE_NAME = "run.sqlite"


def make_folder(folder: Path) -> None:
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except (FileExistsError, NotADirectoryError):
        blocking = next(path for path in (folder, *folder.parents) if os.path.lexists(path))
        raise InputError(f"{blocking} is not a folder, so nothing can be written in it. Name another place.") from None


def prepare_file(path: Path) -> None:
    """Make way for a report or an export, but never in the place of what cannot be made again."""
    place = Path(os.path.realpath(path))
    if place.is_dir() or place.name.startswith(STORE_NAME) or place.suffix == ".toml":
        raise InputError(f"{path} is a folder, a config or where a run keeps its games. Name a file of its own.")
    make_folder(path.parent)


def discard(stream: TextIO) -> None:
    """Send the rest nowhere, once nobody reads. Python would otherwise fail on it again as it exits."""
    os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())
