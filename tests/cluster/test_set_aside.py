"""Setting a host's games aside, and restoring them."""

import socket
import sqlite3
from contextlib import closing

import pytest
from typer.testing import CliRunner

from arena.cli.main import app
from arena.errors import ArenaError, InputError
from arena.store.hosts import restore, set_aside
from tests.cluster.matches import played, rows, write_gauntlet

_FRESH = "SELECT count(*), sum(fresh) FROM games JOIN pairs ON pairs.id = pair WHERE NOT aside"


def hosts(project, *arguments):
    return CliRunner().invoke(app, ["hosts", str(project.out), *arguments], catch_exceptions=False).output


def test_games_set_aside_are_restored_or_replayed_and_never_deleted(project):
    """Four pairs on two openings, so that half the games are repeats. The first three were played on `odd`."""
    write_gauntlet(project, 8, snapshots={"1": 50})
    project.book("startpos moves 7g7f 3c3d", "startpos moves 2g2f 8c8d")
    project.play(slots=1)
    with closing(sqlite3.connect(project.out / "run.sqlite")) as db, db:
        db.execute("INSERT INTO hosts VALUES (99, 'odd', 1, 0)")
        db.execute("UPDATE pairs SET host = 99 WHERE id <= 3")
    games, tables = played(project), [rows(project, f"SELECT * FROM {name}") for name in ("games", "pairs", "hosts")]

    assert (set_aside(project.out, "odd"), set_aside(project.out, "odd")) == (6, 0)
    assert restore(project.out, "odd") == (6, 0)
    assert tables == [rows(project, f"SELECT * FROM {name}") for name in ("games", "pairs", "hosts")]

    assert "Set aside 6 games of odd" in hosts(project, "--set-aside", "odd")
    assert rows(project, _FRESH) == [(2, 2)]
    project.play(slots=1)
    assert played(project) == games and project.count() == 14 and rows(project, _FRESH) == [(8, 4)]
    assert restore(project.out, "odd") == (0, 6) and played(project) == games
    assert "odd" in hosts(project)

    set_aside(project.out, socket.gethostname())
    with pytest.raises(ArenaError, match="set aside"):
        project.play(slots=1)
    assert project.count() == 14
    with pytest.raises(InputError, match="Did you mean 'odd'"):
        hosts(project, "--restore", "od")
