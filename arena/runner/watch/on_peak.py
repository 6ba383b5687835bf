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
from arena.runner.match import Match
from arena.runner.notices import Notices
from arena.runner.watch.scanner import Arrivals
from arena.schedule.peak import FIRST_PAIRS
from arena.stats.curve import passed_peak

_COMMAND_TIMEOUT_S = 60


class PeakAlarm:
    def __init__(self, config: Config, notices: Notices, arrivals: Arrivals) -> None:
        self._config = config
        self._notices = notices
        self._arrivals = arrivals
        self._peaked: set[str] = set()
        self._threads = ThreadPoolExecutor(1)
        self._calls: list[Future[int]] = []
        self._baseline = ""
        self._at_start: list[Player] = []
        self._command = as_list(config.file.watch.on_peak or [])
        if self._command:
            try:
                self._command = [find_program(self._command[0], config.folder), *self._command[1:]]
            except ValueError as error:
                raise config.document.error(("watch", "on_peak"), f"{error}.") from None

    def begin(self, baseline: str, listed: list[Player]) -> None:
        self._baseline, self._at_start = baseline, [player for player in listed if player.snapshot]

    @property
    def stopped(self) -> set[str]:
        """The engines whose training has been told to stop."""
        return self._peaked if self._command else set()

    def close(self) -> None:
        self._threads.shutdown()
        self._report_calls()

    def look(self, match: Match) -> None:
        self._report_calls()
        families: dict[str, list[str]] = {}
        passed_over = self._peaked | self._catching_up(match)
        for player in match.players.values():
            if player.snapshot and player.engine not in passed_over:
                families.setdefault(player.engine, []).append(player.name)
        present = match.players.keys()
        tallies = {key[:2]: tally for key, tally in match.tallies.items() if not key[2] and present >= set(key[:2])}
        for engine, peak in (passed_peak(families, self._baseline, tallies) if families else {}).items():
            self._peaked.add(engine)
            self._notices.note("peak", f"{engine} has passed its peak, which is {peak}. Training can be stopped.")
            if self._command:
                self._calls.append(self._threads.submit(self._call, match.players[peak]))

    def _catching_up(self, match: Match) -> set[str]:
        """Return the engines with untried snapshots from before the start, which may show a recovery."""
        games: Counter[str] = Counter()
        for (player, opponent, _), tally in match.tallies.items() if self._at_start else ():
            games.update({player: tally.games, opponent: tally.games})
        enough = min(2 * FIRST_PAIRS, self._config.games)
        self._at_start = [
            player
            for player in self._at_start
            if (player.name in match.players and games[player.name] < enough)
            or (player.name not in match.entered and self._arrivals.is_coming(player.name))
        ]
        return {player.engine for player in self._at_start}

    def _call(self, peak: Player) -> int:
        env = os.environ | {"ARENA_ENGINE": peak.engine, "ARENA_PEAK": peak.name, "ARENA_SNAPSHOT": peak.snapshot or ""}
        # Standard output is for results alone.
        return subprocess.call(
            self._command, cwd=self._config.folder, env=env, stdout=sys.__stderr__, timeout=_COMMAND_TIMEOUT_S
        )

    def _report_calls(self) -> None:
        for call in [call for call in self._calls if call.done()]:
            self._calls.remove(call)
            if failure := call.exception() or (call.result() and f"exit status {call.result()}"):
                self._notices.warn(f"The on_peak command failed ({failure}), so training may still be running.")
