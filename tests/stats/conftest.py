import numpy as np
import pytest

from arena.stats.tally import Tally

POINTS = {"L": 0, "D": 1, "W": 2}


@pytest.fixture
def tally():
    """`tally(WL=3, wD=1)` counts pairs by their games as Black and as White. A small letter is a repeated game."""

    def make(**pairs):
        made = Tally()
        for (black, white), count in pairs.items():
            made.add((POINTS[black.upper()], POINTS[white.upper()]), (black.isupper(), white.isupper()), count)
        return made

    return make


@pytest.fixture
def play():
    """Simulate a match for a player that leads by `elo`, with 5% draws. `spread` is how lopsided the openings are."""
    rng = np.random.default_rng(1)

    def simulate(elo, games, first_move=20, spread=0):
        edge = rng.normal(first_move, spread, games // 2)
        won = rng.random((2, games // 2)) < 1 / (1 + 10 ** (-np.stack([elo + edge, elo - edge]) / 400))
        black, white = np.where(rng.random(won.shape) < 0.05, 1, 2 * won)
        made = Tally()
        for cell, count in enumerate(np.bincount(3 * black + white).tolist()):
            made.add(divmod(cell, 3), count=count)
        return made

    return simulate
