"""The loop, the roster and the modes, on a simulated farm."""

import json
import shutil

import pytest

import arena
from arena.records import Reason
from tests.support.farm import SimulatedFarm, engine


def play(project, farm=None, **options):
    return project.play(farm=farm or SimulatedFarm(), **options)


def counts(results):
    return {(row.player, row.opponent): row.games for row in results.pairings.itertuples()}


def test_a_round_robin_plays_each_time_control(project):
    project.write({name: engine(ord(name)) for name in "abc"}, mode="round-robin", time=["n10", "d2"], games=3)
    rows = play(project).pairings[["time", "player", "opponent", "games"]].to_numpy().tolist()
    assert rows == [[time, *pairing, 4] for time in ("n10", "d2") for pairing in ("ba", "ca", "cb")]


def test_a_pool_plays_every_snapshot_and_never_itself(project):
    new = engine(snapshots=project.snapshots({"0": 10, "1": 300}))
    project.write({"new": new, "x": engine(900), "y": engine(1)}, opponents=["x", "y"], games=100)
    results = play(project)
    assert counts(results) == {(player, opponent): 100 for player in ("new/0", "new/1") for opponent in "xy"}
    assert results.best == "new/1"


@pytest.mark.parametrize("hosts", [["bad", "good"], ["bad", "bad2", *"abcdefgh"]], ids=["1 of 2", "2 of 10"])
@pytest.mark.parametrize("mode", ["gauntlet", "sprt"])
def test_faults_that_stay_on_a_host_cost_the_host_and_not_the_player(project, hosts, mode):
    project.write({"base": engine(), "new": engine(100)}, {"sprt": {"elo1": 20}}, mode=mode, games=600)
    farm = SimulatedFarm(hosts, crashes=lambda host, p, luck: "bad" in host and p.name == "new" and luck.random() < 0.5)
    results = play(project, farm)
    assert set(results.games["reason"]) == {"resign"}
    assert not any("bad" in host for host in results.games["host"])
    assert "new fails on bad and not on other hosts" in results.render("markdown")

    project.out = project.folder / "sound"
    sound = play(project)
    assert (results.verdict, results.best) == (sound.verdict, "new")
    assert mode == "sprt" or results.pairings["line"][0] == sound.pairings["line"][0]


@pytest.mark.parametrize("hosts", [2, 12])
def test_faults_on_every_host_are_the_players(project, hosts):
    project.write({"base": engine(), "new": engine(1)}, games=2000)
    farm = SimulatedFarm(map(str, range(hosts)), crashes=lambda _, p, luck: p.name == "new" and luck.random() < 0.03)
    results = play(project, farm)
    assert not results.hosts["games_set_aside"].any()
    assert 40 < results.pairings["losses_by_fault"][0] < 80


def test_a_player_that_fails_everywhere_is_disabled_and_the_run_is_still_finished(project):
    project.write({"base": engine(), "good": engine(9), "bad": engine(5)}, games=40)
    with pytest.raises(arena.IncompleteRunError, match="bad: it lost 10 games in a row") as stopped:
        play(project, SimulatedFarm("ab", crashes=lambda _, player, luck: player.name == "bad"))
    results = stopped.value.results
    assert counts(results) == {("good", "base"): 40, ("bad", "base"): 10}
    assert json.loads(results.render("json"))["runs"][0]["state"] == "done"
    assert {game.reason for game in project.games() if "bad" in (game.black, game.white)} == {Reason.CRASH}


@pytest.fixture
def gate(project):
    def write(elo0=0, elo1=50):
        engines = {"base": engine(), "new": engine(snapshots="evalsave/*")}
        project.write(engines, {"sprt": {"elo0": elo0, "elo1": elo1}}, mode="sprt", games=None)

    project.snapshots({"0": 200})
    write()
    assert play(project).verdict["accepted"] == "H1"
    return write


def test_an_sprt_stays_at_its_verdict(project, gate):
    verdict, farm = project.report()["verdict"], SimulatedFarm()
    assert (play(project, farm).verdict, farm.pairs) == (verdict, 0)


def test_changed_bounds_wait_for_new_games_and_the_report_keeps_the_old_test(project, gate):
    seen, first = project.count("pairs"), project.report()["verdict"]
    gate(elo0=300, elo1=400)
    results = play(project)
    assert (results.verdict["accepted"], results.verdict["first_round"]) == ("H0", seen)
    assert results.verdict["pairs"] == project.count("pairs") - seen
    assert "had bounds 0 and 50" in results.render("markdown")
    gate()
    assert play(project).verdict | {"earlier": []} == first


@pytest.mark.parametrize("spoil", ["truncate", "delete"])
def test_no_verdict_outlives_the_net_that_it_was_about(project, gate, spoil):
    if spoil == "truncate":
        (project.folder / "evalsave/0/elo").write_text("")
    else:
        shutil.rmtree(project.folder / "evalsave/0")
    with pytest.raises(arena.ArenaError):
        play(project)
    report = json.loads((project.out / "report.json").read_text(encoding="utf-8"))
    assert report["verdict"] is None and "H1" not in report["answer"]
    project.snapshots({"0": 200})
    assert play(project, farm := SimulatedFarm()).verdict["accepted"] == "H1" and not farm.pairs


def test_an_uncapped_sprt_is_told_of_a_small_book(project):
    project.write({"a": engine(), "b": engine(9)}, mode="sprt", games=None, openings=project.book("startpos"))
    assert any("book is too small" in text for text in arena.check(project.config, farm=SimulatedFarm()).warnings)
    verdict = play(project).verdict
    assert (verdict["accepted"], verdict["stopped_by"]) == (None, "repeats")


@pytest.mark.parametrize("mode", ["peak", "gauntlet"])
@pytest.mark.parametrize("deleted", ["013", "2"], ids=["losers", "winner"])
def test_a_conclusion_survives_the_deletion_of_snapshots(project, mode, deleted):
    new = engine(snapshots=project.snapshots({"0": 1, "1": 100, "2": 500, "3": 50}))
    project.write({"base": engine(), "new": new}, mode=mode, games=100)
    before = play(project)
    for name in deleted:
        shutil.rmtree(project.folder / "evalsave" / name)
    after = play(project, farm := SimulatedFarm())
    assert (after.answer.partition(". ")[0], farm.pairs) == (before.answer.partition(". ")[0], 0)
    assert "new/2" in after.answer and ("deleted" in after.answer) == (deleted == "2")


def test_check_counts_the_stored_games_and_writes_nothing(project):
    project.write({"a": engine(), "b": engine(9)}, games=10)
    play(project)
    stored = (project.out / "run.sqlite").read_bytes()
    assert arena.check(project.config, out=project.out, games=30, farm=SimulatedFarm()).estimate.games == 20
    assert (project.out / "run.sqlite").read_bytes() == stored


def test_too_many_snapshots_are_refused_before_any_is_started(project):
    project.write(
        {"a": engine(), "b": engine(snapshots=project.snapshots(dict.fromkeys(map(str, range(1001)), 1)))}, mode="peak"
    )
    with pytest.raises(arena.InputError, match="at most 1,000"):
        play(project, farm := SimulatedFarm())
    assert not farm.now and not project.out.exists()
