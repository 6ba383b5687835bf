"""The schedule of a tune, on simulated games."""

import json
import random

import pytest

from arena.config.tune import Parameter
from arena.records import PairResult
from arena.schedule.tune.tuner import Tuner, confirmation_of, split_budget

MARGIN = Parameter("Margin", 60, 0, 240)
IDLE = Parameter("Idle", 50, 0, 100)


def bowl(values):
    return -300 * ((values["Margin"] - 170) / 120) ** 2


def tuner(parameters=(MARGIN, IDLE), games=1500):
    return Tuner(parameters, "new/tuned", "new", games=games, book_size=5000)


def values_of(side):
    return {name: float(value) for name, value in side.options}


def result_of(pair, elo=bowl):
    first, second = (elo(values_of(side)) for side in pair.overrides)
    luck = random.Random(repr(pair))
    return PairResult(pair, tuple(2 * (luck.random() < 1 / (1 + 10 ** ((second - first) / 400))) for _ in range(2)))


def play(schedule, elo=bowl, slots=8, stop=None):
    """Play to the end, with pairs that end in any order."""
    order, playing, results = random.Random(0), [], []
    while not schedule.finished and len(results) != stop:
        while len(playing) < slots and (pair := schedule.next_pair()):
            playing.append(pair)
        results.append(result_of(playing.pop(order.randrange(len(playing))), elo))
        schedule.record(results[-1])
    return results


@pytest.fixture(scope="module")
def finished():
    schedule = tuner()
    return play(schedule), schedule.verdict()


def test_it_finds_the_best_value_and_leaves_an_idle_option_alone(finished):
    _, verdict = finished
    margin, idle = verdict["options"].values()
    assert bowl(verdict["values"]) > -15 and 60 < margin["low"] < margin["high"] < margin["low"] + 100
    assert (margin["matters"], idle["matters"], verdict["values"]["Idle"]) == (True, False, 50)
    assert (margin["path"][0], margin["path"][-1]) == (60, verdict["values"]["Margin"])
    assert json.loads(json.dumps(verdict, allow_nan=False)) == verdict


def test_the_interval_nearly_always_holds_the_best_value():
    found = []
    for seed in range(12):
        schedule = Tuner([MARGIN], "new/tuned", "new", games=400, book_size=5000, seed=seed)
        play(schedule)
        found.append(schedule.verdict()["options"]["Margin"])
    assert sum(margin["low"] <= 170 <= margin["high"] for margin in found) >= 10


def test_the_budget_ends_with_fresh_games_of_the_result_against_the_start(finished):
    results, verdict = finished
    search, final = ([result.pair for result in results if result.pair.confirmation is kind] for kind in (False, True))
    assert (verdict["phase"], verdict["search_games"], verdict["confirmation_games"]) == ("done", 1200, 300)
    assert (len(search), len(final)) == (600, 150)
    [sides] = {pair.overrides for pair in final}
    assert list(map(values_of, sides)) == [verdict["values"], {"Margin": 60, "Idle": 50}]
    assert not {pair.opening for pair in search} & {pair.opening for pair in final}
    assert confirmation_of(verdict).wins == sum(r.points.count(2) for r in results if r.pair.confirmation)


@pytest.mark.parametrize("kept", [300, 680, 750])
def test_a_resumed_tune_plays_only_what_is_missing(finished, kept):
    results, verdict = finished
    schedule = tuner()
    schedule.restore(random.Random(1).sample(results[:kept], kept))
    assert schedule.pairs_left() == 750 - kept
    rounds = [(result.pair.confirmation, result.pair.round) for result in results[:kept] + play(schedule)]
    assert len(rounds) == len(set(rounds)) == 750
    if kept > 600:
        assert schedule.verdict() == verdict


def test_a_larger_budget_goes_on_and_a_smaller_one_loses_nothing(finished):
    results, verdict = finished
    longer, shorter = tuner(games=2000), tuner(games=100)
    longer.restore(results)
    shorter.restore(results)
    assert shorter.finished and shorter.verdict() == verdict
    assert (longer.verdict()["phase"], longer.verdict()["confirmation_games"]) == ("search", 0)
    more = play(longer)
    assert sorted(result.pair.round for result in more if not result.pair.confirmation) == list(range(600, 800))
    tuned = longer.verdict()["values"]
    final = [r for r in results + more if r.pair.confirmation and values_of(r.pair.overrides[0]) == tuned]
    assert longer.verdict()["confirmation_games"] == 2 * len(final) == 400


def test_no_pair_waits_for_a_result():
    schedule = tuner([Parameter(f"P{number}", 5, 0, 10) for number in range(200)], games=1000)
    assert len(list(iter(schedule.next_pair, None))) == split_budget(1000)[0]


@pytest.mark.parametrize(
    ("parameter", "elo", "good"),
    [
        (Parameter("X", 0, 0, 1), lambda x: 100 * x, (1, 1)),
        (Parameter("X", 4, 1, 4), lambda x: -80 * abs(x - 2), (2, 2)),
        (Parameter("X", 20, 0, 100), lambda x: 3 * x if x <= 70 else -200, (55, 70)),
        (Parameter("X", 0.9, -1, 1, whole=False), lambda x: -300 * (x + 0.25) ** 2, (-0.45, -0.05)),
        (Parameter("X", 100, -(2**31), 2**31), lambda x: -min(900, ((x - 400) / 20) ** 2), (310, 490)),
    ],
    ids=["two values", "four values", "cliff", "fractions", "vast range"],
)
def test_it_bears_any_kind_of_option(parameter, elo, good):
    schedule = tuner([parameter])
    results = play(schedule, lambda values: elo(values["X"]))
    assert good[0] <= schedule.verdict()["values"]["X"] <= good[1]
    tried = {side.options[0][1] for result in results for side in result.pair.overrides}
    assert all(parameter.low <= (int if parameter.whole else float)(value) <= parameter.high for value in tried)


def test_options_that_act_together_are_not_all_moved_the_whole_way():
    def elo(values):
        return -200 * ((sum(values.values()) - 360) / 120) ** 2

    schedule = tuner([Parameter(name, 40, 0, 100) for name in "ABCDEF"], games=2000)
    play(schedule, elo)
    assert elo(schedule.verdict()["values"]) > -20


def test_values_that_stay_as_they_were_need_no_confirmation():
    schedule = tuner([Parameter("X", 1, 0, 1)], games=200)
    results = play(schedule, lambda values: 400 * values["X"])
    assert (schedule.verdict()["phase"], schedule.verdict()["values"], len(results)) == ("done", {"X": 1}, 80)
