"""Finds the files that a player reads. Engines do not say, so beyond the known options it goes by their names."""

import os
import re
import shutil
from collections.abc import Iterator, Sequence
from pathlib import Path

from arena.config.values import BUNDLED_ENGINE, PATH_OPTIONS, Player

_OUTPUT_FLAG = re.compile(r"--?(?!no-)(\w+[-_])*(log|out|output|save|dump|stats)[-_]?(file|dir|path|to)?")
_AN_INPUT = re.compile(r"\.(bin|nnue|onnx|npy|npz|pt|pth|pb|py|sh|jar)$")
_ABOUT_AN_EVALUATION = re.compile("eval|model|net|nn|weight|param|policy", re.IGNORECASE)
_ABOUT_OUTPUT = re.compile("log|save|out|dump|cache", re.IGNORECASE)
_AN_EVALUATION_FILE = re.compile(r"nn\.bin|K[KP]P?\w*\.bin|.*\.(nnue|onnx|npy)")


def input_paths(player: Player) -> Iterator[Path]:
    program, *arguments = player.command
    if program != BUNDLED_ENGINE:
        yield Path(program)
    yield from map(Path, [*filter(None, [player.snapshot]), *player.reads])
    home = _home(player)
    named = [Path(program).with_name("engine_options.txt"), *option_paths(player).values()]
    for flag, value in _flags_and_values(arguments):
        # `env sh` does not name /usr/bin/sh, and `usi` no folder of that name.
        is_named = os.path.isabs(value) or (os.path.isfile(home / value) and not shutil.which(value))
        if not _is_output(flag, value) and (is_named or _seems_an_input(flag, value)):
            named.append(home / value)
    named += [home / value for name, value in _other_options(player).items() if _seems_an_input(name, value)]
    for path in named:
        exists = path.is_absolute() and (os.path.isfile(path) or os.path.isdir(path))
        if exists and os.path.normpath(path) not in player.writes:
            yield from evaluation_files(path) if holds_the_project(path, player) else [path]


def mentioned_paths(player: Player) -> Iterator[tuple[Path, bool]]:
    """Yield each argument and unknown option as the path that it would be, and whether it seems to be an output."""
    home = _home(player)
    given = [(value, _is_output(flag, value)) for flag, value in _flags_and_values(player.command[1:])]
    given += [(v, v.endswith(".log") or bool(_ABOUT_OUTPUT.search(name))) for name, v in _other_options(player).items()]
    for value, is_output in given:
        if (home / value).is_absolute() and (os.path.isabs(value) or not shutil.which(value)):
            path = os.path.normpath(home / value)
            yield Path(path), is_output or path in player.writes
    yield from ((Path(path), True) for path in player.writes)


def steady_command(player: Player) -> Iterator[str]:
    """Yield its command with outputs as written: they exist, and so become absolute, only from the second run on."""
    program, *arguments = player.command
    yield program
    for argument, (flag, value) in zip(arguments, _flags_and_values(arguments), strict=True):
        is_output = _is_output(flag, value) or value in player.writes
        yield argument.replace(os.path.join(player.folder, ""), "") if is_output else argument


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


def _home(player: Player) -> Path:
    return Path(player.cwd or os.path.dirname(player.command[0]))


def _other_options(player: Player) -> dict[str, str]:
    known = {name.casefold() for name in (*PATH_OPTIONS, player.snapshot_option or "")}
    return {name: value for name, value in player.options.items() if name.casefold() not in known}


def _flags_and_values(arguments: Sequence[str]) -> Iterator[tuple[str, str]]:
    """Yield each argument's value, with the flag that it is joined to or follows, if any."""
    for before, argument in zip(["", *arguments], arguments, strict=False):
        if argument.startswith("-"):
            yield argument.partition("=")[::2]
        else:
            yield before if before.startswith("-") and "=" not in before else "", argument


def _is_output(flag: str, value: str) -> bool:
    return value.endswith(".log") or bool(_OUTPUT_FLAG.fullmatch(flag) and not _AN_INPUT.search(value))


def holds_the_project(path: Path, player: Player) -> bool:
    """Such a folder holds the results too, so it cannot be read whole."""
    return Path(player.folder).is_relative_to(path)


def evaluation_files(folder: Path) -> list[Path]:
    return sorted(path for path in folder.iterdir() if _AN_EVALUATION_FILE.fullmatch(path.name))


def _seems_an_input(name: str, value: str) -> bool:
    says_so = _AN_INPUT.search(value) or _ABOUT_AN_EVALUATION.search(name)
    return bool(says_so) and not _ABOUT_OUTPUT.search(name) and value.strip("./\\") not in ("", "true", "false")
