"""Decides which of a book's openings can be played, and whether the rest are few enough to drop."""

import hashlib
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from itertools import accumulate, compress, islice
from pathlib import Path

import cshogi
import numpy as np
from numpy.typing import NDArray

from arena import __version__
from arena.errors import InputError
from arena.language import _, ngettext
from arena.openings.check import GameOverError, LineError, Opening, check_opening
from arena.openings.read import count_lines, read_file, refuse_other_format

Keys = NDArray[np.uint64]
_Batch = list[tuple[Path, Opening | LineError]]

BATCH = 20_000
"""Openings that are checked and remembered together. A smaller book is checked every time, in under a second."""
BUNDLED_DIGEST = "9ec58f2df832c5bb137662fb6b0fe98a8ebe2c003b7b1498cd4e1db8601b38a6"
"""Of the bundled book, whose openings are known to be playable and distinct. A test checks them in full."""
_NONE_PLAYABLE = "No opening in the book can be played, so correct it or name another in `openings`."
_ILLEGAL_SHARE = 0.01
_MOST_NAMED = 20
_USUAL_PLIES = 24
_GAME_LENGTH = 80
"""An opening longer than this is probably a whole game."""


@dataclass
class _Flagged:
    """The openings to tell the user of, for one cause: how many there are, and where the first few stand."""

    count: int = 0
    first: list[tuple[Path, LineError]] = field(default_factory=list)

    def add(self, file: Path, error: LineError) -> None:
        self.count += 1
        if self.count <= _MOST_NAMED:
            self.first.append((file, error))

    def listed(self, heading: str) -> list[str]:
        lines = [heading.format(count=self.count)]
        lines += [f"{file.name}, line {error.line}: {error}" for file, error in self.first]
        if self.count > _MOST_NAMED:
            lines.append(_("There are {count:,} more.").format(count=self.count - _MOST_NAMED))
        return ["\n  ".join(lines)] if self.count else []


class PlayableOpenings:
    """Yields the positions that can be played, in batches with their keys, and then has notes on the others."""

    def __init__(self, files: list[Path], plies: int | None, *, cache: Path | None, quiet: bool) -> None:
        self._files, self._plies, self._cache, self._quiet = files, plies, cache, quiet
        self._illegal, self._finished, self._short = _Flagged(), _Flagged(), _Flagged()
        self._playable = self._longest = 0

    def __iter__(self) -> Iterator[tuple[list[str], Keys]]:
        lines = {file: count_lines(file) for file in self._files}
        total = sum(lines.values())
        digest = hashlib.sha256()
        read = ((file, opening) for file in self._files for opening in read_file(file, self._plies))
        with _progress(lines, shown=total > BATCH and not self._quiet and sys.stderr.isatty()) as reached:
            while batch := list(islice(read, BATCH)):
                positions = [opening.position if isinstance(opening, Opening) else "" for _file, opening in batch]
                digest.update("\n".join([*positions, ""]).encode())
                keys = self._keys(batch, digest.hexdigest())
                if playable := list(compress(positions, keys.tolist())):
                    self._playable += len(playable)
                    yield playable, keys[keys != 0]
                # The lines are at least as many as the openings, so a hopeless book is refused before its end.
                self._refuse_illegal_among(total)
                reached(batch[-1][0], batch[-1][1].line)
        self._refuse_illegal_among(self._playable + self._finished.count + self._illegal.count)
        if not self._playable:
            raise self._refusal(self._finished, _NONE_PLAYABLE)

    def notes(self) -> list[str]:
        notes = self._illegal.listed(
            ngettext("dropped {count:,} illegal opening:", "dropped {count:,} illegal openings:", self._illegal.count)
        )
        notes += self._finished.listed(
            ngettext("dropped {count:,} finished game:", "dropped {count:,} finished games:", self._finished.count)
        )
        notes += self._short.listed(
            ngettext(
                "{count:,} record is shorter than an opening, as when a game was aborted. "
                "Play starts where it ends, so remove it unless you want that:",
                "{count:,} records are shorter than an opening, as when a game was aborted. "
                "Play starts where they end, so remove them unless you want that:",
                self._short.count,
            )
        )
        if self._plies is None and self._longest > _GAME_LENGTH:
            text = _(
                "the longest opening has {plies} plies, and play starts where an opening ends. "
                "If these are whole games, set opening_plies in [match], for example to {usual}."
            )
            notes.append(text.format(plies=self._longest, usual=_USUAL_PLIES))
        return notes

    def _keys(self, batch: _Batch, digest: str) -> Keys:
        """Return each opening's key, or 0 where it cannot be played. `digest` is of the book as far as this batch."""
        if digest == BUNDLED_DIGEST:
            return np.arange(1, len(batch) + 1, dtype=np.uint64)
        # Another release may have other rules, and another cshogi other keys.
        name = f"{digest}-{__version__}-{cshogi.Board().zobrist_hash():x}"
        memo = self._cache / name if self._cache and len(batch) == BATCH else None
        known = [0] * len(batch)
        with suppress(OSError):
            # A file that is cut short, as by a full disk, is written again.
            if memo and len(data := memo.read_bytes()) == 8 * len(batch):
                known, memo = np.frombuffer(data, "<u8").tolist(), None
        keys = np.array([self._key(*item, key) for item, key in zip(batch, known, strict=True)], "<u8")
        with suppress(OSError):
            if memo:
                memo.parent.mkdir(parents=True, exist_ok=True)
                memo.write_bytes(keys.tobytes())
        return keys

    def _key(self, file: Path, opening: Opening | LineError, known: int) -> int:
        if isinstance(opening, LineError):
            self._illegal.add(file, opening)
            return 0
        self._longest = max(self._longest, opening.plies)
        try:
            key = known or check_opening(opening)
        except LineError as error:
            (self._finished if isinstance(error, GameOverError) else self._illegal).add(
                file, error.with_traceback(None)
            )
            return 0
        # A record that starts from a diagram may well be meant as a position.
        wanted = 1 if self._plies is None else self._plies
        if opening.move_lines is not None and opening.plies < wanted and (opening.plies or opening.start == "startpos"):
            text = ngettext("it ends after {count} move.", "it ends after {count} moves.", opening.plies)
            self._short.add(file, LineError(opening.line, text.format(count=opening.plies)))
        return key

    def _refuse_illegal_among(self, total: int) -> None:
        if (count := self._illegal.count) > _ILLEGAL_SHARE * total:
            share = f"arena drops illegal openings only while they are at most {_ILLEGAL_SHARE:.0%} of a book"
            found = "Correct it" if count == 1 else f"Correct it and the others like it ({count - 1:,} found)"
            raise self._refusal(self._illegal, f"{found}: {share}." if self._playable else _NONE_PLAYABLE)

    def _refusal(self, flagged: _Flagged, advice: str) -> InputError:
        file, error = flagged.first[0]
        refuse_other_format(file)
        # A cut any earlier would leave only a handful of distinct positions.
        if error.good_plies >= _USUAL_PLIES:
            advice += f" If these are whole games, set opening_plies in [match], for example to {_USUAL_PLIES}."
        return InputError(f"{file}, line {error.line}: {error} {advice}")


@contextmanager
def _progress(lines: dict[Path, int], *, shown: bool) -> Iterator[Callable[[Path, int], None]]:
    """Show a bar, and give a function that moves it to a line of a file."""
    if not shown:
        yield lambda file, line: None
        return
    from rich.console import Console
    from rich.progress import Progress

    before = dict(zip(lines, accumulate(lines.values(), initial=0), strict=False))
    with Progress(console=Console(stderr=True), transient=True) as progress:
        task = progress.add_task(_("Checking the book"), total=sum(lines.values()))
        yield lambda file, line: progress.update(task, completed=before[file] + line)
