"""What a peak search has issued and counted, and which openings that leaves."""

import zlib
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field

from arena.records import AS_CONFIGURED, Override, Pair, PairResult
from arena.schedule.order import InOrder
from arena.stats.tally import WIN, Tally

CONFIRMATION = -1
"""Stands in place of a rung's number."""
PATIENCE = 8
"""Pairs in a row that bring no new game, after which a pairing's players are taken to be deterministic."""
STAGGER = 250
"""Pairings of two snapshots start at different openings among this many, or the first few would decide the search."""


@dataclass(slots=True, eq=False)
class Pairing:
    """The pairs of two players on one rung, or in a confirmation."""

    names: tuple[str, str]
    """In alphabetical order, which holds even when the entrants are reordered between two runs."""
    rung: int
    first_opening: int
    counted: Tally = field(default_factory=Tally)
    """The results whose turn has come."""
    ended: Tally = field(default_factory=Tally)
    """Those, together with the results that wait for their turn."""
    started: int = 0
    """Pairs stored or issued."""
    stored_rounds: set[int] = field(default_factory=set)
    next_round: int = 0
    last_new: int = -1
    """The latest round that brought a new game."""
    repeats_itself: bool = False


class Ledger:
    """Numbers the pairs, counts each rung in the order of issue, and keeps the confirmation's openings apart."""

    def __init__(self, opponents: tuple[str, ...], *, rounds: int, book_size: int) -> None:
        self._opponents, self._book_size = opponents, book_size
        self._reserved = min(rounds, book_size // 2)
        # The search has used no opening from _search_end on, and the confirmations none before _confirmation_start.
        self._search_end, self._confirmation_start = 0, book_size
        self._pairings: dict[tuple[tuple[str, str], int], Pairing] = {}
        self._outstanding: dict[Pair, tuple[int, Pairing]] = {}
        self._orders = defaultdict[int, InOrder[tuple[Pairing, PairResult]]](InOrder)
        self._issued = defaultdict[int, int](int)
        self.in_flight = defaultdict[int, int](int)
        """By rung."""
        self.deterministic: set[tuple[str, int]] = set()
        """The players that have repeated themselves, each with the rung on which it did."""

    def __iter__(self) -> Iterator[Pairing]:
        """Yield the pairings that have begun. Those of absent players still link the others."""
        return (pairing for pairing in self._pairings.values() if pairing.started)

    @property
    def searching(self) -> bool:
        """Whether any pair of the search is in flight."""
        return len(self._outstanding) > self.in_flight.get(CONFIRMATION, 0)

    @property
    def search_openings(self) -> int:
        """How many openings, from the front of the book, the search may use."""
        return max(self._search_end, min(self._book_size - self._reserved, self._confirmation_start), 1)

    @property
    def confirmation_is_apart(self) -> bool:
        """Whether enough openings are unused. A gauntlet played earlier may have taken nearly all."""
        return self._book_size - self._search_end >= max(1, self._reserved // 10)

    @property
    def confirmation_openings(self) -> int:
        """How many openings, from the back of the book, a confirmation may use."""
        return self._book_size - (self._search_end if self.confirmation_is_apart else 0)

    def find(self, one: str, other: str, rung: int) -> Pairing:
        """Return the pairing, or an empty one that `issue` would enter."""
        names = (one, other) if one < other else (other, one)
        if pairing := self._pairings.get((names, rung)):
            return pairing
        staggered = not any(name in self._opponents for name in names)
        starts = max(1, min(STAGGER, self._book_size // 4)) if staggered else 1
        return Pairing(names, rung, zlib.crc32(ascii(names).encode()) % starts)

    def is_open(self, pairing: Pairing) -> bool:
        """Whether it may still bring a new game."""
        if pairing.rung == CONFIRMATION:
            return not pairing.repeats_itself or pairing.started < self.confirmation_openings
        repeats = self.deterministic and all((name, pairing.rung) in self.deterministic for name in pairing.names)
        return not repeats or pairing.started < self.search_openings

    def issue(
        self, player: str, opponent: str, rung: int, overrides: tuple[Override, Override] = AS_CONFIGURED
    ) -> Pair:
        pairing = self.find(player, opponent, rung)
        number = pairing.next_round
        while number in pairing.stored_rounds:
            number += 1
        pairing.next_round = number + 1
        if rung == CONFIRMATION:
            turn = number * len(self._opponents) + self._opponents.index(opponent)
            opening = self._book_size - 1 - turn % self.confirmation_openings
        else:
            opening = (pairing.first_opening + number) % self.search_openings
        self._start(pairing, opening)
        pair = Pair(player, opponent, number, opening, rung == CONFIRMATION, overrides)
        self._outstanding[pair] = self._issued[rung], pairing
        self._issued[rung] += 1
        self.in_flight[rung] += 1
        return pair

    def record(self, result: PairResult) -> int | None:
        """Take a result and return its rung, or None when its pair is not outstanding."""
        if not (entry := self._outstanding.get(result.pair)):
            return None
        pairing = entry[1]
        _add(pairing.ended, result)
        self._settle(result.pair, (pairing, result))
        return pairing.rung

    def restore(self, result: PairResult, rung: int | None) -> None:
        """Count a stored result. One of no rung only takes its opening from the confirmation."""
        pair = result.pair
        opening = min(pair.opening, self._book_size - 1)
        if rung is None:
            self._search_end = max(self._search_end, opening + 1)
            return
        pairing = self.find(pair.player, pair.opponent, rung)
        self._start(pairing, opening)
        pairing.stored_rounds.add(pair.round)
        _add(pairing.ended, result)
        _add(pairing.counted, result)
        if any(result.fresh):
            pairing.last_new = max(pairing.last_new, pair.round)

    def end_restoring(self) -> None:
        for pairing in self:
            self._look_for_repeats(pairing, max(pairing.stored_rounds, default=0))

    def cancel(self, name: str) -> None:
        """Give up a player's outstanding pairs."""
        for pair in [pair for pair in self._outstanding if name in pair[:2]]:
            self._outstanding[pair][1].started -= 1
            self._settle(pair, None)

    def withdraw(self, name: str) -> None:
        """Also move its games to a name that no newcomer can take."""
        self.cancel(name)
        taken = {other for pairing in self for other in pairing.names}
        alias = name + "\0"
        while alias in taken:
            alias += "\0"
        for key in [key for key in self._pairings if name in key[0]]:
            pairing = self._pairings.pop(key)
            one, other = pairing.names
            pairing.names = (alias, other) if one == name else (one, alias)
            self._pairings[pairing.names, pairing.rung] = pairing
        self.deterministic = {entry for entry in self.deterministic if entry[0] != name}

    def _start(self, pairing: Pairing, opening: int) -> None:
        if not pairing.started:
            self._pairings[pairing.names, pairing.rung] = pairing
        pairing.started += 1
        if pairing.rung == CONFIRMATION:
            self._confirmation_start = min(self._confirmation_start, opening)
        elif opening >= self._search_end:
            self._search_end = opening + 1

    def _settle(self, pair: Pair, outcome: tuple[Pairing, PairResult] | None) -> None:
        number, pairing = self._outstanding.pop(pair)
        self.in_flight[pairing.rung] -= 1
        order = self._orders[pairing.rung]
        order.put(number, outcome)
        for pairing, result in order.ready():
            _add(pairing.counted, result)
            if any(result.fresh):
                pairing.last_new = max(pairing.last_new, result.pair.round)
                pairing.repeats_itself = False
            else:
                self._look_for_repeats(pairing, result.pair.round)

    def _look_for_repeats(self, pairing: Pairing, latest: int) -> None:
        if latest - pairing.last_new >= PATIENCE:
            pairing.repeats_itself = True
            self.deterministic.update((name, pairing.rung) for name in pairing.names)


def _add(tally: Tally, result: PairResult) -> None:
    pair, points, fresh, _ = result
    if pair.player < pair.opponent:
        tally.add(points, fresh)
    else:
        tally.add((WIN - points[1], WIN - points[0]), (fresh[1], fresh[0]))
