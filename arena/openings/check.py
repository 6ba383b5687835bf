"""One opening as it was read, and the referee's verdict on it."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from arena.records import Reason
from arena.shogi.referee import Referee
from arena.shogi.sfen import check_sfen

MOST_PLIES = 1000
USI_MOVE = re.compile(r"[1-9][a-i][1-9][a-i]\+?|[PLNSGBR]\*[1-9][a-i]")


class LineError(ValueError):
    """What is wrong at a line of a file, and the fix. Whoever opened the file adds its name."""

    def __init__(self, line: int, message: str) -> None:
        super().__init__(message)
        self.line = line


class Opening(NamedTuple):
    """Nothing in it has been checked yet."""

    start: str
    """`startpos`, or an SFEN with a move number."""
    moves: str
    """In USI notation, separated by single spaces."""
    plies: int
    line: int
    move_lines: Sequence[int] = ()
    """In a game record, the line of each move."""

    @property
    def position(self) -> str:
        head = self.start if self.start == "startpos" else f"sfen {self.start}"
        return f"{head} moves {self.moves}" if self.moves else head


def cut_advice(plies: int) -> str:
    """Return the fix for a line of which only the first `plies` moves can be used."""
    return f"Correct or remove it, or cut it with opening_plies in [match] ({plies} at most)."


def check_opening(opening: Opening) -> None:
    """Raise LineError unless the position is possible, every move is legal and the game is not yet over."""
    if opening.start != "startpos":
        try:
            check_sfen(opening.start)
        except ValueError as error:
            raise LineError(opening.line, f"{error}. Correct the position or remove it.") from None
    referee = Referee(opening._replace(moves="").position)
    if referee.board.is_game_over():
        raise LineError(opening.line, "the side to move has no legal move, so the game is over. Remove the position.")
    for ply, token in enumerate(opening.moves.split()):
        if ply == MOST_PLIES:
            cause = f"the opening is longer than the limit of {MOST_PLIES:,} plies"
        elif not USI_MOVE.fullmatch(token):
            cause = f"move {ply + 1}, {token[:30]!r}, is not a USI move such as 7g7f, 8h2b+ or P*5e"
        elif not (ending := referee.play(token)):
            continue
        elif ending.reason is Reason.ILLEGAL_MOVE:
            cause = f"move {ply + 1}, {token}, is illegal"
        else:
            cause = f"the game is over ({ending.reason}) with move {ply + 1}, {token}"
        raise LineError(opening.move_lines[ply] if opening.move_lines else opening.line, f"{cause}. {cut_advice(ply)}")
