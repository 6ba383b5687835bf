"""Tells which snapshots a learner has finished writing."""

import os
import re
import sys
import time
from collections import defaultdict
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import psutil

from arena.config.content import files_of, stamp_of
from arena.config.load import Config
from arena.config.snapshots import unfinished
from arena.config.values import Player

_SUSPECT_PATIENCE = 12
"""A snapshot that looks smaller than those before it must stay unchanged this many times as long."""


class _Sight(NamedTuple):
    stamp: str
    since: float
    """When it last changed, in Unix time."""
    files: list[Path]
    size: int


class Arrivals:
    def __init__(self, config: Config) -> None:
        self._config = config
        self._sights: dict[str, _Sight] = {}
        self._taken: dict[str, _Sight] = {}
        self._shapes: defaultdict[str, list[tuple[int, int]]] = defaultdict(list)
        self._first_scan = True
        self._began = self.last_change = time.time()
        self.ended: set[str] = set()
        """The engines whose newest snapshot is `final`, with nothing still being written."""
        self.stale_finals: list[str] = []
        """Those well older than their siblings are left from an earlier training run, which this one overwrites."""

    def scan(self) -> tuple[list[Player], list[str]]:
        """Return the snapshots that have become complete, and the names of taken ones that are gone or rewritten."""
        # Those that `every` leaves out are followed too, since one may be `final`.
        players = [player for player in self._config.players(may_be_absent=True, thinned=False) if player.snapshot]
        self._sights = {player.name: sight for player in players if (sight := self._look(player))}
        self._first_scan = False
        gone = [name for name, sight in self._taken.items() if self._sights.get(name) is not sight]
        for name in gone:
            del self._taken[name]
        arrived = []
        is_being_written = None
        for player in players:
            if player.name not in self._taken and (sight := self._sights.get(player.name)) and self._settled(player):
                is_being_written = is_being_written or _writing_test()
                if not any(map(is_being_written, sight.files)):
                    self._taken[player.name] = sight
                    self._shapes[player.engine].append((len(sight.files), sight.size))
                    arrived.append(player)
        self._look_for_ends(players)
        return [player for player in arrived if self._config.sources[player.engine].takes(player)], gone

    def is_coming(self, name: str) -> bool:
        """Whether a snapshot from before the start is complete, or may soon be. A learner's log folder never is."""
        longest_s = (_SUSPECT_PATIENCE + 1) * self._config.file.watch.settle
        return name in self._taken or (name in self._sights and time.time() - self._began < longest_s)

    def _look(self, player: Player) -> _Sight | None:
        assert player.snapshot
        path, known = Path(player.snapshot), self._sights.get(player.name)
        try:
            stamp = stamp_of(path)
            if known and known.stamp == stamp:
                return known
            files = list(files_of(path))
            stats = [file.stat() for file in files]
        except OSError:  # removed or renamed just now
            return None
        now = self.last_change = time.time()
        # A file server's clock may differ from ours, so file times are trusted only for what was there at the start.
        written = max((max(stat.st_mtime, stat.st_ctime) for stat in stats), default=now)
        since = min(now, written) if self._first_scan else now
        return _Sight(stamp, since, files, sum(stat.st_size for stat in stats))

    def _settled(self, player: Player) -> bool:
        sight, earlier = self._sights[player.name], self._shapes[player.engine][-2:]
        if not sight.size or any(unfinished(file.name) for file in sight.files):
            return False
        # An evaluation's size is fixed by its architecture.
        lacks_files = any(len(sight.files) < files for files, _ in earlier)
        lacks_bytes = len(set(earlier)) == 1 and sight.size < 0.99 * earlier[0][1]
        patience = _SUSPECT_PATIENCE if lacks_files or lacks_bytes else 1
        return time.time() - sight.since >= patience * self._config.file.watch.settle

    def _look_for_ends(self, players: list[Player]) -> None:
        ended, stale = set(), []
        for final in (player for player in players if player.name in self._taken and _is_final(player)):
            family = [other.name for other in players if other.engine == final.engine and other.name in self._sights]
            newest = max(self._sights[name].since for name in family)
            if self._taken[final.name].since < newest - self._config.file.watch.settle:
                stale.append(final.name)
            elif all(name in self._taken for name in family):
                ended.add(final.engine)
        self.ended, self.stale_finals = ended, stale


def _is_final(player: Player) -> bool:
    """`final/ema` is an end too, but `final/3` is a snapshot of a training run of that name."""
    return bool(re.search(r"/final(\.\w+|/\D+)?$", player.name))


def _writing_test() -> Callable[[Path], bool]:
    """Return what tells whether a file is open for writing now. On Linux it sees the processes that we may inspect."""
    if sys.platform == "win32":
        from arena.farm.windows import is_open_for_writing

        return is_open_for_writing
    paths: set[str] = set()
    if sys.platform == "linux":
        for process in psutil.process_iter():
            with suppress(psutil.Error, OSError):
                paths.update(file.path for file in process.open_files() if file.mode != "r")
    return lambda file: os.path.realpath(file) in paths
