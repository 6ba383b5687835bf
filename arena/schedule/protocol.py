"""What the run loop asks of a schedule."""

from collections.abc import Collection, Iterable, Mapping
from typing import Any, NamedTuple, Protocol

from arena.records import Pair, PairResult


class Entrant(NamedTuple):
    """A player, as a schedule knows it."""

    name: str
    family: str = ""
    """The training run that it is a snapshot of, if any. A family's entrants are listed in training order."""
    values: tuple[float, ...] = ()
    """In a sweep, its value of each numeric option that is swept."""
    step: int | None = None
    """In a sweep of snapshots, its snapshot's place in training order."""
    program: str = ""
    """Equal for entrants of one program and architecture, for which equal nodes are fair."""
    deleted: bool = False
    """It has played, and can play no more."""


class Schedule(Protocol):
    """Decides the pairs of one time control.

    In a pair, the baseline is always the opponent; between two others, the one listed earlier is.
    """

    hold: bool
    """Whether more entrants may come."""

    def restore(self, results: Iterable[PairResult]) -> None:
        """Take a stored run's results, in any order and with gaps. Called once, before `next_pair`."""

    def next_pair(self, loaded: Collection[str] = ()) -> Pair | None:
        """Issue a pair, preferring the `loaded` players. None means that there is nothing to issue just now."""

    def record(self, result: PairResult) -> None:
        """Take the result of an issued pair. Results may arrive in any order; they count in the order of issue."""

    def add(self, entrant: Entrant) -> None:
        """Enter a new player, listed last. This can reopen a finished schedule."""

    def remove(self, name: str) -> None:
        """Withdraw a player. The results of its outstanding pairs will not come."""

    def retire(self, name: str) -> None:
        """The same for a player that was deleted. It stays part of what its games have shown."""

    @property
    def finished(self) -> bool:
        """Whether the answer is complete. Pairs still outstanding are then abandoned."""

    def pairings(self) -> list[tuple[str, str]]:
        """Return the (player, opponent) pairings that are certain to be played."""

    def pairs_left(self) -> int | None:
        """Return the most pairs that may still have to end, or None when there is no bound."""

    def verdict(self) -> Mapping[str, Any] | None:
        """Return the conclusion so far as strict JSON values, or None for a mode that draws none."""
