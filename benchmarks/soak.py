"""Plays a long run with engine faults and kills, checks that every game is accounted for, and reports its memory.

    python -m benchmarks.soak [--games 10000] [--kills 3]

A kill of the driver is followed by the same command. Between those, slots and engines are killed at random.
"""

import argparse
import random
import subprocess
import tempfile
import time
from collections import Counter
from contextlib import suppress
from pathlib import Path

import psutil

from arena.records import FAULTS
from tests.support.project import Project, mock, wait_until

FAULTY = {"faults": ["crash", "hang", "illegal", "killed", "twice", "echo", "shift-jis"], "rate": 0.002}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--games", type=int, default=10_000)
    parser.add_argument("--kills", type=int, default=3)
    arguments = parser.parse_args()
    rng = random.Random(1)
    with tempfile.TemporaryDirectory() as name:
        project = Project(Path(name))
        project.write({"steady": mock(), "faulty": mock(elo=20, **FAULTY)}, games=arguments.games, move_timeout=1)
        side_kills = 0
        # The driver's last life is half the run, which shows whether its memory grows.
        for life in range(1, arguments.kills + 2):
            last = life > arguments.kills
            process = project.start("run", stderr=subprocess.DEVNULL)
            driver, marks = psutil.Process(process.pid), []
            end = arguments.games * (0.98 if last else 0.5 * life / arguments.kills)
            first = project.count()
            while (count := project.count()) < end:
                assert process.poll() is None, "the run stopped"
                time.sleep(0.1)
                with suppress(psutil.Error, ValueError):
                    if count > first:
                        slot_bytes = max(slot.memory_info().rss for slot in driver.children())
                        marks.append(f"{driver.memory_info().rss >> 20} and {slot_bytes >> 20} MB at {count:,} games")
                        if rng.random() < 0.02:
                            rng.choice(driver.children(recursive=True)).kill()
                            side_kills += 1
            print(f"life {life}: the driver and the largest slot held {marks[0]}, then {marks[-1]}", flush=True)
            if not last:
                process.kill()
            process.communicate()
            wait_until(lambda: not project.engines_alive())
        games = project.games()
        assert process.returncode == 0
        assert len(games) == len({(game.black, game.position) for game in games}) == arguments.games
        faults = Counter(f"{(g.white, g.black)[g.winner]} by {g.reason}" for g in games if g.reason in FAULTS)
        print(f"{len(games):,} games, each once, after {arguments.kills} kills of the driver and {side_kills} others")
        print(f"losses by fault: {dict(faults)}")


if __name__ == "__main__":
    main()
