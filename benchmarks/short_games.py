"""Measures how busy one slot keeps its core when games are very short. Needs Linux, YaneuraOu and some nets.

    python benchmarks/short_games.py YANEURAOU NETS [--seconds 40] [--hash 256] [--peak]

NETS is a folder of snapshots. The first plays the last at n500; or with --peak, a peak search runs among them all.
The run is pinned to one core, and busy time is the CPU time of all its processes. The first part of a run includes
the loads of twin engines, so each quarter is shown.
"""

import argparse
import signal
import sqlite3
import subprocess
import sys
import tempfile
import time
from contextlib import closing, suppress
from pathlib import Path

import harnesses
import psutil


def cpu_s(root: psutil.Process) -> float:
    total = 0.0
    for process in (root, *root.children(recursive=True)):
        with suppress(psutil.Error):
            total += sum(process.cpu_times()[:4])
    return total


def games(folder: Path) -> int:
    with suppress(sqlite3.Error), closing(sqlite3.connect(f"file:{folder}/run.sqlite?mode=ro", uri=True)) as db:
        return int(db.execute("SELECT count(*) FROM games").fetchone()[0])
    return 0


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("engine", type=Path)
    parser.add_argument("nets", type=Path)
    parser.add_argument("--seconds", type=float, default=40)
    parser.add_argument("--hash", type=int, default=256)
    parser.add_argument("--peak", action="store_true")
    arguments = parser.parse_args()
    first, *_, last = sorted(arguments.nets.absolute().iterdir())
    harnesses.pin_to_one_core()
    with tempfile.TemporaryDirectory() as name:
        config, out = Path(name, "engines.toml"), Path(name, "run")
        config.write_text(
            f"[match]\nmode = '{'peak' if arguments.peak else 'gauntlet'}'\ntime = 'n500'\ngames = 10000\n"
            f"hash = {arguments.hash}\n[engines.a]\ncommand = '{arguments.engine.absolute()}'\n"
            f"options = {{ EvalDir = '{first}' }}\n[engines.b]\nextends = 'a'\n"
            f"snapshots = '{last.with_name('*') if arguments.peak else last}'\n",
            encoding="utf-8",
        )
        command = [sys.executable, "-m", "arena", "run", str(config), "--out", str(out), "--slots", "1"]
        with psutil.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as run:
            while not games(out):
                assert run.poll() is None, "the run ended before its first game"
                time.sleep(0.2)
            for _ in range(4):
                began, used_s, played = time.monotonic(), cpu_s(run), games(out)
                time.sleep(arguments.seconds / 4)
                elapsed_s, used_s, played = time.monotonic() - began, cpu_s(run) - used_s, games(out) - played
                engines = len(run.children(recursive=True)) - 1
                print(f"{used_s / elapsed_s:.1%} busy, {played / elapsed_s:.1f} games/s, {engines} engines", flush=True)
            run.send_signal(signal.SIGINT)


if __name__ == "__main__":
    main()
