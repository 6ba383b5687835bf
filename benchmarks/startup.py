"""Times `arena --help`, and `arena run` up to its first move, new and resumed. Needs Linux.

    python benchmarks/startup.py

The engine is a shell script that resigns at once, so the time is arena's own. The fastest of several tries counts.
"""

import os
import sqlite3
import subprocess
import sys
import tempfile
import time
from contextlib import closing
from pathlib import Path

import psutil

ENGINE = """#!/bin/sh
while read -r command rest; do
  case $command in
    usi) echo 'option name EvalDir type string default <empty>'; echo usiok ;;
    setoption) set -- $(cksum "${rest#* value }/nn.bin") 0; score="$(($1 % 30000)) nodes $(($1 / 30000 % 1000))" ;;
    position) case $rest in *moves*) bell=$BELL ;; *) bell= ;; esac ;;
    isready) echo readyok ;;
    go) [ -p "$bell" ] && { echo >"$bell"; read -r _; exit; }; echo "info score cp $score"; echo 'bestmove resign' ;;
    quit) exit ;;
  esac
done
"""
ARENA = [sys.executable, "-m", "arena"]


def write_config(folder: Path, snapshots: int = 0, snapshot_mb: int = 0, match: str = "") -> Path:
    folder.mkdir(exist_ok=True)
    (folder / "engine").write_text(ENGINE)
    (folder / "engine").chmod(0o755)
    for number in range(snapshots):
        (folder / "eval" / str(number)).mkdir(parents=True)
        (folder / "eval" / str(number) / "nn.bin").write_bytes(str(number).encode() + bytes(snapshot_mb << 20))
    text = f"[match]\ntime = 'n1'\nhash = 1\ngames = 2\n{match}\n"
    text += "[engines.a]\ncommand = './engine'\n[engines.b]\nextends = 'a'\n"
    (folder / "engines.toml").write_text(text + "snapshots = 'eval/*'\n" * bool(snapshots))
    return folder / "engines.toml"


def timed(*arguments: object) -> float:
    began = time.perf_counter()
    subprocess.run([*ARENA, *map(str, arguments)], check=True, capture_output=True)
    return time.perf_counter() - began


def to_first_move(config: Path, *arguments: object) -> tuple[float, float]:
    """Return the seconds until an engine gets its first `go` in a game, and the megabytes of the largest slot then."""
    bell = config.with_name(f"bell-{time.monotonic_ns()}")  # an engine of the last try may still be about to ring
    os.mkfifo(bell)
    command = [*ARENA, "run", config, "--out", config.with_name("run"), *arguments]
    began = time.perf_counter()
    with subprocess.Popen(map(str, command), env=os.environ | {"BELL": str(bell)}, stderr=subprocess.DEVNULL) as run:
        try:
            bell.read_text()
            seconds = time.perf_counter() - began
            return seconds, max(slot.memory_info().rss for slot in psutil.Process(run.pid).children()) / 2**20
        finally:
            run.kill()


def inflate(store: Path, games: int) -> None:
    """Copy a run's only pair until the run has this many games."""
    with closing(sqlite3.connect(store)) as db, db:
        numbers = f"WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < {games // 2 - 1})"
        db.execute(
            f"{numbers} INSERT INTO pairs SELECT i + 1, pairing, i, i, host, ended, 0, 0 FROM n, pairs WHERE id = 1"
        )
        changed = {"id": "id + 2 * i", "pair": "i + 1", "digest": "id + 2 * i"}
        columns = ", ".join(changed.get(row[1], row[1]) for row in db.execute("PRAGMA table_info(games)"))
        db.execute(f"{numbers} INSERT INTO games SELECT {columns} FROM n, games WHERE id <= 2")


def main() -> None:
    print(f"arena --help: {min(timed('--help') for _ in range(5)):.2f} s")
    with tempfile.TemporaryDirectory() as name:
        root = Path(name)
        seconds, slot_mb = min(to_first_move(write_config(root / f"first{attempt}")) for attempt in range(3))
        print(f"first move: {seconds:.2f} s; a slot: {slot_mb:.0f} MB")
        for games in (100_000, 1_000_000):
            config = write_config(root / f"resume{games}")
            timed("run", config, "--out", config.with_name("run"))
            inflate(config.with_name("run") / "run.sqlite", games)
            seconds, _ = min(to_first_move(config, "--games", 2 * games) for _ in range(3))
            print(f"first move on resuming {games:,} games: {seconds:.2f} s")


if __name__ == "__main__":
    main()
