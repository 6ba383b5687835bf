"""Finds the hosts of a farm whose results disagree with those of the rest."""

import math
from collections.abc import Hashable, Mapping
from typing import NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray

from arena.stats.tally import Tally

Floats = NDArray[np.float64]
Indices = NDArray[np.intp]
Key = TypeVar("Key", bound=Hashable)

FALSE_ALARM_RATE = 0.01
"""The chance that any host of a sound farm is named, however many there are."""


class HostCheck(NamedTuple):
    p_value: float
    """For this host alone, against the hosts that agree; `nan` when it shares no pairing with them."""
    disagrees: bool


def odd_hosts(tallies: Mapping[str, Mapping[Key, Tally]]) -> dict[str, HostCheck]:
    """Test each host's lost, even and won pairs against the other hosts' in the same pairings.

    The worst host is set aside and the rest are tested again, so that it does not make them look odd.
    When just two hosts disagree, nothing says which is wrong, and both are named.
    """
    hosts, pairings, counts = _table(tallies)
    p_values = np.full(len(tallies), math.nan)
    odd = np.zeros(len(tallies), dtype=bool)
    while len(hosts):
        latest, statistics = _test(len(tallies), hosts, pairings, counts)
        p_values[~odd] = latest[~odd]
        suspects = latest < FALSE_ALARM_RATE / max(1, np.isfinite(p_values).sum())
        if not suspects.any():
            break
        odd |= suspects & np.isclose(statistics, statistics[suspects].max())
        kept = ~odd[hosts]
        hosts, pairings, counts = hosts[kept], pairings[kept], counts[kept]
    return {host: HostCheck(float(p_values[index]), bool(odd[index])) for index, host in enumerate(tallies)}


def _table(tallies: Mapping[str, Mapping[Key, Tally]]) -> tuple[Indices, Indices, Floats]:
    """Return a row for each host and pairing: their numbers, and the fresh pairs lost, even and won."""
    numbers: dict[Key, int] = {}
    rows = []
    for host, by_pairing in enumerate(tallies.values()):
        for key, tally in by_pairing.items():
            if any(pairs := tally.fresh_pentanomial):
                rows.append((host, numbers.setdefault(key, len(numbers)), sum(pairs[:2]), pairs[2], sum(pairs[3:])))
    table = np.array(rows, dtype=np.intp).reshape(-1, 5)
    return table[:, 0], table[:, 1], table[:, 2:].astype(float)


def _test(size: int, hosts: Indices, pairings: Indices, counts: Floats) -> tuple[Floats, Floats]:
    """Return each host's p-value and chi-squared, by the Cochran-Mantel-Haenszel test with pairings as strata."""
    everyone = _sums(pairings, counts, pairings.max() + 1)[pairings]
    shared = everyone.sum(axis=1) > counts.sum(axis=1)
    hosts, counts, everyone = hosts[shared], counts[shared], everyone[shared]
    own, total = counts.sum(axis=1, keepdims=True), everyone.sum(axis=1, keepdims=True)
    rates = everyone / total
    expected = _sums(hosts, own * rates, size)
    excess = _sums(hosts, counts, size) - expected
    multinomial = rates[:, :, None] * (np.eye(3) - rates[:, None, :])
    hypergeometric = multinomial * (own * (total - own) / (total - 1))[:, :, None]
    variances, axes = np.linalg.eigh(_sums(hosts, hypergeometric, size))
    varies = variances > 1e-9 * (1 + variances[:, -1:])
    squares = np.einsum("hi,hij->hj", excess, axes) ** 2
    statistics = (squares / np.where(varies, variances, np.inf)).sum(axis=1)
    statistics *= _tail_correction(excess, expected, _sums(hosts, (total - own) * rates, size))
    return np.array(list(map(_chi_squared_tail, statistics, varies.sum(axis=1)))), statistics


def _tail_correction(excess: Floats, own: Floats, others: Floats) -> Floats:
    """Return the ratio of the G statistic to Pearson's where it is below 1.

    Pearson's exaggerates a surplus of a rare outcome, which among many small hosts would be a common false alarm.
    """
    expected = np.hstack([own, others]) + 1e-9
    observed = np.maximum(expected + np.hstack([excess, -excess]), 1e-9)
    g = 2 * (observed * np.log(observed / expected) - observed + expected).sum(axis=1)
    pearson = ((observed - expected) ** 2 / expected).sum(axis=1)
    return np.asarray(np.clip(g / np.maximum(pearson, 1e-9), 0, 1))


def _chi_squared_tail(statistic: float, degrees: int) -> float:
    if degrees == 0:
        return math.nan
    return math.erfc(math.sqrt(statistic / 2)) if degrees == 1 else math.exp(-statistic / 2)


def _sums(groups: Indices, rows: Floats, size: int) -> Floats:
    sums = np.zeros((size, *rows.shape[1:]))
    np.add.at(sums, groups, rows)
    return sums
