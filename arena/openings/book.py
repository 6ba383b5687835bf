"""The opening book: distinct, checked positions in the order of a seed."""

import hashlib
import weakref
from collections.abc import Iterable, Iterator
from itertools import compress, islice
from pathlib import Path
from tempfile import SpooledTemporaryFile
from threading import Lock

import numpy as np

from arena.openings.check import LineError, Opening, check_opening
from arena.openings.mailbox import Array
from arena.openings.read import SUFFIXES, book_files, line_error, read_file
from arena.openings.screen import screen

_BATCH = 8192
_IN_MEMORY_BYTES = 16 * 2**20
_GAME_LENGTH = 80
"""An opening longer than this is probably a whole game."""


class Book:
    """The openings wait in a temporary file, so a large book costs little memory and its own files may change.

    Stored runs depend on the order and the fingerprint: neither may ever change for a given book and seed.
    """

    def __init__(self, batches: Iterable[tuple[list[str], Array]], seed: int) -> None:
        """Take batches of checked positions with their keys, and keep the first position with each key."""
        self._text = SpooledTemporaryFile(_IN_MEMORY_BYTES)  # noqa: SIM115 - it lives as long as the book
        weakref.finalize(self, self._text.close)
        self._lock = Lock()
        keys, sizes = [], [np.zeros(1, np.int64)]
        for positions, batch_keys in batches:
            self._text.write(("\n".join(positions) + "\n").encode())
            keys.append(batch_keys)
            sizes.append(np.fromiter(map(len, positions), np.int64) + 1)
        first = np.zeros(sum(map(len, keys)), bool)
        first[np.unique(np.concatenate(keys), return_index=True)[1]] = True
        offsets = np.concatenate(sizes).cumsum()[:-1][first]
        self._offsets = offsets[_shuffled(len(offsets), seed)]
        self.duplicates = len(first) - len(offsets)
        self.notes: list[str] = []
        """Sentences for the user."""

        digest = hashlib.sha256(f"{seed}\n".encode())
        self._text.seek(0)
        for line in compress(self._text, first.tobytes()):
            digest.update(line)
        self.fingerprint = digest.hexdigest()
        """Equal for two books only when they give the same openings in the same order."""

    def __len__(self) -> int:
        return len(self._offsets)

    def __getitem__(self, index: int) -> str:
        """Return a USI position, without the word `position`."""
        with self._lock:
            self._text.seek(int(self._offsets[index]))
            return self._text.readline()[:-1].decode()


def load_book(path: Path, *, plies: int | None, seed: int) -> Book:
    """Read a file or a folder, cutting each line to `plies`. Any bad line raises InputError."""
    files, others = book_files(path)
    longest = 0

    def batches() -> Iterator[tuple[list[str], Array]]:
        nonlocal longest
        read = ((file, opening) for file in files for opening in read_file(file, plies))
        while batch := list(islice(read, _BATCH)):
            longest = max(longest, *(opening.plies for _, opening in batch))
            yield [opening.position for _, opening in batch], _checked_keys(batch)

    book = Book(batches(), seed)
    if book.duplicates:
        book.notes.append(
            f"{path}: dropped {book.duplicates:,} {'duplicate' if book.duplicates == 1 else 'duplicates'} "
            f"(the same position as an earlier opening), leaving {len(book):,} distinct."
        )
    if others:
        book.notes.append(f"{path}: skipped {others:,} of the files, whose names end in none of {', '.join(SUFFIXES)}.")
    if plies is None and longest > _GAME_LENGTH:
        book.notes.append(
            f"{path}: the longest opening has {longest} plies, and play starts where an opening ends. "
            "If these are whole games, set opening_plies in [match], for example to 24."
        )
    return book


def _checked_keys(batch: list[tuple[Path, Opening]]) -> Array:
    try:
        return screen([opening for _, opening in batch])
    except ValueError:
        for file, opening in batch:
            try:
                check_opening(opening)
            except LineError as error:
                raise line_error(file, error) from None
        raise


def _shuffled(count: int, seed: int) -> Array:
    """Sort by the outputs of SplitMix64, which never tie and, unlike NumPy's shuffles, cannot change with a release."""
    keys = np.arange(count, dtype=np.uint64) * np.uint64(0x9E3779B97F4A7C15)
    keys += np.uint64(int.from_bytes(hashlib.sha256(str(seed).encode()).digest()[:8]))
    for shift, factor in ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB), (31, 1)):
        keys = (keys ^ (keys >> np.uint64(shift))) * np.uint64(factor)
    return np.argsort(keys)
