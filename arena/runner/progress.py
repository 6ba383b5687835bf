"""Shows a run as it goes: a live ranking in a terminal, and a line or two at growing intervals in a pipe."""

import math
import sys
from collections.abc import Callable, Iterator
from contextlib import suppress
from itertools import groupby
from pathlib import Path
from typing import TYPE_CHECKING, Self

from arena import figures
from arena.language import _, ngettext
from arena.runner.elo_log import EloLog
from arena.runner.notices import Notices
from arena.runner.status import Rank, Status

if TYPE_CHECKING:
    from rich.console import RenderableType

_FIRST_LINES_S, _LONGEST_SILENCE_S = 5, 1800
_WIDEST_ELO = 1000
"""A leader whose interval is wider than this is not worth naming yet."""
_NAME_COLUMNS, _BAR_COLUMNS = 24, 21


class Progress:
    """Passes each Status on to the terminal, the Elo log and the user's `on_progress`."""

    def __init__(self, notices: Notices, on_progress: Callable[[Status], None] | None, folder: Path) -> None:
        self._notices, self._on_progress = notices, on_progress
        self._log = EloLog(folder)
        self._next_lines_s: float = _FIRST_LINES_S
        self._latest: Status | None = None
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
            with suppress(OSError):  # the terminal may be what has closed
                self._live.stop()
        self._log.close()
        if self._latest and self._latest.games_played:
            self._notices.say(_played(self._latest))

    def show(self, status: Status) -> None:
        self._latest = status
        self._log.update(status)
        if self._on_progress:
            self._on_progress(status)
        if self._live:
            with suppress(OSError):
                self._live.update(live_display(status, self._live.console.height), refresh=True)
        elif status.seconds >= self._next_lines_s and not self._notices.quiet:
            self._next_lines_s = status.seconds + min(status.seconds, _LONGEST_SILENCE_S)
            first, *rest = _sentences(status)
            self._notices.say(f"{first}\n{' '.join(rest)}".rstrip())


def live_display(status: Status, height: int) -> "RenderableType":
    """Return the ranking of each time control, with as many of the strongest as fit, and then the sentences."""
    from rich.console import Group
    from rich.table import Column, Table
    from rich.text import Text

    by_time = [(time, list(ranks)) for time, ranks in groupby(status.ranking, lambda rank: rank.time)]
    rows = max(1, (height - 4) // max(1, len(by_time)) - 3)
    parts: list[RenderableType] = []
    for time, ranks in by_time:
        shown = sorted(ranks, key=Rank.merit, reverse=True)[:rows]
        headers = ("#", _("Player"), _("Elo"), _("95% interval"), "", _("Games"))
        columns = [Column(header, justify="right", no_wrap=True) for header in headers]
        columns[1] = Column(headers[1], no_wrap=True)
        table = Table(*columns, box=None, pad_edge=False)
        for place, (rank, bar) in enumerate(zip(shown, _bars(shown), strict=True), 1):
            cells = (str(place), _ending(rank.player), figures.elo(rank.elo), _interval(rank), bar, f"{rank.games:,}")
            table.add_row(*map(Text, cells), style="bold" if place == 1 else None)
        title = _("Elo against {opponent} at {time}").format(opponent=", ".join(status.opponents), time=time)
        parts += [Text(title), table]
        if len(ranks) > rows:
            parts.append(Text(_("and {count:,} more").format(count=len(ranks) - rows), style="dim"))
    return Group(*parts, *map(Text, _sentences(status)))


def _ending(name: str) -> str:
    """Shorten a long name at its start, since its end tells snapshots apart."""
    from rich.cells import cell_len, set_cell_size

    return name if cell_len(name) <= _NAME_COLUMNS else ".." + set_cell_size(name[::-1], _NAME_COLUMNS - 2)[::-1]


def _bars(ranks: list[Rank]) -> Iterator[str]:
    """Draw each interval on one scale, on which `|` is 0. Other signs would be wider in a Japanese terminal."""
    ends = [end for rank in ranks for end in (rank.elo_low, rank.elo_high) if math.isfinite(end)]
    least, most = min([-1, *ends]), max([1, *ends])

    def column(elo: float) -> int:
        return round((min(max(elo, least), most) - least) / (most - least) * (_BAR_COLUMNS - 1))

    for rank in ranks:
        bar = [" "] * _BAR_COLUMNS
        if not math.isnan(rank.elo):
            low, high = column(rank.elo_low), column(rank.elo_high)
            bar[low : high + 1] = "-" * (high + 1 - low)
        bar[column(0)] = "|"
        if not math.isnan(rank.elo):
            bar[column(rank.elo)] = "o"
        yield "".join(bar)


def _interval(rank: Rank) -> str:
    known = math.isfinite(rank.elo_low) or math.isfinite(rank.elo_high)
    return f"[{rank.elo_low:+.0f}, {rank.elo_high:+.0f}]" if known else figures.UNDEFINED


def _sentences(status: Status) -> Iterator[str]:
    yield f"{_played(status)} {_left(status)}".rstrip()
    if (leader := status.leader) and leader.elo_high - leader.elo_low < _WIDEST_ELO:
        lead = _("Leader: {player}, {elo} Elo {interval}.")
        lead = lead if len(status.ranking) > 1 else _("{player}: {elo} Elo {interval}.")
        yield lead.format(player=leader.player, elo=figures.elo(leader.elo), interval=_interval(leader))
    if status.standing:
        yield f"({status.standing})"


def _played(status: Status) -> str:
    sentence = ngettext("{games:,} game in {duration}.", "{games:,} games in {duration}.", status.games_played)
    return sentence.format(games=status.games_played, duration=figures.duration(status.seconds))


def _left(status: Status) -> str:
    if not status.games_left:
        return ""
    if status.seconds_left is None:
        sentence = _("At most {games:,} games are left.") if status.may_end_sooner else _("{games:,} games are left.")
    elif status.may_end_sooner:
        sentence = _("At most {games:,} games are left, {duration} at worst.")
    else:
        sentence = _("{games:,} games are left, about {duration}.")
    return sentence.format(games=status.games_left, duration=figures.duration(status.seconds_left or 0))
