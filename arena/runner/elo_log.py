"""Keeps Elo by training step current in a run's folder: as a CSV file, and for TensorBoard if that extra is there."""

import importlib.util
import math
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from arena.runner.status import Rank, Status
from arena.tables import Rows, write_csv

CSV_NAME = "elo.csv"
TENSORBOARD_FOLDER = "tensorboard"
_TENSORBOARD_INTERVAL_S = 30


class EloLog:
    """Both are written whole each time, since more games change the figures of earlier steps too."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._ranks: list[Rank] = []
        self._plotted: list[Rank] = []
        self._plots = 0
        self._next_plot_s = 0.0 if importlib.util.find_spec("tensorboardX") else math.inf

    def update(self, status: Status) -> None:
        ranks = [rank for rank in status.ranking if rank.step is not None]
        # A file that Excel holds open, or a full disk, must not stop the games. The next update tries again.
        with suppress(OSError):
            if ranks != self._ranks:
                self._write_csv(ranks)
                self._ranks = ranks
        if status.seconds >= self._next_plot_s and self._ranks:
            self._next_plot_s = status.seconds + _TENSORBOARD_INTERVAL_S
            self.close()

    def close(self) -> None:
        """Bring TensorBoard up to date."""
        with suppress(OSError):
            if self._ranks is not self._plotted and self._ranks and math.isfinite(self._next_plot_s):
                self._write_events(self._ranks)
                self._plotted = self._ranks

    def _write_csv(self, ranks: Sequence[Rank]) -> None:
        draft = self._folder / f".{CSV_NAME}"
        with draft.open("w", encoding="utf-8", newline="") as file:
            write_csv(Rows(Rank._fields, ranks), file)
        draft.replace(self._folder / CSV_NAME)

    def _write_events(self, ranks: Sequence[Rank]) -> None:
        from tensorboardX import SummaryWriter

        folder = self._folder / TENSORBOARD_FOLDER
        folder.mkdir(exist_ok=True)
        earlier = list(folder.glob("events.out.tfevents.*"))
        self._plots += 1
        # `purge_step` makes a TensorBoard that is open forget the earlier figures.
        with SummaryWriter(str(folder), purge_step=0, filename_suffix=f".{self._plots:06}") as writer:
            for rank in sorted(ranks, key=lambda rank: rank.step or 0):
                for name in ("elo", "elo_low", "elo_high"):
                    if math.isfinite(value := getattr(rank, name)):
                        writer.add_scalar(f"{rank.family}/{rank.time}/{name}", value, rank.step)
        for file in set(earlier) - set(folder.glob(f"*.{self._plots:06}")):
            file.unlink()
