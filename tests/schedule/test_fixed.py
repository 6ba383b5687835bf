import random
from collections import Counter

import pytest

from arena.records import Pair, PairResult
from arena.schedule.fixed import Gauntlet, RoundRobin
from arena.schedule.protocol import Entrant


def make(kind, names, baseline="a", games=6, book_size=100):
    return kind([Entrant(name) for name in names], baseline, games=games, book_size=book_size)


def drawn(pair):
    return PairResult(pair, (1, 1))


def play_out(schedule):
    pairs = list(iter(schedule.next_pair, None))
    for pair in pairs:
        assert not schedule.finished
        schedule.record(drawn(pair))
    assert schedule.finished
    return pairs


def test_the_baseline_or_else_the_earlier_player_is_the_opponent():
    assert make(Gauntlet, "abc", baseline="b").pairings() == [("a", "b"), ("c", "b")]
    assert make(RoundRobin, "abc", baseline="b").pairings() == [("a", "b"), ("c", "a"), ("c", "b")]


def test_pairings_take_turns_on_the_same_openings_and_odd_games_round_up():
    pairs = play_out(make(Gauntlet, "abc", games=5, book_size=2))

    assert pairs == [Pair(name, "a", number, number % 2) for number in range(3) for name in "bc"]


def test_a_restored_run_plays_only_the_gaps():
    schedule = make(Gauntlet, "ab", games=8)
    foreign = [Pair("b", "a", 1, 1, confirmation=True), Pair("gone", "a", 1, 1), Pair("b", "a", 9, 9)]
    schedule.restore(map(drawn, [Pair("b", "a", 2, 2), Pair("b", "a", 0, 0), *foreign]))

    assert schedule.pairs_left() == 2
    assert [pair.round for pair in play_out(schedule)] == [1, 3]


def test_fewer_games_than_are_stored_means_finished():
    schedule = make(Gauntlet, "ab", games=2)
    schedule.restore(map(drawn, play_out(make(Gauntlet, "ab", games=20))))

    assert (schedule.finished, schedule.next_pair(), schedule.pairs_left()) == (True, None, 0)


def test_reordered_and_late_players_keep_their_stored_games():
    schedule = make(RoundRobin, "ac")
    schedule.restore(map(drawn, play_out(make(RoundRobin, "abc"))))
    schedule.add(Entrant("b"))

    assert schedule.finished


def test_a_new_player_reopens_a_finished_schedule():
    schedule = make(RoundRobin, "ab", games=2)
    play_out(schedule)
    schedule.add(Entrant("c"))

    assert play_out(schedule) == [Pair("c", "a", 0, 0), Pair("c", "b", 0, 0)]


def test_a_withdrawn_player_is_not_waited_for():
    schedule = make(Gauntlet, "abc")
    outstanding = schedule.next_pair()
    schedule.remove(outstanding.player)
    schedule.record(drawn(outstanding))

    assert (schedule.pairings(), schedule.pairs_left()) == ([("c", "a")], 3)
    assert {pair.player for pair in play_out(schedule)} == {"c"}


@pytest.mark.parametrize(
    ("kind", "players", "slots"), [(Gauntlet, 21, 2), (Gauntlet, 21, 1000), (RoundRobin, 7, 1), (RoundRobin, 7, 50)]
)
def test_slots_seldom_load_and_pairings_stay_level(kind, players, slots):
    schedule = make(kind, map(str, range(players)), baseline="0", games=2000)
    rng = random.Random(0)
    loaded = [()] * slots
    issued = Counter(dict.fromkeys(schedule.pairings(), 0))
    switches = 0
    while pair := schedule.next_pair(loaded[slot := rng.randrange(slots)]):
        switches += loaded[slot] not in ((), pair[:2])
        loaded[slot] = pair[:2]
        issued[pair[:2]] += 1
        assert issued[pair[:2]] <= 1.25 * min(issued.values()) + 9

    assert set(issued.values()) == {1000}
    assert switches < 0.03 * issued.total() + slots


@pytest.mark.parametrize("kind", [Gauntlet, RoundRobin])
def test_every_pair_is_played_once_through_kills_in_any_order(kind):
    rng = random.Random(1)
    stored = []
    schedule = make(kind, "abcde", games=60)
    total = schedule.pairs_left()
    while not schedule.finished:
        schedule = make(kind, "abcde", games=60)
        schedule.restore(rng.sample(stored, len(stored)))
        issued = [pair for _ in range(25) if (pair := schedule.next_pair(rng.sample("abcdez", rng.randrange(5))))]
        for pair in rng.sample(issued, min(len(issued), 15)):
            schedule.record(drawn(pair))
            stored.append(drawn(pair))
        assert schedule.pairs_left() == total - len(stored)

    assert len(set(stored)) == len(stored) == total
