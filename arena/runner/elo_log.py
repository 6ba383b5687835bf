"""Keeps Elo by training step current in a run's folder: as a CSV file, and for TensorBoard if that extra is there."""

import importlib.util
import math
import time
from contextlib import suppress
from pathlib import Path
from typing import Any

from arena.runner.status import Rank, Status
from arena.tables import Rows, write_csv

CSV_NAME = "elo.csv"
TENSORBOARD_FOLDER = "tensorboard"
_TENSORBOARD_INTERVAL_S = 30


class EloLog:
    """Writes all steps each time, since more games change the figures of earlier steps too."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._ranks: list[Rank] = []
        self._in_csv: list[Rank] = []
        self._plotted: list[Rank] = []
        self._has_tensorboard = bool(importlib.util.find_spec("tensorboardX"))
        self._next_plot_s = 0.0
        self._writer: Any = None

    def update(self, status: Status) -> None:
        self._ranks = [rank for rank in status.ranking if rank.step is not None]
        # A file that Excel holds open, or a full disk, must not stop the games. The next update tries again.
        with suppress(OSError):
            self._write_csv()
        if self._ranks and status.seconds >= self._next_plot_s:
            # A second for each snapshot keeps the file, which only grows, to about 15 MB a day.
            self._next_plot_s = status.seconds + max(_TENSORBOARD_INTERVAL_S, len(self._ranks))
            with suppress(OSError):
                self._plot()

    def close(self) -> None:
        with suppress(OSError):
            self._plot()
            if self._writer:
                self._writer.close()

    def _write_csv(self) -> None:
        if self._ranks != self._in_csv:
            draft = self._folder / f".{CSV_NAME}"
            with draft.open("w", encoding="utf-8", newline="") as file:
                write_csv(Rows(Rank._fields, self._ranks), file)
            draft.replace(self._folder / CSV_NAME)
            self._in_csv = self._ranks

    def _plot(self) -> None:
        if not self._has_tensorboard or self._ranks == self._plotted:
            return
        from tensorboardX.event_file_writer import EventsWriter
        from tensorboardX.proto.event_pb2 import Event, SessionLog
        from tensorboardX.summary import scalar

        if not self._writer:
            (self._folder / TENSORBOARD_FOLDER).mkdir(exist_ok=True)
            # Not SummaryWriter: once its thread has met a full disk, the next write would wait for ever.
            self._writer = EventsWriter(str(self._folder.absolute() / TENSORBOARD_FOLDER / "events"))
        write, now = self._writer.write_event, time.time()
        write(Event(wall_time=now, session_log=SessionLog(status=SessionLog.START)))  # which clears earlier figures
        for rank in sorted(self._ranks, key=lambda rank: rank.step or 0):
            for name in ("elo", "elo_low", "elo_high"):
                if math.isfinite(value := getattr(rank, name)):
                    write(
                        Event(wall_time=now, step=rank.step, summary=scalar(f"{rank.family}/{rank.time}/{name}", value))
                    )
        self._writer.flush()
        self._plotted = self._ranks
