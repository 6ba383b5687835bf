"""A peak search's conclusion, in figures and in words."""

from collections.abc import Sequence
from typing import Any, Literal

import numpy as np

from arena.schedule.peak_ledger import Ledger
from arena.stats.curve import fit

Stop = Literal["tolerance", "budget", "repeats"]
DRAWS = 4096


def describe(
    ledger: Ledger,
    *,
    phase: str,
    families: Sequence[Sequence[str]],
    baseline: str,
    winner: str | None,
    stop: Stop | None,
    standing_loss: float,
    tolerance: float,
    rounds: int,
    seed: int,
) -> dict[str, Any]:
    """Return the verdict. Its estimates use the confirmation too, which the choice of the winner never does."""
    snapshots = [name for family in families for name in family]
    names = [*snapshots, baseline]
    mean, draws = np.zeros(1), np.zeros((1, 1))
    if snapshots:
        # A confirmation goes in from the baseline's side, which keeps it apart from the search's games of the two.
        confirmed = {(baseline, name): series.counts.flipped() for name, series in ledger.confirmations.items()}
        mean, draws, _ = fit(families, baseline, ledger.evidence | confirmed, draws=DRAWS, seed=seed)
    elos, gaps = mean - mean[-1], draws - draws[:, -1:]
    lows, highs = np.quantile(gaps, [0.025, 0.975], axis=0)
    chances = np.bincount(draws.argmax(1), minlength=len(names)) / len(draws)
    leader = winner or (snapshots[elos[:-1].argmax()] if snapshots else None)
    baseline_wins = leader is not None and bool(elos[names.index(leader)] < -1e-6)
    search_games = 2 * ledger.search_counted
    confirmation_games = 2 * sum(len(series.rounds) for series in ledger.confirmations.values())
    gauntlet_games = 2 * rounds * len(snapshots)

    sentences = [_why(len(snapshots), stop, standing_loss, tolerance)]
    if baseline_wins and phase == "done":
        sentences.append(
            f"The baseline {baseline} beats them all: it is the strongest with probability {chances[-1]:.0%}."
        )
    if winner in ledger.confirmations and ledger.confirmations[winner].repeats_itself:
        sentences.append("The confirmation ran out of new games: the engines repeat themselves. Use a larger book.")
    if confirmation_games and not ledger.confirmation_is_apart:
        sentences.append("The confirmation shares openings with the search, because the book has too few others.")
    return {
        "best": baseline if baseline_wins or leader is None else leader,
        "best_snapshot": leader,
        "baseline_wins": baseline_wins,
        "phase": phase,
        "stopped_by": stop,
        "decided": stop == "tolerance",
        "reason": " ".join(sentences),
        "probabilities": dict(zip(names, chances.tolist(), strict=True)),
        "estimates": {
            name: {"elo": float(elo), "low": float(low), "high": float(high)}
            for name, elo, low, high in zip(names, elos, lows, highs, strict=True)
        },
        "expected_loss": standing_loss,
        "tolerance": tolerance if np.isfinite(tolerance) else None,
        "search_games": search_games,
        "confirmation_games": confirmation_games,
        "gauntlet_games": gauntlet_games,
        "games_saved": gauntlet_games - search_games - confirmation_games,
    }


def _why(snapshots: int, stop: Stop | None, loss: float, tolerance: float) -> str:
    if snapshots < 2:
        return f"There is {'only one' if snapshots else 'no'} snapshot, so there is nothing to search."
    expected = f"expected loss against the best snapshot is {loss:.1f} Elo, with a tolerance of {tolerance:g}"
    return {
        None: f"The search goes on: the {expected}.",
        "tolerance": f"The search stopped because the {expected}.",
        "budget": f"The search stopped undecided at the games that a gauntlet would have played: the {expected}.",
        "repeats": "The search stopped undecided because the engines are deterministic and the book has no new game "
        f"left: the {expected}. Use a larger book.",
    }[stop]
