"""Tunes and sweeps of an engine that is a real process."""

import itertools
import json
import re
import sys
import tomllib
from pathlib import Path

import pytest

from arena.errors import InputError

ENGINE = Path(__file__).parents[1] / "support" / "tunable_engine.py"


def write(project, tune, *, options=None, how=None, **match):
    """Write a config whose engine leaves a file in `starts` for each of its processes."""
    starts = project.folder / "starts"
    starts.mkdir(exist_ok=True)
    files = list(itertools.combinations("12346789", 2))
    book = project.book(
        *(f"startpos moves {a}g{a}f {c}c{c}d {b}g{b}f {d}c{d}d" for (a, b), (c, d) in itertools.product(files, files))
    )
    engine = {
        "command": [sys.executable, "-S", str(ENGINE), json.dumps({"starts": str(starts)} | (how or {}))],
        "options": options,
    }
    project.write({"new": engine}, tune and {"tune": tune}, **{"mode": "tune", "openings": book} | match)


def processes(project):
    return len(list((project.folder / "starts").iterdir()))


def test_a_tune_finds_better_values_measures_them_and_goes_on_with_more_games(project):
    given = "// mine\nmargin, int, 60, 0, 240, 12, 0.002\nRatio, float, 0.5, 0, 1, 0.05, 0.002\n"
    (project.folder / "search.params").write_text(given)
    write(project, {"file": "search.params", "options": {"Idle": {}}}, games=400)
    results = project.play(slots=1)
    values = results.verdict["values"]
    assert 135 <= values["Margin"] <= 205 and results.best == "new/tuned"
    assert project.count() == 400 and processes(project) < 10
    report = " ".join(results.render("text").split())
    assert "beat the start in the final games" in report and f"Margin 60 → {values['Margin']}" in report

    assert re.search(r"(did|may) not matter[^.]*Idle", report)

    written = given.replace("60", str(values["Margin"])).replace("0.5,", f"{values['Ratio']},")
    assert (project.out / "tuned.params").read_text() == written
    assert tomllib.loads((project.out / "tuned.toml").read_text())["engines"] == {
        "new-tuned": {"extends": "new", "options": values}
    }
    assert f"Margin {values['Margin']}\n" in (project.out / "tuned_eval_options.txt").read_text()

    assert project.play(slots=1).verdict == results.verdict and project.count() == 400
    longer = project.play(slots=1, games=450).verdict
    assert (longer["search_games"], longer["confirmation_games"]) == (360, 90)


def test_a_result_can_be_the_next_input_and_starts_a_series_of_its_own(project):
    project.out.mkdir(parents=True)
    (project.out / "tuned.params").write_text("Margin,60,0,240,12,0.002\n")
    write(project, {"file": "results/engines/tuned.params"}, games=20)
    project.play(slots=1)
    assert (project.out / "tuned.params").read_text() == "Margin,60,0,240,12,0.002\n"
    assert (project.out / "retuned.params").exists()
    write(project, {"options": {"Margin": {}, "Idle": {}}}, games=10)
    verdict = project.play(slots=1).verdict
    assert (list(verdict["values"]), verdict["search_games"]) == (["Margin", "Idle"], 8)


def test_an_engine_that_reads_options_only_once_is_started_anew_for_each_value(project):
    write(project, {"options": {"Margin": {}}}, how={"reads_options_once": True}, games=10)
    project.play(slots=1)
    tried = {search.score // 10 for game in project.games() for search in game.searches()}
    assert len(tried) > 2


@pytest.mark.parametrize(
    ("tune", "how", "message"),
    [
        (None, {}, "there is no option to tune"),
        ({"options": {"Margin": {"min": 9, "max": 9}}}, {}, r"line \d+: tune.options.Margin: the min of Margin \(9\)"),
        ({"options": {f"P{number}": {} for number in range(201)}}, {}, "at most 200 options"),
        ({"options": ["Threads"]}, {}, "Threads sets what a game costs"),
        ({"options": ["Margin"], "engine": "neu"}, {}, "Did you mean 'new'"),
        ({"options": ["Margn"]}, {}, "no option 'Margn'. Did you mean 'Margin'"),
        ({"options": {"Margin": {"min": 100}}}, {}, "Margin starts at 60, outside its range of 100 to 240"),
        ({"options": {"Margin": {"max": 300}}}, {}, "does not lie within the 0 to 240"),
        ({"options": ["Ratio"]}, {}, "advertises no range for Ratio"),
        ({"options": ["Ponder"]}, {}, "Ponder is a check option"),
        ({"options": ["Margin", "Idle"]}, {"pins": {"Idle": "5"}}, "Idle is pinned by engine_options.txt"),
        ({"options": ["Unused"]}, {}, "do not seem to reach its search"),
    ],
)
def test_a_bad_tune_is_refused_before_any_game(project, tune, how, message):
    write(project, tune, how=how)
    with pytest.raises(InputError, match=message):
        project.play(slots=1)
    assert project.count() == 0


@pytest.mark.parametrize("mode", ["gauntlet", "round-robin", "peak"])
def test_a_sweep_names_the_best_value(project, mode):
    write(project, None, options={"Margin": [40, 170, 0]}, mode=mode, games=30)
    results = project.play(slots=1)
    assert results.best == "new/Margin=170"
    assert "snapshot" not in results.summary
