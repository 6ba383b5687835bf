"""The weights of the linear evaluation, and which of them a piece switches on.

A *feature* is a piece on a square or in a hand. Each king sees every feature from its own side of the board, and the
score is what the mover's king sees minus what the other sees. The value of (king square, feature) is the sum of up to
four shared weights: material, the piece's square, its place relative to the king, and the distance of any piece of its
colour from the king. Left and right are alike. Sharing is what lets a small teacher file teach it anything.
"""

from functools import cache
from pathlib import Path

import cshogi
import numpy as np
from numpy.typing import NDArray

SCALE = 32
"""Weights per centipawn. It is Apery's FV_SCALE, so that elmo's eta of 30 means the same here."""
FILE_NAME = "weights.npy"
BASELINE = Path(__file__).parents[1] / "data" / "baseline"

WHITE_PIECE = 16
"""cshogi's code for a piece is its type, plus this if it is White's."""
HAND = 15
"""A code that no piece has. Feature `piece * 81 + square` is on the board; `HAND * 81 + type` is in a hand."""
FEATURES = 32 * 81
TERMS = 4

_TYPES = 14
_FOLDED_SQUARES = 5 * 9
_OFFSETS = 9 * 17
_HAND_MATERIAL = _TYPES
_SQUARE = _HAND_MATERIAL + 7
_NEAR_KING = _SQUARE + _TYPES * _FOLDED_SQUARES
_HAND_BY_KING = _NEAR_KING + 2 * _TYPES * _OFFSETS
_DISTANCE = _HAND_BY_KING + 2 * 7 * _FOLDED_SQUARES
UNUSED = _DISTANCE + 2 * 9
"""The last weight is always 0. It stands in wherever a feature has fewer than TERMS."""
SIZE = UNUSED + 1

_PIECE_VALUES = (90, 315, 405, 495, 855, 990, 540, 0, 540, 540, 540, 540, 945, 1395)


def material_only() -> NDArray[np.int32]:
    """Return the weights that count the customary piece values and nothing else."""
    weights = np.zeros(SIZE, np.int32)
    weights[:_SQUARE] = _PIECE_VALUES + _PIECE_VALUES[:7]
    return weights * SCALE


@cache
def terms() -> NDArray[np.int16]:
    """Return the weights of each [king square, feature], as Black's king sees it."""
    file, rank = np.divmod(np.arange(81), 9)
    folded = np.minimum(file, 8 - file) * 9 + rank
    offset = abs(file - file[:, None]) * 17 + rank - rank[:, None] + 8
    distance = np.maximum(abs(file - file[:, None]), abs(rank - rank[:, None]))
    table = np.full((81, 32, 81, TERMS), UNUSED, np.int16)
    for kind in range(_TYPES):
        table[:, kind + 1, :, 0] = kind
        table[:, kind + 1, :, 1] = _SQUARE + kind * _FOLDED_SQUARES + folded
        # The kings' places relative to each other would cancel, seen from both sides.
        for owner in () if kind + 1 == cshogi.KING else (0, 1):
            piece = kind + 1 + owner * WHITE_PIECE
            table[:, piece, :, 2] = _NEAR_KING + (owner * _TYPES + kind) * _OFFSETS + offset
            table[:, piece, :, 3] = _DISTANCE + owner * 9 + distance
    for kind in range(7):
        table[:, HAND, kind + 1, 0] = _HAND_MATERIAL + kind
        for owner in (0, 1):
            first = _HAND_BY_KING + (owner * 7 + kind) * _FOLDED_SQUARES
            table[:, HAND + owner * WHITE_PIECE, kind + 1, 2] = first + folded
    return table.reshape(81, FEATURES, TERMS)


@cache
def turned() -> NDArray[np.int16]:
    """Return each feature as White sees it: the board turned round and the colours swapped."""
    piece, square = np.divmod(np.arange(FEATURES), 81)
    in_hand = piece % WHITE_PIECE == HAND
    features: NDArray[np.int16] = ((piece ^ WHITE_PIECE) * 81 + np.where(in_hand, square, 80 - square)).astype(np.int16)
    return features


def load(folder: Path) -> NDArray[np.int32]:
    """Read a snapshot, or raise ValueError with the file and the cause."""
    path = folder / FILE_NAME
    try:
        # Mapping checks the header against the file's size, and reads nothing of a huge wrong file.
        weights = np.lib.format.open_memmap(path, mode="r")  # type: ignore[no-untyped-call,unused-ignore]
    except OSError as error:
        raise ValueError(f"failed to read {path} : {error.strerror}") from error
    except (ValueError, EOFError) as error:
        raise ValueError(f"failed to read {path} : it is cut short, or is no NumPy array") from error
    if weights.shape != (SIZE,) or weights.dtype != np.int32 or weights[UNUSED]:
        raise ValueError(f"failed to read {path} : it must hold {SIZE} int32 weights, the last of them 0")
    return np.array(weights)
