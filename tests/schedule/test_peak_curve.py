import numpy as np
import pytest

from arena.stats.bradley_terry import Games
from arena.stats.curve import compare_peaks, passed_peak
from arena.stats.priors import CurvePoint, Field
from arena.stats.strengths import fit
from arena.stats.tally import Tally


def paired(double_wins, splits, double_losses):
    tally = Tally()
    for points, count in [((2, 2), double_wins), ((2, 0), splits / 2), ((0, 2), splits / 2), ((0, 0), double_losses)]:
        tally.add(points, count=round(count))
    return tally


def independent(wins, losses):
    """Return counts that fall into pairs as independent games would."""
    rate, pairs = wins / (wins + losses), (wins + losses) / 2
    return paired(*(pairs * p for p in (rate**2, 2 * rate * (1 - rate), (1 - rate) ** 2)))


def gaps(families, results):
    (names,), tallies = families, dict(results)
    outsiders = [CurvePoint(name, outsider=True) for name in ("gone", "base")]
    field = Field([*(CurvePoint(name, "run", (step,)) for step, name in enumerate(names)), *outsiders])
    mean, (draws,), *_ = fit(field, [Games.from_tallies(field.index, tallies)], draws=4096)
    return mean[:-2] - mean[-1], (draws[:, :-2] - draws[:, -1:]).std(0)


def gauntlet(elos, pairs, seed):
    rng, tallies = np.random.default_rng(seed), {}
    for number, elo in enumerate(elos):
        win = 1 / (1 + 10 ** (-elo / 400))
        tally = tallies[f"run/{number}", "base"] = Tally()
        counts = rng.multinomial(pairs, [win**2, win * (1 - win), win * (1 - win), (1 - win) ** 2])
        for points, count in zip([(2, 2), (2, 0), (0, 2), (0, 0)], counts, strict=True):
            tally.add(points, count=int(count))
    return tallies


def alarm(elos, pairs=500, seed=0):
    return passed_peak({"run": [f"run/{n}" for n in range(len(elos))]}, "base", gauntlet(elos, pairs, seed))


@pytest.mark.parametrize(("wins", "losses"), [(1001, 845), (9000, 1000), (100, 31600)])
def test_the_scale_and_the_error_are_those_of_r(wins, losses):
    (elo,), (error,) = gaps([["new"]], [(("new", "base"), independent(wins, losses))])
    assert elo == pytest.approx(400 * np.log10(wins / losses), rel=0.01)
    assert error == pytest.approx(400 / np.log(10) * (1 / wins + 1 / losses) ** 0.5, rel=0.06)


def test_pairs_that_the_opening_decides_narrow_the_interval():
    _, (plain,) = gaps([["new"]], [(("new", "base"), independent(2000, 2000))])
    _, (narrow,) = gaps([["new"]], [(("new", "base"), paired(125, 1750, 125))])
    assert narrow / plain == pytest.approx(0.5, abs=0.04)


@pytest.mark.parametrize("games", [2, 200, 2_000_000])
def test_a_chain_of_clean_sweeps_stays_finite_and_in_order(games):
    names = ["base", "a", "b", "c", "d"]
    results = [((names[n + 1], names[n]), independent(games, 0)) for n in range(4)]
    elos, errors = gaps([names[1:]], results)
    assert np.isfinite([elos, errors]).all()
    assert elos[-1] > elos[0] > 0


def test_an_absent_player_links_those_who_met_it():
    results = [(("new", "gone"), independent(6400, 3600)), (("gone", "base"), independent(6400, 3600))]
    assert gaps([["new"]], results)[0] == pytest.approx([200], abs=2)


def test_neighbours_lend_precision_only_as_far_as_they_prove_alike():
    def error(elos):
        wins = [round(400 / (1 + 10 ** (-elo / 400))) for elo in elos]
        results = [((str(n), "base"), independent(won, 400 - won)) for n, won in enumerate(wins)]
        return gaps([[str(n) for n in range(len(elos))]], results)[1][10]

    smooth = [4 * n for n in range(20)]
    assert error(smooth) < 9
    assert error([elo + 40 * (-1) ** n for n, elo in enumerate(smooth)]) > 14
    assert error([-1000 if n in (3, 17) else elo for n, elo in enumerate(smooth)]) < 9


@pytest.mark.parametrize("elos", [[0, 50, 100, 50, 0, -50, -100], [0, 50, 120, -1000, -1000, -1000]])
def test_a_decline_or_a_collapse_has_passed_its_peak(elos):
    assert alarm(elos) == {"run": "run/2"}


@pytest.mark.parametrize(
    "elos",
    [
        [0] * 12,
        list(range(0, 60, 5)),
        [0] * 11 + [-1000],
        [0] * 10 + [-80, 0],
        [0] * 4 + [20] + [0] * 7,
        [50, 0, -50],
    ],
)
def test_flat_rising_and_short_runs_and_one_odd_snapshot_raise_no_alarm(elos):
    assert not any(alarm(elos, pairs, seed) for pairs in (5, 100, 1000) for seed in range(5))


def test_each_family_is_judged_alone_and_unplayed_snapshots_are_left_out():
    tallies = gauntlet([-500, -400, -500, -600, -700, -800, 0, 50, 100, 150, 200], 1000, seed=0)
    names = [f"run/{n}" for n in range(11)]
    families = {"weak": [*names[:6], "unplayed"], "strong": names[6:], "": names[:6], "empty": []}
    assert passed_peak(families, "base", tallies) == {"weak": "run/1"}


def test_a_baseline_within_the_family_can_be_its_peak():
    families = {"run": ["base", *(f"run/{n}" for n in range(4))]}
    assert passed_peak(families, "base", gauntlet([-60, -120, -180, -240], 500, seed=0)) == {"run": "base"}


def test_the_gap_between_two_peaks_is_covered_and_gives_nothing_to_the_family_with_more_snapshots():
    rng, names, found = np.random.default_rng(0), [f"run/{n}" for n in range(20)], []
    for seed in range(120):
        x = np.linspace(0, 1, 17)
        many = [0 * x, 40 * x, 30 * np.sin(5 * x)][seed % 3] + rng.normal(0, rng.choice([3, 10]), 17)
        few = rng.normal(many.max() - 5, 8, 3)
        gap = compare_peaks(names[:17], names[17:], gauntlet([*many, *few], 200, seed))
        true = many.max() - few.max()
        found.append((gap.low <= true <= gap.high, gap.difference - true))
    covered, error = np.mean(found, axis=0)
    assert covered >= 0.9
    assert abs(error) < 4  # the gap between the two best results is about 11 Elo too high


def test_peaks_that_no_game_links_are_not_compared():
    tallies = {("a/0", "a/1"): independent(60, 40), ("b/0", "b/1"): independent(30, 70)}
    gap = compare_peaks(["a/0", "a/1"], ["b/0", "b/1"], tallies)
    assert np.isnan(gap.difference)
    assert (gap.first_peak, gap.second_peak) == ("a/0", "b/1")
