"""Shows a run as it goes: a live table in a terminal, and plain lines in a pipe."""

import heapq
import math
import sys
from collections.abc import Iterator, Sequence
from time import monotonic
from typing import Self

from arena.figures import duration
from arena.runner.match import Stage
from arena.runner.notices import Notices
from arena.schedule.peak import PeakSearch
from arena.schedule.sprt import Sprt
from arena.stats.elo import estimate

_PIPED_ROWS = 20
_FIRST_LINES_S, _LATER_LINES_S = 5, 60


class Progress:
    def __init__(self, stages: Sequence[Stage], notices: Notices) -> None:
        self._stages = stages
        self._notices = notices
        self._began = monotonic()
        self._next_line = self._began + _FIRST_LINES_S
        self._summary = ""
        self._live = None
        if sys.stderr.isatty() and not notices.quiet:
            from rich.console import Console
            from rich.live import Live

            self._live = Live(console=Console(stderr=True), auto_refresh=False, transient=True, redirect_stdout=False)

    def __enter__(self) -> Self:
        if self._live:
            self._live.start()
        return self

    def __exit__(self, *_: object) -> None:
        if self._live:
            self._live.stop()
        if self._summary:
            self._notices.say(self._summary)

    def show(self, *, played: int, left: int | None, slots: int) -> None:
        if self._notices.quiet:
            return
        now = monotonic()
        elapsed = now - self._began
        parts = [f"{played:,} games in {duration(elapsed)} on {slots} slot(s)"]
        if played:
            parts.append(f"{60 * played / elapsed:,.1f} games/min")
        if played and left:
            bound = "" if self._stages[0].schedule.pairings() and not self._standing() else "at most "
            parts.append(f"{bound}{left:,} games and {duration(left * elapsed / played)} left")
        self._summary = ", ".join(parts) + self._standing()
        if self._live:
            self._draw()
        elif now >= self._next_line:
            self._next_line = now + min(_LATER_LINES_S, max(_FIRST_LINES_S, elapsed / 10))
            rows = (
                f"  {name} {time} {counts} R{elo} {span}" for name, time, counts, elo, span in self._rows(_PIPED_ROWS)
            )
            self._notices.say("\n".join([self._summary, *rows]))

    def _standing(self) -> str:
        schedule = self._stages[0].schedule
        if isinstance(schedule, Sprt):
            return "; LLR {llr:.2f} ({lower_bound:.2f}, {upper_bound:.2f})".format_map(schedule.verdict())
        if isinstance(schedule, PeakSearch) and (standing := schedule.standing):
            return f"; leader {standing.leader}, expected loss {standing.expected_loss:.1f} Elo"
        return ""

    def _rows(self, most: int) -> Iterator[tuple[str, ...]]:
        """Yield a row for each pairing, or for those with the most games when they are too many."""
        rows = [(stage.control.token, key, tally) for stage in self._stages for key, tally in stage.tallies.items()]
        shown = heapq.nlargest(most, range(len(rows)), key=lambda at: (rows[at][1][2], rows[at][2].pairs))
        for time, (player, opponent, confirmation), tally in (rows[at] for at in sorted(shown)):
            elo, low, high, _ = estimate(tally)
            name = f"{player} vs {opponent}{' (confirmation)' * confirmation}"
            counts = f"{tally.wins} - {tally.draws} - {tally.losses}"
            yield name, time, counts, "?" if math.isnan(elo) else f"{elo:+.1f}", f"[{low:+.0f}, {high:+.0f}]"

    def _draw(self) -> None:
        from rich.console import Group
        from rich.table import Column, Table
        from rich.text import Text

        assert self._live
        figures = (Column(title, justify="right") for title in ("W - D - L", "R", "95% interval"))
        table = Table("Pairing", "Time", *figures, box=None)
        for row in self._rows(max(1, self._live.console.height - 5)):
            table.add_row(*map(Text, row))
        self._live.update(Group(table, Text(self._summary, style="bold")), refresh=True)
