"""What the joint estimate says about the race between the snapshots, and when it is made anew."""

from concurrent.futures import Future, ThreadPoolExecutor
from typing import NamedTuple

import numpy as np

from arena.schedule.peak.contest import Contest
from arena.schedule.peak.ladder import Ladder
from arena.schedule.peak.ledger import CONFIRMATION, Ledger, Pairing
from arena.stats.bradley_terry import Floats, Games
from arena.stats.strengths import Posterior, fit, standard_noise

DRAWS = 2048
LARGEST_TOLERANCE = 3.0
GAUNTLET_SHARE, SMALLEST_TOLERANCE = 0.9, 0.03
"""The default tolerance is this share of the gauntlet's regret, plus this share of its standard error."""
STRETCHED_FIELDS, STRETCHES, DISTRUST = (5, 20, 100), (0.65, 1.4, 1.7), 0.4
"""With short games, a regret allows for far more drift than most runs have, so the default tolerance is stretched. It
shrinks for a few snapshots, which cannot show their drift, and by up to the share DISTRUST when a large one shows."""
FAR, FAR_GROWTH, NEAR_GROWTH = 1.4, 0.3, 0.1
"""The games grow by one of these shares between two estimates: the first while the regret is FAR tolerances or more."""


class Race(NamedTuple):
    """The standing of the snapshots among themselves. Players are numbered as in the contest's field."""

    posterior: Posterior
    leader: int
    regrets: Floats
    """By how much each player is expected to trail the true best."""
    tolerance: float
    seen: dict[Pairing, int]
    """The pairs that the estimate rests on."""

    @property
    def regret(self) -> float:
        return float(self.regrets[self.leader])

    def batch(self, spent: float) -> float:
        """Return how much to spend before the next estimate, in full-length pairs."""
        growth = FAR_GROWTH if self.regret > FAR * self.tolerance else NEAR_GROWTH
        return max(4, len(self.regrets) / 2, spent * growth)


def assess(contest: Contest, games: list[Games], shares: list[float], seen: dict[Pairing, int]) -> Race:
    return judge(contest, fit(contest.field, games, shares, draws=DRAWS, seed=contest.rules.seed), seen)


def judge(contest: Contest, posterior: Posterior, seen: dict[Pairing, int]) -> Race:
    rules, racers = contest.rules, contest.racers
    leader, draws = int(racers[posterior.mean[racers].argmax()]), posterior.draws[0][:, racers]
    best = draws.max(1)
    regrets = np.mean(best - posterior.draws[0][:, leader]) + posterior.mean[leader] - posterior.mean
    if (tolerance := rules.tolerance) is None:
        # Let the gauntlet pick in each draw. Were that draw the truth, this is how it would fare.
        error = float(rules.rounds * posterior.information[0]) ** -0.5
        picks = (draws + error * standard_noise(rules.seed, *draws.shape)).argmax(1)
        gauntlet = float(np.mean(best - draws[np.arange(len(draws)), picks]))
        tolerance = min(LARGEST_TOLERANCE, GAUNTLET_SHARE * gauntlet + SMALLEST_TOLERANCE * error)
        if len(posterior.draws) > 1:
            tolerance *= float(np.interp(len(racers), STRETCHED_FIELDS, STRETCHES))
            tolerance *= 1 - DISTRUST * posterior.large_drift
    return Race(posterior, leader, regrets, tolerance, seen)


class Assessor:
    """Keeps one contest's race up to date, in a thread when asked to, so that no slot waits for it."""

    def __init__(self, contest: Contest, ledger: Ledger, ladder: Ladder, *, background: bool) -> None:
        self._contest, self._ledger, self._ladder, self.background = contest, ledger, ladder, background
        self._coming: Future[Race] | None = None
        self.race: Race | None = None
        self.unseen = 0.0
        """The cost of the results since the latest estimate was begun, in full-length pairs."""

    @property
    def is_current(self) -> bool:
        return self.race is not None and not self.unseen and not self._coming

    def renew(self) -> None:
        """Begin a new estimate, unless one is under way."""
        if self._coming:
            return
        # Results ahead of their turn steer the search, though they decide nothing. Otherwise one slow pair would
        # leave every other slot playing by an old estimate, and far beyond the point of stopping.
        pairings = [pairing for pairing in self._ledger if pairing.rung != CONFIRMATION]
        shares = [rung.share for rung in self._ladder.rungs]
        games = self._contest.games(((pairing, pairing.ended) for pairing in pairings), len(shares))
        inputs = self._contest, games, shares, {pairing: pairing.ended.pairs for pairing in pairings}
        self.unseen = 0
        if self.background:
            thread = ThreadPoolExecutor(1)
            self._coming = thread.submit(assess, *inputs)
            thread.shutdown(wait=False)
        else:
            self.race = assess(*inputs)

    def collect(self, *, wait: bool = False) -> None:
        if self._coming and (wait or self._coming.done()):
            self.race, self._coming = self._coming.result(), None

    def current(self) -> Race:
        """Return the race as of all the results, and wait for it if need be."""
        self.collect(wait=True)
        if not self.is_current:
            self.renew()
            self.collect(wait=True)
        assert self.race
        return self.race
