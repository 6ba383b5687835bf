import csv
import json
import re
import shlex
import subprocess
import sys

import pytest

from arena.stats.line import score_text
from arena.stats.reading import Result, read_results
from arena.stats.unpaired import compare_results, games_needed
from tests.support.project import mock

BLOG = """2017-5-26 の結果
新型 vs elmo
T1,b3000,1012 – 67 – 1161(46.57% R-23.86) win black : white = 50.9% : 49.1%
評価845 - 54 - 1001(45.77% R-29.43)
"""


def counts_in(text):
    return [result[:3] for result in read_results(text).results]


def stats(*arguments, text=b""):
    command = [sys.executable, "-c", "from arena.cli.main import main; main()", "stats", *map(str, arguments)]
    done = subprocess.run(command, input=text.encode() if isinstance(text, str) else text, capture_output=True)
    return done.returncode, done.stdout.decode(), done.stderr.decode()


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
        ("12 - 10 - 16\r3 - 0 - 1\r", [(12, 10, 16), (3, 0, 1)]),
    ],
)
def test_results_are_found_in_many_spellings(text, counts):
    assert counts_in(text) == counts


@pytest.mark.parametrize(
    "text",
    [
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


@pytest.mark.parametrize("unit", ["9", "1-", "1 ", " ", "1,000", "1-2-3(4% R", "x 1-2-3 ", "T1,b1", "\u0301\u0316"])
def test_a_huge_line_does_not_hide_the_result_after_it(unit):
    assert counts_in(unit * (300_000 // len(unit)) + "\n5-1-3(62.5%)")[-1] == (5, 1, 3)


def test_only_the_last_running_total_of_each_match_counts():
    first, second = [(6, 0, 4), (11, 1, 8), (17, 1, 12), (20, 2, 13)], [(4, 0, 6), (9, 0, 11), (14, 1, 15), (14, 1, 15)]
    separate = [(500, 0, 500), (1000, 0, 1000), (1000, 0, 1000), (1001, 0, 1000), (1002, 0, 1000)]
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
    status, out, _ = stats(text=BLOG)

    assert status == 0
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
