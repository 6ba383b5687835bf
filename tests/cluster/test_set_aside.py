import socket
import sqlite3
from contextlib import closing

import pytest

from arena.store.hosts import restore, set_aside
from tests.cluster.matches import played, rows
from tests.support.project import mock

_FRESH = "SELECT count(*), sum(fresh) FROM games JOIN pairs ON pairs.id = pair WHERE NOT aside"


@pytest.fixture
def run(project):
    """Four pairs on two openings, so that half the games are repeats. The first three were played on `odd`."""
    book = project.book("startpos moves 7g7f", "startpos moves 2g2f")
    project.write({"a": mock(), "b": mock(elo=50)}, games=8, openings=book)
    project.run("--slots", 1)
    with closing(sqlite3.connect(project.out / "run.sqlite")) as db, db:
        db.execute("INSERT INTO hosts VALUES (99, 'odd', 1, 0)")
        db.execute("UPDATE pairs SET host = 99 WHERE id <= 3")
    return project


def test_games_set_aside_are_replayed_and_never_deleted(run):
    games = played(run)
    assert "Set aside 6 games of odd" in run.arena("hosts", "--set-aside", "odd").stdout
    assert rows(run, _FRESH) == [(2, 2)]

    run.run()

    assert played(run) == games and run.count() == 14 and rows(run, _FRESH) == [(8, 4)]
    assert restore(run.out, "odd") == (0, 6) and played(run) == games
    assert "odd" in run.arena("hosts").stdout


def test_restoring_before_a_replay_undoes_everything(run):
    tables = [rows(run, f"SELECT * FROM {table}") for table in ("games", "pairs", "hosts")]
    assert (set_aside(run.out, "odd"), set_aside(run.out, "odd")) == (6, 0)
    assert restore(run.out, "odd") == (6, 0)
    assert tables == [rows(run, f"SELECT * FROM {table}") for table in ("games", "pairs", "hosts")]


def test_a_barred_host_plays_no_more_and_an_unknown_one_is_refused(run):
    set_aside(run.out, socket.gethostname())
    assert "set aside" in run.run(status=1).stderr and run.count() == 8
    assert "Did you mean 'odd'?" in run.arena("hosts", "--restore", "od", status=2).stderr
