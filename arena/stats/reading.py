"""Finds match results, such as `1012 - 67 - 1161(46.57% R-23.86)` or `56勝40敗4分`, in any text."""

import heapq
import operator
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from arena.errors import InputError
from arena.stats.result_forms import FORMS, PAIR_COUNTS, Found
from arena.stats.tally import DRAW, LOSS, WIN, Tally

MAX_RESULTS = 1_000_000
LABEL_LENGTH = 80
_PAIR_COUNTS_WITHIN = 200
_HEADING_WITHIN = 1000

# Blogs turn hyphens into dashes, and Japanese text has full-width forms of everything.
_PLAIN = str.maketrans(
    {chr(code + 0xFEE0): chr(code) for code in range(0x21, 0x7F)}
    | dict.fromkeys("‐‑‒–—―−ー", "-")
    | dict.fromkeys("\t\xa0\u2009\u202f\u3000", " ")
)
_COLOUR_CODE = re.compile(r"\x1b\[[0-9;]{0,20}m")
_VERSUS = re.compile(r" vs\.? ")
_BY_COLOUR = re.compile(r"(?:Black vs White|White vs Black| playing Black| playing White)$")
_BY_SIDE = re.compile(r"[先後]手番?[でのは時]{0,2}[:：]?$")
_NUMBER = re.compile(r"((?<![A-Za-z\d])\d+)")
_TIMESTAMP = re.compile(r"\d{4}[-/]\d\d?[-/]\d\d?|\d\d?:\d\d(?::\d\d(?:[.,]\d+)?)?")


class Result(NamedTuple):
    """One match's counts, from the first-named side."""

    wins: int
    draws: int
    losses: int
    line_number: int = 0
    label: str = ""
    """The words before the counts, led by a line above when that reads "A vs B"."""
    pairs: tuple[int, ...] = ()
    """The pairs in which the player took 0, 1, 2, 3 and 4 half points, if the text gives them."""

    def tally(self) -> Tally | None:
        """Return the games pair by pair, or None without pair counts that agree with them. Colours are unknown."""
        if not self.pairs:
            return None
        lost, behind, level, ahead, won = self.pairs
        split = self.wins - 2 * won - ahead
        if not 0 <= split <= level or self[1:3] != (behind + ahead + 2 * (level - split), 2 * lost + behind + split):
            return None
        tally = Tally()
        kinds = [(LOSS, LOSS), (LOSS, DRAW), (WIN, LOSS), (DRAW, DRAW), (WIN, DRAW), (WIN, WIN)]
        for points, count in zip(kinds, (lost, behind, split, level - split, ahead, won), strict=True):
            tally.add(points, count=count)
        return tally


@dataclass(slots=True)
class Reading:
    """The results of a text, and what else a reader should know of it."""

    results: list[Result] = field(default_factory=list)
    doubtful_lines: list[int] = field(default_factory=list)
    """Lines with three numbers joined by dashes, or rows of a table, that were not taken for a result."""
    misfit_lines: list[int] = field(default_factory=list)
    """Lines whose counts agree in no order with the score, total or pair counts beside them."""
    subtotal_lines: list[int] = field(default_factory=list)
    """The line of each result left out since others hold its games: running totals, parts by colour, a table's sum."""

    @property
    def subtotals(self) -> int:
        return len(self.subtotal_lines)


def read_results(text: str, *, subtotals: bool = False) -> Reading:
    """Return the wins, draws and losses in `text`. Figures come from the counts; a score only settles their order.

    Running totals and parts by colour are left out unless `subtotals`.

    >>> read_results("On 2017-5-6, elmo scored 1012 – 67 – 1161(46.57% R-23.86).").results[0][:3]
    (1012, 67, 1161)
    """
    reading = Reading()
    text = _COLOUR_CODE.sub("", text).replace("\r\n", "\n").replace("\r", "\n")
    plain = text.translate(_PLAIN)
    number, start, end, result_end = 1, 0, 0, 0
    for found in heapq.merge(*(form(plain) for form in FORMS), key=operator.attrgetter("start")):
        if found.start < end:
            continue
        number += plain.count("\n", start, found.start)
        label_start = max(end, found.start - LABEL_LENGTH)
        start, end = found.start, found.end
        if found.state == "doubtful":
            _note(reading.doubtful_lines, number)
            continue
        result = Result(*found.counts, number, _label(text, found, label_start, result_end))
        result_end = end
        if (pairs := PAIR_COUNTS.search(plain, end, end + _PAIR_COUNTS_WITHIN)) and _is_next(plain, end, pairs.start()):
            result = result._replace(pairs=tuple(map(int, pairs.groups())))
        if found.state == "misfit" or (result.pairs and not result.tally()):
            _note(reading.misfit_lines, number)
            result = result._replace(pairs=())
        if not subtotals and reading.results and (found.state == "sum" or _is_part_of(result, reading.results[-1])):
            reading.subtotal_lines.append(number)
        else:
            reading.results.append(result)
        if len(reading.results) > MAX_RESULTS:
            raise InputError(f"line {number}: more than {MAX_RESULTS:,} results. Split the text.")
    running = set() if subtotals else set(_running_totals(reading.results))
    reading.subtotal_lines = sorted(reading.subtotal_lines + [reading.results[place].line_number for place in running])
    reading.results = [result for place, result in enumerate(reading.results) if place not in running]
    return reading


def _note(lines: list[int], number: int) -> None:
    if lines[-1:] != [number]:
        lines.append(number)


def _is_next(text: str, end: int, start: int) -> bool:
    """Return whether pair counts at `start` belong to the result that ends at `end`: no other stands between them."""
    between = text[end:start]
    return between.count("\n") <= 2 and not any(next(form(between), None) for form in FORMS)


def _label(text: str, found: Found, start: int, result_end: int) -> str:
    label = text[start : found.start].rpartition("\n")[2] if found.name is None else found.name
    if not _VERSUS.search(label):
        # The first piece is the rest of an earlier result's line, or of one too far above.
        reach = max(result_end, found.start - _HEADING_WITHIN)
        above = text[reach : found.start].split("\n")[bool(reach) : -1][-found.heading_lines :]
        heading = next(filter(_VERSUS.search, reversed(above)), "")
        label = f"{heading[:LABEL_LENGTH]} {label}"
    return " ".join(word for word in label.split() if word.isprintable()).strip(" ,:|")


def _is_part_of(result: Result, whole: Result) -> bool:
    """Recognise the lines by colour that follow a match's result."""
    if _BY_COLOUR.search(result.label):
        return " vs " in whole.label
    by_side = _BY_SIDE.search(result.label) and not _BY_SIDE.search(whole.label)
    return bool(by_side) and all(map(operator.le, result[:3], whole[:3]))


def _running_totals(results: list[Result]) -> Iterator[int]:
    """Yield the places of all but the last line of each match that was reported as it went on.

    Such lines have one label, apart from the time and the number of games, and no count ever falls. Among many
    separate matches a few line up so by chance. So uneven steps count only if most lines that share a label do.
    """
    by_label: dict[str, list[list[int]]] = {}
    for place, result in enumerate(results):
        games = str(sum(result[:3]))
        words = _NUMBER.split(_TIMESTAMP.sub("", result.label))
        chains = by_label.setdefault("".join(word for word in words if word != games), [])
        if chains and all(map(operator.ge, result[:3], results[chains[-1][-1]][:3])):
            chains[-1].append(place)
        else:
            chains.append([place])
    growing, sharing = [], 0
    for label, chains in by_label.items():
        sharing += sum(map(len, chains)) if len(chains) > 1 or len(chains[0]) > 1 else 0
        # The less a label says, the more lines it takes to show that they are of one match.
        fewest = 2 if _VERSUS.search(label) else 3 if label else 5
        for chain in chains:
            if len(sizes := list(dict.fromkeys(sum(results[place][:3]) for place in chain))) >= fewest:
                growing.append((chain, sizes[1:3] == [2 * sizes[0], 3 * sizes[0]]))
    is_log = 2 * sum(len(chain) for chain, _ in growing) > sharing
    for chain, even in growing:
        if even or is_log:
            yield from chain[:-1]
