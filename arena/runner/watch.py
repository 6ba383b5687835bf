"""Follows a learner's folders during a run, and says when its training has passed the peak."""

import itertools
import os
import subprocess
import sys
import time
from collections import Counter
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor

from arena.config.load import Config
from arena.config.paths import find_program
from arena.config.roster import as_list
from arena.config.values import Player
from arena.errors import suggest
from arena.runner.arrivals import Arrivals
from arena.runner.preflight import Checked
from arena.runner.stage import Stage
from arena.runner.voice import Voice
from arena.schedule.peak import FIRST_PAIRS
from arena.stats.curve import passed_peak

Changes = tuple[list[Player | Checked], list[str]]
_SCAN_S = 0.5
_COMMAND_TIMEOUT_S = 60


class Watch:
    def __init__(self, config: Config, voice: Voice) -> None:
        self._config = config
        self._voice = voice
        self._arrivals = Arrivals(config)
        self._training = {name for name, source in config.sources.items() if source.patterns}
        self._peaked: set[str] = set()
        self._threads = ThreadPoolExecutor(2)
        self._scan: Future[Changes] | None = None
        self._next_scan = 0.0
        self._calls: list[Future[int]] = []
        self._baseline = ""
        self._at_start: list[Player] = []
        self._command = as_list(config.file.watch.on_peak or [])
        if self._command:
            try:
                self._command = [find_program(self._command[0], config.folder), *self._command[1:]]
            except ValueError as error:
                raise config.document.error(("watch", "on_peak"), f"{error}.") from None

    def first_players(self) -> list[Player]:
        """Return the players that are complete now, waiting until the baseline is among them."""
        self._voice.say("Watching for snapshots. The run ends after one named `final`, or at Ctrl-C.")
        snapshots: dict[str, Player] = {}
        awaited = self._config.match.baseline or next(iter(self._config.sources))
        for scans in itertools.count():
            arrived, gone = self._arrivals.scan()
            snapshots = {name: p for name, p in snapshots.items() if name not in gone} | {p.name: p for p in arrived}
            listed = self._config.players(may_be_absent=True)
            players = [player for player in listed if not player.snapshot or player.name in snapshots]
            if (baseline := self._config.baseline(listed)) and baseline in players:
                self._baseline = baseline.name
                self._at_start = [player for player in listed if player.snapshot]
                return players
            if self.over():
                break
            if not scans:
                self._voice.say(f"Waiting for the baseline, {awaited}.")
            time.sleep(_SCAN_S)
        fix = suggest(awaited, (player.name for player in players[:50]))
        raise self._config.document.error(
            ("match", "baseline"), f"watching is over, and no player is {awaited!r}. {fix}"
        )

    def changes(self, identify: Callable[[Player], Player | Checked]) -> Changes:
        """Return the snapshots that have arrived and gone. They are scanned and hashed on another thread."""

        def scan() -> Changes:
            arrived, gone = self._arrivals.scan()
            return list(map(identify, arrived)), gone

        if self._scan and self._scan.done():
            changes, self._scan = self._scan.result(), None
            self._next_scan = time.monotonic() + _SCAN_S
            for name in self._arrivals.stale_finals:
                self._voice.warn(
                    f"{name} is older than other snapshots, so it seems left from an earlier training, and watching "
                    "goes on. If training is over, run without --watch."
                )
            return changes
        if not self._scan and time.monotonic() >= self._next_scan:
            self._scan = self._threads.submit(scan)
        return [], []

    def over(self) -> bool:
        """Whether no more snapshots are expected."""
        if self._scan:
            return False
        idle_s = self._config.file.watch.idle
        stopped = self._peaked if self._command else set()
        idle = idle_s is not None and time.time() - self._arrivals.last_change > idle_s + self._config.file.watch.settle
        return idle or self._training <= self._arrivals.ended | stopped

    def close(self) -> None:
        self._threads.shutdown()
        self._report_calls()

    def look_for_peak(self, stage: Stage) -> None:
        self._report_calls()
        families: dict[str, list[str]] = {}
        passed_over = self._peaked | self._catching_up(stage)
        for player in stage.players.values():
            if player.snapshot and player.engine not in passed_over:
                families.setdefault(player.engine, []).append(player.name)
        present = stage.players.keys()
        tallies = {key[:2]: tally for key, tally in stage.tallies.items() if not key[2] and present >= set(key[:2])}
        for engine, peak in (passed_peak(families, self._baseline, tallies) if families else {}).items():
            self._peaked.add(engine)
            self._voice.note("peak", f"{engine} has passed its peak, which is {peak}. Training can be stopped.")
            if self._command:
                self._calls.append(self._threads.submit(self._call, stage.players[peak]))

    def _catching_up(self, stage: Stage) -> set[str]:
        """Return the engines with untried snapshots from before the start. Stored games alone must raise no alarm."""
        games: Counter[str] = Counter()
        for (player, opponent, _), tally in stage.tallies.items() if self._at_start else ():
            games.update({player: tally.games, opponent: tally.games})
        enough = min(2 * FIRST_PAIRS, self._config.games)
        self._at_start = [
            player
            for player in self._at_start
            if (player.name in stage.players and games[player.name] < enough)
            or (player.name not in stage.entered and self._arrivals.is_coming(player.name))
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
                self._voice.warn(f"The on_peak command failed ({failure}), so training may still be running.")
