"""Times the fixed schedules, the SPRT, the rating fit, the host test and the reading of result lines, in CPU time.

Usage: python benchmarks/statistics_speed.py
"""

import random
import time
from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np
from statistics_coverage import World, play

from arena.records import Pair, PairResult
from arena.schedule.fixed import Gauntlet, RoundRobin
from arena.schedule.protocol import Entrant
from arena.schedule.sprt import Sprt
from arena.stats.hosts import odd_hosts
from arena.stats.ratings import fit_ratings
from arena.stats.reading import read_results

PAIRS = 500_000


@contextmanager
def timed(name: str) -> Iterator[None]:
    start = time.process_time()
    yield
    print(f"{name:64}{time.process_time() - start:6.2f} s", flush=True)


def schedules() -> None:
    entrants = [Entrant(str(number)) for number in range(200)]
    for kind in (Gauntlet, RoundRobin):
        schedule = kind(entrants, "0", games=10_000, book_size=5000)
        slots = [schedule.next_pair() for _ in range(1000)]
        issued = []
        with timed(f"{kind.__name__}, 200 players, 1,000 slots: issue and record {PAIRS:,}"):
            for number in range(PAIRS):
                pair = slots[number % 1000]
                schedule.record(PairResult(pair, (2, 0)))
                slots[number % 1000] = schedule.next_pair(pair[:2])
                issued.append(pair)
        results = [PairResult(pair, (2, 0)) for pair in issued]
        with timed(f"{kind.__name__}: restore them"):
            kind(entrants, "0", games=10_000, book_size=5000).restore(results)
    rng = random.Random(0)
    results = [PairResult(Pair("1", "0", n, n), (rng.choice((0, 2)), rng.choice((0, 2)))) for n in range(PAIRS)]
    test = Sprt(
        entrants[:2], "0", elo0=0, elo1=0.1, alpha=0.05, beta=0.05, model="normalized", games=None, book_size=PAIRS
    )
    with timed(f"Sprt: restore {PAIRS:,}"):
        test.restore(results)


def statistics() -> None:
    rng = np.random.default_rng(0)
    tallies = {(str(a), str(b)): play(rng, World(), 2 * (a - b), 100) for a in range(200) for b in range(a)}
    with timed("Ratings of a 200-player round robin"):
        fit_ratings(tallies, "0")
    farm = {str(host): {elo: play(rng, World(), elo, 20) for elo in range(20)} for host in range(1000)}
    with timed("Host test, 1,000 hosts and 20 pairings"):
        odd_hosts(farm)
    for unit in ("T1,b3000,1012 – 67 – 1161(46.57% R-23.86) win black : white\n", "prose ", "1-", "1 ", "1-2-3 x "):
        text = unit * (10**7 // len(unit))
        with timed(f"Read 10 million characters of {unit[:20]!r}"):
            read_results(text)


if __name__ == "__main__":
    schedules()
    statistics()
