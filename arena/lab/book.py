"""The bundled opening book: seeded quiet development, kept where a search finds that neither side wins anything."""

import random
from collections.abc import Iterator

import cshogi

from arena.lab.engine.evaluation import Evaluation
from arena.lab.engine.search import Limits, Search
from arena.lab.engine.weights import material_only

PLIES = 16
_PROOF_DEPTH = 3


def _appeal(move: int, turn: int) -> float:
    """Return how readily a quiet move is chosen: pawns and generals go forward, and the king leaves the centre."""
    if cshogi.move_cap(move) or cshogi.move_is_promotion(move):
        return 0
    origin, target = cshogi.move_from(move), cshogi.move_to(move)
    if turn == cshogi.WHITE:
        origin, target = 80 - origin, 80 - target
    (from_file, from_rank), (file, rank) = divmod(origin, 9), divmod(target, 9)
    match cshogi.move_from_piece_type(move):
        case cshogi.PAWN if rank == 5:
            return (1, 6, 2, 2, 3, 2, 12, 0.2, 1)[file]
        case cshogi.PAWN if rank == 4:
            return 4 if file == 1 else 0.3
        case cshogi.SILVER if 5 <= rank < from_rank and 0 < file < 8:
            return 3
        case cshogi.GOLD if rank == 7 < from_rank and 1 < file < 7:
            return 2
        case cshogi.KING if rank >= 7 and abs(from_file - 4) < abs(file - 4) < 4:
            return 2
        case cshogi.ROOK if from_file == 1 and rank == 7 and file >= 4:
            return 1
        case cshogi.BISHOP if rank == 6 < from_rank and file == 6:
            return 2
    return 0


def _develop(rng: random.Random) -> cshogi.Board | None:
    board = cshogi.Board()
    for _ in range(PLIES):
        moves = sorted(board.legal_moves)
        appeals = [_appeal(move, board.turn) for move in moves]
        if not any(appeals):
            return None
        board.push(rng.choices(moves, appeals)[0])
    return board


def openings(seed: int | str) -> Iterator[str]:
    """Yield `startpos moves ...` lines without end. No two reach the same position."""
    rng, material, seen = random.Random(seed), Evaluation(material_only()), set()
    while True:
        board = _develop(rng)
        if board is None or board.is_check() or board.zobrist_hash() in seen:
            continue
        seen.add(board.zobrist_hash())
        if all(line.score == 0 for line in Search(board, material, Limits(depth=_PROOF_DEPTH), None).deepen()):
            yield "startpos moves " + " ".join(map(cshogi.move_to_usi, board.history))
