"""One opening as it was read, and the referee's check of it."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from arena.records import Reason
from arena.shogi.referee import Referee
from arena.shogi.sfen import check_sfen

MOST_PLIES = 1000
USI_MOVE = re.compile(r"[1-9][a-i][1-9][a-i]\+?|[PLNSGBR]\*[1-9][a-i]")


class LineError(ValueError):
    """Why the opening at a line cannot be played. Whoever opened the file adds its name."""

    def __init__(self, line: int, message: str, good_plies: int = 0) -> None:
        super().__init__(message)
        self.line = line
        self.good_plies = good_plies


class GameOverError(LineError):
    """The opening is legal, but the game has ended in it."""


class Opening(NamedTuple):
    """A start position and moves as a file gives them, not yet checked."""

    start: str
    """`startpos`, or an SFEN with a move number."""
    moves: str
    """In USI notation, separated by single spaces."""
    plies: int
    line: int
    move_lines: Sequence[int] | None = None
    """The line of each move in a game record, or None in a book with a position on each line."""

    @property
    def head(self) -> str:
        return self.start if self.start == "startpos" else f"sfen {self.start}"

    @property
    def position(self) -> str:
        return f"{self.head} moves {self.moves}" if self.moves else self.head


def check_opening(opening: Opening) -> int:
    """Return a 64-bit key of the final board, hands and side to move.

    Raise LineError unless the position is possible, every move is legal and the game is not yet over.
    """
    if opening.start != "startpos":
        try:
            check_sfen(opening.start)
        except ValueError as error:
            raise LineError(opening.line, f"{error}.") from None
    referee = Referee(opening.head)
    if referee.board.is_game_over():
        raise GameOverError(opening.line, "the side to move has no legal move, so the game is over.")
    for ply, token in enumerate(opening.moves.split()):
        if (ending := referee.play(token)) or ply == MOST_PLIES:
            line = opening.move_lines[ply] if opening.move_lines else opening.line
            if not ending:
                cause = f"the opening is longer than the limit of {MOST_PLIES:,} plies."
            elif not USI_MOVE.fullmatch(token):
                cause = f"move {ply + 1}, {token[:30]!r}, is not a USI move such as 7g7f, 8h2b+ or P*5e."
            elif ending.reason is Reason.ILLEGAL_MOVE:
                cause = f"move {ply + 1}, {token}, is illegal."
            else:
                raise GameOverError(line, f"the game is over ({ending.reason}) with move {ply + 1}, {token}.", ply)
            raise LineError(line, cause, ply)
    return int(referee.board.zobrist_hash())
