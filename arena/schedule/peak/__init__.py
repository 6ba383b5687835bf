"""The search for the strongest snapshot."""

from arena.schedule.peak.ladder import Rung
from arena.schedule.peak.search import PeakSearch, usual_cost

__all__ = ["PeakSearch", "Rung", "usual_cost"]
