import itertools
import math
import random

import pytest

from arena.stats.elo import estimate
from arena.stats.ratings import fit_ratings

INF = math.inf


@pytest.mark.parametrize("gap", [70, 147, 382, 1000])
def test_the_fit_converges_on_large_gaps(play, gap):
    fitted = fit_ratings({("new", "old"): play(gap, 1_000_000, first_move=40)}, "old")

    assert fitted["old"] == (0, 0, 0)
    assert fitted["new"].elo == pytest.approx(gap, rel=0.015)
    assert fitted.first_move.elo == pytest.approx(40, abs=10)


def test_a_long_ladder_adds_up(tally):
    rung = tally(WW=998, WL=1, LW=1)
    fitted = fit_ratings({(str(step + 1), str(step)): rung for step in range(199)}, "0")

    assert fitted["199"].elo == pytest.approx(199 * estimate(rung).elo)


def test_two_players_get_their_r_and_its_interval(tally):
    counts = tally(WW=300, WL=250, LW=250, LL=200, WD=20, DW=20)

    assert fit_ratings({("a", "b"): counts}, "b")["a"] == pytest.approx(estimate(counts)[:3], abs=0.05)


def test_a_pairing_may_be_given_from_either_side(tally):
    ab, bc = tally(WW=30, WL=40, LW=9, LL=20, wD=3), tally(WW=10, WL=22, LL=20)
    one = fit_ratings({("a", "b"): ab, ("b", "c"): bc}, "c")
    other = fit_ratings({("c", "b"): bc.flipped(), ("b", "a"): ab.flipped()}, "c")

    assert (*one["a"], *one.first_move) == pytest.approx((*other["a"], *other.first_move))


def test_an_unbeaten_player_has_a_lower_limit_and_moves_nobody_else(tally):
    finite = {("b", "base"): tally(WW=30, WL=20, LL=10)}
    unbeaten = {("top", "base"): tally(WW=50), ("top", "b"): tally(WW=50), ("bottom", "base"): tally(LL=50)}
    fitted = fit_ratings(finite | unbeaten, "base")

    assert fitted["b"] == pytest.approx(fit_ratings(finite, "base")["b"])
    assert 300 < fitted["top"].low < fitted["top"].elo == fitted["top"].high == INF
    assert -300 > fitted["bottom"].high > fitted["bottom"].elo == -INF
    assert fitted.compare("top", "b").p_value < 0.001


def test_one_won_pair_proves_nothing(tally):
    gap = fit_ratings({("a", "b"): tally(WW=1)}, "b").compare("a", "b")

    assert gap.low < 0
    assert gap.p_value > 0.2


def test_disconnected_players_compare_only_with_each_other(tally):
    counts = tally(WW=30, LL=10)
    fitted = fit_ratings({("a", "base"): counts, ("x", "y"): counts, ("x", "base"): tally(DD=5)}, "base")

    assert fitted["x"] == pytest.approx((math.nan, -INF, INF), nan_ok=True)
    assert math.isnan(fitted.compare("x", "a").p_value)
    assert fitted.compare("x", "y").difference == pytest.approx(estimate(counts).elo)


def test_repeated_games_do_not_narrow_ratings(tally):
    repeated = fit_ratings({("a", "b"): tally(WW=1, LL=1, ww=49, ll=49)}, "b")

    assert repeated.compare("a", "b") == pytest.approx(
        fit_ratings({("a", "b"): tally(WW=1, LL=1)}, "b").compare("a", "b")
    )


def test_any_sparse_results_give_ordered_intervals(tally):
    rng = random.Random(0)
    kinds = ["".join(games) for games in itertools.product("WWLLDwl", repeat=2)]
    for _ in range(120):
        keys = rng.sample(list(itertools.permutations("abcde", 2)), rng.randrange(9))
        pairs = [{kind: rng.choice([1, 1, 5, 100_000]) for kind in rng.sample(kinds, rng.randrange(4))} for _ in keys]
        fitted = fit_ratings({key: tally(**counts) for key, counts in zip(keys, pairs, strict=True)}, "a")
        for first, second in itertools.permutations(fitted.players, 2):
            difference, low, high, _ = fitted.compare(first, second)

            assert low < high
            assert math.isnan(difference) or low <= difference <= high


def test_intervals_cover_95_percent(play):
    elos = {str(number): 8 * number for number in range(41)}
    held = []
    for _ in range(150):
        fitted = fit_ratings({(name, "0"): play(elos[name], 400) for name in list(elos)[1:]}, "0")
        held += [fitted[name].low <= elos[name] <= fitted[name].high for name in list(elos)[1:]]

    assert 0.94 <= sum(held) / len(held) <= 0.96


def test_a_baseline_without_a_win_leaves_the_others_in_one_group(tally):
    swept = {(name, "base"): tally(WW=20) for name in "abc"}
    fitted = fit_ratings(swept | {("b", "a"): tally(WW=15, LL=5), ("c", "b"): tally(WW=15, LL=5)}, "base")

    assert fitted.largest_group == ["a", "b", "c"]
    assert [fitted.compare(name, "a").difference for name in "bc"] == pytest.approx([191, 382], abs=1)


def test_a_lead_over_a_pool_is_the_mean_lead_and_surer_than_each(tally):
    fitted = fit_ratings({("new", "a"): tally(WW=60, LL=40), ("new", "b"): tally(WW=30, LL=70)}, "a")
    pooled, (first, second) = fitted.compare_with_mean("new", "ab"), (fitted.compare("new", name) for name in "ab")

    assert pooled.difference == pytest.approx((first.difference + second.difference) / 2)
    assert pooled.high - pooled.low == pytest.approx((first.high - first.low) / 2**0.5, rel=0.05)
