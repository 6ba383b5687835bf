"""`arena export`: its options, JSON lines and PGN."""

import json
import re
import subprocess
import sys
import tracemalloc
from contextlib import chdir
from dataclasses import replace

import pytest
import typer
from typer.testing import CliRunner

from arena.cli.export import command
from arena.errors import InputError
from arena.exports.export import export
from arena.records import MATE, NO_SCORE, SEARCH_LAYOUT, Game, Override, Reason, Side


def arena_export(*arguments, cwd="."):
    app = typer.Typer()
    app.command()(command)
    with chdir(cwd):
        done = CliRunner().invoke(app, list(map(str, arguments)))
    if isinstance(done.exception, InputError):
        return subprocess.CompletedProcess(arguments, 2, done.stdout, str(done.exception))
    return subprocess.CompletedProcess(arguments, done.exit_code, done.stdout, done.stderr)


def pgn_games(text):
    """Read the tags as Ordo does: a value ends at the first quotation mark before a bracket."""
    return list(zip(*(re.findall(rf'\[{tag} "(.*?)"\]', text) for tag in ("White", "Black", "Result")), strict=True))


def test_jsonl_holds_the_game_its_searches_and_a_faults_detail(store):
    searches = b"".join(SEARCH_LAYOUT.pack(12.5, score, 3, 400) for score in (-35, 2 - MATE, NO_SCORE))
    game = Game("技巧", "<b>", "startpos moves 7g7f", "3c3d 2g2f", Side.BLACK, Reason.CRASH, searches, detail="a\nb")
    draw = replace(game, moves="", winner=None, reason=Reason.MAX_PLIES)
    done = arena_export(store([game, draw]), "--format", "jsonl")
    first, second = map(json.loads, done.stdout.splitlines())
    assert (done.returncode, done.stderr) == (0, "")
    assert first.pop("ended") > 0
    assert first == {
        "id": 1,
        "black": "技巧",
        "white": "<b>",
        "position": "startpos moves 7g7f",
        "moves": ["3c3d", "2g2f"],
        "winner": "black",
        "reason": "crash",
        "time": "b100",
        "host": "alpha",
        "searches": [
            {"ms": 12.5, "score": -35, "depth": 3, "nodes": 400},
            {"ms": 12.5, "score": 2 - MATE, "depth": 3, "nodes": 400, "mate": -2},
            {"ms": 12.5, "score": None, "depth": 3, "nodes": 400},
        ],
        "detail": "a\nb",
    }
    assert (second["moves"], second["winner"], second["reason"]) == ([], None, "max-plies")


def test_filters_keep_the_games_of_any_player_named_with_any_ending_named(store, games):
    reasons = [Reason.RESIGN, Reason.TIME, Reason.HANG]
    run = store([replace(games[0], white=name, reason=reason) for name in "abcd" for reason in reasons])
    done = arena_export(run, "--player", "a", "--player", "c", "--ending", "time", "--ending", "hang")
    kept = [(game["white"], game["reason"]) for game in map(json.loads, done.stdout.splitlines())]
    assert kept == [("a", "time"), ("a", "hang"), ("c", "time"), ("c", "hang")]


def test_an_annotated_usi_line_ends_with_the_ending_and_the_searches(run, games):
    lines = arena_export(run, "--format", "usi", "--annotate").stdout.splitlines()
    for game, line in zip(games, lines, strict=True):
        notes = json.loads(line.partition(" # ")[2])
        assert (notes["reason"], notes["plies"]) == (game.reason, game.plies)
        assert [search["ms"] for search in notes["searches"]] == [search.ms for search in game.searches()]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--format", "json"], "Did you mean 'jsonl'?"),
        (["--player", "neww", "-o", "kept"], "Did you mean 'new'?"),
        (["--ending", "max_plies"], "Did you mean 'max-plies'?"),
        (["--format", "kif"], "Name a folder"),
        (["--format", "csa", "-o", "kept"], "Name a folder"),
        (["--format", "psv", "-o", "."], "Name a file"),
        (["-o", "run.sqlite"], "where a run keeps its games"),
        (["--time", "b10"], "Did you mean 'b100'?"),
        (["--annotate"], "only for --format usi"),
    ],
)
def test_bad_input_is_explained_and_overwrites_nothing(run, tmp_path, arguments, message):
    (tmp_path / "kept").write_bytes(b"kept")
    done = arena_export(run, *arguments, cwd=tmp_path)
    assert (done.returncode, done.stdout) == (2, "")
    assert message in done.stderr
    assert [path.read_bytes() for path in tmp_path.iterdir()] == [b"kept"]


@pytest.mark.parametrize("format", ["kif", "csa"])
def test_two_runs_share_a_folder_and_a_second_export_adds_nothing(store, games, tmp_path, format):
    runs = [store(games[:4]), store(games[:2]), store(games[2:4])]
    for run in runs:
        export(run, format, tmp_path)
    once = {path.name: path.read_bytes() for path in tmp_path.iterdir()}
    for run in reversed(runs):
        export(run, format, tmp_path)
    assert len(once) == 8 and f"0000001.{format}" in once
    assert {path.name: path.read_bytes() for path in tmp_path.iterdir()} == once


def test_pgn_gives_the_first_player_as_white(store, games):
    played = [replace(games[0], black='a"]b', winner=winner) for winner in (Side.BLACK, Side.WHITE, None, None)]
    assert pgn_games(arena_export(store(played), "--format", "pgn").stdout) == [
        ("a'']b", "old", result) for result in ("1-0", "0-1", "1/2-1/2", "1/2-1/2")
    ]


@pytest.fixture(scope="module")
def mixed(store):
    """A short pair, a tuning pair, a tune's confirmation and a pair as configured."""
    game = Game("new", "old", "startpos", "7g7f", Side.BLACK, Reason.RESIGN, SEARCH_LAYOUT.pack(1, 5, 1, 1))
    low, high = Override(options=(("Margin", "1"),)), Override(options=(("Margin", "9"),))
    overrides = [(False, (Override("n50"),) * 2), (False, (low, high)), (True, (high, Override()))]
    return store([game, replace(game, black="old", white="new")] * 4, overrides)


def test_jsonl_marks_short_games_and_tuning_games(mixed):
    lines = map(json.loads, arena_export(mixed).stdout.splitlines())
    assert [(line["time"], line.get("kind"), line.get("black_options")) for line in lines] == [
        *[("n50", "short", None)] * 2,
        *[("b100", "tuning", {"Margin": value}) for value in "19"],
        ("b100", None, {"Margin": "9"}),
        ("b100", None, {}),
        *[("b100", None, None)] * 2,
    ]


@pytest.mark.parametrize("format", ["usi", "csa", "kif", "pgn", "hcpe", "psv"])
def test_short_games_and_tuning_games_are_left_out_unless_asked_for(mixed, tmp_path, capsys, format):
    assert export(mixed, format, tmp_path / "out") == 4
    assert "short games at n50, tuning games. --all" in capsys.readouterr().err
    assert export(mixed, format, tmp_path / "out", times=["n50"]) == 2
    assert export(mixed, format, tmp_path / "out", times=["b100"]) == 4
    assert export(mixed, format, tmp_path / "out", all_games=True) == 8


def test_pgn_names_keep_other_conditions_apart(mixed):
    assert [game[:2] for game in pgn_games(arena_export(mixed, "--format", "pgn", "--all").stdout)[::2]] == [
        ("new @n50", "old @n50"),
        ("new (tuning)", "old (tuning)"),
        ("new", "old"),
        ("new", "old"),
    ]


def test_the_default_folder_is_results_engines(tmp_path):
    done = arena_export(cwd=tmp_path)
    assert done.returncode == 2
    assert "results/engines holds no run" in done.stderr.replace("\\", "/")


def test_a_reader_that_stops_early_causes_no_error_message(store, games):
    command = [sys.executable, "-m", "arena", "export", store(games * 2)]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        process.stdout.readline()
        process.stdout.close()
        assert process.stderr.read() == b""


@pytest.mark.parametrize("format", ["jsonl", "psv"])
def test_memory_does_not_grow_with_the_run(store, games, tmp_path, format):
    peaks = []
    for run in (store(games), store(games * 5)):
        tracemalloc.start()
        export(run, format, tmp_path / "out")
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert peaks[1] < 2 * peaks[0]
