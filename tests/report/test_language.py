"""Japanese for what people read, and English for what programs read."""

import re
import string
from types import SimpleNamespace

import pytest
from rich.cells import cell_len

from arena import language
from arena.errors import InputError
from arena.language import Message, using
from arena.locale.__main__ import marked_sentences
from arena.report.plots import charts
from arena.report.results import load


@pytest.mark.parametrize(
    ("settings", "expected"),
    [
        ({"LANG": "ja_JP.UTF-8"}, "ja"),
        ({"LANG": "ja_JP.UTF-8", "LC_ALL": "C.UTF-8"}, "en"),
        ({"LANG": "en_US.UTF-8", "LANGUAGE": "fr:ja:en"}, "ja"),
        ({"LANG": "de_DE"}, "en"),
        ({"LANG": ""}, "ja"),
    ],
)
def test_the_locale_chooses_and_then_the_display_language_of_windows(monkeypatch, settings, expected):
    for name in ("LANGUAGE", "LC_ALL", "LC_MESSAGES", "LANG"):
        monkeypatch.setenv(name, settings.get(name, ""))
    japanese_windows = SimpleNamespace(kernel32=SimpleNamespace(GetUserDefaultUILanguage=lambda: 0x411))
    monkeypatch.setattr("ctypes.windll", japanese_windows, raising=False)
    monkeypatch.setattr(language, "sys", SimpleNamespace(platform="win32"))

    assert language.current() == expected


def test_an_unknown_language_is_refused():
    with pytest.raises(InputError, match="no language 'jp'"):
        language.set_language("jp")


def test_a_stored_run_reads_in_either_language_and_is_the_same_for_programs(match, folder, arena):
    with match("base", "new", mode="sprt", state="interrupted") as m:
        m.sprt(300)
        m.journal.notice("warning", Message("Waiting for the baseline, {player}.", player="base"))
    english = load(folder)

    with using("ja"):
        results = load(folder)
        for_programs = [results.render(format) for format in ("line", "csv", "json")]
        report, summary, [chart] = results.render("markdown"), results.summary, charts(results)

    assert for_programs == [english.render(format) for format in ("line", "csv", "json")]
    assert "SPRT に合格" in summary and "中断されました" in summary and english.pairings["line"][0] in summary
    assert max(map(cell_len, summary.splitlines())) <= 80
    assert "基準の base を待っています。" in report and not re.search(r"\b(the|games|against)\b", report)
    assert (chart.key, chart.title) == ("The SPRT as games accumulate", "SPRT の推移")
    assert "SPRT に合格" in arena("report", folder, "--lang", "ja").stdout
    assert "passes the SPRT" in english.answer


def test_wide_letters_align_in_a_terminal(match, folder):
    with match("base", "水匠5", "a") as m:
        m.play("水匠5", "WW WL")
        m.play("a", "WL")

    with using("ja"):
        table = load(folder).render().partition("対局結果（対 base）\n")[2].splitlines()[:3]

    assert len(set(map(cell_len, table))) == 1 and len(set(map(len, table))) > 1


def test_the_catalogue_translates_every_marked_text_with_the_same_fields():
    def fields(text):
        return {(name, spec) for _, name, spec, _ in string.Formatter().parse(text) if name}

    with using("ja"):
        translations = dict(language.catalogue())
    marked = {language.key_of(entry): language.first_form(entry.id) for entry in marked_sentences() if entry.id}

    assert marked.keys() - translations.keys() == set(), "Run `python -m arena.locale`, and translate what it lists."
    assert [text for key, text in marked.items() if fields(text) != fields(translations[key])] == []
