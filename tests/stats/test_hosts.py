import math

import pytest
from scipy.stats import chi2_contingency

from arena.stats.hosts import odd_hosts


def named(farm):
    return [host for host, check in odd_hosts(farm).items() if check.disagrees]


def test_one_pairing_gives_the_usual_chi_squared(tally):
    farm = {"a": {0: tally(LL=250, WL=500, WW=250)}, "b": {0: tally(LD=220, DD=500, DW=280)}}
    usual = chi2_contingency([[250, 500, 250], [220, 500, 280]]).pvalue

    assert odd_hosts(farm)["a"].p_value == pytest.approx(usual, rel=0.01)


def test_a_large_bad_host_does_not_drag_in_the_sound_ones(play):
    farm = {f"sound{number}": {"new": play(0, 2000)} for number in range(4)}

    assert named(farm | {"bad": {"new": play(-100, 10_000)}}) == ["bad"]


def test_two_hosts_that_disagree_are_both_named(play):
    assert named({"a": {0: play(0, 2000)}, "b": {0: play(150, 2000)}}) == ["a", "b"]


def test_a_host_that_played_mostly_the_stronger_player_is_sound(play):
    farm = {"a": {"weak": play(-300, 4000), "strong": play(300, 200)}}
    farm["b"] = {"weak": play(-300, 200), "strong": play(300, 4000)}

    assert named(farm) == []


def test_repeated_games_do_not_count_against_a_host(tally):
    assert named({"a": {0: tally(WW=1, ww=500)}, "b": {0: tally(LL=1, ll=500)}}) == []


def test_hosts_with_nothing_in_common_cannot_be_tested(tally):
    checks = odd_hosts({"a": {0: tally(WW=50)}, "b": {1: tally(LL=50)}, "idle": {}})

    assert [math.isnan(check.p_value) and not check.disagrees for check in checks.values()] == [True] * 3


@pytest.mark.parametrize(("hosts", "games", "elo", "runs"), [(2, 200, 0, 400), (1000, 20, 382, 20)])
def test_a_sound_farm_seldom_raises_an_alarm(play, hosts, games, elo, runs):
    alarms = sum(bool(named({str(host): {0: play(elo, games)} for host in range(hosts)})) for _ in range(runs))

    assert alarms <= 1 + runs / 50
