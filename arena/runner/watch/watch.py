"""Follows a learner's folders during a run."""

import itertools
import time
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor

from arena.config.load import Config
from arena.config.values import Player
from arena.errors import suggest
from arena.language import Message
from arena.runner.notices import Notices
from arena.runner.preflight import Checked
from arena.runner.watch.on_peak import PeakAlarm
from arena.runner.watch.scanner import Scanner

Changes = tuple[list[Player | Checked], list[str]]
_SCAN_S = 0.5


class Watch:
    """Hands a run the snapshots that come and go, and says when no more will. `clock` gives the Unix time."""

    def __init__(self, config: Config, notices: Notices, clock: Callable[[], float] = time.time) -> None:
        self._config, self._clock = config, clock
        self._notices = notices
        self._scanner = Scanner(config, clock)
        self._training = {name for name, source in config.sources.items() if source.patterns}
        self._threads = ThreadPoolExecutor(1)
        self._scan: Future[Changes] | None = None
        self._next_scan = 0.0
        self.alarm = PeakAlarm(config, notices, self._scanner)

    def first_players(self) -> list[Player]:
        """Return the players that are complete now, waiting until the baseline is among them."""
        self._notices.say(Message("Watching for snapshots. The run ends after one named `final`, or at Ctrl-C."))
        snapshots: dict[str, Player] = {}
        awaited = self._config.baseline_name
        for scans in itertools.count():
            arrived, gone = self._scanner.scan()
            snapshots = {name: p for name, p in snapshots.items() if name not in gone} | {p.name: p for p in arrived}
            listed = self._config.players(may_be_absent=True)
            players = [player for player in listed if player.place is None or player.name in snapshots]
            opponents = self._config.opponents(listed)
            if (baseline := self._config.baseline(listed)) and all(opponent in players for opponent in opponents):
                self.alarm.begin(baseline.name, listed)
                return players
            if self.over():
                break
            if not scans:
                self._notices.say(Message("Waiting for the baseline, {player}.", player=awaited))
            time.sleep(_SCAN_S)
        fix = suggest(awaited, (player.name for player in players[:50]))
        raise self._config.document.error(
            ("match", "baseline"), f"watching is over, and no player is {awaited!r}. {fix}"
        )

    def changes(self, identify: Callable[[Player], Player | Checked]) -> Changes:
        """Return the snapshots that have arrived and gone. They are scanned and converted on another thread."""

        def scan() -> Changes:
            arrived, gone = self._scanner.scan()
            return list(map(identify, arrived)), gone

        if self._scan and self._scan.done():
            changes, self._scan = self._scan.result(), None
            self._next_scan = time.monotonic() + _SCAN_S
            for name in self._scanner.stale_finals:
                self._notices.warn(
                    Message(
                        "{player} is older than other snapshots, so it seems left from an earlier training, and "
                        "watching goes on. If training is over, run without --watch.",
                        player=name,
                    )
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
        idle = (
            idle_s is not None and self._clock() - self._scanner.last_change > idle_s + self._config.file.watch.settle
        )
        return idle or self._training <= self._scanner.ended | self.alarm.stopped

    def close(self) -> None:
        self._threads.shutdown()
        self.alarm.close()
