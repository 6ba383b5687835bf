"""Everyone's score against everyone."""

from collections.abc import Iterator

from arena.language import _
from arena.report.document import Block, Heading, Note, Table
from arena.report.runs import Runs
from arena.report.standings import Standings

MOST_PLAYERS = 16


def crosstables(results: Runs) -> Iterator[Block]:
    """Yield a table for each series, but none that would only repeat a table of results."""
    played = [(run, standings) for run in results.runs for standings in run.standings.values() if standings.meetings]
    for run, standings in played:
        among_themselves = any(set(sides).isdisjoint(standings.opponents) for sides in standings.meetings)
        if among_themselves and not standings.mode.adaptive:
            time = [standings.time] * (len(played) > 1)
            yield Heading(results.prefix(run) + _(", ").join([_("Crosstable"), *time]))
            yield from _crosstable(standings)


def _crosstable(standings: Standings) -> Iterator[Block]:
    baseline, met = standings.baseline, standings.meetings
    played = {name for sides in met for name in sides}
    ranked = [
        name for name in dict.fromkeys([*standings.strengths["player"], *standings.fit.players]) if name in played
    ]
    others = [name for name in ranked if name != baseline][: MOST_PLAYERS - 1]
    names = [name for name in ranked if name == baseline or name in others]
    rows, shades = [], []
    for place, name in enumerate(names, 1):
        tallies = [met.get((name, other)) or (met.get((other, name)) and met[other, name].flipped()) for other in names]
        rows.append([str(place), name, *(f"{tally.wins}-{tally.losses}" if tally else "" for tally in tallies)])
        shades.append([0, 0, *((tally.wins - tally.losses) / tally.games if tally else 0 for tally in tallies)])
    headers = ["#", _("Player"), *map(str, range(1, len(names) + 1))]
    yield Table(headers, [True, False, *[True] * len(names)], rows, shades)
    yield Note(_("Wins and losses of the row against the column."))
    if len(names) < len(ranked):
        yield Note(_("Of {count:,} players, these are the baseline and the highest rated.").format(count=len(ranked)))
