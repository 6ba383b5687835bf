"""The opening book: distinct, checked positions in the order of a seed."""

import hashlib
import weakref
from collections.abc import Iterable
from itertools import compress
from pathlib import Path
from tempfile import SpooledTemporaryFile
from threading import Lock

import numpy as np
from numpy.typing import NDArray

from arena.cache import cache_folder
from arena.language import _, ngettext
from arena.openings.playable import Keys, PlayableOpenings
from arena.openings.read import SUFFIXES, book_files

_IN_MEMORY_BYTES = 16 * 2**20


class Book:
    """The openings to play. They wait in a temporary file, so they cost little memory and their own files may change.

    Stored runs depend on the order and the fingerprint: neither may ever change for a given book and seed.
    """

    def __init__(self, batches: Iterable[tuple[list[str], Keys]], seed: int) -> None:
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


def load_book(path: Path, *, plies: int | None, seed: int, remember: bool = True, quiet: bool = False) -> Book:
    """Read a file or a folder, cutting each line to `plies`. Raise InputError if too much of it cannot be played.

    The check of a large book shows its progress unless `quiet`, and is kept in the user's cache if `remember`.
    """
    files, others = book_files(path)
    playable = PlayableOpenings(files, plies, cache=cache_folder() / "books" if remember else None, quiet=quiet)
    book = Book(playable, seed)
    notes = playable.notes()
    if book.duplicates:
        text = ngettext(
            "dropped {count:,} duplicate (the same position as an earlier opening), leaving {left:,} distinct.",
            "dropped {count:,} duplicates (the same position as an earlier opening), leaving {left:,} distinct.",
            book.duplicates,
        )
        notes.append(text.format(count=book.duplicates, left=len(book)))
    if others:
        text = _("skipped {count:,} of the files, whose names end in none of {suffixes}.")
        notes.append(text.format(count=others, suffixes=", ".join(SUFFIXES)))
    book.notes = [f"{path}: {note}" for note in notes]
    return book


def _shuffled(count: int, seed: int) -> NDArray[np.intp]:
    """Sort by the outputs of SplitMix64, which never tie and, unlike NumPy's shuffles, cannot change with a release."""
    keys = np.arange(count, dtype=np.uint64) * np.uint64(0x9E3779B97F4A7C15)
    keys += np.uint64(int.from_bytes(hashlib.sha256(str(seed).encode()).digest()[:8]))
    for shift, factor in ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB), (31, 1)):
        keys = (keys ^ (keys >> np.uint64(shift))) * np.uint64(factor)
    return np.argsort(keys)
