"""Trains ten snapshots, then finds the best by a peak search and by a full gauntlet, on real games at depth 1.

    python benchmarks/peak_on_engines.py FOLDER

CPU time is that of the run, its slots and their engines. The two use different seeds, and so are independent.
"""

import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import psutil

import arena

ARENA = [sys.executable, "-m", "arena"]
CONFIG = """[match]
mode = "{mode}"
seed = {seed}
time = "d1"
games = 1000
[engines.start]
command = "arena-engine"
[engines.learned]
extends = "start"
snapshots = "evalsave/*"
"""


def cpu_seconds(command: list[str], folder: Path) -> float:
    """Add up the whole tree as it runs: a slot does not wait for its engines, so `wait4` would miss them."""
    seen = {}
    with subprocess.Popen(command, cwd=folder, stdout=subprocess.DEVNULL) as run:
        root = psutil.Process(run.pid)
        while run.poll() is None:
            with suppress(psutil.Error, subprocess.TimeoutExpired):
                for process in (root, *root.children(recursive=True)):
                    seen[process] = sum(process.cpu_times()[:2])
                run.wait(1)
    return sum(seen.values())


def main() -> None:
    folder = Path(sys.argv[1])
    folder.mkdir()
    generate = "lab generate teacher.psv --positions 100000 --depth 1"
    train = "lab train teacher.psv --lambda 0.75 --rate 200 --option decay=0.999 --epochs 10"
    for step in (generate, train):
        subprocess.run([*ARENA, *step.split()], cwd=folder, check=True)
    for seed, mode in enumerate(("peak", "gauntlet")):
        (folder / f"{mode}.toml").write_text(CONFIG.format(mode=mode, seed=seed), encoding="utf-8")
        seconds = cpu_seconds([*ARENA, "run", f"{mode}.toml"], folder)
        results = arena.load(folder / "results" / mode)
        print(
            f"{mode}: {results.pairings.games.sum():,} games, {seconds:.0f} CPU seconds\n{results.answer}", flush=True
        )


if __name__ == "__main__":
    main()
