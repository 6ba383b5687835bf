import os
import signal
import sqlite3
import time
from collections import Counter
from contextlib import closing

import psutil
import pytest

import arena
from arena.config import content
from arena.records import FAULTS
from tests.support.farm import SimulatedFarm, engine
from tests.support.project import mock, wait_until


def played(project):
    return Counter((game.black, game.white, game.position, game.moves) for game in project.games())


def totals(project):
    pairings = project.report()["pairings"]
    return {(p["player"], p["opponent"]): p["wins"] + p["draws"] + p["losses"] for p in pairings}


def after_more_games(project, process):
    before = project.count()
    wait_until(lambda: project.count() > before or process.poll() is not None)


@pytest.mark.posix
def test_kills_of_every_kind_lose_and_double_nothing(project):
    project.write({"a": mock(think_ms=2), "b": mock(elo=40, think_ms=2, child=True)}, games=160)
    for how in (signal.SIGKILL, signal.SIGINT, signal.SIGTERM):
        process = project.start("run")
        after_more_games(project, process)
        os.killpg(process.pid, how)
        project.finish(process, -how if how is signal.SIGKILL else 130)
        wait_until(lambda: not project.engines_alive(), 20)
    assert project.count() < 160
    process = project.start("run")
    after_more_games(project, process)
    psutil.Process(process.pid).children()[0].kill()
    assert "was lost" in project.finish(process).stderr
    assert not project.engines_alive()
    killed = played(project)
    assert not any(game.reason in FAULTS for game in project.games())
    project.out = project.folder / "unbroken"
    project.play(slots=1)
    assert killed == played(project)
    assert killed.total() == len(killed) == 160


def test_a_hung_engine_does_not_outlive_a_killed_run(project):
    project.write({"a": mock(faults=["hang"], deaf=True, child=True), "b": mock()})
    process = project.start("run", "--slots", 1)
    wait_until(lambda: project.heard("position startpos"))
    process.kill()
    wait_until(lambda: not project.engines_alive(), 20)


def test_a_hung_engine_does_not_outlive_its_killed_slot(project):
    project.write({"a": mock(faults=["hang"], once=True, deaf=True, child=True), "b": mock()})
    process = project.start("run", "--slots", 1)
    wait_until((project.folder / "trace.fault").exists)
    hung = project.engines_alive()
    psutil.Process(process.pid).children()[0].kill()
    assert "was lost" in project.finish(process).stderr
    assert hung
    assert not project.engines_alive()


def test_more_games_and_new_snapshots_extend_a_run(project):
    project.write({"base": engine(), "new": {"extends": "base", "snapshots": project.snapshots({"2": 9, "10": 30})}})
    project.play(farm=SimulatedFarm(), games=3)
    before = played(project)
    project.snapshots({"final": 50, "3": 20})
    project.play(farm=SimulatedFarm(), games=6)
    assert list(totals(project).items()) == [((f"new/{name}", "base"), 6) for name in ("2", "3", "10", "final")]
    assert before.total() == 8
    assert before <= played(project)
    openings = {name: [g.position for g in project.games() if g.black == name] for name in ("new/2", "new/final")}
    assert sorted(openings["new/2"]) == sorted(openings["new/final"])


def test_snapshots_keep_their_games_when_another_pattern_renames_them(project):
    patterns = [project.snapshots({"1": 10}, "s"), project.snapshots({"1": 20}, "t")]
    for count in (1, 2):
        project.write({"base": engine(), "new": {"extends": "base", "snapshots": patterns[:count]}})
        project.play(farm=SimulatedFarm())
    assert totals(project) == {("new/s/1", "base"): 4, ("new/t/1", "base"): 4}


def test_snapshots_keep_their_games_when_their_names_gain_an_ending(project):
    project.snapshots({"1/raw": 10, "1/ema": 20}, "s")
    for patterns in (["s/*/raw"], ["s/*/raw", "s/*/ema"]):
        project.write({"base": engine(), "new": {"extends": "base", "snapshots": patterns}})
        project.play(farm=SimulatedFarm())
    assert totals(project) == {("new/1/raw", "base"): 4, ("new/1/ema", "base"): 4}


@pytest.mark.posix
def test_ctrl_c_is_an_interrupt_although_it_also_ended_the_reader(project):
    project.write({"a": mock(think_ms=5), "b": mock()}, games=2000)
    process = project.start("run", "--slots", 1)
    after_more_games(project, process)
    process.stderr.close()
    process.send_signal(signal.SIGINT)
    assert process.wait() == 130
    assert "was interrupted" in (project.out / "report.md").read_text(encoding="utf-8")


@pytest.mark.parametrize("change", ["snapshot", "option", "argument file", "threads"])
def test_a_changed_player_starts_a_separate_series(project, change):
    (project.folder / "notes.txt").write_text("first")
    new = engine(snapshots=project.snapshots({"0": 10}))
    new["command"] = [new["command"], "notes.txt"]
    project.write({"base": engine(), "new": new})
    project.play(farm=SimulatedFarm())
    if change == "argument file":
        (project.folder / "notes.txt").write_text("other")
    elif change == "snapshot":
        project.snapshots({"0": 11})
    else:
        new |= {"options": {"Style": "Wild Attack"}} if change == "option" else {"threads": 2}
        project.write({"base": engine(), "new": new})
    assert "new/0~" in project.play(farm=SimulatedFarm(), games=2).render("markdown")
    assert totals(project) == {("new/0~1", "base"): 4, ("new/0", "base"): 2}


@pytest.mark.parametrize("setting", [{"max_plies": 100}, {"seed": 1}, {"declaration": "none"}, {"opening_plies": 8}])
def test_a_changed_setting_starts_a_separate_series_and_can_be_undone(project, setting):
    engines = {"a": engine(), "b": engine(9)}
    for settings in ({}, setting | {"games": 2}, {}):
        project.write(engines, **settings)
        project.play(farm=SimulatedFarm())
    assert totals(project) == {("b", "a"): 4, ("b~2", "a~2"): 2}


def test_unchanged_files_are_not_hashed_again(project, monkeypatch):
    project.write({"base": engine(), "new": engine() | {"snapshots": project.snapshots({"0": 10})}})
    monkeypatch.chdir(project.folder)
    project.play(farm=SimulatedFarm())
    project.snapshots({"1": 20})
    hashed = []
    monkeypatch.setattr(content, "file_digest", lambda file: hashed.append(file.parent.name) or "digest")
    arena.check(quiet=True, farm=SimulatedFarm())
    project.play(farm=SimulatedFarm())
    assert hashed == ["1", "1"]


def test_moving_the_folder_or_reordering_the_engines_changes_nothing(project):
    new = engine() | {"snapshots": project.snapshots({"0": 10})}
    project.write({"base": engine(), "new": new})
    project.play(farm=SimulatedFarm())
    moved = project.folder / "moved"
    moved.mkdir()
    project.write({"new": new, "base": engine()})
    for name in ("engines.toml", "evalsave"):
        (project.folder / name).rename(moved / name)
    project.config = moved / "engines.toml"
    project.play(farm=SimulatedFarm())
    assert totals(project) == {("base", "new/0"): 4}


def test_a_snapshot_overwritten_during_the_run_is_never_mixed_in(project):
    new = mock(faults=["illegal"], rate=0.2, from_ply=17, think_ms=5) | {"snapshots": project.snapshots({"0": 0})}
    project.write({"base": mock(), "new": new}, games=2000)
    process = project.start("run", "--slots", 1)
    after_more_games(project, process)
    project.snapshots({"0": 500})
    assert "was changed" in project.finish(process, 1).stderr
    assert all(search.score < 100 for game in project.games() for search in game.searches())


def test_a_second_run_on_the_same_folder_is_refused(project):
    project.write({"a": mock(think_ms=50), "b": mock()}, games=2000)
    first = project.start("run", "--slots", 1)
    after_more_games(project, first)
    with pytest.raises(arena.ArenaError, match="in use by another"):
        project.play()
    after_more_games(project, first)
    assert first.poll() is None


@pytest.mark.posix
def test_a_full_disk_stops_the_run_and_damages_nothing(project):
    import resource

    project.write({"a": mock(), "b": mock(elo=9)}, games=120)
    limit = (300_000, 300_000)
    stopped = project.arena("run", status=1, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, limit))
    assert "disk may be full" in stopped.stderr
    assert 0 < project.count() < 120
    assert not project.engines_alive()
    project.play()
    assert sorted(played(project).values()) == [1] * 120


def test_a_store_of_a_later_format_is_left_alone(project):
    project.write({"a": mock(), "b": mock()})
    project.out.mkdir(parents=True)
    with closing(sqlite3.connect(project.out / "run.sqlite")) as db:
        db.execute("PRAGMA user_version = 99")
    with pytest.raises(arena.InputError, match="Upgrade arena"):
        project.play()


@pytest.mark.parametrize("stall", ["ctrl-z", "suspend"])
@pytest.mark.posix
def test_a_stall_of_the_machine_replays_the_pair(project, stall):
    engine = mock(think_ms=100, resigns=0)
    project.write({"a": engine, "b": engine}, time="b200", games=2, max_plies=10)
    process = project.start("run", "--slots", 1)
    wait_until(lambda: len(project.heard("position startpos moves")) > 2)
    driver = psutil.Process(process.pid)
    if stall == "ctrl-z":
        frozen = [driver]
        driver.send_signal(signal.SIGTSTP)
    else:
        frozen = [driver, *driver.children(recursive=True)]
        for member in frozen:
            member.suspend()
    time.sleep(2)
    for member in frozen:
        member.resume()
    assert "stalled" in project.finish(process).stderr
    assert [game.reason for game in project.games()] == ["max-plies"] * 2


def test_random_faults_are_all_accounted_for(project):
    faulty = mock(faults=["crash", "illegal", "twice", "shift-jis", "killed"], rate=0.03)
    project.write({"a": mock(), "b": faulty}, games=100)
    project.play()
    games = project.games()
    assert len({(game.black, game.position) for game in games}) == len(games) == 100
    assert all((game.white, game.black)[game.winner] == "b" for game in games if game.reason in FAULTS)
