"""Training records: dlshogi's hcpe and YaneuraOu's psv, one for each move that an engine scored."""

import struct
from collections.abc import Iterator

import cshogi
import numpy as np

from arena.records import NO_SCORE, Game
from arena.shogi.playback import Playback, mate_plies

_MATE_SCORE = 32_000
_LARGEST_EVALUATION = 30_000
_YANEURAOU_PAWN = 90
"""A psv holds YaneuraOu's internal value, which USI's centipawns overstate by 100/90."""
_HCPE = struct.Struct("<32shHbx")
_PSV = struct.Struct("<32shHHbx")


def _short_score(score: int, pawn: int) -> int:
    """Fit a score into 16 bits, in units of which a pawn has `pawn`, keeping every mate above every evaluation."""
    plies = mate_plies(score)
    # YaneuraOu rounds towards zero when it prints, so rounding away from it gives back the exact value.
    size = min(-(-abs(score) * pawn // 100), _LARGEST_EVALUATION) if plies is None else _MATE_SCORE - min(plies, 999)
    return size if score > 0 else -size


def _scored_moves(game: Game, pawn: int) -> Iterator[tuple[cshogi.Board, int, int]]:
    """Yield the position before each scored move, the mover's score and the move's 16-bit code."""
    playback = Playback(game)
    for move, search in playback.moves():
        if search and search.score != NO_SCORE:
            yield playback.board, _short_score(search.score, pawn), cshogi.move16(move)


def hcpe_records(game: Game) -> Iterator[bytes]:
    """Yield HuffmanCodedPosAndEval records. The result is absolute: 0 draw, 1 Black won, 2 White won."""
    packed = np.zeros(32, np.uint8)
    result = 0 if game.winner is None else 1 + game.winner
    for board, score, move in _scored_moves(game, pawn=100):
        board.to_hcp(packed)
        yield _HCPE.pack(packed.tobytes(), score, move, result)


def psv_records(game: Game) -> Iterator[bytes]:
    """Yield PackedSfenValue records. The result is the mover's: 1 won, 0 draw, -1 lost."""
    packed = np.zeros(32, np.uint8)
    for board, score, move in _scored_moves(game, _YANEURAOU_PAWN):
        board.to_psfen(packed)
        result = 0 if game.winner is None else 1 if game.winner == board.turn else -1
        yield _PSV.pack(packed.tobytes(), score, cshogi.move16_to_psv(move), min(board.move_number, 0xFFFF), result)
