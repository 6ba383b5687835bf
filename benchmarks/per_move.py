"""Measures each harness's cost per move, against an engine that answers at once. Needs Linux and a C compiler.

    python benchmarks/per_move.py [--ray] [--shogiarena VENV] [--shogitest BINARY]

The engine notes when each game starts, and a figure is the slope between two game counts about a second apart. So
start-up is left out, and the engine's own time is included. A shared machine has slow spells that last for seconds:
the harnesses take turns, and the fastest second of each counts.
"""

import argparse
import os
import statistics
import subprocess
import sys
import tempfile
from bisect import bisect
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import harnesses
from harnesses import REPLAY, Match, seconds

PLIES = 120
GAME_SHARES = {"ShogiArena": 0.025}
"""It is too slow for the full count."""


def slopes(starts: list[float]) -> Iterator[float]:
    """Yield the microseconds a move over each stretch of games that took at least a second."""
    for first, began in enumerate(starts):
        if (last := bisect(starts, began + 1)) < len(starts):
            yield 1e6 * (starts[last] - began) / ((last - first) * PLIES)


def measure(field: dict[str, harnesses.Harness], match: Match, rounds: int) -> dict[str, list[float]]:
    found = defaultdict(list)
    log = Path(os.environ["REPLAY_STARTS"])
    for _ in range(rounds):
        for label, harness in field.items():
            games = 2 * int(match.games * GAME_SHARES.get(label, 1) / 2)
            log.write_text("")
            seconds(harness, replace(match, games=games))
            starts = sorted(map(float, log.read_text().split()))[-games:]  # arena's check searches first
            assert len(starts) == games, f"{label} started {len(starts)} games of {games}"
            found[label] += slopes(starts)
    return found


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--games", type=int, default=2000)
    parser.add_argument("--rounds", type=int, default=4)
    parser.add_argument("--ray", action="store_true", help="also through Ray, in a network namespace (needs root)")
    harnesses.add_peer_arguments(parser)
    arguments = parser.parse_args()
    field = {"floor loop": harnesses.floor_loop, "arena": harnesses.arena, "cshogi.cli": harnesses.cshogi_cli}
    field |= {"arena on Ray": harnesses.arena_on_ray} if arguments.ray else {}
    field |= harnesses.optional_peers(arguments)
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        match = Match(folder / "replay", arguments.games, folder, folder / "openings.sfen")
        subprocess.run(["cc", "-O2", "-o", match.engine, REPLAY / "replay_engine.c"], check=True)
        subprocess.run([sys.executable, REPLAY / "replay_games.py", folder / "games", match.sfens], check=True)
        os.environ.update(REPLAY_GAMES=str(folder / "games"), REPLAY_STARTS=str(folder / "starts"))
        harnesses.pin_to_one_core()
        for infos in (1, 20):
            os.environ["REPLAY_INFO"] = str(infos)
            found = measure(field, match, arguments.rounds)
            print(f"{infos} info line(s) a move")
            for label, costs in found.items():
                cost, ratio, median = min(costs), min(costs) / min(found["arena"]), statistics.median(costs)
                print(f"  {label:13} {cost:7.1f} µs  {ratio:6.2f} x arena  (median second: {median:.1f})", flush=True)


if __name__ == "__main__":
    main()
