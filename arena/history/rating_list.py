"""The ratings of all the players that have met under one set of conditions."""

import math
from collections import Counter
from collections.abc import Mapping, Sequence

from arena.errors import InputError
from arena.history.beaten import find_beaten, is_clearly_ahead
from arena.history.join import JoinedRuns, group_numbers
from arena.history.stored import Appearance
from arena.stats.ranking import rank_key
from arena.stats.ratings import Rating, fit_ratings
from arena.stats.tally import Tally

MAX_PLAYERS = 5000
"""In one list. The fit's memory grows with the square of this."""
UNPLACED = Rating(math.nan, math.nan, math.nan)


class RatingList:
    """The ratings under one set of conditions."""

    def __init__(self, joined: JoinedRuns) -> None:
        self.time, self.conditions, self.doubles = joined.time, joined.conditions, joined.doubles
        played: Counter[int] = Counter()
        for sides, tally in joined.tallies.items():
            played.update(dict.fromkeys(sides, tally.games))
        if len(played) > MAX_PLAYERS:
            raise InputError(
                f"a rating list holds at most {MAX_PLAYERS:,} players, not {len(played):,}. Name fewer runs."
            )
        labels = dict(zip(played, _labels([joined.players[number] for number in played]), strict=True))
        self.players = {name: joined.players[number] for number, name in labels.items()}
        self.games = {name: played[number] for number, name in labels.items()}
        tallies = {(labels[player], labels[opponent]): tally for (player, opponent), tally in joined.tallies.items()}
        self.pins = {name: pins[-1] for name, its in self.players.items() if (pins := _pins(its))}
        self.anchors = self._find_anchors(tallies)
        """For each player that is linked to the scale, the player from whose rating its own is measured."""
        self.fit = fit_ratings(tallies, next(iter(self.anchors.values())))
        placed = [(its, name) for name in self.players if not math.isnan((its := self._rating(name)).elo)]
        self.placed = {name: its for its, name in sorted(placed, key=lambda item: rank_key(*item[0]), reverse=True)}
        """The players that have a rating, the strongest first."""
        self.unplaced = [name for name in self.players if name not in self.placed]
        self.surest = sorted(self.placed, key=lambda name: -self.placed[name].low)
        """The same players by the low ends of their intervals, which luck in a few games does not raise."""
        self.beaten = find_beaten(self.fit, {name: self.players[name] for name in self.surest})

    def _find_anchors(self, tallies: Mapping[tuple[str, str], Tally]) -> dict[str, str]:
        """Link the groups that hold a pinned player; or else the largest, with its most played opponent at 0."""
        numbers = group_numbers([*((name,) for name in self.players), *tallies])
        group = dict(zip(self.players, numbers, strict=False))
        sizes = Counter(group.values())

        # Measured from a player that has never won, or never lost, every rating would be infinite.
        winners = {s[0] for s, t in tallies.items() if t.wins} | {s[1] for s, t in tallies.items() if t.losses}
        losers = {s[1] for s, t in tallies.items() if t.wins} | {s[0] for s, t in tallies.items() if t.losses}

        def merit(name: str) -> tuple[int, bool, bool, int]:
            is_opponent = any(each.is_opponent for each in self.players[name])
            return sizes[group[name]], name in winners and name in losers, is_opponent, self.games[name]

        anchors = {group[name]: name for name in sorted(self.pins, key=merit) or [max(self.players, key=merit)]}
        return {name: anchors[group[name]] for name in self.players if group[name] in anchors}

    def _rating(self, name: str) -> Rating:
        if not (anchor := self.anchors.get(name)):
            return UNPLACED
        return Rating(*(self.pins.get(anchor, 0) + figure for figure in self.fit.compare(name, anchor)[:3]))

    def rivals_of_the_first(self) -> list[str]:
        """Return the players that the first of the list is not clearly ahead of."""
        first, *others = self.placed
        return [
            name
            for name in others
            if not (
                is_clearly_ahead(self.fit, first, name, len(self.placed))
                if self.anchors[name] == self.anchors[first]
                else self.placed[first].low > self.placed[name].high
            )
        ]


def _labels(players: Sequence[Sequence[Appearance]]) -> list[str]:
    """Give each player its latest name. Where two share one, the run tells them apart."""
    latest = [appearances[-1] for appearances in players]
    labels = [each.row["label"] for each in latest]
    for qualifiers in ([each.run.folder.name for each in latest], [each.run.folder.as_posix() for each in latest]):
        uses = Counter(labels)
        labels = [
            f"{each.row['label']} ({qualifier})" if uses[label] > 1 else label
            for label, each, qualifier in zip(labels, latest, qualifiers, strict=True)
        ]
    uses = Counter(labels)
    return [f"{label} {number}" if uses[label] > 1 else label for number, label in enumerate(labels, 1)]


def _pins(appearances: Sequence[Appearance]) -> list[float]:
    return [rating for each in appearances if (rating := each.description.get("rating")) is not None]
