"""Says when a watched training run has passed its peak, and calls the user's command."""

import os
import subprocess
import sys
from collections import Counter
from concurrent.futures import Future, ThreadPoolExecutor

from arena.config.engines import as_list
from arena.config.load import Config
from arena.config.paths import find_program
from arena.config.values import Player
from arena.language import Message
from arena.runner.match import Match
from arena.runner.notices import Notices
from arena.runner.watch.scanner import Scanner
from arena.schedule.peak import PeakSearch
from arena.stats.curve import passed_peak

_COMMAND_TIMEOUT_S = 60
_TRIED_GAMES = 8
"""No alarm is raised until each snapshot from before the start has played this many."""


class PeakAlarm:
    """Raises the alarm once for each engine."""

    def __init__(self, config: Config, notices: Notices, scanner: Scanner) -> None:
        self._config = config
        self._notices = notices
        self._scanner = scanner
        self._peaked: set[str] = set()
        self._threads = ThreadPoolExecutor(1)
        self._calls: list[Future[int]] = []
        self._baseline = ""
        self._at_start: list[Player] = []
        self._listed: set[str] = set()
        self._command = as_list(config.file.watch.on_peak or [])
        if self._command:
            try:
                self._command = [find_program(self._command[0], config.folder), *self._command[1:]]
            except ValueError as error:
                raise config.document.error(("watch", "on_peak"), f"{error}.") from None

    def begin(self, baseline: str, listed: list[Player]) -> None:
        self._baseline, self._at_start = baseline, [player for player in listed if player.place is not None]
        self._listed = {player.name for player in self._at_start}

    @property
    def stopped(self) -> set[str]:
        """The engines whose training has been told to stop."""
        return self._peaked if self._command else set()

    def close(self) -> None:
        self._threads.shutdown()
        self._report_calls()

    def look(self, match: Match) -> None:
        self._report_calls()
        # Snapshots from before the start that are still to be entered may show a recovery.
        self._at_start = [p for p in self._at_start if p.name not in match.entered and self._scanner.is_coming(p.name)]
        passed_over = self._peaked | {player.engine for player in self._at_start}
        schedule = match.schedule
        # A peak search knows more than its games at the asked limit tell.
        peaks = schedule.passed_peaks() if isinstance(schedule, PeakSearch) else self._by_tallies(match, passed_over)
        for peak in map(match.entered.__getitem__, peaks):
            if peak.engine not in passed_over | self._peaked:
                self._peaked.add(peak.engine)
                text = Message(
                    "{engine} has passed its peak, which is {player}. Training can be stopped.",
                    engine=peak.engine,
                    player=peak.name,
                )
                self._notices.note("peak", text)
                if self._command:
                    self._calls.append(self._threads.submit(self._call, peak))

    def _by_tallies(self, match: Match, passed_over: set[str]) -> list[str]:
        players, games = match.players, Counter[str]()
        tallies = {
            key[:2]: tally for key, tally in match.tallies.items() if not key[2] and players.keys() >= {*key[:2]}
        }
        for sides, tally in tallies.items():
            games.update(dict.fromkeys(sides, tally.games))
        enough = min(_TRIED_GAMES, self._config.games)
        untried = {players[name].engine for name in self._listed if name in players and games[name] < enough}
        runs: dict[str, list[str]] = {}
        for player in players.values():
            if player.place is not None and player.engine not in passed_over | untried:
                runs.setdefault(f"{player.engine} {player.swept}", []).append(player.name)
        return list(passed_peak(runs, self._baseline, tallies).values())

    def _call(self, peak: Player) -> int:
        env = os.environ | {
            "ARENA_ENGINE": peak.engine,
            "ARENA_PEAK": peak.name,
            "ARENA_SNAPSHOT": peak.checkpoint or peak.snapshot or "",
        }
        # Standard output is for results alone.
        return subprocess.call(
            self._command, cwd=self._config.folder, env=env, stdout=sys.__stderr__, timeout=_COMMAND_TIMEOUT_S
        )

    def _report_calls(self) -> None:
        for call in [call for call in self._calls if call.done()]:
            self._calls.remove(call)
            if failure := call.exception() or (call.result() and f"exit status {call.result()}"):
                text = Message(
                    "The on_peak command failed ({cause}), so training may still be running.", cause=str(failure)
                )
                self._notices.warn(text)
