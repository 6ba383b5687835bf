"""Identifies files by what they hold, and reads each only once while it stays unchanged."""

import hashlib
import json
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
    """A file as it was when it was read."""

    path: str
    digest: str
    """Its SHA-256."""
    size: int
    stamp: str

    def change_notice(self) -> str:
        return change_notice(self.path)

    def changed(self) -> bool:
        try:
            return file_stamp(self.path) != self.stamp and file_digest(Path(self.path)) != self.digest
        except OSError:
            return True


class DigestCache:
    """The contents that have been read, by path. A run's store keeps `known` between commands."""

    def __init__(self, known: dict[str, Content]) -> None:
        self.known = known

    def content(self, file: Path) -> Content:
        """Raises OSError when the file cannot be read."""
        content, stamp = self.known.get(str(file)), file_stamp(file)
        if not content or content.stamp != stamp:
            content = self.known[str(file)] = Content(str(file), file_digest(file), file.stat().st_size, stamp)
        return content

    def below(self, path: str) -> dict[str, str]:
        """Return the digests last read of a file, or of the files in a folder, by path."""
        known = list(self.known.items())
        return {file: content.digest for file, content in known if f"{file}{os.sep}".startswith(f"{path}{os.sep}")}

    def digest(self, path: Path) -> str:
        """Return the digest of a file, or of a folder's relative names and files."""
        if not path.is_dir():
            return self.content(path).digest
        listing = [(file.relative_to(path).as_posix(), self.content(file).digest) for file in files_of(path)]
        return hashlib.sha256(ascii(listing).encode()).hexdigest()


def change_notice(path: str | Path) -> str:
    return (
        f"{path} was changed or removed during the run. The same command plays what is there now. "
        "If that is the engine's output, name it in `writes`"
    )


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
            raise InputError(
                f"{path} holds more than {MAX_FILES:,} files. Name a folder with only the engine's data, "
                "or put this one in `writes` if the engine does not read it."
            )
        files = (Path(folder, name) for name in sorted(names) if not name.endswith(_BY_PRODUCTS))
        yield from (file for file in files if file.is_file())


def file_stamp(file: str | Path) -> str:
    """Return what changes whenever a file is written, at no cost of reading; or "" when there is no such file."""
    try:
        stat = os.stat(file)
    except (OSError, ValueError):
        return ""
    # The change time catches a copy that restores the modification time.
    return f"{stat.st_size} {stat.st_mtime_ns} {stat.st_ctime_ns} {stat.st_ino}"


def stamp_of(path: Path) -> str:
    """Return one stamp for a file, or for all the files below a folder."""
    return digest_of([(str(file), file_stamp(file)) for file in files_of(path)])


def last_written(file: Path) -> float:
    """Return the Unix time at which a file was last written, or put in its place."""
    stat = file.stat()
    return max(stat.st_mtime, stat.st_ctime)


def file_digest(file: Path) -> str:
    with file.open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()


def digest_of(*values: object) -> str:
    return hashlib.sha256(json.dumps(values, sort_keys=True).encode()).hexdigest()
