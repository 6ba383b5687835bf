import itertools
import math
import subprocess
import sys

import pytest
from scipy.stats import binomtest

from arena.stats.elo import elo_of, estimate, estimate_from_counts, estimate_with_draws
from arena.stats.line import result_line, score_text


def test_a_tally_counts_games_colours_and_repeats(tally):
    counts = tally(WL=5, LW=2, WD=3, ww=4, Dl=1)

    assert (counts.wins, counts.draws, counts.losses, counts.games) == (18, 4, 8, 30)
    assert (counts.black_wins, counts.white_wins, counts.distinct_games) == (18, 8, 21)
    assert (counts.pentanomial, counts.fresh_pentanomial) == ((0, 1, 7, 3, 4), (0, 0, 7, 3, 0))


def test_flipping_swaps_the_players_but_not_the_colours(tally):
    assert tally(WL=5, WD=3, Dl=1).flipped() == tally(WL=5, DL=3, wD=1)


def test_tallies_add_up(tally):
    assert tally(WL=5, DD=1) + tally(WL=1, ww=2) == tally(WL=6, DD=1, ww=2)


@pytest.mark.parametrize(
    ("counts", "text"),
    [
        ((1012, 67, 1161), "(46.57% R-23.86)"),
        ((1207, 47, 1046), "(53.57% R24.87)"),
        ((845, 54, 1001), "(45.77% R-29.43)"),
        ((5, 0, 5), "(50.0% R0.0)"),
        ((100_000, 0, 100_001), "(50.0% R0.0)"),
        ((1, 0, 31), "(3.13% R-596.54)"),
        ((201, 0, 19_799), "(1.01% R-797.38)"),
        ((4, 0, 0), "(100.0%)"),
        ((0, 1, 3), "(0.0%)"),
        ((0, 6, 0), "(0.0%)"),
    ],
)
def test_counts_give_the_exact_text(counts, text):
    assert score_text(*counts) == "{} - {} - {}".format(*counts) + text


def test_the_line_splits_decisive_games_by_colour(tally):
    line = result_line(tally(WW=300, LL=222, WL=189, LW=212, DD=27), 1, "b3000")

    assert line == "T1,b3000,1001 - 54 - 845(54.23% R29.43) win black : white = 48.75% : 51.25%"


def test_a_line_without_games_has_zero_percentages(tally):
    assert result_line(tally(), 4, "d8") == "T4,d8,0 - 0 - 0(0.0%) win black : white = 0.0% : 0.0%"


@pytest.mark.parametrize(("wins", "losses"), [(3, 1), (0, 5), (7, 0), (600, 400)])
def test_bare_counts_get_wilsons_interval(wins, losses):
    low, high = binomtest(wins, wins + losses).proportion_ci(method="wilson")

    assert estimate_from_counts(wins, losses)[1:3] == pytest.approx((elo_of(low, 1 - low), elo_of(high, 1 - high)))


@pytest.mark.parametrize("method", [estimate, estimate_with_draws])
def test_every_small_tally_gets_a_wide_mirrored_interval_round_its_elo(tally, method):
    kinds = ["".join(games) for games in itertools.product("WDLwdl", repeat=2)]
    for (first, second), count in itertools.product(itertools.combinations(kinds, 2), (0, 1, 300)):
        counts = tally(**{first: 1, second: count})
        elo, low, high, los = method(counts)
        mirrored = method(counts.flipped())

        assert low < high
        assert math.isnan(elo) or low <= elo <= high
        assert (mirrored.low, mirrored.high, mirrored.los) == pytest.approx((-high, -low, 1 - los))


@pytest.mark.parametrize("pairs", [{}, {"DD": 50}])
def test_without_a_decisive_game_nothing_is_known(tally, pairs):
    assert estimate(tally(**pairs)) == pytest.approx((math.nan, -math.inf, math.inf, 0.5), nan_ok=True)


def test_all_wins_give_a_finite_lower_limit(tally):
    assert estimate(tally(WW=10)) == pytest.approx((math.inf, 166.2, math.inf, 0.999), abs=0.01)


@pytest.mark.parametrize("method", [estimate, estimate_with_draws])
def test_200_games_of_which_4_are_distinct_get_the_interval_of_4(tally, method):
    assert method(tally(WW=1, WL=1, ww=49, wl=49)) == pytest.approx(method(tally(WW=1, WL=1)))


def test_uneven_repeats_move_r_but_not_the_likelihood_of_superiority(tally):
    found = estimate(tally(WW=1, LL=1, ww=98))

    assert found.high == found.elo == elo_of(198, 2)
    assert found.low < 0
    assert found.los == 0.5


@pytest.mark.parametrize("spread", [0, 400])
def test_intervals_cover_95_percent_even_when_openings_decide_many_games(play, spread):
    truth = estimate(play(60, 2_000_000, spread=spread)).elo
    found = [estimate(play(60, 400, spread=spread)) for _ in range(6000)]

    assert 0.94 <= sum(one.low <= truth <= one.high for one in found) / len(found) <= 0.96


@pytest.mark.parametrize(
    ("pairs", "printed"),
    [
        ({"LL": 34, "LD": 54, "WL": 31, "DD": 32, "WD": 64, "WW": 75}, (55.58, 27.65, 1.0)),
        ({"LL": 332, "LD": 433, "WL": 457, "DD": 41, "WD": 333, "WW": 334}, (-8.64, 10.33, 0.0505)),
    ],
)
def test_elo_with_draws_agrees_with_the_values_in_the_tests_of_fastchess(tally, pairs, printed):
    elo, low, high, los = estimate_with_draws(tally(**pairs))

    assert (round(elo, 2), round((high - low) / 2, 2), round(los, 4)) == printed


def test_what_a_run_needs_imports_no_scipy_or_pandas():
    code = "import sys, arena.stats.line, arena.schedule.fixed, arena.schedule.sprt; print(*sys.modules)"
    modules = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout.split()

    assert not {"scipy", "pandas"} & set(modules)
