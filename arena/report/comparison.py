"""The gap between two players, or between the peaks of two training runs."""

import math
from collections.abc import Iterator

import pandas as pd

from arena import figures
from arena.errors import InputError, suggest
from arena.language import _
from arena.report.answer import SIGNIFICANCE, paragraph
from arena.report.runs import Runs
from arena.report.standings import Meetings, Standings
from arena.stats.elo import Comparison
from arena.stats.ratings import fit_ratings

_COLUMNS = ["run", "time", "first", "second", "elo_difference", "elo_low", "elo_high", "p_value", "sentence"]


def comparison_frame(results: Runs, first: str, second: str) -> pd.DataFrame:
    """Return `first` minus `second` at each limit that both have played at. Either may name a training run."""
    known = [*results.ratings["player"], *filter(None, results.ratings["family"].unique())]
    for name in (first, second):
        if name not in known:
            raise InputError(f"There is no player or training run {name!r} to compare. {suggest(name, known)}")
    rows = [
        (run.name, time, first, second, *gap, sentence)
        for run in results.runs
        for series, standings in run.standings.items()
        for time, meetings in {standings.time: standings.meetings, **run.short_meetings(series)}.items()
        for gap, sentence in _compared(standings, time, meetings, first, second)
    ]
    if not rows:
        raise InputError(
            f"{first!r} and {second!r} have no games in one run under the same settings. Enter both in one match."
        )
    return pd.DataFrame(rows, columns=_COLUMNS)


def _compared(
    standings: Standings, time: str, meetings: Meetings, first: str, second: str
) -> Iterator[tuple[Comparison, str]]:
    played = {name for sides in meetings for name in sides}
    one, other = _members(standings, played, first), _members(standings, played, second)
    if not (one and other):
        return
    remarks = [_("These are the short games of a peak search.")] * (time != standings.time)
    if one == [first] and other == [second]:
        fit = standings.fit if time == standings.time else fit_ratings(meetings, first)
        gap = fit.compare(first, second)
        yield gap, paragraph([_sentence(time, first, second, gap), *remarks])
        return
    if set(one) & set(other):
        raise InputError(f"{first!r} and {second!r} share a snapshot. Name two players, or two training runs.")
    from arena.stats.curve import compare_peaks

    found = compare_peaks(one, other, meetings)
    gap = Comparison(*found[:4])
    peaks = [
        name if members == [name] else _("the peak of {name} (near {player})").format(name=name, player=peak)
        for name, members, peak in ((first, one, found.first_peak), (second, other, found.second_peak))
    ]
    remarks.append(_("This allows for the luck of picking the best of many."))
    yield gap, paragraph([_sentence(time, peaks[0], peaks[1], gap), *remarks])


def _members(standings: Standings, played: set[str], name: str) -> list[str]:
    """Return the player of this name, or else the snapshots of this training run, as far as they have played."""
    if name in played:
        return [name]
    rows = standings.roster[(standings.roster["family"] == name) & ~standings.roster["superseded"]]
    return [player for player in rows.sort_values("step", kind="stable")["player"] if player in played]


def _sentence(time: str, first: str, second: str, gap: Comparison) -> str:
    if math.isnan(gap.difference):
        text = _("At {time}, no decisive games link {first} and {second}, so they cannot be compared.")
        return text.format(time=time, first=first, second=second)
    finding = _("these games cannot tell them apart")
    if gap.p_value < SIGNIFICANCE:
        finding = _("{player} is stronger").format(player=first if gap.difference > 0 else second)
    return _("At {time}, {first} minus {second} is {elo} Elo (95% interval {interval}, {p}): {finding}.").format(
        time=time,
        first=first,
        second=second,
        elo=figures.elo(gap.difference),
        interval=figures.interval(gap.low, gap.high),
        p=figures.p_clause(gap.p_value),
        finding=finding,
    )
