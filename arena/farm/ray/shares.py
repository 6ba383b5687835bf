"""Divides a cluster among the runs that use it."""

from collections.abc import Sequence
from typing import NamedTuple


class Claim(NamedTuple):
    """One run's slots."""

    wanted: int
    held: int
    capacity: int
    """How many it could have with the cluster to itself."""

    @property
    def need(self) -> float:
        """The part of the cluster that it could use."""
        return min(1, self.wanted / self.capacity) if self.capacity else 0


def allowance(own: Claim, others: Sequence[Claim]) -> int:
    """Return the slots that a run may ask for: all it wants, unless another run has less than its max-min share.

    >>> allowance(Claim(wanted=99, held=8, capacity=8), [Claim(wanted=2, held=0, capacity=8)])
    6
    """
    needs = sorted(claim.need for claim in (own, *others))
    rest, level = 1.0, 1.0
    for served, need in enumerate(needs):
        level = rest / (len(needs) - served)
        rest -= min(need, level)

    def share(claim: Claim) -> int:
        return max(1, int(min(claim.need, level) * claim.capacity + 1e-6)) if claim.need else 0

    starved = any(other.held < share(other) for other in others)
    return share(own) if starved and own.need else own.wanted
