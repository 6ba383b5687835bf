"""What a peak search has issued and counted, and which openings that leaves."""

import zlib
from collections import Counter
from collections.abc import Iterable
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

    player: str
    opponent: str
    confirmation: bool
    first_opening: int = 0
    counts: Decisive = field(default_factory=Decisive)
    rounds: set[int] = field(default_factory=set)
    """Those that have been counted."""
    started: int = 0
    next_round: int = 0
    last_fresh: int = -1
    last_counted: int = -1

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
        self.search: dict[Pairing, Series] = {}
        self.confirmations: dict[str, Series] = {}
        self.evidence: dict[Pairing, Decisive] = {}
        """The search's counts, those of withdrawn players included: they still link the others."""
        self.started: Counter[str] = Counter()
        """Each player's search pairs, stored or issued."""
        self.counted: Counter[str] = Counter()
        self.search_started = self.search_counted = 0
        self.repeating: set[Series] = set()
        """The search's series that have stopped bringing new games."""
        self._outstanding: dict[Pair, tuple[int, Series]] = {}
        self._order = InOrder[tuple[Series, PairResult]]()
        self._issued = 0

    @property
    def idle(self) -> bool:
        return not self._outstanding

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

    def series(self, player: str, opponent: str, confirmation: bool = False) -> Series:
        if confirmation:
            return self.confirmations.get(player) or self.confirmations.setdefault(
                player, Series(player, opponent, True)
            )
        if (series := self.search.get((player, opponent))) is None:
            series = self.search[player, opponent] = Series(player, opponent, False)
            self.evidence[player, opponent] = series.counts
            if opponent != self._baseline:
                label = "\n".join(sorted((player, opponent))).encode(errors="replace")
                series.first_opening = zlib.crc32(label) % max(1, min(STAGGER, self._book_size // 4))
        return series

    def issue(self, series: Series) -> Pair:
        number = series.next_round
        while number in series.rounds:
            number += 1
        series.next_round = number + 1
        if series.confirmation:
            opening = self._book_size - 1 - number % self.confirmation_openings
        else:
            opening = (series.first_opening + number) % self.search_openings
        pair = Pair(series.player, series.opponent, number, opening, series.confirmation)
        self._start(series, opening)
        self._outstanding[pair] = self._issued, series
        self._issued += 1
        return pair

    def record(self, result: PairResult) -> None:
        if entry := self._outstanding.pop(result.pair, None):
            self._order.put(entry[0], (entry[1], result))
            self._count_ready()

    def restore(self, results: Iterable[PairResult], rank: dict[str, int]) -> None:
        """Count stored results. `rank` gives the present players' places, the baseline's being the lowest."""
        absent: set[str] = set()
        for result in results:
            player, opponent, number, opening, confirmation = result.pair
            if rank.get(player, len(rank)) < rank.get(opponent, len(rank)):  # the list has been reordered since
                player, opponent = opponent, player
                result = PairResult(result.pair, (WIN - result.points[1], WIN - result.points[0]), result.fresh[::-1])
            if confirmation and opponent != self._baseline:
                continue
            series = self.series(player, opponent, confirmation)
            if number not in series.rounds:
                self._start(series, min(opening, self._book_size - 1))
                self._count(series, result)
                absent.update(name for name in (player, opponent) if name not in rank)
        self.withdraw(absent)

    def withdraw(self, names: set[str]) -> None:
        """Forget these players' series. Their games stay as evidence under names that no newcomer can take."""
        for pairing in [pairing for pairing in self.search if not names.isdisjoint(pairing)]:
            series = self.search.pop(pairing)
            self.search_started -= series.started
            self.search_counted -= len(series.rounds)
            self.repeating.discard(series)
            for name in pairing:
                self.started[name] -= series.started
                self.counted[name] -= len(series.rounds)
        alias = {name: f"{name}\0{self._issued}" for name in names}
        for player, opponent in [pairing for pairing in self.evidence if not names.isdisjoint(pairing)]:
            counts = self.evidence.pop((player, opponent))
            self.evidence.setdefault((alias.get(player, player), alias.get(opponent, opponent)), counts)
        self.confirmations = {
            name: series for name, series in self.confirmations.items() if names.isdisjoint((name, series.opponent))
        }
        for pair in [pair for pair in self._outstanding if not names.isdisjoint(pair[:2])]:
            self._order.put(self._outstanding.pop(pair)[0], None)
        self._count_ready()

    def _count_ready(self) -> None:
        for series, result in self._order.ready():
            if series is self.search.get((series.player, series.opponent)) or series.confirmation:
                self._count(series, result)

    def _start(self, series: Series, opening: int) -> None:
        series.started += 1
        if series.confirmation:
            self._confirmation_start = min(self._confirmation_start, opening)
        else:
            self._search_end = max(self._search_end, opening + 1)
            self.search_started += 1
            self.started[series.player] += 1
            self.started[series.opponent] += 1

    def _count(self, series: Series, result: PairResult) -> None:
        number = result.pair.round
        new = [points for points, fresh in zip(result.points, result.fresh, strict=True) if fresh]
        series.rounds.add(number)
        series.last_counted = max(series.last_counted, number)
        if new:
            series.counts.add(new.count(WIN), new.count(LOSS))
            series.last_fresh = max(series.last_fresh, number)
        if not series.confirmation:
            self.search_counted += 1
            self.counted[series.player] += 1
            self.counted[series.opponent] += 1
            if series.repeats_itself:
                self.repeating.add(series)
            else:
                self.repeating.discard(series)
