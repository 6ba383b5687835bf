"""A node's store of the driver's files, shared by all its slots and runs.

`files/` holds the files that have arrived. A folder under `views/` holds hard links to one player's files, laid out as
on the driver. Two links share their bytes only when they are one file on the driver too, so an engine's write reaches
no file that it would not reach there. A view is in use while some process locks a file for it under `holds/`, so a
dead slot holds nothing.
"""

import hashlib
import os
import shutil
import uuid
from contextlib import suppress
from pathlib import Path, PurePath

from filelock import FileLock, Timeout

from arena.config.content import file_digest
from arena.farm.ray.messages import File, Manifest, Piece

_MOST_VIEWS = 1000
_VERIFIED = 1_000_000_000
"""The modification time of a verified file. Whatever writes to the file changes it."""


class View:
    """A held folder for one manifest. Make one only under the cache's lock."""

    def __init__(self, root: Path, manifest: Manifest) -> None:
        self.manifest = manifest
        holder = uuid.uuid4().hex
        self._is_private = any(file.private for file in manifest.files)
        key = holder if self._is_private else _short_digest(manifest.machine, manifest.files, manifest.links)
        self.folder = root / "views" / key
        self.incoming = self.folder / f".{holder}"
        self._hold = FileLock(root / "holds" / f"{key}.{holder}", thread_local=False)
        self._hold.acquire()
        self.folder.mkdir(exist_ok=True)

    def place(self, path: str) -> Path:
        """Return where a path of the driver's lies here."""
        return self.folder.joinpath(*PurePath(path).parts[1:])

    def damaged(self) -> list[File]:
        """Return the files that are absent, or have been written to."""
        return [file for file in self.manifest.files if not _intact(self.place(file.path), file)]

    def release(self) -> None:
        with suppress(OSError):
            self.incoming.unlink(missing_ok=True)
            os.utime(self.folder, (0, 0) if self._is_private else None)  # no other slot can use it, so it goes first
            os.unlink(self._hold.lock_file)
        self._hold.release()


class Cache:
    """Fills views, and evicts those that were used longest ago. Every method may raise OSError."""

    def __init__(self, root: Path, limit_bytes: float) -> None:
        self._root = root
        self._limit_bytes = limit_bytes
        for name in ("files", "views", "holds"):
            (root / name).mkdir(parents=True, exist_ok=True, mode=0o700)
        self._lock = FileLock(root / "index.lock")

    def hold(self, manifest: Manifest, substitutes: dict[str, str]) -> View:
        """Return a view with its folders and links. `substitutes` are files of this node that stand in for paths."""
        with self._lock:
            view = View(self._root, manifest._replace(links=manifest.links | substitutes))
            for folder in manifest.folders:
                view.place(folder).mkdir(parents=True, exist_ok=True)
            for link, target in view.manifest.links.items():
                moves = os.path.isabs(target) and link not in substitutes
                if not view.place(link).is_symlink():
                    _cleared(view.place(link)).symlink_to(view.place(target) if moves else target)
            return view

    def fill(self, view: View) -> list[File]:
        """Lay out what the cache has, and return the files that must be fetched."""
        if not view.damaged():
            return []
        with self._lock:
            by_digest = {stored.stem: stored for stored in (self._root / "files").iterdir()}
            for file in view.damaged():
                if _intact(stored := self._stored(view, file), file):
                    _cleared(view.place(file.path)).hardlink_to(stored)
                elif (twin := by_digest.get(file.digest)) and _intact(twin, file):
                    shutil.copy2(twin, view.incoming)
                    if _intact(view.incoming, file):
                        self._accept(view, file)
        return view.damaged()

    def receive(self, view: View, piece: Piece) -> None:
        """Write a piece. The last one of a file checks it, and puts it in its place."""
        file = piece.file
        with view.incoming.open("ab" if piece.offset else "wb") as stream:
            stream.write(piece.data)
            if not piece.is_last:
                return
            stream.flush()
            os.fsync(stream.fileno())
        if file_digest(view.incoming) != file.digest:
            raise OSError(f"{file.path} did not arrive with the digest that it had")
        with self._lock:
            self._accept(view, file)

    def make_room(self, needed: int) -> bool:
        """Evict idle views until `needed` more bytes fit. Return whether they do."""
        with self._lock:
            held = {hold.stem for hold in (self._root / "holds").iterdir() if _is_locked(hold)}
            views = sorted((self._root / "views").iterdir(), key=os.path.getmtime, reverse=True)
            idle = [view for view in views if view.name not in held]
            while (not (fits := self._sweep() + needed <= self._limit_bytes) or len(idle) > _MOST_VIEWS) and idle:
                shutil.rmtree(idle.pop(), ignore_errors=True)
            return fits

    def _accept(self, view: View, file: File) -> None:
        view.incoming.chmod(0o755 if file.executable else 0o644)
        os.utime(view.incoming, (_VERIFIED, _VERIFIED))
        place = view.incoming.replace(_cleared(view.place(file.path)))
        _cleared(self._stored(view, file)).hardlink_to(place)

    def _stored(self, view: View, file: File) -> Path:
        origin = view.folder.name if file.private else view.manifest.machine
        return self._root / "files" / f"{file.digest}.{_short_digest(origin, file)}"

    def _sweep(self) -> int:
        """Delete the files that no view links to, and return the size of the rest."""
        size = 0
        for stored in (self._root / "files").iterdir():
            if (stat := stored.stat()).st_nlink > 1:
                size += stat.st_size
            else:
                stored.unlink()
        return size


def _short_digest(*values: object) -> str:
    return hashlib.sha256(ascii(values).encode()).hexdigest()[:20]


def _intact(path: Path, file: File) -> bool:
    try:
        stat = path.stat()
    except OSError:
        return False
    return stat.st_size == file.size and stat.st_mtime == _VERIFIED


def _cleared(path: Path) -> Path:
    """Make the path's folder, and remove the file that is there."""
    path.parent.mkdir(parents=True, exist_ok=True)
    path.unlink(missing_ok=True)
    return path


def _is_locked(hold: Path) -> bool:
    """Also removes a hold that its process has left behind."""
    try:
        FileLock(hold).acquire(timeout=0).lock.release()
    except Timeout:
        return True
    hold.unlink(missing_ok=True)
    return False
