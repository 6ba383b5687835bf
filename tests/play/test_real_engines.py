import shutil

import pytest
import shogi

from arena.records import FAULTS
from tests.support.project import mock


def installed(name):
    return shutil.which(name) or shutil.which(name, path="/usr/games") or pytest.skip(f"{name} is not installed")


def assert_clean(games, count):
    assert len(games) == count
    for game in games:
        assert game.reason not in FAULTS, game.detail
        board = shogi.Board()
        for move in [*game.position.split()[2:], *game.moves.split()]:
            assert move in [legal.usi() for legal in board.legal_moves]
            board.push_usi(move)
        assert board.is_checkmate() == (game.reason == "checkmate")


@pytest.mark.parametrize("time", ["n2000.d1", "b20.b10", "t1500/i10.t200/i10"])
def test_fairy_stockfish(project, time):
    fairy = {"command": installed("fairy-stockfish")}
    project.write({"a": fairy, "b": fairy}, time=time, games=2, max_plies=80)
    project.play()
    assert_clean(project.games(), 2)
    assert all(game.efforts[0].nodes and next(game.searches()).depth for game in project.games())


def test_gpsusi_plays_from_a_bare_sfen_without_a_move_number(project):
    gps = {"command": installed("gpsusi"), "options": {"LimitDepth": 4}, "time": "b3000"}
    book = project.book("lnsgkgsnl/1r5b1/ppppppppp/9/9/9/PPPPPPPPP/1B5R1/LNSGKGSNL b -")
    project.write({"gps": gps, "other": mock(resigns=0)}, games=2, max_plies=6, openings=book)
    project.play()
    assert [(game.reason, game.plies) for game in project.games()] == [("max-plies", 6)] * 2


def test_a_limit_that_would_abort_gpsusi_is_refused(project):
    project.write({"gps": {"command": installed("gpsusi")}, "other": mock()}, time=["b1000", "t1000/i100"])
    assert "Give it byoyomi" in project.refusal()


@pytest.mark.parametrize("name", ["fairy-stockfish", "arena-engine"])
def test_rtime_is_refused_for_engines_that_ignore_it(project, name):
    project.write({"a": mock(), "b": {"command": name if name == "arena-engine" else installed(name)}}, time="r100")
    assert "does not keep the limit 'r100'" in project.refusal()
