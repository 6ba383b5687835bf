"""Measures games per core-hour with a real YaneuraOu, and arena's share of slot time spent in searches.

    python benchmarks/throughput.py YANEURAOU [--shogiarena VENV] [--shogitest BINARY]

Every harness plays the same openings on one core. Start-up is taken off by also timing one pair.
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

from arena.config.identity import LAB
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
    lines = [line for line in lines if line.startswith("startpos")][: match.games // 2]
    match.lines.write_text("".join(f"{line}\n" for line in lines), encoding="utf-8")
    match.sfens.write_text("".join(f"{Referee(line).board.sfen()}\n" for line in lines), encoding="utf-8")


def search_share(match: Match) -> tuple[float, float]:
    """Return the share of arena's slot time spent in searches, and the mean milliseconds of one."""
    with tempfile.TemporaryDirectory(dir=match.folder) as folder:
        command = harnesses.arena(replace(match, folder=Path(folder)))
        subprocess.run(list(map(str, command)), check=True, capture_output=True)
        with closing(sqlite3.connect(Path(folder, "run", "run.sqlite"))) as db:
            ms, searches = db.execute(
                "SELECT sum(black_ms + white_ms), sum(black_searches + white_searches) FROM games"
            ).fetchone()
            return ms / 1000 / db.execute("SELECT slot_s FROM commands").fetchone()[0], ms / searches


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("engine", type=Path)
    parser.add_argument("--node-games", type=int, default=100)
    parser.add_argument("--timed-games", type=int, default=8)
    harnesses.add_peer_arguments(parser)
    arguments = parser.parse_args()
    field = {"arena": harnesses.arena, "cshogi.cli": harnesses.cshogi_cli} | harnesses.optional_peers(arguments)
    harnesses.pin_to_one_core()
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        base = Match(arguments.engine.absolute(), 0, folder, folder / "sfens", folder / "lines", options=FAIR)
        for label, match in {
            "n10000": replace(base, games=arguments.node_games, nodes=10_000),
            "b100": replace(base, games=arguments.timed_games, byoyomi_ms=100),
        }.items():
            if not match.games:
                continue
            write_books(match)
            share, ms = search_share(match)
            print(f"{label}: arena's slot searches {share:.1%} of the time, {ms:.1f} ms a search", flush=True)
            for peer, harness in field.items():
                start_up = seconds(harness, replace(match, games=2, nodes=1, byoyomi_ms=0))
                rate = 3600 * match.games / (seconds(harness, match) - start_up)
                print(f"  {peer:11} {rate:8,.0f} games per core-hour", flush=True)


if __name__ == "__main__":
    main()
