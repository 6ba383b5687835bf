"""What `arena stats` does: reads result lines, adds intervals and comparisons, and writes them out."""

import csv
import json
import math
import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import nullcontext
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TextIO

from arena.errors import InputError
from arena.stats.elo import estimate_from_counts
from arena.stats.line import score_text
from arena.stats.reading import Result, read_results
from arena.stats.unpaired import POWER, compare_all, games_needed

HANDFUL = 10
"""Up to this many results are compared without being asked."""
MAX_COMPARED = 3000
MAX_BYTES = 256 * 2**20
EXAMPLE = "1012 - 67 - 1161(46.57% R-23.86)"
COMPARISON_KEYS = ("first", "second", "elo_difference", "difference_low", "difference_high", "p_value")

Row = dict[str, Any]


@dataclass(frozen=True)
class Summary:
    """Results and what to say of them. Each table is made as it is read, as rows with the JSON output's keys."""

    found: Sequence[Result]
    compare: bool | None = None
    """None compares a handful of results, and no more."""
    games_for: Sequence[float] = ()

    def __post_init__(self) -> None:
        if self.compare and len(self.found) > MAX_COMPARED:
            raise InputError(
                f"There are {len(self.found):,} results, and at most {MAX_COMPARED:,} can be compared each with each."
                " Pass only the lines of interest."
            )
        self.games_needed()  # refuses an impossible difference before any output

    @property
    def compares(self) -> bool:
        return len(self.found) <= HANDFUL if self.compare is None else self.compare

    def results(self) -> Iterator[Row]:
        for result in self.found:
            elo, low, high, los = estimate_from_counts(result.wins, result.losses)
            yield {**result._asdict(), "elo": elo, "elo_low": low, "elo_high": high, "los": los}

    def comparisons(self) -> Iterator[Row]:
        for first, second, gap in compare_all(self.found if self.compares else ()):
            yield dict(zip(COMPARISON_KEYS, (first, second, *gap), strict=True))

    def games_needed(self) -> list[Row]:
        """Plan with the draw rate of the results read, unless they hold no decisive game."""
        draws = sum(result.draws for result in self.found)
        decisive = sum(result.wins + result.losses for result in self.found)
        draw_rate = draws / (draws + decisive) if decisive else 0.0
        return [games_needed(elo, draw_rate)._asdict() for elo in self.games_for]


def read_file(path: Path | None, encoding: str, *, required: bool = True) -> tuple[list[Result], list[str]]:
    """Return the results in a file, or in standard input for None, and warnings about what was passed over.

    Unless results are `required`, a terminal is not read and a text may hold none.
    """
    if not (path or required) and sys.stdin.isatty():
        return [], []
    name = path or "standard input"
    text = _read_text(path, encoding)
    try:
        reading = read_results(text)
    except InputError as error:
        raise InputError(f"{name}, {error}") from None
    warnings = []
    if "\ufffd" in text or "\0" in text:
        warnings.append(
            f"{name} is not all {encoding}, so labels and full-width results may be lost."
            " Pass --encoding cp932 for Shift_JIS, or --encoding utf-16 for a file from PowerShell."
        )
    if lines := reading.doubtful_lines:
        where = ", ".join(map(str, lines[:5])) + (f" and {len(lines) - 5:,} more" if len(lines) > 5 else "")
        warnings.append(
            f"{name}, line {where}: three numbers were passed over, as they may be a date or a code."
            " To count them, put them on a line of their own as `W - D - L`."
        )
    if required and not reading.results:
        raise InputError("\n".join([f"{name} holds no result such as `{EXAMPLE}`.", *warnings]))
    return reading.results, warnings


def _read_text(path: Path | None, encoding: str) -> str:
    name = path or "standard input"
    try:
        with path.open("rb") if path else nullcontext(sys.stdin.buffer) as stream:
            data = stream.read(MAX_BYTES + 1)
        if len(data) > MAX_BYTES:
            raise InputError(f"{name} is larger than {MAX_BYTES >> 20} MB. Pass only its result lines.")
        return data.decode(encoding, errors="replace").replace("\ufeff", "")
    except OSError as error:
        raise InputError(f"{name}: {error.strerror}. Give a text file, or - for standard input.") from None
    except (LookupError, UnicodeError):
        raise InputError(f"There is no text encoding {encoding!r}. Try utf-8, cp932 or utf-16.") from None


def write_json(summary: Summary, out: TextIO) -> None:
    """Write strict JSON, a row to a line, without holding the comparisons in memory."""
    tables: dict[str, Iterable[Row]] = {
        "results": summary.results(),
        "comparisons": summary.comparisons(),
        "games_needed": summary.games_needed(),
    }
    for index, (name, rows) in enumerate(tables.items()):
        out.write(f'{"," if index else "{"}\n"{name}": [')
        for number, row in enumerate(rows):
            out.write(f"{',' if number else ''}\n  {json.dumps(_finite(row))}")
        out.write("\n]")
    out.write("\n}\n")


def write_csv(summary: Summary, out: TextIO) -> None:
    """Write one table: the comparisons or the games needed when asked for, and otherwise the results."""
    if summary.compare and summary.games_for:
        raise InputError("A CSV file holds one table. Give --compare or --games-for, or use --format json for both.")
    rows = summary.comparisons() if summary.compare else summary.games_needed() or map(_inert, summary.results())
    writer = csv.writer(out, lineterminator="\n")
    for number, row in enumerate(rows):
        if not number:
            writer.writerow(row)
        writer.writerow(_finite(row).values())


def write_text(summary: Summary, out: TextIO) -> None:
    sections = [_results_text(summary), _comparisons_text(summary), _games_needed_text(summary)]
    gap = ""
    for section in sections:
        if heading := next(section, None):
            out.write(f"{gap}{heading}\n")
            out.writelines(f"{line.rstrip()}\n" for line in section)
            gap = "\n"


def _results_text(summary: Summary) -> Iterator[str]:
    scores = [score_text(result.wins, result.draws, result.losses) for result in summary.found]
    if not scores:
        return
    width, digits = max(map(len, scores)), len(str(len(scores)))
    yield f"{'#':>{digits}}  {'Result':<{width}}  {'95% interval':>18}  {'LOS':>6}  Line"
    for number, (score, row) in enumerate(zip(scores, summary.results(), strict=True), start=1):
        interval = f"{row['elo_low']:.1f} to {row['elo_high']:.1f}"
        place = f"{row['line_number']:>4}  {row['label']}"
        yield f"{number:>{digits}}  {score:<{width}}  {interval:>18}  {row['los']:>6.1%}  {place}"


def _comparisons_text(summary: Summary) -> Iterator[str]:
    count = len(summary.found)
    if summary.compare is None and not summary.compares:
        yield f"Add --compare to compare these {count:,} results each with each."
    if not summary.compares or count < 2:
        return
    yield "Differences, which assume the same opponent and settings:"
    for row in summary.comparisons():
        yield f"#{row['first'] + 1} - #{row['second'] + 1}: {_difference_text(row)}"
    if count > 2:
        yield "Each p is unadjusted: between equal players, one comparison in 20 falls below 0.05."


def _difference_text(row: Row) -> str:
    difference, low, high, p_value = (row[key] for key in COMPARISON_KEYS[2:])
    if math.isnan(difference):
        return "undefined"
    size = f"{difference:.1f} ± {high - difference:.1f}" if math.isfinite(difference) else f"{low:.1f} to {high:.1f}"
    chance = "p < 0.001" if p_value < 0.001 else f"p = {p_value:.{3 if p_value < 0.1 else 2}f}"
    stronger = row["first" if difference > 0 else "second"] + 1
    conclusion = f"#{stronger} is stronger" if p_value < 0.05 else "these games cannot tell them apart"
    return f"{size} Elo, {chance}: {conclusion}"


def _games_needed_text(summary: Summary) -> Iterator[str]:
    if plans := summary.games_needed():
        draws = plans[0]["draw_rate"]
        yield f"Games to show a difference at p < 0.05, {POWER:.0%} of the time, with {draws:.1%} draws:"
    for plan in plans:
        yield (
            f"{plan['elo']:g} Elo: {plan['head_to_head']:,} head to head,"
            f" or {plan['each_against_baseline']:,} each against a common opponent"
        )


def _finite(row: Row) -> Row:
    return {key: None if isinstance(value, float) and not math.isfinite(value) else value for key, value in row.items()}


def _inert(result: Row) -> Row:
    """Keep a spreadsheet from running a label as a formula."""
    label = result["label"]
    return {**result, "label": f"'{label}"} if label.startswith(("=", "+", "-", "@")) else result
