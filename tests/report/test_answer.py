import json
import math

import pytest
from rich.cells import cell_len

from arena.report.plots import charts
from arena.report.results import load
from arena.store.hosts import restore, set_aside
from arena.store.series import Entry


def search(match, elo, most=10_000, **command):
    with match(*elo, mode="peak", **command) as m:
        m.search(elo, most)


def chart(results, key):
    return next(chart for chart in charts(results) if chart.key == key)


def test_a_gauntlet_admits_that_its_best_may_be_luck(match, folder):
    with match("base", "a", "b", "c") as m:
        m.play("a", "WW WL " * 20)
        m.play("b", "WW WL " * 20 + "WW")
        m.play("c", "LL WL " * 20)

    answer = load(folder).answer

    assert answer.startswith("At b100, b scores best of 3: +196.5 Elo (95% interval +")
    assert "cannot tell it from the runner-up, a (a gap of +5.7 Elo" in answer
    assert "a little lucky" in answer and load(folder).best == "b"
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

    results = load(folder)

    assert "none of the 2 players is ahead of base. The nearest is b" in results.answer and "so far" in results.answer
    assert results.best == "base"


def test_a_gauntlet_ranks_by_the_games_against_todays_baseline(match, folder):
    with match("base", "a", "b", "gone") as m:
        m.play("a", "WW " * 100 + "LL")
        m.play("b", "LL " * 100 + "WW")
        m.play("gone", "WW WL " * 50)
    with match(Entry("base", "retrained"), "a", "b") as m:
        m.play("a", "LL WL LL LW " * 15)
        m.play("b", "WW WL WW LW " * 15)

    answer = load(folder).answer

    assert answer.startswith("At b100, b scores best of 2: +190.8 Elo")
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
    assert "b scores best of 2: +190.8 Elo" in results.answer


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

    assert load(folder).answer.startswith("At b100, b scores best of 3")


def test_a_round_robin_whose_baseline_could_not_start_is_still_rated(match, folder):
    with match("base", "a", "b", mode="round-robin") as m:
        m.disable("base", "it crashed")
        m.play("b", "WW WL " * 20, opponent="a")

    results = load(folder)

    assert results.answer.startswith("At b100, b is stronger than a: +190.8 Elo")
    assert results.ratings["elo"].notna().all()


@pytest.mark.parametrize(("first", "order"), [("WW", ["c", "a", "b", "base"]), ("LL", ["base", "c", "a", "b"])])
def test_a_first_engine_that_wins_nothing_or_everything_leaves_the_others_in_order(match, folder, first, order):
    with match("base", "a", "b", "c", mode="round-robin") as m:
        for player in "abc":
            m.play(player, f"{first} " * 10)
        m.play("b", "LL LL WL " * 10, "a")
        m.play("c", "WW WW WL " * 10, "a")
        m.play("c", "WW WW WW WW WL " * 6, "b")

    results = load(folder)

    assert results.strengths["player"].tolist() == order and results.best == order[0]
    assert results.ratings["elo"].map(math.isfinite).tolist() == [False, True, True, True]
    assert f"clearly ahead of the runner-up, {order[1]}" in results.answer
    assert "base is not the zero" in results.render()
    assert [name for name, _ in chart(results, "Strength by player").panels[0].rows] == order


def test_players_that_never_lose_to_a_weaker_one_are_still_in_order(match, folder):
    with match("base", "a", "b", "c", mode="round-robin") as m:
        for player, opponent, pairs in (
            ("a", "base", 40),
            ("b", "base", 1),
            ("c", "base", 1),
            ("b", "a", 1),
            ("c", "b", 1),
        ):
            m.play(player, "WW " * pairs, opponent)

    assert load(folder).strengths["player"].tolist() == ["c", "b", "a", "base"]


def test_an_interrupted_search_whose_baseline_wins_nothing_still_has_a_curve(match, folder):
    with match("base", "net/0", "net/1", "net/2", mode="peak", state="interrupted") as m:
        m.play("net/0", "WW WW")
        m.play("net/1", "WW WL WW", "net/0")
        m.play("net/2", "LL WL", "net/1")

    [line] = chart(load(folder), "Strength by snapshot").panels[0].lines

    first, second, third = (point.y for point in line.points)
    assert first < third < second < math.inf and line.star[1] == "net/1"


def test_a_round_robin_that_its_first_engine_wins_names_it(match, folder):
    with match("base", "a", "b", mode="round-robin") as m:
        m.play("a", "LL WL WL " * 20)
        m.play("b", "LL LL WL " * 20)
        m.play("b", "LL WL " * 20, "a")

    results = load(folder)

    assert results.answer.startswith("At b100, base scores best of 3. Against it, a comes next, at -")
    assert "the runner-up, a (" in results.answer and results.best == "base"
    assert [name for name, _ in chart(results, "Strength by player").panels[0].rows] == ["base", "a", "b"]
    assert "a vs base" in results.summary and "the R of a single line differs" in results.summary


def test_a_pool_gives_one_figure_for_each_snapshot_and_is_never_recommended(match, folder):
    with match("strong", "weak", "net/1", "net/2", pool=2) as m:
        for player, against_strong in (("net/1", "LL LL"), ("net/2", "LL WL")):
            m.play(player, f"{against_strong} " * 10, "strong")
            m.play(player, "WW LL " * 10, "weak")

    results = load(folder)

    assert results.best == "net/2"
    assert results.strengths[["player", "step"]].values.tolist() == [["net/2", 2], ["net/1", 1]]
    assert results.strengths["elo"][0] == pytest.approx(400 * math.log10(30 / 50))
    assert "against the pool of strong, weak" in results.answer
    assert "Against strong: -190.8 Elo" in results.answer and "Against weak: 0.0 Elo" in results.answer
    assert "R against weak" in results.render() and "Crosstable" not in results.render("markdown")


def test_a_snapshot_that_missed_the_strong_member_of_a_pool_gains_nothing_by_it(match, folder):
    with match("strong", "weak", "a", "b", pool=2) as m:
        m.play("a", "WW WL " * 20, "weak")
        m.play("b", "WW WW WW WL " * 10, "weak")
        m.play("b", "LL LL LL WL " * 10, "strong")

    assert load(folder).best == "b"


def test_a_rating_in_the_config_pins_the_scale(match, folder):
    with match("base", Entry("known", "k", description={"rating": 4400}), "new") as m:
        m.play("known", "WW LL LL LL " * 10)
        m.play("new", "WW WW WW LL " * 10)

    results = load(folder)

    assert results.ratings["elo"].tolist() == pytest.approx([4590.8, 4400, 4781.7], abs=0.1)
    assert results.ratings["elo_low"][1] == 4400
    assert "On the pinned scale, new is rated 4782." in results.answer


def test_a_deleted_winner_is_still_the_answer_and_is_said_to_be_deleted(match, folder):
    with match("base", "net/1", "net/2") as m:
        m.play("net/1", "WW WW WL")
        m.play("net/2", "WW WL WL")
        m.delete("net/1")

    results = load(folder)

    for text in (results.answer, results.summary):
        assert "net/1 has been deleted" in text and "Of those left, net/2 ranks first" in text
    assert chart(results, "Strength by snapshot").panels[0].lines[0].star[1] == "net/1 (deleted)"


def test_a_player_that_is_no_longer_entered_keeps_its_row_and_is_not_the_answer(match, folder):
    with match("base", "old", "new") as m:
        m.play("old", "WW WW WL")
        m.play("new", "WW WL WL")
    with match("base", "new"):
        pass

    results = load(folder)

    assert results.best == "new" and "with a higher figure: old." in results.answer
    assert set(results.pairings["player"]) == {"old", "new"}


def test_a_disabled_player_leaves_a_finished_run_finished_and_its_cause_is_given_once(match, folder):
    for state in ("done", "failed"):
        with match("base", "good", "bad", state=state) as m:
            m.play("good", "WW WL")
            m.disable("bad", "its net did not load")
            m.journal.notice("error", "some players were left out. bad: its net did not load")

        assert (text := load(folder).render()).count("its net did not load") == 1
        assert ("so far" in text) == (state == "failed")


@pytest.mark.parametrize(("mode", "broken"), [("gauntlet", "new"), ("gauntlet", "base"), ("sprt", "new")])
def test_the_earlier_games_of_a_player_that_no_longer_loads_give_no_answer(match, folder, mode, broken):
    with match("base", "new", mode=mode, state="failed") as m:
        m.play("new", "WW " * 10)
        m.disable(broken, "its net did not load")

    results = load(folder)

    assert results.answer == f"At b100, there is no result, since {broken} could not play."
    assert results.best is None and "T1," not in results.summary


def test_a_peak_search_leads_with_its_confirmation_and_explains_its_estimates(match, folder):
    search(match, {"base": 0, "net/0": -200, "net/1": 0, "net/2": 300, "net/3": -100})

    results = load(folder)

    report = json.loads(results.render("json"))
    first, *others = report["pairings"]
    assert report["verdict"]["best"] == report["best"] == first["player"] == "net/2"
    assert (first["confirmation"], first["biased"], first["games"]) == (True, False, 100)
    assert others and all(other["biased"] for other in others)
    assert results.render("line") == f"net/2 vs base\n{first['line']}\n"
    assert f"{first['elo']:+.1f} Elo" in results.answer and first["line"] in results.summary
    estimates = [report["verdict"]["estimates"][f"net/{number}"]["elo"] for number in range(4)]
    curve, confirmation = (plotted := chart(results, "Strength by snapshot")).panels[0].lines
    assert [point.y for point in curve.points] == estimates
    assert confirmation.points[0][:2] == (2, first["elo"]) and "diamond" in plotted.note
    text = results.render()
    assert "Ratings" not in text and "so its figure differs" in text
    rows = text.partition("Estimates\n")[2].splitlines()[1:6]
    assert (elos := [float(row.split()[1]) for row in rows]) == sorted(elos, reverse=True)


def test_an_unfinished_search_offers_no_line(match, folder):
    search(match, {"base": 0, "net/0": 0, "net/1": 10}, most=12, state="running")

    results = load(folder)

    assert results.render("line") == f"{results.answer}\n" and "T1," not in results.summary


def test_a_search_recommends_the_baseline_when_that_beats_them_all(match, folder):
    search(match, {"base": 0, "net/0": -400, "net/1": -200})

    results = load(folder)

    assert results.best == "base" and "net/1 vs base" in results.summary


@pytest.mark.parametrize(
    ("lead", "most", "words", "best"),
    [(150, 9999, "accepts H1", "new"), (-150, 9999, "accepts H0", "base"), (0, 5, "undecided", None)],
)
def test_an_sprt_names_its_verdict_and_its_plot_ends_at_its_ratio(match, folder, lead, most, words, best):
    with match("base", "new", mode="sprt") as m:
        m.sprt(lead, most)
        m.play("new", "WW")  # Ended after the verdict was stored.

    results = load(folder)

    assert words in results.answer and "normalized Elo" in results.answer and results.best == best
    [line] = chart(results, "The SPRT as games accumulate").panels[0].lines
    assert line.points[-1].y == pytest.approx(results.verdict["llr"])
    assert "All SPRT tests" not in results.render()


@pytest.mark.parametrize("lead", [150, -150])
def test_a_verdict_on_a_replaced_player_is_kept_but_never_opens_a_report(match, folder, lead):
    with match("base", "new", mode="sprt") as m:
        m.sprt(lead)
    verdict = load(folder).verdict
    with match("base", Entry("new", "truncated"), mode="sprt", state="failed") as m:
        m.disable("new", "its net did not load")
        m.series.set_verdict(verdict)  # as format 1 left it

    results = load(folder)

    assert results.answer == "At b100, there is no result, since new could not play."
    assert results.verdict is results.best is None
    assert results.render().partition("All SPRT tests")[2].splitlines()[2].split()[:3] == [
        "new~1",
        "base",
        verdict["accepted"],
    ]


def test_the_summary_is_a_few_lines_that_fit_a_terminal(match, folder, monkeypatch):
    monkeypatch.chdir(folder.parent)
    names = [f"とても長い名前の学習その一/{step}" for step in range(20)]
    entries = [Entry(n, n, n[:13], description={"snapshot": str(folder.parent / "nets" / n[14:])}) for n in names]
    with match("base", *entries) as m:
        for name in names:
            m.play(name, "WW WL" if name == names[7] else "WL WL")
        m.disable(names[0], "no " * 40)
    (folder / "report.html").touch()

    results = load(folder)

    lines = results.summary.replace("\\", "/").splitlines()
    assert len(lines) <= 13 and max(map(cell_len, lines)) <= 80
    assert {f"{names[7]} is at nets/7", results.pairings["line"][7], "Report: run/report.html"} <= set(lines)
    assert "+190.8 Elo" in results.summary and any(line.startswith(f"! {names[0]} is disabled") for line in lines)


def test_a_run_that_has_gone_silent_is_not_called_live(match, folder):
    with match("base", "new", state="running") as m:
        m.play("new", "WL")
    assert "still going on" in load(folder).render()
    with match("base", "new", state="running") as m:
        m.journal.end = lambda state: m.db.execute("UPDATE commands SET updated = updated - 3600")

    assert "gone silent" in load(folder).render()
