"""Shows a run as it goes: a live table in a terminal, and plain lines in a pipe."""

import sys
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Self

from arena import figures
from arena.runner.notices import Notices
from arena.runner.status import Status

_FIRST_LINES_S = 5


class Progress:
    def __init__(self, notices: Notices, on_progress: Callable[[Status], None] | None, folder: Path) -> None:
        self._notices, self._on_progress = notices, on_progress
        self._next_line_s: float = _FIRST_LINES_S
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
            with suppress(OSError):  # the terminal may be what has closed
                self._live.stop()
        if self._summary:
            self._notices.say(self._summary)

    def show(self, status: Status) -> None:
        if self._on_progress:
            self._on_progress(status)
        if self._notices.quiet:
            return
        self._summary = f"{status.games_played:,} games in {figures.duration(status.seconds)}. {status.standing}"
        if self._live:
            from rich.text import Text

            rows = [f"{rank.player} {rank.time} {figures.elo(rank.elo)}" for rank in status.ranking[:20]]
            self._live.update(Text("\n".join([*rows, self._summary])), refresh=True)
        elif status.seconds >= self._next_line_s:
            self._next_line_s = 1.5 * status.seconds
            self._notices.say(self._summary)
