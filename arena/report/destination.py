"""The file that a report or an export is written to."""

import os
from pathlib import Path

from arena.errors import InputError
from arena.files import make_folder
from arena.store.database import FILE_NAME


def prepare_file(path: Path) -> None:
    """Make way for it, but never in the place of what cannot be made again."""
    place = Path(os.path.realpath(path))
    if place.is_dir() or place.name.startswith(FILE_NAME) or place.suffix == ".toml":
        raise InputError(f"{path} is a folder, a config or where a run keeps its games. Name a file of its own.")
    make_folder(path.parent)
