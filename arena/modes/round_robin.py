"""`mode = "round-robin"`: every player against every other."""

from collections.abc import Mapping, Sequence

from arena.language import N_
from arena.modes.base import Lineup, Mode, Strength
from arena.schedule.fixed import RoundRobin
from arena.stats.ratings import fit_ratings
from arena.stats.tally import Tally


class RoundRobinMode(Mode[None]):
    """Plays `games` games in each pairing. The baseline is only the zero of the ratings."""

    title = N_("round robin")
    each_against_each = True
    takes_odds = False

    def pairings(self, players: int, opponents: int) -> int:
        return (players + opponents) * (players + opponents - 1) // 2

    def schedule(self, lineup: Lineup[None]) -> RoundRobin:
        return RoundRobin(lineup.playable, *lineup.opponents, games=self.config.games, book_size=lineup.book_size)

    @classmethod
    def strengths(
        cls, verdict: None, tallies: Mapping[tuple[str, str], Tally], opponents: Sequence[str]
    ) -> Mapping[str, Strength]:
        return {player: Strength(*rating) for player, rating in fit_ratings(tallies, opponents[0]).players.items()}


MODE = RoundRobinMode
