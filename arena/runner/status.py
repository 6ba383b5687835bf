"""How a run stands, for the progress display and for `on_progress`."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple

from arena.config.sweeps import unswept_name
from arena.config.values import Player
from arena.modes.base import Mode
from arena.runner.match import Match
from arena.stats.ranking import rank_key
from arena.steps import training_steps


class Rank(NamedTuple):
    """A player's lead over the baseline so far, with its 95% interval."""

    player: str
    family: str
    """Its training run, with the values of a sweep; or '' for a player that is no snapshot."""
    step: int | None
    time: str
    elo: float
    elo_low: float
    elo_high: float
    games: int
    """At the limit that was asked for."""

    def merit(self) -> tuple[float, float]:
        return rank_key(self.elo, self.elo_low, self.elo_high)


@dataclass
class Status:
    """A moment of a run. Read `ranking` and `standing` at once, since they are made when first asked for."""

    seconds: float
    games_played: int
    """By this command."""
    games_left: int | None
    """None for an SPRT without a cap."""
    slots: int
    _mode: Mode[Any] = field(repr=False)
    _matches: Sequence[Match] = field(repr=False)
    opponents: Sequence[str]
    """The baseline, or the pool."""

    @property
    def may_end_sooner(self) -> bool:
        """Whether `games_left` is only an upper bound."""
        return self._mode.has_verdict

    @property
    def seconds_left(self) -> float | None:
        """How long `games_left` should take, or None while that is unknown."""
        if not self.games_left or not self.games_played:
            return None
        if len(self._matches) == 1 and not self._mode.adaptive:
            return self.games_left * self.seconds / self.games_played
        # The games so far may have been shorter than those that are left.
        waiting = [match for match in self._matches if match.games_left]
        if not all(match.full_games for match in waiting):
            return None
        slot_s = sum((match.games_left or 0) * match.full_cost_s / match.full_games for match in waiting)
        return slot_s / max(1, self.slots)

    @property
    def leader(self) -> Rank | None:
        """The mode's pick, or else the strongest so far at the last time control that has results."""
        rated = [rank for rank in self.ranking if not math.isnan(rank.elo)]
        verdict = self._matches[0].verdict
        pick = verdict and self._mode.pick(verdict)
        if picked := [rank for rank in rated if rank.player == pick]:
            return picked[0]
        return max((rank for rank in rated if rank.time == rated[-1].time), key=Rank.merit, default=None)

    @cached_property
    def standing(self) -> str:
        """A few words on how far the verdict has come."""
        verdict = self._matches[0].verdict
        return self._mode.standing(verdict) if verdict else ""

    @cached_property
    def ranking(self) -> list[Rank]:
        """The players of each time control, in the config's order."""
        ranks: list[Rank] = []
        for match in self._matches:
            games: Counter[str] = Counter()
            for (player, opponent, _), tally in match.tallies.items():
                games.update({player: tally.games, opponent: tally.games})
            lines = {key[:2]: tally for key, tally in match.tallies.items() if not key[2] and tally.games}
            strengths = self._mode.strengths(match.verdict, lines, self.opponents)
            if not self._mode.each_against_each:
                strengths = {name: its for name, its in strengths.items() if name not in self.opponents}
            steps = _steps(match.entered.values())
            for name in filter(strengths.__contains__, match.entered):
                family, step = steps.get(name, ("", None))
                ranks.append(Rank(name, family, step, match.control.token, *strengths[name][:3], games[name]))
        return ranks


def _steps(players: Iterable[Player]) -> dict[str, tuple[str, int]]:
    """Return each snapshot's family and step, by its player's name."""
    stems: defaultdict[str, dict[str, str]] = defaultdict(dict)
    for player in players:
        if player.place is not None:
            snapshot = unswept_name(player)
            family = player.engine + player.name.removeprefix(snapshot)
            stems[family][player.name] = snapshot.removeprefix(f"{player.engine}/")
    steps = {family: training_steps(its.values()) for family, its in stems.items()}
    return {name: (family, steps[family][stem]) for family, its in stems.items() for name, stem in its.items()}
