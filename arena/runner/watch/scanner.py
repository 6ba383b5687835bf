"""Tells which snapshots a learner has finished writing."""

import os
import sys
import time
from collections import defaultdict
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import psutil

from arena.config.content import files_of, last_written, stamp_of
from arena.config.load import Config
from arena.config.snapshots import is_final, unfinished
from arena.config.sweeps import unswept_name
from arena.config.values import Player

_SUSPECT_PATIENCE = 12
"""A snapshot that looks smaller than those before it must stay unchanged this many times as long."""


class _FileState(NamedTuple):
    """A snapshot's files, as they have been since they last changed."""

    stamp: str
    since: float
    """Unix time."""
    files: list[Path]
    size: int
    players: list[Player]
    """One, or one for each point of a sweep."""

    @property
    def engine(self) -> str:
        return self.players[0].engine


class Scanner:
    """Follows the snapshots on the disk from scan to scan. `clock` gives the Unix time."""

    def __init__(self, config: Config, clock: Callable[[], float] = time.time) -> None:
        self._config, self._clock, self._settle_s = config, clock, config.file.watch.settle
        self._states: dict[str, _FileState] = {}
        self._complete: dict[str, _FileState] = {}
        self._shapes: defaultdict[str, list[tuple[int, int]]] = defaultdict(list)
        """The count and size of the files of each engine's complete snapshots."""
        self._first_scan = True
        self._began = self.last_change = clock()
        self.ended: set[str] = set()
        """The engines whose newest snapshot is `final`, with nothing still being written."""
        self.stale_finals: list[str] = []
        """Those well older than their siblings are left from an earlier training run, which this one overwrites."""

    def scan(self) -> tuple[list[Player], list[str]]:
        """Return the players whose snapshots have become complete, and the names of those gone or rewritten since."""
        # Those that `every` leaves out are followed too, since they show that training goes on.
        listed = defaultdict(list)
        for player in self._config.players(may_be_absent=True, thinned=False):
            if player.place is not None:
                listed[unswept_name(player)].append(player)
        self._states = {name: state for name, players in listed.items() if (state := self._look(name, players))}
        self._first_scan = False
        gone = [name for name, state in self._complete.items() if self._states.get(name) is not state]
        gone_players = [player.name for name in gone for player in self._complete.pop(name).players]
        arrived = []
        is_being_written = None
        for name, state in self._states.items():
            if name not in self._complete and self._has_settled(state):
                is_being_written = is_being_written or _writing_test()
                if not any(map(is_being_written, state.files)):
                    self._complete[name] = state
                    self._shapes[state.engine].append((len(state.files), state.size))
                    arrived += state.players
        self._look_for_ends()
        sources, chosen = self._config.sources, self._config.chosen
        return [p for p in arrived if sources[p.engine].takes(p) or p.name in chosen], gone_players

    def is_coming(self, name: str) -> bool:
        """Whether a player from before the start is complete, or may soon be. A learner's log folder never is."""
        is_early = self._clock() - self._began < (_SUSPECT_PATIENCE + 1) * self._settle_s
        states = list((self._states if is_early else self._complete).values())
        return any(player.name == name for state in states for player in state.players)

    def _look(self, name: str, players: list[Player]) -> _FileState | None:
        path, known = Path(players[0].snapshot or ""), self._states.get(name)
        try:
            stamp = stamp_of(path)
            if known and known.stamp == stamp:
                return known
            files = list(files_of(path))
            size, times = sum(map(os.path.getsize, files)), list(map(last_written, files))
        except OSError:  # removed or renamed just now
            return None
        now = self.last_change = self._clock()
        # A file server's clock may differ from ours, so file times are trusted only for what was there at the start.
        since = min(now, max(times, default=now)) if self._first_scan else now
        return _FileState(stamp, since, files, size, players)

    def _has_settled(self, state: _FileState) -> bool:
        if not state.size or any(unfinished(file.name) for file in state.files):
            return False
        # An evaluation's size is fixed by its architecture.
        earlier = self._shapes[state.engine][-2:]
        lacks_files = any(len(state.files) < files for files, _ in earlier)
        lacks_bytes = len(set(earlier)) == 1 and state.size < 0.99 * earlier[0][1]
        patience = _SUSPECT_PATIENCE if lacks_files or lacks_bytes else 1
        return self._clock() - state.since >= patience * self._settle_s

    def _look_for_ends(self) -> None:
        ended, stale = set(), []
        for name, final in self._complete.items():
            if is_final(name.removeprefix(f"{final.engine}/")):
                family = {other: state for other, state in self._states.items() if state.engine == final.engine}
                if final.since < max(state.since for state in family.values()) - self._settle_s:
                    stale.append(name)
                elif family.keys() <= self._complete.keys():
                    ended.add(final.engine)
        self.ended, self.stale_finals = ended, stale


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
