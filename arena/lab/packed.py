"""psv and hcpe records, decoded many at a time into the evaluation's features.

cshogi decodes one position a call and can crash on a damaged one, so the two Huffman codes are read here with NumPy.
Both hold the turn, the two kings' squares, the other 79 squares, and then the pieces off the board, in 256 bits.
"""

from dataclasses import dataclass
from typing import Any, NamedTuple

import cshogi
import numpy as np
from cshogi import BISHOP, GOLD, KNIGHT, LANCE, PAWN, ROOK, SILVER
from numpy.typing import NDArray

from arena.lab.engine.weights import HAND, WHITE_PIECE
from arena.shogi.sfen import FULL_SET

PIECES = 40
_BITS = 256
_PROMOTED = 8
_IN_THE_BOX = WHITE_PIECE * 81
"""A feature with no weight, for a piece left out of a handicap game."""
_FULL_SET = np.array([0, *FULL_SET.values()], np.uint8)
_PIECE, _KIND = np.arange(32 * 81) // 81 % WHITE_PIECE, np.arange(32 * 81) % 81
_TALLY = np.where(_PIECE % 8 == 0, 0, np.int64(1) << 8 * (np.where(_PIECE == HAND, _KIND, _PIECE) % 8).astype(np.int64))
"""Summed over a position's features, its bytes count the pieces of each type."""


class _Code(NamedTuple):
    """For every next 8 bits, the feature (less its square, on the board) that they start with, and its length."""

    features: NDArray[np.int16]
    lengths: NDArray[np.int32]


def _code(words: dict[str, int]) -> _Code:
    code = _Code(np.zeros(256, np.int16), np.ones(256, np.int32))
    for bits, feature in words.items():
        starting = slice(int(bits[::-1], 2), None, 1 << len(bits))
        code.features[starting], code.lengths[starting] = feature, len(bits)
    return code


def _board_code(stems: dict[int, str], flags: str) -> _Code:
    words = {}
    for kind, stem in stems.items():
        for white in (0, 1):
            for promoted in (0,) if kind == GOLD else (0, 1):
                bits = stem + flags.format(white=white, promoted="" if kind == GOLD else promoted)
                words[bits] = (kind + promoted * _PROMOTED + white * WHITE_PIECE) * 81
    return _code(words)


def _hand_code(stems: dict[int, str], boxed: list[str]) -> _Code:
    words = {stem + white: _IN_THE_BOX for stem in boxed for white in "01"}
    for kind, stem in stems.items():
        words |= {f"{stem}{white}": (HAND + white * WHITE_PIECE) * 81 + kind for white in (0, 1)}
    return _code(words)


@dataclass(frozen=True)
class Format:
    name: str
    dtype: np.dtype[Any]
    board: _Code
    hand: _Code
    promotion_flag: int


# Bits are written in the order in which they are read.
_STEMS = {PAWN: "10", LANCE: "1100", GOLD: "11110", BISHOP: "111110", ROOK: "111111"}
_HAND_STEMS = {PAWN: "00", LANCE: "1000", GOLD: "1110"}
_BOXED = ["01", "1001", "1011", "1101"]
PSV = Format(
    "psv",
    np.dtype([("position", "u1", 32), ("score", "<i2"), ("move", "<u2"), ("ply", "<u2"), ("result", "i1"), ("", "u1")]),
    _board_code(_STEMS | {KNIGHT: "1101", SILVER: "1110"}, "{promoted}{white}"),
    _hand_code(
        _HAND_STEMS | {KNIGHT: "1010", SILVER: "1100", BISHOP: "111100", ROOK: "111110"}, [*_BOXED, "111101", "111111"]
    ),
    promotion_flag=1 << 15,
)
HCPE = Format(
    "hcpe",
    np.dtype([("position", "u1", 32), ("score", "<i2"), ("move", "<u2"), ("result", "i1"), ("", "u1")]),
    _board_code(_STEMS | {KNIGHT: "1110", SILVER: "1101"}, "{white}{promoted}"),
    _hand_code(
        _HAND_STEMS | {KNIGHT: "1100", SILVER: "1010", BISHOP: "111110", ROOK: "111111"}, [*_BOXED, "111100", "111101"]
    ),
    promotion_flag=1 << 14,
)
FORMATS = {"psv": PSV, "hcpe": HCPE}


class Positions(NamedTuple):
    """A row per record. Scores and results (1, 0.5, 0) are for the side to move."""

    turn: NDArray[np.int32]
    kings: NDArray[np.int32]
    features: NDArray[np.int16]
    score: NDArray[np.int16]
    result: NDArray[np.float64]
    quiet: NDArray[np.bool_]
    """False where the teacher's move captures or promotes: no static evaluation can be expected to match there."""


class DamagedRecordError(ValueError):
    def __init__(self, row: int) -> None:
        super().__init__(row)
        self.row = row


def decode(records: NDArray[Any], form: Format) -> Positions:
    """Decode records, or raise DamagedRecordError with the first that holds no position or no result."""
    count = len(records)
    rows = np.arange(count)
    # Room for the 81 * 8 bits that a damaged record may claim.
    padded = np.zeros((count, 86), np.uint16)
    padded[:, :32] = records["position"]
    windows = padded[:, :-1] | padded[:, 1:] << 8
    head = windows[:, 0].astype(np.int32)
    turn, kings = head & 1, np.stack([head >> 1 & 127, head >> 8 & 127], axis=1)
    stream, first_bit = windows.ravel(), rows * windows.shape[1] * 8
    cursor, end = first_bit + 15, first_bit + _BITS

    found = np.zeros((81 + PIECES - 2, count), np.int16)
    is_free = np.ones((128, count), np.bool_)
    is_free[kings.T, rows] = False
    for slot in range(len(found)):
        code, reads = (form.board, is_free[slot]) if slot < 81 else (form.hand, cursor < end)
        if slot >= 81 and not reads.any():
            break
        bits = stream.take(cursor >> 3) >> (cursor & 7) & 255
        found[slot] = code.features.take(bits) * reads
        cursor += code.lengths.take(bits) * reads
    found[:81] += (found[:81] != 0) * np.arange(81, dtype=np.int16)[:, None]
    for colour, king in enumerate(np.minimum(kings.T, 80)):
        found[king, rows] = (cshogi.KING + colour * WHITE_PIECE) * 81 + king

    outcome = records["result"].astype(np.int32)
    if form is PSV:
        result, known = (outcome + 1) / 2, abs(outcome) <= 1
    else:
        result, known = np.where(outcome == 0, 0.5, outcome == turn + 1), (outcome >= 0) & (outcome <= 2)
    present = found.T != 0
    sound = known & (cursor == end) & (present.sum(axis=1) == PIECES) & (kings < 81).all(axis=1)
    if sound.all():
        features = found.T[present].reshape(count, PIECES)
        tallies = _TALLY.take(features).sum(axis=1).astype("<i8").view(np.uint8).reshape(count, 8)
        sound = (tallies <= _FULL_SET).all(axis=1)
    if not sound.all():
        raise DamagedRecordError(int(sound.argmin()))

    move = records["move"]
    captures = (found[np.minimum(move & 127, 80), rows] != 0) & (move != 0)
    return Positions(turn, kings, features, records["score"], result, ~captures & (move & form.promotion_flag == 0))
