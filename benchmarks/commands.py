"""Times every command and its Python call, at a usual size and at ten times that. Needs Linux.

    python benchmarks/commands.py [--cpu] [WORD]

WORD picks the jobs whose names hold it. Engines resign at once, so the time is arena's own. A command is timed as a
whole process; a Python call is timed after its imports. Each gets an input of its own. `--cpu` counts the CPU time of
all processes instead, for a busy machine.
"""

import os
import random
import shutil
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Callable, Iterator
from functools import partial
from itertools import islice
from pathlib import Path
from typing import NamedTuple
from urllib.request import ProxyHandler, build_opener

from inputs import fabricate, write_books, write_games
from startup import ARENA, timed, write_config

import arena
from arena.exports.export import FORMATS
from arena.lab.book import openings
from arena.lab.dataset import Dataset, whole_file
from arena.lab.engine.weights import material_only
from arena.lab.generate import generate
from arena.lab.packed import PSV
from arena.lab.settings import Training
from arena.lab.train import evenly, train
from arena.stats.elo import estimate_from_counts
from arena.stats.line import score_text
from arena.stats.reading import read_results
from arena.stats.unpaired import compare_all
from arena.store.hosts import set_aside
from arena.view.server import Viewer


class Ways(NamedTuple):
    """One piece of work, with its input made."""

    command: Callable[[], object]
    call: Callable[[], object]


Job = Callable[[Path, int], Ways]


def config_of(folder: Path, size: int, unit: str) -> Path:
    if unit == "book lines":
        write_books(folder / "book.sfen", folder / "bare.sfen", size)
        return write_config(folder, match="openings = 'book.sfen'")
    return write_config(folder, size, snapshot_mb=8) if unit == "snapshots" else write_config(folder)


def checking(unit: str, folder: Path, size: int) -> Ways:
    config = config_of(folder, size, unit)
    return Ways(partial(timed, "check", config), partial(arena.check, config, quiet=True))


def running(unit: str, folder: Path, size: int) -> Ways:
    config, games, out = config_of(folder, size, unit), size if unit == "games" else 2, folder / "run"
    command = partial(timed, "run", config, "--games", games, "--out", out)
    return Ways(command, partial(arena.run, config, games=games, out=out, quiet=True))


def running_again(unit: str, folder: Path, size: int) -> Ways:
    ways = running(unit, folder, size)
    ways.call()
    return ways


def reporting(format: str, unit: str, folder: Path, size: int) -> Ways:
    if unit == "games":
        fabricate(folder, size)
    else:
        fabricate(folder, 200 * size, players=size + 1)
    return Ways(partial(timed, "report", folder, "--format", format), lambda: arena.load(folder).render(format))


def matching(folder: Path, size: int) -> Ways:
    write_config(folder, 2)
    engine, evals, out = folder / "engine", [folder / "eval" / name for name in "01"], folder / "run"
    command = ["match", engine, "--eval", evals[0], "--eval", evals[1], "--time", "n1", "--games", size, "--out", out]
    call = partial(arena.match, engine, evals=evals, time="n1", games=size, out=out, quiet=True)
    return Ways(partial(timed, *command), call)


def starting(folder: Path, size: int) -> Ways:
    write_config(folder, size, snapshot_mb=8)
    own, engine, snapshots = folder / "own", folder / "engine", folder / "eval"
    return Ways(
        partial(timed, "init", own, "--engine", engine, "--snapshots", snapshots),
        lambda: arena.check(arena.init(own, engine=engine, snapshots=snapshots), quiet=True),
    )


def running_the_best(folder: Path, size: int) -> Ways:
    running("snapshots", folder, size).call()
    config, out = folder / "engines.toml", folder / "run"
    command = partial(timed, "run", config, "--top", 3, "--games", 4, "--out", out)
    return Ways(command, partial(arena.run, config, top=3, games=4, out=out, quiet=True))


def looking_back(command: str, players: int, folder: Path, size: int) -> Ways:
    """Runs of 10,000 games. With one player beside the baseline, it is the same in all, and half are copies."""
    for number in range(size):
        if players == 1 and number % 2:
            shutil.copytree(folder / str(number - 1), folder / str(number))
        else:
            fabricate(folder / str(number), 10_000, players + 1, seed=number, alike=players == 1)
    call = (lambda: arena.ratings(folder).render()) if command == "ratings" else partial(arena.list_runs, folder)
    return Ways(partial(timed, command, folder), call)


def setting_aside(folder: Path, size: int) -> Ways:
    fabricate(folder, size)

    def call() -> None:
        set_aside(folder, "host1")
        arena.load(folder).write(folder)

    return Ways(partial(timed, "hosts", folder, "--set-aside", "host1"), call)


def viewing(folder: Path, size: int) -> Ways:
    fabricate(folder, size)

    def visit(url: str) -> None:
        for path in ("", "report", "pairings", "games", "games/1"):
            build_opener(ProxyHandler({})).open(url + path).read()

    def command() -> None:
        with subprocess.Popen([*ARENA, "view", folder], stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as server:
            visit(server.stdout.readline().decode().strip())
            server.kill()

    def call() -> None:
        with Viewer(folder) as viewer:
            threading.Thread(target=viewer.serve_forever, args=(0.001,)).start()
            visit(viewer.url)
            viewer.shutdown()

    return Ways(command, call)


def exporting(format: str, folder: Path, size: int) -> Ways:
    write_games(folder, size)
    out = folder / "games"
    return Ways(
        partial(timed, "export", folder, "--format", format, "-o", out), partial(arena.export, folder, format, out)
    )


def summarising(compare: bool, folder: Path, size: int) -> Ways:
    rng, file = random.Random(0), folder / "lines.txt"
    lines = int((2 * size) ** 0.5) + 1 if compare else size
    scores = (score_text(*(rng.randint(1, most) for most in (2000, 100, 2000))) for _ in range(lines))
    file.write_text("".join(f"T1,b3000,{score} win black : white = 50.9% : 49.1%\n" for score in scores))

    def call() -> object:
        found = read_results(file.read_text()).results
        return [estimate_from_counts(one.wins, one.losses) for one in found], list(compare_all(found * compare))

    return Ways(partial(timed, "stats", file, *["--compare"] * compare), call)


def generating(folder: Path, size: int) -> Ways:
    out = folder / "teacher.psv"
    command = partial(timed, "lab", "generate", out, "--positions", size, "--jobs", 1)
    return Ways(command, partial(generate, out, PSV, material_only(), positions=size, depth=1, seed=0, jobs=1))


def training(folder: Path, size: int) -> Ways:
    generating(folder, 2000).call()
    teacher, out = folder / "teacher.psv", folder / "evalsave"
    teacher.write_bytes(teacher.read_bytes() * (size // 2000))

    def call() -> object:
        data = Dataset([whole_file(teacher, None)])
        return list(train(data, material_only(), out, Training(), evenly(data, Training(), None)))

    return Ways(partial(timed, "lab", "train", teacher, "--out", out), call)


def jobs() -> Iterator[tuple[str, int, str, Job]]:
    """Yield each job's name, its usual size and the unit of that."""
    for unit, size in (("snapshots", 20), ("book lines", 30_000)):
        yield "check", size, unit, partial(checking, unit)
    for unit, size in (("games", 2000), ("snapshots", 20)):
        yield "run", size, unit, partial(running, unit)
        yield "run, with nothing left to play", size, unit, partial(running_again, unit)
    yield "match", 200, "games", matching
    yield "init --engine", 20, "snapshots", starting
    yield "run --top 3", 20, "snapshots", running_the_best
    yield "list", 10, "runs of 10,000 games", partial(looking_back, "list", 5)
    for players, unit in ((5, "5 snapshots"), (20, "20 snapshots"), (1, "the same two players")):
        yield "ratings", 10, f"runs of 10,000 games, with {unit}", partial(looking_back, "ratings", players)
    for format in ("text", "html"):
        for unit, size in (("games", 40_000), ("snapshots", 20)):
            yield f"report --format {format}", size, unit, partial(reporting, format, unit)
    yield "view, to the first pages", 40_000, "games", viewing
    yield "hosts --set-aside", 40_000, "games", setting_aside
    for format in FORMATS:
        yield f"export --format {format}", 2000, "games", partial(exporting, format)
    yield "stats", 10_000, "result lines", partial(summarising, False)
    yield "stats --compare", 10_000, "comparisons", partial(summarising, True)
    yield "lab generate", 5000, "positions", generating
    yield "lab train", 200_000, "positions", training
    yield (
        "lab book",
        800,
        "openings",
        lambda _, size: Ways(partial(timed, "lab", "book", "--count", size), lambda: list(islice(openings(0), size))),
    )


def clock() -> float:
    return sum(os.times()[:4]) if "--cpu" in sys.argv else time.perf_counter()


def seconds(job: Job, size: int, way: str) -> float:
    with tempfile.TemporaryDirectory() as folder:
        work = getattr(job(Path(folder), size), way)
        began = clock()
        work()
        return clock() - began


def main() -> None:
    seconds(partial(running, "games"), 2, "call")  # which makes the imports
    print("| Command | Usual size | Command, s | At 10x | Python, s | At 10x |\n|---|---|--:|--:|--:|--:|")
    for name, size, unit, job in jobs():
        if "".join(word for word in sys.argv[1:] if word != "--cpu") in f"{name} {unit}":
            times = [f"{seconds(job, times * size, way):.2f}" for way in Ways._fields for times in (1, 10)]
            print(f"| `{name}` | {size:,} {unit} | {' | '.join(times)} |", flush=True)


if __name__ == "__main__":
    main()
