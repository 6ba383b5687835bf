"""Tunes an engine's numeric options by games, and then measures the result on fresh ones."""

from arena.schedule.tune.tuner import Tuner, TuneVerdict

__all__ = ["TuneVerdict", "Tuner"]
