"""Notices a player that keeps failing, before its forfeits fill a pairing."""

from collections import defaultdict, deque

from arena.records import FAULTS, Game, Reason

IN_A_ROW = 10
WINDOW = 40
_BREAKDOWNS = (Reason.CRASH, Reason.HANG, Reason.TIME)


def fault_summary(game: Game) -> str:
    return game.detail.partition("\n")[0]


class FailureWatch:
    """A player fails by losing IN_A_ROW games by fault, or half of its last WINDOW by crash, hang or time."""

    def __init__(self) -> None:
        self._streaks: defaultdict[str, int] = defaultdict(int)
        self._breakdowns: defaultdict[str, deque[bool]] = defaultdict(lambda: deque(maxlen=WINDOW))

    def failing(self, game: Game) -> tuple[str, str] | None:
        """Take a game, and return a player that must stop, with the reason."""
        loser, winner = game.loser_and_winner()
        self._breakdowns[winner].append(False)
        self._breakdowns[loser].append(game.reason in _BREAKDOWNS)
        if game.reason not in FAULTS:
            self._streaks[winner] = self._streaks[loser] = 0
            return None
        self._streaks[winner] = 0
        self._streaks[loser] += 1
        last = f"the last by {game.reason} ({fault_summary(game)})"
        if self._streaks[loser] >= IN_A_ROW:
            return loser, f"it lost {IN_A_ROW} games in a row by fault, {last}"
        if 2 * (count := sum(self._breakdowns[loser])) >= WINDOW:
            return loser, f"it lost {count} of its last {len(self._breakdowns[loser])} games by fault, {last}"
        return None

    def forget(self, name: str) -> None:
        self._streaks.pop(name, None)
        self._breakdowns.pop(name, None)
