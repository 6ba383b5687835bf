"""Follows a learner's folders during a run."""

import itertools
import time
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor

from arena.config.load import Config
from arena.config.values import Player
from arena.errors import suggest
from arena.runner.notices import Notices
from arena.runner.preflight import Checked
from arena.runner.watch.on_peak import PeakAlarm
from arena.runner.watch.scanner import Arrivals

Changes = tuple[list[Player | Checked], list[str]]
_SCAN_S = 0.5


class Watch:
    def __init__(self, config: Config, notices: Notices) -> None:
        self._config = config
        self._notices = notices
        self._arrivals = Arrivals(config)
        self._training = {name for name, source in config.sources.items() if source.patterns}
        self._threads = ThreadPoolExecutor(1)
        self._scan: Future[Changes] | None = None
        self._next_scan = 0.0
        self.alarm = PeakAlarm(config, notices, self._arrivals)

    def first_players(self) -> list[Player]:
        """Return the players that are complete now, waiting until the baseline is among them."""
        self._notices.say("Watching for snapshots. The run ends after one named `final`, or at Ctrl-C.")
        snapshots: dict[str, Player] = {}
        awaited = self._config.baseline_name
        for scans in itertools.count():
            arrived, gone = self._arrivals.scan()
            snapshots = {name: p for name, p in snapshots.items() if name not in gone} | {p.name: p for p in arrived}
            listed = self._config.players(may_be_absent=True)
            players = [player for player in listed if not player.snapshot or player.name in snapshots]
            if (baseline := self._config.baseline(listed)) and baseline in players:
                self.alarm.begin(baseline.name, listed)
                return players
            if self.over():
                break
            if not scans:
                self._notices.say(f"Waiting for the baseline, {awaited}.")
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
                self._notices.warn(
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
        idle = idle_s is not None and time.time() - self._arrivals.last_change > idle_s + self._config.file.watch.settle
        return idle or self._training <= self._arrivals.ended | self.alarm.stopped

    def close(self) -> None:
        self._threads.shutdown()
        self.alarm.close()
