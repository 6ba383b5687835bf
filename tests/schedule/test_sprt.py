import json
import random

import pytest

from arena.errors import InputError
from arena.records import Pair, PairResult
from arena.schedule.protocol import Entrant
from arena.schedule.sprt import Sprt
from arena.stats.sprt import MODELS, Hypotheses, sprt_bounds

REPEAT = (False, False)


def make(names=("old", "new"), **changes):
    settings = {"elo0": 0, "elo1": 30, "alpha": 0.05, "beta": 0.05, "model": "normalized"}
    return Sprt(map(Entrant, names), "old", **{**settings, "games": None, "book_size": 10**6, **changes})


def engines(seed, win_rate=0.52):
    """Return a function that gives each round the same result whenever it is played."""

    def result(pair):
        rng = random.Random(seed * 10**6 + pair.round)
        return PairResult(pair, tuple(rng.choices((0, 1, 2), (1 - win_rate, 0.05, win_rate), k=2)))

    return result


def run(schedule, play, slots=1):
    """Play batches of `slots` pairs, of which the won ones end first, and return every result."""
    ended = []
    while not schedule.finished:
        batch = [play(pair) for _ in range(slots) if (pair := schedule.next_pair())]
        assert batch
        for result in sorted(batch, key=lambda result: -sum(result.points)):
            schedule.record(result)
            ended.append(result)
    return ended


def verdict(play, slots=1, **changes):
    schedule = make(**changes)
    run(schedule, play, slots)
    return json.loads(json.dumps(schedule.verdict(), allow_nan=False))


@pytest.mark.parametrize("model", MODELS)
@pytest.mark.parametrize(("points", "accepted"), [((2, 2), "H1"), ((0, 0), "H0"), ((1, 1), "H0"), ((2, 0), "H0")])
def test_one_sided_results_decide(model, points, accepted):
    found = verdict(lambda pair: PairResult(pair, points), model=model)

    assert (found["accepted"], found["model"], found["reason"]) == (accepted, model, None)
    assert not found["lower_bound"] < found["llr"] < found["upper_bound"]


@pytest.mark.parametrize("model", MODELS)
@pytest.mark.parametrize("seed", range(8))
def test_it_stops_at_the_first_pair_that_crosses_a_bound(model, seed):
    play, counts = engines(seed), [0] * 5
    lower, upper = sprt_bounds(alpha=0.05, beta=0.05)
    while lower < Hypotheses(0, 30, model).weigh(counts).llr < upper:
        counts[sum(play(Pair("new", "old", sum(counts), 0)).points)] += 1

    assert verdict(play, model=model)["pentanomial"] == counts


@pytest.mark.parametrize("seed", range(5))
def test_1000_slots_with_quick_wins_give_the_verdict_of_one(seed):
    assert verdict(engines(seed), slots=1000) == verdict(engines(seed))


@pytest.mark.parametrize("kept", [0.5, 1])
def test_a_restored_run_reaches_the_same_verdict_at_the_same_pair(kept):
    unbroken, restored = make(), make()
    ended = run(unbroken, engines(3), slots=1000)
    stored = random.Random(0).sample(ended, int(kept * len(ended)))
    restored.restore(stored)

    assert not set(run(restored, engines(3), slots=7)) & set(stored)
    assert restored.verdict() == unbroken.verdict()
    assert (restored.next_pair(), restored.pairs_left()) == (None, 0)


def test_the_cap_stops_it_undecided_and_a_higher_one_goes_on():
    capped, extended = make(games=19), make()
    assert capped.pairs_left() == 10
    extended.restore(run(capped, engines(0), slots=50))
    run(extended, engines(0))

    assert capped.verdict()["accepted"] is None
    assert "cap of 20 games" in capped.verdict()["reason"]
    assert extended.verdict() == verdict(engines(0))


def test_a_lowered_cap_takes_back_no_decision():
    decided, lowered = make(), make(games=4)
    lowered.restore(run(decided, engines(0)))

    assert lowered.verdict() == decided.verdict() and decided.verdict()["accepted"]


@pytest.mark.parametrize("slots", [1, 1000])
def test_deterministic_engines_on_a_small_book_stop_undecided(slots):
    found = verdict(lambda pair: PairResult(pair, (2, 2), (pair.round < 2,) * 2), slots, book_size=2)

    assert (found["accepted"], found["pairs"], found["rounds"]) == (None, 2, 22)
    assert "No new game" in found["reason"]


def test_a_new_pair_waiting_in_a_late_round_is_still_counted():
    schedule = make(book_size=1)
    *early, last = (schedule.next_pair() for _ in range(100))
    schedule.record(PairResult(last, (2, 2)))
    for pair in early:
        schedule.record(PairResult(pair, (2, 2), REPEAT))

    assert (schedule.finished, schedule.verdict()["pairs"]) == (False, 1)


def test_engines_that_vary_now_and_then_play_on_past_the_book():
    def play(pair):
        return PairResult(pair, (2, 2), (pair.round < 3 or pair.round % 30 == 0,) * 2)

    assert verdict(play, book_size=1)["accepted"] == "H1"


def test_withdrawing_a_player_stops_it_undecided():
    schedule = make()
    schedule.remove("new")

    assert schedule.finished
    assert "new was withdrawn" in schedule.verdict()["reason"]


def test_it_takes_exactly_one_player():
    with pytest.raises(InputError, match="there are 2"):
        make(["old", "new", "newer"])
    with pytest.raises(InputError, match="there are 2"):
        make().add(Entrant("newer"))


def test_changed_bounds_are_tested_on_new_games_and_the_old_test_is_kept():
    first = make(tests=[])
    stored = run(first, engines(1), slots=10)
    second = make(elo0=-30, elo1=0, tests=[first.verdict()])
    second.restore(stored)
    assert (second.verdict()["pairs"], second.verdict()["earlier"]) == (0, [first.verdict()])

    later = run(second, engines(1))
    assert min(result.pair.round for result in later) == len(stored) == second.verdict()["first_round"]
    for test, bounds in ((first, {}), (second, {"elo0": -30, "elo1": 0})):
        again = make(**bounds, tests=[first.verdict(), second.verdict()])
        again.restore(stored + later)
        assert again.verdict() | {"earlier": []} == test.verdict() | {"earlier": []}
