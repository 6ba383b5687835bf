"""Makes the books and stored runs that other benchmarks time."""

import random
import sqlite3
import time
from itertools import combinations
from pathlib import Path

import cshogi
import numpy as np

from arena.records import SEARCH_LAYOUT, Game, Pair, Reason, Side
from arena.store.database import REASONS, writing
from arena.store.journal import Journal
from arena.store.series import Entry, SeriesWriter

MOVES = "7g7f 3c3d 8h2b+ 3a2b B*4e 6a5b 4e3d 2b3c"
HOSTS = 4
PAIRS_AT_ONCE = 10_000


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


def write_games(folder: Path, count: int) -> None:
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


def fabricate(
    folder: Path, games: int, players: int = 21, mode: str = "gauntlet", seed: int = 0, alike: bool = False
) -> None:
    """Write a finished run at b1000: a baseline, and snapshots whose strength rises to a peak and falls.

    Runs of different seeds share only the baseline, unless they are `alike`.
    """
    rng = np.random.default_rng(seed)
    names = ["base", *(f"net/{number}" for number in range(players - 1))]
    elo = np.append(0, 60 - 400 * (np.linspace(0, 1, players - 1) - 0.65) ** 2)
    meetings = [(a, b) for b, a in combinations(range(players), 2) if mode == "round-robin" or b == 0]
    with writing(folder) as db:
        journal = Journal(db, "# Fabricated by benchmarks/inputs.py\n", {})
        hosts = np.array([journal.host(f"host{number}") for number in range(HOSTS)])
        series = SeriesWriter(db, time="b1000", mode=mode, conditions={"seed": seed, "book": "bench"})
        for name in names:
            series.enter(
                Entry(name, name if alike or name == "base" else f"{name} {seed}", family=name.rpartition("/")[0])
            )
        series.set_baseline("base")
        pairings = np.array([(series.pairing(names[a], names[b]), a, b) for a, b in meetings])
        for first in range(0, games // 2, PAIRS_AT_ONCE):
            pairs = np.arange(first, min(first + PAIRS_AT_ONCE, games // 2))
            rounds, turn = np.divmod(pairs, len(pairings))
            rows = np.column_stack([pairs + 1, pairings[turn, 0], rounds, rounds, rng.choice(hosts, len(pairs))])
            db.executemany(f"INSERT INTO pairs VALUES (?, ?, ?, ?, ?, {time.time()}, 0, 0)", rows.tolist())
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
    columns = [
        ids,
        (ids + 1) // 2,
        black + 1,
        white + 1,
        result,
        reason,
        plies,
        rng.integers(2**62, size=count),
        np.ones(count, int),
    ]
    for searches in ((plies + 1) // 2, plies // 2):
        ms = searches * rng.normal(985, 5, count)
        overruns = rng.poisson(0.05, count)
        columns += [searches, ms, 1000.0 * searches, (900 * ms).astype(int), overruns, overruns * rng.random(count)]
    rows = zip(*(column.tolist() for column in columns), strict=True)
    db.executemany(f"INSERT INTO games VALUES ({', '.join('?' * len(columns))})", rows)
