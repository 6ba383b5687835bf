"""Reads what a look across runs needs of each one: its players, and the results of its pairs."""

import json
import os
import sqlite3
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from arena.config.content import Content
from arena.errors import ArenaError
from arena.stats.tally import Tally, score_pair
from arena.store.database import reading
from arena.store.frames import read_numbers
from arena.store.journal import known_contents

_PAIR = np.dtype(
    [
        ("ended", "f8"),
        ("games", "i8", 2),
        ("points", "i1", 2),
        ("fresh", "?", 2),
        ("plies", "i4", 2),
        ("digest", "i8", 2),
    ]
)
Pairs = NDArray[Any]
"""Records of `_PAIR`. Where a field has two values, the player is Black in the first game and White in the second."""


@dataclass(eq=False)
class PastRun:
    """A run as its latest command left it."""

    folder: Path
    updated: float
    state: str
    format: int
    contents: dict[str, Content]
    series: "list[PastSeries]" = field(default_factory=list)
    """Those of the latest command come last."""
    side_games: int = 0
    """Short games and tuning games, which are in no series' pairings."""


@dataclass(eq=False)
class Appearance:
    """A player's row in one series of one run."""

    run: PastRun
    row: dict[str, Any]
    description: dict[str, Any]
    is_opponent: bool
    """Whether it is the baseline, or in the pool."""


class PastPairing(NamedTuple):
    """Pairs between two players, from the first one's side."""

    player: Appearance
    opponent: Appearance
    pairs: Pairs
    confirmation: bool
    tuned: bool
    """Whether the player had a tune's values in place of its own."""


@dataclass(eq=False)
class PastSeries:
    """The games of one run under one set of conditions."""

    time: str
    conditions: dict[str, Any]
    mode: str
    verdict: Any
    current: bool
    players: list[Appearance] = field(default_factory=list)
    pairings: list[PastPairing] = field(default_factory=list)


def read_runs(folders: Sequence[Path]) -> tuple[list[PastRun], dict[Path, str]]:
    """Return the runs, the latest last, and why any could not be read. A lone run's error is raised."""
    with ThreadPoolExecutor(os.cpu_count()) as threads:  # SQLite does most of the work, and does it in parallel
        reads = {folder: threads.submit(_read_folder, folder) for folder in folders}
    runs, unreadable = [], {}
    for folder, read in reads.items():
        try:
            runs.append(read.result())
        except ArenaError as error:
            if len(folders) == 1:
                raise
            unreadable[folder] = str(error)
    return sorted(runs, key=lambda run: run.updated), unreadable


def _read_folder(folder: Path) -> PastRun:
    with reading(folder, verified=True, moves=False) as db:
        return _read_run(db, folder)


def _read_run(db: sqlite3.Connection, folder: Path) -> PastRun:
    updated, state = db.execute("SELECT updated, state FROM commands ORDER BY id DESC").fetchone() or (0, "done")
    run = PastRun(folder, updated, state, db.execute("PRAGMA user_version").fetchone()[0], known_contents(db))
    db.row_factory = sqlite3.Row
    series, baselines = {}, set()
    for row in db.execute("SELECT * FROM series ORDER BY current, id"):
        verdict = json.loads(row["verdict"] or "null")
        series[row["id"]] = PastSeries(row["time"], json.loads(row["conditions"]), row["mode"], verdict, row["current"])
        baselines.add(row["baseline"])
    players = {}
    for row in map(dict, db.execute("SELECT * FROM players ORDER BY rank")):
        is_opponent = bool(row["pool"]) or row["id"] in baselines
        players[row["id"]] = Appearance(run, row, json.loads(row["description"]), is_opponent)
        series[row["series"]].players.append(players[row["id"]])
    for its in series.values():
        if len(limits := {player.description.get("limit", its.time) for player in its.players}) == 1:
            its.time = limits.pop()  # every engine may have had a `time` of its own
    pairings = {row["id"]: row for row in db.execute("SELECT * FROM pairings")}
    for number, first, second, pairs in _pairs_by_pairing(db):
        row = pairings[number]
        if row["player_limit"] or row["opponent_limit"] or (row["options"] and not row["confirmation"]):
            run.side_games += 2 * len(pairs)
            continue
        sides = players[row["player"]], players[row["opponent"]]
        # A pairing is turned round when the baseline changes, so its older pairs may begin with the other player.
        pairs = pairs if (first, second) == (row["player"], row["opponent"]) else turned(pairs)
        pairing = PastPairing(*sides, pairs, bool(row["confirmation"]), bool(row["options"]))
        series[sides[0].row["series"]].pairings.append(pairing)
    run.series = list(series.values())
    return run


def _pairs_by_pairing(db: sqlite3.Connection) -> Iterator[tuple[int, int, int, Pairs]]:
    """Yield the pairs that are not set aside, with their pairing and who has Black in their first and second games."""
    pairs = read_numbers(db, "pairs", {"id": "i8", "pairing": "i8", "aside": "?", "ended": "f8"})
    columns = {"black": "i8", "result": "i1", "fresh": "?", "plies": "i4", "digest": "i8"}
    games = {name: column.reshape(-1, 2) for name, column in read_numbers(db, "games", columns).items()}
    table = np.empty(len(pairs["id"]), _PAIR)
    table["ended"], table["games"] = pairs["ended"], 2 * pairs["id"][:, None] - [1, 0]
    table["points"] = np.column_stack(score_pair(games["result"][:, 0], games["result"][:, 1], np.zeros(1, "i1")))
    table["fresh"], table["plies"], table["digest"] = games["fresh"], games["plies"], games["digest"]
    kinds = pairs["pairing"] << 32 | games["black"][:, 0]
    counted = np.flatnonzero(~pairs["aside"])
    counted = counted[np.argsort(kinds[counted], kind="stable")]
    for rows in filter(len, np.split(counted, np.flatnonzero(np.diff(kinds[counted])) + 1)):
        first, second = games["black"][rows[0]].tolist()
        yield int(pairs["pairing"][rows[0]]), first, second, table[rows]


def turned(pairs: Pairs) -> Pairs:
    """Return the pairs from the opponent's side."""
    other = pairs.copy()
    for name in ("games", "fresh", "plies", "digest"):
        other[name] = pairs[name][:, ::-1]
    other["points"] = 2 - pairs["points"][:, ::-1]
    return other


def tally_of(pairs: Pairs) -> Tally:
    counts = np.bincount(pairs["points"] @ [12, 4] + pairs["fresh"] @ [2, 1])
    tally = Tally()
    for kind in np.flatnonzero(counts).tolist():
        tally.add((kind // 12, kind // 4 % 3), (bool(kind & 2), bool(kind & 1)), int(counts[kind]))
    return tally
