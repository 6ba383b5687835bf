"""Sorts the paths that a player's arguments and options name, but that are no part of it."""

import os
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from arena.config.content import files_of
from arena.config.player_files import holds_the_project, mentioned_paths
from arena.config.values import Player
from arena.errors import InputError
from arena.farm.ray.beside import MOST_BYTES, MOST_FILES


class Mentions(NamedTuple):
    sent: dict[Path, list[Path]]
    """The files of each path that travels."""
    outputs: list[Path]
    """What gets a place on the node. An output outside the project, as in /tmp, stays where it is."""
    left_out: list[Path]
    """Folders that are large, or outside the project and so may hold anything."""


def mentions(player: Player, homes: list[Path]) -> Mentions:
    found, contents = Mentions({}, [], []), {content.path for content in player.contents}
    for path, is_output in mentioned_paths(player):
        if str(path) in contents or holds_the_project(path, player) or any(home.is_relative_to(path) for home in homes):
            continue
        is_own = path.is_relative_to(player.folder) or str(path) in player.writes
        if is_output and is_own and os.path.isdir(path.parent):
            found.outputs.append(path)
        if os.path.isfile(path) and path.suffix != ".log":  # an output may be read first
            found.sent[path] = [path]
        elif os.path.isdir(path) and not is_output:
            if is_own and (files := _few_files(path)) is not None:
                found.sent[path] = files
            else:
                found.left_out.append(path)
    return found


def _few_files(folder: Path) -> list[Path] | None:
    with suppress(InputError, OSError):
        files = list(islice(files_of(folder), MOST_FILES + 1))
        if len(files) <= MOST_FILES and sum(file.stat().st_size for file in files) <= MOST_BYTES:
            return files
    return None
