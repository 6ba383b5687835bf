import shutil
from contextlib import closing

import pytest
import shogi

from arena.config.time_control import parse_limit
from arena.config.values import Conditions, Player, SlotSettings
from arena.farm.engine_pool import EnginePool
from arena.farm.trials import try_limits
from arena.records import FAULTS
from arena.usi.errors import SetupError
from tests.support.project import mock
from tests.support.slots import play, play_pairs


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
def test_fairy_stockfish(time):
    command = (installed("fairy-stockfish"),)
    limits = map(parse_limit, time.split("."))
    games = play(*(Player(limit.token, command, limit, hash_mb=16) for limit in limits), max_plies=30)
    assert_clean(games, 2)
    assert all(any(search.nodes and search.depth for search in game.searches()) for game in games)


def test_gpsusi_plays_from_a_bare_sfen_without_a_move_number(project):
    gps = {"command": installed("gpsusi"), "options": {"LimitDepth": 4}, "time": "b3000"}
    book = project.book("lnsgkgsnl/1r5b1/ppppppppp/9/9/9/PPPPPPPPP/1B5R1/LNSGKGSNL b -")
    project.write({"gps": gps, "other": mock(resigns=0)}, games=2, max_plies=6, openings=book)
    project.play()
    assert [(game.reason, game.plies) for game in project.games()] == [("max-plies", 6)] * 2


def test_a_limit_that_would_abort_gpsusi_is_refused():
    (reply,) = play_pairs(Player("gps", (installed("gpsusi"),), parse_limit("t1000/i100"), hash_mb=16))
    assert reply.stage == "options" and "Give it byoyomi" in reply.cause


@pytest.mark.parametrize("name", ["fairy-stockfish", "arena-engine"])
def test_rtime_is_refused_for_engines_that_ignore_it(name):
    engine = Player(name, (name if name == "arena-engine" else installed(name),), parse_limit("r100"), hash_mb=16)
    with (
        closing(EnginePool(SlotSettings(), 1000)) as pool,
        pytest.raises(SetupError, match="not keep the limit 'r100'"),
    ):
        try_limits(pool, engine, [engine.limit], "startpos", Conditions(move_timeout_s=0.5))
