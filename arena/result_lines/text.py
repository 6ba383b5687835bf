"""Writes a summary for a terminal."""

import math
from collections.abc import Iterator
from typing import TextIO

from arena.figures import p_clause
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
    yield f"{'#':>{digits}}  {'Result':<{width}}  {'95% interval':>18}  {'LOS':>6}  Line"
    for number, (score, (result, estimate)) in enumerate(zip(scores, summary.estimates(), strict=True), start=1):
        interval = f"{estimate.low:.1f} to {estimate.high:.1f}"
        place = f"{result.line_number:>4}  {result.label}"
        yield f"{number:>{digits}}  {score:<{width}}  {interval:>18}  {estimate.los:>6.1%}  {place}"


def _comparisons_text(summary: Summary) -> Iterator[str]:
    count = len(summary.found)
    if summary.compare is None and not summary.compares:
        yield f"Add --compare to compare these {count:,} results each with each."
    if not summary.compares or count < 2:
        return
    yield "Differences, which assume the same opponent and settings:"
    for first, second, gap in summary.comparisons():
        yield f"#{first + 1} - #{second + 1}: {_difference_text(gap, first + 1, second + 1)}"
    if count > 2:
        yield "Each p is unadjusted: between equal players, one comparison in 20 falls below 0.05."


def _difference_text(gap: Comparison, first: int, second: int) -> str:
    difference, low, high, p_value = gap
    if math.isnan(difference):
        return "undefined"
    size = f"{difference:.1f} ± {high - difference:.1f}" if math.isfinite(difference) else f"{low:.1f} to {high:.1f}"
    stronger = first if difference > 0 else second
    conclusion = f"#{stronger} is stronger" if p_value < 0.05 else "these games cannot tell them apart"
    return f"{size} Elo, {p_clause(p_value)}: {conclusion}"


def _games_needed_text(summary: Summary) -> Iterator[str]:
    if plans := summary.games_needed():
        draws = plans[0].draw_rate
        yield f"Games to show a difference at p < 0.05, {POWER:.0%} of the time, with {draws:.1%} draws:"
    for plan in plans:
        yield (
            f"{plan.elo:g} Elo: {plan.head_to_head:,} head to head,"
            f" or {plan.each_against_baseline:,} each against a common opponent"
        )
