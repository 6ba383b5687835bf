"""Lists a player's settings, and the files and folders that they name. No rule goes by the words in a name."""

import os
import shutil
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from arena.config.content import file_stamp, files_of
from arena.config.values import BUNDLED_ENGINE, HASH_OPTIONS, SNAPSHOT, THREAD_OPTIONS, Player
from arena.errors import InputError
from arena.identity.observe import is_system


class NamedValue(NamedTuple):
    """One argument or option."""

    label: str
    text: str
    """Its value, without what a move of the project or of the snapshot would change."""
    path: Path | None
    """The file or folder that the value names, if that exists."""


def settings(player: Player) -> Iterator[NamedValue]:
    """Yield the player's arguments and options. The threads and the hash are left to its fields of those names."""
    values = {}
    for place, argument in enumerate(player.command[1:], 1):
        flag, equals, value = argument.partition("=") if argument.startswith("-") else ("", "", argument)
        values[f"argument {place} {flag}" if equals else f"argument {place}"] = value if equals else argument
    sizes = {name.casefold() for name in (*THREAD_OPTIONS, *HASH_OPTIONS)}
    for name, value in (player.options | player.varied).items():
        if name.casefold() not in sizes or value not in (str(player.threads), str(player.hash_mb)):
            values[option_label(name)] = value
    for label, value in values.items():
        # A bare word that is a program on PATH, as in `env sh`, names no file of the working folder.
        is_path = value.strip() and (os.path.isabs(value) or not (os.sep not in value and shutil.which(value)))
        yield NamedValue(label, portable_text(value, player), located(value, homes(player)[:1]) if is_path else None)


def option_label(name: str) -> str:
    return f"option {name.casefold()}"


def portable_text(text: str, player: Player) -> str:
    if player.snapshot:
        text = text.replace(player.snapshot, SNAPSHOT)
    return text.replace(os.path.join(player.folder, ""), "").replace(player.folder, ".") if player.folder else text


def homes(player: Player) -> list[Path]:
    """Return the folders against which an engine may resolve a relative path, its working folder first."""
    program = player.command[0]
    return [Path(folder) for folder in (player.cwd, program != BUNDLED_ENGINE and os.path.dirname(program)) if folder]


def located(value: str, folders: Sequence[Path]) -> Path | None:
    """Return the file or folder that a value names in the first of these folders that has it."""
    paths = [Path(value)] if os.path.isabs(value) else [folder / value for folder in folders]
    return next((tidy(path) for path in paths if os.path.isfile(path) or os.path.isdir(path)), None)


def tidy(path: Path) -> Path:
    """Return a path without `..`, unless a symbolic link needs it."""
    short = Path(os.path.normpath(path))
    return short if short == path or os.path.realpath(short) == os.path.realpath(path) else path


def is_shared(path: Path, player: Player) -> bool:
    """Whether a path is a folder that holds much else than one player, such as the results, and is not read whole."""
    installed = [home for home in homes(player) if is_system(home / "program", player.folder)]
    folders = [*map(Path, (player.folder, tempfile.gettempdir(), os.path.expanduser("~"))), *installed]
    return any(folder.is_relative_to(path) for folder in folders)


def stamps(player: Player) -> dict[str, str]:
    """Return the stamp of each file that the player's settings name, to see later whether it was written."""
    paths = [player.command[0], player.snapshot, *player.reads, *(setting.path for setting in settings(player))]
    found: dict[str, str] = {}
    for path in (Path(path) for path in paths if path and not is_shared(Path(path), player)):
        with suppress(InputError):  # a folder of any size may prove to be output
            found |= {str(file): file_stamp(file) for file in files_of(path)}
    return found
