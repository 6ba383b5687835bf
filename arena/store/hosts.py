"""Sets a host's games aside, and takes them back. Nothing is ever deleted."""

import sqlite3
from os import PathLike
from pathlib import Path
from typing import NamedTuple

from arena.errors import InputError, suggest
from arena.store.database import reading, writing
from arena.store.repeats import mark_fresh


class Restored(NamedTuple):
    games: int
    replayed: int
    """The games that stay aside, because their pairs have been played again."""


def set_aside(folder: str | PathLike[str], host: str) -> int:
    """Leave a host's games out of every result and bar it, so that the next run replays them. Return how many."""
    host_id = _find(Path(folder), host)
    with writing(Path(folder)) as db, db:
        return bar(db, host_id)


def bar(db: sqlite3.Connection, host_id: int) -> int:
    """Do the same in a store that is open."""
    db.execute("UPDATE hosts SET barred = 1 WHERE id = ?", (host_id,))
    return 2 * _move(db, "SELECT id FROM pairs WHERE host = ? AND NOT aside", host_id)


def restore(folder: str | PathLike[str], host: str) -> Restored:
    """Let a host play again, and count those of its games that have not been replayed."""
    host_id = _find(Path(folder), host)
    with writing(Path(folder)) as db, db:
        db.execute("UPDATE hosts SET barred = 0 WHERE id = ?", (host_id,))
        unreplayed = """SELECT max(id) FROM pairs old WHERE host = ? AND aside AND NOT EXISTS
                            (SELECT 1 FROM pairs WHERE pairing = old.pairing AND round = old.round AND NOT aside)
                        GROUP BY pairing, round"""
        pairs = _move(db, unreplayed, host_id)
        (left,) = db.execute("SELECT count(*) FROM pairs WHERE host = ? AND aside", (host_id,)).fetchone()
        return Restored(2 * pairs, 2 * left)


def _find(folder: Path, host: str) -> int:
    with reading(folder) as db:
        hosts: dict[str, int] = dict(db.execute("SELECT name, id FROM hosts"))
    if host not in hosts:
        raise InputError(f"{folder} has no host {host!r}. {suggest(host, hosts)}")
    return hosts[host]


def _move(db: sqlite3.Connection, pairs: str, host_id: int) -> int:
    """Move these pairs aside or back, put right what follows from that, and return their number."""
    db.execute(f"CREATE TEMP TABLE moved AS {pairs}", (host_id,))
    count = db.execute("UPDATE pairs SET aside = NOT aside WHERE id IN moved").rowcount
    mark_fresh(db, "digest IN (SELECT digest FROM games WHERE pair IN moved)")
    # A verdict rests on the games as they were. The next run gives a new one.
    db.execute(
        """UPDATE series SET verdict = NULL WHERE id IN (
               SELECT series FROM pairs JOIN pairings ON pairings.id = pairing JOIN players ON players.id = player
               WHERE pairs.id IN moved)"""
    )
    db.execute("DROP TABLE moved")
    return count
