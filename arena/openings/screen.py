"""Replays thousands of openings at once, a ply at a time, so that a million are checked in seconds.

This finds whether an opening is bad; `check_opening` says why.
"""

from collections.abc import Sequence

import cshogi
import numpy as np

from arena.openings import mailbox as box
from arena.openings.check import MOST_PLIES, Opening
from arena.openings.mailbox import CELLS, FIRST, KING, PAWN, WALL, WHITE, Array, require
from arena.shogi.referee import Referee
from arena.shogi.sfen import FULL_SET, MOVE_NUMBER, square_name

_CELL_OF = np.zeros(1 << 16, np.uint8)
"""By the two bytes that name a square, or a drop such as `P*`."""
for _name, _cell in [
    *((square_name(9 - column, row + 1), FIRST + 10 * row + column) for row in range(9) for column in range(9)),
    *((f"{letter}*", box.CODES[letter]) for letter in FULL_SET),
]:
    _CELL_OF[int.from_bytes(_name.encode(), "little")] = _cell


def screen(openings: Sequence[Opening]) -> Array:
    """Return a 64-bit key for each final position: board, hands and side to move.

    Raise ValueError if `check_opening` would refuse any of the openings.
    """
    lengths = np.array([opening.plies for opening in openings])
    longest = int(lengths.max())
    require(longest <= MOST_PLIES)
    origins, targets, promotions = _read_moves(openings, int(lengths.sum()))
    # Longest first, so that the boards still in play are always a slice.
    order = np.argsort(-lengths, kind="stable")
    first_moves, lengths = (np.cumsum(lengths) - lengths)[order], lengths[order]
    boards = _Boards([openings[index].start for index in order.tolist()])
    history = np.tile(np.arange(longest + 1, dtype=np.int64), (len(openings), 1))
    history[:, 0] = boards.keys
    for ply in range(longest):
        moves = first_moves[lengths > ply] + ply
        boards.play(origins.take(moves), targets.take(moves), promotions.take(moves))
        history[: len(moves), ply + 1] = boards.keys[: len(moves)]
    history.sort()
    require(history[:, 3:] != history[:, :-3])
    require(all(_goes_on(openings[index]) for index in order[~boards.can_surely_move()]))
    keys: Array = np.empty_like(boards.keys)
    keys[order] = boards.keys
    return keys


def _goes_on(opening: Opening) -> bool:
    """Ask the referee about the last move, which alone can have been a mate or an illegal pawn-drop mate."""
    earlier, _, last = opening.moves.rpartition(" ")
    referee = Referee(opening._replace(moves=earlier).position)
    return not (referee.play(last) if last else referee.board.is_game_over())


def _read_moves(openings: Sequence[Opening], count: int) -> tuple[Array, Array, Array]:
    # Without the space after a `+`, every move is five bytes.
    text = "".join([f"{opening.moves} " for opening in openings if opening.moves]).replace("+ ", "+").encode("ascii")
    require(len(text) == 5 * count)
    moves = np.frombuffer(text, np.dtype([("origin", "<u2"), ("target", "<u2"), ("end", "u1")]))
    origins, targets = (_CELL_OF.take(moves[end].astype(np.uint16)) for end in ("origin", "target"))
    promotions = moves["end"] == ord("+")
    require((origins > 0) & (targets >= FIRST) & (promotions | (moves["end"] == ord(" "))))
    return origins.astype(np.intp), targets.astype(np.intp), promotions


class _Boards:
    """Positions in flat arrays, a run of entries for each board."""

    def __init__(self, starts: list[str]) -> None:
        numbers: dict[str, int] = {}
        which = np.array([numbers.setdefault(start, len(numbers)) for start in starts])
        fields = [(cshogi.STARTING_SFEN if start == "startpos" else start).split(" ") for start in numbers]
        boards, turns, held, move_numbers = zip(*fields, strict=True)
        require(set(turns) <= {"b", "w"} and all(map(MOVE_NUMBER.fullmatch, set(move_numbers))))
        rows = box.read_boards(list(boards))
        hands = np.frombuffer(b"".join(map(box.hand_counts, held)), np.uint8).reshape(-1, 32)
        _require_possible(rows, hands)
        sides = (np.frombuffer("".join(turns).encode(), np.uint8) == ord("w")).astype(np.intp)
        keys = box.CELL_KEYS.take(box.cell_indices(rows)).sum(axis=1) + hands @ box.HAND_KEYS + sides * box.TURN_KEY
        kings = np.stack([(rows == king).argmax(axis=1) for king in (KING, WHITE + KING)], axis=1)

        self.keys: Array = keys[which]
        self._cells, self._hands, self._kings = rows[which].ravel(), hands[which].ravel(), kings[which].ravel()
        self._sides: Array = sides[which]
        self._all = np.arange(len(starts))
        self._last_move: list[Array] = []
        require(~self._in_check(self._all, 1 - self._sides))

    def play(self, origins: Array, targets: Array, promotions: Array) -> None:
        """Make a move on each of the first boards. Raise ValueError if any is illegal."""
        cells, count = self._cells, len(origins)
        boards, sides = self._all[:count], self._sides[:count]
        base, colours = boards * CELLS, sides * WHITE
        drops = np.flatnonzero(origins < FIRST)
        pieces, taken = cells.take(base + origins).astype(np.intp), cells.take(base + targets).astype(np.intp)
        pieces[drops] = origins[drops] + colours[drops]
        ways = box.WAYS.take((pieces * CELLS + origins) * CELLS + targets)
        require(ways & (box.PLAIN + promotions.view(np.uint8)))
        require((pieces & WHITE == colours) & ((taken == 0) | (taken & WHITE != colours)))
        self._take_from_hand(drops, pieces[drops], targets[drops])

        placed = pieces + promotions * box.PROMOTED
        keys = box.CELL_KEYS.take(placed * CELLS + targets) - box.CELL_KEYS.take(taken * CELLS + targets)
        lifted = box.CELL_KEYS.take(origins) - box.CELL_KEYS.take(pieces * CELLS + origins)
        lifted[drops] = -box.HAND_KEYS[pieces[drops]]
        captures = np.flatnonzero(taken != 0)
        won = taken[captures] % box.PROMOTED + colours[captures]
        keys[captures] += box.HAND_KEYS[won]
        self.keys[:count] += keys + lifted + (1 - 2 * sides) * box.TURN_KEY
        self._hands[32 * captures + won] += 1
        cells[base + origins] = (origins < FIRST) * np.uint8(WALL)
        cells[base + targets] = placed

        far = np.flatnonzero(ways >= box.FAR)
        steps = box.STEP_TOWARDS.take(origins[far] * CELLS + targets[far])
        require(box.first_piece(cells, base[far] + origins[far], steps) == base[far] + targets[far])
        self._require_safe_kings(pieces, origins, targets)
        self._sides[:count] ^= 1

    def _take_from_hand(self, boards: Array, pieces: Array, targets: Array) -> None:
        require((self._hands[32 * boards + pieces] > 0) & (self._cells[CELLS * boards + targets] == 0))
        self._hands[32 * boards + pieces] -= 1
        pawns = pieces % WHITE == PAWN
        require(self._cells[CELLS * boards[pawns, None] + box.FILE_OF[targets[pawns]]] != pieces[pawns, None])

    def _require_safe_kings(self, pieces: Array, origins: Array, targets: Array) -> None:
        """A king that stood still can be attacked only through a cell that this move or the last one changed."""
        count = len(pieces)
        boards, sides = self._all[:count], self._sides[:count]
        moved = np.flatnonzero(pieces & (WHITE - 1) == KING)
        self._kings[2 * moved + sides[moved]] = targets[moved]
        unknown = moved if self._last_move else boards
        require(~self._in_check(unknown, sides[unknown]))
        kings = CELLS * self._kings.take(2 * boards + sides)
        steps = np.concatenate([box.STEP_TOWARDS.take(kings + cell[:count]) for cell in [origins, *self._last_move]])
        aligned = np.flatnonzero(steps != 0)
        lines = aligned % count
        require(~self._attacked(lines, sides.take(lines), steps.take(aligned)))
        self._last_move = [origins, targets]

    def _attacked(self, boards: Array, sides: Array, steps: Array) -> Array:
        """Return whether each side's king is attacked from the direction of its step."""
        base, kings = boards * CELLS, self._kings.take(2 * boards + sides)
        met = box.first_piece(self._cells, base + kings, steps)
        pieces = self._cells.take(met).astype(np.intp)
        attacked: Array = (box.WAYS.take((pieces * CELLS + met - base) * CELLS + kings) != 0) & (pieces >> 4 != sides)
        return attacked

    def _in_check(self, boards: Array, sides: Array) -> Array:
        rays = len(box.STEPS)
        attacked = self._attacked(np.tile(boards, rays), np.tile(sides, rays), box.STEPS.repeat(len(boards)))
        return np.asarray(attacked.reshape(rays, -1).any(axis=0))

    def can_surely_move(self) -> Array:
        """Return where the side to move is out of check, and has a free pawn or any other piece in hand."""
        sides = self._sides
        pawns = np.flatnonzero(self._cells.reshape(-1, CELLS) == (PAWN + WHITE * sides).astype(np.uint8)[:, None])
        boards, cells = np.divmod(pawns, CELLS)
        owners = sides.take(boards)
        ahead = self._cells.take(pawns + 20 * owners - 10)
        unpinned = box.STEP_TOWARDS.take(self._kings.take(2 * boards + owners) * CELLS + cells) % 10 == 0
        found = self._hands.reshape(-1, 2, WHITE)[self._all, sides, box.LANCE : KING].any(axis=1)
        found[boards[unpinned & ((ahead == 0) | (ahead >> 4 != owners))]] = True
        return np.asarray(found & ~self._in_check(self._all, sides))


def _require_possible(rows: Array, hands: Array) -> None:
    """Require a king a side, no more pieces than a set has, and no two pawns of a side on a file."""
    count = len(rows)
    pieces = np.bincount((rows + 32 * np.arange(count)[:, None]).ravel(), minlength=32 * count).reshape(count, 32)
    require(pieces[:, [KING, WHITE + KING]] == 1)
    pieces[:, WALL] = 0
    require((pieces + hands).reshape(count, 4, 8).sum(axis=1)[:, 1:] <= list(FULL_SET.values()))
    ranks = np.ascontiguousarray(rows[:, FIRST : FIRST + 90].T).reshape(9, -1)
    for pawn in (PAWN, WHITE + PAWN):
        require((ranks == pawn).sum(axis=0, dtype=np.uint8) <= 1)
