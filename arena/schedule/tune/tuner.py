"""The schedule of a tune: pairs that try values, and then fresh pairs of the tuned values against the start."""

import math
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Literal, TypedDict

import numpy as np

from arena.config.tune import Parameter
from arena.records import Override, Pair, PairResult
from arena.schedule.order import InOrder
from arena.schedule.protocol import Entrant
from arena.schedule.tune.model import Indices, Model
from arena.stats.tally import Tally

CONFIRMATION_SHARE = 0.2
MAX_CONFIRMATION_PAIRS = 10_000
REFIT_GROWTH = 0.05
"""The model is fitted again when the pairs have grown by this share."""
MAX_BATCH = 20_000
"""The most pairs times options that are counted at once, which bounds the longest pause."""
VISIBLE = 6
"""An effect of this many standard errors is nearly always seen."""
PATH_POINTS = 40


class OptionVerdict(TypedDict):
    """What a tune found about one option."""

    start: float
    min: float
    max: float
    low: float
    high: float
    """The 95% interval of its best value."""
    gain: float
    """The Elo that the model expects from its change."""
    matters: bool
    """Whether the games showed that it has an effect."""
    path: list[float]
    path_low: list[float]
    path_high: list[float]
    """Its best value and that value's interval, after each of the verdict's `path_games`."""


class TuneVerdict(TypedDict):
    """Where a tune stands."""

    phase: Literal["search", "confirmation", "done"]
    player: str
    baseline: str
    values: dict[str, float]
    options: dict[str, OptionVerdict]
    path_games: list[int]
    visible_elo: float
    """An option whose effect is smaller than this may seem to have none."""
    search_games: int
    confirmation_games: int
    confirmation: list[list[int]]
    """Each way that its pairs ended: the half points of both games, whether each was new, and the count."""


def confirmation_of(verdict: TuneVerdict) -> Tally:
    """Return the fresh games of the tuned values against the start."""
    return Tally({((a, b), (bool(c), bool(d))): count for a, b, c, d, count in verdict["confirmation"]})


def split_budget(games: int) -> tuple[int, int]:
    """Return the pairs of the search and of the confirmation.

    >>> split_budget(2000), split_budget(1_000_000)
    ((800, 200), (490000, 10000))
    """
    pairs = (games + 1) // 2
    confirmation = min(math.ceil(pairs * CONFIRMATION_SHARE), MAX_CONFIRMATION_PAIRS)
    return max(1, pairs - confirmation), confirmation


@dataclass
class _Confirmation:
    """The pairs that one set of tuned values has played against the start."""

    wanted: int
    rounds: set[int] = field(default_factory=set)
    tally: Tally = field(default_factory=Tally)
    extra: int = 0
    """Pairs beyond those wanted, from a larger budget."""

    @property
    def left(self) -> int:
        return self.wanted + self.extra - len(self.rounds)

    def add(self, result: PairResult) -> None:
        if result.pair.round not in self.rounds:
            self.rounds.add(result.pair.round)
            self.extra += result.pair.round >= self.wanted
            self.tally.add(result.points, result.fresh)


class Tuner:
    """Tunes the options of `player`, a copy of `baseline`, within a budget of games.

    A pair takes its values from the latest fit, however many others are still being played. Results count in the
    order of issue, so the same results give the same answer, with or without a stop in between.
    """

    hold = False

    def __init__(
        self, parameters: Sequence[Parameter], player: str, baseline: str, *, games: int, book_size: int, seed: int = 0
    ) -> None:
        self._parameters = parameters
        self._names = [parameter.name for parameter in parameters]
        self._players = player, baseline
        self._book_size = book_size
        self._seed = seed
        self._search_pairs, self._confirmation_pairs = split_budget(games)
        self._model = Model(parameters)
        self._settings = np.empty(self._model.levels.shape, object)
        for row, (parameter, levels) in enumerate(zip(parameters, self._model.levels, strict=True)):
            for level, number in enumerate(levels):
                self._settings[row, level] = parameter.name, str(parameter.value(number))
        self._results = InOrder[PairResult]()
        self._batch: list[PairResult] = []
        self._next_fit = 0
        self._path: list[tuple[int, Indices]] = []
        self._confirmations: defaultdict[tuple[Override, Override], _Confirmation] = defaultdict(
            lambda: _Confirmation(self._confirmation_pairs)
        )
        self._contest: tuple[Override, Override] | None = None
        """The tuned values and the start, once the search is over."""
        self._next_search = self._next_confirmation = 0
        self._withdrawn = False
        self._note_fit()

    def restore(self, results: Iterable[PairResult]) -> None:
        for result in results:
            self._take(result)
        self._conclude()

    def next_pair(self, loaded: Collection[str] = ()) -> Pair | None:
        if self.finished:
            return None
        if self._contest:
            number = _first_free(self._next_confirmation, self._confirmations[self._contest].rounds)
            if number >= self._confirmation_pairs:
                return None
            self._next_confirmation = number + 1
            # From the far end of the book, which the search reaches last.
            return Pair(*self._players, number, (-1 - number) % self._book_size, True, self._contest)
        number = _first_free(self._next_search, self._results)
        if number >= self._search_pairs:
            return None
        self._next_search = number + 1
        first, second = self._model.propose(np.random.default_rng([self._seed, number]))
        overrides = self._override(first), self._override(second)
        return Pair(*self._players, number, number % self._book_size, False, overrides)

    def record(self, result: PairResult) -> None:
        self._take(result)
        self._conclude()

    def add(self, entrant: Entrant) -> None:
        """A tune has its two players from the start."""

    def remove(self, name: str) -> None:
        self._withdrawn |= name in self._players

    retire = remove

    @property
    def finished(self) -> bool:
        return self.pairs_left() == 0

    def pairings(self) -> list[tuple[str, str]]:
        return []

    def pairs_left(self) -> int:
        if self._withdrawn:
            return 0
        if not self._contest:
            return self._search_pairs - self._results.position - len(self._results) + self._confirmation_pairs
        tuned, start = self._contest
        return 0 if tuned == start else self._confirmations[self._contest].left

    def verdict(self) -> TuneVerdict:
        model = self._model
        # Fits are frequent at first, so they are thinned to even steps.
        counts = [pairs for pairs, _ in self._path]
        shown = [self._path[at] for at in np.unique(np.searchsorted(counts, np.linspace(0, counts[-1], PATH_POINTS)))]
        paths = np.stack([levels for _, levels in shown], axis=2)
        options: dict[str, OptionVerdict] = {}
        for row, parameter in enumerate(self._parameters):
            best, low, high = ([*map(parameter.value, path)] for path in model.levels[row, paths[:, row]].tolist())
            options[parameter.name] = {
                "start": parameter.value(parameter.start),
                "min": parameter.value(parameter.low),
                "max": parameter.value(parameter.high),
                "low": low[-1],
                "high": high[-1],
                "gain": round(float(model.fit.elo[row, model.fit.best[row]]), 2),
                "matters": bool(model.fit.matters[row]),
                "path": best,
                "path_low": low,
                "path_high": high,
            }
        tally = self._confirmations[self._contest].tally if self._contest else Tally()
        done = self.finished and not self._withdrawn
        return {
            "phase": "search" if not self._contest else "done" if done else "confirmation",
            "player": self._players[0],
            "baseline": self._players[1],
            "values": {name: option["path"][-1] for name, option in options.items()},
            "options": options,
            "path_games": [2 * pairs for pairs, _ in shown],
            "visible_elo": round(VISIBLE * model.fit.error, 1),
            "search_games": 2 * (self._results.position + len(self._results)),
            "confirmation_games": tally.games,
            "confirmation": [[*points, *fresh, count] for (points, fresh), count in sorted(tally.outcomes.items())],
        }

    def _take(self, result: PairResult) -> None:
        pair = result.pair
        if pair[:2] != self._players:
            return
        if pair.confirmation:
            self._confirmations[pair.overrides].add(result)
            return
        # A budget that was lowered again does not throw stored pairs away.
        self._search_pairs = max(self._search_pairs, pair.round + 1)
        self._results.put(pair.round, result)
        for ready in self._results.ready():
            self._batch.append(ready)
            if self._results.position >= self._next_fit:
                self._refit()
            elif len(self._batch) * len(self._names) >= MAX_BATCH:
                self._count_batch()

    def _conclude(self) -> None:
        """Choose the values, once every pair of the search has been counted."""
        if not self._contest and self._results.position == self._search_pairs:
            if self._path[-1][0] < self._search_pairs:
                self._refit()
            self._contest = self._override(self._model.fit.best), self._override(self._model.start)

    def _count_batch(self) -> None:
        batch, self._batch = self._batch, []
        if batch:
            values = np.array([list(self._values_in(result.pair)) for result in batch], float)
            scores = np.array([sum(result.points) / 4 for result in batch])
            self._model.add(values, scores, np.array([sum(result.fresh) / 2 for result in batch]))

    def _refit(self) -> None:
        self._count_batch()
        self._model.refit()
        self._note_fit()

    def _values_in(self, pair: Pair) -> Iterator[list[str]]:
        for override in pair.overrides:
            yield list(map(dict(override.options).__getitem__, self._names))

    def _note_fit(self) -> None:
        """Add the latest fit to the path, and set the time of the next."""
        pairs, chosen = self._model.pairs, self._model.fit.best
        cumulative = self._model.fit.peak.cumsum(1)
        low, high = (cumulative < 0.025).sum(1), (cumulative < 0.975).sum(1)
        self._path.append((pairs, np.array([chosen, np.minimum(low, chosen), np.maximum(high, chosen)])))
        self._next_fit = pairs + max(4, len(self._names) // 2, int(pairs * REFIT_GROWTH))

    def _override(self, levels: Indices) -> Override:
        return Override(options=tuple(self._settings[np.arange(len(levels)), levels]))


def _first_free(number: int, taken: set[int] | InOrder[PairResult]) -> int:
    while number in taken:
        number += 1
    return number
