"""Joins the games of many runs: by who the players are, and for each set of conditions."""

import json
from collections import defaultdict
from collections.abc import Hashable, Iterable, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.cluster.hierarchy import DisjointSet

from arena.config.time_control import parse_limit
from arena.history.format1 import shared_outlines
from arena.history.stored import Appearance, Pairs, PastPairing, PastRun, PastSeries, tally_of, turned
from arena.stats.tally import Tally
from arena.store.conditions import conditions_key, without_bearing
from arena.store.database import reading
from arena.store.players import identity_keys
from arena.store.repeats import moves_digest, sides_digest


class JoinedRuns(NamedTuple):
    """All that was played under one set of conditions. Players are numbered from 0."""

    time: str
    conditions: dict[str, Any]
    players: list[list[Appearance]]
    """Where each has appeared, the latest last."""
    tallies: dict[tuple[int, int], Tally]
    doubles: int
    """The games that were left out because another run holds them too."""


def join_runs(runs: Sequence[PastRun]) -> list[JoinedRuns]:
    """Return the games of the runs for each set of conditions. The seed is none: it only shuffles the book."""
    every = [series for run in runs for series in run.series]
    alike: defaultdict[Hashable, list[PastSeries]] = defaultdict(list)
    for series, book in zip(every, group_numbers(_book_keys(series.conditions) for series in every), strict=True):
        limits = [parse_limit(token) for token in series.time.split(".")]
        ignored = ["seed", "book", *without_bearing(limits)]
        alike[series.time, book, conditions_key(series.conditions, ignored)].append(series)
    return [joined for joined in map(_join, alike.values()) if joined.tallies]


def book_name(conditions: dict[str, Any]) -> str:
    """Return the book's file name, whichever system stored its path."""
    return Path(conditions.get("book_path", "").replace("\\", "/")).name


def _book_keys(conditions: dict[str, Any]) -> list[Hashable]:
    """A book's fingerprint depends on the seed, so a book that was shuffled otherwise is known by its name and size."""
    return [
        conditions.get("book"),
        (book_name(conditions), conditions.get("book_size"), conditions.get("opening_plies")),
    ]


def group_numbers(keys: Iterable[Iterable[Hashable]]) -> list[int]:
    """Number things from 0, with one number for those that share a key, if only by way of others."""
    groups, firsts = DisjointSet(), []
    for first, *others in keys:
        firsts.append(first)
        for key in (first, *others):
            groups.add(key)
            groups.merge(first, key)
    numbers: dict[Hashable, int] = {}
    return [numbers.setdefault(groups[first], len(numbers)) for first in firsts]


def _join(alike: list[PastSeries]) -> JoinedRuns:
    appearances = [player for series in alike for player in series.players]
    known = group_numbers(identity_keys(each.row["fingerprint"], each.description) for each in appearances)
    outlines = shared_outlines([each.description for each in appearances], known)
    keys = ([player, *outline] for player, outline in zip(known, outlines, strict=True))
    numbers = dict(zip(appearances, group_numbers(keys), strict=True))
    players: defaultdict[int, list[Appearance]] = defaultdict(list)
    for appearance, number in numbers.items():
        players[number].append(appearance)
    meetings: defaultdict[tuple[int, int], list[PastPairing]] = defaultdict(list)
    for pairing in (pairing for series in alike for pairing in series.pairings):
        first, second = numbers[pairing.player], numbers[pairing.opponent]
        if first != second and not pairing.tuned:
            meetings[max(first, second), min(first, second)].append(pairing)
    tallies, doubles = {}, 0
    for (player, opponent), pairings in meetings.items():
        pairs = _once(pairings, [numbers[pairing.player] != player for pairing in pairings])
        tallies[player, opponent] = tally_of(pairs)
        doubles += 2 * (sum(len(pairing.pairs) for pairing in pairings) - len(pairs))
    return JoinedRuns(alike[-1].time, alike[-1].conditions, list(players.values()), tallies, doubles)


def _once(pairings: list[PastPairing], backward: list[bool]) -> Pairs:
    """Return two players' pairs from one side, without those that an earlier run holds too."""
    if len({side for pairing in pairings for side in pairing[:2]}) == 2:
        # They are of one series, whose store has marked the repeats itself.
        return np.concatenate(
            [turned(p.pairs) if back else p.pairs for p, back in zip(pairings, backward, strict=True)]
        )
    # A copied folder is known by its times, which saves reading the moves of a run of format 1.
    stamps = np.concatenate([p.pairs["digest"].sum(axis=1) ^ p.pairs["ended"].view("i8") for p in pairings])
    sizes = [len(pairing.pairs) for pairing in pairings]
    originals = np.split(_first_places(stamps) >= _starts(sizes), np.cumsum(sizes)[:-1])
    parts = []
    for pairing, back, original in zip(pairings, backward, originals, strict=True):
        pairs = pairing.pairs[original]
        pairs["digest"] = _digests_of_moves(pairing, pairs)
        parts.append(turned(pairs) if back else pairs)
    pairs = np.concatenate(parts)
    firsts = np.column_stack([_first_places(pairs["digest"][:, colour]) for colour in (0, 1)])
    seen = firsts < _starts([len(part) for part in parts])[:, None]
    pairs["fresh"] &= ~seen
    same_end = [pairs[name] == np.take_along_axis(pairs[name], firsts, axis=0) for name in ("points", "plies")]
    return np.asarray(pairs[~(seen & same_end[0] & same_end[1]).all(axis=1)])


def _starts(sizes: list[int]) -> NDArray[np.int64]:
    """Return, for each item of parts that are joined, the place at which its part starts."""
    return np.repeat(np.cumsum(sizes) - sizes, sizes)


def _first_places(values: NDArray[np.int64]) -> NDArray[np.intp]:
    """Return, for each value, the place at which it first stands."""
    _, places, kinds = np.unique(values, return_index=True, return_inverse=True)
    return places[kinds]


def _digests_of_moves(pairing: PastPairing, pairs: Pairs) -> NDArray[np.int64]:
    """Return digests of the games that do not depend on the run that they are in."""
    if pairing.player.run.format > 1 or not len(pairs):
        player, opponent = pairing.player.row["id"], pairing.opponent.row["id"]
        sides = [sides_digest(player, opponent), sides_digest(opponent, player)]
        return np.asarray(pairs["digest"] ^ np.array(sides, np.int64))
    with reading(pairing.player.run.folder) as db:
        query = "SELECT position, moves FROM json_each(?) JOIN records ON game = value ORDER BY key"
        games = db.execute(query, (json.dumps(pairs["games"].ravel().tolist()),))
        return np.array([moves_digest(*game) for game in games], np.int64).reshape(-1, 2)
