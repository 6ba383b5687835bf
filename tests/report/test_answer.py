import json
import random

import pytest

from arena.report.results import load
from arena.schedule.peak import PeakSearch
from arena.schedule.protocol import Entrant
from arena.schedule.sprt import Sprt
from arena.store.hosts import restore, set_aside
from arena.store.series import Entry


def follow(m, schedule, elo, most=10_000):
    """Play what a real schedule asks for, between players of known strength."""
    rng = random.Random(1)
    for _ in range(most):
        if not (pair := schedule.next_pair()):
            break
        chance = 1 / (1 + 10 ** ((elo[pair.opponent] - elo[pair.player]) / 400))
        letters = "".join(rng.choices("WL", [chance, 1 - chance], k=2))
        [result] = m.play(pair.player, letters, pair.opponent, confirmation=pair.confirmation)
        schedule.record(result._replace(pair=pair))
    m.series.set_verdict(schedule.verdict())


def search(match, elo, most=10_000, **command):
    with match(*elo, mode="peak", **command) as m:
        entrants = [Entrant(name, "" if name == "base" else "net") for name in elo]
        follow(m, PeakSearch(entrants, "base", games=100, book_size=5000), elo, most)


def test_a_gauntlet_admits_that_its_best_may_be_luck(match, folder):
    with match("base", "a", "b", "c") as m:
        m.play("a", "WW WL " * 20)
        m.play("b", "WW WL " * 20 + "WW")
        m.play("c", "LL WL " * 20)

    answer = load(folder).answer

    assert answer.startswith("At b100, b scores best of 3, ahead of base by +196.5 Elo (95% interval +")
    assert "do not separate it from the runner-up, a (" in answer
    assert "biased upward" in answer
    assert load(folder, side="baseline").answer == answer


def test_a_clear_winner_is_called_clear(match, folder):
    with match("base", "a", "b") as m:
        m.play("a", "WW WL " * 30)
        m.play("b", "LL WL " * 30)

    assert "clearly ahead of the runner-up, b" in load(folder).answer


def test_a_baseline_that_beats_everyone_is_said_to(match, folder):
    with match("base", "a", "b", state="interrupted") as m:
        m.play("a", "LL LL WL " * 10)
        m.play("b", "LL WL " * 10)

    assert "none of 2 is ahead of base so far; the nearest is b" in load(folder).answer


def test_a_gauntlet_ranks_by_the_games_against_todays_baseline(match, folder):
    with match("base", "a", "b", "gone") as m:
        m.play("a", "WW " * 100 + "LL")
        m.play("b", "LL " * 100 + "WW")
        m.play("gone", "WW WL " * 50)
    with match(Entry("base", "retrained"), "a", "b") as m:
        m.play("a", "LL WL LL LW " * 15)
        m.play("b", "WW WL WW LW " * 15)

    answer = load(folder).answer

    assert answer.startswith("At b100, b scores best of 2, ahead of base by +190.8 Elo")
    assert "clearly ahead of the runner-up, a (a gap of +3" in answer


def test_search_games_stay_biased_in_a_later_gauntlet(match, folder):
    with match("base", "a", "b", mode="peak") as m:
        m.play("b", "WW WW", opponent="a")
        m.play("b", "WW WW WW WL", confirmation=True)
    for _ in range(2):
        with match("base", "a", "b") as m:
            m.play("a", "WL")
            m.play("b", "WW WL")

    results = load(folder)

    assert results.render("line").splitlines()[::2] == [
        "b vs base (confirmation of an earlier pick)",
        "a vs base",
        "b vs base",
    ]
    assert "ahead of base by +190.8 Elo" in results.answer


@pytest.mark.parametrize("mode", ["peak", "sprt"])
def test_a_withdrawn_verdict_is_not_replaced_by_a_biased_ranking(match, folder, mode):
    with match("base", "a", mode=mode) as m:
        m.play("a", "WW WL")
        m.series.set_verdict({"accepted": "H1"})
    set_aside(folder, "here")
    restore(folder, "here")

    assert "has no verdict on the games as they now stand. The same `arena run`" in load(folder).answer


def test_a_round_robin_is_answered_from_all_its_games(match, folder):
    with match("base", "a", "b", mode="round-robin") as m:
        m.play("a", "WW WW LL")
        m.play("b", "WW WL LL")
        m.play("b", "WW WL " * 30, opponent="a")

    assert load(folder).answer.startswith("At b100, b scores best of 2")


def test_a_round_robin_whose_baseline_could_not_start_is_still_rated(match, folder):
    with match("base", "a", "b", mode="round-robin") as m:
        m.disable("base", "it crashed")
        m.play("b", "WW WL " * 20, opponent="a")

    results = load(folder)

    assert results.answer.startswith("At b100, b is stronger than a: +190.8 Elo")
    assert results.ratings["elo"].notna().all()


def test_a_peak_search_gives_its_confirmation_as_the_only_line(match, folder):
    search(match, {"base": 0, "net/0": -200, "net/1": 0, "net/2": 300, "net/3": 0})

    results = load(folder)

    report = json.loads(results.render("json"))
    first, *others = report["pairings"]
    assert report["verdict"]["best"] == first["player"] == "net/2"
    assert (first["confirmation"], first["biased"], first["games"]) == (True, False, 100)
    assert others and all(other["biased"] for other in others)
    assert results.render("line") == f"net/2 vs base\n{first['line']}\n"
    assert f"{first['elo']:+.1f} Elo" in results.answer and "100 fresh games" in results.answer
    assert "than a gauntlet's 400" in results.answer
    plotted = results.plots["Strength by snapshot"].axes[0].get_legend_handles_labels()[0][0].get_ydata()
    assert list(plotted) == [report["verdict"]["estimates"][f"net/{number}"]["elo"] for number in range(4)]


def test_a_confirmation_that_goes_against_the_pick_is_said_to(match, folder):
    with match("base", "a", "b", mode="peak") as m:
        m.play("a", "LL WL", confirmation=True)
        estimates = {name: {"elo": elo, "low": -99, "high": 99} for name, elo in (("a", 5), ("b", 17), ("base", 0))}
        chances = dict.fromkeys(estimates, 0.3)
        verdict = {"best_snapshot": "a", "baseline_wins": False, "phase": "confirmation", "reason": ""}
        m.series.set_verdict(verdict | {"estimates": estimates, "probabilities": chances})

    assert "it is estimated at +5.0 Elo. b is now estimated 12.0 Elo above it." in load(folder).answer


def test_an_unfinished_search_offers_no_line(match, folder):
    search(match, {"base": 0, "net/0": 0, "net/1": 10}, most=12, state="running")

    line = load(folder).render("line")

    assert "heads the search" in line and "biased upward" in line
    assert "T1," not in line


def test_a_search_says_when_the_baseline_beats_them_all(match, folder):
    search(match, {"base": 0, "net/0": -400, "net/1": -200})

    assert load(folder).answer.startswith("At b100, base leads all 2 snapshots; the nearest is net/1")


@pytest.mark.parametrize(
    ("lead", "most", "words"), [(150, 9999, "accepts H1"), (-150, 9999, "accepts H0"), (0, 5, "undecided")]
)
def test_an_sprt_names_its_verdict_and_its_plot_ends_at_its_ratio(match, folder, lead, most, words):
    with match("base", "new", mode="sprt") as m:
        test = {"elo0": 0, "elo1": 20, "alpha": 0.05, "beta": 0.05, "model": "normalized"}
        sprt = Sprt([Entrant("base"), Entrant("new")], "base", games=None, book_size=5000, **test)
        follow(m, sprt, {"base": 0, "new": lead}, most)
        m.play("new", "WW")  # Ended after the verdict was stored.

    results = load(folder)

    assert words in results.answer and "normalized Elo" in results.answer
    curve = results.plots["The SPRT as games accumulate"].axes[0].lines[0]
    assert curve.get_ydata()[-1] == pytest.approx(results.verdict["llr"])


def test_a_run_that_has_gone_silent_is_not_called_live(match, folder):
    with match("base", "new", state="running") as m:
        m.play("new", "WL")
    assert "still going on" in load(folder).render()
    with match("base", "new", state="running") as m:
        m.journal.end = lambda state: m.db.execute("UPDATE commands SET updated = updated - 3600")

    assert "gone silent" in load(folder).render()
