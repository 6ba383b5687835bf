"""Compares a tune with SPSA on simulated engines, whose true strength is known.

    python benchmarks/tune_simulated.py [--options 2 10 100] [--seed N]

The tune is the real schedule, with 16 pairs in flight. Its constants were chosen on other problems: skewed parabolas
over real numbers. These have other shapes, integer options, and ranges of their own.
"""

import argparse
import itertools
import time
from collections import deque

import numpy as np

from arena.config.tune import Parameter
from arena.records import PairResult
from arena.schedule.tune.tuner import Tuner, split_budget
from arena.stats.elo import ELO_PER_LOGIT

KINDS = ("smooth", "cliffs", "interactions", "idle and coarse")
SIZES = {2: (40, 2_500, 12), 10: (80, 10_000, 6), 100: (100, 50_000, 2)}
"""By the number of options: the Elo lost at the start, the budget of games, and the problems of each kind."""
DRAW_RATE = 0.05
IN_FLIGHT = 16
PAIRS_PER_STEP = 8
DEFAULT_SPSA = (1 / 20, 0.002)
HAND_SET = list(itertools.product((1 / 20, 1 / 10, 1 / 6, 1 / 4, 1 / 3), 0.002 * 2.0 ** np.arange(-2, 5)))
"""c_end as a share of the range, and r_end."""


class Problem:
    """An engine's Elo as a function of its options. The best is 0."""

    def __init__(self, kind: str, options: int, loss: float, random: np.random.Generator) -> None:
        self.top = np.round(10 ** random.uniform(1.5, 3.5, options))
        weights = random.gamma(1.0, size=options) + 0.1
        if kind == "idle and coarse":
            self.top[::3] = random.integers(3, 8, len(self.top[::3]))
            weights[1::2] = 0
        self.start = np.round(self.top * random.uniform(0.35, 0.65, options))
        offsets = random.choice([-1, 1], options) * random.uniform(0.05, 0.33, options)
        self.best = np.round(self.start + np.sign(offsets) * np.maximum(1, np.abs(offsets) * self.top))
        self.weights = weights
        self._powers = random.uniform(1.5, 2.5, options)
        self._lopsidedness = random.uniform(1, 3, options) ** random.choice([-1, 1], options)
        # Options act in groups of up to five, as margins that all decide how much is pruned: mostly their sum counts.
        groups = np.arange(options)[:, None] // 5 == np.arange((options + 4) // 5)
        self._groups = groups * random.choice([-1, 1], (options, 1)) * np.sqrt(weights)[:, None]
        self._coupling = 3 * (kind == "interactions")
        # A cliff lies just beyond the best value, so the way up leads straight to it.
        self._drops = random.uniform(50, 300, options) * (np.arange(options) % 4 == 0) * (kind == "cliffs")
        self._edges, self._onwards = random.uniform(0.03, 0.15, options), np.sign(offsets)
        self._scale = loss / self._slopes(self.start)

    def elo(self, values: np.ndarray) -> np.ndarray:
        beyond = self._onwards * (values - self.best) / self.top > self._edges
        return -self._scale * self._slopes(values) - beyond @ self._drops

    def _slopes(self, values: np.ndarray) -> np.ndarray:
        away = (values - self.best) / self.top / 0.25
        bowls = np.log1p(np.abs(away) ** self._powers * np.where(away > 0, self._lopsidedness, 1) / 3) * 3
        return bowls @ self.weights + self._coupling * ((away @ self._groups) ** 2).sum(-1)


def half_points(lead: np.ndarray, games: int, random: np.random.Generator) -> np.ndarray:
    """Play games between sides that are `lead` Elo apart, and return the first side's half points in each."""
    wins = 1 / (1 + np.exp(-lead / ELO_PER_LOGIT))
    luck, draws = random.random((2, games, *np.shape(lead)))
    return np.where(draws < DRAW_RATE, 1, 2 * (luck < wins))


def spsa(problem: Problem, games: int, settings: list[tuple[float, float]], random: np.random.Generator) -> np.ndarray:
    """Run OpenBench's SPSA once for each setting, side by side, and return the Elo of the results."""
    share, r_end = np.array(settings).T[:, :, None]
    c_end = share * problem.top
    values = np.tile(problem.start, (len(settings), 1))
    steps = games // (2 * PAIRS_PER_STEP)
    for step in range(1, steps + 1):
        c = np.maximum(c_end * (steps / step) ** 0.101, 0.5)
        a = r_end * c_end**2 * (1.1 * steps / (0.1 * steps + step)) ** 0.602
        signs, rounding = random.choice([-1, 1], values.shape), random.random(values.shape)
        plus, minus = (np.floor(values + side * c * signs + rounding).clip(0, problem.top) for side in (1, -1))
        lead = (half_points(problem.elo(plus) - problem.elo(minus), 2 * PAIRS_PER_STEP, random) - 1).sum(0)
        values = (values + a / c * lead[:, None] * signs).clip(0, problem.top)
    return problem.elo(values.round())


def tune(problem: Problem, games: int, random: np.random.Generator) -> tuple[dict, float]:
    """Drive the schedule to the end of its search. Return its verdict, and its longest pause in CPU seconds."""
    parameters = [Parameter(f"P{i}", problem.start[i], 0, top) for i, top in enumerate(problem.top)]
    tuner = Tuner(parameters, "tuned", "start", games=games, book_size=10**6, seed=int(random.integers(2**31)))
    playing, pause = deque(), 0.0
    for _ in range(split_budget(games)[0]):
        while len(playing) < IN_FLIGHT and (pair := tuner.next_pair()):
            playing.append(pair)
        pair = playing.popleft()
        first, second = problem.elo(np.array([[value for _, value in side.options] for side in pair.overrides], float))
        result = PairResult(pair, tuple(half_points(first - second, 2, random).tolist()))
        began = time.process_time()
        tuner.record(result)
        pause = max(pause, time.process_time() - began)
    return tuner.verdict(), pause


def compare(kind: str, options: int, seed: int) -> None:
    loss, games, count = SIZES[options]
    random = np.random.default_rng([seed, options, KINDS.index(kind)])
    problems = [Problem(kind, options, loss, random) for _ in range(count)]
    search_games, repeats = 2 * split_budget(games)[0], 1 if options == 100 else 4
    default = np.mean([spsa(p, 4 * games, [DEFAULT_SPSA] * 4, random) for p in problems])
    trials = np.mean([spsa(p, search_games, HAND_SET * repeats, random).reshape(repeats, -1) for p in problems], (0, 1))
    # The winner of 35 noisy trials flatters itself, so it is played again.
    share, r_end = HAND_SET[trials.argmax()]
    hand_set = np.mean([spsa(p, search_games, [(share, r_end)] * 8, random) for p in problems])

    elos, covered, blamed = [], [], []
    for problem in problems * 2:
        verdict, _ = tune(problem, games, random)
        elos.append(problem.elo(np.array(list(verdict["values"].values()))))
        for found, best, weight in zip(verdict["options"].values(), problem.best, problem.weights, strict=True):
            if not weight:
                blamed.append(found["matters"])
            else:
                covered.append(found["low"] <= best <= found["high"])
    ours, error = np.mean(elos), np.std(elos, ddof=1) / len(elos) ** 0.5
    print(
        f"| {options} | {kind} | {loss + ours:.1f} ± {error:.1f} | {loss + default:.1f} "
        f"| {loss + hand_set:.1f} (1/{1 / share:.0f}, {r_end:g}) | {(loss + ours) / (loss + hand_set):.0%} "
        f"| {sum(covered)}/{len(covered)} | {sum(blamed)}/{len(blamed)} |",
        flush=True,
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--options", type=int, nargs="*", choices=SIZES, default=list(SIZES))
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    print("Elo gained. | Options | Kind | Tune | Default SPSA, 4x the games | Best SPSA (c_end, r_end) | Tune/best")
    print("| Best value inside its interval | Idle options said to matter |")
    for options, kind in itertools.product(arguments.options, KINDS):
        compare(kind, options, arguments.seed)
    random = np.random.default_rng(arguments.seed)
    began = time.process_time()
    _, pause = tune(Problem("smooth", 200, 100, random), 25_000, random)
    each = (time.process_time() - began) / split_budget(25_000)[0]
    print(f"200 options: {1000 * each:.2f} ms a pair with the simulation, and a longest pause of {1000 * pause:.0f} ms")


if __name__ == "__main__":
    main()
