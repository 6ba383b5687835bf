"""Measures games per core-hour with a real YaneuraOu, and arena's share of slot time spent in searches.

    python benchmarks/throughput.py YANEURAOU [--shogiarena VENV] [--shogitest BINARY]

Every harness plays the same openings on one core. Start-up is taken off by also timing one pair.
Timed games never repeat, and the luck of their lengths would outweigh any overhead, so they are drawn at a fixed ply.
"""

import argparse
import sqlite3
import subprocess
import tempfile
from contextlib import closing
from dataclasses import replace
from pathlib import Path

import harnesses
from harnesses import Match, seconds

from arena.config.values import LAB
from arena.shogi.referee import Referee

FAIR = {
    "Threads": "1",
    "USI_Hash": "16",
    "NetworkDelay": "0",
    "NetworkDelay2": "0",
    "MinimumThinkingTime": "1",
    "RoundUpToFullSecond": "false",
    "USI_OwnBook": "false",
    "BookFile": "no_book",
}


def write_books(match: Match) -> None:
    assert match.lines
    lines = (LAB / "data" / "openings.sfen").read_text(encoding="utf-8").splitlines()
    lines = lines[: match.games // 2]
    # Numbered from 1, since some harnesses count the plies before an SFEN.
    sfens = [f"{Referee(line).board.sfen().rpartition(' ')[0]} 1" for line in lines]
    match.lines.write_text("".join(f"{line}\n" for line in lines), encoding="utf-8")
    match.sfens.write_text("".join(f"{sfen}\n" for sfen in sfens), encoding="utf-8")


def arena_in_detail(match: Match) -> str:
    with tempfile.TemporaryDirectory(dir=match.folder) as folder:
        command = harnesses.arena(replace(match, folder=Path(folder)))
        subprocess.run(list(map(str, command)), check=True, capture_output=True)
        with closing(sqlite3.connect(Path(folder, "run", "run.sqlite"))) as db:
            ms, searches, plies = db.execute(
                "SELECT sum(black_ms + white_ms), sum(black_searches + white_searches), avg(plies) FROM games"
            ).fetchone()
            share = ms / 1000 / db.execute("SELECT slot_s FROM commands").fetchone()[0]
    return f"arena's slot searches {share:.1%} of the time; {ms / searches:.1f} ms a search, {plies:.1f} plies a game"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("engine", type=Path)
    parser.add_argument("--node-games", type=int, default=100)
    parser.add_argument("--timed-games", type=int, default=20)
    parser.add_argument("--timed-plies", type=int, default=40)
    harnesses.add_peer_arguments(parser)
    arguments = parser.parse_args()
    field = {"arena": harnesses.arena, "cshogi.cli": harnesses.cshogi_cli} | harnesses.optional_peers(arguments)
    harnesses.pin_to_one_core()
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        base = Match(arguments.engine.absolute(), 0, folder, folder / "sfens", folder / "lines", options=FAIR)
        for label, match in {
            "n10000": replace(base, games=arguments.node_games, nodes=10_000),
            "b100": replace(base, games=arguments.timed_games, byoyomi_ms=100, plies=arguments.timed_plies),
        }.items():
            if not match.games:
                continue
            write_books(match)
            print(f"{label}: {arena_in_detail(match)}", flush=True)
            for peer, harness in field.items():
                start_up = seconds(harness, replace(match, games=2, nodes=1, byoyomi_ms=0, plies=2))
                rate = 3600 * match.games / (seconds(harness, match) - start_up)
                print(f"  {peer:11} {rate:8,.0f} games per core-hour", flush=True)


if __name__ == "__main__":
    main()
