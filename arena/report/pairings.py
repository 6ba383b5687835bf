"""Counts each pairing's games, and puts its figures in a frame."""

from collections import defaultdict
from collections.abc import Collection, Mapping
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from arena.modes import mode_named
from arena.records import FAULTS, PlayerState
from arena.stats.elo import estimate, estimate_with_draws
from arena.stats.line import odds, result_line
from arena.stats.tally import DRAW, Outcome, Tally, by_colour, score_pair
from arena.store.database import REASONS, SEARCHED
from arena.store.frames import StoredRun

FAULT_CODES = [REASONS.index(reason) for reason in FAULTS]
PAIR_OUTCOMES = ["pairs_ll", "pairs_ld", "pairs_even", "pairs_wd", "pairs_ww"]
_OUTCOME_SHAPE = (3, 3, 2, 2)
_OUTCOMES = [((a, b), (bool(c), bool(d))) for a, b, c, d in np.ndindex(_OUTCOME_SHAPE)]
_COLUMNS = [
    *("series", "time", "player", "opponent", "threads", "opponent_threads", "games", "wins", "draws", "losses"),
    *("black_wins", "white_wins", "elo", "elo_low", "elo_high", "los", "draw_rate", "distinct_games"),
    *("half_draw_elo", "half_draw_elo_low", "half_draw_elo_high", *PAIR_OUTCOMES),
    *("losses_by_fault", "wins_by_fault", "confirmation", "biased", "current", "line"),
]


def pair_outcomes(stored: StoredRun) -> pd.DataFrame:
    """Return the pairs that count, each with a code for how it ended and the games that a fault decided."""
    black, result, reason, fresh = (
        stored.games[name].to_numpy().reshape(-1, 2) for name in ("black", "result", "reason", "fresh")
    )
    # A change of baseline turns pairings round, so the player need not have had Black first.
    turned = black[:, 0] != stored.pairs["pairing"].map(stored.pairings["player"].astype(int)).to_numpy()
    points = score_pair(result[:, 0], result[:, 1], turned)
    by_fault = (np.array(points) - DRAW) * _in_order(np.isin(reason, FAULT_CODES), turned)
    pairs = stored.pairs.assign(
        outcome=np.ravel_multi_index((*points, *_in_order(fresh, turned)), _OUTCOME_SHAPE),
        losses_by_fault=(by_fault < 0).sum(axis=0),
        wins_by_fault=(by_fault > 0).sum(axis=0),
    )
    return pairs[~pairs["aside"]]


def _in_order(flags: NDArray[np.bool_], turned: NDArray[Any]) -> tuple[NDArray[Any], NDArray[Any]]:
    first, second = flags.T.astype(np.int8)
    return by_colour(first, second, turned)


def count_pairs(pairs: pd.DataFrame, by: str) -> dict[int, Tally]:
    """Return a tally for each value of an integer column."""
    outcomes: dict[int, dict[Outcome, int]] = defaultdict(dict)
    keys, counts = np.unique(pairs[by].to_numpy(np.int64) * len(_OUTCOMES) + pairs["outcome"], return_counts=True)
    for key, count in zip(keys.tolist(), counts.tolist(), strict=True):
        group, outcome = divmod(key, len(_OUTCOMES))
        outcomes[group][_OUTCOMES[outcome]] = count
    return {group: Tally(its) for group, its in outcomes.items()}


def pairing_frame(
    stored: StoredRun,
    roster: pd.DataFrame,
    pairs: pd.DataFrame,
    tallies: Mapping[int, Tally],
    picked: Collection[int],
    *,
    turned: bool,
) -> pd.DataFrame:
    """Return a row for each pairing that has games or is still to be played, indexed by its id.

    Side pairings have none. The `picked` confirmations come first.
    """
    players: dict[int, Any] = {player.Index: player for player in roster.itertuples()}  # type: ignore[misc]
    series = {
        number: (mode_named(mode), SEARCHED in conditions)
        for number, mode, conditions in stored.series[["mode", "conditions"]].itertuples()
    }
    faults = pairs.groupby("pairing")[["losses_by_fault", "wins_by_fault"]].sum()
    faults_of = dict(zip(faults.index, faults.to_numpy().tolist(), strict=True))
    places = {number: place for place, number in enumerate(roster["series"].unique())}
    rows, order = {}, {}
    for number, first, second, confirmation in stored.pairings.loc[
        ~stored.pairings["side"], ["player", "opponent", "confirmation"]
    ].itertuples():
        if first not in players or second not in players:
            continue
        player, opponent = players[first], players[second]
        current = player.current and opponent.current
        if number not in tallies and not (current and player.state == opponent.state == PlayerState.PLAYING):
            continue
        mode, held_a_search = series[player.series]
        order[number] = (
            places[player.series],
            not current,
            number not in picked,
            -confirmation,
            player.place,
            opponent.place,
        )
        tally, by_fault = tallies.get(number, Tally()), faults_of.get(number, [0, 0])
        limits = _limits(player, opponent)
        # Another mode plays its own pairings to a fixed count, and leaves the search's others as they were chosen.
        asked_for = mode.each_against_each or player.baseline or opponent.baseline or opponent.pool
        searched = mode.adaptive or (held_a_search and not asked_for)
        if turned:
            player, opponent, tally, by_fault, limits = opponent, player, tally.flipped(), by_fault[::-1], limits[::-1]
        games, draws = tally.games, tally.draws
        rows[number] = (
            *(player.series, odds(*limits), player.player, opponent.player, player.threads, opponent.threads),
            *(games, tally.wins, draws, tally.losses, tally.black_wins, tally.white_wins, *estimate(tally)),
            *(draws / games if games else np.nan, tally.distinct_games),
            *(*estimate_with_draws(tally)[:3], *tally.pentanomial, *by_fault),
            *(bool(confirmation), searched and not confirmation, current),
            result_line(tally, odds(player.threads, opponent.threads), odds(*limits)),
        )
    index = sorted(order, key=order.__getitem__)
    frame = pd.DataFrame([rows[number] for number in index], index=index, columns=_COLUMNS)
    return frame.astype({"confirmation": bool, "biased": bool, "current": bool})


def _limits(player: Any, opponent: Any) -> tuple[str, str]:
    sides = player.time.split(".")
    return player.limit or sides[0], opponent.limit or sides[-1]
