"""The batch replay must agree with the referee about every opening. ARENA_FUZZ=N multiplies the cases."""

import os
import random
from collections import Counter

import cshogi
import pytest

from arena.openings.check import LineError, Opening, check_opening
from arena.openings.screen import screen
from arena.shogi.referee import Referee
from arena.shogi.sfen import square_name, write_sfen

SEEDS = range(int(os.environ.get("ARENA_FUZZ", "1")))
SQUARES = [(file, rank) for file in range(1, 10) for rank in range(1, 10)]
PIECES = [*"PPPLNSGBR", "+P", "+L", "+N", "+S", "+B", "+R"]


def opening(start, moves=()):
    return Opening(start, " ".join(moves), len(moves), 1)


def is_good(candidate):
    try:
        check_opening(candidate)
    except LineError:
        return False
    return True


def compare(candidates):
    """Screen the good openings together and each bad one beside a good one. Return how many there were of each."""
    verdicts = [(candidate, is_good(candidate)) for candidate in candidates]
    good = [candidate for candidate, verdict in verdicts if verdict]
    keys = screen(good).tolist()
    positions = [Referee(candidate.position).board.sfen().rpartition(" ")[0] for candidate in good]
    assert len(set(keys)) == len(set(positions)) == len(set(zip(keys, positions, strict=True)))
    for candidate in (candidate for candidate, verdict in verdicts if not verdict):
        with pytest.raises(ValueError):
            screen([opening("startpos"), candidate])
    return len(good), len(verdicts) - len(good)


def scattered(rng):
    pieces = [rng.choice([piece, piece.lower()]) for piece in rng.choices(PIECES, k=rng.randint(0, 14))]
    squares = dict(zip(rng.sample(SQUARES, len(pieces) + 2), ["K", "k", *pieces], strict=True))
    return write_sfen(squares, Counter(rng.choices("PPLNSGBRpplnsgbr", k=rng.randint(0, 4))), rng.randrange(2))


def random_game(rng, start, plies):
    board = Referee(opening(start).position).board
    moves = []
    while len(moves) < plies and (legal := list(board.legal_moves)):
        # Checks bring about pins, evasions and mates.
        board.push(move := rng.choice((rng.random() < 0.5 and list(board.check_moves)) or legal))
        moves.append(cshogi.move_to_usi(move))
    return board, moves


def near_moves(rng, board):
    """Return moves that a piece might make, most of which break one rule."""
    unsafe = sorted({*board.pseudo_legal_moves} - {*board.legal_moves})
    moves = [cshogi.move_to_usi(move) for move in rng.sample(unsafe, min(2, len(unsafe)))]
    for move in map(cshogi.move_to_usi, rng.choices(list(board.legal_moves) or [0], k=2)):
        moves += [move[:4] + "+", move[:4], move[:2] + square_name(*rng.choice(SQUARES))]
    occupied = [SQUARES[square] for square, piece in enumerate(board.pieces) if piece]
    for file, rank in rng.choices(occupied, k=4):
        across, down, far = rng.randint(-1, 1), rng.randint(-2, 2), rng.choice([1, 1, 2, 4])
        if (target := (file + across * far, rank + down * far)) in SQUARES:
            moves.append(square_name(file, rank) + square_name(*target))
    return [*moves, f"{rng.choice('PPPLNSGBR')}*{square_name(*rng.choice(SQUARES))}"]


@pytest.mark.parametrize("seed", SEEDS)
def test_both_agree_on_positions_and_on_damaged_sfens(seed):
    rng = random.Random(seed)
    sfens = [scattered(rng) for _ in range(1500)]
    for sfen in sfens[:1000]:
        at = rng.randrange(len(sfen))
        sfens.append(sfen[:at] + rng.choice(["", *"+/0129PpKkGgx-é"]) + sfen[at + rng.randrange(2) :])
    assert min(compare(map(opening, sfens))) > 400


@pytest.mark.parametrize("seed", SEEDS)
def test_both_agree_on_moves_that_are_nearly_legal(seed):
    rng = random.Random(seed)
    candidates = []
    while len(candidates) < 2500:
        if is_good(opening(start := scattered(rng))):
            board, moves = random_game(rng, start, rng.randint(0, 3))
            candidates += [opening(start, [*moves, move]) for move in near_moves(rng, board)]
    assert min(compare(candidates)) > 400


@pytest.mark.parametrize("seed", SEEDS)
def test_both_agree_on_long_games_and_their_final_positions(seed):
    rng = random.Random(seed)
    candidates = []
    for _ in range(150):
        board, moves = random_game(rng, "startpos", rng.randint(0, 120))
        candidates += [opening("startpos", moves), opening(board.sfen())]
    good, bad = compare(candidates)
    assert good > 100
    assert bad > 0


def test_a_pinned_pawn_is_not_taken_for_a_legal_move():
    stalemate = opening("4k4/9/9/9/9/9/7g1/9/4r2PK b - 1")
    assert not is_good(stalemate)
    with pytest.raises(ValueError):
        screen([stalemate])
