"""The command line with which each harness plays the same match, one game at a time."""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from pathlib import Path

REPLAY = Path(__file__).absolute().with_name("replay")
BOOK_PLIES = 16
"""The length of the bundled book's openings."""


@dataclass(frozen=True)
class Match:
    engine: Path
    games: int
    folder: Path
    """Empty, for the harness to write in."""
    sfens: Path
    """Openings as bare SFEN."""
    lines: Path | None = None
    """The same as `startpos moves`, the only form that cshogi.cli reads. None: it plays the start position."""
    nodes: int = 1000
    byoyomi_ms: int = 0
    options: dict[str, str] = field(default_factory=dict)
    plies: int = 320
    """After the opening; then a draw."""


Harness = Callable[[Match], list[object]]


def arena(match: Match) -> list[object]:
    token = f"b{match.byoyomi_ms}" if match.byoyomi_ms else f"n{match.nodes}"
    options = ", ".join(f"{name} = {json.dumps(value)}" for name, value in match.options.items())
    config = match.folder / "engines.toml"
    config.write_text(
        f"[match]\ntime = '{token}'\nhash = 16\ngames = {match.games}\nopenings = '{match.sfens}'\n"
        f"max_plies = {match.plies}\n"
        f"[engines.a]\ncommand = '{match.engine}'\noptions = {{ {options} }}\n[engines.b]\nextends = 'a'\n",
        encoding="utf-8",
    )
    return [sys.executable, "-m", "arena", "run", config, "--out", match.folder / "run", "--slots", 1]


def arena_on_ray(match: Match) -> list[object]:
    return [REPLAY / "loopback-only", *arena(match), "--ray", "local"]


def floor_loop(match: Match) -> list[object]:
    return [sys.executable, REPLAY / "floor_loop.py", match.engine, match.sfens, match.games]


def cshogi_cli(match: Match) -> list[object]:
    # It has no node limit, so YaneuraOu is given one as an option, under a byoyomi that it never reaches.
    limit = {} if match.byoyomi_ms or not match.options else {"NodesLimit": str(match.nodes)}
    options = ",".join(f"{name}:{value}" for name, value in (match.options | limit).items())
    draw = match.plies + BOOK_PLIES * bool(match.lines)  # it counts the opening's moves too
    command = [sys.executable, "-m", "cshogi.cli", match.engine, match.engine, "--games", match.games, "--draw", draw]
    command += ["--byoyomi", match.byoyomi_ms or 10_000, "--keep-process"]
    command += ["--options1", options, "--options2", options] if options else []
    return command + (["--opening", match.lines, "--opening-moves", 1000] if match.lines else [])


def add_peer_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--shogiarena", type=Path, metavar="VENV", help="a virtual environment with shogiarena 1.3.2")
    parser.add_argument("--shogitest", type=Path, metavar="BINARY")


def optional_peers(arguments: argparse.Namespace) -> dict[str, Harness]:
    def shogiarena(match: Match) -> list[object]:
        options = json.dumps({"Threads": 1} | match.options)
        limit = (
            f"{{time_ms: 0, byoyomi_ms: {match.byoyomi_ms}}}" if match.byoyomi_ms else f"{{node_limit: {match.nodes}}}"
        )
        settings = [f"SA_VENV={arguments.shogiarena}", f"TMPDIR={match.folder}", f"OPTIONS={options}", f"LIMIT={limit}"]
        settings.append(f"MAX_PLIES={match.plies}")
        return ["env", *settings, REPLAY / "shogiarena-match", match.engine, match.engine, match.games, match.sfens]

    def shogitest(match: Match) -> list[object]:
        limit = f"tc=0,{match.byoyomi_ms / 1000}" if match.byoyomi_ms else f"nodes={match.nodes}"
        each = [limit, "timemargin=500", *(f"option.{name}={value}" for name, value in match.options.items())]
        engines = [word for name in "ab" for word in ("-engine", f"cmd={match.engine}", f"name={name}")]
        # Its -games counts openings and -rounds the games of each, the reverse of its README.
        counts = ["-games", match.games // 2, "-rounds", 2, "-maxmoves", match.plies]
        return [arguments.shogitest.absolute(), *engines, "-each", *each, *counts, "-openings", f"file={match.sfens}"]

    peers = {"ShogiArena": arguments.shogiarena and shogiarena, "shogitest": arguments.shogitest and shogitest}
    return {name: peer for name, peer in peers.items() if peer}


def pin_to_one_core() -> None:
    """Unpinned, the time that a sleeping core takes to wake swamps everything else."""
    os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})


def seconds(harness: Harness, match: Match) -> float:
    """Return the real time that a harness takes for a match, played in a new folder below `match.folder`."""
    with tempfile.TemporaryDirectory(dir=match.folder) as folder:
        command = list(map(str, harness(replace(match, folder=Path(folder)))))
        began = time.perf_counter()
        ran = subprocess.run(command, cwd=folder, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True)
        if ran.returncode:
            sys.exit(f"{' '.join(command)} failed:\n{ran.stderr[-2000:]}")
        return time.perf_counter() - began
