"""A gauntlet whose engine needs its files to travel, and ways to look at its run."""

import json
import shutil
import sqlite3
import sys
from contextlib import closing, suppress

from tests.support.project import MOCK

# It cannot start where the home holds `broken`, nor search where it holds `crashes`. It notes how it was started.
_LAUNCHER = f"""#!/bin/sh
[ -e "$HOME/broken" ] && {{ echo Illegal instruction >&2; exit 132; }}
[ -e "$HOME/crashes" ] && set -- '{{"faults": ["crash"]}}'
[ -n "$NOTES" ] && echo "$(env; grep '^Sig[BI]' /proc/self/status; grep -H . /proc/self/oom_score_adj; nice)" >>"$NOTES"
exec '{sys.executable}' "$(dirname "$0")/mock_engine.py" "$@"
"""

_COUNT_CLAIMS = """
import sys
from ray._raylet import GcsClient
print(len(GcsClient(address=sys.argv[1]).internal_kv_keys(b"", namespace=b"arena-claims")))
"""


def write_gauntlet(project, games, *, time="n1000", tables=None, env=None, gpus=None, **how):
    engine = project.folder / "engine"
    engine.mkdir(exist_ok=True)
    shutil.copy(MOCK, engine)
    (engine / "launch").write_text(_LAUNCHER)
    (engine / "launch").chmod(0o755)
    base = {"command": ["engine/launch", json.dumps(how)], "env": env, "gpus": gpus}
    new = {"extends": "base", "snapshots": project.snapshots({"1": 50, "2": 100})}
    project.write({"base": base, "new": new}, tables, games=games, time=time)


def played(project):
    return sorted((game.black, game.white, game.position, game.moves, game.reason) for game in project.games())


def rows(project, query):
    with suppress(sqlite3.Error), closing(sqlite3.connect(f"file:{project.out}/run.sqlite?mode=ro", uri=True)) as db:
        return db.execute(query).fetchall()
    return []


def pairs_by_host(project):
    return dict(rows(project, "SELECT name, count(*) FROM pairs JOIN hosts ON hosts.id = host GROUP BY name"))


def engines(machine):
    return machine.processes("mock_engine.py")


def actors(machine):
    return machine.processes("ray::ArenaSlot")


def claims(machine, address):
    """Return how many runs ask for a share of the cluster."""
    return int(machine.run(sys.executable, "-c", _COUNT_CLAIMS, address).splitlines()[-1])
