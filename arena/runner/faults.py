"""Tells whether games lost by fault are a player's doing or a host's, before forfeits fill a pairing."""

from collections import Counter, defaultdict, deque
from collections.abc import Collection, Iterable, Iterator

from arena.records import FAULTS, Game, Reason

IN_A_ROW = 10
WINDOW = 40
_BREAKDOWNS = (Reason.CRASH, Reason.HANG, Reason.TIME)
_FALSE_ALARM = 1e-4
"""The chance, at one fault, of blaming a host for faults that fall on all hosts alike."""


def fault_summary(game: Game) -> str:
    return game.detail.partition("\n")[0]


def losers_by_fault(games: Iterable[Game]) -> Iterator[tuple[str, Game]]:
    return ((game.loser_and_winner()[0], game) for game in games if game.reason in FAULTS)


class PlayerFaults:
    """A player fails by losing IN_A_ROW games by fault, or half of its last WINDOW by crash, hang or time."""

    def __init__(self) -> None:
        self._streaks: defaultdict[str, int] = defaultdict(int)
        self._breakdowns: defaultdict[str, deque[bool]] = defaultdict(lambda: deque(maxlen=WINDOW))

    def failing(self, game: Game) -> tuple[str, str] | None:
        """Take a game that counts, and return a player that must stop, with the reason."""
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


class HostFaults:
    """Counts each engine's pairs and faulty pairs by host. Its snapshots fail alike, so they are pooled."""

    def __init__(self) -> None:
        self._pairs: defaultdict[str, Counter[str]] = defaultdict(Counter)
        self._faults: defaultdict[str, Counter[str]] = defaultdict(Counter)

    def count(self, host: str, engines: Iterable[str], faulty: Iterable[str]) -> None:
        for engine in engines:
            self._pairs[engine][host] += 1
        for engine in faulty:
            self._faults[engine][host] += 1

    def suspects(self, engine: str, hosts: Collection[str]) -> set[str]:
        """Return the hosts on which the engine has failed, as long as they are few and another is left."""
        seen = set(self._faults[engine])
        return seen if len(seen) <= max(1, len(hosts) // 4) and not seen.issuperset(hosts) else set()

    def is_to_blame(self, host: str, engine: str) -> bool:
        """Whether the host has far more of the engine's faults than its share of the pairs explains."""
        pairs, faults = self._pairs[engine], self._faults[engine]
        other_pairs, other_faults = pairs.total() - pairs[host], faults.total() - faults[host]
        if not other_pairs or faults[host] / pairs[host] <= 5 * other_faults / other_pairs:
            return False
        from scipy.special import bdtrc

        return bool(bdtrc(faults[host] - 1, faults.total(), pairs[host] / pairs.total()) < _FALSE_ALARM / len(pairs))

    def forget(self, host: str) -> None:
        for counts in (*self._pairs.values(), *self._faults.values()):
            counts.pop(host, None)
