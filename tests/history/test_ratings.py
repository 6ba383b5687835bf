"""`arena ratings` and `arena list`, over stores with known results and over runs of real processes."""

import json
import random
import re
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

import arena
from arena.config.content import file_digest
from arena.history.run_list import render_runs
from arena.records import AS_CONFIGURED, Game, Override, Pair, Reason, Side
from arena.report.results import FILES
from arena.store.database import writing
from arena.store.journal import Journal
from arena.store.series import Entry, SeriesWriter
from tests.support.project import mock

SHORT = (Override("n10"), Override("n10"))
TUNING = (Override(options=(("Margin", "1"),)), Override(options=(("Margin", "2"),)))


@pytest.fixture(autouse=True)
def _in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def entry(name, net=None, *, rating=None, program="engine"):
    """Return a player whose evaluation is the file nets/NET, or nets/NAME. A name with a slash is a snapshot's."""
    path = Path("nets", net or name).absolute()
    if not path.exists():
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(net or name)
    files = {"/bin/engine": program, str(path): file_digest(path)}
    described = {"snapshot": str(path), "files": files, "options": {"EvalFile": str(path)}, "rating": rating}
    described |= {"command": ["/bin/engine"], "threads": 1, "hash": 16, "ponder": False, "env": []}
    return Entry(name, f"{program} {files[str(path)]}", name.rpartition("/")[0], 1, described)


def store(run, base, scores, *, time="n100", overrides=AS_CONFIGURED, moves=None, **conditions):
    """Store a gauntlet. `scores` has each entry with its wins and losses; equal `moves` make equal games."""
    with writing(Path("results", run)) as db:
        journal = Journal(db, "", {})
        series = SeriesWriter(db, time=time, mode="gauntlet", conditions={"book": "one", "seed": 0} | conditions)
        series.enter(base, *(player for player, _, _ in scores))
        series.set_baseline(base.name)
        for player, wins, losses in scores:
            won = [True] * wins + [False] * losses
            random.Random(0).shuffle(won)
            for number in range(len(won) // 2):
                sides, played = (player.name, base.name), f"{moves or run} {number}"
                games = [
                    Game(*sides[:: 1 - 2 * side], "startpos", played, side if has_won else side.other, Reason.RESIGN)
                    for side, has_won in zip(Side, won[2 * number :], strict=False)
                ]
                series.add_pair(Pair(*sides, number, number, False, overrides), games, journal.host("desk"))
        journal.end("done")


def rated(*folders):
    rows = json.loads(arena.ratings(*folders).render("json"))["ratings"]
    return {row["player"]: (row["elo"] and round(row["elo"], -1), row["games"]) for row in rows}


def test_runs_are_joined_by_who_the_players_are_and_a_rating_pins_the_scale():
    store("may", entry("elmo", rating=3000), [(entry("new/7", "best"), 128, 72)])
    store("june", entry("champion", "best"), [(entry("new/7"), 128, 72)])
    assert rated() == {"new/7": (3200, 200), "champion": (3100, 400), "elmo": (3000, 200)}


def test_two_players_of_one_name_stay_two():
    for run, wins in (("may", 72), ("june", 128)):
        store(run, entry("base"), [(entry("new/7", run), wins, 200 - wins)])
    assert rated() == {"new/7 (june)": (100, 200), "base": (0, 400), "new/7 (may)": (-100, 200)}


def test_each_set_of_conditions_has_its_own_list_and_a_seed_is_no_condition():
    scores = [(entry("new"), 12, 8)]
    store("a", entry("base"), scores, book_path="taya.sfen")
    store("b", entry("base"), scores, book_path="books/taya.sfen", seed=1, book="shuffled otherwise", margin_ms=9)
    store("c", entry("base"), scores, time="n200")
    store("d", entry("base"), scores, max_plies=100)
    store("e", entry("base"), scores, book_path="other.sfen", book="other")
    lists = arena.ratings()
    assert lists.ratings.query("player == 'new'")["games"].tolist() == [40, 20, 20, 20]
    assert "max_plies = 100" in lists.render()


def test_games_that_two_runs_hold_count_once():
    store("first", entry("base"), [(entry("new"), 60, 40)], moves="same")
    alone = arena.ratings().ratings
    shutil.copytree("results/first", "results/old/copy")
    # The same games again, with the players in other rows of the store.
    store("again", entry("base"), [(entry("idle"), 0, 0), (entry("new"), 60, 40)], moves="same")
    assert arena.ratings().ratings.equals(alone)
    assert "200 games that another run holds too" in arena.ratings().render()
    store("more", entry("new"), [(entry("base"), 40, 60)])
    assert rated()["base"][1] == 200


@pytest.mark.parametrize("overrides", [SHORT, TUNING])
def test_short_games_and_tuning_games_enter_no_rating(overrides):
    store("peak", entry("base"), [(entry("new/1"), 10, 10)])
    store("peak", entry("base"), [(entry("new/1"), 100, 0)], overrides=overrides)
    assert rated()["new/1"] == (0, 20)
    assert "100 short games and tuning games are left out" in arena.ratings().render()


def test_players_that_no_games_link_get_no_figure_unless_a_rating_does():
    store("a", entry("base", rating=3000), [(entry("x"), 64, 36), (entry("y"), 50, 50)])
    store("b", entry("far"), [(entry("z"), 64, 36)])
    assert (rated()["z"], rated()["far"]) == ((None, 100), (None, 100))
    assert re.search(r"Not linked.*z, far", arena.ratings().render())
    store("b", entry("far", rating=2000), [(entry("z"), 0, 0)])
    assert (rated()["z"], rated()["x"]) == ((2100, 100), (3100, 100))


def test_the_luckiest_of_many_equal_snapshots_is_not_called_the_strongest():
    scores = [(entry(f"new/{step}"), wins, 100 - wins) for step, wins in enumerate([60, 40, *[50] * 18])]
    store("flat", entry("base"), scores)
    lists = arena.ratings()
    assert "new/0 is first, but that may be luck" in lists.render()
    assert (lists.safe_to_delete, lists.ratings["beaten_by"].count()) == ([], 0)


def test_only_a_snapshot_that_nobody_needs_is_safe_to_delete():
    def deletable():
        return [path.name for path in arena.ratings().safe_to_delete]

    weak = [(entry(f"new/{step}"), 20, 80) for step in (1, 2, 3, 4, 5, 9)]
    other_program = (entry("old/9", program="older"), 20, 80)
    store("a", entry("new/0"), [*weak, (entry("new/6"), 76, 24), (entry("new/7"), 80, 20), other_program])
    assert deletable() == ["1", "2", "3", "4", "5", "9"]
    assert all(Path("nets/new", name).exists() for name in deletable())

    Path("nets/new/1").write_text("written again")
    Path("nets/new/2").unlink()
    store("long", entry("base"), [(entry("new/3"), 60, 40)], time="n9000")
    Path("nets/moved").write_text("new/9")
    store("longer", entry("base"), [(entry("copy/9", "moved"), 60, 40)], time="n9999")
    Path("nets/moved").unlink()
    store("next", entry("champion", "new/4"), [(entry("other"), 10, 10)])
    assert deletable() == ["5"]
    for winner in ("0", "6", "7"):
        Path("nets/new", winner).unlink()
    assert deletable() == []


def test_a_damaged_run_is_named_and_the_others_are_listed():
    store("good", entry("base"), [(entry("=new/1"), 64, 36), (entry("=new/2"), 50, 50)])
    Path("results/bad").mkdir()
    Path("results/bad/run.sqlite").write_text("not a store" * 100)
    assert "results/bad" in arena.ratings().cautions[0].replace("\\", "/")
    runs = arena.list_runs()
    assert runs[["run", "games", "state"]].to_numpy().tolist() == [
        ["results/bad", 0, "unreadable"],
        ["results/good", 200, "done"],
    ]
    assert "=new/1 is first of 2, at +100.0 Elo against base" in render_runs(runs)
    assert json.loads(render_runs(runs, "json"))["runs"][1]["mode"] == "gauntlet"
    assert "'=new/1" in arena.ratings().render("csv")


def test_a_snapshot_that_becomes_the_baseline_links_two_real_runs(project, monkeypatch):
    monkeypatch.delitem(FILES, "report.html")  # whose plots take longer than these runs
    snapshots = project.snapshots({"1": 1, "2": 2})
    engine = mock(resigns=0.3)
    project.write({"new": engine | {"snapshots": snapshots}}, games=12)
    arena.run(slots=1, quiet=True)
    shutil.copytree("evalsave/2", "kept")
    engines = {"champion": engine | {"options": {"EvalDir": "kept"}, "rating": 1500}, "rival": mock(resigns=0.3, elo=3)}
    project.write(engines, games=12, mode="sprt")
    arena.run(project.config, out="results/later", slots=1, quiet=True)
    assert {name: games for name, (_, games) in rated().items()} == {"new/1": 12, "champion": 24, "rival": 12}
    assert rated()["champion"][0] == 1500
    assert "SPRT of rival against champion is undecided" in arena.list_runs()["answer"][1]


@pytest.mark.posix
def test_a_run_of_the_first_format_joins_the_same_games_in_the_present_one(project):
    shutil.copytree(Path(__file__).parents[1] / "formats" / "1", project.folder, dirs_exist_ok=True)
    Path("results/old").mkdir(parents=True)
    with closing(sqlite3.connect("results/old/run.sqlite")) as db:
        db.executescript(Path("run.sql").read_text(encoding="utf-8"))
    alone = arena.ratings().ratings["games"].sum()
    project.play(slots=1)
    lists = arena.ratings()
    assert (len(lists.ratings), lists.ratings["games"].sum()) == (3, alone)
