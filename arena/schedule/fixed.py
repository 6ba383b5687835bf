"""The schedules that play a fixed number of games in each pairing."""

import heapq
from abc import ABC, abstractmethod
from collections import defaultdict
from collections.abc import Collection, Iterable
from dataclasses import dataclass, field

from arena.records import AS_CONFIGURED, Pair, PairResult
from arena.schedule.protocol import Entrant

LEAD_PAIRS = 8
LEAD_SHARE = 0.25
"""To spare a load, a pairing may lead the one furthest behind by LEAD_PAIRS plus this share of that one's pairs."""


@dataclass(slots=True, eq=False)
class _Pairing:
    player: str
    opponent: str
    stored: set[int] = field(default_factory=set)
    outstanding: set[int] = field(default_factory=set)
    next_round: int = 0
    started: int = 0
    """Pairs stored or issued."""


class _FixedSchedule(ABC):
    """Plays `games` games in each pairing. Round r of every pairing uses opening r, wrapping round the book."""

    hold = False

    def __init__(self, entrants: Iterable[Entrant], *opponents: str, games: int, book_size: int) -> None:
        """`opponents` are the baseline, or the members of a pool. They are among the entrants."""
        self._pool = opponents
        self._rounds = (games + 1) // 2
        self._book_size = book_size
        self._rivals: dict[str, dict[str, _Pairing]] = {}
        self._pairings: list[_Pairing] = []
        # A heap of (started, index in _pairings). A count may be out of date; it is corrected on reaching the top.
        self._queue: list[tuple[int, int]] = []
        self._unclaimed: defaultdict[tuple[str, str], list[int]] = defaultdict(list)
        self._left = 0
        for entrant in entrants:
            self.add(entrant)

    @abstractmethod
    def _opponents(self, name: str) -> Iterable[str]:
        """Return those of the present players whom a newcomer plays."""

    def restore(self, results: Iterable[PairResult]) -> None:
        for pair, *_ in results:
            if pair.round < self._rounds and not pair.confirmation and pair.overrides == AS_CONFIGURED:
                self._unclaimed[pair.player, pair.opponent].append(pair.round)
        for pairing in self._pairings:
            self._claim_stored(pairing)

    def next_pair(self, loaded: Collection[str] = ()) -> Pair | None:
        pairing = self._furthest_behind()
        if pairing is None:
            return None
        if loaded and not (pairing.player in loaded and pairing.opponent in loaded):
            pairing = self._without_loading(pairing, loaded) or self._with_one_load(pairing, loaded)
        number = pairing.next_round
        while number in pairing.stored:
            number += 1
        pairing.next_round = number + 1
        pairing.started += 1
        pairing.outstanding.add(number)
        return Pair(pairing.player, pairing.opponent, number, number % self._book_size)

    def record(self, result: PairResult) -> None:
        pair = result.pair
        pairing = self._rivals.get(pair.player, {}).get(pair.opponent)
        if pairing and pair.round in pairing.outstanding:
            pairing.outstanding.remove(pair.round)
            self._left -= 1

    def add(self, entrant: Entrant) -> None:
        name = entrant.name
        if name in self._rivals:
            return
        rivals = {}
        for other in self._opponents(name):
            pairing = _Pairing(other, name) if name in self._pool else _Pairing(name, other)
            rivals[other] = self._rivals[other][name] = pairing
            heapq.heappush(self._queue, (0, len(self._pairings)))
            self._pairings.append(pairing)
            self._left += self._rounds
            self._claim_stored(pairing)
        self._rivals[name] = rivals

    def remove(self, name: str) -> None:
        for other, pairing in self._rivals.pop(name, {}).items():
            del self._rivals[other][name]
            self._left -= self._rounds - pairing.started + len(pairing.outstanding)
            pairing.started = self._rounds  # which drops it from the queue

    retire = remove

    @property
    def finished(self) -> bool:
        return self._left == 0

    def pairings(self) -> list[tuple[str, str]]:
        return [
            (pairing.player, pairing.opponent)
            for pairing in self._pairings
            if self._rivals.get(pairing.player, {}).get(pairing.opponent) is pairing
        ]

    def pairs_left(self) -> int:
        return self._left

    def verdict(self) -> None:
        return None

    def _claim_stored(self, pairing: _Pairing) -> None:
        # Reordering the engines between two runs turns a pairing round, and its games still count.
        sides = pairing.player, pairing.opponent
        if stored := {*self._unclaimed.pop(sides, ()), *self._unclaimed.pop(sides[::-1], ())}:
            pairing.stored = stored
            pairing.started = len(stored)
            self._left -= len(stored)

    def _furthest_behind(self) -> _Pairing | None:
        while self._queue:
            started, index = self._queue[0]
            pairing = self._pairings[index]
            if pairing.started >= self._rounds:
                heapq.heappop(self._queue)
            elif pairing.started > started:
                heapq.heapreplace(self._queue, (pairing.started, index))
            else:
                return pairing
        return None

    def _without_loading(self, last: _Pairing, loaded: Collection[str]) -> _Pairing | None:
        """Return the least advanced pairing of two loaded players, unless it is too far ahead of `last`."""
        best = None
        limit = min(self._rounds, last.started * (1 + LEAD_SHARE) + LEAD_PAIRS)
        for name in loaded:
            rivals = self._rivals.get(name, {})
            for other in rivals if len(rivals) < len(loaded) else loaded:
                pairing = rivals.get(other)
                if pairing and pairing.started < limit and other in loaded:
                    best, limit = pairing, pairing.started
        return best

    def _with_one_load(self, last: _Pairing, loaded: Collection[str]) -> _Pairing:
        """Return a pairing as far behind as `last`, with one player loaded if there is such."""
        if last.player not in loaded and last.opponent not in loaded:
            for name in loaded:
                for pairing in self._rivals.get(name, {}).values():
                    if pairing.started == last.started:
                        return pairing
        return last


class Gauntlet(_FixedSchedule):
    """Every player against the baseline, or against each member of a pool."""

    def _opponents(self, name: str) -> Iterable[str]:
        if name in self._pool:
            return [other for other in self._rivals if other not in self._pool]
        return [other for other in self._pool if other in self._rivals]


class RoundRobin(_FixedSchedule):
    """Every player against every other."""

    def _opponents(self, name: str) -> Iterable[str]:
        return self._rivals
