"""The few lines that end `arena run`."""

from collections.abc import Iterator
from pathlib import Path

from arena.language import _
from arena.modes.margin import margin
from arena.report.answer import Conclusion, answers, conclusions
from arena.report.cautions import cautions
from arena.report.plain import printable, wrapped
from arena.report.publishing import from_here
from arena.report.runs import Runs

COLUMNS = 80
MOST_CAUTIONS = 4
MOST_LINES = 3


def summary(results: Runs) -> str:
    """Return the answer, the lines to quote and the cautions. A path or a line stays whole, for copying."""
    lines: list[str] = []
    for run in results.runs:
        for conclusion in conclusions(run):
            lines += _of_one_time(conclusion, results.prefix(run))
        if not conclusions(run):
            lines += wrapped(results.prefix(run) + answers(run)[0][0], COLUMNS)
        told = cautions(run)
        if len(told) > MOST_CAUTIONS:
            more = _("The report has {count:,} more cautions.").format(count=len(told) - MOST_CAUTIONS + 1)
            told[MOST_CAUTIONS - 1 :] = [more]
        for caution in told:
            first, *rest = wrapped(caution.splitlines()[0], COLUMNS - 2)
            lines += [f"! {first}", *(f"  {line}" for line in rest)]
        if (page := run.folder / "report.html").exists():
            lines.append(_("Report: {path}").format(path=from_here(page)))
    return printable("\n".join(lines))


def _of_one_time(conclusion: Conclusion, prefix: str) -> Iterator[str]:
    sentences = conclusion.sentences()
    kept = [prefix + sentences[0], *conclusion.unavailable[:1], *conclusion.pinned(), *conclusion.doubts()]
    if conclusion.standings.verdict:
        kept += conclusion.of_the_mode[1:2]
        if conclusion.quoted and (lead := margin(conclusion.total(conclusion.quoted))) not in "".join(kept):
            kept.append(_("{player} scores {margin}.").format(player=conclusion.pick, margin=lead))
    for sentence in [*kept, *conclusion.other_figure(), *conclusion.unavailable[1:]]:
        yield from wrapped(sentence, COLUMNS)
    if conclusion.best and not conclusion.unavailable and (path := conclusion.path(conclusion.best)):
        yield _("{player} is at {path}").format(player=conclusion.best, path=from_here(Path(path)))
    pairings = conclusion.run.pairings.loc[conclusion.quoted[:MOST_LINES]]
    for player, opponent, line in pairings[["player", "opponent", "line"]].to_numpy():
        yield from (f"{player} vs {opponent}", line)
