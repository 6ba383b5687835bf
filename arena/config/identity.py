"""Decides what makes a player the same player: what its files hold, and never where they lie."""

import hashlib
import json
import os
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

from arena.config.content import Content, read_content, stamp_of
from arena.config.player_files import input_paths, steady_command
from arena.config.values import BUNDLED_ENGINE, Player

LAB = Path(__file__).parents[1] / "lab"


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
        contents = tuple(map(self.content, dict.fromkeys(input_paths(player))))
        digests = {content.path: content.digest for content in contents}

        def neutral(text: str) -> str:
            for path in sorted(digests, key=len, reverse=True):
                text = text.replace(path, digests[path])
            return text.replace(player.folder, "")

        command = list(map(neutral, steady_command(player)))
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
