"""Where output goes."""

import os
from pathlib import Path
from typing import TextIO

from arena.errors import InputError


def make_folder(folder: Path) -> None:
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except (FileExistsError, NotADirectoryError):
        blocking = next(path for path in (folder, *folder.parents) if os.path.lexists(path))
        raise InputError(f"{blocking} is not a folder, so nothing can be written in it. Name another place.") from None


def discard(stream: TextIO) -> None:
    """Send the rest nowhere, once nobody reads. Python would otherwise fail on it again as it exits."""
    os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())
