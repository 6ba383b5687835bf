"""Puts a player's files on this node, and rewrites its paths to point at them."""

import os
import re
import socket
import sys
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from arena.cache import cache_folder
from arena.config.content import file_digest
from arena.config.values import BUNDLED_ENGINE, Player
from arena.farm.messages import Unplayable, UnplayableError
from arena.farm.ray.cache import Cache, View
from arena.farm.ray.messages import ActorSetup, File, Manifest, Piece, PlayerKey, key_of

_OWN_ENGINES = "ARENA_ENGINES"


class _Installed(NamedTuple):
    """How a player runs on this node."""

    program: str
    view: View | None = None
    """None for a player whose files are used where they lie."""
    paths: re.Pattern[str] | None = None
    """Finds the driver's paths that lie in the view here."""


class NodeFiles:
    """The players that one slot has installed. Its methods raise UnplayableError."""

    def __init__(self, setup: ActorSetup, remark: Callable[[str], None], unload: Callable[[], None]) -> None:
        """`unload` ends the slot's engines. Make this while the environment is still the node's."""
        self._setup = setup
        self._remark = remark
        self._unload = unload
        self._cache_folder = cache_folder()
        self._own_engines = os.environ.get(_OWN_ENGINES, "")
        self._installed: dict[PlayerKey, _Installed] = {}

    @cached_property
    def _cache(self) -> Cache:
        return Cache(self._cache_folder, self._setup.settings.cache_gb * 2**30)

    def use_in_place(self, player: Player) -> bool:
        """Install a player that needs no transfer. Even on the driver's machine, a container may not see its files."""
        is_bare = player.command[0] == BUNDLED_ENGINE and not player.contents and not player.cwd
        at_home = self._setup.environment is not None
        if in_place := is_bare or (at_home and not any(content.changed() for content in player.contents)):
            self._installed[key_of(player)] = _Installed(self.own_program(player) or player.command[0])
        return in_place

    def hold(self, player: Player, manifest: Manifest, playing: Collection[str]) -> list[File]:
        """Install a player from the cache, and return the files that `receive` must still be given."""
        with self._blaming_the_disk(player):
            if key_of(player) not in self._installed:
                self._installed[key_of(player)] = self._lay_out(player, manifest)
            view = self._installed[key_of(player)].view
            assert view
            missing = self._cache.fill(view)
            if not self._cache.make_room(needed := sum(file.size for file in missing)):
                self._unload()
                self.keep_only(playing)
                if not self._cache.make_room(needed):
                    self._remark("holds more than cache_gb of files, since they are all in use. Raise it in [farm].")
            return missing

    def receive(self, player: Player, pieces: list[Piece]) -> None:
        view = self._installed[key_of(player)].view
        assert view
        with self._blaming_the_disk(player):
            for piece in pieces:
                self._cache.receive(view, piece)

    def keep_only(self, names: Collection[str]) -> list[PlayerKey]:
        """Let the cache evict the files of all other players. Return the players that are still installed."""
        for key in [key for key in self._installed if key[0] not in names]:
            self._remove(key)
        return list(self._installed)

    def relocated(self, player: Player) -> Player:
        """Return an installed player as it runs here."""
        if self._setup.embedded:
            return player
        program, view, paths = self._installed[key_of(player)]
        if not (view and paths):
            return replace(player, command=(program, *player.command[1:]))

        def moved(text: str) -> str:
            return paths.sub(lambda match: str(view.place(match[0])), text)

        return replace(
            player,
            command=(program, *map(moved, player.command[1:])),
            options={name: moved(value) for name, value in player.options.items()},
            varied={name: moved(value) for name, value in player.varied.items()},
            env={name: moved(value) for name, value in player.env.items()},
            snapshot=player.snapshot and moved(player.snapshot),
            cwd=player.cwd and moved(player.cwd),
            folder=moved(player.folder),
            contents=(),  # `check_unchanged` does without reading them
        )

    def check_unchanged(self, player: Player) -> None:
        """Refuse a player whose files an engine has written to here, as a local slot does."""
        view = self._installed.get(key_of(player), _Installed("")).view
        if view and (changed := [file.path for file in view.damaged() if not file.private]):
            self._remove(key_of(player))
            cause = f"{changed[0]} was changed on {socket.gethostname()}. If the engine writes it, name it in `writes`"
            raise UnplayableError(Unplayable(player.name, "changed", cause))

    def own_program(self, player: Player) -> str:
        """Return the binary that this node's owner has named for the player's engine, if any."""
        for entry in filter(str.strip, self._own_engines.split(",")):
            engine, _, path = map(str.strip, entry.partition("="))
            if not os.path.isabs(path := os.path.expanduser(path)):
                cause = f"{_OWN_ENGINES} holds {entry!r}. Write ENGINE=/absolute/path, with commas between engines."
                raise UnplayableError(Unplayable(player.name, "start", cause))
            if engine == player.engine:
                self._remark(f"runs its own binary for {engine}: {path}")
                return path
        return ""

    def _lay_out(self, player: Player, manifest: Manifest) -> _Installed:
        program, own = player.command[0], self.own_program(player)
        if manifest.is_python or program == BUNDLED_ENGINE:
            outside = own or (sys.executable if manifest.is_python else program)
        else:  # a system's program may not work from another place
            outside = (own or _same_program_here(program, manifest)) if manifest.is_installed else ""
        if own or outside:
            manifest = manifest._replace(files=tuple(f for f in manifest.files if f.path != manifest.program))
        # The node's own binary takes the place of the driver's, where it finds the same files beside it.
        view = self._cache.hold(manifest, {manifest.program: own} if own and not outside else {})
        return _Installed(outside or str(view.place(program)), view, _path_finder(manifest))

    def _remove(self, key: PlayerKey) -> None:
        if (installed := self._installed.pop(key, None)) and installed.view:
            installed.view.release()

    @contextmanager
    def _blaming_the_disk(self, player: Player) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            self._remove(key_of(player))
            cause = f"its files cannot be put in {self._cache_folder} on {socket.gethostname()}: {error}. "
            cause += "Set ARENA_CACHE to another folder before `ray start` there"
            raise UnplayableError(Unplayable(player.name, "start", cause)) from error


def _same_program_here(program: str, manifest: Manifest) -> str:
    with suppress(OSError):
        digest = file_digest(Path(program))
        if any(file.path == manifest.program and file.digest == digest for file in manifest.files):
            return program
    return ""


def _path_finder(manifest: Manifest) -> re.Pattern[str] | None:
    choices = [*map(re.escape, manifest.roots), *(rf"{re.escape(folder)}(?!/[\w.-])" for folder in manifest.above)]
    return re.compile(rf"(?<![\w./-])(?:{'|'.join(choices)})(?![\w.-])") if choices else None
