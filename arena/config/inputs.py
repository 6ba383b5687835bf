"""Finds the files that a player reads. Engines do not say, so beyond the known options it goes by their names."""

import os
import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from arena.config.values import BUNDLED_ENGINE, PATH_OPTIONS, Player

_A_LOG = re.compile(r"--?(?!no-)(\w+[-_])*log[-_]?(file|dir|path)?")
_AN_INPUT = re.compile(r"\.(bin|nnue|onnx|npy|npz|pt|pth|pb|py|sh|jar)$")
_ABOUT_AN_EVALUATION = re.compile("eval|model|net|nn|weight|param|policy", re.IGNORECASE)
_ABOUT_OUTPUT = re.compile("log|save|out|dump|cache", re.IGNORECASE)
_AN_EVALUATION_FILE = re.compile(r"nn\.bin|K[KP]P?\w*\.bin|.*\.(nnue|onnx|npy)")


def input_paths(player: Player) -> Iterator[Path]:
    program, *arguments = player.command
    if program != BUNDLED_ENGINE:
        yield Path(program)
    yield from map(Path, [*filter(None, [player.snapshot]), *player.reads])
    home = Path(player.cwd or os.path.dirname(program))
    named = [Path(program).with_name("engine_options.txt")]
    for path in option_paths(player).values():
        named += evaluation_files(path) if holds_the_project(path, player) else [path]
    for flag, value in flags_and_values(arguments):
        if not is_log(flag, value) and (os.path.isabs(value) or _seems_an_input(flag, value)):
            named.append(home / value)
    known = {name.casefold() for name in (*PATH_OPTIONS, player.snapshot_option or "")}
    others = {name: value for name, value in player.options.items() if name.casefold() not in known}
    named += [home / value for name, value in others.items() if _seems_an_input(name, value)]
    for path in named:
        exists = path.is_absolute() and (os.path.isfile(path) or os.path.isdir(path))
        if exists and not holds_the_project(path, player) and os.path.normpath(path) not in player.writes:
            yield path


def option_paths(player: Player) -> dict[str, Path]:
    """Return the player's own options that name a file or folder."""
    known = {name.casefold() for name in PATH_OPTIONS}
    options = {name.casefold(): (name, value) for name, value in player.options.items() if name.casefold() in known}
    if "evaldir" in options or player.snapshot:
        options.pop("dnn_model", None)  # it lies in that folder
    if player.snapshot:
        replaced = [player.snapshot_option.casefold()] if player.snapshot_option else known - {"bookdir"}
        in_command = any(player.snapshot in part for part in player.command)
        if player.snapshot_option or (not in_command and len(options.keys() & replaced) == 1):
            options = {folded: option for folded, option in options.items() if folded not in replaced}
    return {name: Path(player.folder, value) for name, value in options.values() if value and value[0] != "<"}


def flags_and_values(arguments: Sequence[str]) -> Iterator[tuple[str, str]]:
    """Yield each argument's value, with the flag that it is joined to or follows, if any."""
    for before, argument in zip(["", *arguments], arguments, strict=False):
        if argument.startswith("-"):
            yield argument.partition("=")[::2]
        else:
            yield before if before.startswith("-") and "=" not in before else "", argument


def is_log(flag: str, value: str) -> bool:
    """A log is the engine's output, and no part of it.

    >>> is_log("--log-file", "a.txt"), is_log("--no-log", "a"), is_log("--log", "nn.bin")
    (True, False, False)
    """
    return value.endswith(".log") or bool(_A_LOG.fullmatch(flag) and not _AN_INPUT.search(value))


def holds_the_project(path: Path, player: Player) -> bool:
    """Such a folder holds the results too, so it cannot be read whole."""
    return Path(player.folder).is_relative_to(path)


def evaluation_files(folder: Path) -> list[Path]:
    return sorted(path for path in folder.iterdir() if _AN_EVALUATION_FILE.fullmatch(path.name))


def _seems_an_input(name: str, value: str) -> bool:
    says_so = _AN_INPUT.search(value) or _ABOUT_AN_EVALUATION.search(name)
    return bool(says_so) and not _ABOUT_OUTPUT.search(name) and value.strip("./\\") not in ("", "true", "false")
