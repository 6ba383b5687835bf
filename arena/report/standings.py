"""Ranks the players of one series, with one figure for each."""

import math
from collections import defaultdict
from collections.abc import Mapping
from functools import cached_property
from typing import Any

import pandas as pd

from arena.modes import mode_named
from arena.modes.base import QuotedGames, Strength
from arena.records import PlayerState
from arena.stats.elo import UNKNOWN, Comparison, estimate
from arena.stats.ratings import Ratings, fit_ratings
from arena.stats.tally import Tally

FIGURES = ["elo", "elo_low", "elo_high"]
EVEN_SHARES = 0.1
"""Results against a pool are added up only while every player's share of games with each member is this even."""

Meetings = Mapping[tuple[str, str], Tally]


class Standings:
    """The players of one time control and one set of conditions. Players are known by their labels.

    A player's figure is the mode's own estimate if it has one. Otherwise it is the R of the player's games against the
    opponents where those games rank everybody fairly, and else its rating.
    """

    def __init__(
        self, series: Mapping[Any, Any], roster: pd.DataFrame, lines: Meetings, confirmations: Meetings
    ) -> None:
        """`roster` has the series' players. `lines` and `confirmations` are their games as configured."""
        self.time: str = series["time"]
        self.current = bool(series["current"])
        self.mode, self.verdict = mode_named(series["mode"]), series["verdict"]
        self.baseline: str = next(iter(roster["player"][roster["baseline"]]), series["baseline_name"])
        self.pool: list[str] = roster["player"][roster["pool"]].tolist()
        self.opponents = self.pool or [self.baseline]
        self.roster = roster
        self._lines = lines or confirmations  # A tune has nothing but its confirmation.
        self.meetings = dict(lines)
        """The games between two players, confirmations included."""
        for sides, tally in confirmations.items():
            self.meetings[sides] = self.meetings.get(sides, Tally()) + tally

    @cached_property
    def fit(self) -> Ratings:
        """The ratings from all games."""
        return fit_ratings(self.meetings, self.baseline)

    @cached_property
    def ranking_fit(self) -> Ratings:
        """The fit behind the gaps of a ranking. A gauntlet's leaves out games that were played against others."""
        if self.mode.each_against_each or self.mode.adaptive or self.against_opponents == self.meetings:
            return self.fit
        return fit_ratings(self.against_opponents, self.baseline)

    @cached_property
    def against_opponents(self) -> Meetings:
        return {
            (player, opponent): tally
            for (player, opponent), tally in self._lines.items()
            if opponent in self.opponents and player not in self.opponents
        }

    @cached_property
    def lines(self) -> dict[str, Tally]:
        """Each player's games against the baseline or the whole pool."""
        lines: dict[str, Tally] = defaultdict(Tally)
        for (player, _), tally in self.against_opponents.items():
            lines[player] += tally
        return dict(lines)

    @cached_property
    def estimates(self) -> Mapping[str, Strength]:
        return self.mode.estimates(self.verdict) if self.verdict else {}

    @cached_property
    def by_line(self) -> bool:
        """Whether the figures are the R of `lines`."""
        if self.estimates or self.mode.each_against_each or self.mode.adaptive:
            return not self.estimates and self.against_opponents == self.meetings and not self.pool
        shares = [
            [self._lines.get((player, member), Tally()).games / tally.games for player, tally in self.lines.items()]
            for member in self.pool
        ]
        return all(max(its) - min(its) <= EVEN_SHARES for its in shares if its)

    @cached_property
    def zero(self) -> list[str]:
        """Whom the figures are measured against: the opponents, unless no finite gap leads to them."""
        return self.opponents if self.estimates or self.by_line else _anchors(self.ranking_fit, self.opponents)

    @cached_property
    def strengths(self) -> pd.DataFrame:
        """The roster's players that have a figure, the strongest first."""
        figures = [self._strength(player) for player in self.roster["player"]]
        rows = self.roster.join(pd.DataFrame(figures, self.roster.index, FIGURES, float)).dropna(subset="elo")
        rows["outranks"] = 0
        for end in () if self.by_line else (math.inf, -math.inf):
            beyond = rows["player"][rows["elo"] == end]
            gaps = [[self.ranking_fit.compare(player, other).difference for other in beyond] for player in beyond]
            rows.loc[beyond.index, "outranks"] = [sum(gap > 0 for gap in its) for its in gaps]
        rows = rows.sort_values(["elo", "outranks", "elo_low", "elo_high"], ascending=False, kind="stable")
        pins = (rows["pin"] - rows["elo"]).loc[lambda offsets: offsets.abs() < math.inf]
        return rows.assign(
            anchor=[self.zero == [player] for player in rows["player"]], rating=rows["elo"] + pins.mean()
        )

    @cached_property
    def contenders(self) -> pd.DataFrame:
        """Those that an answer may name as the best, the strongest first. Only a round robin's baseline is one."""
        rows = self.strengths[self.strengths["current"]]
        competes = self.mode.each_against_each and len(rows) > 2
        rows = rows[rows["state"].isin([PlayerState.PLAYING, PlayerState.DELETED])]
        return rows if competes else rows[~rows["player"].isin([*self.pool, *([self.baseline] * (not self.pool))])]

    @cached_property
    def unplayable(self) -> list[str]:
        """The disabled players, if they leave no match to speak of. Their files may no longer be those that played."""
        rows = self.roster[self.roster["current"] & (self.roster["state"] != PlayerState.ABSENT)]
        disabled = rows["player"][rows["state"] == PlayerState.DISABLED].tolist()
        left = set(rows["player"]) - set(disabled)
        if self.mode.each_against_each:
            return disabled if len(left) < 2 else []
        return [] if left & set(self.opponents) and left - set(self.opponents) else disabled

    def gap(self, first: str, second: str) -> Comparison:
        """Return the difference of two players' figures, with the ranking fit's p-value."""
        found = compare(self.ranking_fit, first, second)
        if self.by_line and math.isfinite(difference := self._strength(first)[0] - self._strength(second)[0]):
            return found._replace(difference=difference)
        return found

    def rating(self, player: str) -> tuple[float, ...]:
        """Return a rating from all games, and its interval, on the scale that `rating` in the config has pinned."""
        reference, offset = self._scale
        return tuple(figure + offset for figure in compare(self.fit, player, reference)[:3])

    @property
    def reference(self) -> str:
        """The player whose rating is fixed."""
        return self._scale[0]

    @cached_property
    def _scale(self) -> tuple[str, float]:
        [anchor] = _anchors(self.fit, [self.baseline])
        pins = self.roster[~self.roster["superseded"]].set_index("player")["pin"].dropna()
        linked = [name for name in pins.index if math.isfinite(compare(self.fit, name, anchor).difference)]
        if not linked:
            return anchor, 0
        offsets = [pins[name] - self.fit.compare(name, linked[0]).difference for name in linked]
        return linked[0], sum(offsets) / len(offsets)

    def evidence(self, confirmations: Mapping[str, Tally]) -> QuotedGames:
        deleted = self.roster["player"][self.roster["state"] == PlayerState.DELETED].tolist()
        return QuotedGames(self.time, self.opponents, self.lines, confirmations, deleted)

    def _strength(self, player: str) -> tuple[float, ...]:
        if self.zero == [player]:
            return (0, 0, 0) if self.meetings or self.estimates else UNKNOWN[:3]
        if self.estimates:
            return self.estimates.get(player, UNKNOWN)[:3]
        if self.by_line:
            return estimate(self.lines.get(player, Tally()))[:3]
        known = player in self.ranking_fit.players
        return (self.ranking_fit.compare_with_mean(player, self.zero) if known else UNKNOWN)[:3]


def _anchors(fit: Ratings, opponents: list[str]) -> list[str]:
    """Return the opponents that have finite gaps to most players. Against any other, all would be rated infinite."""
    group = fit.largest_group
    return [opponent for opponent in opponents if opponent in group] or group[:1]


def compare(fit: Ratings, first: str, second: str) -> Comparison:
    """Return a gap, which is unknown for a player without games."""
    return fit.compare(first, second) if first in fit.players and second in fit.players else UNKNOWN
