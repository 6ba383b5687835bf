"""Paths as users write them: relative to engines.toml, on Linux and Windows alike."""

import os
import shutil
from pathlib import Path

from arena.config.values import BUNDLED_ENGINE


def portable(written: str) -> str:
    return os.path.expanduser(written.strip().replace("\\", "/"))


def absolute(written: str, folder: Path) -> Path:
    """Symbolic links are kept: an engine finds its files beside the link, and a venv's Python needs its link."""
    path = folder / portable(written)
    tidy = Path(os.path.normpath(path))
    return tidy if os.path.realpath(tidy) == os.path.realpath(path) else path


def find_program(written: str, folder: Path) -> str:
    """Return the absolute path of a command's program. Raises ValueError."""
    if written.strip() == BUNDLED_ENGINE:
        return BUNDLED_ENGINE
    bare = "/" not in portable(written)
    path = absolute(written, folder)
    if found := (bare and shutil.which(written.strip())) or shutil.which(path):
        return os.path.join(os.getcwd(), found)
    if os.path.isfile(path):
        raise ValueError(f"{path} is not executable. Run `chmod +x` on it, or name its interpreter first in a list")
    where = f"{written!r} is not on PATH or beside this file" if bare else f"there is no program {path}"
    fix = 'To give arguments, write a list: ["program", "argument"]' if " " in written else "Correct the path"
    raise ValueError(f"{where}. {fix}")
