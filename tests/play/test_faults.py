import sys
from dataclasses import replace

import pytest

from arena.records import FAULTS, Reason
from arena.usi import process
from tests.support.project import MOCK
from tests.support.slots import play, play_pairs, player

STEADY = player("steady", resigns=0)


def loser(game):
    return (game.white, game.black)[game.winner]


@pytest.fixture(params=["polled", "threaded"])
def either_pipe(request, monkeypatch):
    """The threaded pipe is what Windows uses."""
    if request.param == "threaded":
        monkeypatch.setattr(process, "Process", process.ThreadedProcess)


@pytest.mark.parametrize(
    ("fault", "time", "reason"),
    [
        ("crash", "n1000", Reason.CRASH),
        ("hang", "n1000", Reason.HANG),
        ("hang", "b50", Reason.TIME),
        ("late", "b50", Reason.TIME),
        ("endless-line", "d3", Reason.HANG),
        ("endless-info", "b50", Reason.TIME),
        ("illegal", "n1000", Reason.ILLEGAL_MOVE),
    ],
)
def test_a_fault_loses_that_game_alone(either_pipe, project, fault, time, reason):
    faulty = player("faulty", time, faults=[fault], once=True, from_ply=2, resigns=0, late_s=4)
    first, second = play(faulty, STEADY, max_plies=6, move_timeout_s=1.5, margin_ms=1000)
    assert (first.reason, loser(first), first.plies) == (reason, "faulty", 2)
    assert "> position startpos moves" in first.detail or fault.startswith("endless")
    assert len(first.detail) < 70_000
    assert (second.reason, second.plies) == (Reason.MAX_PLIES, 6)
    assert len(project.dialogues()) == 3, "only the faulty engine is restarted"


def test_the_same_move_twice_is_illegal():
    game, _ = play(player(time="b20", scripts={"startpos": ["7g7f", "3c3d", "7g7f"]}))
    assert (game.reason, game.plies) == (Reason.ILLEGAL_MOVE, 2)


def test_a_crash_keeps_the_exit_status_and_standard_error():
    game, _ = play(player(faults=["crash"]), STEADY)
    assert "exited with status 3" in game.detail
    assert "stderr: out of cheese" in game.detail


@pytest.mark.parametrize(
    "how",
    [
        *({"faults": [fault]} for fault in ("flood", "shift-jis", "twice", "echo")),
        {"crlf": True},
        {"stray_after_game": 1},
    ],
    ids=str,
)
def test_noise_changes_no_game(either_pipe, how):
    def moves(engine):
        return [(game.moves, game.reason, next(game.searches())[1:]) for game in play(engine, STEADY, max_plies=4)]

    assert moves(player(resigns=0, **how)) == moves(player(resigns=0))


def test_an_engine_that_ignores_quit_and_sigterm_is_ended_with_its_children(project):
    play(player(deaf=True, child=True))
    assert len(project.heard("child")) == 2
    assert not project.engines_alive()


@pytest.mark.parametrize(("fault", "reason"), [("hang", Reason.HANG), ("crash", Reason.CRASH)])
@pytest.mark.posix
def test_a_wrapper_whose_child_holds_the_pipe_open_still_loses(project, fault, reason):
    wrapper = project.folder / "wrapper.sh"
    wrapper.write_text(f'#!/bin/sh\n"{sys.executable}" "{MOCK}" "$1"\nexit $?\n')
    wrapper.chmod(0o755)
    faulty = player(faults=[fault], child=True)
    games = play(replace(faulty, command=(str(wrapper), faulty.command[-1])), STEADY, move_timeout_s=1.5)
    assert [game.reason for game in games] == [reason, reason]


@pytest.mark.posix
def test_an_engine_killed_from_outside_gets_one_more_try():
    (once,) = play_pairs(player(faults=["killed"], once=True), STEADY, max_plies=4)
    assert len(once.replays) == 1
    assert not any(game.reason in FAULTS for game in once.games)
    assert [game.reason for game in play(player(faults=["killed"]), STEADY)] == [Reason.CRASH] * 2


def test_engines_are_kept_between_games(project):
    play_pairs(player(), positions=["startpos", "startpos moves 7g7f", "startpos moves 2g2f"])
    assert [lines.count("usinewgame") for lines in project.dialogues().values()] == [6, 6]


@pytest.mark.parametrize(("time", "processes"), [("n1000", 3), ("b1000", 2)])
def test_a_slow_reset_gets_a_twin_unless_the_game_is_timed(project, time, processes):
    slow = player(time=time, reset_s=0.3, scripts={"startpos": []})
    play_pairs(slow, player("quick", time, scripts={"startpos": []}), positions=["startpos"] * 6)
    assert len(project.dialogues()) == processes
