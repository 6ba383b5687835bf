import sys
from dataclasses import replace

import pytest

from arena.records import FAULTS, Reason
from arena.usi import process
from tests.support.project import MOCK
from tests.support.slots import SHUFFLE, play, play_pairs, player

STEADY = player("steady", scripts=SHUFFLE)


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
    faulty = player("faulty", time, faults=[fault], once=True, from_ply=2, scripts=SHUFFLE, late_s=4)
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
    game, _ = play(player(faults=["crash"], scripts=SHUFFLE), STEADY)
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

    assert moves(player(scripts=SHUFFLE, **how)) == moves(player(scripts=SHUFFLE))


def test_an_engine_that_ignores_quit_and_sigterm_is_ended_with_its_children(project):
    play(player(deaf=True, child=True, scripts=SHUFFLE))
    assert len(project.heard("child")) == 2
    assert not project.engines_alive()


@pytest.mark.parametrize(("fault", "reason"), [("hang", Reason.HANG), ("crash", Reason.CRASH)])
@pytest.mark.posix
def test_a_wrapper_whose_child_holds_the_pipe_open_still_loses(project, fault, reason):
    wrapper = project.folder / "wrapper.sh"
    wrapper.write_text(f'#!/bin/sh\n"{sys.executable}" "{MOCK}" "$1"\nexit $?\n')
    wrapper.chmod(0o755)
    faulty = player(faults=[fault], child=True, scripts=SHUFFLE)
    games = play(replace(faulty, command=(str(wrapper), faulty.command[-1])), STEADY, move_timeout_s=1.5)
    assert [game.reason for game in games] == [reason, reason]


@pytest.mark.posix
def test_an_engine_killed_from_outside_gets_one_more_try():
    (once,) = play_pairs(player(faults=["killed"], once=True, scripts=SHUFFLE), STEADY, max_plies=4)
    assert len(once.replays) == 1
    assert not any(game.reason in FAULTS for game in once.games)
    assert [game.reason for game in play(player(faults=["killed"], scripts=SHUFFLE), STEADY)] == [Reason.CRASH] * 2


@pytest.mark.parametrize("plies", [4, 5], ids=["a resignation", "a move"])
def test_a_late_copy_of_the_last_games_answer_decides_no_game(plies):
    script = {"startpos": SHUFFLE["startpos"][:plies]}
    replies = play_pairs(player(late_copy=0.01, scripts=script), player("steady", scripts=script), ["startpos"] * 2)
    assert [(game.reason, game.plies) for reply in replies for game in reply.games] == [(Reason.RESIGN, plies)] * 4
    assert "mock sent a `bestmove` that belonged to an earlier game" in replies[0].replays


def test_an_engine_that_really_resigns_at_once_is_believed(project):
    (reply,) = play_pairs(player(scripts={}))
    assert (reply.replays, len(project.dialogues())) == ((), 2)


def test_an_engine_that_reports_a_missing_file_and_falls_silent_is_not_waited_for():
    (reply,) = play_pairs(player(on_load=["info No such file or directory"], never_ready=True))
    assert (reply.name, reply.stage) == ("mock", "load") and "No such file" in reply.cause
