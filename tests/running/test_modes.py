import itertools
import subprocess
import sys

import pytest

import arena
from tests.support.farm import SimulatedFarm, engine
from tests.support.project import mock, wait_until


def test_the_example_runs_as_it_is(project):
    project.arena("init")
    with pytest.raises(arena.InputError, match="exists already"):
        arena.init(project.folder)
    ran = project.run("--games", 2, "--time", "n100")
    assert "T1,n100," in ran.stdout
    assert "warning" not in ran.stderr
    assert (project.out / "report.html").is_file()
    assert arena.load(project.out).render("line").count(" vs baseline\nT1,n100,") == 4


def test_odds_give_the_player_the_first_limit(project):
    project.write({"base": mock(), "new": mock() | {"env": {"MOCK_NOTE": "new"}}}, time="n10.n20", games=2)
    assert "T1,n10.n20," in project.play(slots=1).summary
    heard = {
        (" new " in lines[0], line)
        for lines in project.dialogues().values()
        for before, line in itertools.pairwise(lines)
        if before.startswith("position startpos")
    }
    assert heard == {(True, "go nodes 10"), (False, "go nodes 20")}


def test_results_are_filed_under_the_time_that_was_played(project):
    project.write({"base": engine() | {"time": "n20"}, "new": engine() | {"time": "n10"}}, time=None, games=2)
    assert project.play(farm=SimulatedFarm()).answer.startswith("At n10.n20,")
    with project.config.open("a") as config:
        config.write('[engines.third]\nextends = "new"\ntime = "n5"\n')
    assert project.play(farm=SimulatedFarm()).answer.startswith("At their own times,") and project.count() == 4
    with pytest.raises(arena.InputError, match="every engine has its own `time`"):
        project.play(time="d1")


def test_repeated_games_get_the_interval_of_the_distinct_ones(project):
    book = project.book("startpos moves 7g7f", "startpos moves 2g2f")
    project.write({"a": engine(), "b": engine(30)}, openings=book)
    few, many = (project.play(farm=SimulatedFarm(), games=n).pairings.iloc[0] for n in (4, 200))
    assert (many.games, many.distinct_games) == (200, 4)
    assert (many.elo_low, many.elo_high, many.los) == pytest.approx((few.elo_low, few.elo_high, few.los))


def test_a_peak_search_survives_a_kill_and_confirms_on_fresh_openings(project):
    snapshots = project.snapshots({"0": 0, "1": 100, "2": 500, "3": 50, "4": -300})
    project.write(
        {"base": mock(think_ms=1), "new": {"extends": "base", "snapshots": snapshots}}, mode="peak", games=100
    )
    process = project.start("run", "--slots", 1)
    wait_until(lambda: project.count() > 10)
    process.kill()
    process.wait()
    project.play(slots=1)
    report = project.report()
    result = report["pairings"][0]
    assert report["verdict"]["best"] == result["player"] == "new/2"
    assert result["wins"] + result["draws"] + result["losses"] == 100
    games = project.games()
    assert len(games) < 5 * 100
    assert not {game.position for game in games[-100:]} & {game.position for game in games[:-100]}


def test_a_confirmation_that_repeats_a_gauntlet_is_no_new_evidence(project):
    engines = {"base": engine(), "new": {"extends": "base", "snapshots": project.snapshots({"0": 0, "1": 200})}}
    for mode in ("gauntlet", "peak"):
        project.write(engines, mode=mode, openings=project.book("startpos moves 7g7f", "startpos moves 2g2f"))
        said = project.play(farm=SimulatedFarm()).answer
    [confirmation] = [row for row in project.report()["pairings"] if row["confirmation"]]
    assert (confirmation["games"], confirmation["distinct_games"], confirmation["elo_low"]) == (4, 0, None)
    assert "fresh" not in said and "0 distinct" in said


def test_one_slow_pair_does_not_hold_up_the_rest(project):
    project.write({"a": mock(), "b": mock(faults=["hang"], once=True, rate=0.02)}, games=200)
    project.start("run", "--slots", 2)
    wait_until(lambda: project.count() == 198)


def test_the_api_works_in_a_spawned_process_and_imports_no_ray(project):
    project.write({"a": mock(), "b": mock(elo=9)})
    (project.folder / "script.py").write_text(
        "import multiprocessing, sys, arena\n"
        "def play():\n"
        "    print(arena.run(quiet=True).pairings.games.sum(), 'ray' in sys.modules)\n"
        "if __name__ == '__main__':\n"
        "    multiprocessing.get_context('spawn').Process(target=play).start()\n"
    )
    printed = subprocess.check_output([sys.executable, "script.py"], cwd=project.folder, text=True)
    assert printed == "4 False\n"
