"""Times `export` in every format on stored runs of random games, each in a fresh process.

python benchmarks/exports.py [--games 1000 20000]
"""

import argparse
import random
import subprocess
import sys
import tempfile
from pathlib import Path

import cshogi
from books import play

from arena.records import SEARCH_LAYOUT, Game, Pair, Reason, Side
from arena.report.export import FORMATS
from arena.store.database import writing
from arena.store.journal import Journal
from arena.store.series import Entry, SeriesWriter

EXPORT = """
import re, sys, time
from pathlib import Path
from arena.report.export import export
cpu = time.process_time()
count = export(Path(sys.argv[1]), sys.argv[2], Path(sys.argv[3]))
rate = count / (time.process_time() - cpu)
peak = int(re.search(r"VmHWM:\\s*(\\d+)", Path("/proc/self/status").read_text())[1]) / 1024
print(f"{sys.argv[2]:6} {count:>9,} games {rate:>8,.0f} per CPU second {peak:5.0f} MB peak")
"""


def write_run(folder: Path, count: int) -> None:
    """Store games of a 24-ply opening and up to 120 more plies."""
    rng = random.Random(0)
    games = []
    for _ in range(200):
        moves = play(cshogi.Board(), 144, rng)
        searches = b"".join(
            SEARCH_LAYOUT.pack(rng.random() * 1e3, rng.randint(-999, 999), 12, 10**6) for _ in moves[24:]
        )
        position = f"startpos moves {' '.join(moves[:24])}"
        games.append(Game("new", "old", position, " ".join(moves[24:]), Side.BLACK, Reason.RESIGN, searches))
    with writing(folder) as db:
        host = Journal(db, "", {}).host("bench")
        series = SeriesWriter(db, time="b1000", mode="gauntlet", conditions={})
        for name in ("new", "old"):
            series.enter(Entry(name, name))
        for number in range(count // 2):
            series.add_pair(Pair("new", "old", number, number), rng.sample(games, 2), host)
        db.commit()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--games", type=int, nargs="+", default=[1000, 20_000])
    for count in parser.parse_args().games:
        with tempfile.TemporaryDirectory() as scratch:
            run = Path(scratch, "run")
            write_run(run, count)
            for format in FORMATS:
                subprocess.run([sys.executable, "-c", EXPORT, run, format, Path(scratch, format)], check=True)


if __name__ == "__main__":
    main()
