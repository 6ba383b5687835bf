"""Tunes a real engine from a spoiled start, beside OpenBench's default SPSA on the same budget.

    python benchmarks/tune_on_engines.py CONFIG [--games N] [--slots N]

CONFIG is a tune of one engine whose own values are good, and whose `start` keys spoil them. Afterwards the start and
both results each play N fresh games against the engine's own values. The same command resumes, except for the SPSA.
"""

import argparse
import json
import shutil
import tomllib
from pathlib import Path

import numpy as np

import arena
from arena.config.load import load_config
from arena.modes.tune import TuneMode
from arena.records import Override, Pair
from arena.runner.run import play
from arena.runner.session import Venue
from arena.schedule.fixed import Gauntlet

PAIRS_PER_STEP = 8
R_END = 0.002


class Spsa(Gauntlet):
    """OpenBench's rule, with c_end a twentieth of the range. As there, a result counts as soon as it comes."""

    def __init__(self, parameters, lineup, games):
        super().__init__(lineup.entrants, lineup.opponents[0], games=games, book_size=lineup.book_size)
        self._names = [parameter.name for parameter in parameters]
        self._values, self._low, self._high = np.array([parameter[1:4] for parameter in parameters], float).T
        self._steps = games / 2 / PAIRS_PER_STEP
        self._random = np.random.default_rng(0)
        self._moves = {}

    @property
    def values(self):
        return dict(zip(self._names, map(round, self._values), strict=True))

    def next_pair(self, loaded=()):
        if not (pair := super().next_pair()):
            return None
        step, steps, c_end = 1 + pair.round / PAIRS_PER_STEP, self._steps, (self._high - self._low) / 20
        c = np.maximum(c_end * (steps / step) ** 0.101, 0.5)
        a = R_END * c_end**2 * (1.1 * steps / (0.1 * steps + step)) ** 0.602
        if pair.round % PAIRS_PER_STEP == 0:
            signs, rounding = self._random.choice([-1, 1], len(c)), self._random.random(len(c))
            sides = (
                np.floor(self._values + side * c * signs + rounding).clip(self._low, self._high) for side in (1, -1)
            )
            texts = (tuple(zip(self._names, map(str, side.astype(int)), strict=True)) for side in sides)
            self._trial = tuple(Override(options=options) for options in texts), a / c * signs
        overrides, self._moves[pair.round] = self._trial
        return Pair(*pair[:4], overrides=overrides)

    def record(self, result):
        super().record(result)
        lead = sum(result.points) - 2
        self._values = (self._values + lead * self._moves.pop(result.pair.round)).clip(self._low, self._high)


class SpsaMode(TuneMode):
    def schedule(self, lineup):
        self.spsa = Spsa(self._parameters, lineup, self.config.games)
        return self.spsa


def spsa_values(config: Path, out: Path, slots: int | None) -> dict[str, int]:
    saved = out.with_suffix(".json")
    if not saved.exists():
        shutil.rmtree(out, ignore_errors=True)
        mode = SpsaMode(load_config(config))
        play(mode, out, Venue(slots, None, None, None), {}, watch=False, quiet=False)
        saved.write_text(json.dumps(mode.spsa.values))
    return json.loads(saved.read_text())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("config", type=Path)
    parser.add_argument("--games", type=int, default=1000)
    parser.add_argument("--slots", type=int)
    arguments = parser.parse_args()
    config, slots = arguments.config, arguments.slots
    out = Path("results", config.stem)
    verdict = arena.run(config, out=out / "tune", slots=slots).verdict
    values = {
        "start": {name: option["start"] for name, option in verdict["options"].items()},
        "tune": verdict["values"],
        "spsa": spsa_values(config, out / "spsa", slots),
    }
    [engine] = tomllib.loads(config.read_text(encoding="utf-8"))["engines"]
    # Another seed shuffles the book anew.
    settings = {"match.mode": "gauntlet", "match.baseline": engine, "match.seed": 1}
    settings |= {f"engines.{name}": {"extends": engine, "options": options} for name, options in values.items()}
    results = arena.run(config, out=out / "measured", games=arguments.games, set=settings, slots=slots)
    elo = results.strengths.set_index("player")
    for name, options in values.items():
        lead, low, high = elo.loc[name, ["elo", "elo_low", "elo_high"]]
        share = 1 - lead / elo.elo["start"]
        print(f"{name}: {lead:+.0f} Elo ({low:+.0f} to {high:+.0f}), {share:.0%} won back: {options}")


if __name__ == "__main__":
    main()
