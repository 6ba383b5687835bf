"""Each folder holds runs as a release stored them. Every later release must open them whole, and continue them.

run.sql is a whole store. Each other dump holds the rows of a run in another mode, below the lines that it printed.
"""

import re
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

import arena
from arena.store.database import FORMAT_VERSION, reading, writing

pytestmark = pytest.mark.posix
HERE = Path(__file__).parent


def store(project, version, mode=None):
    for folder in ("1", str(version)):
        shutil.copytree(HERE / folder, project.folder, dirs_exist_ok=True)
    project.out.mkdir(parents=True)
    with closing(sqlite3.connect(project.out / "run.sqlite")) as db:
        db.executescript((project.folder / "run.sql").read_text(encoding="utf-8"))
        if mode:
            tables = db.execute("SELECT name FROM sqlite_master WHERE type = 'table' AND name != 'reasons'").fetchall()
            rows = (project.folder / f"{mode}.sql").read_text(encoding="utf-8")
            db.executescript("".join(f"DELETE FROM {table};" for (table,) in tables) + rows)
            return re.findall("^-- (.*)", rows, re.MULTILINE)
    return []


@pytest.mark.parametrize("version", range(1, FORMAT_VERSION + 1))
def test_a_stored_run_opens_and_continues(project, version):
    store(project, version)
    stored = project.games()
    assert [(game.moves, game.reason, game.winner) for game in stored] == [("1g1f 1c1d", "resign", 1)] * 8
    assert {search[1:] for game in stored for search in game.searches()} == {(score, 3, 40) for score in (0, 1, 2)}

    pairings = project.play(games=6).pairings
    assert pairings[["player", "distinct_games"]].to_numpy().tolist() == [["new/1", 6], ["new/2", 6]]
    assert project.games()[:8] == stored and project.count() == 12


@pytest.mark.parametrize("mode", ["peak", "round-robin", "sprt"])
def test_every_mode_of_format_1_opens_unchanged_and_replays_nothing(project, mode):
    lines = store(project, 1, mode)
    project.config = project.folder / f"{mode}.toml"
    before, games = (project.out / "run.sqlite").read_bytes(), project.games()
    opened = arena.load(project.out)
    assert opened.pairings["line"].tolist() == lines
    assert all(opened.render(format) for format in ("text", "json", "markdown"))
    assert not opened.adjudication.empty
    assert arena.check(project.config, out=project.out, quiet=True).estimate.games == 0
    assert (project.out / "run.sqlite").read_bytes() == before

    continued = project.play()
    assert (project.games(), continued.pairings["line"].tolist()) == (games, lines)
    for key in {"peak": ["best_snapshot", "phase"], "sprt": ["llr", "pairs", "first_round"]}.get(mode, []):
        assert continued.verdict[key] == opened.verdict[key]


def test_a_migrated_store_has_the_tables_of_a_new_one(project, tmp_path):
    store(project, 1)
    shapes = []
    for folder in (project.out, tmp_path / "new"):
        with writing(folder):
            pass
        with reading(folder) as db:
            names = sorted(db.execute("SELECT type, name FROM sqlite_master"))
            shapes.append([(name, db.execute(f"PRAGMA {kind}_info({name})").fetchall()) for kind, name in names])
    assert shapes[0] == shapes[1]
