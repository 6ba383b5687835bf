"""Measures how well the run loop, its schedule and its store keep many slots busy. Needs Linux.

    python benchmarks/coordinator.py [--slots 1000]       simulated slots, on one core
    python benchmarks/coordinator.py --ray --slots 100    real Ray actors, on every core

Each is run twice: with games of about a second, and with games that take no time. A simulated game has 120 plies.
A real one is a shell script that waits and resigns, so that the cores go to Ray and the loop, and not to engines.
"""

import argparse
import heapq
import itertools
import os
import random
import tempfile
import time
from collections import defaultdict
from pathlib import Path

import psutil

import arena
from arena.config.values import SlotSettings
from arena.farm.messages import Answered, Event, Farm, Host, Joined, Play, Played, Task
from arena.farm.probe_messages import Probed
from arena.farm.ray.farm import RayFarm
from arena.records import SEARCH_LAYOUT, Effort, Game, Reason, Side

PLAYERS = 10
PLIES = 120
ENGINE = """#!/bin/sh
while read -r word _; do
    case $word in
    usi) echo usiok ;;
    isready) echo readyok ;;
    go) [ "$1" = 0.0 ] || sleep "$1"; echo bestmove resign ;;
    quit) exit ;;
    esac
done
"""


class SimulatedFarm:
    """Slots that do one task at a time, in real time, and cost next to nothing."""

    def __init__(self, slots: int, game_s: float) -> None:
        self._game_s = game_s
        self._joined: list[Event] = [Joined(slot, Host(f"host{slot // 32}")) for slot in range(slots)]
        self._free_at = [0.0] * slots
        self._due: list[tuple[float, int, Answered]] = []
        self._numbers = itertools.count()
        self._random = random.Random(0)

    def submit(self, slot: int, task: Task) -> None:
        number, seconds = next(self._numbers), 0.0
        reply: Played | Probed = Probed("simulated", {})
        if isinstance(task, Play):
            seconds = 2 * self._game_s * self._random.uniform(0.5, 1.5)
            names = task.player.name, task.opponent.name
            games = self._game(*names, task.position, number), self._game(*names[::-1], task.position, number)
            reply = Played(games, seconds, 0, names)
        self._free_at[slot] = max(self._free_at[slot], time.monotonic()) + seconds
        heapq.heappush(self._due, (self._free_at[slot], number, Answered(slot, reply)))

    def poll(self, timeout_s: float) -> list[Event]:
        events, self._joined = self._joined, []
        if not events:
            time.sleep(max(0, min(timeout_s, self._due[0][0] - time.monotonic())) if self._due else timeout_s)
        now = time.monotonic()
        while self._due and self._due[0][0] <= now:
            events.append(heapq.heappop(self._due)[2])
        return events

    def want(self, slots: int) -> None: ...
    def reserve(self, memory_mb: float) -> None: ...
    def dismiss(self, host: str) -> None: ...
    def close(self) -> None: ...

    def _game(self, black: str, white: str, position: str, number: int) -> Game:
        moves, searches = "7g7f " * (PLIES - 1) + str(number), bytes(SEARCH_LAYOUT.size * PLIES)
        effort = Effort(PLIES // 2, 500, 0, 10**6)
        winner = self._random.choice((Side.BLACK, Side.WHITE))
        return Game(black, white, position, moves, winner, Reason.RESIGN, searches, (effort, effort))


class Meter:
    """Stands between the loop and a farm. The loop sees no slot until all are up."""

    def __init__(self, farm: Farm, slots: int, pairs: int) -> None:
        self._farm, self._slots, self._unissued = farm, slots, pairs
        self.want, self.reserve, self.dismiss = farm.want, farm.reserve, farm.dismiss
        self._early: list[Event] = []
        self._busy_s: defaultdict[int, float] = defaultdict(float)
        self._measured_until: dict[int, float] = {}
        self._pairs = 0
        self._start: tuple[float, float, float] | None = None
        self._drain_at = 0.0
        self.summary = ""

    def submit(self, slot: int, task: Task) -> None:
        if isinstance(task, Play):
            self._start = self._start or clocks()
            self._unissued -= 1
            if not self._unissued:
                self._drain_at = time.monotonic()
        self._farm.submit(slot, task)

    def poll(self, timeout_s: float) -> list[Event]:
        events = self._farm.poll(timeout_s)
        if len(self._early) < self._slots:
            self._early += [event for event in events if isinstance(event, Joined)]
            return self._early if len(self._early) == self._slots else []
        for event in events:
            if isinstance(event, Answered) and isinstance(event.reply, Played):
                self._pairs += 1
                self._busy_s[event.slot] += event.reply.seconds
                self._measured_until[event.slot] = time.monotonic()
        return events

    def close(self) -> None:
        """Sum up. A slot's time runs from the first pair issued to the last one issued, or to its own last answer."""
        if self._start and self._pairs:
            wall_s, loop_s, driver_s = (now - then for now, then in zip(clocks(), self._start, strict=True))
            ends = (max(self._drain_at, self._measured_until.get(slot, 0)) for slot in range(self._slots))
            busy = sum(self._busy_s.values()) / sum(end - self._start[0] for end in ends)
            self.summary = (
                f"{2 * self._pairs:,} games in {wall_s:.1f} s, {2 * self._pairs / wall_s:,.0f} a second; "
                f"slots {busy:.2%} busy; CPU a pair: loop {1e3 * loop_s / self._pairs:.3f} ms, "
                f"Ray's driver {1e3 * driver_s / self._pairs:.3f} ms"
            )
        self._farm.close()


def clocks() -> tuple[float, float, float]:
    """Return the time, and the CPU time of this process and of its child, which is Ray's driver."""
    children_s = sum(sum(child.cpu_times()[:2]) for child in psutil.Process().children())
    return time.monotonic(), time.process_time(), children_s


def measure(slots: int, game_s: float, games: int, *, on_ray: bool) -> str:
    games_each = 2 * (games // (2 * PLAYERS))
    farm = RayFarm("local", SlotSettings(), local_slots=slots) if on_ray else SimulatedFarm(slots, game_s)
    meter = Meter(farm, slots, PLAYERS * games_each // 2)
    with tempfile.TemporaryDirectory() as name:
        engine, config = Path(name, "engine"), Path(name, "engines.toml")
        engine.write_text(ENGINE, encoding="utf-8")
        engine.chmod(0o755)
        tables = (f'[engines.e{n}]\ncommand = ["./engine", "{game_s:.1f}", "{n}"]\n' for n in range(PLAYERS + 1))
        config.write_text('[match]\ntime = "n1"\nhash = 1\n' + "".join(tables), encoding="utf-8")
        arena.run(config, out=Path(name, "out"), games=games_each, slots=slots, farm=meter, quiet=True)
    return meter.summary


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--slots", type=int, default=1000)
    parser.add_argument("--ray", action="store_true", help="use real actors, of about 100 MB each")
    parser.add_argument("--seconds", type=int, default=60, help="how long to play 1-second games")
    parser.add_argument("--games", type=int, default=100_000, help="how many instant games to play")
    arguments = parser.parse_args()
    slots, on_ray = arguments.slots, arguments.ray
    if not on_ray:
        os.sched_setaffinity(0, [max(os.sched_getaffinity(0))])
    print(f"{slots:,} {'real Ray actors' if on_ray else 'simulated slots, one core'}")
    print("  1-second games:", measure(slots, 1, slots * arguments.seconds, on_ray=on_ray), flush=True)
    print("  instant games: ", measure(slots, 0, arguments.games, on_ray=on_ray))


if __name__ == "__main__":
    main()
