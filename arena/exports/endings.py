"""The words in which KIF and CSA tell how a game ended."""

from typing import NamedTuple

from arena.records import Game, Reason, Side


class EndingWords(NamedTuple):
    """One ending in both formats."""

    kif: str
    csa: str


# cshogi takes no winner from %TSUMI, and dlshogi's converters drop it, %MAX_MOVES and %HIKIWAKE.
_LOSSES = {
    Reason.CHECKMATE: EndingWords("詰み", "%TORYO"),
    Reason.NO_LEGAL_MOVE: EndingWords("詰み", "%TORYO"),
    Reason.RESIGN: EndingWords("投了", "%TORYO"),
    Reason.TRY: EndingWords("投了", "%TORYO"),
    Reason.ADJUDICATION: EndingWords("投了", "%TORYO"),
    Reason.TIME: EndingWords("切れ負け", "%TIME_UP"),
    Reason.HANG: EndingWords("切れ負け", "%TIME_UP"),
}


def ending_words(game: Game, to_move: int) -> EndingWords:
    """Return the words from which a reader gets the right winner.

    Both formats tell an ending from the side to move, which can win only by declaring or by the other's foul.
    """
    if game.winner is None:
        repeated = game.reason is Reason.REPETITION
        return EndingWords("千日手", "%SENNICHITE") if repeated else EndingWords("持将棋", "%JISHOGI")
    if game.winner != to_move:
        return _LOSSES.get(game.reason, EndingWords("反則負け", "%ILLEGAL_MOVE"))
    if game.reason is Reason.DECLARATION:
        return EndingWords("入玉勝ち", "%KACHI")
    return EndingWords("反則勝ち", "%-ILLEGAL_ACTION" if game.winner is Side.BLACK else "%+ILLEGAL_ACTION")


def ending_comment(game: Game) -> str:
    """Return the exact ending, for which neither format always has a word."""
    return f"{'Draw' if game.winner is None else f'{game.winner.name.title()} wins'}: {game.reason}"
