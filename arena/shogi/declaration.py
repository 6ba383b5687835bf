"""Entering-king declarations (`bestmove win`)."""

from collections import Counter
from typing import Literal

import cshogi

from arena.records import Ending, Reason, Side
from arena.shogi.sfen import FULL_SET

DeclarationRule = Literal["27-point", "24-point", "try", "none"]

_HAND_ORDER = "PLNSGBR"
_LARGEST_HANDICAP = Counter(L=2, N=2, S=2, G=2, B=1, R=1)


def _letter(piece_type: int) -> str:
    return str(cshogi.PIECE_SYMBOLS[piece_type][-1].upper())


def _points(pieces: Counter[str]) -> int:
    return pieces.total() + 4 * (pieces["B"] + pieces["R"])


def _hand(board: cshogi.Board, side: int) -> Counter[str]:
    return Counter(dict(zip(_HAND_ORDER, board.pieces_in_hand[side], strict=True)))


def handicap_points(board: cshogi.Board) -> int:
    """Return the points of the pieces that White gave as a handicap: 0 unless those missing from the set can be one."""
    on_board = Counter(_letter(cshogi.piece_to_piece_type(piece)) for piece in board.pieces if piece)
    missing = Counter(FULL_SET) - on_board - _hand(board, Side.BLACK) - _hand(board, Side.WHITE)
    return _points(missing) if missing <= _LARGEST_HANDICAP else 0


def judge_declaration(board: cshogi.Board, rule: DeclarationRule) -> Ending:
    """Return the ending when the side to move declares.

    Its king and ten other pieces must stand in the enemy camp, out of check. Those pieces and its hand then need 28
    points (White: 27) under the 27-point rule; under the 24-point rule 31 win and 24 draw. White adds a handicap.
    """
    side = Side(board.turn)
    ranks = range(3) if side is Side.BLACK else range(6, 9)
    in_camp = Counter(
        _letter(cshogi.piece_to_piece_type(piece))
        for square, piece in enumerate(board.pieces)
        if piece and (piece >= cshogi.WPAWN) == side and cshogi.make_rank(square) in ranks
    )
    if in_camp.pop("K", 0) and in_camp.total() >= 10 and not board.is_check():
        points = _points(in_camp + _hand(board, side)) + (handicap_points(board) if side is Side.WHITE else 0)
        if (rule == "27-point" and points >= 28 - side) or (rule == "24-point" and points >= 31):
            return Ending(side, Reason.DECLARATION)
        if rule == "24-point" and points >= 24:
            return Ending(None, Reason.DECLARATION)
    return Ending(side.other, Reason.FALSE_DECLARATION)
