"""Counts the engine loads of a real peak search among 20 snapshots, and prices them at 2 s a load and 10 s a game.

    python -m benchmarks.loading

The second run gives the engines so much hash that a slot can keep only four.
"""

import subprocess
import tempfile
from pathlib import Path

from arena.farm.resources import free_memory_mb
from tests.support.project import Project, mock

SLOTS = 2


def main() -> None:
    for label, hash_mb in (("all engines fit", 1), ("four engines fit", int(free_memory_mb() / 2 / SLOTS / 4.5))):
        with tempfile.TemporaryDirectory() as name:
            project = Project(Path(name))
            snapshots = project.snapshots({str(step): 50 - 0.8 * (step - 11) ** 2 + step / 99 for step in range(20)})
            engines = {"base": mock(resigns=0.3), "new": {"extends": "base", "snapshots": snapshots}}
            project.write(engines, mode="peak", games=2000, hash=hash_mb)
            assert project.start("run", "--slots", SLOTS, stdout=subprocess.DEVNULL, stderr=None).wait() == 0
            loads, games = len(project.dialogues()), project.count()
            print(f"{label}: {loads} loads, {games:,} games, {2 * loads / (2 * loads + 10 * games):.2%} of slot time")


if __name__ == "__main__":
    main()
