"""Each folder holds a run as a release stored it. Every later release must open it whole, and continue it."""

import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

import arena
from arena.store.database import FORMAT_VERSION


@pytest.mark.parametrize("version", range(1, FORMAT_VERSION + 1))
@pytest.mark.posix
def test_a_stored_run_opens_and_continues(project, version):
    shutil.copytree(Path(__file__).with_name(str(version)), project.folder, dirs_exist_ok=True)
    project.out.mkdir(parents=True)
    with closing(sqlite3.connect(project.out / "run.sqlite")) as db:
        db.executescript((project.folder / "run.sql").read_text(encoding="utf-8"))
    stored = project.games()
    assert [(game.moves, game.reason, game.winner) for game in stored] == [("1g1f 1c1d", "resign", 1)] * 8
    assert {search[1:] for game in stored for search in game.searches()} == {(score, 3, 40) for score in (0, 1, 2)}

    pairings = arena.run(project.config, out=project.out, games=6, quiet=True).pairings
    assert pairings[["player", "distinct_games"]].to_numpy().tolist() == [["new/1", 6], ["new/2", 6]]
    assert project.games()[:8] == stored
