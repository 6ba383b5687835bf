"""What the KIF and CSA readers share: a start position set up piece by piece, and the moves that follow it."""

from collections import Counter

import cshogi

from arena.openings.check import LineError, Opening
from arena.shogi.sfen import Squares, read_board, square_name, write_sfen

Square = tuple[int, int]


class Record:
    """A game record being read. It follows the pieces only to write USI moves; `check_opening` judges them."""

    def __init__(self, plies: int | None) -> None:
        """Moves beyond `plies` are not wanted, and need not be read."""
        self.squares: Squares = {}
        self.hands: Counter[str] = Counter()
        self.turn = 0
        self.line = 0
        """Where the start position is given, or 0 while nothing has been read."""
        self.moves: list[str] = []
        self.error: LineError | None = None
        """The first thing that could not be read."""
        self._plies = plies
        self._start = ""
        self._move_lines: list[int] = []

    @property
    def full(self) -> bool:
        """Whether further moves are of no use."""
        return len(self.moves) == self._plies or self.error is not None

    def fail(self, error: LineError) -> None:
        self.error = self.error or error
        self.line = self.line or error.line

    def set_up(self, sfen: str) -> None:
        """Start from a position without pieces in hand."""
        board, turn, *_ = sfen.split()
        self.squares, self.turn = read_board(board), "bw".index(turn)

    def owned(self, piece: str) -> str:
        """Return a piece, written in capitals, as the side to move owns it."""
        return piece.lower() if self.turn else piece

    def move(self, line: int, piece: str, origin: Square | None, target: Square, *, promotes: bool) -> None:
        """Add a move of `piece`, in capitals and as it was before the move. A drop has no origin."""
        self._start = self._start or write_sfen(self.squares, self.hands, self.turn)
        if origin and self.squares.pop(origin, None) != self.owned(piece):
            raise self.bad_move(line, f"the side to move has no such piece on {square_name(*origin)}")
        self.squares[target] = "+" * promotes + self.owned(piece)
        self.moves.append(f"{square_name(*origin) if origin else f'{piece}*'}{square_name(*target)}{'+' * promotes}")
        self._move_lines.append(line)
        self.turn ^= 1

    def bad_move(self, line: int, cause: str) -> LineError:
        return LineError(line, f"move {len(self.moves) + 1} is illegal: {cause}.", len(self.moves))

    def opening(self) -> Opening | LineError:
        if self.error:
            return self.error
        sfen = self._start or write_sfen(self.squares, self.hands, self.turn)
        start = "startpos" if sfen == cshogi.STARTING_SFEN else sfen
        return Opening(start, " ".join(self.moves), len(self.moves), self.line, self._move_lines)
