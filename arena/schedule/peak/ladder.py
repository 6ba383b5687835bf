"""The limits at which a peak search plays, and what a pair costs at each."""

import math
from collections.abc import Callable, Mapping, Sequence
from functools import cache
from itertools import pairwise
from typing import NamedTuple

from arena.config.time_control import parse_limit
from arena.errors import InputError
from arena.records import AS_CONFIGURED, Override, Pair
from arena.schedule.protocol import Entrant

LARGEST_SHARE = 0.5
"""A rung whose games cost more than this share of the rung above saves too little, and is dropped."""
TIMED_PAIRS = 4
"""A short rung's measured cost counts from this many pairs on."""
SAME_RUNG = 4
"""Stored games count for the nearest rung within this factor, since limits follow speeds that are measured anew."""


class Rung(NamedTuple):
    """A limit below the asked one."""

    limit: str
    share: float
    """The part of a full-length game's cost that a game is expected to take, until that has been measured."""
    limit_of: Callable[[Entrant], str] | None = None
    """Each player's own limit, where one limit for all would be unfair."""


class Ladder:
    """Numbers the rungs from 0, which is the asked limit, and measures their cost."""

    def __init__(self, rungs: Sequence[Rung]) -> None:
        self.rungs = [Rung("", 1), *rungs]
        if not all(longer.share > shorter.share > 0 for longer, shorter in pairwise(self.rungs)):
            raise InputError("List the rungs from the longest to the shortest, with shares between 0 and 1.")
        self._seconds = [0.0] * len(self.rungs)
        self._timed = [0] * len(self.rungs)

    def overrides(self, player: Entrant, opponent: Entrant, rung: int) -> tuple[Override, Override]:
        return (Override(self._limit(player, rung)), Override(self._limit(opponent, rung))) if rung else AS_CONFIGURED

    def rung_of(self, pair: Pair, entrants: Mapping[str, Entrant]) -> int | None:
        """Return the rung of a stored pair, or None when it was played in a way that this search does not use."""
        if pair.overrides == AS_CONFIGURED:
            return 0
        if not (stored := pair.overrides[0].limit):
            return None
        player = entrants.get(pair.player) or Entrant(pair.player)
        gaps = {rung: _log_ratio(stored, self._limit(player, rung)) for rung in range(1, len(self.rungs))}
        return min((rung for rung in gaps if gaps[rung] < math.log(SAME_RUNG)), key=gaps.__getitem__, default=None)

    def measure(self, rung: int, seconds: float) -> None:
        if seconds > 0:
            self._seconds[rung] += seconds
            self._timed[rung] += 1

    def seconds(self, rung: int) -> float | None:
        """Return the mean slot time of a pair, if any was timed."""
        return self._seconds[rung] / self._timed[rung] if self._timed[rung] else None

    def costs(self) -> list[float]:
        """Return what a pair costs on each rung, in full-length pairs."""
        full = self.seconds(0)
        return [
            self._seconds[number] / timed / full if full and timed >= TIMED_PAIRS else rung.share
            for number, (rung, timed) in enumerate(zip(self.rungs, self._timed, strict=True))
        ]

    def in_use(self) -> list[int]:
        """Return the rungs that have not been dropped."""
        kept, above = [0], 1.0
        for rung, cost in enumerate(self.costs()[1:], 1):
            if cost <= LARGEST_SHARE * above:
                kept.append(rung)
                # An expected cost is too hopeful to condemn the rung below.
                above = cost if self._timed[rung] >= TIMED_PAIRS else above
        return kept

    def _limit(self, entrant: Entrant, rung: int) -> str:
        limit, _, limit_of = self.rungs[rung]
        return limit_of(entrant) if limit_of else limit


@cache
def _log_ratio(one: str, other: str) -> float:
    """Return how far apart two limits are in their most different part, which is infinite for two kinds."""
    sizes = [
        (
            limit.nodes,
            limit.main_ms,
            limit.byoyomi_ms,
            limit.increment_ms,
            limit.rtime_ms,
            limit.depth and 2**limit.depth,
        )
        for limit in map(parse_limit, (one, other))
    ]
    return max(abs(math.log(a) - math.log(b)) if a and b else math.inf for a, b in zip(*sizes, strict=True) if a or b)
