"""Measures the SPRT's error rates by driving the real schedule with simulated pairs, in which wins end sooner.

Usage: python benchmarks/sprt_errors.py [RUNS]
"""

import heapq
import math
import random
import sys
from typing import Any

from scipy.optimize import brentq

from arena.records import PairResult
from arena.schedule.protocol import Entrant
from arena.schedule.sprt import Sprt

DRAWS = 0.04
FIRST_MOVE = 20
SECONDS = (10, 10, 1)
"""The mean length of the player's losses, draws and wins."""
TESTS = (("normalized", 0, 20), ("logistic", 0, 20), ("logistic", -50, 50))


def win_chances(lead: float) -> list[float]:
    return [(1 - DRAWS) / (1 + 10 ** (-(lead + edge) / 400)) for edge in (FIRST_MOVE, -FIRST_MOVE)]


def elo_in(model: str, lead: float) -> float:
    """Return what a lead in R amounts to on a model's scale."""
    wins = win_chances(lead)
    score = sum(win + DRAWS / 2 for win in wins) / 2
    if model == "logistic":
        return 400 * math.log10(score / (1 - score))
    variance = sum(win + DRAWS / 4 - (win + DRAWS / 2) ** 2 for win in wins) / 2
    return (score - 0.5) / math.sqrt(variance) * 800 / math.log(10)


def run(rng: random.Random, schedule: Sprt, lead: float, slots: int) -> dict[str, Any]:
    wins = win_chances(lead)
    playing: list[tuple[float, PairResult]] = []
    now = 0.0
    while not schedule.finished:
        while len(playing) < slots and (pair := schedule.next_pair()):
            black, white = (2 if (luck := rng.random()) < win else int(luck < win + DRAWS) for win in wins)
            length = (SECONDS[black] + SECONDS[white]) * rng.uniform(0.5, 1.5)
            heapq.heappush(playing, (now + length, PairResult(pair, (black, white))))
        now, result = heapq.heappop(playing)
        schedule.record(result)
    return schedule.verdict()


def main(runs: int) -> None:
    rng = random.Random(0)
    print(f"Wrong verdicts at alpha = beta = 0.05, and the mean games counted, {runs} runs each")
    for model, elo0, elo1 in TESTS:
        settings = {"elo0": elo0, "elo1": elo1, "model": model, "alpha": 0.05, "beta": 0.05}
        for slots in (1, 1000):
            cells = []
            for truth, elo in (("H0", elo0), ("H1", elo1)):
                lead = brentq(lambda lead, model, elo: elo_in(model, lead) - elo, -400, 400, args=(model, elo))
                schedules = (
                    Sprt([Entrant("new")], "old", games=None, book_size=10**6, **settings) for _ in range(runs)
                )
                verdicts = [run(rng, schedule, lead, slots) for schedule in schedules]
                wrong = sum(verdict["accepted"] != truth for verdict in verdicts) / runs
                games = 2 * sum(verdict["pairs"] for verdict in verdicts) / runs
                cells.append(f"{truth} true: {wrong:5.1%} in {games:5.0f}")
            print(f"{model:10} [{elo0:3}, {elo1}] {slots:5} slots ", *cells, sep="  ", flush=True)


if __name__ == "__main__":
    main(int(sys.argv[1]) if len(sys.argv) > 1 else 2000)
