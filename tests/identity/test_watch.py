"""A run that follows a learner. The learner is a generator, which yields what it waits for before it goes on."""

import os
import shutil
import sqlite3
import sys
import time
from contextlib import closing

import pytest

import arena
from arena.farm.messages import Unplayable
from tests.support.farm import SimulatedFarm
from tests.support.project import mock, wait_until


class LearnersFarm(SimulatedFarm):
    def __init__(self, learner):
        super().__init__()
        self._learner, self._awaited, self._deadline = iter(learner), lambda: True, time.monotonic() + 120

    def poll(self, timeout_s):
        assert time.monotonic() < self._deadline, "waited in vain"
        if self._awaited():
            self._awaited = next(self._learner, lambda: False)
        if not (events := super().poll(timeout_s)):
            time.sleep(0.005)
        return events

    def _answer(self, host, task):
        try:
            return super()._answer(host, task)
        except OSError:  # a real slot says the same of a deleted snapshot
            gone = next(p for p in (task.player, task.opponent) if p.snapshot and not os.path.exists(p.snapshot))
            return Unplayable(gone.name, "changed", "it was deleted")


@pytest.fixture
def watch(project, monkeypatch):
    monkeypatch.setattr("arena.runner.watch.watch._SCAN_S", 0.01)
    monkeypatch.setattr("arena.runner.watch.scanner._writing_test", lambda: lambda file: False)  # it is slow
    monkeypatch.setattr("arena.report.results.Results.write", lambda *_, **__: None)

    def run(learner=(), table=None, engines=None, **match):
        """Return the run's notices."""
        engines = engines or {"base": mock(), "new": mock() | {"snapshots": "evalsave/*"}}
        project.write(engines, {"watch": {"settle": 0.02} | (table or {})}, screen="off", **match)
        project.play(farm=LearnersFarm(learner), watch=True)
        with closing(sqlite3.connect(project.out / "run.sqlite")) as db:
            query = "SELECT text FROM notices WHERE command = (SELECT max(id) FROM commands)"
            return "\n".join(text for (text,) in db.execute(query))

    return run


def games_of(project, name):
    return sum(name in (game.black, game.white) for game in project.games())


def test_the_command_plays_snapshots_as_they_come_until_final(project):
    engines = {"base": mock(), "new": {"extends": "base", "snapshots": "evalsave/*"}}
    project.write(engines, {"watch": {"settle": 0.3}}, games=2)
    process = project.start("run", "--watch", "--slots", 1)
    for count, name in enumerate(["0", "final"], 1):
        project.snapshots({name: 10 * count})
        wait_until(lambda: project.count() == 2 * count)  # noqa: B023
    assert "T1,n1000," in project.finish(process).stdout


def test_deleted_overwritten_and_moved_snapshots_are_coped_with(project, watch):
    def learner():
        yield lambda: project.count() == 12
        shutil.rmtree(project.folder / "evalsave/0")
        os.rename(project.folder / "evalsave/2", project.folder / "evalsave/20")
        project.snapshots({"1": 90})
        yield lambda: project.count() == 16
        project.snapshots({"final": 40})

    project.snapshots({"0": 10, "1": 20, "2": 30})
    assert "new/0 plays no more" in watch(learner())
    assert [games_of(project, f"new/{name}") for name in ("0", "1~1", "1", "20", "final")] == [4] * 5
    assert project.count() == 20


def test_a_checkpoint_is_converted_as_it_comes(project, watch):
    def learner():
        (project.folder / "final.ckpt").write_text("40")
        yield from ()

    prepare = [sys.executable, "-S", "-c", "import shutil, sys; shutil.copy(*sys.argv[1:])", "{snapshot}", "{out}/elo"]
    watch(learner(), engines={"base": mock(), "new": mock() | {"snapshots": "*.ckpt", "prepare": prepare}})
    assert games_of(project, "new/final.ckpt") == 4


def test_passing_the_peak_calls_the_command_and_ends_a_peak_search(project, watch):
    def learner():
        yield project.count
        assert not (project.folder / "stopped").exists()
        project.snapshots({"2": -100, "3": -300, "4": -400, "5": -500})

    (project.folder / "stop.py").write_text("import os\nopen('stopped', 'a').write(os.environ['ARENA_PEAK'])")
    project.snapshots({"0": 0, "1": 300})
    notices = watch(learner(), {"on_peak": [sys.executable, "stop.py"]}, mode="peak", games=100)
    assert "passed its peak, which is new/1" in notices
    assert (project.folder / "stopped").read_text() == "new/1"
    assert project.report()["verdict"]["phase"] == "done"


def test_a_baseline_that_never_comes_is_an_error(project, watch):
    project.snapshots({"2": 10, "final": 20})
    with pytest.raises(arena.InputError, match="Did you mean 'new/2'"):
        watch(table={"idle": 1}, baseline="new/22")


def test_a_final_from_an_earlier_training_is_named_and_idleness_ends_the_run(project, watch):
    def learner():
        project.snapshots({"0": 20})
        yield from ()

    project.snapshots({"final": 10})
    time.sleep(0.05)
    assert "new/final is older" in watch(learner(), {"idle": 0.5})


@pytest.mark.parametrize("mode", ["round-robin", "peak"])
def test_snapshots_that_come_late_take_their_place_in_training_order(project, watch, mode):
    def learner():
        yield project.count
        project.snapshots({"0": -300, "1": -200, "2": -100})
        yield lambda: project.count("players") == 7
        project.snapshots({"final": 1000})

    project.snapshots({"3": 400, "4": 500, "5": 600})
    assert "passed its peak" not in watch(learner(), mode=mode, games=10 if mode == "round-robin" else 40)
    names = [row["player"] for row in project.report()["ratings"]]
    assert names == ["base", *(f"new/{n}" for n in [*range(6), "final"])]
    games = project.count()
    project.play(farm=SimulatedFarm())
    assert project.count() == games


def test_stored_games_raise_no_alarm_before_a_waiting_snapshot_has_played(project, watch):
    project.snapshots({"0": 100, "1": 400, "2": -200, "3": -300, "4": -400})
    table = {"on_peak": [sys.executable, "-V"], "settle": 0.3}
    assert "passed its peak" in watch(table=table, games=100)
    project.snapshots({"final": 1000})
    assert "passed its peak" not in watch(table=table, games=100)
    assert games_of(project, "new/final") == 100


def test_the_baseline_may_be_the_peak_of_its_own_training_run(project, watch):
    project.snapshots({"0": 500, "1": 200, "2": -300, "3": -301, "4": -302})
    engines = {"new": mock() | {"snapshots": "evalsave/*"}}
    assert "passed its peak, which is new/0" in watch(
        table={"on_peak": [sys.executable, "-V"]}, engines=engines, games=100
    )


def test_a_late_snapshot_keeps_the_pairings_that_it_had_no_games_in(project, watch):
    def learner():
        yield project.count
        project.snapshots({"1": 10, "final": 30})

    project.snapshots({"1": 10, "2": 20})
    project.write({"base": mock(), "new": mock() | {"snapshots": "evalsave/*"}}, mode="round-robin", games=2)
    project.play(farm=SimulatedFarm())
    with closing(sqlite3.connect(project.out / "run.sqlite")) as db:
        db.executescript("DELETE FROM records; DELETE FROM games; DELETE FROM pairs")
    shutil.rmtree(project.folder / "evalsave/1")
    watch(learner(), mode="round-robin", games=2)
    project.play(farm=SimulatedFarm())
    assert (project.count("pairings"), project.count()) == (6, 12)
