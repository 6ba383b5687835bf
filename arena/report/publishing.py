"""Takes absolute paths out of what a report shows, since reports get published and paths name their owners."""

import dataclasses
import re
from collections.abc import Iterable
from pathlib import Path, PurePath, PurePosixPath, PureWindowsPath
from typing import Any, TypeVar

T = TypeVar("T")
_SEPARATOR = r"[\\/]+"
_START = r"""(?:(?<![^\s"'`=,:;|@<>(\[{「（：、。])|(?<=[\s"']-[A-Za-z]))"""
_ROOT = r"(?:(?:file://)?/(?!/)|file:///?[A-Za-z]:/|[A-Za-z]:[\\/]|\\\\|(?<!:)//)"
_PLAIN = r"""[^\s"'`,:;|<>)\]}」）、。]"""
_QUOTED_PATH = rf"""(?<=["']){_ROOT}[^"'\n]+(?=["'])"""
_BARE_PATH = rf"{_START}{_ROOT}{_PLAIN}+[\\/]{_PLAIN}*"


class PathHider:
    """Writes a path from the config's folder where it lies within that, and otherwise as its last part.

    >>> hide = PathHider(["/home/me/My Engines/yo"], folder="/home/me/work")
    >>> hide("/home/me/My Engines/yo cannot read /home/me/work/nets/3/nn.bin or '/mnt/old nets/nn.bin'")
    "…/yo cannot read nets/3/nn.bin or '…/nn.bin'"
    """

    def __init__(self, known: Iterable[str], folder: str = "") -> None:
        """The `known` paths and their folders are found wherever they stand, also when they hold spaces."""
        self._folder = _parsed(folder) if len(_parsed(folder).parts) > 1 else None  # from a root, a path is still whole
        paths = {path for path in map(_parsed, {folder, *known}) if path.is_absolute()}
        folders = {above for path in paths for above in (path, *path.parents) if len(above.parts) > 1}
        # A plain folder below a known one needs no pattern of its own, which keeps this short for many snapshots.
        starts = [path for path in folders if len(path.parts) == 2 or not re.fullmatch(f"{_PLAIN}+", path.name)]
        patterns = [_SEPARATOR.join(map(re.escape, re.split(_SEPARATOR, str(path)))) for path in starts]
        longest_first = "|".join(sorted(patterns, key=len, reverse=True)) or "(?!)"
        known_path = rf"(?<![A-Za-z0-9_.…\\/-])(?:{longest_first})(?:[\\/]{_PLAIN}*|(?![\w-]))"
        self._paths = re.compile(f"{_QUOTED_PATH}|{known_path}|{_BARE_PATH}")

    def __call__(self, value: T) -> T:
        """Return a text, or any structure of texts, without absolute paths."""
        return self._within(value)  # type: ignore[no-any-return]

    def _within(self, value: Any) -> Any:
        if isinstance(value, str):
            return self._paths.sub(self._short, value) if "/" in value or "\\" in value else value
        if isinstance(value, dict):
            return self._within_dict(value)
        if isinstance(value, list | tuple):
            items = map(self._within, value)
            return value._make(items) if hasattr(value, "_make") else type(value)(items)
        if dataclasses.is_dataclass(value) and not isinstance(value, type):
            return dataclasses.replace(value, **{name: self._within(part) for name, part in vars(value).items()})
        return value

    def _within_dict(self, mapping: dict[Any, Any]) -> dict[Any, Any]:
        hidden: dict[Any, Any] = {}
        for key, value in mapping.items():
            name = self._within(key)
            hidden[f"{name} ({len(hidden) + 1})" if name in hidden else name] = self._within(value)
        return hidden

    def _short(self, found: re.Match[str]) -> str:
        path = _parsed(found[0].removeprefix("file://"))
        if self._folder and path.is_relative_to(self._folder):
            return path.relative_to(self._folder).as_posix()
        # The last part of a folder above the config may be its owner's name.
        return "…" if self._folder and self._folder.is_relative_to(path) else f"…/{path.name}"


def from_here(path: Path) -> Path:
    """Return a path from the working folder, if it lies within that."""
    return path.relative_to(Path.cwd()) if path.is_relative_to(Path.cwd()) else path


def _parsed(text: str) -> PurePath:
    """A run that was played on Windows may be reported elsewhere, and the other way round."""
    return PurePosixPath(text) if text.startswith("/") else PureWindowsPath(text)
