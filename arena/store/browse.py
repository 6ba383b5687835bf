"""Lists a run's games a page at a time, for the live page."""

import sqlite3
from collections.abc import Collection
from typing import NamedTuple

from arena.records import Reason, Side
from arena.store.database import REASONS, WINNER_OF
from arena.store.games import StoredPairing, stored_pairings

PAGE = 25
# The pairing's player is Black in the first game of a pair, whose id is odd.
_PLAYER_GAIN = "iif(games.id % 2, result, -result)"
RESULTS = {
    "win": f"{_PLAYER_GAIN} = 1",
    "loss": f"{_PLAYER_GAIN} = -1",
    "draw": "result = 0",
    "black": "result = 1",
    "white": "result = -1",
}
"""A win or a loss is that of the pairing's first-named player."""


class ListedGame(NamedTuple):
    """A game's row in the list."""

    id: int
    pairing: StoredPairing
    black: str
    white: str
    winner: Side | None
    reason: Reason
    plies: int


class Page(NamedTuple):
    """Some of the games that match a filter, newest first."""

    games: list[ListedGame]
    total: int
    newer: int
    """How many matching games come before the page."""
    newer_before: int | None
    """The `before` of the next newer page, or None if that is the newest."""

    @property
    def older(self) -> int:
        return self.total - self.newer - len(self.games)


class Activity(NamedTuple):
    """What a run is doing, read without loading it."""

    began: float
    """When its first command started, which tells it from a later run in the same folder."""
    state: str
    updated: float
    games: int
    changes: tuple[object, ...]
    """Whatever else changes when a report would."""


def game_page(
    db: sqlite3.Connection, *, pairing: int | None, result: str | None, reasons: Collection[Reason], before: int | None
) -> Page:
    """Return the newest matching games whose ids are below `before`."""
    conditions = ["NOT aside", *["pairing = :pairing"] * (pairing is not None), *([RESULTS[result]] if result else [])]
    if reasons:
        conditions.append(f"reason IN ({', '.join(str(REASONS.index(reason)) for reason in reasons)})")
    values = {"pairing": pairing, "before": before or 2**62}
    # One pairing is best found among the pairs; anything else by reading the games in order.
    joined = "games CROSS JOIN pairs ON pairs.id = pair"
    narrowed = "pairs CROSS JOIN games ON games.id IN (2 * pairs.id - 1, 2 * pairs.id)"
    matching = f"FROM {joined if pairing is None else narrowed} WHERE {' AND '.join(conditions)}"
    rows = db.execute(
        f"""SELECT page.id, pairing, b.label, w.label, result, reason, plies
            FROM (SELECT games.id, pairing, black, white, result, reason, plies {matching} AND games.id < :before
                  ORDER BY games.id DESC LIMIT {PAGE}) page
            JOIN players b ON b.id = black JOIN players w ON w.id = white ORDER BY page.id DESC""",
        values,
    ).fetchall()
    pairings = stored_pairings(db, {row[1] for row in rows})
    games = [
        ListedGame(number, pairings[key], black, white, WINNER_OF[outcome], REASONS[code], plies)
        for number, key, black, white, outcome, code, plies in rows
    ]
    total, newer = db.execute(f"SELECT count(*), total(games.id >= :before) {matching}", values).fetchone()
    above = f"SELECT games.id {matching} AND games.id >= :before ORDER BY games.id LIMIT 1 OFFSET {PAGE}"
    return Page(games, total, int(newer), db.execute(above, values).fetchone()[0] if newer > PAGE else None)


def activity(db: sqlite3.Connection) -> Activity:
    began, games, *changes = db.execute(
        """SELECT (SELECT started FROM commands ORDER BY id), (SELECT 2 * count(*) FROM pairs WHERE NOT aside),
                  (SELECT max(id) FROM games), (SELECT total(barred) FROM hosts)"""
    ).fetchone()
    state, updated = db.execute("SELECT state, updated FROM commands ORDER BY id DESC").fetchone() or ("done", 0)
    return Activity(began or 0, state, updated, games, tuple(changes))
