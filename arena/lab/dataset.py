"""Teacher files as shuffled streams of examples. Memory does not grow with the files."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from arena.errors import InputError, suggest
from arena.lab.engine.weights import FEATURES, SCALE, SIZE, TERMS, UNUSED, terms, turned
from arena.lab.loss import Floats
from arena.lab.packed import FORMATS, PIECES, DamagedRecordError, Format, Positions, decode

_SUFFIXES = {".psv": "psv", ".bin": "psv", ".hcpe": "hcpe"}
_BLOCK = 4096
"""Records read at one place in a file."""
_BLOCKS_PER_POOL = 128
"""Blocks from random places are shuffled together, since neighbouring records come from the same game."""
_HELD_OUT_SHARE = 0.1
_MOST_HELD_OUT = 40_000


def format_of(path: Path, name: str | None) -> Format:
    name = name or _SUFFIXES.get(path.suffix.lower())
    if name is None:
        raise InputError(f"{path}: the name does not tell its format. End it in .psv, .bin or .hcpe, or give --format.")
    if name.lower() not in FORMATS:
        raise InputError(f"There is no teacher format {name!r}. {suggest(name, FORMATS)}")
    return FORMATS[name.lower()]


@dataclass(frozen=True, slots=True)
class Span:
    """Consecutive records of one file."""

    path: Path
    form: Format
    start: int
    stop: int

    def __len__(self) -> int:
        return self.stop - self.start

    def read(self) -> Positions:
        records = np.fromfile(self.path, self.form.dtype, len(self), offset=self.start * self.form.dtype.itemsize)
        if len(records) < len(self):
            raise InputError(f"{self.path} became shorter while it was being read. Train on a finished file.")
        try:
            return decode(records, self.form)
        except DamagedRecordError as error:
            raise InputError(
                f"{self.path}: record {self.start + error.row + 1:,} is no valid {self.form.name} record."
                " Others may be bad too."
                " Check the file's format (--format), or make it again."
            ) from error


def whole_file(path: Path, format_name: str | None) -> Span:
    if not path.is_file():
        raise InputError(f"{path}: there is no such teacher file. `arena lab generate` makes one.")
    form = format_of(path, format_name)
    count, rest = divmod(path.stat().st_size, form.dtype.itemsize)
    if rest or not count:
        raise InputError(
            f"{path}: {path.stat().st_size:,} bytes are not one or more {form.name} records of {form.dtype.itemsize}"
            " bytes. The file is empty, cut short or of another format (see --format)."
        )
    return Span(path, form, 0, count)


def _join(parts: Sequence[Positions]) -> Positions:
    return Positions._make(np.concatenate(column) for column in zip(*parts, strict=True))


def _take(positions: Positions, rows: NDArray[np.int64]) -> Positions:
    return Positions._make(column[rows] for column in positions)


class Examples(NamedTuple):
    """Quiet positions, as the linear model sees them."""

    counts: csr_array
    """How often each weight counts for the side to move, a row per position."""
    teacher_score: NDArray[np.int16]
    result: Floats

    def score(self, weights: Floats) -> Floats:
        scores: Floats = self.counts @ weights / SCALE
        return scores


def examples(positions: Positions) -> Examples:
    turn, kings, features, score, result, _ = _take(positions, np.flatnonzero(positions.quiet))
    seen = np.hstack([kings[:, :1] * FEATURES + features, (80 - kings[:, 1:]) * FEATURES + turned().take(features)])
    columns = terms().reshape(-1, TERMS).take(seen, axis=0).reshape(len(turn), 2 * TERMS * PIECES)
    signs = np.outer(1 - 2 * turn, np.repeat([1.0, -1.0], TERMS * PIECES))
    signs *= columns != UNUSED
    starts = np.arange(len(turn) + 1, dtype=np.int32) * columns.shape[1]
    counts = csr_array((signs.ravel(), columns.ravel().astype(np.int32), starts), shape=(len(turn), SIZE))
    return Examples(counts, score, result)


class Dataset:
    """Positions to learn from, and two held-out sets: `tuning` steers choices, and `test` is only ever reported."""

    def __init__(self, files: Sequence[Span], held_out: Span | None = None) -> None:
        if held_out is None:
            # The ends of the files, not a sample: positions of one game share its result.
            share = min(_HELD_OUT_SHARE, _MOST_HELD_OUT / sum(map(len, files)))
            tails = [replace(file, start=file.stop - round(len(file) * share)) for file in files]
            files = [replace(file, stop=tail.start) for file, tail in zip(files, tails, strict=True)]
        else:
            tails = [replace(held_out, stop=min(held_out.stop, _MOST_HELD_OUT))]
        held = _join([tail.read() for tail in tails])
        quiet = np.flatnonzero(held.quiet)
        if len(quiet) < 2:
            raise InputError(f"{tails[0].path}: too few quiet positions to hold some out. Give at least a few hundred.")
        self.tuning, self.test = (examples(_take(held, half)) for half in np.array_split(quiet, 2))
        self.size = sum(map(len, files))
        self._files = files

    def shuffled(self, rng: np.random.Generator) -> Iterator[Positions]:
        """Yield every training position once, in pools."""
        first_blocks = np.cumsum([0, *(-(-len(file) // _BLOCK) for file in self._files)])
        order = rng.permutation(first_blocks[-1])
        for pool in np.array_split(order, -(-len(order) // _BLOCKS_PER_POOL)):
            parts = []
            for block, index in zip(pool, np.searchsorted(first_blocks, pool, side="right") - 1, strict=True):
                file, start = self._files[index], int(block - first_blocks[index]) * _BLOCK
                parts.append(replace(file, start=start, stop=min(start + _BLOCK, file.stop)).read())
            positions = _join(parts)
            yield _take(positions, rng.permutation(len(positions.turn)))

    def pieces(self, epochs: int, batch: int, seed: int) -> Iterator[tuple[int, Examples]]:
        """Yield the count of records read so far, and the latest of them. No piece straddles two mini-batches."""
        rng, read = np.random.default_rng(seed), 0
        for _ in range(epochs):
            for pool in self.shuffled(rng):
                start = 0
                while start < len(pool.turn):
                    stop = min(start + min(_BLOCK, batch - read % batch), len(pool.turn))
                    read += stop - start
                    yield read, examples(_take(pool, np.arange(start, stop)))
                    start = stop
