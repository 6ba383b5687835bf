"""Measures each harness's cost per move, against an engine that answers at once. Needs Linux and a C compiler.

    python benchmarks/per_move.py [--ray] [--shogiarena VENV] [--shogitest BINARY]

The figure is the slope between a short and a long match, so start-up cancels. The engine's own time is included.
"""

import argparse
import os
import subprocess
import sys
import tempfile
from dataclasses import replace
from pathlib import Path

import harnesses
from harnesses import REPLAY, Match, seconds

PLIES = 120
SHORT = 20


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--games", type=int, default=2000)
    parser.add_argument("--repeats", type=int, default=3, help="the fastest counts")
    parser.add_argument("--ray", action="store_true", help="also through Ray, in a network namespace (needs root)")
    harnesses.add_peer_arguments(parser)
    arguments = parser.parse_args()
    field = {"floor loop": harnesses.floor_loop, "arena": harnesses.arena, "cshogi.cli": harnesses.cshogi_cli}
    field |= {"arena on Ray": harnesses.arena_on_ray} if arguments.ray else {}
    field |= harnesses.optional_peers(arguments)
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        match = Match(folder / "replay", SHORT, folder, folder / "openings.sfen")
        subprocess.run(["cc", "-O2", "-o", match.engine, REPLAY / "replay_engine.c"], check=True)
        subprocess.run([sys.executable, REPLAY / "replay_games.py", folder / "games", match.sfens], check=True)
        harnesses.pin_to_one_core()
        for infos in (1, 20):
            os.environ.update(REPLAY_GAMES=str(folder / "games"), REPLAY_INFO=str(infos))
            costs = {}
            for label, harness in field.items():
                # ShogiArena is too slow for the full count, and Ray's start-up too unsteady for it.
                games = int(arguments.games * {"ShogiArena": 0.05, "arena on Ray": 3}.get(label, 1))
                short, long = (
                    min(seconds(harness, replace(match, games=count)) for _ in range(arguments.repeats))
                    for count in (SHORT, SHORT + games)
                )
                costs[label] = 1e6 * (long - short) / (games * PLIES)
            print(f"{infos} info line(s) a move")
            for label, cost in costs.items():
                print(f"  {label:13} {cost:7.1f} µs  {cost / costs['arena']:6.2f} x arena", flush=True)


if __name__ == "__main__":
    main()
