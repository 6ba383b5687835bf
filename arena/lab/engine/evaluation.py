"""Scores in units of 1/SCALE centipawn: from scratch after a king's move, and by difference after any other."""

from functools import cache, lru_cache
from operator import getitem, mul

import cshogi
import numpy as np
from numpy.typing import NDArray

from arena.lab.engine.weights import HAND, WHITE_PIECE, terms, turned

_HAND_ORDER = [cshogi.hand_piece_to_piece_type(piece) for piece in cshogi.HAND_PIECES]


class KingView:
    """What every feature is worth to one king on one square."""

    def __init__(self, values: NDArray[np.int64]) -> None:
        by_piece = values.reshape(32, 81)
        self.by_square: list[list[int]] = by_piece.T.tolist()
        self._hands: list[int] = by_piece[[HAND, HAND + WHITE_PIECE]][:, _HAND_ORDER].ravel().tolist()

    def total(self, pieces: list[int], hands: list[int]) -> int:
        total: int = sum(map(getitem, self.by_square, pieces)) + sum(map(mul, self._hands, hands))
        return total


class Gains(dict[int, int]):
    """What each move adds to its mover's score while the kings stand still, worked out when first asked for.

    A cshogi move holds its target (bits 0-6), its origin or 80 + the type dropped (7-13), a promotion flag (14),
    the type moved (16-19) and the type captured (20-23). So its gain depends on nothing else on the board.
    """

    def __init__(self, mover: int, own: KingView, other: KingView) -> None:
        self._colour = mover * WHITE_PIECE
        self._own = own.by_square
        self._other = other.by_square

    def __missing__(self, move: int) -> int:
        own, other, colour = self._own, self._other, self._colour
        target, origin = move & 127, move >> 7 & 127
        if origin > 80:
            origin -= 80
            before, after = HAND + colour, origin + colour
        else:
            before = (move >> 16 & 15) + colour
            after = before + (move >> 11 & 8)
        gain = own[target][after] - other[target][after] - own[origin][before] + other[origin][before]
        if captured := move >> 20:
            victim, held = captured + WHITE_PIECE - colour, captured & 7
            gain += own[held][HAND + colour] - other[held][HAND + colour] - own[target][victim] + other[target][victim]
        self[move] = gain
        return gain


class Evaluation:
    """The evaluation of one snapshot. Its caches change its speed and never its answers."""

    def __init__(self, weights: NDArray[np.int32]) -> None:
        @cache
        def view(colour: int, king: int) -> KingView:
            seen = terms()[80 - king][turned()] if colour else terms()[king]
            return KingView(weights[seen].sum(axis=1, dtype=np.int64))

        @lru_cache(maxsize=256)
        def tables(black_king: int, white_king: int) -> tuple[KingView, KingView, Gains, Gains]:
            black, white = view(cshogi.BLACK, black_king), view(cshogi.WHITE, white_king)
            return black, white, Gains(cshogi.BLACK, black, white), Gains(cshogi.WHITE, white, black)

        # Built now, so that no move's clock pays for them.
        for king in range(81):
            view(cshogi.BLACK, king)
            view(cshogi.WHITE, king)
        self._tables = tables

    def refresh(self, board: cshogi.Board) -> tuple[int, Gains, Gains]:
        """Return the mover's score, the gains of the mover's moves, and those of the opponent's."""
        black, white, black_gains, white_gains = self._tables(board.king_square(0), board.king_square(1))
        pieces = board.pieces
        black_hand, white_hand = board.pieces_in_hand
        hands = black_hand + white_hand
        score = black.total(pieces, hands) - white.total(pieces, hands)
        return (-score, white_gains, black_gains) if board.turn else (score, black_gains, white_gains)
