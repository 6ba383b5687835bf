"""Observes which files an engine's process tree executes, links, imports, opens and writes.

On Linux every file that it opens is seen. Elsewhere its programs and libraries are, and all that Python engines open.
"""

import os
import sys
import tempfile
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import lru_cache
from importlib.util import source_from_cache
from pathlib import Path

import psutil

from arena.config.content import file_stamp
from arena.config.values import BUNDLED_ENGINE, Player

CAN_TRACE = sys.platform == "linux"
_HERE = Path(__file__).parent
_SYSTEM_FOLDERS = [
    Path(folder)
    for folder in (
        *("/bin", "/dev", "/etc", "/gnu", "/lib", "/lib32", "/lib64", "/nix", "/proc", "/run", "/sbin", "/snap"),
        *("/sys", "/usr", "/var/cache", "/var/lib", "/Library", "/System", "/opt/homebrew", "/opt/rocm", "/opt/intel"),
        *map(os.environ.get, ("SYSTEMROOT", "PROGRAMFILES", "PROGRAMFILES(X86)", "PROGRAMDATA")),
    )
    if folder
]
_PYTHON_MARKS = ("pyvenv.cfg", "conda-meta", "Lib/os.py", "lib/python3*/os.py")
_PYTHON_PARTS = ("pyvenv.cfg", "bin", "lib", "lib64", "Lib", "Scripts")


@dataclass(frozen=True)
class Observation:
    """What one process tree did with files, from its start to its end."""

    read: dict[str, str] = field(default_factory=dict)
    """Each file that it read or executed, with its stamp at that moment."""
    programs: tuple[str, ...] = ()
    written: tuple[str, ...] = ()
    complete: bool = False
    """Whether a file that is not listed was surely not opened."""


class Observer:
    """Observes one start of a player. Start `player` inside the block, and end it before the block ends."""

    def __init__(self, player: Player, *, traces: bool) -> None:
        handle, self._log = tempfile.mkstemp(prefix="arena-")
        os.close(handle)
        self.observation = Observation()
        self._held: list[tuple[str, str, str]] = []
        self._traces = traces and CAN_TRACE
        self.player = replace(player, env=player.env | {"ARENA_OPEN_LOG": self._log})
        if player.command[0] == BUNDLED_ENGINE:
            self._traces = False
        elif self._traces:
            command = (sys.executable, "-I", "-S", str(_HERE / "tracer.py"), self._log, *player.command)
            self.player = replace(self.player, command=command, cwd=player.cwd or os.path.dirname(player.command[0]))
        else:
            paths = (str(_HERE / "hook"), player.env.get("PYTHONPATH", os.environ.get("PYTHONPATH")))
            env = self.player.env | {"PYTHONPATH": os.pathsep.join(filter(None, paths))}
            self.player = replace(player, env=env)

    def __enter__(self) -> "Observer":
        return self

    def look(self, processes: Iterable[psutil.Process]) -> None:
        """Note the programs that are running, and the files that they have mapped."""
        for process in processes if self.player.command[0] != BUNDLED_ENGINE else ():
            with suppress(psutil.Error, OSError):
                held = [("x", process.exe())]
                if hasattr(process, "memory_maps"):
                    held += [("r", region.path) for region in process.memory_maps()]
                self._held += [(access, file_stamp(path), path) for access, path in held]

    def __exit__(self, *_: object) -> None:
        entries = [os.fsdecode(entry).split(":", 2) for entry in Path(self._log).read_bytes().split(b"\0")[:-1]]
        with suppress(OSError):
            os.remove(self._log)
        read: dict[str, str] = {}
        programs, written = [], []
        for access, stamp, path in [*entries, *self._held]:
            if access == "w" or (access == "+" and file_stamp(path) != stamp):
                written.append(path)
            elif os.path.basename(os.path.dirname(path)) == "__pycache__":
                # Python reads a compiled module in place of its source, and may write one.
                with suppress(ValueError):
                    read.setdefault(source := source_from_cache(path), file_stamp(source))
            elif stamp:
                read.setdefault(path, stamp)
                programs += [path] * (access == "x")
        read = {
            path: stamp for path, stamp in read.items() if os.path.isfile(path) and not Path(path).is_relative_to(_HERE)
        }
        self.observation = Observation(read, tuple(programs), tuple(written), complete=self._traces and bool(entries))


def is_system(path: str | Path, project: str | Path) -> bool:
    """Whether a file belongs to the operating system or to a Python environment, and so to no player."""
    path = Path(path)
    if python := _python_around(path.parent):
        return path.relative_to(python).parts[0] in _PYTHON_PARTS or not Path(project).is_relative_to(python)
    return not path.is_relative_to(project) and any(map(path.is_relative_to, _SYSTEM_FOLDERS))


def is_private(path: Path, homes: Iterable[Path]) -> bool:
    """Whether a file is among the user's settings, caches and keys, which programs read whatever they are for."""
    user = Path(os.path.expanduser("~"))
    if user not in path.parents:
        return False
    top = user / path.relative_to(user).parts[0]
    is_for_settings = top.name.startswith(".") or top.name in ("AppData", "Library")
    return is_for_settings and not any(path.is_relative_to(home) and home.is_relative_to(top) for home in homes)


@lru_cache(maxsize=4096)
def _python_around(folder: Path) -> Path | None:
    """Return the Python environment or installation that holds a folder, unless that is the system's own."""
    if folder.parent == folder or folder in _SYSTEM_FOLDERS:
        return None
    with suppress(OSError):
        if any(any(folder.glob(mark)) for mark in _PYTHON_MARKS):
            return folder
    return _python_around(folder.parent)
