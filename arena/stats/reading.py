"""Finds results such as `1012 - 67 - 1161(46.57% R-23.86)` in any text."""

import io
import operator
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from arena.errors import InputError

MAX_RESULTS = 1_000_000
LABEL_LENGTH = 80
_FEWEST_TOTALS = 3
_LONGEST_NAMES = 500
_ROUNDING = 0.051

# Blogs turn hyphens into dashes, and Japanese text has full-width forms of everything.
_PLAIN = str.maketrans(
    {chr(code + 0xFEE0): chr(code) for code in range(0x21, 0x7F)}
    | dict.fromkeys("‐‑‒–—―−ー", "-")
    | dict.fromkeys("\t\xa0\u2009\u202f\u3000", " ")
)
# Every repeat is bounded, so that the time is linear whatever the text.
_DASH = r" {0,20}+(?:-|&#8211;|&ndash;) {0,20}+"
_COUNT = r"(?:(?<![A-Za-z])[1-9]\d{0,2}(?:,\d{3}){1,2}|[1-9]\d{0,8}|0)(?!\d)"
_TRIPLE = re.compile(
    rf"(?<!\d)(?P<wins>{_COUNT}){_DASH}(?P<draws>{_COUNT}){_DASH}(?P<losses>{_COUNT})(?!{_DASH}\d)"
    r"(?: {0,20}+\[(?P<ratio>[01]\.\d{3})\]"
    r"| {0,20}+\( {0,20}+(?P<percent>\d{1,3}(?:\.\d{1,20})?) ?% {0,20}+(?:\)|(?P<rating>R)[^()]{0,60}+\)?))?",
    re.ASCII,
)
_BY_COLOUR = re.compile(r"(?:Black vs White|White vs Black| playing Black| playing White)$")
_SETTINGS = re.compile(r"[Tt]\d+ ?, ?[A-Za-z]\d[\w./]* ?, *$", re.ASCII)
_BETWEEN_COUNTS = re.compile(r"(?:[\s,;|]|vs\.?|and)*+")
_YEAR, _MONTH, _DAY = r"(?:19|20)?\d\d", r"(?:1[0-2]|[1-9])", r"(?:3[01]|[12]\d|[1-9])"
_DATE_OR_PHONE = re.compile(
    rf"{_YEAR}-{_MONTH}-{_DAY}|(?:{_DAY}-{_MONTH}|{_MONTH}-{_DAY})-{_YEAR}|\d{{3}}-\d{{3}}-\d{{4}}"
    rf"|20\d\d - {_MONTH} - {_DAY}"
)


class Result(NamedTuple):
    wins: int
    draws: int
    losses: int
    line_number: int = 0
    label: str = ""
    """The words before the counts, led by the line above when that reads "A vs B"."""


@dataclass(slots=True)
class Reading:
    results: list[Result] = field(default_factory=list)
    doubtful_lines: list[int] = field(default_factory=list)
    """Lines with three numbers joined by dashes that were not taken for a result."""
    subtotals: int = 0
    """Results that were left out, since another holds their games: running totals, and a match's part by colour."""


def read_results(text: str) -> Reading:
    """Return the wins - draws - losses in `text`. Figures come from the counts, not the percentage or R beside them.

    Counts are a result when a score follows, when `T1,b1000,` comes before, or when the line holds only counts.

    >>> read_results("On 2017-5-6, elmo scored 1012 – 67 – 1161(46.57% R-23.86).").results[0][:3]
    (1012, 67, 1161)
    """
    reading = Reading()
    heading = ""
    for number, line in enumerate(io.StringIO(text, newline=None), start=1):
        before = len(reading.results)
        for result in _results_in(line, number, heading):
            if result and _BY_COLOUR.search(result.label) and reading.results and " vs " in reading.results[-1].label:
                reading.subtotals += 1
            elif result:
                reading.results.append(result)
                if len(reading.results) > MAX_RESULTS:
                    raise InputError(f"line {number}: more than {MAX_RESULTS:,} results. Split the text.")
            elif reading.doubtful_lines[-1:] != [number]:
                reading.doubtful_lines.append(number)
        is_heading = " vs " in line and len(line) <= LABEL_LENGTH and len(reading.results) == before
        heading = line if is_heading else ""
    running = set(_running_totals(reading.results))
    reading.results = [result for place, result in enumerate(reading.results) if place not in running]
    reading.subtotals += len(running)
    return reading


def _running_totals(results: list[Result]) -> Iterator[int]:
    """Yield the places of all but the last line of each match that was reported every so many games.

    Such lines have one label, and s, 2s, 3s, ... games. Up to s more may come in a last one, which may be a repeat.
    """
    matches: dict[str, list[int]] = {}
    for place, result in enumerate(results):
        if not result.label:
            continue
        if places := matches.get(result.label):
            step, last = sum(results[places[0]][:3]), results[places[-1]]
            grown = sum(result[:3]) - sum(last[:3])
            established = len(places) >= _FEWEST_TOTALS
            fits = 0 < grown == step or (established and grown < step)
            if fits and all(map(operator.ge, result[:3], last[:3])):
                places.append(place)
                if established:
                    yield places[-2]
                elif len(places) == _FEWEST_TOTALS:
                    yield from places[:-1]
                continue
        matches[result.label] = [place]


def _results_in(line: str, number: int, heading: str) -> Iterator[Result | None]:
    """Yield a line's results, and None for each triple that is not one."""
    plain = line if line.isascii() and "\t" not in line else line.translate(_PLAIN)
    only_counts = None
    end = 0
    for match in _TRIPLE.finditer(plain):
        lead = slice(max(end, match.start() - LABEL_LENGTH), match.start())
        end = match.end()
        wins, draws, losses = _counts(match)
        if match["rating"] or _SETTINGS.search(plain[lead]):
            taken = True
        elif _has_draws_last(match, (wins, draws, losses)):
            taken, draws, losses = True, losses, draws
        elif _DATE_OR_PHONE.fullmatch(plain[match.start() : match.end("losses")]):
            taken = _misfit(wins, losses, match["percent"]) < 0.1
        else:
            if only_counts is None:
                only_counts = bool(_BETWEEN_COUNTS.fullmatch(_TRIPLE.sub("", plain)))
            taken = only_counts or bool(match["percent"])
        label = line[lead] if " vs " in line[lead] else f"{heading} {line[lead]}"
        yield Result(wins, draws, losses, number, _label(label)) if taken else None


def _has_draws_last(match: re.Match[str], counts: tuple[int, int, int]) -> bool:
    """Recognise cshogi.cli's `A vs B: 12-8-3 (58.7%)` and cutechess's `[0.587]`, by a score that fits that order."""
    wins, _, third = counts
    written = 100 * float(match["ratio"]) if match["ratio"] else float(match["percent"] or "inf")
    fits = abs(100 * (wins + third / 2) / (sum(counts) or 1) - written) < _ROUNDING
    lead = match.string[max(0, match.start() - _LONGEST_NAMES) : match.start()]
    named = " vs " in lead or " playing " in lead
    return fits and named and lead.rstrip().endswith(":") and match.string[match.end("losses")] == " "


def _counts(match: re.Match[str]) -> tuple[int, int, int]:
    wins, draws, losses = (int(count.replace(",", "")) for count in match.group("wins", "draws", "losses"))
    # In `100,207 - 3 - 190(52.1%)` the comma may end a field or mark thousands. Only the percentage can tell.
    last_field = int(match["wins"].rpartition(",")[2])
    if _misfit(last_field, losses, match["percent"]) < _misfit(wins, losses, match["percent"]):
        wins = last_field
    return wins, draws, losses


def _misfit(wins: int, losses: int, percent: str | None) -> float:
    return abs(100 * wins / (wins + losses or 1) - float(percent or "inf"))


def _label(text: str) -> str:
    return " ".join(word for word in text.split() if word.isprintable()).strip(" ,:")
