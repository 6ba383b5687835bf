"""A farm with no processes and its own clock, for tests of the loop."""

import random
import shutil
import sys
from collections import deque
from pathlib import Path

from arena.errors import ArenaError
from arena.farm.messages import Answered, Host, Joined, Play, Played, Unplayable
from arena.farm.probe_messages import Probed
from arena.identity.signature import ID, SEARCHES
from arena.records import Game, Reason, Side


def engine(elo=0, **keys):
    """Return the table of an engine that is never started."""
    return {"command": shutil.which("sh") or sys.executable, "options": {"Elo": elo}, **keys}


def strength(player):
    """A snapshot's is in its file `elo`, and another player's in its option `Elo`."""
    return float(Path(player.snapshot, "elo").read_text() if player.snapshot else player.options.get("Elo", 0))


class SimulatedFarm:
    """Each poll answers one task on each slot. `crashes(host, player, luck)` is asked for each side of a game."""

    def __init__(self, hosts=("here",), slots_each=1, crashes=lambda host, player, luck: False):
        self.hosts = dict(enumerate(host for host in hosts for _ in range(slots_each)))
        self.now = 0.0
        self.pairs = 0
        self._crashes = crashes
        self._events = [Joined(slot, Host(host)) for slot, host in self.hosts.items()]
        self._tasks = {slot: deque() for slot in self.hosts}
        self._luck = random.Random(0)

    def want(self, slots): ...
    def reserve(self, memory_mb): ...
    def close(self): ...

    def dismiss(self, host):
        self._tasks = {slot: tasks for slot, tasks in self._tasks.items() if self.hosts[slot] != host}
        if not self._tasks:
            raise ArenaError("no host is left")

    def submit(self, slot, task):
        self._tasks[slot].append(task)

    def poll(self, timeout_s):
        self.now += timeout_s
        events, self._events = self._events, []
        busy = [(slot, tasks.popleft()) for slot, tasks in self._tasks.items() if tasks]
        return events + [Answered(slot, self._answer(self.hosts[slot], task)) for slot, task in busy]

    def _answer(self, host, task):
        if isinstance(task, Play):
            self.pairs += 1
            sides = task.player, task.opponent
            return Played((self._game(host, task, *sides), self._game(host, task, *sides[::-1])), 10, 0, ())
        try:
            return Probed("simulated", {}, signature={ID: "simulated", SEARCHES: str(strength(task.player))})
        except (OSError, ValueError):
            return Unplayable(task.player.name, "load", "it reported a failed load")

    def _game(self, host, task, black, white):
        for side, player in zip(Side, (black, white), strict=True):
            if self._crashes(host, player, self._luck):
                return Game(black.name, white.name, task.position, "", side.other, Reason.CRASH, detail="SIGILL")
        luck = random.Random(f"{task.position} {strength(black)} {strength(white)} {black.limit.token}")
        white_wins = luck.random() > 1 / (1 + 10 ** ((strength(white) - strength(black)) / 400))
        return Game(black.name, white.name, task.position, "", Side(white_wins), Reason.RESIGN)
