"""Gives a slot players whose paths mean something on its node."""

import os
import re
import socket
import sys
from collections.abc import Callable, Collection
from contextlib import suppress
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

from arena.config.content import file_digest
from arena.config.values import BUNDLED_ENGINE, Player
from arena.farm.messages import Unplayable, UnplayableError
from arena.farm.ray.cache import Cache, SpoiltError, View, cache_folder
from arena.farm.ray.wire import Admission, AskManifest, AskPieces, File, Manifest, Question

OWN_ENGINES = "ARENA_ENGINES"
_MOST_ATTEMPTS = 10


class _Lodger(NamedTuple):
    fingerprint: str
    player: Player | None = None
    """None for one that runs in place."""
    view: View | None = None


class Lodging:
    def __init__(
        self,
        admission: Admission,
        ask: Callable[[Question], Any],
        remark: Callable[[str], None],
        unload: Callable[[], None],
    ) -> None:
        """`unload` ends the slot's engines. Make this while the environment is still the node's."""
        self._admission = admission
        self._ask = ask
        self._remark = remark
        self._unload = unload
        self._cache_folder = cache_folder()
        self._own_engines = "" if admission.embedded else os.environ.get(OWN_ENGINES, "")
        self._lodgers: dict[str, _Lodger] = {}

    @cached_property
    def _cache(self) -> Cache:
        return Cache(self._cache_folder, self._admission.settings.cache_gb * 2**30)

    def settle(self, *players: Player) -> list[Player]:
        """Return the players of one task as they run here. Raises UnplayableError."""
        settled = []
        for player in players:
            lodger = self._lodgers.get(player.name)
            if not lodger or lodger.fingerprint != player.fingerprint:
                self.keep_only(self._lodgers.keys() - {player.name})
                try:
                    lodger = self._lodgers[player.name] = self._lodge(player, [other.name for other in players])
                except (OSError, SpoiltError) as error:
                    cause = f"its files cannot be put in {self._cache_folder} on {socket.gethostname()}: {error}. "
                    cause += "Set ARENA_CACHE to another folder before `ray start` there"
                    raise UnplayableError(Unplayable(player.name, "start", cause)) from error
            settled.append(replace(lodger.player, limit=player.limit) if lodger.player else player)
        return settled

    def keep_only(self, names: Collection[str]) -> None:
        """Let the cache evict the files of all other players."""
        for name in [name for name in self._lodgers if name not in names]:
            if view := self._lodgers.pop(name).view:
                view.release()

    def _lodge(self, player: Player, playing: list[str]) -> _Lodger:
        own = self._own_program(player)
        if self._runs_in_place(player):
            return _Lodger(player.fingerprint, replace(player, command=(own, *player.command[1:])) if own else None)

        def shed() -> None:
            self._unload()
            self.keep_only(playing)

        spoilt, attempts = None, 0
        while not isinstance(manifest := self._ask(AskManifest(player, spoilt)), Unplayable):
            program = own or _installed_program(player, manifest)
            files = [file for file in manifest.files if not (program and file.path == player.command[0])]
            try:
                view = self._cache.hold(files, own, lambda pieces: self._ask(AskPieces(pieces)), shed)
            except SpoiltError as error:
                spoilt, attempts = error.file, attempts + 1
                if attempts == _MOST_ATTEMPTS:
                    raise
                continue
            if not self._cache.tidy():
                self._remark("holds more than cache_gb of files, since they are all in use. Raise it in [farm].")
            return _Lodger(player.fingerprint, _relocated(player, manifest, view, program), view)
        raise UnplayableError(manifest)

    def _runs_in_place(self, player: Player) -> bool:
        """Even on the driver's machine a node may not see its files, as in a container."""
        if self._admission.embedded or (player.command[0] == BUNDLED_ENGINE and not player.contents and not player.cwd):
            return True
        return self._admission.environment is not None and not any(content.changed() for content in player.contents)

    def _own_program(self, player: Player) -> str:
        for entry in filter(str.strip, self._own_engines.split(",")):
            engine, _, path = map(str.strip, entry.partition("="))
            if not os.path.isabs(path := os.path.expanduser(path)):
                cause = f"{OWN_ENGINES} holds {entry!r}. Write ENGINE=/absolute/path, with commas between engines."
                raise UnplayableError(Unplayable(player.name, "start", cause))
            if engine == player.engine:
                self._remark(f"runs its own binary for {engine}: {path}")
                return path
        return ""


def _installed_program(player: Player, manifest: Manifest) -> str:
    """Return this node's copy of a system's program, which may not work from another place."""
    program = player.command[0]
    if manifest.is_python:
        return sys.executable
    if manifest.installed:
        with suppress(OSError):
            if File(program, file_digest(Path(program)), os.path.getsize(program), True) in manifest.files:
                return program
    return ""


def _relocated(player: Player, manifest: Manifest, view: View, substitute: str) -> Player:
    roots = "|".join(map(re.escape, sorted(manifest.roots, key=len, reverse=True)))
    whole_path = re.compile(rf"(?<![\w./-])(?:{roots})(?![\w.-])")

    def moved(text: str) -> str:
        return whole_path.sub(lambda match: str(view.place(match[0])), text) if roots else text

    for folder in manifest.folders:
        view.place(folder).mkdir(parents=True, exist_ok=True)
    program, *arguments = player.command
    if substitute and (manifest.installed or program == BUNDLED_ENGINE):
        program = substitute
    elif program != BUNDLED_ENGINE:
        program = str(view.place(program))
        if substitute:  # in the place of the driver's, where it finds the same files beside it
            with suppress(FileExistsError):
                os.symlink(substitute, program)
    return replace(
        player,
        command=(program, *map(moved, arguments)),
        options={name: moved(value) for name, value in player.options.items()},
        env={name: moved(value) for name, value in player.env.items()},
        snapshot=player.snapshot and moved(player.snapshot),
        cwd=player.cwd and moved(player.cwd),
        folder=player.folder and str(view.place(player.folder)),
        contents=(),  # they were verified on arrival, and no learner writes here
    )
