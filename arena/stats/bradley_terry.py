"""The Bradley-Terry likelihood behind the ratings and the strength curves. Strengths here are natural log odds."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components
from scipy.sparse.linalg import splu
from scipy.special import expit, log_expit

from arena.stats.elo import ELO_PER_LOGIT, IMAGINED_SWEEPS
from arena.stats.tally import DRAW, LOSS, WIN, Tally

Floats = NDArray[np.float64]
Indices = NDArray[np.intp]
Tallies = Mapping[tuple[str, str], Tally]
"""By player and opponent."""

FIRST_MOVE_PRECISION = (ELO_PER_LOGIT / 200) ** 2
"""A normal prior of 200 Elo on the first-move term keeps it finite when one colour wins every game."""
POOLED_GAMES = 20
"""A pairing's design effect is drawn towards that of all pairings with the weight of this many even games."""
IMAGINED_VARIANCE = 25
"""The dispersion is measured as if it came after 100 independent, even games."""


@dataclass(frozen=True)
class Games:
    """A row for each pairing. Where there are two columns, the player is Black in the first and White in the second."""

    size: int
    """The number of players."""
    players: Indices
    opponents: Indices
    wins: Floats
    losses: Floats
    both_decisive: Floats
    """[pairing, won as Black, won as White]: the pairs in which both games count."""

    @classmethod
    def from_tallies(cls, index: Mapping[str, int], tallies: Tallies, *, repeats: bool = False) -> "Games":
        """Number the players by `index`. Draws are left out, and so are repeated games unless `repeats` is true."""
        cells = [0] * 9 * len(tallies)
        for row, tally in enumerate(tallies.values()):
            for ((black, white), (new_black, new_white)), count in tally.outcomes.items():
                cell = 3 * (black if new_black or repeats else DRAW) + (white if new_white or repeats else DRAW)
                cells[9 * row + cell] += count
        pairs = np.array(cells, dtype=float).reshape(-1, 3, 3)
        players, opponents = np.array([index[name] for key in tallies for name in key], dtype=np.intp).reshape(-1, 2).T
        return cls.from_pairs(len(index), players, opponents, pairs)

    @classmethod
    def from_pairs(cls, size: int, players: Indices, opponents: Indices, pairs: Floats) -> "Games":
        """Take `pairs[pairing, points as Black, points as White]`. Draws are left out."""
        by_colour = np.stack([pairs.sum(axis=2), pairs.sum(axis=1)], axis=1)
        both = pairs[:, [LOSS, WIN]][:, :, [LOSS, WIN]]
        return cls(size, players, opponents, by_colour[:, :, WIN], by_colour[:, :, LOSS], both)

    @classmethod
    def joined(cls, parts: Sequence["Games"]) -> "Games":
        columns = (np.concatenate([getattr(part, column.name) for part in parts]) for column in fields(cls)[1:])
        return cls(parts[0].size, *columns)

    def by_player(self) -> Floats:
        """Return each player's number of games."""
        played = (self.wins + self.losses).sum(axis=1)
        return np.bincount(np.append(self.players, self.opponents), np.tile(played, 2), self.size).astype(float)

    def only(self, rows: NDArray[np.bool_]) -> "Games":
        sides = self.players[rows], self.opponents[rows]
        return Games(self.size, *sides, self.wins[rows], self.losses[rows], self.both_decisive[rows])

    def shares(self, groups: Indices) -> Floats:
        """Return each pairing's share of the games of whichever of its two sides' groups has fewer."""
        played = (self.wins + self.losses).sum(axis=1)
        first, second = groups[self.players], groups[self.opponents]
        totals = np.bincount(first, played, self.size) + np.bincount(second, played, self.size)
        return np.asarray(played / np.minimum(totals[first], totals[second]))


class Fit(NamedTuple):
    """The players' strengths and then the first-move term. Only differences between linked players mean anything."""

    values: Floats
    covariance: Floats


def fit(games: Games) -> Fit:
    """Maximise the likelihood by Newton's method. Linked players must all have beaten each other, if indirectly.

    The covariance is the sandwich estimate, in which the two games of a pair may be correlated.
    """
    links = coo_array((np.ones(len(games.players)), (games.players, games.opponents)), shape=(games.size, games.size))
    _, anchors = np.unique(connected_components(links, directed=False)[1], return_index=True)
    free = np.setdiff1d(np.arange(games.size + 1), anchors)

    values = np.zeros(games.size + 1)
    for _ in range(200):
        gradient, information = derivatives(games, values)
        # Most players meet only a few others, so among thousands a sparse solver is many times quicker.
        solve = splu(information.tocsc()[free][:, free]).solve
        step = np.zeros_like(values)
        step[free] = solve(gradient[free])
        if gradient @ step < 1e-12:
            break
        values = _climb(games, values, step)

    chances, variances = _chances(games, values)
    noise = _spread_out(games, variances, _pair_covariances(games, chances, variances)).tocsc()[free][:, free]
    covariance = np.zeros((games.size + 1, games.size + 1))
    covariance[np.ix_(free, free)] = solve(solve(noise.toarray()).T)
    return Fit(values, covariance)


def derivatives(games: Games, values: Floats) -> tuple[Floats, coo_array]:
    """Return the log-likelihood's gradient and information at these strengths, with the first-move term last."""
    chances, variances = _chances(games, values)
    return _gradient(games, values, chances), _spread_out(games, variances, np.zeros(len(variances)))


def dispersion(games: Games, values: Floats) -> float:
    """Return the variance over pairs relative to independent games: below 1 when colour or opening decides many."""
    chances, variances = _chances(games, values)
    products, squares = _residuals(games, chances)
    fitted = len(np.union1d(games.players, games.opponents)) / 4  # each fitted strength absorbs a game's worth
    seen = squares.sum() + 2 * products.sum() + fitted
    return float((seen + IMAGINED_VARIANCE) / (variances.sum() + IMAGINED_VARIANCE))


def _chances(games: Games, values: Floats) -> tuple[Floats, Floats]:
    """Return each pairing's chance of a win with either colour, and the variance of its wins."""
    chances = expit(_log_odds(games, values))
    return chances, (games.wins + games.losses) * chances * (1 - chances)


def _residuals(games: Games, chances: Floats) -> tuple[Floats, Floats]:
    """Return each pairing's sum of the products of a pair's two residuals, and of the squares of all its residuals."""
    residuals = np.array([0, 1]) - chances[:, :, None]
    products = np.einsum("pbw,pb,pw->p", games.both_decisive, residuals[:, 0], residuals[:, 1])
    return products, (games.wins * (1 - chances) ** 2 + games.losses * chances**2).sum(axis=1)


def _log_odds(games: Games, values: Floats) -> Floats:
    gaps = values[games.players] - values[games.opponents]
    return np.stack([gaps + values[-1], gaps - values[-1]], axis=1)


def _log_likelihood(games: Games, values: Floats) -> float:
    odds = _log_odds(games, values)
    of_games = np.sum(games.wins * log_expit(odds) + games.losses * log_expit(-odds))
    return float(of_games - FIRST_MOVE_PRECISION * values[-1] ** 2 / 2)


def _climb(games: Games, values: Floats, step: Floats) -> Floats:
    """Take as much of Newton's step as is safe: a whole one can land where the likelihood is flat."""
    step = step / max(1.0, np.abs(_log_odds(games, step)).max() / 2)
    floor = _log_likelihood(games, values) * (1 + 1e-12)  # allows for rounding
    while _log_likelihood(games, values + step) < floor:
        step = step / 2
    return np.asarray(values + step)


def _gradient(games: Games, values: Floats, chances: Floats) -> Floats:
    black, white = (games.wins - (games.wins + games.losses) * chances).T
    return np.append(_by_player(games, black + white), np.sum(black - white) - FIRST_MOVE_PRECISION * values[-1])


def _by_player(games: Games, amounts: Floats) -> Floats:
    """Credit each pairing's amount to its player and debit it to the opponent."""
    credits, debits = (np.bincount(side, amounts, games.size) for side in (games.players, games.opponents))
    return np.asarray(credits - debits, dtype=float)


def _spread_out(games: Games, variances: Floats, covariances: Floats) -> coo_array:
    """Turn each pairing's variances by colour, and their covariance, into the gradient's covariance matrix."""
    black, white = variances.T
    both, colour = black + white + 2 * covariances, black - white
    a, b, last = games.players, games.opponents, np.full(len(both), games.size)
    rows = np.concatenate([a, b, a, b, a, b, last, last, [games.size]])
    columns = np.concatenate([a, b, b, a, last, last, a, b, [games.size]])
    corner = np.sum(black + white - 2 * covariances) + FIRST_MOVE_PRECISION
    cells = np.concatenate([both, both, -both, -both, colour, -colour, colour, -colour, [corner]])
    return coo_array((cells, (rows, columns)), shape=(games.size + 1, games.size + 1))


def _pair_covariances(games: Games, chances: Floats, variances: Floats) -> Floats:
    """Return the covariance of each pairing's wins as Black with its wins as White."""
    if not len(chances):
        return np.zeros(0)
    products, squares = _residuals(games, chances)
    # Each player gets about the imagined sweeps that a lone pairing does, however many opponents it has.
    sweeps = IMAGINED_SWEEPS * games.shares(np.arange(games.size)) * games.both_decisive.any(axis=(1, 2))
    products, squares = 2 * products + sweeps, squares + sweeps
    weight = POOLED_GAMES / 4
    correlations = (products + weight * products.sum() / squares.sum()) / (squares + weight)
    limit = np.sqrt(variances.prod(axis=1))
    return np.asarray(np.clip(correlations * variances.mean(axis=1), -limit, limit))
