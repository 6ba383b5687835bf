"""`arena export`, as a process."""

import json
import subprocess
import sys
import tracemalloc
from dataclasses import replace

import pytest

from arena.exports.export import export
from arena.records import MATE, NO_SCORE, SEARCH_LAYOUT, Game, Reason, Side


def arena_export(*arguments, cwd=None):
    command = [sys.executable, "-m", "arena", "export", *arguments]
    return subprocess.run(command, capture_output=True, encoding="utf-8", cwd=cwd)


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
        (["--annotate"], "only for --format usi"),
    ],
)
def test_bad_input_is_explained_and_overwrites_nothing(run, tmp_path, arguments, message):
    (tmp_path / "kept").write_bytes(b"kept")
    done = arena_export(run, *arguments, cwd=tmp_path)
    assert (done.returncode, done.stdout) == (2, "")
    assert message in done.stderr
    assert [path.read_bytes() for path in tmp_path.iterdir()] == [b"kept"]


def test_the_default_folder_is_results_engines(tmp_path):
    done = arena_export(cwd=tmp_path)
    assert done.returncode == 2
    assert "results/engines holds no run" in done.stderr.replace("\\", "/")


def test_a_reader_that_stops_early_causes_no_error_message(store, games):
    command = [sys.executable, "-m", "arena", "export", store(games * 5)]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        process.stdout.readline()
        process.stdout.close()
        assert process.stderr.read() == b""


@pytest.mark.parametrize("format", ["jsonl", "psv"])
def test_memory_does_not_grow_with_the_run(store, games, tmp_path, format):
    peaks = []
    for run in (store(games), store(games * 10)):
        tracemalloc.start()
        export(run, format, tmp_path / "out")
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert peaks[1] < 2 * peaks[0]
