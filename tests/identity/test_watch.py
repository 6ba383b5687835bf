import shutil
import sqlite3
import sys
import time
from contextlib import closing

import pytest

from tests.support.project import mock, wait_until


def watching(project, watch=None, every=None, resigns=0.1, **match):
    engines = {"base": mock(resigns=resigns), "new": {"extends": "base", "snapshots": "evalsave/*", "every": every}}
    project.write(engines, {"watch": {"settle": 0.3} | (watch or {})}, **match)
    return project.start("run", "--watch")


def games_of(project, name):
    return [game for game in project.games() if name in (game.black, game.white)] if project.count() else []


def test_snapshots_are_played_as_they_come_until_final(project):
    process = watching(project)
    for count, name in enumerate(["0", "1", "final"], 1):
        project.snapshots({name: 10 * count})
        wait_until(lambda: project.count() == 4 * count)  # noqa: B023
    assert project.finish(process).stdout.count("T1,n1000,") == 3


def test_a_snapshot_that_is_still_being_written_is_not_taken(project):
    project.snapshots({"0": 111})
    process = watching(project)
    wait_until(lambda: project.count() == 4)
    (project.folder / "evalsave/final").mkdir()
    with open(project.folder / "evalsave/final/elo", "w") as file:
        print("222", end="", file=file, flush=True)
        time.sleep(2.5)
        assert project.count() == 4
        file.write(".5")
    assert "separate series" not in project.finish(process).stderr
    assert len(games_of(project, "new/final")) == 4


def test_deleted_and_overwritten_snapshots_are_coped_with(project):
    project.snapshots({"0": 10, "1": 20})
    process = watching(project)
    wait_until(lambda: project.count() == 8)
    shutil.rmtree(project.folder / "evalsave/0")
    project.snapshots({"1": 90})
    wait_until(lambda: project.count() == 12)
    project.snapshots({"final": 40})
    project.finish(process)
    assert [len(games_of(project, f"new/{name}")) for name in ("0", "1~1", "1", "final")] == [4] * 4
    assert all(max(search.score for search in game.searches()) < 90 for game in games_of(project, "new/1~1"))


def test_passing_the_peak_calls_the_command_and_ends_a_peak_search(project):
    (project.folder / "stop.py").write_text("import os\nopen('stopped', 'a').write(os.environ['ARENA_PEAK'])")
    project.snapshots({"0": 0, "1": 300})
    process = watching(project, {"on_peak": [sys.executable, "stop.py"]}, mode="peak", games=100)
    wait_until(project.count)
    assert not (project.folder / "stopped").exists()
    project.snapshots({"2": -100, "3": -300, "4": -400, "5": -500})
    assert "passed its peak, which is new/1" in project.finish(process).stderr
    assert (project.folder / "stopped").read_text() == "new/1"
    assert project.report()["verdict"]["phase"] == "done"


def test_watching_can_end_when_nothing_comes(project):
    project.snapshots({"0": 10})
    project.finish(watching(project, {"idle": 1}))
    assert project.count() == 4


def test_thinning_holds_through_deletions_and_still_ends_at_final(project):
    project.snapshots({"1": 10, "2": 20, "3": 30, "4": 40})
    process = watching(project, every=2)
    wait_until(lambda: project.count() == 8)
    shutil.rmtree(project.folder / "evalsave/1")
    project.snapshots({"5": 50})
    wait_until(lambda: project.count() == 12)
    project.snapshots({"final": 60})
    assert project.finish(process).stderr.count("plays no more") == 1
    assert {game.black for game in project.games()} == {"base", "new/1", "new/3", "new/5"}


def test_a_baseline_that_never_comes_is_an_error(project):
    project.snapshots({"2": 10, "final": 20})
    assert "Did you mean 'new/2'" in project.finish(watching(project, baseline="new/22"), 2).stderr


def test_a_final_that_is_older_than_the_rest_is_named(project):
    project.snapshots({"final": 10})
    time.sleep(0.5)
    project.snapshots({"0": 20})
    assert "new/final is older" in project.finish(watching(project, {"idle": 2})).stderr


@pytest.mark.parametrize("mode", ["round-robin", "peak"])
def test_snapshots_that_come_late_take_their_place_in_training_order(project, mode):
    project.snapshots({"3": 400, "4": 500, "5": 600})
    process = watching(project, resigns=0.9, mode=mode, games=10 if mode == "round-robin" else 40)
    wait_until(project.count)
    project.snapshots({"0": -300, "1": -200, "2": -100})
    wait_until(lambda: project.count("players") == 7)
    project.snapshots({"final": 1000})
    assert "passed its peak" not in project.finish(process).stderr
    report = project.report()
    assert [row["player"] for row in report["ratings"]] == ["base", *(f"new/{n}" for n in [*range(6), "final"])]
    games = project.count()
    project.play()
    assert project.count() == games


def test_stored_games_raise_no_alarm_before_a_waiting_snapshot_has_played(project):
    project.snapshots({"0": 100, "1": 400, "2": -200, "3": -300, "4": -400})
    watch = {"on_peak": [sys.executable, "-V"], "settle": 1.5}
    assert "passed its peak" in project.finish(watching(project, watch, resigns=0.5, games=100)).stderr
    project.snapshots({"final": 1000})
    assert "passed its peak" not in project.finish(watching(project, watch, resigns=0.5, games=100)).stderr
    assert len(games_of(project, "new/final")) == 100


def test_the_baseline_may_be_the_peak_of_its_own_training_run(project):
    project.snapshots({"0": 500, "1": 200, "2": -300, "3": -301, "4": -302})
    project.write(
        {"new": mock(resigns=0.5) | {"snapshots": "evalsave/*"}}, {"watch": {"settle": 0.3, "idle": 1}}, games=100
    )
    assert "passed its peak, which is new/0" in project.run("--watch").stderr


def test_a_late_snapshot_keeps_the_pairings_that_it_had_no_games_in(project):
    project.snapshots({"1": 10, "2": 20})
    project.finish(watching(project, {"idle": 0.5}, mode="round-robin", games=2))
    with closing(sqlite3.connect(project.out / "run.sqlite")) as db:
        db.executescript("DELETE FROM records; DELETE FROM games; DELETE FROM pairs")
    shutil.rmtree(project.folder / "evalsave/1")
    process = watching(project, mode="round-robin", games=2)
    wait_until(project.count)
    project.snapshots({"1": 10, "final": 30})
    project.finish(process)
    project.play()
    assert (project.count("pairings"), project.count()) == (6, 12)


def test_a_folder_that_never_settles_holds_up_no_alarm(project):
    project.snapshots({"0": 100, "1": 400, "2": -200, "3": -300, "4": -400})
    (project.folder / "evalsave/events").mkdir()
    with open(project.folder / "evalsave/events/all", "w") as events:
        process = watching(project, {"on_peak": [sys.executable, "-V"], "settle": 0.1}, resigns=0.5, games=100)
        wait_until(lambda: print(file=events, flush=True) or process.poll() is not None)
    assert "passed its peak" in project.finish(process).stderr
