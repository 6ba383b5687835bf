"""Damaged stores, awkward places to write, and arguments as notebooks give them."""

import io
import json
import os
import sqlite3
from contextlib import closing, redirect_stdout

import pytest

from arena import InputError, export, load
from arena.store.series import Entry


@pytest.fixture
def store(match, folder):
    with match("base", "a", "b") as m:
        m.play("a", "WW WL " * 20)
        m.play("b", "DD")
    return folder / "run.sqlite"


@pytest.mark.parametrize("missing", [100, 2048, 4096])
def test_a_store_that_was_cut_short_is_refused(store, arena, missing):
    os.truncate(store, store.stat().st_size - missing)
    for command in ("export", "report"):
        done = arena(command, store.parent)
        assert (done.returncode, done.stdout) == (2, "") and "not a readable arena run" in done.stderr


def test_a_lost_sector_never_makes_an_export_skip_games(store, tmp_path):
    whole, counts = store.read_bytes(), set()
    for start in range(0, len(whole), 4096):
        store.write_bytes(whole[: start + 8] + bytes(504) + whole[start + 512 :])
        try:
            counts.add(export(store.parent, "usi", tmp_path / "games"))
        except InputError:
            counts.add("refused")
    assert counts <= {82, "refused"} and "refused" in counts


def test_another_programs_database_is_refused(folder):
    folder.mkdir()
    with closing(sqlite3.connect(folder / "run.sqlite")) as db:
        db.execute("PRAGMA user_version = 1")
    with pytest.raises(InputError, match="not a readable arena run"):
        load(folder)


@pytest.mark.parametrize("command", ["report", "export"])
def test_a_file_in_the_place_of_a_folder_is_named(store, arena, tmp_path, command):
    (tmp_path / "taken").touch()
    done = arena(command, store.parent, "-o", "taken/below/out")
    assert done.returncode == 2 and "taken is not a folder" in done.stderr
    assert arena(command, store.parent, "-o", "engines.toml").returncode == 2


def test_the_output_option_means_the_same_in_both_commands(store, arena, tmp_path):
    assert arena("report", store.parent, "-o", "-").stdout.startswith("At b100")
    arena("export", store.parent, "-o", "games.usi")
    assert (tmp_path / "games.usi").read_text().startswith("position ")


def test_filters_may_be_any_iterable_or_one_name(store):
    with redirect_stdout(io.StringIO()) as printed:
        assert export(store.parent, "usi", endings=(ending for ending in ["repetition"])) == 2
        assert export(store.parent, "usi", players="base", endings="resign") == 80
        assert export(store.parent, "usi", players=load(store.parent).pairings.player[1:], endings=None) == 2
    assert printed.getvalue().count("position ") == 84


def test_an_export_gives_the_time_that_was_played(match, folder, arena):
    with match(*(Entry(name, name, description={"limit": name}) for name in ("b200", "b50")), time="b100.b200") as m:
        m.play("b50", "WL")
    assert {json.loads(line)["time"] for line in arena("export", folder).stdout.splitlines()} == {"b50.b200"}


def test_a_report_says_why_a_run_failed(match, folder):
    with match(state="failed") as m:
        m.journal.notice("error", "the baseline cannot play")
    assert "It stopped with: the baseline cannot play" in load(folder).render()
