"""Who played, and how each used its time."""

from collections import defaultdict
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from arena.config.time_control import parse_limit
from arena.modes import mode_named
from arena.records import FAULTS, Effort, PlayerState
from arena.stats.line import odds
from arena.steps import training_steps
from arena.store.database import REASONS
from arena.store.frames import StoredRun

OWN_TIMES = "their own times"
FAULT_COLUMNS = {reason: f"{reason.replace('-', '_')}_losses" for reason in FAULTS}
DESCRIBED = [
    "limit",
    "engine_id",
    "command",
    "options",
    "snapshot",
    "checkpoint",
    "files",
    "hash",
    "ponder",
    "env",
    "swept",
]
_OUTCOMES = ("wins", "draws", "losses")
LOW_SHARE_PER_MOVE = 0.5
LOW_SHARE_OF_MAIN_TIME = 0.1
"""Main time must last for a long game, so an engine rightly leaves most of it unused in a short one."""
FEWEST_SEARCHES_TO_JUDGE = 20


def times_played(stored: StoredRun) -> "pd.Series[str]":
    """Return each series' time control, or what stood in for it where every player had a `time` of its own."""
    times = stored.series["time"].copy()
    limits = stored.players["description"].map(lambda description: description.get("limit")).dropna()
    for series, baseline in zip(stored.series.index, stored.series["baseline"], strict=True):
        its = limits[stored.players["series"][limits.index] == series]
        if baseline in its.index and not its.isin(times[series].split(".")).any():
            others = set(its.drop(baseline))
            times[series] = odds(others.pop(), its[baseline]) if len(others) == 1 else OWN_TIMES
    return times


def roster_frame(stored: StoredRun, pairs: pd.DataFrame) -> pd.DataFrame:
    """Return the players that are current or have games, in the order of reports, indexed by id."""
    players = stored.players.join(stored.series[["time", "mode", "current", "baseline"]], on="series")
    played = stored.pairings.loc[pairs["pairing"].unique(), ["player", "opponent"]].to_numpy().ravel()
    players["retired"] = ~players["current"].astype(bool)
    players["superseded"] = players["label"] != players["name"]
    players["current"] = ~(players["retired"] | players["superseded"])
    players["baseline"] = players["baseline"] == players.index
    players = players[(players["current"] & (players["state"] != PlayerState.ABSENT)) | players.index.isin(played)]
    players = players.sort_values(["retired", "series", "superseded", "rank"]).rename(columns={"label": "player"})
    for _, field in players.loc[[mode_named(mode).each_against_each for mode in players["mode"]]].groupby("series"):
        # A round robin goes on without a baseline that could not start, and its ratings then need another zero.
        active = field.index[field.index.isin(played)]
        if len(active) and not field["baseline"][active].any():
            players.loc[field.index, "baseline"] = field.index == active[0]
    described = {
        key: pd.Series([description.get(key) for description in players["description"]], players.index, object)
        for key in DESCRIBED
    }
    pins = pd.Series([description.get("rating") for description in players["description"]], players.index, float)
    standing = ["baseline", "pool", "current", "superseded", "state", "disabled"]
    kept = players[["series", "time", "player", "family", *standing, "threads"]]
    kept = kept.astype({"series": int, "threads": int, "pool": bool})
    return kept.assign(place=range(len(kept)), pin=pins, **described).join(_snapshots(stored.players))


def _snapshots(players: pd.DataFrame) -> pd.DataFrame:
    """Return each snapshot's `step`, and its `stem`: its name without its engine's and without any swept values.

    Steps are counted over all series together, so that a snapshot has the same one in each.
    """
    stems: dict[str, dict[int, str]] = defaultdict(dict)
    sizes = players["series"].map(players["series"].value_counts())
    in_order = players.assign(size=-sizes).sort_values(["size", "series", "rank"])
    for number, name, family, description in in_order[["name", "family", "description"]].itertuples():
        values = "".join(f"/{option}={value}" for option, value in (description.get("swept") or {}).items())
        engine = description.get("engine") or family
        if family and (stem := name.removesuffix(values).removeprefix(engine).removeprefix("/")):
            stems[engine][number] = stem
    rows: dict[int, tuple[str, int]] = {}
    for its in stems.values():
        steps = training_steps(its.values())
        rows |= {number: (stem, steps[stem]) for number, stem in its.items()}
    return pd.DataFrame(list(rows.values()), list(rows), ["stem", "step"]).astype({"step": float})


def player_frame(roster: pd.DataFrame, games: pd.DataFrame) -> pd.DataFrame:
    """Add each player's results by colour, time, speed and losses by fault to the roster."""
    size = max(roster.index, default=0) + 1
    black, white = _side_totals(games, "black", 1, size), _side_totals(games, "white", -1, size)
    sides = {f"{name}_as_{side}": its[name] for side, its in (("black", black), ("white", white)) for name in _OUTCOMES}
    total = pd.DataFrame({name: black[name] + white[name] for name in black})
    faults = {column: black[column] + white[column] for column in FAULT_COLUMNS.values()}
    measured = {
        "games": total["games"],
        **sides,
        "searches": total["searches"].astype(int),
        "ms_per_move": total["ms"] / total["searches"],
        "time_share": total["ms"] / total["given_ms"].replace(0, np.nan),
        "nodes_per_second": speed(total),
        "overruns": total["overruns"].astype(int),
        "worst_overrun_ms": np.maximum(black["worst_overrun_ms"], white["worst_overrun_ms"]),
        "losses_by_fault": sum(faults.values()),
        **faults,
    }
    players = roster.drop(columns=["place", "pin", "stem"]).join(pd.DataFrame(measured))
    least = [
        _least_share(limit or time.split(".")[-1 if baseline else 0], games, searches, bool(ponder))
        for limit, time, baseline, games, searches, ponder in players[
            ["limit", "time", "baseline", "games", "searches", "ponder"]
        ].itertuples(index=False)
    ]
    return players.assign(uses_little_time=players["time_share"] < least)


def speed(total: pd.DataFrame) -> "pd.Series[float]":
    """Return nodes a second, or NaN for engines that report no nodes."""
    return 1000 * total["nodes"].replace(0, np.nan) / total["ms"]


def _side_totals(games: pd.DataFrame, side: str, won_by: int, size: int) -> dict[str, NDArray[Any]]:
    """Return the totals of the games played with one colour, as arrays indexed by player id."""
    player, gain, reason = games[side].to_numpy(), won_by * games["result"].to_numpy(), games["reason"].to_numpy()
    efforts = {field: games[f"{side}_{field}"].to_numpy() for field in Effort._fields}
    np.maximum.at(worst := np.zeros(size), player, efforts.pop("worst_overrun_ms"))
    chosen = {"games": player} | {name: player[gain == 1 - place] for place, name in enumerate(_OUTCOMES)}
    causes = reason[gain < 0]
    chosen |= {column: chosen["losses"][causes == REASONS.index(cause)] for cause, column in FAULT_COLUMNS.items()}
    counts = {name: np.bincount(its, minlength=size) for name, its in chosen.items()}
    sums = {field: np.bincount(player, values, size) for field, values in efforts.items()}
    return counts | sums | {"worst_overrun_ms": worst}


def _least_share(token: str, games: int, searches: int, ponder: bool) -> float:
    """Return the share of its time under which a player is flagged."""
    limit = parse_limit(token)
    if searches < FEWEST_SEARCHES_TO_JUDGE or not limit.timed:
        return 0
    main = games * limit.main_ms
    per_move = searches * (limit.byoyomi_ms + limit.increment_ms + limit.rtime_ms)
    share = (LOW_SHARE_OF_MAIN_TIME * main + LOW_SHARE_PER_MOVE * per_move) / (main + per_move)
    # After a correct guess, a pondering engine may answer at once.
    return share / 2 if ponder else share
