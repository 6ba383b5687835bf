"""A peak search's conclusion."""

from typing import Literal, NamedTuple, TypedDict

import numpy as np

from arena.schedule.peak.contest import Contest
from arena.schedule.peak.ladder import Ladder
from arena.schedule.peak.ledger import CONFIRMATION, Ledger
from arena.schedule.peak.plan import Stop
from arena.schedule.peak.race import DRAWS, assess, judge
from arena.stats.bradley_terry import Floats
from arena.stats.strengths import Posterior, fit

Phase = Literal["search", "confirmation", "done"]
Kind = Literal["snapshots", "values", "players"]
THINNING = 8
DRIFT_ELO = 250
"""Scale and drift are measured on the players this near the top."""


class Decision(NamedTuple):
    """The pick, and why the search stopped."""

    pick: str
    stop: Stop
    regret: float
    tolerance: float
    provisional: bool
    """It holds only until an interrupted confirmation is complete."""


class Interval(TypedDict):
    """A figure in Elo with its 95% credible interval."""

    elo: float
    low: float
    high: float


class RungVerdict(TypedDict):
    """What the search played at one limit, and found there."""

    limit: str
    """Empty for the asked limit."""
    games: int
    cost: float
    """In full-length games."""
    seconds: float | None
    dropped: bool
    scale: float | None
    """The size of the gaps here, relative to those at the asked limit."""
    drift: Interval | None
    """How far the strengths differ from those at the asked limit beyond that scale, as a standard deviation."""
    estimates: dict[str, Interval]
    """Against the mean of the snapshots near the top. Empty in a search without short games."""


class PeakVerdict(TypedDict):
    """docs/reference.md explains each key. Verdicts of format 1 end at `games_saved`."""

    best: str
    best_snapshot: str | None
    baseline_wins: bool
    phase: Phase
    stopped_by: Stop | None
    decided: bool
    reason: str
    probabilities: dict[str, float]
    estimates: dict[str, Interval]
    expected_loss: float
    search_games: int
    confirmation_games: int
    gauntlet_games: int
    games_saved: int
    search_cost: float
    tolerance: float
    rests_on_short_games: bool
    rungs: list[RungVerdict]
    opponents: list[str]
    compared: int
    kind: Kind
    ran_out_of_games: bool
    shares_openings: bool


def describe(
    contest: Contest, ledger: Ledger, ladder: Ladder, phase: Phase, decision: Decision | None, at_hand: Posterior | None
) -> PeakVerdict:
    """Return the verdict, from an estimate that is at hand or else from a new one.

    A new one uses the confirmation too, which the choice of the pick never does.
    """
    rules, index, shares = contest.rules, contest.field.index, [rung.share for rung in ladder.rungs]
    if at_hand:
        posterior = at_hand._replace(draws=at_hand.draws[:, ::THINNING])
    else:
        games = contest.games(((pairing, pairing.counted) for pairing in ledger), len(shares))
        posterior = fit(contest.field, games, shares, draws=DRAWS, seed=rules.seed)
    names, opponents = [*contest.snapshots, *rules.opponents], [index[name] for name in rules.opponents]
    numbers = [index[name] for name in names]
    draws = posterior.draws[0]
    means = posterior.mean[numbers] - posterior.mean[opponents].mean()
    estimates = dict(
        zip(names, _intervals(draws[:, numbers] - draws[:, opponents].mean(1)[:, None], means), strict=True)
    )
    rivals = numbers[: len(contest.snapshots)] if rules.is_pool else numbers
    chances = (
        np.bincount(draws[:, rivals].argmax(1), minlength=len(names)) / len(draws) if rivals else np.zeros(len(names))
    )

    pick, stop, regret, tolerance = None, None, 0.0, rules.tolerance or 0.0
    if decision:
        pick, stop, regret, tolerance, _ = decision
    elif contest.candidates:
        race = judge(contest, posterior, {})
        pick = max(contest.candidates, key=lambda name: estimates[name]["elo"])
        regret, tolerance = race.regret, race.tolerance
    baseline_wins = not rules.is_pool and pick is not None and estimates[pick]["elo"] < -1e-6

    rungs = _rungs(contest, ledger, ladder, posterior)
    search_cost = sum(rung["cost"] for rung in rungs)
    confirmations = [p for p in ledger if p.rung == CONFIRMATION and set(p.names) <= contest.entrants.keys()]
    confirmation_games = sum(pairing.counted.games for pairing in confirmations)
    repeating = any(pairing.repeats_itself for pairing in confirmations if pick in pairing.names)
    verdict = PeakVerdict(
        best=rules.opponents[0] if baseline_wins or pick is None else pick,
        best_snapshot=pick,
        baseline_wins=baseline_wins,
        phase=phase,
        stopped_by=stop,
        decided=stop == "tolerance",
        reason="",
        probabilities=dict(zip(names, chances.tolist(), strict=True)),
        estimates=estimates,
        expected_loss=regret,
        search_games=sum(rung["games"] for rung in rungs),
        confirmation_games=confirmation_games,
        gauntlet_games=2 * contest.budget,
        games_saved=2 * contest.budget - round(search_cost) - confirmation_games,
        search_cost=search_cost,
        tolerance=tolerance,
        rests_on_short_games=any(rung["games"] for rung in rungs[1:])
        and (bool(at_hand) or not _stands_alone(contest, ledger, pick, max(regret, tolerance))),
        rungs=rungs,
        opponents=list(rules.opponents),
        compared=int(np.sum(~contest.field.outsiders)),
        kind=_kind(contest),
        ran_out_of_games=repeating or (stop == "budget" and bool(ledger.deterministic)),
        shares_openings=bool(confirmation_games) and not ledger.confirmation_is_apart,
    )
    verdict["reason"] = _reason(verdict)
    return verdict


def _kind(contest: Contest) -> Kind:
    entrants = [contest.entrants[name] for name in contest.snapshots]
    if all(entrant.family and not entrant.values for entrant in entrants):
        return "snapshots"
    steps = {entrant.step for entrant in entrants}
    return "values" if len(steps) == 1 and all(entrant.values for entrant in entrants) else "players"


def _intervals(draws: Floats, centres: Floats) -> list[Interval]:
    lows, highs = np.quantile(draws, [0.025, 0.975], axis=0).tolist()
    return [Interval(elo=elo, low=low, high=high) for elo, low, high in zip(centres.tolist(), lows, highs, strict=True)]


def _stands_alone(contest: Contest, ledger: Ledger, pick: str | None, enough: float) -> bool:
    """Return whether the search's full-length games would justify the pick without any others."""
    if pick is None or not contest.candidates:
        return True
    race = assess(contest, contest.games(((p, p.counted) for p in ledger if p.rung == 0), 1), [1], {})
    return bool(race.regrets[contest.field.index[pick]] <= enough)


def _rungs(contest: Contest, ledger: Ledger, ladder: Ladder, posterior: Posterior) -> list[RungVerdict]:
    field, pairings, in_use = contest.field, contest.search(ledger), ladder.in_use()
    members = np.flatnonzero(~field.outsiders)
    near = members[posterior.mean[members] >= posterior.mean[members].max(initial=-np.inf) - DRIFT_ELO]
    draws = posterior.draws - posterior.draws[:, :, near].sum(2, keepdims=True) / max(1, len(near))
    shown = members.tolist() if len(ladder.rungs) > 1 else []
    rungs = []
    for number, (rung, cost) in enumerate(zip(ladder.rungs, ladder.costs(), strict=True)):
        played = [pairing for pairing in pairings if pairing.rung == number]
        games, seconds = sum(pairing.counted.games for pairing in played), ladder.seconds(number)
        curve = draws[number][:, shown]
        scale, drift = _transfer(draws[0][:, near], draws[number][:, near]) if number and games else (None, None)
        rungs.append(
            RungVerdict(
                limit=rung.limit,
                games=games,
                cost=games * cost,
                seconds=seconds and seconds * games / 2,
                dropped=number not in in_use,
                scale=scale,
                drift=drift,
                estimates=dict(zip((field.names[n] for n in shown), _intervals(curve, curve.mean(0)), strict=True)),
            )
        )
    return rungs


def _transfer(asked: Floats, short: Floats) -> tuple[float | None, Interval | None]:
    """Regress the strengths at the asked limit on those of a rung, in each draw. Both are centred."""
    if asked.shape[1] < 3:
        return None, None
    slopes = (asked * short).sum(1) / (short * short).sum(1)
    drifts = np.sqrt(((asked - slopes[:, None] * short) ** 2).sum(1) / (asked.shape[1] - 2))
    return float(1 / np.median(slopes)), _intervals(drifts[:, None], np.median(drifts)[None])[0]


def _reason(verdict: PeakVerdict) -> str:
    """Return the verdict in English, for programs that log it. Reports word it themselves."""
    snapshots, pick = len(verdict["estimates"]) - len(verdict["opponents"]), verdict["best_snapshot"]
    opening = {
        None: "The search goes on",
        "tolerance": "The search stopped at its tolerance",
        "budget": "The search stopped undecided at the cost of a gauntlet",
        "repeats": "The search stopped undecided because the engines are deterministic and have no new game to play",
    }[verdict["stopped_by"]]
    sentences = [
        f"{opening}: it expects to be {verdict['expected_loss']:.1f} Elo from the best snapshot, "
        f"and {round(verdict['tolerance'], 1):g} is allowed."
        if snapshots > 1
        else f"There is {'only one' if snapshots else 'no'} snapshot, so there is nothing to search."
    ]
    if pick and verdict["baseline_wins"] and verdict["phase"] == "done":
        its = verdict["estimates"][pick]
        sentences.append(
            f"The baseline {verdict['best']} beats them all{'' if its['high'] < 0 else ', though not beyond doubt'}: "
            f"the best of them, {pick}, is at {its['elo']:+.1f} Elo "
            f"(95% interval {its['low']:+.1f} to {its['high']:+.1f})."
        )
    if verdict["ran_out_of_games"] or verdict["stopped_by"] == "repeats":
        sentences.append("The engines repeat themselves, and ran out of new games. Use a larger book.")
    if verdict["shares_openings"]:
        sentences.append("The confirmation shares openings with the search, because the book has too few others.")
    return " ".join(sentences)
