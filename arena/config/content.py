"""Identifies files and folders by what they hold."""

import hashlib
import os
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from arena.errors import InputError

MAX_FILES = 10_000
# What engines and file managers write beside a model without changing it; dlshogi caches *.serialized there.
_BY_PRODUCTS = (".serialized", ".log", "__pycache__", ".DS_Store", "Thumbs.db", "desktop.ini")


@dataclass(frozen=True)
class Content:
    """A file or folder as it was when it was read."""

    path: str
    digest: str
    """SHA-256 of a file, or of a folder's relative names and file digests."""
    size: int
    stamp: str
    """Changes whenever a file is written, and costs no reading."""

    def change_notice(self) -> str:
        return (
            f"{self.path} was changed or removed during the run. The same command plays what is there now. "
            "If that is the engine's output, name it in `writes`; inside a folder that it reads, end its name in .log"
        )

    def changed(self) -> bool:
        try:
            path = Path(self.path)
            return stamp_of(path) != self.stamp and read_content(path).digest != self.digest
        except OSError:
            return True


def files_of(path: Path) -> Iterator[Path]:
    """Yield a file itself, or the files below a folder in a fixed order."""
    if not path.is_dir():
        yield path
        return
    count = 0
    for folder, subfolders, names in os.walk(path, followlinks=True):
        subfolders[:] = sorted(name for name in subfolders if not name.endswith(_BY_PRODUCTS))
        count += len(names) + 1
        if count > MAX_FILES:
            raise InputError(f"{path} holds more than {MAX_FILES:,} files. Name a folder with only the engine's data.")
        files = (Path(folder, name) for name in sorted(names) if not name.endswith(_BY_PRODUCTS))
        yield from (file for file in files if file.is_file())


def stamp_of(path: Path) -> str:
    # The change time catches a copy that restores the modification time.
    stats = [(str(file), file.stat()) for file in files_of(path)]
    marks = [(name, stat.st_size, stat.st_mtime_ns, stat.st_ctime_ns, stat.st_ino) for name, stat in stats]
    return hashlib.sha256(ascii(marks).encode()).hexdigest()


def file_digest(file: Path) -> str:
    with file.open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()


def read_content(path: Path) -> Content:
    stamp = stamp_of(path)
    files = list(files_of(path))
    if path.is_dir():
        listing = [(file.relative_to(path).as_posix(), file_digest(file)) for file in files]
        digest = hashlib.sha256(ascii(listing).encode()).hexdigest()
    else:
        digest = file_digest(path)
    return Content(str(path), digest, sum(file.stat().st_size for file in files), stamp)
