"""Steps through a finished game, for those who write it down or show it."""

from collections.abc import Iterator

import cshogi

from arena.records import MATE, MATE_THRESHOLD, Game, Search
from arena.shogi.referee import split_position


class Playback:
    """A finished game, and a `board` that starts where its opening does."""

    def __init__(self, game: Game) -> None:
        sfen, opening = split_position(game.position)
        self.board = cshogi.Board(sfen)
        self.opening_plies = len(opening)
        self.tokens = opening + game.moves.split()
        """Every move in USI notation, the opening's included."""
        self._searches = game.searches()

    def moves(self) -> Iterator[tuple[int, Search | None]]:
        """Yield each move while `board` shows the position before it. An opening move has no search."""
        board = self.board
        for ply, token in enumerate(self.tokens):
            move = board.move_from_usi(token)
            yield move, next(self._searches, None) if ply >= self.opening_plies else None
            board.push(move)

    def last_ms(self) -> float:
        """After `moves`: the time of a last search that gave no legal move, or 0."""
        return sum(search.ms for search in self._searches)


def mate_plies(score: int) -> int | None:
    """Return the length of a mate score (0 when it is unknown), or None for any other score."""
    return MATE - abs(score) if abs(score) >= MATE_THRESHOLD else None
