"""What a peak search has issued and counted, and which openings that leaves."""

import zlib
from collections import Counter
from collections.abc import Container, Iterable
from dataclasses import dataclass, field

from arena.records import Pair, PairResult
from arena.schedule.order import InOrder
from arena.stats.curve import Decisive, Pairing
from arena.stats.tally import LOSS, WIN

PATIENCE = 8
"""Pairs in a row that bring no new game, after which a pairing's players are taken to be deterministic."""
STAGGER = 250
"""Pairings of two snapshots start at different openings among this many, or the first few would decide the search."""


@dataclass(slots=True, eq=False)
class Series:
    """The pairs of one pairing."""

    names: Pairing
    """In alphabetical order, which holds even when the entrants are reordered between two runs."""
    confirmation: bool
    first_opening: int
    counts: Decisive = field(default_factory=Decisive)
    rounds: set[int] = field(default_factory=set)
    """Those that have been counted."""
    preview: Decisive = field(default_factory=Decisive)
    """The counts together with the results that wait for their turn."""
    ended: int = 0
    started: int = 0
    """Pairs stored or issued."""
    next_round: int = 0
    last_fresh: int = -1
    last_counted: int = -1
    withdrawn: bool = False

    @property
    def repeats_itself(self) -> bool:
        return self.last_counted - self.last_fresh >= PATIENCE


class Ledger:
    """Numbers the pairs, counts their results in the order of issue, and keeps the confirmation's openings apart."""

    def __init__(self, baseline: str, *, rounds: int, book_size: int) -> None:
        self._baseline = baseline
        self._book_size = book_size
        self._reserved = min(rounds, book_size // 2)
        # The search has used no opening from _search_end on, and the confirmations none before _confirmation_start.
        self._search_end, self._confirmation_start = 0, book_size
        self._series: dict[tuple[Pairing, bool], Series] = {}
        self._outstanding: dict[Pair, tuple[int, Series]] = {}
        self._order = InOrder[tuple[Series, PairResult]]()
        self._issued = self._withdrawals = 0
        self.recount(())

    def recount(self, present: Container[str]) -> None:
        """Take the search's totals anew, over the pairings of these players."""
        self.started: Counter[str] = Counter()
        self.in_flight: Counter[str] = Counter()
        self.search_started = self.search_ended = self.search_counted = 0
        self.deterministic: set[str] = set()
        self._repeating: set[Series] = set()
        for series in self._series.values():
            if not series.confirmation and all(name in present for name in series.names):
                self._total(series, series.started, series.ended)
                self._total_counted(series, len(series.rounds))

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

    def confirmations(self, names: Iterable[str]) -> dict[str, Series]:
        """Return the confirmations that have begun for any of these players."""
        found = {name: self._series.get((_sorted(name, self._baseline), True)) for name in names}
        return {name: series for name, series in found.items() if series and series.started}

    def evidence(self) -> list[tuple[Pairing, Decisive]]:
        """Return all that has been counted. The games of absent players still link the others."""
        return [(series.names, series.counts) for series in self._series.values() if series.rounds]

    def preview(self) -> list[tuple[Pairing, Decisive]]:
        """Return the search's results so far, whether or not their turn has come."""
        return [(series.names, series.preview) for series in self._series.values() if not series.confirmation]

    def series(self, one: str, other: str, confirmation: bool = False) -> Series:
        names = _sorted(one, other)
        if (series := self._series.get((names, confirmation))) is None:
            starts = 1 if self._baseline in names else max(1, min(STAGGER, self._book_size // 4))
            first_opening = zlib.crc32(ascii(names).encode()) % starts
            series = self._series[names, confirmation] = Series(names, confirmation, first_opening)
        return series

    def issue(self, player: str, opponent: str, confirmation: bool = False) -> Pair:
        series = self.series(player, opponent, confirmation)
        number = series.next_round
        while number in series.rounds:
            number += 1
        series.next_round = number + 1
        if confirmation:
            opening = self._book_size - 1 - number % self.confirmation_openings
        else:
            opening = (series.first_opening + number) % self.search_openings
            self._total(series, started=1, ended=0)
        self._start(series, opening)
        pair = Pair(player, opponent, number, opening, confirmation)
        self._outstanding[pair] = self._issued, series
        self._issued += 1
        return pair

    def record(self, result: PairResult) -> None:
        if entry := self._outstanding.pop(result.pair, None):
            number, series = entry
            _end(series, result)
            if not series.confirmation:
                self._total(series, started=0, ended=1)
            self._order.put(number, (series, result))
            self._count_ready()

    def restore(self, results: Iterable[PairResult]) -> None:
        """Count stored results. The totals are then out of date until `recount`."""
        for result in results:
            pair = result.pair
            series = self.series(pair.player, pair.opponent, pair.confirmation)
            if pair.round not in series.rounds:
                self._start(series, min(pair.opening, self._book_size - 1))
                _end(series, result)
                _count(series, result)

    def withdraw(self, name: str) -> None:
        """Move a player's games to a name that no newcomer can take. The totals are out of date until `recount`."""
        self._withdrawals += 1
        alias = f"{name}\0{self._withdrawals}"
        for key in [key for key in self._series if name in key[0]]:
            series = self._series.pop(key)
            one, other = series.names
            series.names, series.withdrawn = (alias, other) if one == name else (one, alias), True
            self._series[series.names, series.confirmation] = series
        for pair in [pair for pair, (_, series) in self._outstanding.items() if series.withdrawn]:
            self._order.put(self._outstanding.pop(pair)[0], None)
        self._count_ready()

    def _start(self, series: Series, opening: int) -> None:
        series.started += 1
        if series.confirmation:
            self._confirmation_start = min(self._confirmation_start, opening)
        else:
            self._search_end = max(self._search_end, opening + 1)

    def _count_ready(self) -> None:
        for series, result in self._order.ready():
            _count(series, result)
            if not (series.confirmation or series.withdrawn):
                self._total_counted(series, 1)

    def _total(self, series: Series, started: int, ended: int) -> None:
        self.search_started += started
        self.search_ended += ended
        for name in series.names:
            self.started[name] += started
            self.in_flight[name] += started - ended

    def _total_counted(self, series: Series, pairs: int) -> None:
        self.search_counted += pairs
        if series.repeats_itself != (series in self._repeating):
            self._repeating ^= {series}
            self.deterministic = {name for repeating in self._repeating for name in repeating.names}


def _sorted(one: str, other: str) -> Pairing:
    return (one, other) if one < other else (other, one)


def _add(counts: Decisive, result: PairResult) -> None:
    pair, points, fresh, _ = result
    new = points if all(fresh) else [point for point, is_new in zip(points, fresh, strict=True) if is_new]
    if pair.player < pair.opponent:
        counts.add(new.count(WIN), new.count(LOSS))
    else:
        counts.add(new.count(LOSS), new.count(WIN))


def _end(series: Series, result: PairResult) -> None:
    series.ended += 1
    _add(series.preview, result)


def _count(series: Series, result: PairResult) -> None:
    number = result.pair.round
    _add(series.counts, result)
    series.rounds.add(number)
    series.last_counted = max(series.last_counted, number)
    if any(result.fresh):
        series.last_fresh = max(series.last_fresh, number)
