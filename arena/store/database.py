"""Opens a run's SQLite file, and turns SQLite's failures into errors that users can act on."""

import os
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from urllib.parse import quote

from arena.errors import ArenaError, InputError, listed
from arena.files import STORE_NAME, make_folder
from arena.records import Reason, Side
from arena.store.migrations import definition, migrate, schema, view_as_present

FORMAT_VERSION = 2

REASONS = list(Reason)
"""Indexed by the code in `games.reason`."""
SEARCHED = "holds_a_peak_search"
"""In the conditions of a series in which pairings were ever chosen by their results."""
RESULT_OF: dict[Side | None, int] = {Side.BLACK: 1, None: 0, Side.WHITE: -1}
WINNER_OF = {result: winner for winner, result in RESULT_OF.items()}


def _damaged(path: Path, cause: object) -> InputError:
    return InputError(
        f"{path} is not a readable arena run ({cause}). If it is a copy, copy it again. "
        f'Otherwise `arena recover "{path.parent}"` saves the games that can still be read.'
    )


def _has_log(path: Path) -> bool:
    with suppress(FileNotFoundError):
        return os.path.getsize(f"{path}-wal") > 0
    return False


@contextmanager
def _explained(path: Path) -> Iterator[None]:
    if path.exists() and not os.access(path, os.R_OK):
        raise InputError(f"{path}: permission denied. Get the right to read it.")
    try:
        yield
    except sqlite3.DatabaseError as error:
        name = getattr(error, "sqlite_errorname", "")
        if name.startswith(("SQLITE_NOTADB", "SQLITE_CORRUPT")) or str(error).startswith("no such table"):
            raise _damaged(path, error) from error
        if name.startswith(("SQLITE_FULL", "SQLITE_IOERR", "SQLITE_CANTOPEN", "SQLITE_READONLY", "SQLITE_BUSY")):
            raise ArenaError(
                f"{path}: {error}. The disk may be full or read-only. The stored games are safe: "
                "make room or copy the folder elsewhere, then give the same command again."
            ) from error
        raise


def _version(connection: sqlite3.Connection, path: Path) -> int:
    version: int = connection.execute("PRAGMA user_version").fetchone()[0]
    if version > FORMAT_VERSION:
        raise InputError(f"{path} has format {version}, and this arena reads up to {FORMAT_VERSION}. Upgrade arena.")
    # SQLite would read the missing end of a last page as zeros.
    if not _has_log(path) and path.stat().st_size % connection.execute("PRAGMA page_size").fetchone()[0]:
        raise _damaged(path, "it is cut short")
    return version


def _verify(connection: sqlite3.Connection, path: Path, *, moves: bool) -> None:
    """Look for damage, which a query may otherwise skip without a word."""
    tables = [name for (name,) in connection.execute("SELECT name FROM main.sqlite_master WHERE type = 'table'")]
    for part in ["1"] if moves else [f"'{table}'" for table in tables if table != "records" and table.isidentifier()]:
        if connection.execute(f"PRAGMA main.quick_check({part})").fetchone()[0] != "ok":
            raise _damaged(path, "it is damaged")
    if connection.execute("SELECT (SELECT count(*) FROM games) != 2 * (SELECT count(*) FROM pairs)").fetchone()[0]:
        raise _damaged(path, "some of its games are missing")


def _no_run(folder: Path) -> InputError:
    others = sorted(str(store.parent) for place in (folder, folder.parent) for store in place.glob(f"*/{STORE_NAME}"))
    others = [other for other in others if other != str(folder)]
    fix = f"Name one that does: {listed(others)}." if others else "Name the folder that `arena run` wrote."
    return InputError(f"{folder} holds no run. {fix}")


def connect_read_only(path: Path) -> sqlite3.Connection:
    # A reader of a write-ahead log must create a file beside it, unless it is told that nothing can change.
    archived = not os.access(path.parent, os.W_OK) and not _has_log(path)
    # Not `as_uri`, which would make a host of a Windows share's server, and SQLite refuses a host.
    uri = f"file:{quote(bytes(path.absolute()), safe='')}?mode=ro&immutable={int(archived)}"
    return sqlite3.connect(uri, uri=True, timeout=30)


@contextmanager
def reading(folder: Path, *, verified: bool = False, moves: bool = True) -> Iterator[sqlite3.Connection]:
    """Open a run read-only. Everything read inside the block is of one moment, even while the run goes on.

    `verified` first reads the file for damage. Without `moves` it skips the game records, which are most of it.
    """
    path = folder / STORE_NAME
    if not path.is_file():
        raise _no_run(folder)
    with _explained(path), closing(connect_read_only(path)) as connection:
        connection.execute("BEGIN")
        if not (version := _version(connection, path)):
            raise _no_run(folder)
        if verified:
            _verify(connection, path, moves=moves)
        if version < FORMAT_VERSION:
            view_as_present(connection, version)
        yield connection


@contextmanager
def rehearsing(folder: Path) -> Iterator[sqlite3.Connection]:
    """Open a run, or an empty one, so that players can be entered in it while the file stays as it is."""
    if not (folder / STORE_NAME).is_file():
        with closing(sqlite3.connect(":memory:")) as connection:
            connection.executescript(schema())
            yield connection
        return
    with reading(folder, verified=True, moves=False) as connection:
        # A temporary table hides the stored one of its name.
        for table in ("series", "players", "pairings", "tests"):
            rows = connection.execute(f"SELECT * FROM {table}").fetchall()
            connection.execute(f"DROP VIEW IF EXISTS temp.{table}")
            for statement in definition(table):
                connection.execute(statement.replace("CREATE TABLE", "CREATE TEMP TABLE", 1))
            if rows:
                connection.executemany(f"INSERT INTO {table} VALUES ({', '.join('?' * len(rows[0]))})", rows)
        yield connection


@contextmanager
def writing(folder: Path) -> Iterator[sqlite3.Connection]:
    """Open a run as its only writer, creating or migrating it if need be."""
    from filelock import FileLock, Timeout

    path = folder / STORE_NAME
    make_folder(folder)
    try:
        lock = FileLock(folder / "run.lock").acquire(timeout=0)
    except Timeout:
        raise ArenaError(f"{folder} is in use by another `arena run`. Let it end, or give another --out.") from None
    with lock, _explained(path), closing(sqlite3.connect(path, timeout=30)) as connection:
        if version := _version(connection, path):
            _verify(connection, path, moves=True)
        # With a write-ahead log a killed process loses no commit, and a power cut loses only the last ones.
        connection.executescript("PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL")
        if not version:
            connection.executescript(f"BEGIN; {schema()}")
            connection.executemany("INSERT INTO reasons VALUES (?, ?)", enumerate(map(str, REASONS)))
        elif version < FORMAT_VERSION:
            connection.execute("BEGIN")
            migrate(connection, version)
        connection.execute(f"PRAGMA user_version = {FORMAT_VERSION}")
        connection.commit()
        try:
            yield connection
        finally:
            # Closing empties the log into the file only when no reader is open, and a copy of the file must be whole.
            with suppress(sqlite3.Error):
                connection.rollback()
                connection.execute("PRAGMA wal_checkpoint(FULL)")
