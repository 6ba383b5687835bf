"""The opening book: distinct, checked positions in the order of a seed."""

import hashlib
from dataclasses import dataclass
from pathlib import Path

import cshogi
import numpy as np

from arena.errors import InputError
from arena.shogi.referee import legal_move, split_position


@dataclass(frozen=True)
class Book:
    _lines: list[str]
    fingerprint: str
    notes: tuple[str, ...]

    def __len__(self) -> int:
        return len(self._lines)

    def __getitem__(self, index: int) -> str:
        return self._lines[index]


def load_book(path: Path, *, plies: int | None, seed: int, needed: int | None) -> Book:
    lines: dict[int, str] = {}
    count = 0
    board = cshogi.Board()
    for number, line in enumerate(path.read_text(encoding="utf-8-sig").splitlines(), 1):
        words = line.partition("#")[0].strip().removeprefix("position").split()
        if not words:
            continue
        start, moves = split_position(" ".join(words))
        start += " 1" * (start.count(" ") == 2)
        board.set_position(f"sfen {start}")
        moves = moves[:plies]
        for token in moves:
            if not (move := legal_move(board, token)):
                raise InputError(f"{path}, line {number}: {token} is illegal.")
            board.push(move)
        head = "startpos" if words[0] == "startpos" else f"sfen {start}"
        lines.setdefault(board.zobrist_hash(), " ".join([head, "moves", *moves]) if moves else head)
        count += 1
    kept = list(lines.values())
    fingerprint = hashlib.sha256("".join(f"{line}\n" for line in [str(seed), *kept]).encode()).hexdigest()
    keys = np.arange(len(kept), dtype=np.uint64) * np.uint64(0x9E3779B97F4A7C15)
    keys += np.uint64(int.from_bytes(hashlib.sha256(str(seed).encode()).digest()[:8]))
    for shift, factor in ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB), (31, 1)):
        keys = (keys ^ (keys >> np.uint64(shift))) * np.uint64(factor)
    notes = (f"{path}: dropped {count - len(kept):,} duplicate openings.",) * (count > len(kept))
    return Book([kept[index] for index in np.argsort(keys)], fingerprint, notes)
