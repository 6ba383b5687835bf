"""Writes a summary for a terminal."""

import math
from collections.abc import Iterator
from typing import TextIO

from rich.cells import cell_len

from arena.figures import p_clause
from arena.language import _
from arena.result_lines.summary import Summary
from arena.stats.elo import Comparison
from arena.stats.line import score_text
from arena.stats.unpaired import POWER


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
    result_title, interval_title = _("Result"), _("95% interval")
    gap = " " * (width + 20 - cell_len(result_title) - cell_len(interval_title))
    yield f"{'#':>{digits}}  {result_title}{gap}{interval_title}  {'LOS':>6}  " + _("Line")
    for number, (score, (result, estimate)) in enumerate(zip(scores, summary.estimates(), strict=True), start=1):
        interval = f"{estimate.low:.1f} to {estimate.high:.1f}"
        place = f"{result.line_number:>4}  {result.label}"
        yield f"{number:>{digits}}  {score:<{width}}  {interval:>18}  {estimate.los:>6.1%}  {place}"
    if paired := sum(bool(result.pairs) for result in summary.found):
        text = _("Pair counts were given for {count:,} of the results, and their intervals allow for the pairing.")
        yield text.format(count=paired)


def _comparisons_text(summary: Summary) -> Iterator[str]:
    count = len(summary.found)
    if summary.compare is None and not summary.compares:
        yield _("Add --compare to compare these {count:,} results each with each.").format(count=count)
    if not summary.compares or count < 2:
        return
    yield _("Differences, which assume the same opponent and settings:")
    for first, second, gap in summary.comparisons():
        yield f"#{first + 1} - #{second + 1}: {_difference_text(gap, first + 1, second + 1)}"
    if count > 2:
        yield _("Each p is unadjusted: between equal players, one comparison in 20 falls below 0.05.")


def _difference_text(gap: Comparison, first: int, second: int) -> str:
    difference, low, high, p_value = gap
    if math.isnan(difference):
        return _("undefined")
    size = f"{difference:.1f} ± {high - difference:.1f}" if math.isfinite(difference) else f"{low:.1f} to {high:.1f}"
    stronger = first if difference > 0 else second
    conclusion = _("#{number} is stronger") if p_value < 0.05 else _("these games cannot tell them apart")
    return f"{size} Elo, {p_clause(p_value)}: {conclusion.format(number=stronger)}"


def _games_needed_text(summary: Summary) -> Iterator[str]:
    if plans := summary.games_needed():
        text = _("Games to show a difference at p < 0.05, {power:.0%} of the time, with {draws:.1%} draws:")
        yield text.format(power=POWER, draws=plans[0].draw_rate)
    for plan in plans:
        text = _("{elo:g} Elo: {head_to_head:,} head to head, or {each:,} each against a common opponent")
        yield text.format(elo=plan.elo, head_to_head=plan.head_to_head, each=plan.each_against_baseline)
