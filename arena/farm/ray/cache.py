"""A node's store of the driver's files, shared by all its slots and runs.

`files/` holds each content once, named by its digest. A folder under `views/` holds hard links to them, laid out as on
the driver. A view is in use while some process locks a file for it under `holds/`, so a dead slot holds nothing.
"""

import hashlib
import os
import shutil
import uuid
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path, PurePath

from filelock import FileLock, Timeout

from arena.farm.ray.wire import File, Piece

CHUNK_BYTES = 4 * 2**20
_MOST_VIEWS = 1000
_VERIFIED = 1_000_000_000
"""The modification time of a verified file. Whatever writes to the file changes it."""

Fetch = Callable[[list[Piece]], list[bytes]]


class SpoiltError(Exception):
    """A file did not arrive as it was described."""

    def __init__(self, file: File) -> None:
        super().__init__(f"{file.path} does not arrive with the digest that it had")
        self.file = file


def cache_folder() -> Path:
    usual = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "arena")
    return Path(os.environ.get("ARENA_CACHE") or usual).absolute()


class View:
    """A held view. Make one only under the cache's index lock."""

    def __init__(self, root: Path, key: str) -> None:
        self.folder = root / "views" / key
        self._hold = FileLock(root / "holds" / f"{key}.{uuid.uuid4().hex}", thread_local=False)
        self._hold.acquire()
        self.folder.mkdir(exist_ok=True)

    def place(self, path: str) -> Path:
        """Return where a path of the driver's lies here."""
        return self.folder.joinpath(*PurePath(os.path.normpath(path)).parts[1:])

    def release(self) -> None:
        with suppress(OSError):
            os.utime(self.folder)
            os.unlink(self._hold.lock_file)
        self._hold.release()


class Cache:
    def __init__(self, root: Path, limit_bytes: float) -> None:
        self._root = root
        self._limit_bytes = limit_bytes
        for name in ("files", "views", "holds"):
            (root / name).mkdir(parents=True, exist_ok=True, mode=0o700)
        self._index_lock = FileLock(root / "index.lock")
        self._fetch_lock = FileLock(root / "fetch.lock")
        """One slot fetches while the others wait, so that a file travels once."""

    def hold(self, files: Sequence[File], variant: str, fetch: Fetch, when_full: Callable[[], None]) -> View:
        """Return a view of these files, fetching what is missing. Views of different variants are kept apart.

        `when_full` is called when they do not fit beside what is in use, and may release views. The limit is then
        passed if need be. Raises SpoiltError or OSError.
        """
        with self._index_lock:
            view = View(self._root, hashlib.sha256(ascii((tuple(files), variant)).encode()).hexdigest()[:20])
        try:
            if not all(_intact(view.place(file.path), file) for file in files):
                with self._fetch_lock:
                    self._fill(view, files, fetch, when_full)
        except BaseException:
            view.release()
            raise
        return view

    def tidy(self) -> bool:
        """Evict down to the limit, unless a fetch is doing so. Return False when what is in use is above it."""
        with suppress(Timeout), self._fetch_lock.acquire(timeout=0):
            return self._make_room(0)
        return True

    def _fill(self, view: View, files: Sequence[File], fetch: Fetch, when_full: Callable[[], None]) -> None:
        missing: dict[Path, list[File]] = {}
        for file in files:
            if not _intact(stored := self._stored(file), file):
                missing.setdefault(stored, []).append(file)
            elif not _intact(view.place(file.path), file):
                _lay(stored, file, view)
        wanted = [copies[0] for copies in missing.values()]
        if not self._make_room(needed := sum(file.size for file in wanted)):
            when_full()
            self._make_room(needed)
        chunks = _chunks(wanted, fetch)
        for stored, copies in missing.items():
            self._receive(copies[0], chunks).replace(stored)
            for file in copies:
                _lay(stored, file, view)

    def _receive(self, file: File, chunks: Iterator[bytes]) -> Path:
        incoming, digest = self._root / "incoming", hashlib.sha256()
        try:
            with incoming.open("wb") as stream:
                for _ in range(0, file.size, CHUNK_BYTES):
                    digest.update(chunk := next(chunks))
                    stream.write(chunk)
                stream.flush()
                os.fsync(stream.fileno())
            if digest.hexdigest() != file.digest:
                raise SpoiltError(file)
        except BaseException:
            incoming.unlink(missing_ok=True)
            raise
        incoming.chmod(0o755 if file.executable else 0o644)
        os.utime(incoming, (_VERIFIED, _VERIFIED))
        return incoming

    def _stored(self, file: File) -> Path:
        return self._root / "files" / (file.digest + ".x" * file.executable)

    def _make_room(self, needed: int) -> bool:
        """Evict the views that were used longest ago, until `needed` more bytes fit. Return whether they do."""
        with self._index_lock:
            held = {hold.stem for hold in (self._root / "holds").iterdir() if _is_locked(hold)}
            views = sorted((self._root / "views").iterdir(), key=os.path.getmtime, reverse=True)
            idle = [view for view in views if view.name not in held]
            while (not (fits := self._sweep() + needed <= self._limit_bytes) or len(idle) > _MOST_VIEWS) and idle:
                shutil.rmtree(idle.pop(), ignore_errors=True)
            return fits

    def _sweep(self) -> int:
        """Delete the files that no view links to, and return the size of the rest."""
        size = 0
        for stored in (self._root / "files").iterdir():
            if (stat := stored.stat()).st_nlink > 1:
                size += stat.st_size
            else:
                stored.unlink()
        return size


def _intact(path: Path, file: File) -> bool:
    try:
        stat = path.stat()
    except OSError:
        return False
    return stat.st_size == file.size and stat.st_mtime == _VERIFIED


def _lay(stored: Path, file: File, view: View) -> None:
    place = view.place(file.path)
    place.parent.mkdir(parents=True, exist_ok=True)
    place.unlink(missing_ok=True)
    if file.private:
        shutil.copy2(stored, place)
    else:
        place.hardlink_to(stored)


def _is_locked(hold: Path) -> bool:
    """Also removes a hold that its process has left behind."""
    try:
        FileLock(hold).acquire(timeout=0).lock.release()
    except Timeout:
        return True
    hold.unlink(missing_ok=True)
    return False


def _chunks(files: Sequence[File], fetch: Fetch) -> Iterator[bytes]:
    """Yield each file's chunks in turn. Small ones are fetched together."""
    batch: list[Piece] = []
    size = 0
    for file in files:
        for offset in range(0, file.size, CHUNK_BYTES):
            piece = Piece(file.path, offset, min(CHUNK_BYTES, file.size - offset))
            if size + piece.size > CHUNK_BYTES:
                yield from fetch(batch)
                batch, size = [], 0
            batch.append(piece)
            size += piece.size
    yield from fetch(batch)
