"""The driver's side of file transfer: lists a player's files, and sends a node those that it lacks."""

import asyncio
import os
import shutil
import socket
import sys
import tempfile
from collections.abc import Awaitable, Callable, Collection, Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from arena.config.content import file_digest
from arena.config.values import Player
from arena.farm.messages import Unplayable, UnplayableError
from arena.farm.ray.messages import File, Manifest, Piece, PlayerKey, key_of
from arena.identity.observe import is_system

CHUNK_BYTES = 4 * 2**20


class FileServer:
    """Reads out the files in players' contents, and those that the user names in `writes`. No other file is read."""

    def __init__(self, folder: str) -> None:
        self._folder = folder
        self._listing = asyncio.Lock()
        self._manifests: dict[PlayerKey, Manifest] = {}
        self._copies: dict[str, str] = {}
        """Where each file in `writes` is kept as it was at first, since engines here may be changing it."""

    async def send(
        self, player: Player, call: Callable[..., Awaitable[Any]], fetching: asyncio.Lock, playing: Collection[str]
    ) -> None:
        """Install a player through `call`, which reaches a SlotActor. Raises UnplayableError.

        One slot of a node holds `fetching` while the others wait, so that a file travels once.
        """
        key = key_of(player)
        if await call("files", "use_in_place", player):
            return
        try:
            async with self._listing:
                if key not in self._manifests:
                    self._manifests[key] = await asyncio.to_thread(self._manifest, player)
            if await call("files", "hold", player, self._manifests[key], playing):
                async with fetching:
                    batches = self._batches(await call("files", "hold", player, self._manifests[key], playing))
                    while batch := await asyncio.to_thread(next, batches, None):
                        await call("files", "receive", player, batch)
        except (OSError, UnplayableError) as error:
            await asyncio.to_thread(_refuse_if_changed, player)
            if isinstance(error, UnplayableError):
                raise
            raise UnplayableError(Unplayable(player.name, "start", f"its files cannot be sent: {error}")) from error

    def _batches(self, files: Iterable[File]) -> Iterator[list[Piece]]:
        """Read files out in pieces. Small ones share a batch, and an empty one is one empty piece."""
        batch: list[Piece] = []
        size = 0
        for file in files:
            with open(self._copies[file.path] if file.private else file.path, "rb") as stream:
                for offset in range(0, file.size or 1, CHUNK_BYTES):
                    data = stream.read(min(CHUNK_BYTES, file.size - offset))
                    batch.append(Piece(file, offset, data, is_last=offset + CHUNK_BYTES >= file.size))
                    if (size := size + len(data)) >= CHUNK_BYTES:
                        yield batch
                        batch, size = [], 0
        yield batch

    def _manifest(self, player: Player) -> Manifest:
        layout, program = _Layout(), Path(player.command[0])
        is_python = program.parent == Path(sys.executable).parent and program.name.startswith("python")
        digests = {layout.follow(Path(content.path)): content.digest for content in player.contents}
        files = {path: _describe(path, digest) for path, digest in digests.items()}
        for path in map(layout.follow, filter(Path.is_file, map(Path, player.writes))):
            files[path] = _describe(self._copy(path))._replace(path=str(path), private=True)
        # Checked after the reading, so that the digests are those of the player that was checked.
        _refuse_if_changed(player)
        places = [*player.writes, *filter(None, [player.folder, player.cwd, player.snapshot])]
        roots = [*places, *(content.path for content in player.contents)]
        above = {folder for root in roots for folder in Path(root).parents[:-1]}
        above = {folder for folder in above if not is_system(folder / "any", player.folder)}
        for path in [*map(Path, places), *_named_paths(player)]:  # an output needs its folder
            folder = path if os.path.isdir(path) else path.parent
            if os.path.isdir(folder) and (folder in above or any(map(path.is_relative_to, places))):
                layout.folders.add(layout.follow(folder))
        layout.add_other_links_to(files)
        return Manifest(
            machine=socket.gethostname(),
            files=tuple(sorted(files.values())),
            links=dict(sorted(layout.links.items())),
            folders=tuple(map(str, layout.folders)),
            roots=tuple(roots),
            above=tuple(map(str, above)),
            program=os.path.realpath(program) if program.is_absolute() else "",
            is_installed=program.is_absolute() and is_system(program, player.folder),
            is_python=is_python,
        )

    def _copy(self, path: Path) -> Path:
        if str(path) not in self._copies:
            self._copies[str(path)] = shutil.copy(str(path), tempfile.mkdtemp(dir=self._folder))
        return Path(self._copies[str(path)])


class _Layout:
    """The symbolic links and folders through which a player's files are reached."""

    def __init__(self) -> None:
        self.links: dict[str, str] = {}
        self.folders: set[Path] = set()

    def follow(self, path: Path) -> Path:
        """Resolve an existing path, and note each link on the way."""
        real = Path(path.anchor)
        for part in path.parts[1:]:
            if part == "..":
                self.folders.add(real)
                real = real.parent
            elif (real := real / part).is_symlink():
                target = self.links[str(real)] = os.readlink(real)
                real = self.follow(real.parent / target)
        return real

    def add_other_links_to(self, files: Collection[Path]) -> None:
        """Note the nearby links that lead to these files, such as libfoo.so.1, which observed paths omit."""
        folders = {folder for file in files for folder in file.parents if folder != folder.parent}
        for folder in folders:
            with suppress(OSError), os.scandir(folder) as entries:
                for link in [Path(entry) for entry in entries if entry.is_symlink()]:
                    if link.exists() and ((target := link.resolve()) in files or target in folders):
                        self.follow(link)


def _describe(path: Path, digest: str = "") -> File:
    stat = path.stat()
    return File(str(path), digest or file_digest(path), stat.st_size, bool(stat.st_mode & 0o111))


def _named_paths(player: Player) -> Iterator[Path]:
    """Yield each argument, option and variable as the path that it would be."""
    home = Path(player.cwd or os.path.dirname(player.command[0]))
    arguments = [part for argument in player.command[1:] for part in (argument, argument.partition("=")[2])]
    return (home / value for value in (*arguments, *player.options.values(), *player.env.values()))


def _refuse_if_changed(player: Player) -> None:
    for content in player.contents:
        if content.changed():
            raise UnplayableError(Unplayable(player.name, "changed", content.change_notice()))
