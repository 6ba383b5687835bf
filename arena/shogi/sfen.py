"""Checks an SFEN as text, because cshogi accepts impossible positions and aborts on some malformed ones."""

import re
from collections import Counter

import cshogi

FULL_SET = {"P": 18, "L": 4, "N": 4, "S": 4, "B": 2, "R": 2, "G": 4}
"""In the order of cshogi's piece types."""
_MOVE_NUMBER = re.compile(r"[1-9][0-9]{0,3}")
Squares = dict[tuple[int, int], str]
"""SFEN pieces, such as `+p`, by file and rank."""

_RANK = re.compile(r"(?:[1-9](?![0-9])|\+?[plnsbrPLNSBR]|[gkGK])+")
_SQUARES = re.compile(r"\+?.")
_HAND = re.compile(r"-|(?:(?:[1-9][0-9]?)?[plnsbrgPLNSBRG])+")
_DEAD_RANKS = {"P": (1,), "L": (1,), "N": (1, 2), "p": (9,), "l": (9,), "n": (8, 9)}
_NAMES = {"P": "pawn", "L": "lance", "N": "knight", "S": "silver", "B": "bishop", "R": "rook", "G": "gold"}


def square_name(file: int, rank: int) -> str:
    return f"{file}{'abcdefghi'[rank - 1]}"


def read_board(text: str) -> Squares:
    """Read an SFEN's first field. A malformed one raises ValueError."""
    rows = text.split("/")
    if len(rows) != 9:
        raise ValueError(f"the board has {len(rows)} ranks, not 9")
    squares = {}
    for rank, row in enumerate(rows, 1):
        if not _RANK.fullmatch(row):
            raise ValueError(f"rank {rank}, {row[:30]!r}, is not made of SFEN pieces and single digits")
        file = 9
        for item in _SQUARES.findall(row):
            if item.isdigit():
                file -= int(item)
            else:
                squares[file, rank] = item
                file -= 1
        if file:
            raise ValueError(f"rank {rank}, {row[:30]!r}, has {9 - file} squares, not 9")
    return squares


def read_hands(text: str) -> dict[str, int]:
    """Read an SFEN's third field. A malformed one raises ValueError."""
    items = re.findall(r"([0-9]*)([A-Za-z])", text)
    if not _HAND.fullmatch(text) or len(items) > len({letter for _, letter in items}):
        raise ValueError(f"{text[:30]!r} is not a list of pieces in hand, such as - or R2Pb")
    return {letter: int(count or 1) for count, letter in items}


def write_sfen(squares: Squares, hands: Counter[str], turn: int) -> str:
    board = "/".join("".join(squares.get((file, rank), ".") for file in range(9, 0, -1)) for rank in range(1, 10))
    board = re.sub(r"\.+", lambda empty: str(len(empty[0])), board)
    held = "".join(f"{hands[kind] if hands[kind] > 1 else ''}{kind}" for kind in "RBGSNLPrbgsnlp" if hands[kind])
    return f"{board} {'bw'[turn]} {held or '-'} 1"


def check_sfen(sfen: str) -> None:
    """Raise ValueError, naming the cause, unless play can go on from this SFEN. Pieces may be missing from the set."""
    fields = sfen.split(" ")
    if len(fields) != 4 or fields[1] not in ("b", "w"):
        raise ValueError("an SFEN is a board, b or w, the pieces in hand (or -) and a move number")
    squares, hands = read_board(fields[0]), read_hands(fields[2])
    if not _MOVE_NUMBER.fullmatch(fields[3]):
        raise ValueError(f"the move number {fields[3][:30]} is above the limit of 9999")
    _check_counts(squares, hands)
    _check_places(squares)
    waiting, name = ("w", "White") if fields[1] == "b" else ("b", "Black")
    if cshogi.Board(f"{fields[0]} {waiting} - 1").is_check():
        raise ValueError(f"{name} is in check, and it is not {name}'s move")


def _check_counts(squares: Squares, hands: dict[str, int]) -> None:
    pieces = "".join(squares.values()) + "".join(letter * count for letter, count in hands.items())
    for king, name in (("K", "Black"), ("k", "White")):
        if (count := pieces.count(king)) != 1:
            raise ValueError(f"{name} has {count} kings")
    for kind, most in FULL_SET.items():
        if (count := pieces.upper().count(kind)) > most:
            raise ValueError(f"there are {count} {_NAMES[kind]}s, and a set has {most}")


def _check_places(squares: Squares) -> None:
    pawn_files = set()
    kings = []
    for (file, rank), piece in squares.items():
        if rank in _DEAD_RANKS.get(piece, ()):
            raise ValueError(f"the {_NAMES[piece.upper()]} on {square_name(file, rank)} could never move")
        if piece in ("P", "p"):
            if (piece, file) in pawn_files:
                raise ValueError(f"{'Black' if piece == 'P' else 'White'} has two pawns on file {file}")
            pawn_files.add((piece, file))
        elif piece in ("K", "k"):
            kings.append((file, rank))
    if all(abs(black - white) <= 1 for black, white in zip(*kings, strict=True)):
        raise ValueError("the kings stand next to each other")
