import numpy as np
import pytest

from arena.stats.curve import Decisive, fit, passed_peak
from arena.stats.tally import Tally


def independent(wins, losses):
    """Return counts that fall into pairs as independent games would."""
    rate, pairs = wins / (wins + losses), (wins + losses) / 2
    return Decisive(wins, losses, *(round(pairs * p) for p in (rate**2, (1 - rate) ** 2, 2 * rate * (1 - rate))))


def gaps(families, results):
    mean, draws, _ = fit(families, "base", results, draws=4096)
    return mean[:-1] - mean[-1], (draws[:, :-1] - draws[:, -1:]).std(0)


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
    _, (paired,) = gaps([["new"]], [(("new", "base"), Decisive(2000, 2000, 125, 125, 1750))])
    assert paired / plain == pytest.approx(0.5, abs=0.04)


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
    assert not any(alarm(elos, pairs, seed) for pairs in (5, 100, 1000) for seed in range(10))


def test_each_family_is_judged_alone_and_unplayed_snapshots_are_left_out():
    tallies = gauntlet([-500, -400, -500, -600, -700, -800, 0, 50, 100, 150, 200], 1000, seed=0)
    names = [f"run/{n}" for n in range(11)]
    families = {"weak": [*names[:6], "unplayed"], "strong": names[6:], "": names[:6], "empty": []}
    assert passed_peak(families, "base", tallies) == {"weak": "run/1"}


def test_a_baseline_within_the_family_can_be_its_peak():
    families = {"run": ["base", *(f"run/{n}" for n in range(4))]}
    assert passed_peak(families, "base", gauntlet([-60, -120, -180, -240], 500, seed=0)) == {"run": "base"}
