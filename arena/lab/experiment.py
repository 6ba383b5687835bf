"""`arena lab experiment`: from a plan to its report."""

from pathlib import Path

import pandas as pd
from filelock import FileLock, Timeout

from arena.errors import ArenaError
from arena.files import make_folder
from arena.lab.plan import Experiment, read_plan
from arena.lab.report import Measurements, check_place, publish
from arena.lab.snapshots import read_snapshot
from arena.lab.steps import Steps


def run_experiment(file: Path, out: Path, work: Path, jobs: int) -> str:
    """Do whatever `work` still lacks, write the report into `out`, and return its text."""
    plan = read_plan(file)
    start = read_snapshot(plan.start)
    for folder in (out, work):
        make_folder(folder)
    check_place(out)
    try:
        with FileLock(work / ".lock", timeout=0):
            measurements = _measure(plan, Steps(work, start, jobs))
    except Timeout:
        raise ArenaError(f"Another experiment is using {work}. Wait for it, or give another --work.") from None
    return publish(measurements, out)


def _measure(plan: Experiment, steps: Steps) -> Measurements:
    arms, trials, checkpoints, matches = dict(plan.arms), [], [], []
    for name, arm in plan.arms.items():
        if arm.rates:
            losses = {rate: steps.tuning_loss(arm.model_copy(update={"rate": rate})) for rate in arm.rates}
            arm = arms[name] = arm.model_copy(update={"rate": min(losses, key=losses.__getitem__)})
            trials += [(name, rate, loss, rate == arm.rate) for rate, loss in losses.items()]
        trained = steps.checkpoints(arm).assign(arm=name)
        checkpoints.append(trained)
        for time, games in plan.games.items():
            played = steps.play(arm, trained["snapshot"].tolist()[1:], time, games)
            matches.append(trained.merge(played, on="snapshot").assign(fresh=False))

    measured = pd.concat(matches, ignore_index=True)
    best = measured[measured["time"] == next(iter(plan.games))].sort_values("elo", ascending=False).iloc[0]
    for time, games in plan.fresh_games.items():
        played = steps.play(arms[best["arm"]], [best["snapshot"]], time, games, fresh=True)
        matches.append(checkpoints[list(arms).index(best["arm"])].merge(played, on="snapshot").assign(fresh=True))
    return Measurements(
        plan.model_copy(update={"arms": arms}),
        pd.DataFrame(trials, columns=["arm", "rate", "loss", "chosen"]),
        pd.concat(checkpoints, ignore_index=True),
        pd.concat(matches, ignore_index=True),
    )
