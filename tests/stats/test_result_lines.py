import csv
import json
import re
import shlex
import subprocess
import sys

import pytest
import typer
from typer.testing import CliRunner

from arena.cli.stats import command
from arena.errors import InputError
from arena.stats.elo import estimate
from arena.stats.line import score_text
from arena.stats.reading import Result, read_results
from arena.stats.unpaired import compare_results, estimate_result, games_needed
from tests.support.project import mock

BLOG = """2017-5-26 の結果
新型 vs elmo
T1,b3000,1012 – 67 – 1161(46.57% R-23.86) win black : white = 50.9% : 49.1%
評価845 - 54 - 1001(45.77% R-29.43)
"""


def counts_in(text):
    return [result[:3] for result in read_results(text).results]


def stats(*arguments, text=b""):
    app = typer.Typer()
    app.command()(command)
    done = CliRunner().invoke(app, list(map(str, arguments)), text)
    if isinstance(done.exception, InputError):
        return 2, done.stdout, str(done.exception)
    return done.exit_code, done.stdout, done.stderr


@pytest.mark.parametrize(
    ("text", "counts"),
    [
        ("finish 456 - 13 - 531(46.2006079027%)", [(456, 13, 531)]),
        ("１０－２－５（６６．７％　Ｒ１２０）", [(10, 2, 5)]),
        ("<p>10 &#8211; 2 &#8211; 5(66.67% R120.41)</p>", [(10, 2, 5)]),
        ("100-0-0(0.0% R∞)\t0-0-0(100.0% RNaN)", [(100, 0, 0), (0, 0, 0)]),
        ("T1,r300,517 - 12 - 471(52.33% R16.19)", [(517, 12, 471)]),
        ("so far T1,b1000,60 - 5 - 35", [(60, 5, 35)]),
        ("1,207 - 47 - 1,046(53.57% R24.87)", [(1207, 47, 1046)]),
        ("1,207 - 47 - 946(56.06%)", [(1207, 47, 946)]),
        ("byoyomi = 100,207 - 3 - 190(52.14%)", [(207, 3, 190)]),
        ("130 - 503 - 58 - 390(56.33% R44.2)", [(503, 58, 390)]),
        ("2016-10-12(99.41% R890.12)", [(2016, 10, 12)]),
        ("1012-67-1161 and 845-54-1001", [(1012, 67, 1161), (845, 54, 1001)]),
        ("A vs B: 120-80-30 (58.7%)", [(120, 30, 80)]),
        (f"A vs {'B' * 90}: 120-80-30 (58.7%)", [(120, 30, 80)]),
        ("A vs B: 120-30-50 (67.5%)", [(120, 30, 50)]),
        ("A vs B: 120 - 80 - 30(80.0%)", [(120, 80, 30)]),
        ("Score of A vs B: 120 - 80 - 30  [0.587] 230", [(120, 30, 80)]),
        ("epoch10: 58-42-0 (58.0%)", [(58, 0, 42)]),
        ("new vs. old: 110-80-10 (57.5%)", [(110, 10, 80)]),
        ("120 - 100 - 280 [0.520]", [(120, 280, 100)]),
        ("120 - 280 - 100 [0.520]", [(120, 280, 100)]),
        ("110-80-10(57.89% R55.32)", [(110, 10, 80)]),
        ("56勝40敗 30勝20敗\n10勝20敗", [(56, 0, 40), (30, 0, 20), (10, 0, 20)]),
        ("12 - 10 - 16\r3 - 0 - 1\r", [(12, 10, 16), (3, 0, 1)]),
    ],
)
def test_results_are_found_in_many_spellings(text, counts):
    assert counts_in(text) == counts


COLISEUM = """対局数=100 同時対局数=64 ハッシュサイズ=768
対局数100 先手勝ち50(52.1%) 後手勝ち46(47.9%) 引き分け4
engine1
勝ち56(58.3% R56.1 +-69.5) 先手勝ち29(30.2%) 後手勝ち27(28.1%)
宣言勝ち3 先手宣言勝ち1 後手宣言勝ち2 先手引き分け1 後手引き分け3
engine2
勝ち40(41.7%) 先手勝ち21(21.9%) 後手勝ち19(19.8%)
宣言勝ち1 先手宣言勝ち1 後手宣言勝ち0 先手引き分け3 後手引き分け1
56,4,40
"""
FASTCHESS = """Results of {} vs old (8+0.08, 1t, 16MB, a_book_with_a_long_name_that_fills_the_whole_line.epd):
Elo: 56.07 +/- 60.15, nElo: 65.89 +/- 68.1
LOS: 97.00 %, DrawRatio: 53.80 %, PairsRatio: 4.50
Games: {}, Wins: {}, Losses: {}, Draws: {}, Points: 58.0 (58.00 %)
Ptnml(0-2): {}, WL/DD Ratio: inf
"""


@pytest.mark.parametrize(
    "text",
    [
        COLISEUM,
        COLISEUM.replace("\n", " "),
        COLISEUM.removesuffix("56,4,40\n").replace("\n", "\r\n\r\n"),
        "56,4,40\n",
        "Games: 100, Wins: 56, Draws: 4, Losses: 40 (Score: 58.00%)",
        "\x1b[32mGames | N: 100 W: \x1b[1m56\x1b[0m L: 40 D: 4",
        "LLR: 2.95 (-2.94,2.94) <0.00,2.00>\nTotal: 100 W: 56 L: 40 D: 4",
        "Wins: 56\nLosses: 40\nDraws: 4",
        '{"games": 100, "wins": 56, "draws": 4, "losses": 40}',
        "epoch 10 wins 56 losses 40 draws 4",
        "win=56 lose=40 draw=4",
        "56 wins, 40 losses and 4 draws",
        "56W 4D 40L",
        "56W-40L-4D",
        "+56 -40 =4",
        "+56=4-40",
        "W-L-D: 56-40-4",
        "W/D/L 56/4/40",
        "56-40-4 (W-L-D)",
        "勝-敗-分: 56-40-4",
        "56-40-4 (勝率58.3%)",
        "56-40-4 58%",
        "56勝40敗4分",
        "水匠5に５６勝４引き分け４０敗でした。",
        "56 勝 40 敗 4 分 (勝率 58.3%)",
        "持ち時間10分 56勝、40敗、4引分 10分切れ負け",
        "100局中56勝40敗",
        "100戦56勝40敗4分け",
        "56勝40敗3千日手1持将棋",
        "56勝40敗(千日手3、持将棋1)",
        "56勝40敗（引き分け4）",
        "56勝40敗4分(先手30勝18敗2分、後手26勝22敗2分)",
        "水匠5 勝ち56 負け40 引き分け4",
        "勝:56 敗:40 分:4",
        "| 名前 | 勝 | 分 | 敗 | 勝率 |\n|---|--:|---|---|---|\n| new net | 56 | 4 | 40 | 58.3% |\n\nend",
        "player,wins,losses,draws\nnew,56,40,4",
        "   # PLAYER   :  RATING  POINTS  PLAYED   (%)    W    D    L\n"
        "   1 new net  :    56.1    58.0     100    58   56    4   40",
    ],
)
def test_other_tools_and_posts_give_their_counts(text):
    reading = read_results(text)

    assert [result[:3] for result in reading.results] == [(56, 4, 40)]
    assert reading.misfit_lines == reading.doubtful_lines == []


@pytest.mark.parametrize(
    "text",
    ["58-42-7 (70.0%)", "120 - 100 - 280 [0.900]", "N: 99 W: 56 L: 40 D: 4", "W: 6 L: 2 D: 0\nPenta | [1, 1, 1, 1, 1]"],
)
def test_counts_that_fit_nothing_beside_them_are_named(text):
    status, out, warnings = stats("--format", "json", text=f"\n{text}")

    assert status == 0 and json.loads(out)["results"][0]["pairs"] is None
    assert "line 2: the counts fit" in warnings


def test_a_table_gives_its_rows_and_names_those_that_it_passes_over():
    reading = read_results("name;W;D;L\na;5.0;1;3\n;;;\nb;NA;0;1\nc;2;0;2\ntotal;7;1;5\n")

    assert [result[:3] for result in reading.results] == [(5, 1, 3), (2, 0, 2)]
    assert (reading.doubtful_lines, reading.subtotal_lines) == ([4], [6])


def test_a_log_of_fastchess_gives_each_matchs_last_block_with_its_pairs():
    blocks = [
        ("a", 10, 6, 4, 0, [0, 0, 4, 0, 1]),
        ("a", 100, 56, 40, 4, [4, 2, 30, 2, 12]),
        ("b", 2, 1, 1, 0, [0, 0, 1, 0, 0]),
    ]
    results = read_results("".join(FASTCHESS.format(*block) for block in blocks)).results

    assert [(*result[:4], result.pairs) for result in results] == [
        (56, 4, 40, 9, (4, 2, 30, 2, 12)),
        (1, 0, 1, 14, (0, 0, 1, 0, 0)),
    ]
    assert results[1].label.startswith("Results of b vs old")


def test_pair_counts_give_the_interval_that_arena_gives_those_games(play):
    tally = play(30, 2000)
    counts = f"Total: {tally.games} W: {tally.wins} L: {tally.losses} D: {tally.draws}\n"
    pairs = "Ptnml(0-2): {}, {}, {}, {}, {}".format(*tally.pentanomial)
    bare, paired = read_results(counts + counts + pairs).results

    assert estimate_result(paired) == pytest.approx(estimate(tally))
    assert estimate_result(bare) != pytest.approx(estimate(tally))
    assert compare_results(paired, paired).high != pytest.approx(compare_results(bare, bare).high)


@pytest.mark.parametrize("label", ["t1b100.", "[12:00:{games:02}] new ", "{games} games: ", ""])
def test_running_totals_at_uneven_steps_are_one_match(label):
    totals = [(2, 0, 1), (3, 0, 4), (5, 0, 4), (8, 1, 5), (10, 1, 5), (13, 1, 6)]
    log = "".join(f"{label.format(games=sum(counts))}{score_text(*counts)}\n" for counts in totals)

    assert counts_in(log) == [(13, 1, 6)]
    assert "line 1, 2, 3, 4 and 5: passed over" in stats(text=log)[2]
    assert len(json.loads(stats("--subtotals", "--format", "json", text=log)[1])["results"]) == 6


@pytest.mark.parametrize(
    "text",
    [
        "Black wins: 50, White wins: 46, draws: 4",
        "対局数=5000 同時対局数=64 持ち時間10分",
        "1,234,567",
        "2016-09-03",
        "2016-10-12",
        "12-10-2016",
        "17-5-26",
        "2017 – 5 – 26",
        "done 2016-10-12 (50%)",
        "03-1234-5678",
        "555-123-4567",
        "978-4-16-148410-0",
        "see section 1-2-3",
        "rooms 1-2-3 (50% off)",
        "1 -\n2 - 3",
    ],
)
def test_dates_and_other_triples_are_not_results(text):
    assert counts_in(text) == []


@pytest.mark.parametrize(
    "unit",
    [
        "9",
        "1-",
        "1 ",
        " ",
        "1,000",
        "1-2-3(4% R",
        "x 1-2-3 ",
        "T1,b1",
        "W:1 ",
        "1勝",
        "W L\n",
        "対局数1 先手勝ち引き分け1",
        "\u0301\u0316",
    ],
)
def test_a_huge_line_does_not_hide_the_result_after_it(unit):
    assert counts_in(unit * (30_000 // len(unit)) + "\n5-1-3(62.5%)")[-1] == (5, 1, 3)


def test_only_the_last_running_total_of_each_match_counts():
    first, second = [(6, 0, 4), (11, 1, 8), (17, 1, 12), (20, 2, 13)], [(4, 0, 6), (9, 0, 11), (14, 1, 15), (14, 1, 15)]
    separate = [(500, 0, 500), (1000, 0, 1000), (1000, 0, 1000), (990, 0, 1010)]
    log = "".join(f"T1,b1000,{score_text(*counts)}\n" for counts in first + second + separate)

    assert counts_in(log) == [first[-1], second[-1], *separate]


def test_a_log_of_cutechess_gives_its_one_result():
    totals = ("1 - 0 - 0  [1.000] 1", "1 - 1 - 0  [0.500] 2", "1 - 2 - 0  [0.333] 3")
    log = "".join(f"Finished game {n} (A vs B): 1-0\nScore of A vs B: {total}\n" for n, total in enumerate(totals))

    assert counts_in(f"{log}...      A playing White: 1 - 1 - 0  [0.500] 2") == [(1, 0, 2)]
    assert counts_in("elmo playing Black 60 - 2 - 38(61.22% R79.35)") == [(60, 2, 38)]


@pytest.mark.posix
def test_a_log_of_cshogi_cli_gives_its_one_result(tmp_path):
    for name, elo in (("a", 0), ("b", 300)):
        (tmp_path / name).write_text(f"#!/bin/sh\nexec {shlex.join(mock(elo=elo)['command'])}")
        (tmp_path / name).chmod(0o755)
    command = [sys.executable, "-m", "cshogi.cli", tmp_path / "a", tmp_path / "b", "--games", "8", "--byoyomi", "1000"]
    log = subprocess.check_output([*command, "--name1", "a", "--name2", "b", "--keep-process"], text=True)
    wins, losses, draws = map(int, re.findall(r"a vs b: (\d+)-(\d+)-(\d+)", log)[-1])

    assert counts_in(log) == [(wins, draws, losses)] and losses != draws


def test_every_real_line_is_read(real):
    reading = read_results((real / "result-lines.txt").read_text(encoding="utf-8"))

    assert [result.line_number for result in reading.results] == list(range(1, 1250))
    assert len({result[:3] for result in reading.results}) == 1239


def test_our_line_repeats_the_real_ones_digit_for_digit(real):
    text = (real / "result-lines.txt").read_text(encoding="utf-8").replace("R-0.0)", "R0.0)")
    scores = re.findall(r"\d+ - \d+ - \d+\([\d.]+% R-?[\d.]+\)(?= win black)", text)

    assert len(scores) > 300
    assert [score_text(*counts_in(score)[0]) for score in scores] == scores


def test_counts_are_trusted_over_a_percentage_that_is_no_win_rate(real):
    results = json.loads(stats(real / "result-lines-lookalike.txt", "--format", "json")[1])["results"]

    assert len(results) == 525
    assert (results[0]["wins"], results[0]["losses"], round(results[0]["elo"], 1)) == (114, 112, 3.1)


def test_the_planned_games_find_the_difference_four_times_in_five(play):
    plan = games_needed(50, draw_rate=0.05)

    def result(elo):
        tally = play(elo, plan.each_against_baseline)
        return Result(tally.wins, tally.draws, tally.losses)

    found = sum(compare_results(result(25), result(-25)).p_value < 0.05 for _ in range(1000))

    assert found == pytest.approx(800, abs=40)


def test_the_blogs_two_results_cannot_be_told_apart():
    out = subprocess.check_output([sys.executable, "-m", "arena", "stats"], input=BLOG, encoding="utf-8")

    assert "新型 vs elmo T1,b3000" in out
    assert "#1 - #2: 5.6 ± 21.6 Elo, p = 0.61: these games cannot tell them apart" in out


def test_json_is_strict_and_counts_from_zero():
    document = json.loads(stats("-", "--format", "json", text="9-0-0\n1-0-9\n0-4-0")[1], parse_constant=pytest.fail)

    assert [row["elo"] for row in document["results"]] == [None, pytest.approx(-381.7, abs=0.1), None]
    assert [(row["first"], row["second"]) for row in document["comparisons"]] == [(0, 1), (0, 2), (1, 2)]
    assert document["comparisons"][0]["p_value"] < 0.01


@pytest.mark.parametrize(("flags", "rows"), [((), 0), (("--compare",), 55)])
def test_many_results_are_compared_only_on_request(flags, rows):
    assert len(json.loads(stats("--format", "json", *flags, text="5-1-3\n" * 11)[1])["comparisons"]) == rows


def test_a_csv_label_is_never_a_formula():
    (row,) = csv.DictReader(stats("--format", "csv", text="=1+1 5-1-3(62.5%)")[1].splitlines())

    assert (row["wins"], row["label"]) == ("5", "'=1+1")


def test_shift_jis_keeps_its_counts_and_with_the_option_its_labels(tmp_path):
    log = tmp_path / "old.txt"
    log.write_bytes(BLOG.replace("–", "-").encode("cp932"))
    _, out, warnings = stats(log)

    assert "5.6 ± 21.6" in out
    assert "--encoding cp932" in warnings
    assert "新型 vs elmo" in stats(log, "--encoding", "cp932")[1]


def test_games_needed_takes_no_results():
    assert "5 Elo: 37,902 head to head" in stats("--games-for", 5)[1]


@pytest.mark.parametrize(
    ("arguments", "text", "message"),
    [
        ((), "we got 10-2-5", "line 1: three numbers were passed over"),
        ((), BLOG.encode("utf-16"), "--encoding utf-16"),
        (("missing.txt",), "", "missing.txt"),
        (("--encoding", "hex"), BLOG, "no text encoding 'hex'"),
        (("--games-for", "0"), BLOG, "difference of 0.0 Elo"),
        (("--compare",), "5-1-3\n" * 3001, "at most 3,000"),
    ],
    ids=["no result", "utf-16", "no file", "encoding", "no difference", "too many"],
)
def test_bad_input_gets_a_message_and_no_output(arguments, text, message):
    status, out, error = stats(*arguments, text=text)

    assert (status, out) == (2, "")
    assert message in error
