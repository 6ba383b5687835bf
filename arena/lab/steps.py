"""An experiment's steps. Each result is kept under a digest of all that decides it, so none is worked out twice."""

import hashlib
import json
import shutil
import sys
from pathlib import Path

import numpy as np
import pandas as pd
from numpy.typing import NDArray

import arena
from arena.config.values import BUNDLED_ENGINE
from arena.lab.dataset import Dataset, whole_file
from arena.lab.engine.weights import BASELINE
from arena.lab.generate import generate
from arena.lab.loss import loss
from arena.lab.packed import PSV
from arena.lab.plan import Arm
from arena.lab.snapshots import read_snapshot, write_snapshot
from arena.lab.train import FINAL, train

_BOOK = BASELINE.with_name("openings.sfen")
_FIGURES = ["time", "wins", "draws", "losses", "elo", "elo_low", "elo_high", "distinct_games", "line"]


def _digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:12]


class Steps:
    """The teachers, trainings and matches that grow from one starting evaluation."""

    def __init__(self, work: Path, start: NDArray[np.int32], jobs: int) -> None:
        self._folder = work.absolute() / _digest(start.tobytes())
        self._start, self._jobs = start, jobs
        if not (self._folder / "start").exists():
            write_snapshot(self._folder / "start", start)

    def _teacher(self, arm: Arm) -> Dataset:
        path = self._folder / f"depth{arm.teacher_depth}-{arm.teacher_positions}.psv"
        if not path.exists():
            print(f"Generating {path}", file=sys.stderr)
            size, depth = arm.teacher_positions, arm.teacher_depth
            generate(path, PSV, self._start, positions=size, depth=depth, seed=0, jobs=self._jobs)
        return Dataset([whole_file(path, None)])

    def _home(self, arm: Arm) -> Path:
        return self._folder / _digest(json.dumps(arm.model_dump(exclude={"rates"}), sort_keys=True).encode())

    def checkpoints(self, arm: Arm) -> pd.DataFrame:
        """Train an arm, and return a row for its start and for each snapshot."""
        home = self._home(arm)
        log = home / "training.json"
        if not log.exists():
            data = self._teacher(arm)
            print(f"Training in {home}", file=sys.stderr)
            shutil.rmtree(home, ignore_errors=True)  # An interrupted training starts again, and gives the same.
            rows = [row._asdict() for row in train(data, self._start, home / "snapshots", arm, sorted(arm.snapshots))]
            log.with_suffix(".partial").write_text(json.dumps(rows), encoding="utf-8")
            log.with_suffix(".partial").replace(log)
        return pd.DataFrame(json.loads(log.read_text(encoding="utf-8"))).astype({"mean_lambda": float})

    def tuning_loss(self, arm: Arm) -> float:
        """Train an arm, and return the loss that it ends with on the tuning set."""
        self.checkpoints(arm)
        tuning = self._teacher(arm).tuning
        score = tuning.score(read_snapshot(str(self._home(arm) / "snapshots" / FINAL)).astype(np.float64))
        return float(loss(score, tuning.teacher_score, tuning.result, float(arm.lam)).mean())

    def play(self, arm: Arm, snapshots: list[str], time: str, games: int, *, fresh: bool = False) -> pd.DataFrame:
        """Play a trained arm's snapshots against the start. Fresh games use the other half of the book."""
        book = self._folder / ("fresh.sfen" if fresh else "openings.sfen")
        openings = _BOOK.read_text(encoding="utf-8").splitlines(keepends=True)
        book.write_text("".join(openings[fresh::2]), encoding="utf-8")
        config = self._home(arm) / f"{time.replace('/', '-')}{f'-fresh-{snapshots[0]}' if fresh else ''}.toml"
        config.write_text(
            f'[match]\ntime = "{time}"\ngames = {games}\nhash = 16\nopenings = "../{book.name}"\n\n'
            f'[engines.start]\ncommand = "{BUNDLED_ENGINE}"\noptions = {{ EvalDir = "../start" }}\n\n'
            f'[engines.learned]\nextends = "start"\nsnapshots = {[f"snapshots/{name}" for name in snapshots]}\n',
            encoding="utf-8",
        )
        pairings = arena.run(config, out=config.with_suffix(""), slots=self._jobs).pairings
        # Games of an engine that has since changed stay in the run, under names of their own.
        current = pairings.set_index("player").loc[[f"learned/{name}" for name in snapshots], _FIGURES]
        return current.assign(snapshot=snapshots).reset_index(drop=True)
