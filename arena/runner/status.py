"""How a run stands, for the progress display and for `on_progress`."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple

from arena.modes.base import Mode
from arena.runner.match import Match


class Rank(NamedTuple):
    """A player's lead over the baseline so far, with its 95% interval."""

    player: str
    family: str
    time: str
    elo: float
    elo_low: float
    elo_high: float
    games: int
    """At the limit that was asked for."""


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
    _opponents: Sequence[str] = field(repr=False)

    @property
    def may_end_sooner(self) -> bool:
        """Whether `games_left` is only an upper bound."""
        return self._mode.has_verdict

    @cached_property
    def standing(self) -> str:
        """A few words on how far the verdict has come."""
        verdict = self._matches[0].verdict
        return self._mode.standing(verdict) if verdict else ""

    @cached_property
    def ranking(self) -> list[Rank]:
        """The players of each time control, in the config's order."""
        ranks = []
        for match in self._matches:
            games: Counter[str] = Counter()
            for (player, opponent, _), tally in match.tallies.items():
                games.update({player: tally.games, opponent: tally.games})
            lines = {key[:2]: tally for key, tally in match.tallies.items() if not key[2] and tally.games}
            strengths = self._mode.strengths(match.verdict, lines, self._opponents)
            ranks += [
                Rank(
                    name, player.engine if player.place is not None else "", match.control.token, *its[:3], games[name]
                )
                for name, player in match.entered.items()
                if (its := strengths.get(name))
            ]
        return ranks
