"""A peak search's conclusion, in figures and in words."""

from collections.abc import Sequence
from typing import Any, Literal, NamedTuple

import numpy as np

from arena.schedule.peak.ledger import Ledger
from arena.schedule.peak.shares import race
from arena.stats.curve import fit

Phase = Literal["search", "confirmation", "done"]
Stop = Literal["tolerance", "budget", "repeats"]
DRAWS = 4096


class Outcome(NamedTuple):
    """Where the search stands."""

    phase: Phase
    winner: str | None
    stop: Stop | None
    expected_loss: float | None
    """The winner's, when there is one."""
    tolerance: float
    gauntlet_games: int


def describe(
    outcome: Outcome, ledger: Ledger, families: Sequence[Sequence[str]], baseline: str, seed: int
) -> dict[str, Any]:
    """Return the verdict. Its estimates use the confirmation too, which the choice of the winner never does."""
    snapshots = [name for family in families for name in family]
    names = [*snapshots, baseline]
    mean, draws, loss = np.zeros(1), np.zeros((1, 1)), 0.0
    if snapshots:
        posterior = fit(families, baseline, ledger.evidence(), draws=DRAWS, seed=seed)
        mean, draws = posterior.mean, posterior.draws
        loss = float(race(posterior).losses.min()) if outcome.expected_loss is None else outcome.expected_loss
    lows, highs = np.quantile(draws - draws[:, -1:], [0.025, 0.975], axis=0)
    estimates = {
        name: {"elo": float(elo), "low": float(low), "high": float(high)}
        for name, elo, low, high in zip(names, mean - mean[-1], lows, highs, strict=True)
    }
    chances = np.bincount(draws.argmax(1), minlength=len(names)) / len(draws)
    leader = outcome.winner or (snapshots[mean[:-1].argmax()] if snapshots else None)
    baseline_wins = leader is not None and estimates[leader]["elo"] < -1e-6
    confirmations = ledger.confirmations(snapshots)
    search_games = 2 * ledger.search_counted
    confirmation_games = 2 * sum(len(series.rounds) for series in confirmations.values())

    sentences = [_why_it_stopped(outcome, loss, len(snapshots))]
    if outcome.stop == "budget" and ledger.deterministic:
        sentences.append("Some engines are deterministic and had no new game left to play. Use a larger book.")
    if leader and baseline_wins and outcome.phase == "done":
        elo, low, high = estimates[leader].values()
        sentences.append(
            f"The baseline {baseline} beats them all{'' if high < 0 else ', though not beyond doubt'}: "
            f"the best of them, {leader}, is at {elo:+.1f} Elo (95% interval {low:+.1f} to {high:+.1f})."
        )
    if leader in confirmations and confirmations[leader].repeats_itself:
        sentences.append("The confirmation ran out of new games, because the engines repeat themselves.")
    if confirmation_games and not ledger.confirmation_is_apart:
        sentences.append("The confirmation shares openings with the search, because the book has too few others.")
    return {
        "best": baseline if baseline_wins or leader is None else leader,
        "best_snapshot": leader,
        "baseline_wins": baseline_wins,
        "phase": outcome.phase,
        "stopped_by": outcome.stop,
        "decided": outcome.stop == "tolerance",
        "reason": " ".join(sentences),
        "probabilities": dict(zip(names, chances.tolist(), strict=True)),
        "estimates": estimates,
        "expected_loss": loss,
        "search_games": search_games,
        "confirmation_games": confirmation_games,
        "gauntlet_games": outcome.gauntlet_games,
        "games_saved": outcome.gauntlet_games - search_games - confirmation_games,
    }


def _why_it_stopped(outcome: Outcome, loss: float, snapshots: int) -> str:
    if snapshots < 2:
        return f"There is {'only one' if snapshots else 'no'} snapshot, so there is nothing to search."
    opening = {
        None: "The search goes on",
        "tolerance": "The search stopped at its tolerance",
        "budget": "The search stopped undecided at the games that a gauntlet would have played",
        "repeats": "The search stopped undecided because the engines are deterministic and have no new game to play",
    }[outcome.stop]
    return (
        f"{opening}: it expects to be {loss:.1f} Elo from the best snapshot, "
        f"and {outcome.tolerance:g} is allowed.{' Use a larger book.' if outcome.stop == 'repeats' else ''}"
    )
