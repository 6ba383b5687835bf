"""Reading and writing the evaluations that the bundled engine loads."""

import shutil
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from arena.errors import InputError
from arena.lab.engine import weights

MATERIAL = "material"


def read_snapshot(source: str) -> NDArray[np.int32]:
    """Return the weights of a snapshot's folder, or for `material` the bare piece values."""
    if source == MATERIAL:
        return weights.material_only()
    try:
        return weights.load(Path(source))
    except ValueError as error:
        raise InputError(f"{error}. Give a snapshot's folder, or {MATERIAL!r}.") from error


def write_snapshot(folder: Path, values: NDArray[np.float64] | NDArray[np.int32]) -> None:
    """Make a new folder appear whole, so that a run which watches its parent never sees half a snapshot."""
    hidden = folder.with_name(f".{folder.name}.partial")
    shutil.rmtree(hidden, ignore_errors=True)
    hidden.mkdir(parents=True)
    np.save(hidden / weights.FILE_NAME, np.rint(values).astype(np.int32))
    hidden.rename(folder)
