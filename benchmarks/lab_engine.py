"""Speed of the bundled engine and its learner. Usage: python benchmarks/lab_engine.py [--profile]

All figures are CPU time but the byoyomi's, which is wall time and needs a quiet machine.
"""

import cProfile
import pstats
import subprocess
import sys
import tempfile
import time
from itertools import islice
from pathlib import Path

import cshogi
import numpy as np
import psutil

from arena.lab.book import openings
from arena.lab.dataset import Dataset, whole_file
from arena.lab.engine.evaluation import Evaluation
from arena.lab.engine.search import Limits, Search
from arena.lab.engine.weights import BASELINE, load
from arena.lab.generate import generate
from arena.lab.packed import PSV
from arena.lab.settings import Training
from arena.lab.train import descend

SNAPSHOT = BASELINE.with_name("snapshots") / "1"
WEIGHTS = load(SNAPSHOT)
EVALUATION = Evaluation(WEIGHTS)


def positions() -> list[str]:
    """Return every third position of six self-play games."""
    found, board = [], cshogi.Board()
    for position in islice(openings("benchmark"), 6):
        board.set_position(position)
        while not board.is_game_over() and board.move_number < 200:
            found.append(position)
            move = Search(board, EVALUATION, Limits(depth=1), None).best().moves[0]
            board.push(move)
            position += f" {cshogi.move_to_usi(move)}"
    return found[::3]


def search(sample: list[str], depth: int) -> None:
    board, nodes, started = cshogi.Board(), 0, time.process_time()
    for position in sample:
        board.set_position(position)
        nodes += Search(board, EVALUATION, Limits(depth=depth), cshogi.LAW_27).best().nodes
    seconds = time.process_time() - started
    print(f"depth {depth}: {seconds / len(sample) * 1000:.2f} ms a move, {nodes / seconds:,.0f} nodes a second")


def byoyomi(sample: list[str], ms: int) -> None:
    command = [sys.executable, "-m", "arena.lab.engine"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, encoding="utf-8") as engine:

        def ask(text: str, until: str) -> float:
            started = time.perf_counter()
            print(text, file=engine.stdin, flush=True)
            next(line for line in engine.stdout or () if line.startswith(until))
            return (time.perf_counter() - started) * 1000

        ask(f"setoption name EvalDir value {SNAPSHOT}\nisready", "readyok")
        process = psutil.Process(engine.pid)
        start_up = sum(process.cpu_times()[:2])
        took = [ask(f"position {position}\ngo btime 0 wtime 0 byoyomi {ms}", "bestmove") for position in sample]
        print(
            f"byoyomi {ms}: median {np.median(took):.1f} ms, worst {max(took):.1f} ms over {len(took)} moves;"
            f" start-up {start_up:.2f} s, {process.memory_info().rss / 1e6:.0f} MB"
        )


def learner(folder: Path) -> None:
    started = time.process_time()
    generate(folder / "small.psv", PSV, WEIGHTS, positions=5000, depth=1, seed=0, jobs=1)
    print(f"self-play at depth 1: {5000 / (time.process_time() - started):,.0f} positions a second")
    (folder / "large.psv").write_bytes((folder / "small.psv").read_bytes() * 208)
    data = Dataset([whole_file(folder / "large.psv", None)])
    for batch in (1000, 1_000_000):
        started = time.process_time()
        list(descend(data, WEIGHTS.astype(float), Training(batch=batch)))
        print(
            f"training in batches of {batch:,}: {data.size / (time.process_time() - started):,.0f} positions a second"
        )


def main() -> None:
    sample = positions()
    if "--profile" in sys.argv:
        with cProfile.Profile() as profile:
            search(sample, 2)
        pstats.Stats(profile).strip_dirs().sort_stats("tottime").print_stats(10)
        return
    for depth in (1, 2, 3):
        search(sample, depth)
    byoyomi(sample, 10)
    byoyomi(sample[::40], 1000)
    with tempfile.TemporaryDirectory() as folder:
        learner(Path(folder))


if __name__ == "__main__":
    main()
