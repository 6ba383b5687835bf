"""`mode = "gauntlet"`: every player against the baseline, or against each member of a pool."""

from arena.language import N_
from arena.modes.base import Lineup, Mode
from arena.schedule.fixed import Gauntlet


class GauntletMode(Mode[None]):
    """Plays `games` games in each pairing."""

    title = N_("gauntlet")
    takes_a_pool = True

    def schedule(self, lineup: Lineup[None]) -> Gauntlet:
        return Gauntlet(lineup.playable, *lineup.opponents, games=self.config.games, book_size=lineup.book_size)


MODE = GauntletMode
