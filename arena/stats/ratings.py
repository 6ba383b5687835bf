"""Ratings of many players from one Bradley-Terry fit with a first-move term.

Black beats White with odds 10 ** ((black - white + first_move) / 400). Draws are left out, as they are from R.
"""

import math
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components, shortest_path

from arena.stats.bradley_terry import Fit, Games, Tallies, fit
from arena.stats.elo import ELO_PER_LOGIT, UNKNOWN, Comparison, normal_comparison


class Rating(NamedTuple):
    """Elo with its 95% interval: `inf` for an unbeaten player, and `nan` for one that the games cannot place."""

    elo: float
    low: float
    high: float


class Ratings:
    """The result of `fit_ratings`. Figures come from all games, and their uncertainty from the fresh ones."""

    def __init__(self, names: list[str], played: "_Standings", fresh: "_Standings") -> None:
        self._index = {name: index for index, name in enumerate(names)}
        self._played, self._fresh = played, fresh
        self.players = {name: Rating(*self.compare(name, names[0])[:3]) for name in names}
        """Each player's lead over the baseline, which comes first."""
        self.first_move = Rating(*_supported(played.first_move(), fresh.first_move())[:3])
        """What playing Black is worth."""
        self.largest_group = [names[number] for number in played.largest_group()]
        """The most players whose gaps are all finite. It lacks the baseline if that has no win or no loss."""

    def __getitem__(self, name: str) -> Rating:
        return self.players[name]

    def compare(self, first: str, second: str) -> Comparison:
        """Return `first` minus `second`, with its 95% interval and a two-sided p-value."""
        return self.compare_with_mean(first, [second])

    def compare_with_mean(self, name: str, others: Sequence[str]) -> Comparison:
        """Return a player's lead over the mean of the others, such as a pool of opponents."""
        if set(others) == {name}:
            return Comparison(0.0, 0.0, 0.0, 1.0)
        one, rest = self._index[name], [self._index[other] for other in others]
        played = self._played.compare(one, rest)
        return played if self._fresh is self._played else _supported(played, self._fresh.compare(one, rest))


def fit_ratings(tallies: Tallies, baseline: str) -> Ratings:
    """Rate the players of one time control from their (player, opponent) tallies, with `baseline` at 0."""
    names = list(dict.fromkeys([baseline, *(name for pairing in tallies for name in pairing)]))
    index = {name: number for number, name in enumerate(names)}
    played = _Standings(Games.from_tallies(index, tallies, repeats=True))
    if all(tally.distinct_games == tally.games for tally in tallies.values()):
        return Ratings(names, played, played)
    return Ratings(names, played, _Standings(Games.from_tallies(index, tallies)))


def _supported(played: Comparison, fresh: Comparison) -> Comparison:
    """Return the figure of all games with the fresh games' interval, stretched to hold it."""
    gap = played.difference
    return played if math.isnan(gap) else Comparison(gap, min(fresh.low, gap), max(fresh.high, gap), fresh.p_value)


class _Standings:
    """Splits players into groups that have all beaten each other, if indirectly.

    A gap is finite only within such a group (Ford, 1957). It is infinite where wins lead one way only.
    """

    def __init__(self, games: Games) -> None:
        self._games = games = games.only((games.wins + games.losses).any(axis=1))
        won, lost = games.wins.any(axis=1), games.losses.any(axis=1)
        winners = np.concatenate([games.players[won], games.opponents[lost]])
        losers = np.concatenate([games.opponents[won], games.players[lost]])
        self._beat = coo_array((np.ones(len(winners)), (winners, losers)), shape=(games.size, games.size)).toarray()
        self._groups = connected_components(self._beat, connection="strong")[1]
        self._within = self._groups[games.players] == self._groups[games.opponents]
        self._fit = fit(games.only(self._within))

    def compare(self, one: int, others: list[int]) -> Comparison:
        if all(self._groups[one] == self._groups[other] for other in others):
            return _gap(self._fit, one, others)
        if self._outranks[one, others].all():
            return _gap(self._softened, one, others)._replace(difference=math.inf, high=math.inf)
        if self._outranks[others, one].all():
            return _gap(self._softened, one, others)._replace(difference=-math.inf, low=-math.inf)
        return UNKNOWN

    def largest_group(self) -> list[int]:
        largest = self._groups[np.bincount(self._groups)[self._groups].argmax()]
        return [number for number, group in enumerate(self._groups) if group == largest]

    def first_move(self) -> Comparison:
        if not self._within.any():
            return UNKNOWN
        return _in_elo(self._fit.values[-1], self._fit.covariance[-1, -1])

    @cached_property
    def _outranks(self) -> NDArray[np.bool_]:
        return np.asarray(np.isfinite(shortest_path(self._beat, unweighted=True)))

    @cached_property
    def _softened(self) -> Fit:
        """A fit that gives each group half a win and half a loss against the others, to bound infinite gaps."""
        games, between = self._games, ~self._within
        extra = np.zeros_like(games.wins)
        extra[between] = games.only(between).shares(self._groups)[:, None] / 4
        paired = games.both_decisive * self._within[:, None, None]
        return fit(replace(games, wins=games.wins + extra, losses=games.losses + extra, both_decisive=paired))


def _gap(fitted: Fit, one: int, others: list[int]) -> Comparison:
    players = np.array([one, *others])
    weights = np.array([1, *[-1 / len(others)] * len(others)])
    return _in_elo(weights @ fitted.values[players], weights @ fitted.covariance[players[:, None], players] @ weights)


def _in_elo(log_odds: float, variance: float) -> Comparison:
    return normal_comparison(float(log_odds) * ELO_PER_LOGIT, math.sqrt(variance) * ELO_PER_LOGIT)
