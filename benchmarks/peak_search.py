"""How much does the peak search save? Drives the real schedule, at its default settings, with simulated pairs.

    python benchmarks/peak_search.py cost   [--drift 3 6] [--scale 1 0.667] [--snapshots 20] [--slots 2] [--runs 30]
    python benchmarks/peak_search.py cost   --transfer top-only | smooth | own | wrong-end | blind | off
    python benchmarks/peak_search.py alarms [--shapes diverge flat]
    python benchmarks/peak_search.py waits  --snapshots 1000

Games can be played at all, 1/16 and 1/256 of the asked limit. From each rung to the next, every snapshot's strength
moves by `drift` Elo (half smooth over the run, half its own), and then all gaps are multiplied by `scale`. The search
is told neither. Regret is the true Elo of the best snapshot less that of the pick. Errors are standard errors.
Set OPENBLAS_NUM_THREADS=1 for the timings.
"""

import argparse
import heapq
import itertools
import math
import random
import resource
import time
import zlib
from collections import defaultdict
from collections.abc import Callable, Iterator

import numpy as np

from arena.records import Pair, PairResult
from arena.schedule.peak import PeakSearch, Rung
from arena.schedule.protocol import Entrant
from arena.stats.bradley_terry import Floats
from arena.stats.curve import passed_peak
from arena.stats.tally import Tally

BOOK = 30_000
DRAW_RATE, BLACK_ELO = 0.05, 35
RUNGS = [Rung("n16000", 1 / 16), Rung("n1000", 1 / 256)]
SHARES = {"": 1.0} | {rung.limit: rung.share for rung in RUNGS}
BASELINE = "baseline"

Shape = Callable[[Floats, np.random.Generator], Floats]
Elos = dict[str, dict[str, float]]
"""By limit and player."""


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
TRANSFERS = ["even", "top-only", "smooth", "own", "wrong-end", "blind", "off"]


def worlds(shape: str, drift: float, scale: float, options: argparse.Namespace) -> Iterator[tuple[Elos, random.Random]]:
    """Yield each run's true strengths, and a generator for its luck.

    With `wrong-end`, both short rungs show the curve back to front. With `blind`, they show no gaps but their drift.
    """
    x, kind = np.linspace(0, 1, options.snapshots), options.transfer
    smooth = {"smooth": 1 - 1e-6, "own": 0}.get(kind, 0.5)
    root = np.linalg.cholesky(smooth * np.exp(-0.5 * ((x[:, None] - x) / 0.3) ** 2) + (1 - smooth) * np.eye(len(x)))
    for run in range(options.runs):
        rng = np.random.default_rng([options.seed, zlib.crc32(shape.encode()), run])
        top = SHAPES[shape](x, rng)
        seen = {"wrong-end": top[::-1], "blind": 0 * top}.get(kind, top)
        middle = scale * (seen + drift * root @ rng.standard_normal(len(x)))
        bottom = scale * (middle + (kind != "top-only") * drift * root @ rng.standard_normal(len(x)))
        curves = [{f"run/{n}": elo for n, elo in enumerate(elos.tolist())} for elos in (top, middle, bottom)]
        elos = {limit: curve | {BASELINE: 0.0} for limit, curve in zip(SHARES, curves, strict=True)}
        yield elos, random.Random(int(rng.integers(2**62)))


def play(pair: Pair, elos: Elos, luck: random.Random) -> PairResult:
    """Play a pair whose length varies by 30%. A full-length game takes 1 s on average."""
    limit = pair.overrides[0].limit
    gap = elos[limit][pair.player] - elos[limit][pair.opponent]
    black, white = luck.random() - DRAW_RATE, luck.random() - DRAW_RATE
    points = (
        1 if black < 0 else 2 * (black * (1 + 10 ** (-(gap + BLACK_ELO) / 400)) < 1 - DRAW_RATE),
        1 if white < 0 else 2 * (white * (1 + 10 ** (-(gap - BLACK_ELO) / 400)) < 1 - DRAW_RATE),
    )
    return PairResult(pair, points, (True, True), 2 * SHARES[limit] * (0.48 + 1.04 * luck.random()))


def gauntlet_regret(elos: dict[str, float], games: int, luck: random.Random, repeats: int = 200) -> float:
    rng = np.random.default_rng(luck.getrandbits(62))
    true = np.array([elo for name, elo in elos.items() if name != BASELINE])
    decisive = rng.binomial((games + 1) // 2, 1 - DRAW_RATE, (2, repeats, len(true)))
    wins = rng.binomial(decisive, 1 / (1 + 10 ** (-(true + np.array([[[BLACK_ELO]], [[-BLACK_ELO]]])) / 400)))
    scores = wins.sum(0) / np.maximum(1, decisive.sum(0)) + rng.uniform(0, 1e-9, wins.shape[1:])
    return float(true.max() - true[scores.argmax(1)].mean())


def new_search(names: list[str], luck: random.Random, options: argparse.Namespace, **more: bool) -> PeakSearch:
    entrants, rungs = [Entrant(name, "run") for name in names], [] if options.transfer == "off" else RUNGS
    seed = luck.getrandbits(30)
    return PeakSearch(entrants, BASELINE, games=options.games, book_size=BOOK, seed=seed, rungs=rungs, **more)


def search_on_slots(elos: Elos, luck: random.Random, options: argparse.Namespace) -> tuple[str, float, float]:
    """Return the pick, the search's cost in full-length games, and how many full-length games' time it took."""
    names = [name for name in elos[""] if name != BASELINE]
    search, loaded = new_search(names, luck, options), {*names, BASELINE}
    running: list[tuple[float, PairResult]] = []
    now = cost = 0.0
    while True:
        while len(running) < options.slots and (pair := search.next_pair(loaded)):
            if pair.confirmation:
                return pair.player, cost, now
            result = play(pair, elos, luck)
            heapq.heappush(running, (now + result.cost_s, result))
        now, result = heapq.heappop(running)
        cost += result.cost_s
        search.record(result)


def with_error(values: Floats, digits: int = 1) -> str:
    return f"{np.mean(values):.{digits}f} ± {np.std(values, ddof=1) / len(values) ** 0.5:.{digits}f}"


def cost(options: argparse.Namespace) -> None:
    print("| Drift | Scale | Shape | Search cost | Times cheaper, confirmation counted | Regret | Gauntlet's |", end="")
    print(" Slots busy | CPU s a run |")
    full = options.games * options.snapshots
    for drift, scale in itertools.product(options.drift, options.scale):
        tables = []
        for shape in options.shapes:
            rows = []
            for elos, luck in worlds(shape, drift, scale, options):
                began = time.process_time()
                pick, spent, took = search_on_slots(elos, luck, options)
                regret = max(elo for name, elo in elos[""].items() if name != BASELINE) - elos[""][pick]
                gauntlet = gauntlet_regret(elos[""], options.games, luck)
                rows.append((spent, regret, gauntlet, took * options.slots, time.process_time() - began))
            tables.append(np.array(rows))
        for shape, group in [*zip(options.shapes, ([table] for table in tables), strict=True), ("**all**", tables)]:
            totals = np.array([table[:, 0] + options.games for table in group])
            times = math.exp(np.log(full / totals.mean(1)).mean())
            error = times * np.linalg.norm(totals.std(1, ddof=1) / totals.mean(1)) / len(group) / options.runs**0.5
            spent, regret, gauntlet, offered, seconds = np.vstack(group).T
            print(
                f"| {drift:g} | {scale:.2g} | {shape} | {spent.mean():,.0f} | {times:.1f} ± {error:.1f} "
                f"| {with_error(regret)} | {gauntlet.mean():.1f} | {spent.sum() / offered.sum():.0%} "
                f"| {seconds.mean():.2f} |",
                flush=True,
            )


def watch_a_gauntlet(elos: Elos, luck: random.Random, options: argparse.Namespace) -> tuple[int | None, float]:
    """Let the snapshots arrive one by one. Return how many had come at the first alarm, and the cost of each."""
    tallies, names = defaultdict[tuple[str, str], Tally](Tally), list(elos[""])[:-1]
    for arrived, name in enumerate(names, 1):
        for _ in range(4):
            for number in range(options.games // 8):
                tallies[name, BASELINE].add(play(Pair(name, BASELINE, number, number), elos, luck).points)
            if passed_peak({"run": names[:arrived]}, BASELINE, tallies):
                return arrived, options.games
    return None, options.games


def watch_a_search(elos: Elos, luck: random.Random, options: argparse.Namespace) -> tuple[int | None, float]:
    """The same for a peak search, which has time for a fifth of the gauntlet's games between two arrivals."""
    search, names, spent = new_search([], luck, options, hold=True), list(elos[""])[:-1], 0.0
    for arrived, name in enumerate(names, 1):
        search.add(Entrant(name, "run"))
        for _ in range(4):
            until = spent + options.games / 20
            while spent < until and (pair := search.next_pair(elos[""])):
                search.record(result := play(pair, elos, luck))
                spent += result.cost_s
            if search.passed_peaks():
                return arrived, spent / arrived
    return None, spent / len(names)


def alarms(options: argparse.Namespace) -> None:
    print(
        "| Shape | Schedule | Runs with an alarm | Of them, before the true peak | Median snapshots after it |", end=""
    )
    print(" Cost a snapshot |")
    watchers = {"peak": watch_a_search, "gauntlet": watch_a_gauntlet}
    for shape, schedule in itertools.product(options.shapes, options.schedules):
        delays, costs = [], []
        for elos, luck in worlds(shape, options.drift[0], options.scale[0], options):
            arrived, spent = watchers[schedule](elos, luck, options)
            costs.append(spent)
            if arrived:
                delays.append(arrived - 1 - int(np.argmax(list(elos[""].values())[:-1])))
        early, median = sum(delay < 0 for delay in delays), f"{np.median(delays):g}" if delays else ""
        print(f"| {shape} | {schedule} | {len(delays)} of {options.runs} | {early} | {median} | {np.mean(costs):.0f} |")


def waits(options: argparse.Namespace) -> None:
    """Time the calls that a slot waits for, with estimates in a thread as in a real run, and one whole estimate."""
    elos, luck = next(worlds(options.shapes[0], options.drift[0], options.scale[0], options))
    search, seconds = new_search(list(elos[""])[:-1], luck, options, background=True), []
    while len(seconds) < options.pairs:
        began = time.thread_time()
        if not (pair := search.next_pair(elos[""])) or pair.confirmation:
            break
        search.record(play(pair, elos, luck))
        seconds.append(time.thread_time() - began)
    print(f"{len(seconds):,} pairs: {1e6 * np.mean(seconds):.0f} µs each, {1e3 * max(seconds):.0f} ms at most")
    began = time.thread_time()
    search.verdict()
    print(f"a verdict meanwhile: {time.thread_time() - began:.2f} s")
    print(f"memory: {resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024:.0f} MB")
    inline, began = new_search(list(elos[""])[:-1], luck, options), time.thread_time()
    inline.verdict()
    print(f"one whole estimate: {time.thread_time() - began:.2f} s")


if __name__ == "__main__":
    MEASURES = {measure.__name__: measure for measure in (cost, alarms, waits)}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("measure", choices=MEASURES)
    parser.add_argument("--shapes", nargs="+", choices=SHAPES, default=HEADLINE)
    parser.add_argument("--drift", nargs="+", type=float, default=[3])
    parser.add_argument("--scale", nargs="+", type=float, default=[1])
    parser.add_argument("--transfer", choices=TRANSFERS, default="even", help="off plays no short games")
    parser.add_argument("--schedules", nargs="+", choices=["peak", "gauntlet"], default=["peak", "gauntlet"])
    parser.add_argument("--snapshots", type=int, default=20)
    parser.add_argument("--games", type=int, default=2000)
    parser.add_argument("--slots", type=int, default=2)
    parser.add_argument("--pairs", type=int, default=200_000, help="for waits")
    parser.add_argument("--runs", type=int, default=30)
    parser.add_argument("--seed", type=int, default=2028)
    arguments = parser.parse_args()
    MEASURES[arguments.measure](arguments)
