"""The learner: mini-batch descent on elmo's loss, with a snapshot every so many positions."""

import copy
from bisect import bisect
from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from arena.errors import ArenaError, InputError
from arena.files import make_folder
from arena.lab.dataset import Dataset, Examples
from arena.lab.engine.weights import SIZE
from arena.lab.loss import Floats, adaptive_lambda, cross_entropy, gradient, win_probability
from arena.lab.optimizers import Optimizer
from arena.lab.progress import Progress
from arena.lab.settings import Training
from arena.lab.snapshots import write_snapshot

FINAL = "final"
_DEFAULT_SNAPSHOTS = 10
_MOST_SNAPSHOTS = 100_000


class Checkpoint(NamedTuple):
    """A snapshot, or the starting point, and its cross-entropies on the test set."""

    snapshot: str
    positions: int
    mean_lambda: float | None
    """Over the steps since the last snapshot."""
    result_entropy: float
    teacher_entropy: float

    def __str__(self) -> str:
        lam = "" if self.mean_lambda is None else f", lambda {self.mean_lambda:.2f}"
        return (
            f"{self.snapshot:>6} {self.positions:>14,} positions"
            f"  held-out cross-entropy: results {self.result_entropy:.5f}, teacher {self.teacher_entropy:.5f}{lam}"
        )


def entropies(held_out: Examples, weights: Floats) -> tuple[float, float]:
    """Return the mean cross-entropies against the games' results and against the teacher."""
    score = held_out.score(weights)
    return (
        float(cross_entropy(score, held_out.result).mean()),
        float(cross_entropy(score, win_probability(held_out.teacher_score)).mean()),
    )


def _blend(slopes: Floats, lam: float) -> Floats:
    blended: Floats = (1 - lam) * slopes[0] + lam * slopes[1]
    return blended


def _entropy_after_step(tuning: Examples, weights: Floats, optimizer: Optimizer, slopes: Floats, lam: float) -> float:
    trial = weights.copy()
    copy.deepcopy(optimizer).step(trial, _blend(slopes, lam))
    return float(cross_entropy(tuning.score(trial), tuning.result).mean())


def descend(data: Dataset, weights: Floats, settings: Training) -> Iterator[tuple[int, float]]:
    """Change `weights` in place. After each mini-batch, yield the count of positions read and the λ used."""
    optimizer, total = settings.make_optimizer(), data.size * settings.epochs
    # The gradient is linear in λ, so its values at 0 and 1 serve for any.
    slopes, used = np.zeros((2, SIZE)), 0
    progress = Progress("training", total)
    for read, piece in data.pieces(settings.epochs, settings.batch, settings.seed):
        score = piece.score(weights)
        for end in (0, 1):
            slopes[end] += gradient(score, piece.teacher_score, piece.result, end) @ piece.counts
        used += len(score)
        progress.show(read)
        if read % settings.batch and read < total:
            continue
        slopes /= max(used, 1)
        lam = settings.lam
        if lam == "adaptive":
            lam = adaptive_lambda(partial(_entropy_after_step, data.tuning, weights, optimizer, slopes))
        optimizer.step(weights, _blend(slopes, lam))
        slopes[:], used = 0, 0
        yield read, lam


def evenly(data: Dataset, settings: Training, every: int | None) -> range:
    """Return the multiples of `every`, which is a tenth of all the positions unless it is given."""
    total = data.size * settings.epochs
    every = max(every or -(-total // _DEFAULT_SNAPSHOTS), settings.batch)
    if total // every > _MOST_SNAPSHOTS:
        raise InputError(f"This would write over {_MOST_SNAPSHOTS:,} snapshots. Raise --every.")
    return range(every, total, every)


def train(
    data: Dataset, start: NDArray[np.int32], out: Path, settings: Training, marks: Sequence[int]
) -> Iterator[Checkpoint]:
    """Write snapshots `0`, `1`, ... and `final` into `out`, yielding the start and then each as it appears.

    A snapshot follows the first mini-batch to reach each of the rising `marks`. The last batch gives `final` alone.
    """
    total = data.size * settings.epochs
    if out.exists() and (out.is_file() or any(not entry.name.startswith(".") for entry in out.iterdir())):
        raise InputError(f"{out} is already in use, and snapshots are never overwritten. Give a new or empty folder.")
    make_folder(out)
    weights = start.astype(np.float64)
    yield Checkpoint("start", 0, None, *entropies(data.test, weights))
    written, last_read, lambdas = 0, 0, []
    for read, lam in descend(data, weights, settings):
        lambdas.append(lam)
        if bisect(marks, read) == bisect(marks, last_read) and read < total:
            continue
        if not abs(weights).max() < np.iinfo(np.int32).max:
            raise ArenaError(f"The weights overflowed within {read:,} positions. Lower the rate.")
        name = FINAL if read == total else str(written)
        write_snapshot(out / name, weights)
        yield Checkpoint(name, read, float(np.mean(lambdas)), *entropies(data.test, np.rint(weights)))
        written, last_read, lambdas = written + 1, read, []
