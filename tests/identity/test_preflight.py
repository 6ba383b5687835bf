"""The check before the first game, with the mock that plays."""

import shutil
import sys

import pytest

import arena
from arena.farm.sample_searches import POSITIONS
from arena.openings.book import load_book
from arena.records import Reason
from tests.identity.conftest import ProbingFarm
from tests.support.project import mock

YANEURAOU = [
    "NetworkDelay type spin default 120 min 0 max 10000",
    "NetworkDelay2 type spin default 1120 min 0 max 10000",
    "RoundUpToFullSecond type check default true",
    "MinimumThinkingTime type spin default 2000 min 1000 max 100000",
    "USI_OwnBook type check default true",
    "BookFile type combo default standard_book.db var no_book var standard_book.db",
    "MaxMovesToDraw type spin default 0 min 0 max 100000",
    "EnteringKingRule type combo default NoEnteringKing var NoEnteringKing var CSARule27 var CSARule27H",
]
TWO_PIECE = "sfen lnsgkgsnl/9/ppppppppp/9/9/9/PPPPPPPPP/1B5R1/LNSGKGSNL w - 1 moves 5a5b"


def check(project):
    return arena.check(project.config, out=project.out, farm=ProbingFarm(), quiet=True)


def with_snapshots(project, strengths, **how):
    project.write({"base": mock(), "new": mock(**how) | {"snapshots": project.snapshots(strengths)}})


def test_fair_settings_are_sent_and_the_users_own_win(project):
    own = {"networkdelay": 7, "Style": "wild attack"}
    engine = mock(advertises=YANEURAOU)
    book = project.book("startpos moves 7g7f 3c3d")
    project.write({"a": engine, "b": engine | {"options": own, "threads": 2}}, openings=book, max_plies=100)
    ready = check(project).ready
    fair = {
        "Threads": "1",
        "USI_Hash": "16",
        "USI_Ponder": "false",
        "NetworkDelay": "0",
        "NetworkDelay2": "0",
        "MinimumThinkingTime": "1000",
        "RoundUpToFullSecond": "false",
        "USI_OwnBook": "false",
        "BookFile": "no_book",
        "MaxMovesToDraw": "102",
        "EnteringKingRule": "CSARule27",
    }
    assert ready["a"].sent == fair
    assert ready["b"].sent == fair | {"NetworkDelay": "7", "Style": "Wild Attack", "Threads": "2"}


def test_the_move_cap_and_rule_follow_each_opening(project):
    book = project.book("startpos", "startpos moves 7g7f 3c3d 2g2f", TWO_PIECE)
    project.write({"a": mock(advertises=YANEURAOU), "b": mock()}, openings=book, games=6, max_plies=2)
    project.play(slots=1)
    options, seen = {}, set()
    *_checks, games = (lines for lines in project.dialogues().values() if any("MaxMoves" in line for line in lines))
    for line in games:
        if line.startswith("setoption"):
            options[line.split()[2]] = line.split()[4]
        elif line == "usinewgame":
            seen.add((options["MaxMovesToDraw"], options["EnteringKingRule"]))
    assert seen == {("2", "CSARule27"), ("5", "CSARule27"), ("3", "CSARule27H")}


@pytest.mark.parametrize(
    ("options", "advice"),
    [
        ({"Thraeds": 2}, "Did you mean 'Threads'?"),
        ({"Threads": 9}, "the nearest is 8"),
        ({"USI_Hash": "lots"}, "whole number"),
        ({"USI_Ponder": "ture"}, "Did you mean 'true'?"),
        ({"Style": "Wild"}, "Wild Attack"),
    ],
)
def test_a_bad_option_is_refused_with_the_nearest_choice(project, options, advice):
    project.write({"a": mock(load_s=600), "b": mock() | {"options": options}})
    with pytest.raises(arena.InputError, match=r"engines.toml, line 11: engines.b.options") as refusal:
        check(project)
    assert advice in str(refusal.value)
    assert not project.engines_alive()


def test_a_combo_is_sent_only_what_it_offers(project):
    engine = mock(
        advertises=["戦型 type combo default 四間\u3000飛車 var 四間\u3000飛車", "BookFile type combo var a.db"]
    )
    project.write({"a": engine | {"options": {"戦型": "四間\u3000飛車"}, "env": {"PYTHONUTF8": 1}}, "b": mock()})
    check(project)
    assert project.heard("setoption name 戦型 value 四間\u3000飛車") and not project.heard("setoption name BookFile")


def test_an_engine_with_random_moves_is_judged_by_its_scores(project):
    with_snapshots(project, {"0": 0, "1": 50}, random=True)
    assert not check(project).warnings
    with_snapshots(project, {"0": 0, "1": 50}, random=True, ignores_snapshot=True)
    with pytest.raises(arena.InputError, match="ignoring"):
        check(project)


def test_identical_snapshots_are_pointed_out(project):
    with_snapshots(project, {"0": 5, "1": 5})
    assert check(project).warnings == ["new/0 and new/1 are byte-identical snapshots."]


@pytest.mark.parametrize("plays_on", [False, True])
def test_one_bad_snapshot_is_disabled_and_the_others_play(project, plays_on):
    with_snapshots(project, {"0": 0, "1": "corrupt", "2": 90}, plays_on=plays_on)
    with pytest.raises(arena.IncompleteRunError, match=r"new/1: .*failed to read nn\.bin") as stopped:
        project.play(farm=ProbingFarm())
    assert "new/1 is disabled" in stopped.value.results.render("text")
    assert {name for game in project.games() for name in (game.black, game.white)} == {"base", "new/0", "new/2"}
    assert project.count() == 8


@pytest.mark.parametrize("fault", ["crash", "hang"])
def test_a_run_whose_engines_never_start_fails(project, fault):
    project.write({"a": mock(at_handshake=fault), "b": mock(at_handshake=fault)}, handshake_timeout=1)
    with pytest.raises(arena.ArenaError, match="no `usiok`"):
        project.play()
    assert not project.engines_alive()


def test_a_slow_load_is_charged_to_no_clock(project):
    project.write({"a": mock(), "b": mock(load_s=0.7)}, time="b20", games=2, max_plies=4)
    project.play()
    assert {game.reason for game in project.games()} <= {Reason.RESIGN, Reason.MAX_PLIES}


def test_slots_that_cannot_fit_are_refused(project):
    project.write({"a": mock(), "b": mock()}, hash=30_000_000)
    with pytest.raises(arena.InputError, match="Lower `hash`"):
        arena.check(project.config, quiet=True)
    assert not project.dialogues()
    project.write({"a": mock(), "b": mock()}, hash=500)
    with pytest.raises(arena.InputError, match="--slots"):
        arena.check(project.config, slots=9000, quiet=True)


def test_check_estimates_the_run_and_writes_nothing(project):
    project.write({"a": mock(), "b": mock()}, time="b3000", games=2000, openings=project.book("startpos"))
    checked = project.arena("check", "--slots", 2)
    assert "2,000 games to play, 2 at a time.\nThat takes about 4.2 days" in checked.stdout
    assert checked.stderr.startswith("Checking the players (2)") and "The book is too small" in checked.stderr
    assert not project.out.exists()


@pytest.mark.posix
def test_the_snapshot_can_be_in_the_command(project):
    for name, elo in {"old": 0, "new": 60}.items():
        program = project.folder / "bin dir" / name
        program.parent.mkdir(exist_ok=True)
        program.write_text(f"#!/bin/sh\nexec '{sys.executable}' '{mock()['command'][1]}' '{{\"elo\": {elo}}}'\n")
        program.chmod(0o755)
    project.write({"build": {"command": "{snapshot}", "snapshots": "bin dir/*"}})
    assert list(check(project).ready) == ["build/new", "build/old"]
    assert not project.heard("setoption name EvalDir")


@pytest.mark.posix
def test_environment_working_folder_and_pinning(project):
    (project.folder / "home").mkdir()
    project.write({"a": mock() | {"env": {"MOCK_NOTE": "hello"}, "cwd": "home"}, "b": mock()}, pin=True)
    project.play()
    assert any(line.startswith(f"started {project.folder}/home hello") for line in project.heard("started"))
    assert not any(b"hello" in file.read_bytes() for file in project.out.iterdir()), "it may be a secret"
    assert all("," not in line for line in project.heard("started")), "each engine has one core"


def test_the_sample_positions_are_possible(project):
    assert len(load_book(project.folder / project.book(*POSITIONS), plies=None, seed=0, remember=False)) == len(
        POSITIONS
    )


def test_fairy_stockfish_and_its_threads_give_one_signature(project):
    fairy_stockfish = shutil.which("fairy-stockfish", path="/usr/games") or pytest.skip("it is not installed")
    project.write(
        {name: {"command": fairy_stockfish, "threads": threads} for name, threads in {"a": 1, "b": 2}.items()}
    )
    first, second = (probed.signature for probed in check(project).ready.values())
    assert first["searches"] == second["searches"]
