"""What is played, and what came of it: the values that every layer shares."""

import struct
from collections.abc import Iterator
from dataclasses import dataclass
from enum import IntEnum, StrEnum
from pathlib import Path
from typing import NamedTuple

DEFAULT_RUN = Path("results/engines")
"""The folder that a command reads when none is named."""


class Side(IntEnum):
    """A colour, numbered as cshogi numbers it. Black is sente."""

    BLACK = 0
    WHITE = 1

    @property
    def other(self) -> "Side":
        return Side(1 - self)


class Reason(StrEnum):
    """Why a game ended. The store keeps the position in this list, so new members go last."""

    CHECKMATE = "checkmate"
    NO_LEGAL_MOVE = "no-legal-move"
    RESIGN = "resign"
    REPETITION = "repetition"
    PERPETUAL_CHECK = "perpetual-check"
    DECLARATION = "declaration"
    FALSE_DECLARATION = "false-declaration"
    TRY = "try"
    ILLEGAL_MOVE = "illegal-move"
    MAX_PLIES = "max-plies"
    TIME = "time"
    CRASH = "crash"
    HANG = "hang"
    ADJUDICATION = "adjudication"


FAULTS = (Reason.ILLEGAL_MOVE, Reason.FALSE_DECLARATION, Reason.TIME, Reason.CRASH, Reason.HANG)
"""The losses that reports count apart."""


class Ending(NamedTuple):
    winner: Side | None
    reason: Reason


MATE = 1_000_000_000
"""Mate in n plies scores MATE - n, and being mated in n scores n - MATE. A mate of unknown length has n = 0."""
MATE_THRESHOLD = MATE - 100_000
"""A score at least this far from zero is a mate."""
NO_SCORE = -(2**31)
SEARCH_LAYOUT = struct.Struct("<fiHQ")


class Search(NamedTuple):
    """One answer to `go`. The score is from the mover's side, or NO_SCORE; an unreported count is 0."""

    ms: float
    score: int
    depth: int
    nodes: int


class Effort(NamedTuple):
    """One side's totals over a game."""

    searches: int = 0
    ms: float = 0
    given_ms: float = 0
    """All the time that its clock offered; 0 under a node or depth limit."""
    nodes: int = 0
    overruns: int = 0
    """Moves that took longer than the clock allowed, whether or not they passed the margin."""
    worst_overrun_ms: float = 0


class Audit(NamedTuple):
    """An adjudication that was withheld so that the game could be played out."""

    winner: Side | None
    later_ms: float
    """Search time spent after the call."""


@dataclass(frozen=True)
class Game:
    black: str
    white: str
    position: str
    """The opening as a USI position, without the word `position`."""
    moves: str
    """The legal moves played after the opening, in USI notation, separated by spaces."""
    winner: Side | None
    reason: Reason
    packed_searches: bytes = b""
    """A SEARCH_LAYOUT record for each move, and one more when a last search gave no legal move."""
    efforts: tuple[Effort, Effort] = (Effort(), Effort())
    """Black's, then White's."""
    detail: str = ""
    """After a fault: what happened, and the last protocol lines."""
    audit: Audit | None = None

    @property
    def plies(self) -> int:
        return self.moves.count(" ") + 1 if self.moves else 0

    def loser_and_winner(self) -> tuple[str, str]:
        """For a draw, the order means nothing."""
        return (self.white, self.black) if self.winner is Side.BLACK else (self.black, self.white)

    def searches(self) -> Iterator[Search]:
        return map(Search._make, SEARCH_LAYOUT.iter_unpack(self.packed_searches))


class PlayerState(StrEnum):
    """Where a player stood in a run's latest command."""

    PLAYING = "playing"
    DISABLED = "disabled"
    """It failed its check, or kept failing in games."""
    DELETED = "deleted"
    """Its snapshot is gone from the disk. Its games still count."""
    ABSENT = "absent"
    """It was not asked for, or another player has taken its name."""


class Override(NamedTuple):
    """How one side of a pair plays, where that differs from what the config asks for."""

    limit: str = ""
    """A time token, as for the short games of a peak search."""
    options: tuple[tuple[str, str], ...] = ()
    """USI options and their values, as for the games of a tune."""


AS_CONFIGURED = (Override(), Override())


class Pair(NamedTuple):
    """The unit of work: one opening, played with both colours."""

    player: str
    opponent: str
    round: int
    """Counts from 0 within the pairing. A pairing is two players at two limits; a confirmation is one of its own."""
    opening: int
    """An index into the shuffled book."""
    confirmation: bool = False
    overrides: tuple[Override, Override] = AS_CONFIGURED
    """The player's, then the opponent's."""


class PairResult(NamedTuple):
    pair: Pair
    points: tuple[int, int]
    """The player's half points (0 loss, 1 draw, 2 win), as Black and then as White."""
    fresh: tuple[bool, bool] = (True, True)
    """False for a game that repeats an earlier one of the same two players, and so is no new evidence."""
    cost_s: float = 0
    """The slot time that both games took, without loading engines; 0 when unknown."""
