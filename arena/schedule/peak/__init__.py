"""The search for the strongest snapshot."""

from arena.schedule.peak.search import FIRST_PAIRS, PeakSearch

__all__ = ["FIRST_PAIRS", "PeakSearch"]
