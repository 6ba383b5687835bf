"""One joint estimate of all players, which learns from the results how alike successive snapshots are.

The likelihood is Bradley-Terry on decisive games, so differences are on the scale of R. The prior is a mixture of
Gaussian processes, each weighted by how well it explains the results. docs/peak.md gives the method.
"""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from arena.stats.elo import ELO_PER_LOGIT
from arena.stats.tally import Tally

Floats = NDArray[np.float64]
Pairing = tuple[str, str]

TRENDS = ((0, 1), (25, 0.3), (60, 0.3), (60, 0.6), (150, 0.5), (40, 0.1))
"""The smooth part of a training run: its size in Elo, and the share of the run over which it changes."""
FLAT_ODDS = 3
"""How much likelier no trend is taken to be, beforehand, than any one of the others."""
ROUGHNESS = (3, 7, 15, 35)
"""Elo by which a single snapshot strays from the trend."""
WILDEST = (80, 0.1, 80)
"""The size, length and roughness of the loosest prior, which the pilot fit also uses."""
SPREADS = (15, 40, 120)
"""Elo between unrelated players or runs. It is learned only among MANY_GROUPS or more; otherwise the widest holds."""
MANY_GROUPS = 4
SPIKE_CHANCE, SPIKE_ELO = 0.6, 30
"""The prior chance that one snapshot stands apart from all this, and by about how much."""
HOPELESS_ELO = 150
"""A player further than this below the top is cut loose, so that a collapse does not pass for roughness."""
REFERENCE_ELO = 500
"""The prior spread of a player outside the families, such as the baseline."""
IMAGINED_VARIANCE = 25
"""The pairs' spread is measured as if it came after 100 independent, even games."""
TAIL, DROP_ELO, CERTAINTY = 3, 10, 0.99


@dataclass(slots=True)
class Decisive:
    """What the fit needs of a pairing: its fresh wins and losses, and how they fell into pairs."""

    wins: int = 0
    losses: int = 0
    double_wins: int = 0
    double_losses: int = 0
    splits: int = 0

    def add(self, wins: int, losses: int, pairs: int = 1) -> None:
        self.wins += wins * pairs
        self.losses += losses * pairs
        self.double_wins += (wins == 2) * pairs
        self.double_losses += (losses == 2) * pairs
        self.splits += wins * losses * pairs


class Posterior(NamedTuple):
    """Strengths in Elo, on a scale whose zero is arbitrary."""

    mean: Floats
    draws: Floats
    """Equally likely rows of strengths."""
    information: float
    """What an average decisive game between equals adds to the precision of their difference."""


def fit(
    families: Sequence[Sequence[str]],
    baseline: str,
    results: Collection[tuple[Pairing, Decisive]],
    *,
    draws: int,
    seed: int = 0,
) -> Posterior:
    """Return the joint estimate of the families' members, in their order, and then of the baseline.

    An unrelated player is a family of one. Other players named in `results` only link those who met them.
    The outcome depends on the counts and the seed alone, not on the order in which the games were played.
    """
    names = [*(name for family in families for name in family), baseline]
    linking = sorted({name for pairing, _ in results for name in pairing}.difference(names))
    priors, odds = _priors(tuple(map(len, families)))
    games = _Games([*names, *linking], results)
    pilot = _pilot(games, priors[-1])
    precision, shift = games.linearised(pilot)
    dispersion = games.dispersion(pilot)
    precision, shift = _without_last(len(linking), precision / dispersion, shift / dispersion)
    centre, slack = np.zeros(len(names)), np.full(len(names), float(REFERENCE_ELO))
    centre[:-1], slack[:-1] = _cut_loose(pilot[: len(names) - 1])
    mean, sample = _mixture(priors + np.diag(slack**2), odds, precision, shift - precision @ centre, draws, seed)
    return Posterior(mean + centre, sample + centre, 0.25 / ELO_PER_LOGIT**2 / dispersion)


class _Games:
    """The likelihood, over the players in the order of `names`."""

    def __init__(self, names: Sequence[str], results: Collection[tuple[Pairing, Decisive]]) -> None:
        self.size = len(names)
        index = {name: number for number, name in enumerate(names)}
        rows = [
            (index[player], index[opponent], d.wins, d.losses, d.double_wins, d.double_losses, d.splits)
            for (player, opponent), d in results
        ]
        table = np.array(rows, dtype=np.intp).reshape(-1, 7).T
        self._player, self._opponent, self._wins, self._losses = table[:4]
        self._pairs = table[4:]
        self._decisive = self._wins + self._losses

    def _rates(self, elo: Floats) -> Floats:
        rates: Floats = 0.5 + 0.5 * np.tanh((elo[self._player] - elo[self._opponent]) / (2 * ELO_PER_LOGIT))
        return rates

    def linearised(self, elo: Floats) -> tuple[Floats, Floats]:
        """Return the Gaussian that matches the likelihood at `elo`, as a precision and precision times mean."""
        size, rate = self.size, self._rates(elo)
        weight = self._decisive * rate * (1 - rate) / ELO_PER_LOGIT**2
        links = np.bincount(self._player * size + self._opponent, weight, size * size).reshape(size, size)
        links = links + links.T
        precision = np.diag(links.sum(1, dtype=float)) - links
        surprise = (self._wins - self._decisive * rate) / ELO_PER_LOGIT
        slope = np.bincount(self._player, surprise, size) - np.bincount(self._opponent, surprise, size)
        return precision, precision @ elo + slope

    def dispersion(self, elo: Floats) -> float:
        """Return the variance over pairs relative to independent games: below 1 when colour or opening decides many."""
        win = self._rates(elo)
        loss = 1 - win
        double_wins, double_losses, splits = self._pairs
        seen = loss**2 @ (self._wins + 2 * double_wins) + win**2 @ (self._losses + 2 * double_losses)
        seen += self.size / 4 - 2 * (win * loss) @ splits  # each fitted strength absorbs a game's worth
        return float((seen + IMAGINED_VARIANCE) / ((win * loss) @ self._decisive + IMAGINED_VARIANCE))


@lru_cache(maxsize=1)
def _priors(sizes: tuple[int, ...]) -> tuple[Floats, Floats]:
    """Return the priors' covariances, loosest last and with an empty row for the baseline, and their odds."""
    family = np.repeat(np.arange(len(sizes)), sizes)
    related = family[:, None] == family
    place = np.concatenate([np.linspace(0, 1, size) for size in sizes])
    in_run = related.sum(1) > 1
    shapes = [(*trend, rough) for trend in TRENDS for rough in ROUGHNESS] if in_run.any() else []
    spreads = SPREADS if len(sizes) >= MANY_GROUPS else SPREADS[-1:]
    grid = [(*shape, spread) for shape in [*shapes, WILDEST] for spread in spreads]
    distance = (place[:, None] - place) ** 2
    covariances = [
        related * spread**2
        + in_run * (related * size**2 * np.exp(-distance / (2 * length**2)) + rough**2 * np.eye(len(place)))
        for size, length, rough, spread in grid
    ]
    odds = np.array([1.0 if size else FLAT_ODDS for size, *_ in grid])
    return np.pad(np.array(covariances), ((0, 0), (0, 1), (0, 1))), odds


def _cut_loose(elo: Floats) -> tuple[Floats, Floats]:
    """Return what to add to the prior's mean and spread for players who seem to be this strong."""
    excess = np.maximum(elo.max() - elo - HOPELESS_ELO, 0)
    return -excess, excess


def _pilot(games: _Games, prior: Floats) -> Floats:
    """Return rough, finite strengths: Newton's method under one loose prior."""
    members = len(prior) - 1
    covariance = np.zeros((games.size, games.size))
    covariance[:members, :members] = prior[:-1, :-1]
    elo, identity = np.zeros(games.size), np.eye(games.size)
    slack = np.full(games.size, float(REFERENCE_ELO))
    for _ in range(30):
        slack[:members] = _cut_loose(elo[:members])[1]
        loosened = covariance + np.diag(slack**2)
        precision, shift = games.linearised(elo)
        step = np.linalg.solve(identity + loosened @ precision, loosened @ shift) - elo
        longest = np.abs(step).max()
        elo += step / max(1, longest / 300)  # a full step can overshoot where the likelihood is flat
        if longest < 5:
            break
    return elo


def _without_last(count: int, precision: Floats, shift: Floats) -> tuple[Floats, Floats]:
    """Integrate the last players out of a Gaussian likelihood, so that they cost the mixture no time."""
    if not count:
        return precision, shift
    across = precision[-count:, :-count]
    carried = np.linalg.solve(precision[-count:, -count:] + np.eye(count) / REFERENCE_ELO**2, across).T
    return precision[:-count, :-count] - carried @ across, shift[:-count] - carried @ shift[-count:]


@lru_cache(maxsize=4)
def _noise(seed: int, draws: int, size: int) -> tuple[Floats, Floats]:
    """Return standard normal rows for the strengths, and a number for each row's spike."""
    noise = np.random.default_rng(abs(seed)).standard_normal((size + 1, draws)).T
    return noise[:, 1:].copy(), noise[:, 0].copy()


def _mixture(
    priors: Floats, odds: Floats, precision: Floats, shift: Floats, draws: int, seed: int
) -> tuple[Floats, Floats]:
    """Return the posterior's mean and draws, over every prior, each with no spike or with one at any member."""
    size = len(shift)
    factors = np.eye(size) + priors @ precision
    # Column i of `kept` is how far the posterior mean moves when player i's prior mean does.
    kept = np.linalg.inv(factors)
    pull = shift @ kept
    means = (priors @ pull[..., None])[..., 0]
    evidence = np.log(odds) + (means @ shift - np.linalg.slogdet(factors)[1]) / 2

    # A spike adds to one player's prior variance: a change of rank one, so all of them come from the same inverse.
    spike_variance = 1 / (SPIKE_ELO**-2.0 + np.einsum("ji,mji->mi", precision, kept))
    spike_mean = pull * spike_variance
    spike_evidence = (pull * spike_mean + np.log(spike_variance / SPIKE_ELO**2)) / 2
    spike_evidence += np.log(SPIKE_CHANCE / (1 - SPIKE_CHANCE) / (size - 1))
    spike_evidence[:, -1] = spike_variance[:, -1] = spike_mean[:, -1] = 0  # the baseline's column stands for no spike
    weights = evidence[:, None] + spike_evidence
    weights = np.exp(weights - weights.max())
    weights /= weights.sum()
    mean = weights.sum(1) @ means + np.einsum("mij,mj->i", kept, weights * spike_mean)

    picks = np.searchsorted(weights.cumsum(), (np.arange(draws) + 0.5) / draws)
    prior_of, spike_at = np.divmod(picks, size)
    noise, spike_noise = _noise(seed, draws, size)
    spikes = spike_mean.flat[picks] + np.sqrt(spike_variance.flat[picks]) * spike_noise
    sample = means[prior_of] + kept[prior_of, :, spike_at] * spikes[:, None]
    used, starts = np.unique(prior_of, return_index=True)
    for prior, start, end in zip(used, starts, [*starts[1:], draws], strict=True):
        sample[start:end] += noise[start:end] @ np.linalg.cholesky(kept[prior] @ priors[prior]).T
    return mean, sample


def passed_peak(
    families: Mapping[str, Sequence[str]], baseline: str, tallies: Mapping[tuple[str, str], Tally]
) -> dict[str, str]:
    """Return the best snapshot of each family that has clearly passed its peak.

    A family lists its snapshots in training order; those without a fresh game are left out. Its tail is the latest
    tenth, and at least TAIL snapshots. It has passed its peak when the whole tail is estimated to be DROP_ELO below
    the average of the peak and its better neighbour, and the tail's median is so with probability CERTAINTY.
    So one odd snapshot, good or bad, raises no alarm.
    """
    results: dict[Pairing, Decisive] = {}
    for pairing, tally in tallies.items():
        for wins, _, losses, pairs in tally.evidence():
            results.setdefault(pairing, Decisive()).add(wins, losses, pairs)
    played = {name for pairing in results for name in pairing}
    peaks = {}
    for family, members in families.items():
        names = [name for name in members if name in played]
        tail = len(names) - max(TAIL, len(names) // 10)
        if not family or tail < 1:
            continue
        mean, draws, _ = fit([names], "" if baseline in names else baseline, results.items(), draws=1024)
        peak = int(mean[:tail].argmax())
        neighbour = max((near for near in (peak - 1, peak + 1) if 0 <= near < tail), key=mean.item, default=peak)
        drops = (draws[:, peak] + draws[:, neighbour]) / 2 - draws[:, tail:-1].T
        if drops.mean(1).min() > DROP_ELO and np.mean(np.median(drops, axis=0) > DROP_ELO) >= CERTAINTY:
            peaks[family] = names[peak]
    return peaks
