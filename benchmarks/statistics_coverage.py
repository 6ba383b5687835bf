"""Measures how often the 95% intervals hold the truth, and how often the host test names a host.

Usage: python benchmarks/statistics_coverage.py [pairing] [ratings] [hosts]
"""

import itertools
import math
import sys
from dataclasses import dataclass
from functools import cache

import numpy as np

from arena.stats.elo import elo_of, estimate
from arena.stats.hosts import odd_hosts
from arena.stats.ratings import fit_ratings
from arena.stats.tally import Tally

POINTS = list(itertools.product(range(3), repeat=2))


@dataclass(frozen=True)
class World:
    """How pairs come out. Each opening favours Black by a normal amount, the same in both games."""

    first_move: float = 20
    opening_spread: float = 0
    draws: float = 0.04


@cache
def chances(world: World, elo: float) -> np.ndarray:
    """Return the chance of each of POINTS for a player that leads by `elo`."""
    nodes, weights = np.polynomial.hermite_e.hermegauss(41)
    edge = world.first_move + world.opening_spread * nodes

    def one_game(lead: np.ndarray) -> np.ndarray:
        win = 1 / (1 + 10 ** (-lead / 400))
        return np.stack([(1 - win) * (1 - world.draws), np.full_like(win, world.draws), win * (1 - world.draws)])

    return np.einsum("bo,wo,o->bw", one_game(elo + edge), one_game(elo - edge), weights / weights.sum()).ravel()


def true_r(world: World, elo: float) -> float:
    table = chances(world, elo).reshape(3, 3)
    losses, _, wins = table.sum(axis=0) + table.sum(axis=1)
    return elo_of(wins, losses)


def play(rng: np.random.Generator, world: World, elo: float, games: int) -> Tally:
    tally = Tally()
    for points, count in zip(POINTS, rng.multinomial(games // 2, chances(world, elo)).tolist(), strict=True):
        tally.add(points, count=count)
    return tally


def pairing(rng: np.random.Generator, runs: int = 20_000) -> None:
    sizes = (10, 40, 200, 2000)
    worlds = {
        "balanced book": World(),
        "lopsided book": World(opening_spread=300),
        "Black wins 85%": World(first_move=300),
        "40% draws": World(draws=0.4),
    }
    print(f"Coverage of R's interval, {runs} runs each, by games: {sizes}")
    for (name, world), elo in itertools.product(worlds.items(), (0, 70, 382)):
        truth = true_r(world, elo)
        cells = []
        for games in sizes:
            found = (estimate(play(rng, world, elo, games)) for _ in range(runs))
            cells.append(f"{sum(one.low <= truth <= one.high for one in found) / runs:7.1%}")
        print(f"{name:16} {elo:4} Elo", *cells, flush=True)


def ratings(rng: np.random.Generator, runs: int = 4000) -> None:
    plain, lopsided = World(), World(opening_spread=300)
    spread = list(np.linspace(0, 100, 20))
    cases = [(f"gap of {gap}, 2,000 games", plain, [0, gap], False, 2000) for gap in (70, 147, 382, 1000)]
    cases += [
        ("gap of 1000, 20,000 games", plain, [0, 1000], False, 20_000),
        ("gauntlet of 20, 200 games each", plain, spread, False, 200),
        ("round robin of 5, 100 games each", plain, [0, 70, 147, 382, 200], True, 100),
        ("round robin of 20, 2 games each", plain, spread, True, 2),
        ("round robin of 20, 10 games each", plain, spread, True, 10),
        ("round robin of 5 equals, lopsided book", lopsided, [0] * 5, True, 100),
    ]
    print(f"Coverage of ratings, of last minus second, and of the first-move term, {runs} runs each")
    for name, world, elos, everyone, games in cases:
        keys = [(a, b) for a in range(len(elos)) for b in range(a) if everyone or b == 0]
        held = np.zeros(3)
        for _ in range(runs):
            fitted = fit_ratings({(str(a), str(b)): play(rng, world, elos[a] - elos[b], games) for a, b in keys}, "0")
            second = min(1, len(elos) - 2)
            gap = fitted.compare(str(len(elos) - 1), str(second))
            held += [
                np.mean([fitted[str(a)].low <= elos[a] <= fitted[str(a)].high for a in range(1, len(elos))]),
                gap.low <= elos[-1] - elos[second] <= gap.high,
                fitted.first_move.low <= world.first_move <= fitted.first_move.high,
            ]
        if world.opening_spread:
            held[2] = math.nan  # the fit has no term for openings, so the true first-move term is not the model's
        print(f"{name:40}", *(f"{share:7.1%}" for share in held / runs), flush=True)


def hosts(rng: np.random.Generator, runs: int = 1000) -> None:
    print(f"Runs that name a sound host, and that name a host 100 Elo off, {runs} runs each")
    for count, games, elos in [
        (2, 500, (0, 100)),
        (10, 500, (0, 100)),
        (10, 50, (0, 100)),
        (100, 500, (0, 100)),
        (1000, 10, (0, 100)),
        (1000, 100, (382,)),
    ]:
        alarms = caught = 0
        for _ in range(runs):
            farm = {str(host): {elo: play(rng, World(), elo, games) for elo in elos} for host in range(count)}
            alarms += any(check.disagrees for check in odd_hosts(farm).values())
            farm["0"] = {elo: play(rng, World(), elo - 100, games) for elo in elos}
            caught += odd_hosts(farm)["0"].disagrees
        print(
            f"{count:5} hosts, {games * len(elos):5} games each {alarms / runs:7.1%} {caught / runs:7.1%}", flush=True
        )


if __name__ == "__main__":
    parts = {"pairing": pairing, "ratings": ratings, "hosts": hosts}
    for part in sys.argv[1:] or parts:
        parts[part](np.random.default_rng(0))
