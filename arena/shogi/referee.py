"""The rules that decide a game: legality, mate, repetition, the try and the move cap."""

from collections import defaultdict
from collections.abc import Iterable

import cshogi

from arena.records import Ending, Reason, Side
from arena.shogi.declaration import DeclarationRule, judge_declaration

_TRY_SQUARES = (cshogi.A5, cshogi.I5)


def legal_move(board: cshogi.Board, token: str, generated: Iterable[int] | None = None) -> int:
    """Return cshogi's code for a USI move, or 0 when it is not legal on `board`.

    cshogi's own `is_legal` accepts impossible promotions, and its parser reads `p*5e` as `P*5e`.
    `generated` is `board.legal_moves`, if the caller has them already.
    """
    move: int = board.move_from_usi(token) if token.isascii() else 0
    return move if move and cshogi.move_to_usi(move) == token and move in (generated or board.legal_moves) else 0


def split_position(position: str) -> tuple[str, list[str]]:
    """Return the start SFEN and the moves of a checked USI position (`startpos ...` or `sfen ...`)."""
    start, _, moves = position.partition(" moves")
    return cshogi.STARTING_SFEN if start == "startpos" else start.removeprefix("sfen "), moves.split()


class Referee:
    """Judges one game. Repetitions are counted from the start of the opening, as the engines count them."""

    def __init__(self, position: str, *, rule: DeclarationRule = "27-point", max_plies: int = 1_000_000) -> None:
        sfen, opening = split_position(position)
        self.board = cshogi.Board(sfen)
        self.moves: list[str] = []
        """The legal moves played after the opening."""
        self._rule = rule
        self._max_plies = max_plies
        self._seen = defaultdict(int, {self.board.zobrist_hash(): 1})
        for token in opening:
            self.board.push(self.board.move_from_usi(token))
            self._seen[self.board.zobrist_hash()] += 1
        self._legal = self.board.legal_moves

    def play(self, token: str) -> Ending | None:
        """Take what followed `bestmove`, and return the ending if the game is over. Nothing may follow an ending."""
        board = self.board
        move = legal_move(board, token, self._legal)
        if not move:
            if token == "win":
                return judge_declaration(board, self._rule)
            return Ending(Side(1 - board.turn), Reason.RESIGN if token == "resign" else Reason.ILLEGAL_MOVE)
        self.moves.append(token)
        board.push(move)
        key = board.zobrist_hash()
        times = self._seen[key] = self._seen.get(key, 0) + 1
        if times >= 4:
            return self._repetition()
        self._legal = board.legal_moves
        if not self._legal:
            return Ending(Side(1 - board.turn), Reason.CHECKMATE if board.is_check() else Reason.NO_LEGAL_MOVE)
        if self._rule == "try":
            mover = 1 - board.turn
            if cshogi.move_to(move) == board.king_square(mover) == _TRY_SQUARES[mover]:
                return Ending(Side(mover), Reason.TRY)
        return Ending(None, Reason.MAX_PLIES) if len(self.moves) >= self._max_plies else None

    def _repetition(self) -> Ending:
        """Judge a position's fourth occurrence, by the checks that were given since its first."""
        board, key, to_move = self.board.copy(), self.board.zobrist_hash(), Side(self.board.turn)
        always_in_check, earlier = [True, True], self._seen[key] - 1
        while earlier:
            always_in_check[board.turn] &= board.is_check()
            board.pop()
            earlier -= board.zobrist_hash() == key
        winner = next((side for side in (to_move, to_move.other) if always_in_check[side]), None)
        return Ending(winner, Reason.REPETITION if winner is None else Reason.PERPETUAL_CHECK)
