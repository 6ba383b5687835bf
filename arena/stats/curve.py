"""Questions about the peaks of strength curves: whether a run has passed its peak, and which of two peaks is higher."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from arena.stats.bradley_terry import Floats, Games, Tallies
from arena.stats.elo import UNKNOWN
from arena.stats.priors import CurvePoint, Field
from arena.stats.strengths import Posterior, fit

TAIL, DROP_ELO, CERTAINTY = 3, 10, 0.99


class Decline(NamedTuple):
    """How far a family's latest snapshots lie below its peak."""

    peak: int
    chance: float
    """That the tail's median is more than DROP_ELO below the peak; 0 unless the whole tail is estimated to be."""
    drops: Floats
    """Each draw's drop."""
    players: list[int]
    """The peak, its better neighbour and the tail."""


class PeakComparison(NamedTuple):
    """The best of one family minus the best of another, with its 95% interval and a two-sided p-value."""

    difference: float
    low: float
    high: float
    p_value: float
    first_peak: str
    second_peak: str


def decline(posterior: Posterior, family: Sequence[int]) -> Decline | None:
    """Compare a family's tail, which is its latest tenth and at least TAIL snapshots, with its peak.

    The peak is averaged with its better neighbour, so that one odd snapshot, good or bad, makes no decline.
    """
    tail = len(family) - max(TAIL, len(family) // 10)
    if tail < 1:
        return None
    mean, draws = posterior.mean[list(family)], posterior.draws[0][:, family]
    peak = int(mean[:tail].argmax())
    neighbour = max((near for near in (peak - 1, peak + 1) if 0 <= near < tail), key=mean.item, default=peak)
    drops = (draws[:, peak] + draws[:, neighbour]) / 2 - draws[:, tail:].T
    median = np.median(drops, axis=0)
    chance = float(np.mean(median > DROP_ELO)) if drops.mean(1).min() > DROP_ELO else 0
    return Decline(family[peak], chance, median, [family[peak], family[neighbour], *family[tail:]])


def passed_peak(families: Mapping[str, Sequence[str]], baseline: str, tallies: Tallies) -> dict[str, str]:
    """Return the best snapshot of each family whose `decline` has the chance CERTAINTY.

    A family lists its snapshots in training order; those without a new game are left out.
    """
    played = {name for pairing, tally in tallies.items() if tally.distinct_games for name in pairing}
    peaks = {}
    for family, members in families.items():
        names = [name for name in members if name in played]
        if family and len(names) > TAIL:
            field = _field([names], tallies, baseline)
            found = decline(fit(field, [Games.from_tallies(field.index, tallies)], draws=1024), range(len(names)))
            if found and found.chance >= CERTAINTY:
                peaks[family] = names[found.peak]
    return peaks


def compare_peaks(first: Sequence[str], second: Sequence[str], tallies: Tallies) -> PeakComparison:
    """Compare the true best of two families, each listed in training order, from games at one limit.

    The best result of many is lucky, and more so in the family with more snapshots or fewer games. Here each draw of
    the joint estimate has its own two peaks, so that luck is allowed for. The figure is nan if no game links them.
    """
    played = {name for pairing, tally in tallies.items() if tally.distinct_games for name in pairing}
    families = [[name for name in names if name in played] or names for names in (first, second)]
    field = _field(families, tallies)
    games = Games.from_tallies(field.index, tallies)
    posterior = fit(field, [games], draws=4096)
    members = [[field.index[name] for name in names] for names in families]
    peaks = [numbers[posterior.mean[numbers].argmax()] for numbers in members]
    names = field.names[peaks[0]], field.names[peaks[1]]

    games = games.only((games.wins + games.losses).any(axis=1))
    links = coo_array((np.ones(len(games.players)), (games.players, games.opponents)), shape=(games.size, games.size))
    if len(set(connected_components(links, directed=False)[1][peaks])) > 1:
        return PeakComparison(*UNKNOWN, *names)
    gaps = posterior.draws[0][:, members[0]].max(1) - posterior.draws[0][:, members[1]].max(1)
    low, high = np.quantile(gaps, [0.025, 0.975]).tolist()
    p_value = 2 * (min(np.sum(gaps <= 0), np.sum(gaps >= 0)) + 1) / (len(gaps) + 1)
    return PeakComparison(float(gaps.mean()), low, high, min(1.0, float(p_value)), *names)


def _field(families: Sequence[Sequence[str]], tallies: Tallies, *others: str) -> Field:
    """Return the families' members in their order, and then as outsiders all who only link them."""
    members = {
        name: CurvePoint(name, str(number), (step,))
        for number, names in enumerate(families)
        for step, name in enumerate(names)
    }
    outsiders = {*others, *(name for pairing in tallies for name in pairing)} - members.keys()
    return Field([*members.values(), *(CurvePoint(name, outsider=True) for name in sorted(outsiders))])
