"""Everyone's score against everyone."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

from arena.report.document import Block, Heading, Note, Table
from arena.report.run import Run

if TYPE_CHECKING:
    from arena.report.results import Results

MOST_PLAYERS = 16


def crosstables(results: "Results") -> Iterator[Block]:
    played = [(run, series) for run in results.runs for series in run.series.index if run.meetings[series]]
    for run, series in played:
        place = [run.name] * (len(results.runs) > 1) + [run.series.at[series, "time"]] * (len(played) > 1)
        yield Heading(", ".join(["Crosstable", *place]))
        yield from _crosstable(run, series)


def _crosstable(run: Run, series: int) -> Iterator[Block]:
    rated = run.ratings[(run.ratings["series"] == series) & (run.ratings["games"] > 0)]
    ranked = rated.sort_values("elo", ascending=False, kind="stable")["player"].tolist()
    baseline, met = run.baseline(series), run.meetings[series]
    others = [name for name in ranked if name != baseline][: MOST_PLAYERS - 1]
    names = [name for name in ranked if name == baseline or name in others]
    rows, shades = [], []
    for place, name in enumerate(names, 1):
        tallies = [met.get((name, other)) or (met.get((other, name)) and met[other, name].flipped()) for other in names]
        rows.append([str(place), name, *(f"{tally.wins}-{tally.losses}" if tally else "" for tally in tallies)])
        shades.append([0, 0, *((tally.wins - tally.losses) / tally.games if tally else 0 for tally in tallies)])
    yield Table(["#", "Player", *map(str, range(1, len(names) + 1))], [True, False, *[True] * len(names)], rows, shades)
    some = f" Of {len(ranked):,} players, these are the baseline and the highest rated." * (len(names) < len(ranked))
    yield Note(f"Wins and losses of the row against the column.{some}")
