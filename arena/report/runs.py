"""Several runs side by side, with their frames joined."""

from functools import cached_property

import pandas as pd

from arena.report.run import Run


class Runs:
    """Runs as they stood when they were loaded. docs/reference.md lists the columns of the frames."""

    def __init__(self, runs: list[Run]) -> None:
        self.runs = runs

    @cached_property
    def pairings(self) -> pd.DataFrame:
        return self._joined("pairings")

    @cached_property
    def strengths(self) -> pd.DataFrame:
        """The one figure for each player that the answer ranks by and the plots show."""
        return self._joined("strengths")

    @cached_property
    def ratings(self) -> pd.DataFrame:
        return self._joined("ratings")

    @cached_property
    def estimates(self) -> pd.DataFrame:
        """A peak search's own estimates, and each player's probability of being the best."""
        return self._joined("estimates")

    @cached_property
    def games(self) -> pd.DataFrame:
        return self._joined("games")

    @cached_property
    def side_games(self) -> pd.DataFrame:
        """The short games of a peak search and the trial games of a tune, which are in no other frame."""
        return self._joined("side_games")

    @cached_property
    def players(self) -> pd.DataFrame:
        return self._joined("players")

    @cached_property
    def hosts(self) -> pd.DataFrame:
        return self._joined("hosts")

    @cached_property
    def endings(self) -> pd.DataFrame:
        return self._joined("endings")

    @cached_property
    def adjudication(self) -> pd.DataFrame:
        return self._joined("adjudication")

    def prefix(self, run: Run) -> str:
        """Return what goes before a sentence to say which run it is about."""
        return f"{run.name}: " if len(self.runs) > 1 else ""

    def _joined(self, name: str) -> pd.DataFrame:
        frames: list[pd.DataFrame] = [getattr(run, name).assign(run=run.name) for run in self.runs]
        return pd.concat([frame for frame in frames if not frame.empty] or frames[:1], ignore_index=True)
