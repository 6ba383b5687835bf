"""Finds the runs below some folders."""

import os
from collections.abc import Iterator, Sequence
from pathlib import Path

from arena.errors import InputError
from arena.files import STORE_NAME
from arena.records import DEFAULT_RUN

DEEPEST = 3
"""How many folders down a run is looked for, so that naming a home folder does not read a whole disk."""


def find_runs(folders: Sequence[str | os.PathLike[str]]) -> list[Path]:
    """Return each run that is one of the folders or lies below one, once. Default: those in `results`."""
    if not all(isinstance(folder, str | os.PathLike) for folder in folders):
        raise InputError("Give each folder as an argument of its own, as in ratings(*folders).")
    runs: dict[Path, Path] = {}
    for folder in map(Path, folders or [DEFAULT_RUN.parent]):
        if not (found := list(_runs_in(folder, DEEPEST))):
            fix = "Name a folder with runs in it" if folders else "Play one with `arena match` or `arena run`"
            raise InputError(f"{folder} holds no run. {fix}.")
        for run in found:
            runs.setdefault(run.resolve(), run)
    return list(runs.values())


def _runs_in(folder: Path, depth: int) -> Iterator[Path]:
    if os.path.isfile(folder / STORE_NAME):
        yield folder
    if depth:
        for child in sorted(folder.glob("*/")):
            yield from _runs_in(child, depth - 1)
