"""A player's lead over its opponents, in words."""

import math

from arena import figures
from arena.language import _
from arena.stats.elo import estimate
from arena.stats.tally import Tally


def margin(tally: Tally) -> str:
    """Return a phrase such as "+29.4 Elo (95% interval +13.5 to +45.3, 1,900 games)"."""
    lead, low, high, _los = estimate(tally)
    games = _("{games:,} games").format(games=tally.games)
    if tally.distinct_games < tally.games:
        games = _("{games:,} games, of which {distinct:,} distinct").format(
            games=tally.games, distinct=tally.distinct_games
        )
    if not (math.isfinite(lead) and tally.distinct_games):
        return _("{wins:,} wins and {losses:,} losses ({games})").format(
            wins=tally.wins, losses=tally.losses, games=games
        )
    return _("{elo} Elo (95% interval {interval}, {games})").format(
        elo=figures.elo(lead), interval=figures.interval(low, high), games=games
    )
