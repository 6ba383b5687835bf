"""Recognises a player in a row of format 1, which has no evidence but a fingerprint and the digests of its files."""

import itertools
import os
from collections.abc import Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from arena.config.content import DigestCache, digest_of, last_written
from arena.config.values import BUNDLED_ENGINE, LAB, Player
from arena.errors import InputError
from arena.identity import named
from arena.identity.observe import is_system

_BUNDLED_ENGINE_THEN = "0fa75f255b0f7bf110a0076621c1b08f9ba56a518259edf1c4c997d526eba6ae"
"""The digest of the bundled engine's source in the release that wrote format 1. It still plays the same moves."""
_MOST_SPELLINGS = 5000


class Format1Player:
    """A checked player, as format 1 would have seen it."""

    def __init__(self, player: Player) -> None:
        self._player = player
        self._digests = DigestCache({content.path: content for content in player.contents})
        self._paths: dict[frozenset[str], dict[str, str]] = {}

    def was(self, fingerprint: str, description: Mapping[str, Any], first_played: float | None) -> bool:
        """Whether the row is of this player: all that it recorded is unchanged, and no other file is newer than it."""
        recorded = description.get("files", {})
        digests = list(recorded.values())
        here = self._candidates(frozenset(map(os.path.basename, recorded)))
        if self._player.varied or not set(digests) <= set(here.values()):
            return False
        covered = {path: digest for path, digest in here.items() if digest in digests}
        # The engine's default evaluation came last, and was not part of the inner fingerprint.
        fingerprints = (
            digest_of(
                digest_of(*settings[:3], sorted(digests[:count]), settings[3]),
                self._player.limit.token,
                sorted(digests),
            )
            for settings in self._settings(covered)
            for count in range(max(0, len(digests) - 4), len(digests) + 1)
        )
        return fingerprint in fingerprints and not (first_played and self._changed_since(first_played, covered))

    def _candidates(self, names: frozenset[str]) -> dict[str, str]:
        """Return the digest of each file or folder that format 1 may have counted, given the names that it did."""
        if names not in self._paths:
            player = self._player
            paths = [player.command[0], player.snapshot, *player.reads, *(each.path for each in named.settings(player))]
            paths += [home / name for home in (*named.homes(player), Path(player.folder)) for name in names]
            files = [Path(content.path) for content in player.contents]
            paths += [path for file in files for path in (file, *file.parents) if path == file or path.name in names]
            found = self._paths[names] = {}
            for path in (Path(path) for path in paths if path and os.path.isabs(path)):
                with suppress(OSError, InputError):
                    if not named.is_shared(path, player):
                        found[str(path)] = self._digests.digest(path)
        return self._paths[names]

    def _settings(self, digests: Mapping[str, str]) -> Iterator[tuple[Any, ...]]:
        """Yield each way in which format 1 may have written the settings. Its choice went by words in their names."""
        player = self._player

        def spellings(text: str) -> list[str]:
            by_content = text
            for path in sorted(digests, key=len, reverse=True):
                by_content = by_content.replace(path, digests[path])
            as_output = text.replace(os.path.join(player.folder, ""), "")
            return list(dict.fromkeys(each.replace(player.folder, "") for each in (by_content, text, as_output)))

        command = list(map(spellings, player.command))
        if player.command[0] == BUNDLED_ENGINE:
            command[0] = [_BUNDLED_ENGINE_THEN, self._digests.digest(LAB / "engine")]
        names = [name.casefold() for name in player.options]
        folders = spellings(player.cwd or "")
        choices = itertools.product(folders, *command, *map(spellings, player.options.values()))
        for cwd, *texts in itertools.islice(choices, _MOST_SPELLINGS):
            options = dict(zip(names, texts[len(command) :], strict=True))
            rest = [player.snapshot_option, player.threads, player.hash_mb, player.ponder, cwd]
            yield texts[: len(command)], options, player.env, rest

    def _changed_since(self, moment: float, covered: Mapping[str, str]) -> bool:
        """Whether a file that the row does not record was written after its first game, as a build behind a wrapper.

        When the recorded files are new too, the whole project was copied, and the times tell nothing.
        """
        player = self._player
        files = [Path(content.path) for content in player.contents if not is_system(content.path, player.folder)]
        recorded = [file for file in files if any(map(file.is_relative_to, covered))]
        return any(
            all(time_of(file) <= moment for file in recorded) and any(time_of(file) > moment for file in files)
            for time_of in (os.path.getmtime, last_written)
        )
