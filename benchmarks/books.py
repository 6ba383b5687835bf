"""Times `load_book` on books of random games, each in a fresh process: first unchecked, then remembered.

python benchmarks/books.py [--lines 8000 1000000] [--folder DIR]
"""

import argparse
import os
import subprocess
import sys
import tempfile
from pathlib import Path

from inputs import write_books

LOAD = """
import resource, sys, time
from pathlib import Path
import cshogi
wall, cpu = time.perf_counter(), time.process_time()
from arena.openings.book import load_book
book = load_book(Path(sys.argv[1]), plies=None, seed=0)
print(f"{len(book):>9,} distinct {time.perf_counter() - wall:6.2f} s wall {time.process_time() - cpu:6.2f} s CPU",
      f"{resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024:5.0f} MB peak")
"""


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--lines", type=int, nargs="+", default=[8000, 1_000_000])
    parser.add_argument("--folder", type=Path, help="keep the books here between runs")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        os.environ["ARENA_CACHE"] = scratch
        folder = arguments.folder or Path(scratch)
        folder.mkdir(parents=True, exist_ok=True)
        for lines in arguments.lines:
            paths = folder / f"moves-{lines}.sfen", folder / f"bare-{lines}.sfen"
            if not all(path.exists() for path in paths):
                write_books(*paths, lines)
            for path in paths:
                for turn in ("first", "again"):
                    print(f"{path.name:20} {path.stat().st_size / 1e6:4.0f} MB {turn}", end=" ", flush=True)
                    subprocess.run([sys.executable, "-c", LOAD, path], check=True)


if __name__ == "__main__":
    main()
