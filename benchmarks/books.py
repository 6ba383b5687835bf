"""Times `load_book` on books of random games, each in a fresh process.

python benchmarks/books.py [--lines 8000 1000000] [--folder DIR]
"""

import argparse
import random
import subprocess
import sys
import tempfile
from pathlib import Path

import cshogi

LOAD = """
import resource, sys, time
from pathlib import Path
import cshogi
wall, cpu = time.perf_counter(), time.process_time()
from arena.config.book import load_book
book = load_book(Path(sys.argv[1]), plies=None, seed=0)
print(f"{len(book):>9,} distinct {time.perf_counter() - wall:6.2f} s wall {time.process_time() - cpu:6.2f} s CPU",
      f"{resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024:5.0f} MB peak")
"""


def play(board: cshogi.Board, plies: int, rng: random.Random) -> list[str]:
    moves = []
    while len(moves) < plies and (legal := list(board.legal_moves)):
        board.push(move := rng.choice(legal))
        moves.append(cshogi.move_to_usi(move))
    return moves


def write_books(moves_path: Path, sfen_path: Path, lines: int) -> None:
    """Write the same positions in both shapes. Ten lines share their first 20 plies, only to make writing quicker."""
    rng = random.Random(0)
    with moves_path.open("w", encoding="ascii") as moves_file, sfen_path.open("w", encoding="ascii") as sfen_file:
        while lines:
            trunk = cshogi.Board()
            shared = play(trunk, 20, rng)
            for _ in range(min(10, lines)):
                board = trunk.copy()
                moves = shared + play(board, rng.randint(4, 16), rng)
                if not board.is_game_over():
                    print("startpos moves", " ".join(moves), file=moves_file)
                    print(board.sfen(), file=sfen_file)
                    lines -= 1


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--lines", type=int, nargs="+", default=[8000, 1_000_000])
    parser.add_argument("--folder", type=Path, help="keep the books here between runs")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        folder = arguments.folder or Path(scratch)
        folder.mkdir(parents=True, exist_ok=True)
        for lines in arguments.lines:
            paths = folder / f"moves-{lines}.sfen", folder / f"bare-{lines}.sfen"
            if not all(path.exists() for path in paths):
                write_books(*paths, lines)
            for path in paths:
                print(f"{path.name:20} {path.stat().st_size / 1e6:4.0f} MB", end=" ", flush=True)
                subprocess.run([sys.executable, "-c", LOAD, path], check=True)


if __name__ == "__main__":
    main()
