"""Many boards in one NumPy array, and the tables that say how pieces move on them.

A board is CELLS bytes: its ranks as an SFEN lists them, with a wall after each, and two ranks of wall above and below.
Pieces have cshogi's codes: 1-7 as in FULL_SET, 8 the king, plus 8 when promoted, plus 16 for White.
"""

import hashlib
from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from arena.shogi.sfen import FULL_SET, read_hands

Array = NDArray[Any]

CELLS = 132
FIRST = 21
"""The cell of square 9a. Cells 1-7 lie in the wall, and are the origins of drops of each kind of piece."""
PAWN, LANCE, KNIGHT, SILVER, BISHOP, ROOK, GOLD, KING = range(1, 9)
PROMOTED, WHITE, WALL = 8, 16, 31
CODES = {letter: code for code, letter in enumerate([*FULL_SET, "K"], 1)}
CODES |= {letter.lower(): code + WHITE for letter, code in CODES.items()}
PLAIN, PROMOTING, FAR = 1, 2, 4
STEPS = np.array([-11, -10, -9, -1, 1, 9, 10, 11, -21, -19, 19, 21])
"""The eight directions, and the knights' jumps."""

_ROW, _COLUMN = np.divmod(np.arange(CELLS, dtype=np.int16) - FIRST, 10)
_INSIDE = (_ROW >= 0) & (_ROW < 9) & (_COLUMN < 9)
_BOTH_INSIDE = _INSIDE[:, None] & _INSIDE
_DOWN, _ACROSS = _ROW - _ROW[:, None], _COLUMN - _COLUMN[:, None]
_DISTANCE = np.maximum(abs(_DOWN), abs(_ACROSS))
_STRAIGHT, _DIAGONAL = (_DOWN == 0) != (_ACROSS == 0), (abs(_DOWN) == abs(_ACROSS)) & (_DOWN != 0)
_JUMP = (abs(_DOWN) == 2) & (abs(_ACROSS) == 1)


def _reaches(forward: Array) -> dict[int, Array]:
    near = _DISTANCE == 1
    gold = near & (_STRAIGHT | forward)
    lance = forward & _STRAIGHT
    plain = [lance & near, lance, forward & _JUMP, near & (_DIAGONAL | forward), _DIAGONAL, _STRAIGHT, gold, near]
    return dict(enumerate([*plain, gold, gold, gold, gold, _DIAGONAL | near, _STRAIGHT | near], 1))


def _piece_tables() -> tuple[Array, Array]:
    stands = np.zeros((32, CELLS), bool)
    stands[0], stands[WALL] = _INSIDE, ~_INSIDE
    moves = np.zeros((32, CELLS, CELLS), np.uint8)
    far = ((_DISTANCE > 1) & ~_JUMP) * np.uint8(FAR)
    for colour, ranks_ahead, forward in ((0, _ROW, _DOWN < 0), (WHITE, 8 - _ROW, _DOWN > 0)):
        zone = (ranks_ahead[:, None] < 3) | (ranks_ahead < 3)
        for kind, reach in _reaches(forward).items():
            piece = colour + kind
            stands[piece] = _INSIDE & (ranks_ahead >= {PAWN: 1, LANCE: 1, KNIGHT: 2}.get(kind, 0))
            ways = stands[piece] * np.uint8(PLAIN) | (zone & (kind < GOLD)) * np.uint8(PROMOTING) | far
            moves[piece] = ways * (reach & _BOTH_INSIDE)
            if kind < KING:
                moves[piece, kind] = stands[piece] * PLAIN
    return stands.ravel(), moves.ravel()


STANDS, WAYS = _piece_tables()
"""By piece and cell, whether it may stand there; by piece, origin and target, its ways to go on an empty board."""
STEP_TOWARDS = (
    np.where(_JUMP, 10 * _DOWN + _ACROSS, (10 * np.sign(_DOWN) + np.sign(_ACROSS)) * (_STRAIGHT | _DIAGONAL))
    * _BOTH_INSIDE
).ravel()
"""By two cells: the one of STEPS that leads from the first to the second, or 0."""
FILE_OF = FIRST + _COLUMN[:, None] + 10 * np.arange(9)
"""By cell: the nine cells of its file."""

_RANDOM = np.frombuffer(hashlib.shake_256(b"position keys").digest(8 * (32 * CELLS + 33)), "<i8")
CELL_KEYS, HAND_KEYS, TURN_KEY = _RANDOM[: 32 * CELLS], _RANDOM[32 * CELLS : -1], _RANDOM[-1]
"""A position's key is the sum of these, wrapping at 64 bits."""

_WIDTHS = np.ones(256, np.intp)
_PIECES = np.full(256, PROMOTED + GOLD, np.uint8)  # No such piece may stand anywhere.
for _text, _width, _piece in [
    *((letter, 1, code) for letter, code in CODES.items()),
    *((str(count), count, 0) for count in range(1, 10)),
    ("+", 0, 0),
    ("/", 1, WALL),
    ("\t", FIRST, WALL),
    ("\n", CELLS - FIRST - 89, WALL),
]:
    _WIDTHS[ord(_text)], _PIECES[ord(_text)] = _width, _piece


def require(conditions: Array | bool) -> None:
    if not np.all(conditions):
        raise ValueError("an opening of the batch is malformed or illegal")


def read_boards(fields: list[str]) -> Array:
    """Return a row of cells for each SFEN board. Raise ValueError if any is malformed or holds a dead piece."""
    text = np.frombuffer(("\t" + "\n\t".join(fields) + "\n").encode("ascii"), np.uint8)
    pieces = _PIECES.take(text)
    digits = (text >= ord("1")) & (text <= ord("9"))
    promoted = np.flatnonzero(text == ord("+")) + 1
    kinds = pieces[promoted] % WHITE
    require(~(digits[1:] & digits[:-1]))
    require((kinds >= PAWN) & (kinds < GOLD))
    pieces[promoted] += PROMOTED
    boards = pieces.repeat(_WIDTHS.take(text))
    require(len(boards) == len(fields) * CELLS)
    rows = boards.reshape(-1, CELLS)
    require(STANDS.take(cell_indices(rows)))
    return rows


def cell_indices(rows: Array) -> Array:
    """Return where each cell of these boards is in STANDS and CELL_KEYS."""
    return rows * np.full(1, CELLS, np.int16) + np.arange(CELLS, dtype=np.int16)


@lru_cache(maxsize=1 << 16)
def hand_counts(field: str) -> bytes:
    """Return an SFEN's pieces in hand as a count for each piece code. A malformed field raises ValueError."""
    counts = bytearray(32)
    for letter, count in read_hands(field).items():
        counts[CODES[letter]] = count
    return bytes(counts)


def first_piece(cells: Array, origins: Array, steps: Array) -> Array:
    """Walk from each origin in its direction, and return where a piece or a wall is first met."""
    ends: Array = origins + steps
    walking = np.flatnonzero(cells.take(ends) == 0)
    while len(walking):
        further = ends.take(walking) + steps.take(walking)
        ends[walking] = further
        walking = walking.compress(cells.take(further) == 0)
    return ends
