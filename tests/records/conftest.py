"""Stored runs of made-up games, and tsshogi to read their records."""

import json
import random
import shutil
import subprocess
from pathlib import Path

import cshogi
import pytest

from arena.records import MATE, NO_SCORE, SEARCH_LAYOUT, Game, Pair, Reason, Side
from arena.shogi.referee import Referee
from arena.store.database import writing
from arena.store.journal import Journal
from arena.store.series import Entry, SeriesWriter

HERE = Path(__file__).parent
OPENINGS = [
    "startpos",
    "startpos moves 7g7f 3c3d 8h2b+",
    "sfen lnsgkgsnl/9/ppppppppp/9/9/9/PPPPPPPPP/1B5R1/LNSGKGSNL w - 1 moves 3a3b 4g4f",
    "sfen lnsgkgsn1/9/ppppppppp/9/9/9/PPPPPPPPP/1B5R1/LNSGKGSNL w - 1",
    "sfen 4k4/9/2+s1+n1+l2/9/9/9/2+S1+N1+L2/9/4K4 w 2G2S7P2r2b2g2n2l11p 58",
    "sfen lnsgkg1nl/1r5s1/pppppp1pp/6p2/9/2P6/PP1PPPPPP/7R1/LNSGKGSNL b Bb 5",
]
WINS_FOR_THE_MOVER = [Reason.DECLARATION, Reason.PERPETUAL_CHECK, Reason.ADJUDICATION, Reason.CRASH]
DRAWS = [Reason.REPETITION, Reason.DECLARATION, Reason.MAX_PLIES, Reason.ADJUDICATION]
LOSSES_FOR_THE_MOVER = [reason for reason in Reason if reason not in DRAWS[:3]]


def made_up_game(rng, position, reason, outcome):
    """Play random moves, and give the game an ending in which the side to move wins (1), draws (0) or loses (-1)."""
    board = Referee(position).board
    moves = []
    for _ in range(rng.choice([0, 1, 6, 15])):
        if legal := sorted(map(cshogi.move_to_usi, board.legal_moves)):
            moves.append(rng.choice((rng.random() < 0.5 and [move for move in legal if "+" in move]) or legal))
            board.push_usi(moves[-1])
    scores = [rng.randint(-900, 900), 0, 70_000, -70_000, MATE - 5, 4 - MATE, MATE, NO_SCORE]
    searches = b"".join(
        SEARCH_LAYOUT.pack(rng.randrange(90_000), rng.choice(scores), rng.randrange(30), rng.randrange(2**40))
        for _ in range(len(moves) + rng.randrange(2))
    )
    winner = {1: Side(board.turn), 0: None, -1: Side(1 - board.turn)}[outcome]
    detail = "exited with status 1\n< info" if reason is Reason.CRASH else ""
    return Game("new", "old", position, " ".join(moves), winner, reason, searches, detail=detail)


@pytest.fixture(scope="session")
def games():
    """Every ending from every kind of start."""
    rng = random.Random(0)
    endings = [(reason, 1) for reason in WINS_FOR_THE_MOVER] + [(reason, 0) for reason in DRAWS]
    endings += [(reason, -1) for reason in LOSSES_FOR_THE_MOVER]
    return [made_up_game(rng, position, *ending) for position in OPENINGS for ending in endings]


@pytest.fixture(scope="session")
def store(tmp_path_factory):
    def store(games, overrides=()):
        """Store an even number of games, the first pairs with `overrides`, and return the run's folder."""
        folder = tmp_path_factory.mktemp("run")
        with writing(folder) as db:
            host = Journal(db, "", {}).host("alpha")
            series = SeriesWriter(db, time="b100", mode="gauntlet", conditions={})
            for name in dict.fromkeys(name for game in games for name in (game.black, game.white)):
                series.enter(Entry(name, name))
            for number, pair in enumerate(zip(games[::2], games[1::2], strict=True)):
                sides = overrides[number] if number < len(overrides) else ()
                series.add_pair(Pair(pair[0].black, pair[0].white, number, number, *sides), pair, host)
            db.commit()
        return folder

    return store


@pytest.fixture(scope="session")
def run(store, games):
    return store(games)


@pytest.fixture(scope="session")
def tsshogi():
    if not shutil.which("node") or not (HERE / "node_modules" / "tsshogi").is_dir():
        pytest.skip("needs Node.js and tsshogi: run `npm install --prefix tests/records`")

    def read(paths):
        return json.loads(subprocess.check_output(["node", HERE / "read_back.mjs", *paths]))

    return read
