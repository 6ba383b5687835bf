"""Times every report on a fabricated run.

    python benchmarks/large_report.py [--games 1000000] [--players 21] [--mode gauntlet] [--out DIR]

The games are drawn at random from known strengths. All share one short move list, which no report reads.
"""

import argparse
import os
import sqlite3
import subprocess
import sys
import tempfile
import time
from contextlib import closing
from pathlib import Path

from inputs import fabricate

from arena.files import STORE_NAME


def measure(folder: Path) -> None:
    with closing(sqlite3.connect(folder / STORE_NAME)) as db:
        print(f"{db.execute('SELECT count(*) FROM games').fetchone()[0]:,} games")
    print("format    wall s   CPU s  peak MB")
    for name in ("line", "text", "csv", "json", "markdown", "html"):
        started = time.perf_counter()
        command = [sys.executable, "-m", "arena", "report", str(folder), "--format", name]
        process = subprocess.Popen(command, stdout=subprocess.DEVNULL)
        _, status, usage = os.wait4(process.pid, 0)
        if status:
            sys.exit(f"the {name} report failed")
        wall = time.perf_counter() - started
        print(f"{name:8} {wall:7.2f} {usage.ru_utime + usage.ru_stime:7.2f} {usage.ru_maxrss / 1024:8.0f}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--games", type=int, default=1_000_000)
    parser.add_argument("--players", type=int, default=21)
    parser.add_argument("--mode", choices=["gauntlet", "round-robin"], default="gauntlet")
    parser.add_argument("--out", type=Path, help="keep the run here; a run that is already there is timed as it is")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        folder = arguments.out or Path(scratch)
        if not (folder / STORE_NAME).exists():
            fabricate(folder, arguments.games, arguments.players, arguments.mode)
        measure(folder)


if __name__ == "__main__":
    main()
