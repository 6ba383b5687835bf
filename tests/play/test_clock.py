import itertools
import re

import pytest

from arena.config.time_control import parse_limit
from arena.config.values import Conditions
from arena.game.clock import Clock
from arena.records import Reason, Side
from arena.usi.connection import Connection
from arena.usi.process import ThreadedProcess
from arena.usi.transcript import Transcript
from tests.support.slots import SHUFFLE, play, play_pairs, player

NODESTIME = ["nodestime type spin default 0 min 0 max 10000"]


@pytest.mark.parametrize(
    ("token", "line"),
    [
        ("b3000", "go btime 0 wtime 0 byoyomi 3000"),
        ("t300000", "go btime 300000 wtime 300000 byoyomi 0"),
        ("t300000/b10000", "go btime 300000 wtime 300000 byoyomi 10000"),
        ("t60000/i3000", "go btime 60000 wtime 60000 binc 3000 winc 3000"),
        ("i3000", "go btime 3000 wtime 3000 binc 3000 winc 3000"),
        ("d8", "go depth 8"),
        ("n100000", "go nodes 100000"),
        ("r300", "go rtime 300"),
        ("b1000/d4", "go btime 0 wtime 0 byoyomi 1000 depth 4"),
    ],
)
def test_the_go_line_of_each_token(project, token, line):
    play(player(time=token, scripts={"startpos": []}))
    assert project.heard("go") == [line, line]


def test_upper_case_charges_nodes_instead_of_time(project):
    play(player(time="T1000", advertises=NODESTIME, scripts=SHUFFLE, think_ms=30), max_plies=3)
    assert "setoption name nodestime value 600" in project.heard()
    assert "go btime 998 wtime 998 byoyomi 0" in project.heard()  # 1,200 nodes are 2 ms


def test_upper_case_is_refused_without_nodestime():
    (reply,) = play_pairs(player(time="R100"))
    assert (reply.stage, "nodestime" in reply.cause) == ("options", True)


@pytest.mark.parametrize("token", ["b60", "t200", "t100/i40", "i40", "t100/b30"])
def test_an_engine_that_uses_all_it_is_allowed_never_loses(project, token):
    games = play(player(time=token, uses_all=True, scripts=SHUFFLE), max_plies=8)
    assert [game.reason for game in games] == [Reason.MAX_PLIES] * 2
    assert not any("-" in line for line in project.heard("go"))
    assert all(effort.ms >= 0.95 * effort.given_ms for game in games for effort in game.efforts)


@pytest.mark.parametrize(("slice_s", "frozen_s"), [(0.03125, 0), (0.046875, 0), (0.52, 50)])
def test_the_coarse_timer_of_windows_is_not_taken_for_a_stall(monkeypatch, slice_s, frozen_s):
    class Thinking(ThreadedProcess):
        def __init__(self):
            self.receive = iter([None] * 99 + [b"bestmove 7g7f\n"]).__next__
            self.send = self.exit_status = self.cpu_usage = lambda *_: None

    monkeypatch.setattr("arena.usi.connection.perf_counter", itertools.count(0, slice_s).__next__)
    connection = Connection(Thinking(), Transcript())
    connection.ask(b"go\n", b"bestmove", limit_s=60)
    assert connection.frozen_s == pytest.approx(frozen_s)


def test_main_time_runs_out():
    game, _ = play(player(time="t1000", think_ms=400, scripts=SHUFFLE), player("quick", scripts=SHUFFLE), margin_ms=0)
    assert (game.reason, game.winner) == (Reason.TIME, Side.WHITE)
    assert game.plies in (2, 4)


def test_an_overrun_within_the_margin_is_counted_but_not_punished():
    game, _ = play(player(time="b10", think_ms=60, scripts=SHUFFLE), max_plies=4, margin_ms=5000)
    assert game.reason == Reason.MAX_PLIES
    assert game.efforts[0].overruns == 2
    assert game.efforts[0].worst_overrun_ms >= 49


def test_an_answer_a_few_milliseconds_late_is_no_overrun():
    clock = Clock(parse_limit("b100"), Conditions())
    for ms in (99, 103, 103.9, 150):
        clock.charge(ms, 0)
    assert (clock.overruns, clock.worst_overrun_ms) == (1, 50)


@pytest.mark.parametrize("token", ["b50", "t500"])
def test_a_player_that_lives_on_the_margin_is_stopped(token):
    greedy, quick = player("greedy", token, think_ms=400, scripts=SHUFFLE), player("quick", scripts=SHUFFLE)
    (reply,) = play_pairs(greedy, quick, max_plies=14, margin_ms=5000)
    assert (reply.name, reply.stage) == ("greedy", "clock")
    assert "lives on `margin`" in reply.cause


def test_work_on_usinewgame_is_charged_to_no_clock():
    games = play(player(time="b50", new_game_s=0.7, scripts=SHUFFLE), max_plies=2)
    assert [game.reason for game in games] == [Reason.MAX_PLIES] * 2


def test_old_fairy_stockfish_gets_the_clocks_swapped(project):
    script = {"startpos": []}
    play(player(time="t9000", id="Fairy-Stockfish 11.1 LB 64", scripts=script), player("b", "t2000", scripts=script))
    assert project.heard("go") == ["go btime 2000 wtime 9000 byoyomi 0"] * 2


def test_the_time_to_stop_pondering_is_charged(project):
    slow = player(time="t9000", ponder=True, ponders=True, resigns=0, stop_s=0.2)
    game, _ = play(slow, player("other", "b5000", elo=1, resigns=0), max_plies=3)
    assert list(game.searches())[2].ms >= 200
    first, after_the_stop, *_ = (int(line.split()[2]) for line in project.heard("go btime") if "byoyomi 0" in line)
    assert first == 9000 and after_the_stop <= 8800


@pytest.mark.parametrize(("opponent_elo", "word"), [(0, "ponderhit"), (1, "stop")])
def test_pondering_changes_no_move(project, opponent_elo, word):
    opponent = player("other", "b5000", elo=opponent_elo, resigns=0)
    pondered = play(player(time="b5000", ponder=True, ponders=True, resigns=0), opponent, max_plies=8)
    assert "setoption name USI_Ponder value true" in project.heard()
    assert len(project.heard(word)) >= 4
    assert all(re.fullmatch("go (ponder )?btime 0 wtime 0 byoyomi 5000", line) for line in project.heard("go"))
    plain = play(player(time="b5000", resigns=0), opponent, max_plies=8)
    assert [game.moves for game in pondered] == [game.moves for game in plain]
