import csv
import io
import json
import math
import random
import re
import subprocess
import sys
from itertools import combinations
from pathlib import Path

import pytest

from arena.errors import ArenaError, InputError
from arena.records import Audit, Effort, Override, Reason
from arena.report.drawing import draw
from arena.report.plots import charts
from arena.report.results import FORMATS, load
from arena.stats.elo import estimate
from arena.stats.tally import Tally
from arena.store.series import Entry


def strict_json(results):
    return json.loads(results.render("json"), parse_constant=lambda word: pytest.fail(f"{word} is not JSON"))


def test_the_line_is_that_of_the_match_script(match, folder):
    with match("elmo", "lambda080/3", time="b3000") as m:
        m.play("lambda080/3", "WW " * 500 + "WL " + "LL " * 422 + "DD " * 27)

    assert load(folder).render("line") == (
        "lambda080/3 vs elmo\nT1,b3000,1001 - 54 - 845(54.23% R29.43) win black : white = 50.05% : 49.95%\n"
    )
    assert load(folder, side="baseline").render("line") == (
        "elmo vs lambda080/3\nT1,b3000,845 - 54 - 1001(45.77% R-29.43) win black : white = 50.05% : 49.95%\n"
    )


def test_json_has_the_promised_keys(match, folder):
    with match("base", "new") as m:
        m.play("new", "WW WL DL")

    report = strict_json(load(folder))

    counts = {"wins": 3, "draws": 1, "losses": 2, "black_wins": 4, "white_wins": 1, "distinct_games": 6}
    [pairing] = report["pairings"]
    assert pairing.items() >= {"player": "new", "opponent": "base", "time": "b100", "threads": 1, **counts}.items()
    assert pairing["elo_low"] < pairing["elo"] == pytest.approx(400 * math.log10(3 / 2))
    assert pairing["elo"] < pairing["elo_high"] and 0.5 < pairing["los"] < 1
    assert pairing["half_draw_elo"] == pytest.approx(400 * math.log10(3.5 / 2.5))
    assert report["ratings"][0].items() >= {"player": "base", "time": "b100", "elo": 0, "elo_low": 0}.items()
    assert report["verdict"] is None


@pytest.mark.parametrize("seed", range(3))
def test_figures_are_those_of_the_stored_pairs_whichever_way_they_are_turned(match, folder, seed):
    rng = random.Random(seed)
    tally = Tally()
    with match("a", "b") as m:
        for repeat in (False, True):
            pairs = " ".join("".join(rng.choices("WDL", k=2)) for _ in range(30))
            for result in m.play("b", pairs, repeat=repeat):
                tally.add(result.points, result.fresh)
    before = load(folder).pairings.iloc[0]
    with match("b", "a"):
        pass
    after = load(folder, side="baseline").pairings.iloc[0]

    assert list(before[["elo", "elo_low", "elo_high", "los"]]) == pytest.approx(estimate(tally))
    assert (before["distinct_games"], before["black_wins"]) == (tally.distinct_games, tally.black_wins)
    assert after.to_dict() == pytest.approx(before.to_dict())


@pytest.mark.parametrize(
    ("pairs", "line", "answer"),
    [
        ("", "0 - 0 - 0(0.0%)", "No games have been played at b100 yet."),
        ("WW " * 8, "16 - 0 - 0(100.0%)", "new is stronger than base: 16 wins and 0 losses (16 games)."),
        ("LL " * 8, "0 - 0 - 16(0.0%)", "new is weaker than base: 0 wins and 16 losses (16 games)."),
        ("DD DD", "0 - 4 - 0(0.0%)", "no decisive game"),
    ],
)
def test_lopsided_and_empty_runs_have_every_report(match, folder, pairs, line, answer):
    with match("base", "new") as m:
        m.play("new", pairs)

    results = load(folder)

    assert line in results.render("line")
    assert answer in results.answer
    assert strict_json(results)["pairings"][0]["elo"] is None
    assert line in (report := results.render("markdown"))
    assert "nan" not in report + results.render("csv") + results.summary
    for chart in charts(results, always=True):
        draw(chart)


def test_a_run_that_stopped_before_entering_anyone_has_every_report(match, folder):
    with match(state="failed"):
        pass

    results = load(folder)

    assert strict_json(results)["pairings"] == []
    assert results.games.empty
    for format in set(FORMATS) - {"csv"}:
        assert "The latest command stopped before it played" in results.render(format)


def test_losses_by_fault_are_counted_apart_in_every_format(match, folder):
    with match("base", "new") as m:
        m.play("new", "LL LD", reason=Reason.CRASH)
        m.play("new", "WD", reason=Reason.TIME)
        m.play("new", "LL")

    results = load(folder)

    assert results.render("line").endswith("losses by fault: new 3, base 1\n")
    for format in ("text", "markdown"):
        assert "new lost 3 of its 8 games by fault (crash 3)" in results.render(format)
    [row] = csv.DictReader(io.StringIO(results.render("csv")))
    assert (row["losses_by_fault"], row["wins_by_fault"]) == ("3", "1")
    assert [(p["crash_losses"], p["time_losses"]) for p in strict_json(results)["players"]] == [(0, 1), (3, 0)]
    assert load(folder, side="baseline").pairings["losses_by_fault"].tolist() == [1]


def test_repeated_games_get_the_interval_of_the_distinct_ones(match, folder, tmp_path):
    with match("base", "new") as m:
        m.play("new", "WL " * 100, repeat=True)
    with match("base", "new", into=tmp_path / "once") as m:
        m.play("new", "WL")

    results = load(folder, tmp_path / "once")

    assert results.pairings["distinct_games"].tolist() == [2, 2]
    assert results.pairings["elo_high"].nunique() == 1
    assert "Only 2 of the 200 games are distinct" in results.render()


def test_a_changed_player_is_shown_apart_and_left_out_of_the_answer(match, folder):
    with match("base", "new", "idle") as m:
        m.play("new", "WW " * 10)
        m.play("idle", "")
    with match("base", Entry("new", "retrained"), Entry("idle", "retrained")) as m:
        m.play("new", "WL LL")
        m.play("idle", "")

    results = load(folder)

    assert results.pairings[["player", "wins"]].values.tolist() == [["new", 1], ["idle", 0], ["new~1", 20]]
    assert "idle~1" not in results.render("markdown").replace("\\", "")
    assert "new~1" not in results.answer
    assert "A name that ends in ~N is an earlier player" in results.render()


def test_changed_settings_are_never_merged_and_the_current_ones_come_first(match, folder):
    with match("base", "new", max_plies=100) as m:
        m.play("new", "WW")
    with match("base", "new", max_plies=200) as m:
        m.play("new", "LL")
        m.enter("base", "new", time="b50", max_plies=200)
        m.play("new", "WL")

    results = load(folder)

    assert results.pairings[["time", "player", "opponent", "wins"]].values.tolist() == [
        ["b100", "new", "base", 0],
        ["b50", "new", "base", 1],
        ["b100", "new~1", "base~1", 2],
    ]
    assert [paragraph[:7] for paragraph in results.answer.splitlines()] == ["At b100", "At b50,"]


def test_odds_follow_the_side_that_is_named_first(match, folder):
    with match("base", Entry("new", "", threads=4, description={"limit": "b50"}), "other", time="b100.b200") as m:
        m.play("new", "WL")
        m.play("other", "WL")

    assert [line[:15] for line in load(folder).pairings["line"]] == ["T4.1,b50.b200,1", "T1,b100.b200,1 "]
    assert load(folder, side="baseline").pairings["time"].tolist() == ["b200.b50", "b200.b100"]


def test_a_disabled_player_is_named_and_not_scored(match, folder):
    with match("base", "good", "bad") as m:
        m.play("good", "WL")
        m.play("bad", "")
        m.disable("bad", "its net did not load")

    results = load(folder)

    assert "bad is disabled: its net did not load" in results.render()
    assert "bad" not in {*results.pairings["player"], *results.ratings["player"]}


@pytest.mark.parametrize(
    ("time", "given_ms", "flagged"),
    [("b100", 3000, True), ("b30", 900, False), ("t3000", 3000, False), ("t60000", 60000, True), ("d5", 0, False)],
)
def test_a_player_that_uses_far_less_than_its_time_is_flagged(match, folder, time, given_ms, flagged):
    with match("base", "new", time=time) as m:
        m.play("new", "WL", effort=Effort(30, 600, given_ms, 1200, 2, 7.5))

    results = load(folder)

    new = results.players.set_index("player").loc["new"]
    assert list(new[["ms_per_move", "nodes_per_second", "overruns", "worst_overrun_ms"]]) == [20, 2000, 4, 7.5]
    assert new["uses_little_time"] == flagged
    assert ("new used only" in results.summary) == flagged


def test_a_player_that_lives_on_the_margin_is_named(match, folder):
    with match("base", "new") as m:
        m.play("new", "WL", effort=Effort(30, 8000, 1000, 1200, 29, 300))

    assert "new used 800% of the time" in load(folder).render()


def test_adjudication_is_judged_by_the_games_played_out(match, folder):
    with match("base", "new") as m:
        m.play("new", "WW WL", reason=Reason.ADJUDICATION)
        m.play("new", "DD DW", audit=Audit(None, later_ms=3800))

    results = load(folder)

    [row] = results.adjudication.to_dict("records")
    assert row.items() >= {"adjudicated": 4, "played_out": 4, "wrong_calls": 1, "saved_s": 15.2}.items()
    assert row["saved_share"] == 0.5
    assert "wrong in 1 of 4 games played out" in results.render()


def test_an_odd_host_is_named_and_counts_only_in_the_host_table_once_set_aside(match, folder, monkeypatch):
    monkeypatch.chdir(folder.parent)
    with match("base", "new") as m:
        for host in ("a", "b"):
            m.play("new", "WW WW WL LL " * 10, host=host)
        m.play("new", "LL " * 30, host="slow one", reason=Reason.TIME)
        m.journal.notice("replay", "lost", host="b")
    assert "arena hosts run --set-aside 'slow one'" in load(folder).render()
    assert load(folder).hosts["disagrees"].tolist() == [False, False, True]
    with match("base", "new") as m:
        m.db.execute("UPDATE pairs SET aside = 1 WHERE host = 3")

    results = load(folder)

    columns = ["games", "games_set_aside", "time_losses", "replayed_pairs", "nodes_per_second", "disagrees"]
    assert results.hosts[columns].values.tolist() == [
        [80, 0, 0, 0, 100_000, False],
        [80, 0, 0, 1, 100_000, False],
        [0, 60, 60, 0, 100_000, False],
    ]
    assert len(results.games) == results.pairings["games"].sum() == results.endings["games"].sum() == 160
    assert results.players["losses_by_fault"].sum() == 0


def test_the_games_frame_names_players_winners_and_endings(match, folder):
    with match("base", "new") as m:
        m.play("new", "WW DL", reason=Reason.CHECKMATE)

    games = load(folder).games

    assert games[["black", "white", "reason"]].values.tolist()[1:3] == [
        ["base", "new", "checkmate"],
        ["new", "base", "repetition"],
    ]
    assert games["winner"].dropna().tolist() == ["black", "white", "black"]


def test_any_two_players_can_be_compared(match, folder, arena):
    with match("base", "a", "b") as m:
        m.play("a", "WW WW WW LL " * 20)
        m.play("b", "WW LL " * 40)

    compared = arena("report", folder, "--compare", "b", "a", "--format", "json")

    [comparison] = json.loads(compared.stdout)["comparisons"]
    assert comparison["elo_difference"] == pytest.approx(-400 * math.log10(3), abs=1)
    assert comparison["p_value"] < 0.01
    assert "a is stronger" in load(folder).render_comparison("b", "a")
    with pytest.raises(InputError, match="Did you mean 'base'"):
        load(folder).compare("a", "bsae")


def test_two_recipes_are_compared_by_their_peaks(match, folder):
    scores = {"a/1": "WL", "a/2": "WW WW WW WL", "a/3": "WL", "b/1": "LL WL", "b/2": "WL", "b/3": "WW LL"}
    with match("base", *scores) as m:
        for player, pairs in scores.items():
            m.play(player, f"{pairs} " * (60 // len(pairs.split())))

    [found] = load(folder).compare("a", "b").to_dict("records")

    assert 0 < found["elo_low"] < found["elo_difference"] < 400 * math.log10(7)
    assert "the peak of a (near a/2) is stronger" in found["sentence"]
    with pytest.raises(InputError, match="share a snapshot"):
        load(folder).compare("a", "a/2")


def test_recipes_that_met_only_in_short_games_are_compared_at_that_limit_and_marked(match, folder):
    with match("base", "a/1", "a/2", "b/1", "b/2", mode="peak") as m:
        m.play("a/2", "WW WL", confirmation=True)
        for player, opponent in (("a/2", "a/1"), ("b/1", "a/2"), ("b/2", "a/2")):
            m.play(player, "WW WL " * 20 if player == "a/2" else "LL WL " * 20, opponent, limit="n100")

    [found] = load(folder).compare("a", "b").to_dict("records")

    assert found["time"] == "n100" and found["elo_low"] > 0 and "short games" in found["sentence"]


def test_each_player_has_its_results_as_black_and_as_white(match, folder):
    with match("base", "new") as m:
        m.play("new", "WL WD WL DW")

    results = load(folder)

    columns = [f"{outcome}_as_{side}" for side in ("black", "white") for outcome in ("wins", "draws", "losses")]
    assert results.players[columns].values.tolist() == [[2, 1, 1, 0, 1, 3], [3, 1, 0, 1, 1, 2]]
    assert re.search(r"new +3 - 1 - 0 \(100.0%\) +1 - 1 - 2 \(33.3%\)", results.render())


def test_side_games_enter_no_line_rating_or_total(match, folder):
    with match("base", "new", time="n9000") as m:
        m.play("new", "WW WL")
        before = m.db.commit() or load(folder)
        m.play("new", "LL " * 5, limit="n500", reason=Reason.CRASH)
        m.play("new", "LL", overrides=(Override(options=(("Margin", "3"),)), Override()))

    results = load(folder)

    for frame in ("pairings", "ratings", "strengths", "players", "games", "endings"):
        assert getattr(results, frame).equals(getattr(before, frame))
    assert results.side_games["time"].tolist() == ["n500"] * 10 + ["n9000"] * 2
    assert results.hosts[["games", "side_games"]].values.tolist() == [[4, 12]]
    assert "Faults decided 10 of the 12 short or trial games" in results.render()


def test_a_tune_that_returns_to_earlier_values_is_measured_by_their_confirmation(match, folder):
    with match("new", "new/tuned", mode="tune") as m:
        for value, pairs in (("1", "WW WL"), ("2", "LL WL"), ("1", "WW WL")):
            m.play(
                "new/tuned", pairs, confirmation=True, overrides=(Override(options=(("Margin", value),)), Override())
            )

    [run] = load(folder).runs

    [[latest]] = run.confirmations(1).values()
    assert run.tallies[latest].wins == 6 and run.strengths["elo"].round().tolist() == [191, 0]


def test_a_crosstable_is_left_out_where_it_would_repeat_the_results(match, folder):
    with match("base", "a", "b") as m:
        m.play("a", "WL")
        m.play("b", "WL")
    assert "Crosstable" not in load(folder).render("markdown")
    with match("base", "a", "b", mode="round-robin") as m:
        m.play("b", "WL", "a")
    assert "Crosstable" in load(folder).render("markdown")


def test_a_notebook_shows_results_and_plots_by_themselves(match, folder):
    with match("base", "<a>", "b") as m:
        m.play("<a>", "WW WL")
        m.play("b", "WL")

    results = load(folder)

    assert "&lt;a&gt; scores best" in (shown := results._repr_html_()) and "<img" in shown and "<body" not in shown
    assert results.plots["Strength by player"]._repr_png_().startswith(b"\x89PNG")
    assert "data:image/png" in results.plots._repr_html_()


def test_a_picture_file_gets_the_plot_and_an_unknown_suffix_is_refused(match, folder, arena, tmp_path):
    with match("base", "new") as m:
        m.play("new", "WW WL")

    for name, start in (("x.PNG", b"\x89PNG"), ("x.svg", b"<?xml"), ("x.txt", b"At b100"), ("x", b"At b100")):
        assert arena("report", folder, "-o", name).returncode == 0
        assert (tmp_path / name).read_bytes().startswith(start)
    for wrong in (["y.pdf"], ["y.png", "--format", "text"], ["y.png", "--compare", "new", "base"]):
        assert arena("report", folder, "-o", *wrong).returncode == 2
    assert arena("report", folder, "--format", "png").returncode == 2
    assert not list(tmp_path.glob("y*"))


def test_runs_in_folders_of_one_name_are_told_apart(match, tmp_path):
    folders = [tmp_path / "monday" / "engines", tmp_path / "tuesday" / "engines"]
    for place, pairs in zip(folders, ("WW", "LL"), strict=True):
        with match("base", "new", into=place) as m:
            m.play("new", pairs)

    results = load(*folders, folders[0])

    assert results.pairings[["run", "wins"]].values.tolist() == [["monday/engines", 2], ["tuesday/engines", 0]]
    assert "tuesday/engines: new vs base" in results.render("line")


def test_what_was_run_is_enough_to_repeat_it(match, folder):
    def described(net):
        options = {"EvalDir": f"/w/nets/{net}", "NetworkDelay": "0"}
        return {"engine_id": "Lab 1", "command": ["/w/my engine"], "options": options, "files": {net: net * 64}}

    players = [Entry(net, net, description=described(net)) for net in "ab"]
    with match(*players, seed=77, book_path="taya36.sfen", config="[match]\ngames = 2", config_folder="/w") as m:
        m.play("b", "WL", host="desk")

    report = load(folder).render("markdown")

    for fact in ("Lab 1", "'my engine'", "nets/b", "b" * 64, "| 77 |", "taya36.sfen", "desk", "games = 2"):
        assert fact in report
    assert report.count("NetworkDelay") == 1


def test_write_leaves_the_four_reports_and_nothing_else(match, folder, tmp_path):
    with match("base", "new") as m:
        m.play("new", "WW WL")
    results = load(folder)

    results.write(tmp_path / "out")

    written = {path.name: path.read_text(encoding="utf-8") for path in (tmp_path / "out").iterdir()}
    assert set(written) == {"report.md", "report.csv", "report.json", "report.html"}
    assert written["report.md"] == results.render("markdown")


def test_a_report_that_is_open_elsewhere_keeps_no_other_from_being_written(match, folder, monkeypatch):
    with match("base", "new") as m:
        m.play("new", "WW WL")
    replace = Path.replace

    def replace_as_windows_does(draft, target):
        if target.suffix == ".csv":
            raise PermissionError
        replace(draft, target)

    monkeypatch.setattr(Path, "replace", replace_as_windows_does)
    with pytest.raises(ArenaError, match=r"report\.csv could not be replaced"):
        load(folder).write(folder)

    assert {path.name for path in folder.glob("*report*")} == {"report.md", "report.json", "report.html"}


def test_only_the_page_needs_matplotlib_and_only_japanese_needs_babel(match, folder):
    with match("base", "new") as m:
        m.play("new", "WW WL")
    script = """if True:
        import sys
        from arena.report.results import FORMATS, load
        for format in set(FORMATS) - {"html"}:
            load(sys.argv[1]).render(format)
        print("matplotlib" in sys.modules or "babel" in sys.modules)"""

    assert subprocess.check_output([sys.executable, "-c", script, folder], text=True) == "False\n"


def test_the_command_defaults_to_the_default_run_and_reads_a_format_from_the_suffix(match, tmp_path, arena):
    missing = arena("report")
    with match("base", "new", into=tmp_path / "results" / "engines") as m:
        m.play("new", "WW")

    written = arena("report", "-o", "out/new.json")

    assert missing.returncode == 2 and "holds no run" in missing.stderr
    assert (written.returncode, written.stdout) == (0, "")
    assert json.loads((tmp_path / "out" / "new.json").read_text(encoding="utf-8"))["pairings"][0]["wins"] == 2


def test_a_report_never_overwrites_the_store(match, folder, arena):
    with match("base", "new") as m:
        m.play("new", "WW")

    assert arena("report", folder, "-o", folder / "run.sqlite").returncode == 2
    assert len(load(folder).games) == 2


@pytest.mark.parametrize("seed", range(6))
def test_any_history_of_commands_gives_every_report_with_every_game_counted_once(match, folder, seed):
    rng = random.Random(seed)
    for _ in range(rng.randint(1, 3)):
        names = rng.sample(["a", "b", "net/0", "net/1", "net/2"], rng.randint(2, 5))
        players = [Entry(name, rng.choice("xxy"), name.rpartition("/")[0]) for name in names]
        mode = rng.choice(["gauntlet", "round-robin", "peak"])
        settings = {
            "mode": mode,
            "pool": rng.choice([0, 0, 2]) * (mode == "gauntlet"),
            "max_plies": rng.choice([9, 9, 99]),
        }
        with match(*players, time=rng.choice(["b100", "d3"]), **settings) as m:
            for opponent, player in combinations(names, 2):
                letters = rng.choice(["W", "L", "D", "WDL", "WL"])
                pairs = " ".join("".join(rng.choices(letters, k=2)) for _ in range(rng.choice([0, 0, 1, 8])))
                details = {"host": rng.choice("pq"), "repeat": rng.random() < 0.2, "reason": rng.choice(list(Reason))}
                m.play(player, pairs, opponent, **details)
            m.disable(rng.choice(names), rng.choice(["it failed", None]))
            m.play(names[1], rng.choice(["", "WW WL"]), limit="n10")
            m.db.execute("UPDATE pairs SET aside = 1 WHERE host = ?", (rng.randint(1, 6),))
            asked = "pairs JOIN pairings ON pairing = pairings.id WHERE NOT aside AND player_limit = ''"
            [games] = m.db.execute(f"SELECT 2 * count(*) FROM {asked}").fetchone()

    results = load(folder, side=rng.choice(["player", "baseline"]))

    assert sum(pairing["games"] for pairing in strict_json(results)["pairings"]) == games
    assert results.players["games"].sum() == results.ratings["games"].sum() == 2 * games
    assert results.hosts["games"].sum() == len(results.games) == games
    texts = [results.summary, *(results.render(format) for format in FORMATS if format != "html")]
    assert not re.search(r" nan|>nan|None(?! was)", "".join(texts))
    assert all(chart.panels for chart in charts(results))
