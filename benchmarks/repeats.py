"""Measures when games from a reused opening stop being copies of each other, and what that does to intervals.

    python benchmarks/repeats.py ENGINE EVAL_A EVAL_B [--openings 100] [--repeats 12] [--jitter 0.05]

A clock makes an engine's search a little longer or shorter now and then, which is why timed games from one opening
part sooner or later. Here `--jitter` is the share of searches whose node limit is off by up to 20%, so that the result
does not depend on the load. The engine must be YaneuraOu or take its options.
"""

import argparse
import itertools
import random
import subprocess
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing
from pathlib import Path

import numpy as np

import arena
from arena.openings.book import load_book
from arena.records import Side
from arena.shogi.referee import Referee
from arena.stats.elo import elo_of, estimate
from arena.stats.tally import Tally

NODES = 300
RULES = (4, 8, 16, 32, 64, 1000)
BINS = (0, 4, 8, 16, 32, 64, 1000)

Game = tuple[int, tuple[str, ...]]
"""The first player's half points, and the moves."""


class Engine:
    def __init__(self, program: Path, evaluation: Path) -> None:
        pipe = subprocess.PIPE
        self._process = subprocess.Popen(program.absolute(), stdin=pipe, stdout=pipe, text=True, errors="replace")
        options = {"Threads": 1, "USI_Hash": 1, "BookFile": "no_book", "EvalDir": evaluation.absolute()}
        self.ask("".join(f"setoption name {name} value {value}\n" for name, value in options.items()) + "usi", "usiok")

    def close(self) -> None:
        self._process.communicate("quit\n")

    def ask(self, command: str, word: str) -> str:
        assert self._process.stdin and self._process.stdout
        print(command, file=self._process.stdin, flush=True)
        return next(line for line in self._process.stdout if line.startswith(word))


def play(engines: list[Engine], position: str, side: Side, jitter: float, luck: random.Random) -> Game:
    referee = Referee(position, rule="27-point", max_plies=320)
    for engine in engines:
        engine.ask("isready", "readyok")
    while True:
        nodes = round(NODES * luck.uniform(0.8, 1.2)) if luck.random() < jitter else NODES
        command = f"position {position}{'' if ' moves ' in position else ' moves'} {' '.join(referee.moves)}"
        answer = engines[referee.board.turn != side].ask(f"{command}\ngo nodes {nodes}", "bestmove")
        if ending := referee.play(answer.split()[1]):
            return (1 if ending.winner is None else 2 * (ending.winner is side)), tuple(referee.moves)


def correlations(openings: list[list[list[Game]]]) -> None:
    """Print how alike the results of two games with one opening and colour are, by the ply at which they part."""
    found = defaultdict(list)
    for pairs in openings:
        for one, other in itertools.combinations(pairs, 2):
            for (first, moves), (second, other_moves) in zip(one, other, strict=True):
                common = len(list(itertools.takewhile(bool, map(str.__eq__, moves, other_moves))))
                found[np.digitize(common, BINS)].append((first, second))
    print("Common plies   Couples   Correlation")
    for place, results in sorted(found.items()):
        correlation = np.corrcoef(np.transpose(results))[0, 1]
        print(f"{BINS[place - 1]:4} to {BINS[place] - 1:<4} {len(results):9,} {correlation:13.2f}")


def coverage(openings: list[list[list[Game]]], size: int) -> None:
    """Print how often a small book's interval holds the R of all the games, under each rule for a repeat."""
    points = [points for pairs in openings for pair in pairs for points, _ in pair]
    truth, luck = elo_of(points.count(2), points.count(0)), random.Random(0)
    books = [luck.choices(openings, k=size) for _ in range(1000)]
    print(f"Same for plies   Games counted   Coverage, with {size} openings")
    for plies in RULES:
        held = counted = 0
        for book in books:
            tally = Tally()
            for pairs in book:
                seen: set[object] = set()
                for pair in pairs:
                    black, white = ((side, moves[:plies]) for side, (_, moves) in enumerate(pair))
                    tally.add((pair[0][0], pair[1][0]), (black not in seen, white not in seen))
                    seen |= {black, white}
            _, low, high, _ = estimate(tally)
            held, counted = held + (low <= truth <= high), counted + tally.distinct_games / tally.games
        print(f"{plies:14} {counted / len(books):15.0%} {held / len(books):10.1%}")


def main() -> None:
    parser = argparse.ArgumentParser()
    parser.add_argument("paths", nargs=3, type=Path)
    parser.add_argument("--openings", type=int, default=100)
    parser.add_argument("--repeats", type=int, default=12)
    parser.add_argument("--jitter", type=float, default=0.05)
    given = parser.parse_args()
    book = load_book(Path(arena.__file__).parent / "lab/data/openings.sfen", plies=None, seed=0)

    def repeated(number: int) -> list[list[Game]]:
        luck = random.Random(number)
        with ExitStack() as stack:
            engines = [stack.enter_context(closing(Engine(given.paths[0], path))) for path in given.paths[1:]]
            return [[play(engines, book[number], s, given.jitter, luck) for s in Side] for _ in range(given.repeats)]

    with ThreadPoolExecutor(6) as threads:  # YaneuraOu sleeps between games
        openings = list(threads.map(repeated, range(given.openings)))
    correlations(openings)
    coverage(openings, size=20)


if __name__ == "__main__":
    main()
