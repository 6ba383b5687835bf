"""Iterative-deepening alpha-beta. Under a node or depth limit its answer depends on the game so far and no more."""

import math
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

import cshogi

from arena.lab.engine.evaluation import Evaluation, Gains
from arena.lab.engine.weights import SCALE

MAX_DEPTH = 32
WIN = 1 << 48
"""Winning in n plies scores WIN - n. No sum of int32 weights comes near it."""
_DECIDED = WIN - 1000
_MOST_CENTIPAWNS = 30_000
_CAPTURE_OR_PROMOTION = 0xF04000
_TYPE_MOVED = 0xF0000
_KING_MOVED = cshogi.KING << 16
_RECAPTURES_ONLY = -2
"""From this depth down, the quiescence search looks only at the square last moved to."""
_QUIESCENCE_FLOOR = -6
_QUIESCENCE_WIDTH = 3
_RANKS = (0, 1, 2, 3, 4, 6, 7, 5, 10, 5, 5, 5, 5, 8, 9)
"""The piece types in order of worth."""
_SAFE_LEAD = 300 * SCALE
_NODES_PER_CLOCK_READING = 16
_MOST_BEST_MOVES = 200_000
_REPETITIONS = {cshogi.REPETITION_DRAW: 0, cshogi.REPETITION_WIN: 1, cshogi.REPETITION_LOSE: -1}


@dataclass(slots=True)
class Limits:
    """When to stop. Depth 1 goes on until a move does not lose."""

    depth: int = MAX_DEPTH
    nodes: float = math.inf
    deadline: float = math.inf
    """On the clock of time.perf_counter."""
    interrupted: Callable[[float], bool] | None = None
    """Asked at each reading of that clock."""


class Line(NamedTuple):
    """The best play found, and its score for the mover."""

    depth: int
    score: int
    nodes: int
    moves: list[int]

    @property
    def centipawns(self) -> int:
        return max(-_MOST_CENTIPAWNS, min(_MOST_CENTIPAWNS, round(self.score / SCALE)))

    @property
    def mate_plies(self) -> int | None:
        """Plies to the end of a decided game; negative when the mover loses."""
        if abs(self.score) < _DECIDED:
            return None
        return WIN - self.score if self.score > 0 else -WIN - self.score


def _capture_order(move: int) -> int:
    """Sort the greatest victim first, then the least attacker, then a promotion before the same move without."""
    return _RANKS[move >> 16 & 15] * 2 - _RANKS[move >> 20] * 32 - (move >> 14 & 1)


class _LimitReached(Exception):
    pass


class Search:
    """One search of one position, which must have a legal move. `law` is cshogi's declaration rule, if any."""

    def __init__(self, board: cshogi.Board, evaluation: Evaluation, limits: Limits, law: int | None) -> None:
        self._board = board
        self._refresh = evaluation.refresh
        self._limits = limits
        self._law = law
        self._nodes = 0
        self._next_check = math.inf
        self._best_moves: dict[int, int] = {}
        self._killers = [0] * MAX_DEPTH
        """The last good move at each ply, tried first in a position that has none of its own."""

    def best(self) -> Line:
        *_, line = self.deepen()
        return line

    def deepen(self) -> Iterator[Line]:
        """Yield the best line after each depth, and once more when a limit cuts a depth short."""
        board = self._board
        static, own, other = self._refresh(board)
        # Equal moves are ordered by the position's hash: always taking the first would shuffle one piece to and fro.
        salt, move_number = board.zobrist_hash() % 1_000_003 + 1, board.move_number
        moves = sorted(board.legal_moves, key=lambda move: move * salt % 1_000_033)
        moves.sort(key=own.__getitem__, reverse=True)
        finished, score = 0, 0
        for depth in range(1, min(self._limits.depth, MAX_DEPTH) + 1):
            alpha = -WIN
            try:
                for move in moves.copy():
                    board.push(move)
                    if move & _TYPE_MOVED == _KING_MOVED:
                        value = -self._node(depth - 1, 1, -WIN, -alpha, *self._refresh(board))
                    else:
                        value = -self._node(depth - 1, 1, -WIN, -alpha, -static - own[move], other, own)
                    board.pop()
                    if value > alpha:
                        score = alpha = value
                        moves.remove(move)
                        moves.insert(0, move)
                        if value > 1 - _DECIDED:
                            self._next_check = 0
            except _LimitReached:
                while board.move_number > move_number:
                    board.pop()
                yield self._line(max(finished, 1), score, moves[0])
                return
            finished = depth
            line = self._line(depth, score, moves[0])
            yield line
            if line.mate_plies is not None:
                return
            self._next_check = 0

    def _line(self, depth: int, score: int, first: int) -> Line:
        board, moves = self._board, [first]
        board.push(first)
        while len(moves) < depth and (move := self._best_moves.get(board.zobrist_hash())):
            moves.append(move)
            board.push(move)
        for _ in moves:
            board.pop()
        return Line(depth, score, self._nodes, moves)

    def _check_limits(self) -> None:
        limits, now = self._limits, time.perf_counter()
        if self._nodes >= limits.nodes or now >= limits.deadline or (limits.interrupted and limits.interrupted(now)):
            raise _LimitReached
        if len(self._best_moves) > _MOST_BEST_MOVES:
            self._best_moves.clear()
        self._next_check = min(self._nodes + _NODES_PER_CLOCK_READING, limits.nodes)

    def _node(self, depth: int, ply: int, alpha: int, beta: int, static: int, own: Gains, other: Gains) -> int:
        """Return the mover's score, within alpha and beta or as a bound. At depth 0 and below it is quiescence."""
        self._nodes += 1
        if self._nodes >= self._next_check:
            self._check_limits()
        board = self._board
        if (repetition := board.is_draw()) in _REPETITIONS:
            # Short of a mate score, since a first repetition does not end the game yet.
            return _REPETITIONS[repetition] * (_DECIDED - 1)
        in_check = board.is_check()
        if not in_check:
            if depth <= 2 and static - (depth * _SAFE_LEAD if depth > 0 else 0) >= beta:
                return beta
            if board.mate_move_in_1ply():
                return WIN - ply - 1
            if self._law is not None and board.is_nyugyoku(self._law):
                return WIN - ply - 1

        if depth > 0 or in_check:
            moves = sorted(board.legal_moves, key=own.__getitem__, reverse=True)
            if not moves:
                return ply - WIN
            if depth <= _QUIESCENCE_FLOOR:
                return static
        else:
            if static > alpha:
                alpha = static
            needed = alpha - static
            if depth > _RECAPTURES_ONLY:
                moves = [move for move in board.legal_moves if move & _CAPTURE_OR_PROMOTION and own[move] > needed]
            elif depth > _QUIESCENCE_FLOOR:
                target = board.peek() & 127
                moves = [move for move in board.legal_moves if move & 127 == target and own[move] > needed]
            else:
                return alpha
            if not moves:
                return alpha
            moves.sort(key=_capture_order)
            if depth <= _RECAPTURES_ONLY:
                del moves[1:]
        if depth > 0:
            key = board.zobrist_hash()
            known = self._best_moves.get(key) or self._killers[ply]
            if known in moves:
                moves.remove(known)
                moves.insert(0, known)
        else:
            known = None

        for tried, move in enumerate(moves):
            after = static + own[move]
            if depth <= 1 and after <= alpha and move != known and (depth == 1 or in_check):
                break  # The opponent could stand pat on this move, and so on all the lesser ones.
            if depth <= 0 and tried >= _QUIESCENCE_WIDTH and alpha > -_DECIDED:
                break
            board.push(move)
            if move & _TYPE_MOVED == _KING_MOVED:
                value = -self._node(depth - 1, ply + 1, -beta, -alpha, *self._refresh(board))
            elif (
                depth > 2
                and tried > 3
                and not (in_check or move & _CAPTURE_OR_PROMOTION or board.is_check())
                and -self._node(depth - 2, ply + 1, -alpha - 1, -alpha, -after, other, own) <= alpha
            ):
                value = alpha  # A late quiet move that a shallower search already refutes.
            else:
                value = -self._node(depth - 1, ply + 1, -beta, -alpha, -after, other, own)
            board.pop()
            if value > alpha:
                alpha = value
                if depth > 0:
                    self._best_moves[key] = self._killers[ply] = move
                if value >= beta:
                    break
        return alpha
