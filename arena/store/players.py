"""Finds a player's row in a series, by who it is and not by what it is called."""

import sqlite3
from collections.abc import Collection, Mapping, Sequence
from typing import Any, NamedTuple


class Entry(NamedTuple):
    """A player, as the store knows it."""

    name: str
    fingerprint: str
    family: str = ""
    threads: int = 1
    description: Mapping[str, Any] = {}
    signature: str | None = None
    """JSON."""


def find_rows(db: sqlite3.Connection, series: int, entries: Sequence[Entry], taken: Collection[int]) -> dict[str, int]:
    """Return the rows of those entries that are stored, leaving out the rows that are `taken` by other players.

    Equal players in one config stay two, so a row goes first to the entry that has its name.
    """
    query = "SELECT id, name FROM players WHERE series = ? AND fingerprint = ? ORDER BY id"
    equal = {entry.name: db.execute(query, (series, entry.fingerprint)).fetchall() for entry in entries}
    used, found = set(taken), dict[str, int]()
    for by_name in (True, False):
        for name, rows in equal.items():
            free = (row for row, stored_name in rows if row not in used and (stored_name == name or not by_name))
            if name not in found and (row := next(free, None)):
                found[name] = row
                used.add(row)
    return found
