import itertools
import math

import pytest

from arena.errors import InputError
from arena.stats.sprt import MODELS, Hypotheses, llr, sprt_bounds


@pytest.mark.parametrize(
    ("pentanomial", "elo0", "elo1", "model", "published"),
    [
        ((365, 16618, 36229, 16974, 390), 0, 2, "normalized", 2.25),
        ((127, 4883, 10712, 5150, 104), -1.75, 0.25, "normalized", 3.01),
        ((0, 0, 0, 0, 5550), 0, 5, "normalized", 111.82),
        ((223, 9863, 21279, 10037, 246), 0.5, 2.5, "logistic", -3.07),
        ((871, 26175, 55983, 26678, 821), 0, 2, "logistic", -4.98),
    ],
)
def test_llr_agrees_with_the_values_in_the_tests_of_fastchess(pentanomial, elo0, elo1, model, published):
    assert Hypotheses(elo0, elo1, model).weigh(pentanomial).llr == pytest.approx(published, abs=0.005, rel=3e-4)


@pytest.mark.parametrize("model", MODELS)
@pytest.mark.parametrize(("elo0", "elo1"), [(0, 5), (-30, 200), (-1000, 1000)])
def test_lopsided_counts_give_a_finite_llr_that_mirrors(model, elo0, elo1):
    for counts in itertools.product((0, 1, 1_000_000), repeat=5):
        forward = Hypotheses(elo0, elo1, model).weigh(counts).llr

        assert math.isfinite(forward)
        assert Hypotheses(-elo1, -elo0, model).weigh(counts[::-1]).llr == pytest.approx(-forward, rel=1e-4, abs=0.01)


def test_repeated_pairs_add_nothing(tally):
    test = {"elo0": 0, "elo1": 5, "model": "normalized"}

    assert llr(tally(WW=3, WL=2, ww=500, Ww=9), **test) == llr(tally(WW=3, WL=2), **test) > 0
    assert llr(tally(), **test) == 0


@pytest.mark.parametrize("settings", [(5, 0), (0, 0), (0, math.nan), (0, 1e9), (0, 5, "bayesian")])
def test_impossible_hypotheses_are_refused(settings):
    with pytest.raises(InputError):
        Hypotheses(*settings)


@pytest.mark.parametrize(("alpha", "beta"), [(0, 0.05), (0.5, 0.5), (0.05, math.nan)])
def test_impossible_error_rates_are_refused(alpha, beta):
    with pytest.raises(InputError, match="alpha"):
        sprt_bounds(alpha=alpha, beta=beta)
