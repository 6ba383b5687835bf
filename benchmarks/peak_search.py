"""How many games does the peak search save? Drives the real schedule with simulated pairs.

    python benchmarks/peak_search.py savings [--slots 2] [--snapshots 20] [--runs 400] [--shapes diverge spike]
    python benchmarks/peak_search.py whole   [--slots 2] [--snapshots 20] [--kept 4]
    python benchmarks/peak_search.py alarms

Regret is the true Elo of the best snapshot less that of the chosen one. Errors are standard errors over runs.
Set OMP_NUM_THREADS=1 for the timings.
"""

import argparse
import heapq
import math
import random
import time
import zlib
from collections import defaultdict
from collections.abc import Callable, Iterator

import numpy as np

from arena.records import Pair, PairResult
from arena.schedule.peak import PeakSearch
from arena.schedule.protocol import Entrant
from arena.stats.curve import Floats, passed_peak
from arena.stats.tally import Tally

GAMES, BOOK = 2000, 30_000
DRAW_RATE, BLACK_ELO = 0.05, 35
GAME_S, LOAD_S = 10, 2
TOLERANCES = (10, 8.5, 7.5, 6.5, 5.8, 5.2, 4.6, 4.1, 3.7, 3.3, 3, 2.6, 2.2, 1.8, 1.5, 1.2, 1)
DEFAULT_TOLERANCE = 3
BASELINE = "baseline"

Shape = Callable[[Floats, np.random.Generator], Floats]


def diverge(x: Floats, rng: np.random.Generator) -> Floats:
    peak = rng.uniform(0.25, 0.75)
    return 50 - np.where(x < peak, 50 * ((x - peak) / peak) ** 2, 300 * (x - peak) ** 2) + rng.normal(0, 3, len(x))


SHAPES: dict[str, Shape] = {
    "diverge": diverge,
    "plateau": lambda x, rng: 50 * (1 - np.exp(-x / 0.25)) + rng.normal(0, 6, len(x)),
    "unrelated": lambda x, rng: rng.normal(0, 20, len(x)),
    "spike": lambda x, rng: 25.0 * (np.arange(len(x)) == rng.integers(len(x))) + rng.normal(0, 3, len(x)),
    "rising": lambda x, rng: 80 * x + rng.normal(0, 3, len(x)),
    "walk": lambda x, rng: np.cumsum(rng.normal(0, 55 / len(x) ** 0.5, len(x))),
    "two-peaks": lambda x, rng: 25 * np.sin(4 * np.pi * x + rng.uniform(0, 2 * np.pi)) + rng.normal(0, 4, len(x)),
    "collapse": lambda x, rng: np.where((x > 0.8) | (rng.random(len(x)) < 0.1), -1000, diverge(x, rng)),
    "from-scratch": lambda x, rng: diverge(x, rng) - 1000 * np.exp(-x / 0.08),
    "flat": lambda x, rng: rng.normal(0, 3, len(x)),
    "one-bad": lambda x, rng: rng.normal(0, 3, len(x)) - 300 * (np.arange(len(x)) == rng.integers(len(x))),
}
HEADLINE = ["diverge", "plateau", "unrelated", "spike"]


def curves(shape: str, options: argparse.Namespace) -> Iterator[tuple[dict[str, float], np.random.Generator]]:
    """Yield each run's true strengths, and a generator for its luck."""
    for run in range(options.runs):
        rng = np.random.default_rng([options.seed, zlib.crc32(shape.encode()), run])
        elos = SHAPES[shape](np.linspace(0, 1, options.snapshots), rng)
        yield {f"run/{number}": float(elo) for number, elo in enumerate(elos)}, rng


def win_chance(elo: float) -> float:
    return (1 - DRAW_RATE) / (1 + 10 ** (-elo / 400))


def play(gap: float, luck: random.Random) -> tuple[int, int]:
    black, white = luck.random() - DRAW_RATE, luck.random() - DRAW_RATE
    return (
        1 if black < 0 else 2 * (black < win_chance(gap + BLACK_ELO)),
        1 if white < 0 else 2 * (white < win_chance(gap - BLACK_ELO)),
    )


def gauntlet_regret(elos: dict[str, float], rng: np.random.Generator, repeats: int = 100) -> float:
    true = np.array(list(elos.values()))
    decisive = rng.binomial(GAMES // 2, 1 - DRAW_RATE, (2, repeats, len(true)))
    wins = rng.binomial(decisive, 1 / (1 + 10 ** (-(true + np.array([[[BLACK_ELO]], [[-BLACK_ELO]]])) / 400)))
    return float(true.max() - true[(wins.sum(0) / decisive.sum(0)).argmax(1)].mean())


class Farm:
    """Slots that keep their `kept` most recent engines, and play pairs of varying length."""

    def __init__(self, elos: dict[str, float], rng: np.random.Generator, options: argparse.Namespace, tolerance: float):
        self.elos, self.kept = elos | {BASELINE: 0.0}, options.kept
        self.luck = random.Random(int(rng.integers(2**62)))
        entrants = [Entrant(BASELINE), *(Entrant(name, "run") for name in elos)]
        seed = self.luck.getrandbits(30)
        self.search = PeakSearch(entrants, BASELINE, games=GAMES, book_size=BOOK, tolerance=tolerance, seed=seed)
        self.loaded: list[dict[str, None]] = [{} for _ in range(options.slots)]
        self.issued = self.loads = 0
        self.now = self.busy_s = 0.0

    def results(self) -> Iterator[PairResult]:
        running: list[tuple[float, int, Pair]] = []
        free = list(range(len(self.loaded)))
        while True:
            while free and (pair := self.search.next_pair(self.loaded[free[-1]])):
                slot = free.pop()
                heapq.heappush(running, (self.now + self._start(self.loaded[slot], pair), slot, pair))
            if not running:
                return
            self.now, slot, pair = heapq.heappop(running)
            free.append(slot)
            result = PairResult(pair, play(self.elos[pair.player] - self.elos[pair.opponent], self.luck))
            self.search.record(result)
            yield result

    def _start(self, loaded: dict[str, None], pair: Pair) -> float:
        loads = (loaded.pop(pair.player, "absent") is not None) + (loaded.pop(pair.opponent, "absent") is not None)
        loaded[pair.player] = loaded[pair.opponent] = None
        while len(loaded) > self.kept:
            del loaded[next(iter(loaded))]
        seconds = 2 * GAME_S * self.luck.lognormvariate(-0.045, 0.3) + loads * LOAD_S
        self.issued += 1
        self.loads += loads
        self.busy_s += seconds
        return seconds


def stopping_points(farm: Farm, tolerances: list[float]) -> list[tuple[int, float]]:
    """Return the games and regret at each tolerance, from one run at the lowest.

    A search that reaches its tolerance waits for the pairs in flight and looks again, so those pairs are charged too.
    """
    stops: list[tuple[int, float]] = []
    drained_at: dict[int, int] = {}
    top, seen = max(elo for name, elo in farm.elos.items() if name != BASELINE), None
    for result in farm.results():
        if result.pair.confirmation:
            break
        if (standing := farm.search.standing) is None or standing == seen:
            continue
        seen = standing
        for level in range(len(stops), len(tolerances)):
            if standing.expected_loss > tolerances[level]:
                drained_at.pop(level, None)
            elif standing.pairs >= drained_at.setdefault(level, farm.issued) and level == len(stops):
                stops.append((2 * standing.pairs, top - farm.elos[standing.leader]))
    assert seen
    return stops + [(2 * seen.pairs, top - farm.elos[seen.leader])] * (len(tolerances) - len(stops))


def games_at_equal_regret(gauntlet: Floats, stops: Floats) -> float:
    """Interpolate between tolerances. The result is nan when even the lowest leaves more regret than the gauntlet."""
    games, regrets = stops.mean(0).T
    return math.exp(np.interp(-gauntlet.mean(), -np.minimum.accumulate(regrets), np.log(games), right=math.nan))


def with_error(values: Floats | list[float], digits: int = 2) -> str:
    return f"{np.mean(values):.{digits}f} ± {np.std(values, ddof=1) / len(values) ** 0.5:.{digits}f}"


def savings(options: argparse.Namespace) -> None:
    print("| Shape | Gauntlet's regret | Search games at that regret | Times fewer | With the confirmation |", end="")
    print(" At the default tolerance: regret | Games | Times fewer | With the confirmation |")
    tolerances = [tolerance for tolerance in TOLERANCES if tolerance >= options.lowest]
    default, default_rows = TOLERANCES.index(DEFAULT_TOLERANCE), []
    full, resampler, rows = GAMES * options.snapshots, np.random.default_rng(0), []
    for shape in options.shapes:
        runs = [
            (gauntlet_regret(elos, rng), stopping_points(Farm(elos, rng, options, tolerances[-1]), tolerances))
            for elos, rng in curves(shape, options)
        ]
        gauntlet, stops = (np.array(column) for column in zip(*runs, strict=True))
        samples = [np.arange(len(runs)), *resampler.integers(len(runs), size=(300, len(runs)))]
        rows.append(np.array([games_at_equal_regret(gauntlet[sample], stops[sample]) for sample in samples]))
        default_rows.append(np.array([stops[sample, default, 0].mean() for sample in samples]))
        print(
            f"| {shape} | {gauntlet.mean():.2f} | {rows[-1][0]:,.0f} | {factors(full, rows[-1:])} "
            f"| {with_error(stops[:, default, 1])} | {default_rows[-1][0]:,.0f} | {factors(full, default_rows[-1:])} |",
            flush=True,
        )
    print(f"| geometric mean | | | {factors(full, rows)} | | | {factors(full, default_rows)} |")


def factors(full: int, rows: list[Floats]) -> str:
    """Each row holds the measured games, and then the games of its bootstrap samples."""
    ratios = [np.exp(np.log(full / (np.array(rows) + extra)).mean(0)) for extra in (0, GAMES)]
    return " | ".join(f"{ratio[0]:.1f} ± {np.nanstd(ratio[1:]):.1f}" for ratio in ratios)


def whole(options: argparse.Namespace) -> None:
    """Play whole runs at the default tolerance, confirmation included."""
    print("| Shape | Gauntlet's regret | Regret | Search games | Times fewer | With the confirmation |", end="")
    print(" Interval covers | Loading | Idle | CPU ms a pair |")
    full = GAMES * options.snapshots
    for shape in options.shapes:
        rows, started = [], time.process_time()
        for elos, rng in curves(shape, options):
            farm = Farm(elos, rng, options, DEFAULT_TOLERANCE)
            pairs = sum(1 for _ in farm.results())
            verdict = farm.search.verdict()
            chosen, estimate = elos[verdict["best_snapshot"]], verdict["estimates"][verdict["best_snapshot"]]
            covered = estimate["low"] <= chosen <= estimate["high"]
            times = farm.loads * LOAD_S, farm.busy_s, farm.now * options.slots
            regrets = gauntlet_regret(elos, rng), max(elos.values()) - chosen
            rows.append((*regrets, verdict["search_games"], covered, pairs, *times))
        gauntlet, regret, games, covered, pairs, loading, busy, offered = np.array(rows).T
        error = games.std(ddof=1) / len(games) ** 0.5
        fewer = [f"{full / cost:.1f} ± {full * error / cost**2:.1f}" for cost in (games.mean(), games.mean() + GAMES)]
        print(
            f"| {shape} | {gauntlet.mean():.2f} | {with_error(regret)} | {games.mean():,.0f} | {' | '.join(fewer)} "
            f"| {covered.mean():.0%} | {loading.sum() / busy.sum():.1%} | {1 - busy.sum() / offered.sum():.0%} "
            f"| {1000 * (time.process_time() - started) / pairs.sum():.3f} |",
            flush=True,
        )


def watched(elos: dict[str, float], luck: random.Random, peak_mode: bool, pairs_each: int) -> int | None:
    """Let the snapshots arrive one by one, ask four times for each, and return how many had come at the first alarm."""
    tallies: defaultdict[tuple[str, str], Tally] = defaultdict(Tally)
    search = PeakSearch([], BASELINE, games=GAMES, book_size=BOOK, seed=luck.getrandbits(30), hold=True)
    for arrived, name in enumerate(elos, 1):
        search.add(Entrant(name, "run"))
        for _ in range(4):
            for number in range(pairs_each // 4):
                if not (pair := search.next_pair() if peak_mode else Pair(name, BASELINE, number, number)):
                    break
                result = PairResult(pair, play(elos[pair.player] - elos.get(pair.opponent, 0), luck))
                search.record(result)
                tallies[pair.player, pair.opponent].add(result.points)
            if passed_peak({"run": list(elos)[:arrived]}, BASELINE, tallies):
                return arrived
    return None


def alarms(options: argparse.Namespace) -> None:
    print("| Shape | Schedule | Runs with an alarm | Of them, before the true peak | Median snapshots after it |")
    for shape in options.shapes:
        for schedule, pairs_each in (("gauntlet", GAMES // 2), ("peak", 200)):
            delays = []
            for elos, rng in curves(shape, options):
                if arrived := watched(elos, random.Random(int(rng.integers(2**62))), schedule == "peak", pairs_each):
                    delays.append(arrived - 1 - int(np.argmax(list(elos.values()))))
            early, median = sum(delay < 0 for delay in delays), f"{np.median(delays):g}" if delays else ""
            print(f"| {shape} | {schedule} | {len(delays)} of {options.runs} | {early} | {median} |", flush=True)


if __name__ == "__main__":
    MEASURES = {measure.__name__: measure for measure in (savings, whole, alarms)}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("measure", choices=MEASURES)
    parser.add_argument("--shapes", nargs="+", choices=SHAPES, default=HEADLINE)
    parser.add_argument("--snapshots", type=int, default=20)
    parser.add_argument("--slots", type=int, default=2)
    parser.add_argument("--kept", type=int, default=1001, help="engines that a slot keeps loaded")
    parser.add_argument("--lowest", type=float, default=2.2, help="the lowest tolerance: reduce it if savings are nan")
    parser.add_argument("--runs", type=int, default=400)
    parser.add_argument("--seed", type=int, default=2027)
    arguments = parser.parse_args()
    MEASURES[arguments.measure](arguments)
