import io
import warnings

import matplotlib
import pytest

from arena.report.charts import Chart, ChartLine, LinePanel, Point
from arena.report.drawing import PHONE_WIDTH_IN, WIDTH_IN, draw
from arena.report.plots import charts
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
    assert texts(figure.axes[0].get_legend().get_texts()) == ["_a at b100", "$b_$ at b100"]
    figure.savefig(io.BytesIO())


def test_snapshots_are_plotted_by_step_whichever_of_them_played(match, folder, tmp_path):
    short = [*(f"net/epoch{step}" for step in (0, 2, 4, 6)), "net/final"]
    for names, time, into in ((short, "d1", folder), (short[1:3], "d4", tmp_path / "deep")):
        with match("base", *names, time=time, into=into) as m:
            for name in names:
                m.play(name, "WW WL")

    results = load(folder, tmp_path / "deep")

    [panel] = charts(results)[0].panels
    assert [[point.x for point in line.points] for line in panel.lines] == [[0, 2, 4, 6, 8], [2, 4]]
    assert panel.ticks[8] == "final"
    assert results.ratings["step"].dropna().tolist() == [0, 2, 4, 6, 8, 2, 4]


@pytest.mark.parametrize("other", ["other", Entry("base", "", description={"files": {"nn.bin": "00"}})])
def test_runs_with_different_baselines_never_share_an_axis(match, folder, tmp_path, other):
    for baseline, into in (("base", folder), (other, tmp_path / "second")):
        with match(baseline, "net/0", "net/1", "a", "b", into=into) as m:
            for name in ("net/0", "net/1", "a", "b"):
                m.play(name, "WW WL")

    by_snapshot, by_player = charts(load(folder, tmp_path / "second"))

    assert [len(panel.lines) for panel in by_snapshot.panels] == [1, 1] and len(by_player.panels) == 2
    assert by_snapshot.panels[1].y_label == f"Elo against {m.baseline}, 95% interval"


def test_a_sweep_is_plotted_by_value_and_speaks_of_values(match, folder):
    scores = {"16": "", "32": "LL WL", "20": "WW WL", "8": "LL LL WL"}
    entries = [Entry(f"new/FV_SCALE={v}", v, "new", description={"swept": {"FV_SCALE": v}}) for v in scores]
    with match(*entries) as m:
        for entry in entries[1:]:
            m.play(entry.name, scores[entry.fingerprint])

    results = load(folder)

    [chart] = charts(results)
    [line] = chart.panels[0].lines
    assert (chart.key, chart.panels[0].x_label) == ("Strength by value", "FV_SCALE")
    assert [(point.x, round(point.y)) for point in line.points] == [(8, -280), (16, 0), (20, 191), (32, -191)]
    assert "FV_SCALE = 20 scores best of 3 values" in results.answer
    assert "snapshot" not in results.render()


@pytest.mark.parametrize("width_in", [WIDTH_IN, PHONE_WIDTH_IN])
def test_long_names_stay_whole_and_inside_the_plot(match, folder, width_in):
    names = [f"{start}-halfkp256x2-32-32-lambda080-eta03-batch1000000-学習その二" for start in "ab"]
    players = [*names, *(f"{name}/{step}" for name in names for step in (1, 2))]
    with match("base", *players) as m:
        for player in players:
            m.play(player, "WW WL")

    by_snapshot, by_player = (draw(chart, width_in) for chart in charts(load(folder)))

    assert [text.replace("\n", "") for text in texts(by_player.axes[0].get_yticklabels())] == [*names, "base"]
    legend = texts(by_snapshot.axes[0].get_legend().get_texts())
    assert ["".join(text.split()) for text in legend] == [f"{name}atb100" for name in names]
    for figure in (by_snapshot, by_player):
        drawn = figure.get_tightbbox()
        assert min(drawn.x0, drawn.y0, width_in - drawn.x1, figure.get_figheight() - drawn.y1) >= 0


def test_wide_numbers_leave_room_for_the_name_of_an_axis():
    line = ChartLine("", [Point(0, -20000, -20000, -20000), Point(9, 500, 500, 500)])

    drawn = draw(Chart("", "", [LinePanel("Games", "Margin", [line])])).get_tightbbox()

    assert drawn.x0 >= 0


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
