"""Measures each harness's cost per move, against an engine that answers at once. Needs Linux and a C compiler.

    python benchmarks/per_move.py [--ray] [--shogiarena VENV] [--shogitest BINARY]

The figure is the slope between a short and a long match, so start-up cancels. The engine's own time is included.
The harnesses take turns, so that a slow spell of the machine falls on all of them, and the fastest round counts.
"""

import argparse
import os
import statistics
import subprocess
import sys
import tempfile
from collections import defaultdict
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

import harnesses
from harnesses import REPLAY, Match, seconds

PLIES = 120
SHORT = 20
GAME_SHARES = {"ShogiArena": 0.025}
"""It is too slow for the full count."""


def costs(field: dict[str, harnesses.Harness], match: Match, games: int, rounds: int) -> dict[str, tuple[float, float]]:
    """Return each harness's microseconds a move, by its fastest matches and by its median ones."""
    extra = {label: 2 * max(1, int(games * GAME_SHARES.get(label, 1) / 2)) for label in field}
    times = defaultdict(list)
    for _ in range(rounds):
        for label, harness in field.items():
            for count in (0, extra[label]):
                times[label, count].append(seconds(harness, replace(match, games=SHORT + count)))

    def slope(label: str, typical: Callable[[list[float]], float]) -> float:
        return 1e6 * (typical(times[label, extra[label]]) - typical(times[label, 0])) / (extra[label] * PLIES)

    return {label: (slope(label, min), slope(label, statistics.median)) for label in field}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--games", type=int, default=3000)
    parser.add_argument("--rounds", type=int, default=4)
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
            found = costs(field, match, arguments.games, arguments.rounds)
            print(f"{infos} info line(s) a move")
            for label, (cost, median) in found.items():
                ratio = cost / found["arena"][0]
                print(f"  {label:13} {cost:7.1f} µs  {ratio:6.2f} x arena  (median round: {median:.1f})", flush=True)


if __name__ == "__main__":
    main()
