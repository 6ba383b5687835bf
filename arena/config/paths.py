"""Paths as users write them: relative to engines.toml, on Linux and Windows alike."""

import os
import shutil
from collections.abc import Sequence
from itertools import pairwise
from pathlib import Path

from arena.config.values import BUNDLED_ENGINE, SNAPSHOT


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


def resolve_command(command: Sequence[str], folder: Path) -> tuple[str, ...]:
    """Return a command that works from any folder: its program, and the files that it names, are made absolute."""
    program = command[0] if SNAPSHOT in command[0] else find_program(command[0], folder)
    return program, *(
        word if runs_module_in(folder, (flag, word)) else _argument(word, folder) for flag, word in pairwise(command)
    )


def runs_module_in(folder: Path, command: Sequence[str]) -> bool:
    """Whether the command has Python's `-m`, with a module or a runnable package that lies in the folder."""
    modules = (folder.joinpath(*word.split(".")) for flag, word in pairwise(command) if flag == "-m")
    return any(os.path.isfile(f"{module}.py") or os.path.isfile(module / "__main__.py") for module in modules)


def _argument(written: str, folder: Path) -> str:
    flag, equals, value = written.partition("=") if written.startswith("-") else ("", "", written)
    path = absolute(value, folder)
    names_file = value.strip() and (os.path.isfile(path) or os.path.isdir(path))
    return f"{flag}{equals}{path}" if names_file else written
