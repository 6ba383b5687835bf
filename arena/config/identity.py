"""Decides what makes a player the same player: what its files hold, and never where they lie."""

import hashlib
import json
import os
import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path

from arena.config.content import Content, read_content, stamp_of
from arena.config.paths import EVALUATION_SUFFIXES, flags_and_values, is_output
from arena.config.values import BUNDLED_ENGINE, PATH_OPTIONS, Player

LAB = Path(__file__).parents[1] / "lab"
_ABOUT_AN_EVALUATION = re.compile("eval|model|net|nn|weight|param|policy|book", re.IGNORECASE)


class Library:
    """Reads the contents of paths, but only once while they stay unchanged."""

    def __init__(self, known: dict[str, Content]) -> None:
        self.known = known

    def content(self, path: Path) -> Content:
        content = self.known.get(str(path))
        if not content or content.stamp != stamp_of(path):
            content = self.known[str(path)] = read_content(path)
        return content

    def identify(self, player: Player) -> Player:
        """Return the player with its contents and fingerprint. Raises OSError when a file cannot be read."""
        contents = tuple(map(self.content, dict.fromkeys(_paths(player))))
        digests = {content.path: content.digest for content in contents}

        def neutral(text: str) -> str:
            for path in sorted(digests, key=len, reverse=True):
                text = text.replace(path, digests[path])
            return text.replace(player.folder, "")

        command = list(map(neutral, player.command))
        if player.command[0] == BUNDLED_ENGINE:
            command[0] = self.content(LAB / "engine").digest
        options = {name.casefold(): neutral(value) for name, value in player.options.items()}
        settings = [player.snapshot_option, player.threads, player.hash_mb, player.ponder, neutral(player.cwd or "")]
        fingerprint = digest_of(command, options, player.env, sorted(digests.values()), settings)
        return replace(player, contents=contents, fingerprint=fingerprint)

    def with_defaults(self, player: Player, default_paths: Iterable[str]) -> Player:
        """Add the evaluation files that the engine has said that it reads by default."""
        homes = (os.path.dirname(player.command[0]), player.cwd or "")
        paths = dict.fromkeys(Path(home, default) for default in default_paths for home in homes)
        listed = {content.path for content in player.contents}
        found = [path for path in paths if path.is_absolute() and os.path.exists(path) and str(path) not in listed]
        return replace(player, contents=(*player.contents, *map(self.content, found)))


def digest_of(*values: object) -> str:
    return hashlib.sha256(json.dumps(values, sort_keys=True).encode()).hexdigest()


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


def _paths(player: Player) -> Iterator[Path]:
    program, *arguments = player.command
    if program != BUNDLED_ENGINE:
        yield Path(program)
    if player.snapshot:
        yield Path(player.snapshot)
    home = Path(player.cwd or os.path.dirname(program))
    named = [Path(program).with_name("engine_options.txt"), *option_paths(player).values()]
    given = [value for flag, value in flags_and_values(arguments) if not is_output(flag, value)]
    # A bare `.` or `/` is hardly meant as the engine's data.
    named += [home / value for value in (*given, *_other_options(player)) if value.strip("./\\")]
    for path in filter(Path.is_absolute, named):
        if holds_the_project(path, player):
            yield from evaluation_files(path)
        elif os.path.isfile(path) or os.path.isdir(path):
            yield path


def _other_options(player: Player) -> Iterator[str]:
    """Yield the values that seem to name an evaluation. Any other path may be one that the engine writes."""
    known = {name.casefold() for name in (*PATH_OPTIONS, player.snapshot_option or "")}
    for name, value in player.options.items():
        seems_so = _ABOUT_AN_EVALUATION.search(name) or value.endswith(EVALUATION_SUFFIXES)
        if seems_so and name.casefold() not in known and value not in ("true", "false") and not is_output(name, value):
            yield value


def holds_the_project(path: Path, player: Player) -> bool:
    """Such a folder holds the results too, so it cannot be read whole."""
    return Path(player.folder).is_relative_to(path)


def evaluation_files(folder: Path) -> list[Path]:
    return sorted(path for path in folder.iterdir() if path.suffix in EVALUATION_SUFFIXES and path.is_file())
