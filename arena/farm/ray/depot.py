"""The driver's side of file transfer: lists what a player needs, and reads it out in pieces."""

import os
import queue
import sys
from collections import defaultdict
from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

from arena.config.content import file_digest, files_of, stamp_of
from arena.config.player_files import option_paths
from arena.config.values import BUNDLED_ENGINE, Player
from arena.errors import listed
from arena.farm.messages import Unplayable
from arena.farm.ray.beside import MOST_BYTES, MOST_FILES, files_beside, is_shared
from arena.farm.ray.mentions import mentions
from arena.farm.ray.wire import AskManifest, AskPieces, File, Manifest, Piece

_SCRIPTS = (".py", ".sh", ".js", ".mjs", ".rb", ".pl", ".jar")


class Depot:
    def __init__(self) -> None:
        # Hashing a snapshot takes seconds, and must not hold up the transfers under way.
        self._lister, self._readers = ThreadPoolExecutor(1), ThreadPoolExecutor(2)
        self._besides: dict[tuple[Path, frozenset[str]], list[File]] = {}
        self._digests: dict[str, tuple[str, str]] = {}
        self._offered: set[str] = set()
        self._spoilt: defaultdict[str, set[str]] = defaultdict(set)
        self._remarks: queue.SimpleQueue[str] = queue.SimpleQueue()

    def serve(self, question: AskManifest | AskPieces) -> Future[object]:
        if isinstance(question, AskManifest):
            return self._lister.submit(self.manifest, *question)
        return self._readers.submit(lambda: list(map(self.read, question.pieces)))

    def remarks(self) -> Iterator[str]:
        while not self._remarks.empty():
            yield self._remarks.get()

    def read(self, piece: Piece) -> bytes:
        """A file that is gone reads as empty, which the node finds to be wrong."""
        if piece.path in self._offered:
            with suppress(OSError), open(piece.path, "rb") as stream:
                stream.seek(piece.offset)
                return stream.read(piece.size)
        return b""

    def manifest(self, player: Player, spoilt: File | None = None) -> Manifest | Unplayable:
        if spoilt:
            self._spoilt[spoilt.path].add(spoilt.digest)
            self._besides.clear()
        homes = _homes(player)
        extras, outputs, left_out = mentions(player, homes)
        for path in left_out:
            self._remarks.put(f"{path} is not sent unasked. Put it on every node, or name it in `reads`.")
        named = frozenset(part for value in player.options.values() for part in Path(value).parts)
        files = [file for home in homes for file in self._beside(home, named)]
        files += self._describe([file for found in extras.values() for file in found])
        for content in player.contents:
            path = Path(content.path)
            with suppress(OSError):
                files += self._describe(list(files_of(path)), None if path.is_dir() else content.digest)
            # Checked after the reading, so that the digests are those of the player that was checked.
            if content.changed():
                return Unplayable(player.name, "changed", content.change_notice())
        self._offered |= {file.path for file in files}
        # Of a folder that holds the project, only the evaluation's files are among the contents.
        around = {Path(content.path).parent for content in player.contents} & set(option_paths(player).values())
        paths = [*(content.path for content in player.contents), *map(str, around)]
        folders = [*map(str, homes), *filter(os.path.isdir, paths), *filter(None, [player.folder])]
        folders += [str(path if os.path.isdir(path) else path.parent) for path in (*extras, *outputs)]
        files = [file._replace(private=any(map(Path(file.path).is_relative_to, outputs))) for file in files]
        program = Path(player.command[0])
        return Manifest(
            files=tuple(sorted({file.path: file for file in files}.values())),
            roots=(*paths, *map(str, (*homes, *extras, *outputs))),
            folders=tuple(folders),
            installed=is_shared(program.parent),
            is_python=program.parent == Path(sys.executable).parent and program.name.startswith("python"),
        )

    def _beside(self, folder: Path, named: frozenset[str]) -> list[File]:
        """List a folder once, so that every node gets the same."""
        if (folder, named) not in self._besides:
            try:
                files, left_out = files_beside(folder, named)
            except OSError:  # gone or unlistable; the files that the player names are checked on their own
                return []
            restless = [file for file in files if len(self._spoilt.get(str(file), ())) > 1]
            if left_out:
                limits = f"{MOST_BYTES // 2**30} GB and {MOST_FILES:,} files"
                self._remarks.put(f"Not sent to nodes, since at most {limits} go beside a program: {listed(left_out)}.")
            if restless:
                self._remarks.put(f"Not sent to nodes, since they keep changing: {listed(restless)}.")
            self._besides[folder, named] = self._describe([file for file in files if file not in restless])
        return self._besides[folder, named]

    def _describe(self, paths: list[Path], digest: str | None = None) -> list[File]:
        files = []
        for path in paths:
            with suppress(OSError):
                stat = path.stat()
                files.append(File(str(path), digest or self._digest(path), stat.st_size, bool(stat.st_mode & 0o111)))
        return files

    def _digest(self, path: Path) -> str:
        stamp = stamp_of(path)
        if self._digests.get(str(path), ("", ""))[0] != stamp:
            self._digests[str(path)] = stamp, file_digest(path)
        return self._digests[str(path)][1]


def _homes(player: Player) -> list[Path]:
    """Return the folders in which its program looks for files of its own accord."""
    program, *arguments = player.command
    scripts = [argument for argument in arguments if argument.endswith(_SCRIPTS) and os.path.isabs(argument)]
    scripts = list(filter(os.path.isfile, scripts))
    homes = [Path(path).parent for path in (program, *scripts) if path != BUNDLED_ENGINE]
    return [
        home for home in dict.fromkeys([*homes, *([Path(player.cwd)] if player.cwd else [])]) if not is_shared(home)
    ]
