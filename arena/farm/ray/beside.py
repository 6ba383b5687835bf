"""Chooses the files that travel with a program although nothing names them."""

import os
import re
import sys
from collections import Counter
from collections.abc import Collection, Iterator
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import NamedTuple

MOST_BYTES = 2 * 2**30
MOST_FILES = 2000
_SHARED_FOLDERS = ("/bin", "/sbin", "/usr/bin", "/usr/sbin", "/usr/games", "/usr/local/bin", "/usr/local/games")
_USUAL = ("eval", "book", "model", "lib")
_NOT_INPUT = re.compile(r"^\.|^(__pycache__|node_modules|results)$|\.(log|serialized|pyc|o)$")
_MARKS = ("run.sqlite", "pyvenv.cfg", "conda-meta")
"""What a run's folder or a Python environment holds."""
_CODE = re.compile(r"\.(so(\.\d+)*|dll|dylib|jar|py)$")
_SERIES_OF_FOLDERS, _SERIES_OF_FILES = 3, 8


class Selection(NamedTuple):
    files: list[Path]
    left_out: list[str]
    """The entries that were passed over for their size."""


def is_shared(folder: Path) -> bool:
    """Return whether this is where a system or an environment keeps unrelated programs."""
    shared = (*map(Path, _SHARED_FOLDERS), Path.home() / ".local" / "bin", Path(sys.executable).parent)
    return folder in shared or any(os.path.exists(folder.parent / mark) for mark in _MARKS[1:] if folder.name == "bin")


def files_beside(folder: Path, named: Collection[str] = ()) -> Selection:
    """Select from a program's folder. `named` are the names that the player's options mention."""
    if is_shared(folder):
        return Selection([], [])
    left_out: list[str] = []
    entries = []
    for entry in _entries(folder, named):
        usual = entry.name in _USUAL or entry.name in named
        if entry.is_dir() and not usual and folder in (Path.home(), Path(folder.anchor)):
            continue
        found = list(islice(_walk(entry, named), MOST_FILES + 1))
        entries.append((not usual, sum(size for _, size in found), found, entry))
    selected: list[Path] = []
    room = MOST_BYTES
    for _, size, found, entry in sorted(entries):
        files = [path for path, _ in found if os.path.isfile(path)]
        if size <= room and len(selected) + len(found) <= MOST_FILES:
            selected += files
            room -= size
        else:
            left_out.append(str(entry))
    return Selection(selected, left_out)


def _walk(path: Path, named: Collection[str]) -> Iterator[tuple[Path, int]]:
    """Yield folders too, so that the count bounds a walk through empty ones."""
    with suppress(OSError):
        if path.is_file() and os.access(path, os.R_OK):
            yield path, path.stat().st_size
        elif path.is_dir() and not any((path / mark).exists() for mark in _MARKS):
            if path.is_symlink() and path.parent.resolve().is_relative_to(path.resolve()):
                return  # a circle
            yield path, 0
            for entry in _entries(path, named):
                yield from _walk(entry, named)


def _entries(folder: Path, named: Collection[str]) -> list[Path]:
    """List a folder without its numbered series, which are snapshots: each of those travels with its own player."""
    with os.scandir(folder) as scan:
        kinds = {
            entry.name: (re.sub(r"\d+", "*", entry.name), entry.is_dir())
            for entry in scan
            if not _NOT_INPUT.search(entry.name)
        }
    series = {
        (pattern, is_folder)
        for (pattern, is_folder), count in Counter(kinds.values()).items()
        if count >= (_SERIES_OF_FOLDERS if is_folder else _SERIES_OF_FILES)
    }
    kept = [name for name, kind in kinds.items() if kind not in series or name in named or _CODE.search(name)]
    return [folder / name for name in sorted(kept)]
