"""The forms in which tools and people write a match's wins, draws and losses.

Each function finds one form in text whose full-width characters and dashes have been made plain. Every repeat in a
pattern is bounded, so that the time is linear whatever the text.
"""

import csv
import math
import re
from collections.abc import Iterator
from typing import Literal, NamedTuple

from arena.stats.elo import elo_of

Counts = tuple[int, int, int]
"""Wins, draws and losses."""


class Found(NamedTuple):
    """Counts, and where they stand in the text."""

    start: int
    end: int
    counts: Counts
    state: Literal["sure", "misfit", "doubtful", "sum"] = "sure"
    """A misfit disagrees with the score beside it, doubtful numbers may be no result, and a sum ends a table."""
    name: str | None = None
    """Whose result it is, if the form says so."""
    heading_lines: int = 1
    """How far above it a line may name the players."""


_GAP = r" {0,20}+"
_DASH = rf"{_GAP}(?:-|&#8211;|&ndash;){_GAP}"
_COUNT = r"(?:(?<![A-Za-z])[1-9]\d{0,2}(?:,\d{3}){1,2}|[1-9]\d{0,8}|0)(?!\d)"
_WORDS = {
    "wins": r"wins?|won|w|勝ち数|勝利|勝数|勝ち|勝",
    "losses": r"loss(?:es)?|loses?|lost|l|負け数|敗北|敗数|負け|敗|負",
    "draws": r"draws?|drawn|d|引き?分け?数?|分け|引|分",
    "repetitions": r"千日手",
    "impasses": r"持将棋",
    "games": r"games|total|n|対局数|局|戦",
}
_WORD = "|".join(f"(?P<{kind}>{words})" for kind, words in _WORDS.items())
_INITIALS = f"[{''.join({word[0] for words in _WORDS.values() for word in words.split('|')})}]"
"""A pattern that looks for one of these first passes over prose several times as fast."""
_KIND = re.compile(_WORD, re.IGNORECASE)


def _kind(word: str) -> str | None:
    return match.lastgroup if (match := _KIND.fullmatch(word)) else None


def _number(text: str) -> int:
    return int(text.replace(",", ""))


_TRIPLE = re.compile(
    rf"(?=\d)(?<!\d)(?P<wins>{_COUNT}){_DASH}(?P<second>{_COUNT}){_DASH}(?P<third>{_COUNT})(?!{_DASH}\d)"
    rf"(?:{_GAP}[\[(](?P<ratio>[01]\.\d{{2,6}})[\])]"
    rf"|{_GAP}(?P<open>[\[(])?[,=]?{_GAP}(?:勝率|(?i:score|win ?rate))?:?{_GAP}"
    r"(?P<percent>\d{1,3}(?:\.\d{1,20})?) ?%"
    rf"(?(open),?{_GAP}(?:[\])]|R{_GAP}(?P<rating>[-+]? ?\d{{1,4}}(?:\.\d{{1,20}})?|-?∞|)[^()\n]{{0,60}}+\)?)))?",
    re.ASCII,
)
_SETTINGS = re.compile(r"[Tt]\d{1,4} ?, ?[A-Za-z]\d[\w./]{0,60} ?, *$", re.ASCII)
_BETWEEN_COUNTS = re.compile(r"(?:[\s,;|]|vs\.?|and)*+")
_YEAR, _MONTH, _DAY = r"(?:19|20)?\d\d", r"(?:1[0-2]|[1-9])", r"(?:3[01]|[12]\d|[1-9])"
_DATE_OR_PHONE = re.compile(
    rf"{_YEAR}-{_MONTH}-{_DAY}|(?:{_DAY}-{_MONTH}|{_MONTH}-{_DAY})-{_YEAR}|\d{{3}}-\d{{3}}-\d{{4}}"
    rf"|20\d\d - {_MONTH} - {_DAY}"
)


def dashed(text: str) -> Iterator[Found]:
    """Find `1012 - 67 - 1161(46.57% R-23.86)`, whose draws stand in the middle unless the score puts them last."""
    line_end, only_counts = -1, False
    for match in _TRIPLE.finditer(text):
        start = match.start()
        if start > line_end:
            line_end = end if (end := text.find("\n", start)) >= 0 else len(text)
            line = text[text.rfind("\n", 0, start) + 1 : line_end]
            only_counts = match["rating"] is None and bool(_BETWEEN_COUNTS.fullmatch(_TRIPLE.sub("", line)))
        second, third = _number(match["second"]), _number(match["third"])
        # In `100,207 - 3 - 190(52.1%)` the comma may end a field or mark thousands. Only the score can tell.
        wins = dict.fromkeys([_number(match["wins"]), int(match["wins"].rpartition(",")[2])])
        orders = [counts for first in wins for counts in ((first, second, third), (first, third, second))]
        fitting = _fitting(match, orders)
        if match["rating"] is not None or _SETTINGS.search(text, max(0, start - 80), start):
            taken = True
        elif _DATE_OR_PHONE.fullmatch(text, start, match.end("third")):
            taken = bool(fitting) and "." in (match["ratio"] or match["percent"])
        else:
            taken = bool(only_counts or fitting or match["open"] or match["ratio"])
        misfit = not fitting and any(orders[0]) and bool(match["percent"] or match["ratio"])
        yield Found(
            start, match.end(), fitting or orders[0], "doubtful" if not taken else "misfit" if misfit else "sure"
        )


def _fitting(match: re.Match[str], orders: list[Counts]) -> Counts | None:
    """Return the order of the counts that gives the R or the score printed beside them."""
    if rating := (match["rating"] or "").replace(" ", "").replace("∞", "inf"):
        for wins, draws, losses in orders:
            if _rounds_to(elo_of(wins, losses), rating):
                return wins, draws, losses
    if not (score := match["ratio"] or match["percent"]):
        return None
    scale = 1 if match["ratio"] else 100
    # YaneuraOu's script leaves draws out of its rate. cutechess and cshogi.cli count them as half, and put them last.
    usual = [(counts, place % 2 / 2) for place, counts in enumerate(orders)]
    if match["ratio"] or match.string[max(0, match.start() - 2) : match.start()] == ": ":
        usual.sort(key=lambda order: -order[1])
    for (wins, draws, losses), worth in usual + [(counts, 0.5 - worth) for counts, worth in usual]:
        if _rounds_to(scale * (wins + worth * draws) / (wins + 2 * worth * draws + losses or 1), score):
            return wins, draws, losses
    return None


def _rounds_to(value: float, printed: str) -> bool:
    """Allow for rounding, and for digits that were cut off."""
    unit, shown = 10.0 ** -min(len(printed.partition(".")[2]), 9), float(printed)
    return value == shown or abs(value - shown) < 0.51 * unit or 0 <= math.copysign(1, shown) * (value - shown) < unit


_LETTER = r"(?:wins?|loss(?:es)?|draws?|[wld]|勝ち?|敗|負け?|引き?分け?|引|分)"
_ORDER = rf"(?<![a-z])({_LETTER}) ?[-/,:]? ?({_LETTER}) ?[-/,:]? ?({_LETTER})(?![a-z])"
_ANY_TRIPLE = r"(?<!\d)(\d{1,9}) ?[-/,:] ?(\d{1,9}) ?[-/,:] ?(\d{1,9})(?!\d)"
_ORDERED = re.compile(
    rf"(?=[\dwld勝敗負引分])(?:{_ORDER}[ :=|()\[\]]{{0,6}}{_ANY_TRIPLE}|{_ANY_TRIPLE} ?\({_ORDER}\))", re.IGNORECASE
)
_SIGNED = re.compile(
    r"\+(?<![\w+]\+)(\d{1,9})[ ,/]{0,3}([-=])(\d{1,9})[ ,/]{0,3}(?!\2)[-=](\d{1,9})(?![\d.])", re.ASCII
)


def ordered(text: str) -> Iterator[Found]:
    """Find counts that name their order, as in `W/L/D: 56/40/4`."""
    for match in _ORDERED.finditer(text):
        parts = sorted(filter(None, match.groups()), key=str.isdecimal)
        counts = dict(zip(map(_kind, parts[:3]), map(int, parts[3:]), strict=True))
        if len(counts) == 3:
            yield Found(*match.span(), (counts["wins"], counts["draws"], counts["losses"]))


def signed(text: str) -> Iterator[Found]:
    """Find `+56 -40 =4`."""
    for match in _SIGNED.finditer(text):
        wins, second, third = map(int, match.group(1, 3, 4))
        yield Found(*match.span(), (wins, second, third) if match[2] == "=" else (wins, third, second))


_SHARE = r"(?: ?\(\d{1,3}(?:\.\d{1,9})? ?%\))?"
_WORD_FIRST = re.compile(
    rf"(?={_INITIALS})(?<![a-z手言])(?:{_WORD})\"?{_GAP}[:=|]?{_GAP}(?P<count>{_COUNT})(?!\.\d| ?%){_SHARE}",
    re.IGNORECASE,
)
# 分 also means minutes, as in 10分切れ負け.
_COUNT_FIRST = re.compile(
    rf"(?=\d)(?<![\d.])(?P<count>{_COUNT})(?P<space> (?![wldn]\b))?(?:{_WORD})(?![a-z切間率]){_SHARE}", re.IGNORECASE
)
_SEPARATOR = re.compile(r"(?:[ ,、・/|;:()\"*中で局-]|and){0,24}")
_LATE_DRAWS = re.compile(rf"{_SEPARATOR.pattern}(?:引き?分け?|千日手|持将棋)[ :]{{0,2}}(\d{{1,9}})局?")
_NEXT_COUNT = re.compile(r"([:=]? ?)\d{1,9}+(?![.%])")


def word_first(text: str) -> Iterator[Found]:
    """Find `Wins: 56, Losses: 40, Draws: 4` and `W: 56 L: 40 D: 4`, in any order and also on lines of their own."""
    for items in _groups(_WORD_FIRST, text, newlines=1):
        if "wins" in items and "losses" in items:
            yield _named(items)


def count_first(text: str) -> Iterator[Found]:
    """Find `56勝40敗4分` and `56 wins, 40 losses and 4 draws`."""
    for items in _groups(_COUNT_FIRST, text, newlines=0):
        if "wins" not in items or "losses" not in items:
            continue
        found = _named(items)
        # In `epoch 10 wins 56 losses 40`, each word belongs to the number after it.
        if (after := _NEXT_COUNT.match(text, found.end)) and (items["wins"]["space"] or after[1] != " "):
            continue
        while "draws" not in items and (late := _LATE_DRAWS.match(text, found.end)):
            wins, draws, losses = found.counts
            draws = (0 if found.end == max(item.end() for item in items.values()) else draws) + int(late[1])
            found = found._replace(end=late.end(), counts=(wins, draws, losses))
            if "引" in late[0]:
                break
        yield found


def _groups(pattern: re.Pattern[str], text: str, *, newlines: int) -> Iterator[dict[str, re.Match[str]]]:
    """Yield each run of neighbouring items in which no kind comes twice."""
    items: dict[str, re.Match[str]] = {}
    end = 0
    for match in pattern.finditer(text):
        kind = next(kind for kind in _WORDS if match[kind])
        gap = text[end : match.start()].replace("\n", "", newlines)
        # A count before the wins that is not the total may be anything, such as a time in minutes.
        stray = kind == "wins" and not newlines and items.keys() - {"games"} == {"draws"}
        if kind in items or stray or not _SEPARATOR.fullmatch(gap):
            yield items
            items = {}
        items[kind], end = match, match.end()
    yield items


def _named(items: dict[str, re.Match[str]]) -> Found:
    counts = {kind: _number(match["count"]) for kind, match in items.items()}
    wins, losses = counts["wins"], counts["losses"]
    unnamed = max(0, counts.get("games", 0) - wins - losses)
    draws = counts.get("draws", counts.get("repetitions", 0) + counts.get("impasses", 0) or unnamed)
    fits = counts.get("games", wins + draws + losses) == wins + draws + losses
    first, *_, last = items.values()
    return Found(first.start(), last.end(), (wins, draws, losses), "sure" if fits else "misfit", heading_lines=4)


_ENGINE_WINS = r"(?<![手言])勝ち ?(\d{1,9}) ?\("
_COLISEUM = re.compile(
    r"対局数 ?(\d{1,9}) 先手勝ち[^\n]{0,80}?引き分け ?(\d{1,9})"
    rf"(.{{0,400}}?){_ENGINE_WINS}.{{0,800}}?{_ENGINE_WINS}",
    re.DOTALL,
)
_COMMA_LINES = re.compile(r"(?:\s*+\d{1,9},(?!\d{3},\d{3}\b)\d{1,9},\d{1,9}(?!\S))++\s*+")


def coliseum(text: str) -> Iterator[Found]:
    """Find TanukiColiseum's blocks, or its last lines (`56,4,40`) when the text holds nothing else."""
    for match in _COLISEUM.finditer(text):
        games, draws, wins, losses = map(int, match.group(1, 2, 4, 5))
        state: Literal["sure", "misfit"] = "sure" if wins + draws + losses == games else "misfit"
        yield Found(*match.span(), (wins, draws, losses), state, match[3])
    if _COMMA_LINES.fullmatch(text):
        for match in re.finditer(r"(\d+),(\d+),(\d+)", text):
            yield Found(*match.span(), (int(match[1]), int(match[2]), int(match[3])))


_HEADER = re.compile(
    rf"^(?=(?:.{{0,500}}[ |,;\"])?(?:{_WORDS['losses']})(?![^\s|,;\"])).{{1,1000}}$", re.IGNORECASE | re.MULTILINE
)
_ROW = re.compile(r"\n(.{1,1000})$", re.MULTILINE)
_RULE = re.compile(r"[-=:|+,; ]+")


def table(text: str) -> Iterator[Found]:
    """Find the rows of a table with columns for wins and losses: CSV, Markdown, or aligned as Ordo's."""
    end = 0
    for header in _HEADER.finditer(text):
        delimiter = next((mark for mark in "|;," if mark in header[0]), None)
        names = _cells(header[0], delimiter)
        # Counted from the right, since a player's name may hold spaces.
        columns = {_kind(name): place - len(names) for place, name in enumerate(names)}
        if header.start() < end or "wins" not in columns or "losses" not in columns or any(map(str.isdecimal, names)):
            continue
        places = [columns.get(kind) for kind in ("wins", "draws", "losses")]
        end, rows, sums = header.end(), 0, (0, 0, 0)
        while row := _ROW.match(text, end):
            cells = _cells(row[1], delimiter)
            counts = ["0" if place is None else cells[place] for place in places] if len(cells) >= len(names) else [""]
            if all(re.fullmatch(rf"{_COUNT}(?:\.0+)?", count) for count in counts):
                wins, draws, losses = (_number(count.partition(".")[0]) for count in counts)
                name = " ".join(cell for cell in cells if re.search(r"[^\W\d]", cell))
                is_sum = rows > 1 and (wins, draws, losses) == sums
                yield Found(*row.span(1), (wins, draws, losses), "sum" if is_sum else "sure", name)
                rows, sums = rows + 1, (sums[0] + wins, sums[1] + draws, sums[2] + losses)
            elif not _RULE.fullmatch(row[1]):
                if not delimiter or delimiter not in row[1] or cells == names:
                    break
                yield Found(*row.span(1), (0, 0, 0), "doubtful")
            end = row.end()


def _cells(line: str, delimiter: str | None) -> list[str]:
    return [cell.strip(" *") for cell in next(csv.reader([line], delimiter=delimiter))] if delimiter else line.split()


FORMS = (table, coliseum, ordered, signed, count_first, word_first, dashed)
"""Of two that start at the same place, the earlier form counts."""

PAIR_COUNTS = re.compile(
    r"p(?:tnml(?:\(0-2\))?|enta(?:nomial)?)[ :=|\[(]{1,12}" + r"[ ,]{1,12}".join([r"(\d{1,9})"] * 5), re.IGNORECASE
)
"""The pairs in which the player took 0 to 4 half points, as fishtest, fastchess and OpenBench print them."""
