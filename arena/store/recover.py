"""Saves what can still be read of a damaged store."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, suppress
from pathlib import Path
from typing import Any

from arena.errors import InputError
from arena.files import STORE_NAME
from arena.store.database import FORMAT_VERSION, connect_read_only, writing
from arena.store.migrations import renew_digests, view_as_present
from arena.store.repeats import mark_fresh

_GAP = 5000
"""So many unreadable ids in a row are taken for the end of a table."""
_WHOLE_PAIRS = """
    SELECT pairs.id FROM pairs JOIN pairings ON pairings.id = pairing JOIN hosts ON hosts.id = host
    JOIN players p ON p.id = player JOIN players o ON o.id = opponent JOIN series ON series.id = p.series
    JOIN games ON games.id IN (2 * pairs.id - 1, 2 * pairs.id) AND games.pair = pairs.id
    JOIN records ON game = games.id JOIN reasons ON reasons.id = reason
    WHERE black IN (player, opponent) AND white IN (player, opponent) AND result IN (-1, 0, 1)
      AND instr(position || moves, char(0)) = 0 AND length(searches) >= 18 * plies AND length(moves) >= 5 * plies - 1
      AND (options != 'each' OR pairs.id IN (SELECT pair FROM pair_options))
    GROUP BY pairs.id HAVING count(*) = 2"""


def recover(folder: Path, into: Path) -> int:
    """Copy every pair that is whole into a new run, and return the number of games. The old file is only read."""
    if (into / STORE_NAME).exists():
        raise InputError(f"{into} holds a run already. Name another folder with --out.")
    try:
        old = connect_read_only(folder / STORE_NAME)
        old.execute("PRAGMA writable_schema = ON")  # which lets a file that is cut short be read
        (version,) = old.execute("PRAGMA user_version").fetchone()
        old.execute("SELECT 1 FROM series").fetchall()
    except sqlite3.Error as error:
        raise InputError(f"{folder / STORE_NAME}: nothing can be read ({error}). Use a copy of it.") from None
    if version > FORMAT_VERSION:
        raise InputError(f"{folder} has format {version}. Upgrade arena.")
    with closing(old), writing(into) as new, new:
        if version < FORMAT_VERSION:
            view_as_present(old, version)
        tables = new.execute("SELECT name FROM sqlite_master WHERE type = 'table' AND name != 'contents'").fetchall()
        for (table,) in tables:
            columns = new.execute(f"PRAGMA table_info({table})").fetchall()
            insert = f"INSERT OR IGNORE INTO {table} VALUES ({', '.join('?' * len(columns))})"
            new.executemany(insert, _readable_rows(old, table, key=columns[0][1]))
        new.execute(f"DELETE FROM pairs WHERE id NOT IN ({_WHOLE_PAIRS})")
        new.execute("DELETE FROM pair_options WHERE pair NOT IN (SELECT id FROM pairs)")
        for table, game in (("games", "id"), ("records", "game"), ("audits", "game")):
            new.execute(f"DELETE FROM {table} WHERE ({game} + 1) / 2 NOT IN (SELECT id FROM pairs)")
        if version < FORMAT_VERSION:
            renew_digests(new)
        mark_fresh(new)
        new.execute("UPDATE series SET verdict = NULL")
        return int(new.execute("SELECT count(*) FROM games").fetchone()[0])


def _readable_rows(db: sqlite3.Connection, table: str, key: str) -> Iterator[tuple[Any, ...]]:
    """Yield a table's rows in order, stepping over those that cannot be read."""
    first = misses = 0
    while misses < _GAP:
        with suppress(sqlite3.Error):
            for row in db.execute(f"SELECT * FROM {table} WHERE {key} >= ? ORDER BY {key}", (first,)):
                if row[0] >= first:
                    first, misses = row[0], 0
                    yield row
            return
        first, misses = first + 1, misses + 1
