"""What the KIF, CSA and training writers share: a game's moves with their searches, and its ending in words."""

import re
from collections.abc import Iterator
from typing import NamedTuple

import cshogi

from arena.records import MATE, MATE_THRESHOLD, Game, Reason, Search, Side
from arena.shogi.referee import split_position


class Transcript:
    """A finished game, replayed on `board` from the position that its opening starts from."""

    def __init__(self, game: Game) -> None:
        sfen, opening = split_position(game.position)
        self.board = cshogi.Board(sfen)
        self.opening_plies = len(opening)
        self._tokens = opening + game.moves.split()
        self._searches = game.searches()
        self.plies = len(self._tokens)

    def moves(self) -> Iterator[tuple[int, Search | None]]:
        """Yield each move while `board` shows the position before it. An opening move has no search."""
        board = self.board
        for ply, token in enumerate(self._tokens):
            move = board.move_from_usi(token)
            yield move, next(self._searches, None) if ply >= self.opening_plies else None
            board.push(move)

    def last_ms(self) -> float:
        """After `moves`: the time of a last search that gave no legal move, or 0."""
        return sum(search.ms for search in self._searches)


class EndingWords(NamedTuple):
    kif: str
    csa: str


_LOSSES = {
    Reason.CHECKMATE: EndingWords("詰み", "%TSUMI"),
    Reason.NO_LEGAL_MOVE: EndingWords("詰み", "%TSUMI"),
    Reason.RESIGN: EndingWords("投了", "%TORYO"),
    Reason.TRY: EndingWords("投了", "%TORYO"),
    Reason.ADJUDICATION: EndingWords("投了", "%TORYO"),
    Reason.TIME: EndingWords("切れ負け", "%TIME_UP"),
    Reason.HANG: EndingWords("切れ負け", "%TIME_UP"),
}
_DRAWS = {
    Reason.REPETITION: EndingWords("千日手", "%SENNICHITE"),
    Reason.DECLARATION: EndingWords("持将棋", "%HIKIWAKE"),
    Reason.MAX_PLIES: EndingWords("持将棋", "%MAX_MOVES"),
}


def ending_words(game: Game, to_move: int) -> EndingWords:
    """Return the words from which a reader gets the right winner.

    Both formats tell an ending from the side to move, which can win only by declaring or by the other's foul.
    """
    if game.winner is None:
        return _DRAWS.get(game.reason, EndingWords("持将棋", "%JISHOGI"))
    if game.winner != to_move:
        return _LOSSES.get(game.reason, EndingWords("反則負け", "%ILLEGAL_MOVE"))
    if game.reason is Reason.DECLARATION:
        return EndingWords("入玉勝ち", "%KACHI")
    return EndingWords("反則勝ち", "%-ILLEGAL_ACTION" if game.winner is Side.BLACK else "%+ILLEGAL_ACTION")


def ending_comment(game: Game) -> str:
    """Return the exact ending, for which neither format always has a word."""
    return f"{'Draw' if game.winner is None else f'{game.winner.name.title()} wins'}: {game.reason}"


def mate_plies(score: int) -> int | None:
    """Return the length of a mate score (0 when it is unknown), or None for any other score."""
    return MATE - abs(score) if abs(score) >= MATE_THRESHOLD else None


def one_line(text: str) -> str:
    """Replace what could end a line, so that a name never starts a line of record syntax."""
    return re.sub(r"[\x00-\x1f\x7f-\x9f\u2028\u2029]", " ", text)
