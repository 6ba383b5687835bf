import io
import warnings

import matplotlib
import pytest

from arena.report.results import load
from arena.store.series import Entry


def curves(figure):
    return [line.get_ydata().round().tolist() for line in figure.axes[0].get_legend_handles_labels()[0]]


def texts(artists):
    return [artist.get_text() for artist in artists]


def test_each_training_run_has_a_curve_with_its_peak_marked(match, folder):
    scores = {"_a/0": "WL", "_a/1": "WW WL", "_a/2": "LL WL", "$b_$/0": "LL WL", "$b_$/1": "WL"}
    with match("base", *scores) as m:
        for player, pairs in scores.items():
            m.play(player, pairs)

    figure = load(folder).plots["Strength by snapshot"]

    assert curves(figure) == [[0, 191, -191], [-191, 0]]
    assert texts(figure.axes[0].texts) == ["_a/1", "$b_$/1"]
    assert texts(figure.legends[0].get_texts()) == ["_a at b100", "$b_$ at b100"]
    figure.savefig(io.BytesIO())


def test_on_a_tie_the_star_marks_the_snapshot_that_the_answer_names(match, folder):
    with match("base", "net/0", "net/1") as m:
        m.play("net/0", "WW WL")
        m.play("net/1", "WW WL")

    results = load(folder)

    assert texts(results.plots["Strength by snapshot"].axes[0].texts) == ["net/0"]
    assert "net/0 scores best" in results.answer


def test_time_controls_are_in_order_of_length_and_join_only_the_same_files(match, folder, tmp_path):
    with match("base", "same", "changed", time="b1000") as m:
        m.play("same", "WW WL")
        m.play("changed", "WL")
    retrained = Entry("changed", "", description={"files": {"nn.bin": "00"}})
    with match("base", "same", retrained, time="b200", into=tmp_path / "short") as m:
        m.play("same", "LL WL")
        m.play("changed", "WL")

    figure = load(folder, tmp_path / "short").plots["Strength by time control"]

    assert texts(figure.axes[0].get_xticklabels()) == ["b200", "b1000"]
    assert curves(figure) == [[-191, 191]]


@pytest.mark.parametrize(("baselines_hash", "drawn"), [("64", True), ("1", False)])
def test_time_controls_are_joined_only_while_the_sides_differ_alike(match, folder, baselines_hash, drawn):
    for time, hashes in (("b100", ("16", "16")), ("b1000", (baselines_hash, "64"))):
        sides = (Entry(n, n, description={"options": {"Hash": mb}}) for n, mb in zip("ab", hashes, strict=True))
        with match(*sides, time=time) as m:
            m.play("b", "WW WL")

    assert ("Strength by time control" in load(folder).plots) == drawn


def test_japanese_names_have_glyphs_and_the_callers_settings_stay(match, folder):
    with match("基準", "水匠/序盤", "水匠/終盤") as m:
        m.play("水匠/序盤", "WW WL")
        m.play("水匠/終盤", "WW WW")
    family = list(matplotlib.rcParams["font.family"])

    plots = load(folder).plots

    with warnings.catch_warnings():
        warnings.filterwarnings("error", "Glyph")
        plots["Strength by snapshot"].savefig(io.BytesIO())
    assert matplotlib.rcParams["font.family"] == family
