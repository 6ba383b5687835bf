"""Finds an engine's snapshots, names them and puts them in training order."""

import glob
import itertools
import os
import re
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from arena.config.paths import absolute, portable

MAX_SNAPSHOTS = 5000
_UNFINISHED = (".tmp", ".temp", ".part", ".partial", ".lock", ".serialized", "~")


def unfinished(name: str) -> bool:
    """Whether the name is one that programs give to a file that they are still writing, or keep for themselves."""
    return name.lower().endswith(_UNFINISHED)


def natural_key(name: str) -> list[tuple[bool, list[str | int]]]:
    """Order 2 before 10, and a name without a number, such as `final`, after those with one."""
    split = [re.split(r"([0-9]+)", part) for part in name.casefold().split("/")]
    return [(len(pieces) == 1, [int(p) if at % 2 else p for at, p in enumerate(pieces)]) for pieces in split]


def find_snapshots(patterns: Sequence[str], folder: Path) -> list[dict[str, Path]]:
    """Return each pattern's matches by name. A name is the part of the path that tells the snapshots apart."""
    parsed = [_split(pattern, folder) for pattern in patterns]
    base = os.path.commonpath([root for root, _, _ in parsed])
    endings = Counter(root for root, _ in {(root, tail) for root, _, tail in parsed if tail})
    found = []
    for root, rest, tail in parsed:
        # `s/*/raw` beside `s/*/ema` needs its ending.
        name_end = -len(tail) if tail and endings[root] == 1 else None
        matches = list(itertools.islice(glob.iglob(rest, root_dir=root, recursive=True), MAX_SNAPSHOTS + 1))
        if len(matches) > MAX_SNAPSHOTS:
            raise ValueError(f"{root / rest} matches more than {MAX_SNAPSHOTS:,} snapshots. Narrow the pattern")
        paths = [root / match for match in matches if not any(map(unfinished, Path(match).parts))]
        named = {"/".join(path.relative_to(base).parts[:name_end]): path for path in _of_one_kind(paths, root)}
        if broken := [path for path in named.values() if re.search("[\r\n]", str(path))]:
            raise ValueError(f"{str(broken[0])!r} has a line end in its name, which no engine can be sent. Rename it")
        found.append({name: named[name] for name in sorted(named, key=natural_key)})
    return found


def _of_one_kind(paths: list[Path], root: Path) -> list[Path]:
    """Return the folders or the files, whichever make the longer numbered series. Learners leave logs of both kinds."""

    def longest_series(kind: list[Path]) -> tuple[int, bool]:
        shapes = Counter(re.sub("[0-9]+", "0", str(path.relative_to(root))) for path in kind)
        return max((count for shape, count in shapes.items() if "0" in shape), default=0), bool(kind)

    folders = [path for path in paths if path.is_dir()]
    files = [path for path in paths if not path.is_dir() and path.suffix != ".log"]
    return max(folders, files, key=longest_series)


def _split(pattern: str, folder: Path) -> tuple[Path, str, tuple[str, ...]]:
    """Return the folder above the first wildcard, the pattern below it, and the plain parts that end that."""
    parts = Path(portable(pattern)).parts
    wild = [at for at, part in enumerate(parts) if re.search(r"[*?\[]", part)]
    while wild and os.path.exists(folder.joinpath(*parts[: wild[0] + 1])):  # a real name, such as `run[1]`
        del wild[0]
    if not wild:
        path = absolute(pattern, folder)
        return path.parent, glob.escape(path.name), ()
    root = absolute(str(Path(*parts[: wild[0]])), folder)
    return root, "/".join(parts[wild[0] :]), parts[wild[-1] + 1 :]


def is_final(name: str) -> bool:
    """Whether a snapshot's name marks the end of training. `final/ema` does, but `final/3` is of a run of that name."""
    return bool(re.search(r"(^|/)final(\.\w+|/\D+)?$", name))


class Thinning:
    """Chooses every Nth snapshot of a training run, and `final`. Deleting one does not change which others it takes."""

    def __init__(self, every: int) -> None:
        self._every = every
        self.places: dict[str, int] = {}
        """By name, for every snapshot that this command has seen or an earlier one has played."""

    def number(self, names: Sequence[str]) -> list[int]:
        """Return the places of snapshots that are listed in training order. A new one follows the one before it."""
        deleted = sorted(self.places.keys() - set(names), key=natural_key, reverse=True)
        place = -1
        for name in names:
            while deleted and natural_key(deleted[-1]) < natural_key(name):
                place = self.places[deleted.pop()]
            place = self.places.setdefault(name, place + 1)
        return [self.places[name] for name in names]

    def takes(self, name: str) -> bool:
        return is_final(name) or self.places[name] % self._every == 0
