"""A gauntlet whose engine needs its files to travel, and ways to look at its run."""

import shutil
import sqlite3
import sys
from contextlib import closing, suppress
from pathlib import Path

# It cannot start where the home holds `broken`. It notes how it was last started.
_LAUNCHER = f"""#!/bin/sh
[ -e "$HOME/broken" ] && exit 132
[ -n "$NOTES" ] && echo "$(env; grep '^Sig[BI]' /proc/self/status; grep -H . /proc/self/oom_score_adj; nice)" >"$NOTES"
exec '{sys.executable}' -ES "$(dirname "$0")/pawns.py" "$@"
"""


def write_launcher(path):
    path.write_text(_LAUNCHER)
    path.chmod(0o755)
    return path


def write_gauntlet(project, games, *, think_s=0, time="n1000", tables=None, snapshots=None, **table):
    engine = project.folder / "engine"
    engine.mkdir(exist_ok=True)
    shutil.copy(Path(__file__).with_name("engine.py"), engine / "pawns.py")
    write_launcher(engine / "launch")
    base = {"command": ["engine/launch", str(think_s)], "reads": ["engine/pawns.py"]} | table
    new = {"extends": "base", "snapshots": project.snapshots(snapshots or {"1": 50, "2": 100})}
    book = project.book(*(f"startpos moves {b}g{b}f {w}c{w}d" for b in range(1, 10) for w in range(1, 10)))
    project.write({"base": base, "new": new}, tables, games=games, time=time, openings=book)


def played(project):
    return sorted((game.black, game.white, game.position, game.moves, game.reason) for game in project.games())


def rows(project, query):
    with suppress(sqlite3.Error), closing(sqlite3.connect(f"file:{project.out}/run.sqlite?mode=ro", uri=True)) as db:
        return db.execute(query).fetchall()
    return []


def pairs_by_host(project):
    query = "SELECT name, count(*) FROM pairs JOIN hosts ON hosts.id = host WHERE NOT aside GROUP BY name"
    return dict(rows(project, query))


def engines(machine):
    return machine.processes("pawns.py")


def actors(machine):
    return machine.processes("ray::ArenaSlot")


def hold(machine, after_games):
    """Make each engine on the machine wait once it has played so many games, so that no test races a run."""
    (machine.home / "hold").write_text(str(after_games))
    return machine


def holding(machine):
    return len(list(machine.home.glob("holding-*")))


def release(machine):
    (machine.home / "hold").unlink()
