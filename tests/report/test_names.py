"""Names come from users' files and stay text."""

import csv
import io

import pytest
from markdown_it import MarkdownIt

from arena.report.results import load

NAMES = [
    "1. 水匠",
    "<script>alert(1)</script>",
    "=1+1",
    "a|b",
    "../x",
    "*a*_b_",
    "```",
    "[x](y)",
    "&amp;",
    "a\\",
    "@x",
]


@pytest.fixture
def results(match, folder):
    with match("-base", *NAMES) as m:
        for name in NAMES:
            m.play(name, "WW WL", host=name)
            m.disable(name, "\x1b[2J<b>")
    return load(folder)


def test_names_stay_text_in_markdown(results):
    tokens = MarkdownIt("commonmark").enable(["table", "strikethrough"]).parse(results.render("markdown"))

    inline = [child for token in tokens for child in token.children or ()]
    assert {child.type for child in inline} == {"text", "strong_open", "strong_close"}
    assert {child.content for child in inline} >= {"Results, against -base", *NAMES}
    assert [token.content.count(" vs ") for token in tokens if token.type == "fence"] == [len(NAMES)]
    assert "ordered_list_open" not in {token.type for token in tokens}


def test_no_name_is_a_formula_in_csv(results):
    rows = list(csv.DictReader(io.StringIO(results.render("csv"))))

    assert [row["player"] for row in rows] == [f"'{name}" if name in ("=1+1", "@x") else name for name in NAMES]
    assert {row["opponent"] for row in rows} == {"'-base"}
    assert float(rows[0]["elo_low"]) < 0


def test_no_message_steers_a_terminal(results):
    assert "\x1b" not in results.render("text")


def test_names_stay_text_in_the_page_which_loads_nothing(results, browser, tmp_path):
    (page := tmp_path / "report.html").write_text(results.render("html"), encoding="utf-8")

    browser.get(page.as_uri())

    cells = browser.execute_script("return [...document.querySelectorAll('td')].map(cell => cell.textContent)")
    assert set(cells) >= set(NAMES)
    assert browser.execute_script("return document.querySelectorAll('script, b').length") == 0
    assert browser.execute_script("return document.images.length && [...document.images].every(i => i.naturalWidth)")
    assert browser.execute_script("return performance.getEntriesByType('resource')") == []
    assert browser.get_log("browser") == []
