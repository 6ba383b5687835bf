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
from itertools import combinations
from pathlib import Path

import numpy as np

from arena.records import SEARCH_LAYOUT, Reason
from arena.store.database import FILE_NAME, REASONS, writing
from arena.store.journal import Journal
from arena.store.series import Entry, SeriesWriter

MOVES = "7g7f 3c3d 8h2b+ 3a2b B*4e 6a5b 4e3d 2b3c"
HOSTS = 4
PAIRS_AT_ONCE = 10_000


def fabricate(folder: Path, games: int, players: int = 21, mode: str = "gauntlet", seed: int = 0) -> None:
    """Write a finished run at b1000: a baseline, and snapshots whose strength rises to a peak and falls."""
    rng = np.random.default_rng(seed)
    names = ["base", *(f"net/{number}" for number in range(players - 1))]
    elo = np.append(0, 60 - 400 * (np.linspace(0, 1, players - 1) - 0.65) ** 2)
    meetings = [(a, b) for b, a in combinations(range(players), 2) if mode == "round-robin" or b == 0]
    with writing(folder) as db:
        journal = Journal(db, "# Fabricated by benchmarks/large_report.py\n", {})
        hosts = np.array([journal.host(f"host{number}") for number in range(HOSTS)])
        series = SeriesWriter(db, time="b1000", mode=mode, conditions={"seed": seed})
        for name in names:
            series.enter(Entry(name, name, family=name.rpartition("/")[0]))
        series.set_baseline("base")
        pairings = np.array([(series.pairing(names[a], names[b]), a, b) for a, b in meetings])
        for first in range(0, games // 2, PAIRS_AT_ONCE):
            pairs = np.arange(first, min(first + PAIRS_AT_ONCE, games // 2))
            rounds, turn = np.divmod(pairs, len(pairings))
            rows = np.column_stack([pairs + 1, pairings[turn, 0], rounds, rounds, rng.choice(hosts, len(pairs))])
            db.executemany(f"INSERT INTO pairs VALUES (?, ?, ?, ?, ?, {time.time()}, 0)", rows.tolist())
            _add_games(db, rng, 2 * first + 1, pairings[turn, 1:], elo)
        searches = b"".join(SEARCH_LAYOUT.pack(990, 40 * ply * (-1) ** ply, 12, 10**6) for ply in range(8))
        db.execute("INSERT INTO records SELECT id, 'startpos', ?, ?, '' FROM games", (MOVES, searches))
        journal.end("done")
        db.commit()


def _add_games(db: sqlite3.Connection, rng: np.random.Generator, first: int, met: np.ndarray, elo: np.ndarray) -> None:
    black, white = met.ravel(), met[:, ::-1].ravel()
    count = len(black)
    ids = np.arange(first, first + count)
    result = np.where(rng.random(count) < 1 / (1 + 10 ** ((elo[white] - elo[black] - 15) / 400)), 1, -1)
    endings = {Reason.RESIGN: 0.9, Reason.CHECKMATE: 0.05, Reason.REPETITION: 0.0499, Reason.TIME: 0.0001}
    reason = rng.choice([REASONS.index(ending) for ending in endings], count, p=list(endings.values()))
    result[reason == REASONS.index(Reason.REPETITION)] = 0
    plies = rng.gamma(12, 10, count).astype(int) + 2
    columns = [ids, (ids + 1) // 2, black + 1, white + 1, result, reason, plies, ids, np.ones(count, int)]
    for searches in ((plies + 1) // 2, plies // 2):
        ms = searches * rng.normal(985, 5, count)
        overruns = rng.poisson(0.05, count)
        columns += [searches, ms, 1000.0 * searches, (900 * ms).astype(int), overruns, overruns * rng.random(count)]
    rows = zip(*(column.tolist() for column in columns), strict=True)
    db.executemany(f"INSERT INTO games VALUES ({', '.join('?' * len(columns))})", rows)


def measure(folder: Path) -> None:
    with closing(sqlite3.connect(folder / FILE_NAME)) as db:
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
        if not (folder / FILE_NAME).exists():
            fabricate(folder, arguments.games, arguments.players, arguments.mode)
        measure(folder)


if __name__ == "__main__":
    main()
