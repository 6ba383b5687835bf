"""What does a peak search cost on real games? Runs a config of yours on one slot, and stops its confirmation early.

    python benchmarks/peak_on_engines.py engines.toml [--confirm 200]

CPU time is that of the run, its slot and their engines, with the check and all loading. It is counted in full-length
games by what a game of the confirmation costs. The run must be a new one.
"""

import argparse
import signal
import sqlite3
import subprocess
import sys
from contextlib import closing, suppress
from pathlib import Path

import psutil

import arena

CONFIRMED = "SELECT 2 * count(*) FROM pairs JOIN pairings ON pairings.id = pairing WHERE confirmation"


def confirmation_games(folder: Path) -> int:
    with suppress(sqlite3.Error), closing(sqlite3.connect(f"{folder.as_uri()}/run.sqlite?mode=ro", uri=True)) as db:
        return int(db.execute(CONFIRMED).fetchone()[0])
    return 0


def main(config: Path, confirm: int) -> None:
    folder, seen = config.resolve().parent / "results" / config.stem, {}
    marks: dict[int, float] = {}  # the CPU seconds at which each number of confirmation games was first seen
    with subprocess.Popen([sys.executable, "-m", "arena", "run", config, "--slots", "1"]) as run:
        root = psutil.Process(run.pid)
        while run.poll() is None and max(marks, default=0) < confirm:
            # Add up the whole tree as it runs: a slot does not wait for its engines, so `wait4` would miss them.
            for process in (root, *root.children(recursive=True)):
                with suppress(psutil.Error):
                    seen[process] = sum(process.cpu_times()[:2])
            if games := confirmation_games(folder):
                marks.setdefault(games, sum(seen.values()))
            print(f"{sum(seen.values()):.0f} CPU seconds, {games} games of the confirmation", flush=True)
            with suppress(subprocess.TimeoutExpired):
                run.wait(10)
        run.send_signal(signal.SIGINT)
    first, last = min(marks), max(marks)
    game_s = (marks[last] - marks[first]) / (last - first)
    search_s = marks[first] - first * game_s
    print(f"The search took {search_s:,.0f} CPU seconds, or {search_s / game_s:,.0f} games of {game_s:.2f} s.")
    print(arena.load(folder).render("text"))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("config", type=Path)
    parser.add_argument("--confirm", type=int, default=200)
    main(**vars(parser.parse_args()))
