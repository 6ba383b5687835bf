"""Opens a run's SQLite file, and turns SQLite's failures into errors that users can act on."""

import os
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from urllib.parse import quote

from arena.errors import ArenaError, InputError
from arena.files import STORE_NAME, make_folder
from arena.records import Reason, Side

FORMAT_VERSION = 1

REASONS = list(Reason)
"""Indexed by the code in `games.reason`."""
SEARCHED = "holds_a_peak_search"
"""In the conditions of a series that has gone on in another mode."""
RESULT_OF: dict[Side | None, int] = {Side.BLACK: 1, None: 0, Side.WHITE: -1}
WINNER_OF = {result: winner for winner, result in RESULT_OF.items()}


def _damaged(path: Path, cause: object) -> InputError:
    return InputError(f"{path} is not a readable arena run ({cause}). Copy it again, or name another folder.")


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


@contextmanager
def reading(folder: Path, *, verified: bool = False) -> Iterator[sqlite3.Connection]:
    """Open a run read-only. Everything read inside the block is of one moment, even while the run goes on.

    `verified` first reads the whole file for damage, which a query may otherwise skip without a word.
    """
    path = folder / STORE_NAME
    no_run = InputError(f"{folder} holds no run. Name the folder that `arena run` wrote, such as results/engines.")
    if not path.is_file():
        raise no_run
    # A reader of a write-ahead log must create a file beside it, unless it is told that nothing can change.
    archived = not os.access(folder, os.W_OK) and not _has_log(path)
    # Not `as_uri`, which would make a host of a Windows share's server, and SQLite refuses a host.
    uri = f"file:{quote(bytes(path.absolute()), safe='')}?mode=ro&immutable={int(archived)}"
    with _explained(path), closing(sqlite3.connect(uri, uri=True, timeout=30)) as connection:
        connection.execute("BEGIN")
        if not _version(connection, path):
            raise no_run
        if verified and connection.execute("PRAGMA quick_check(1)").fetchone()[0] != "ok":
            raise _damaged(path, "it is damaged")
        yield connection


@contextmanager
def writing(folder: Path) -> Iterator[sqlite3.Connection]:
    """Open a run as its only writer, creating it if need be."""
    from filelock import FileLock, Timeout

    path = folder / STORE_NAME
    make_folder(folder)
    try:
        lock = FileLock(folder / "run.lock").acquire(timeout=0)
    except Timeout:
        raise ArenaError(f"{folder} is in use by another `arena run`. Let it end, or give another --out.") from None
    with lock, _explained(path), closing(sqlite3.connect(path, timeout=30)) as connection:
        version = _version(connection, path)
        # With a write-ahead log a killed process loses no commit, and a power cut loses only the last ones.
        connection.executescript("PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL")
        if not version:
            connection.executescript(f"BEGIN; {Path(__file__).with_name('schema.sql').read_text(encoding='utf-8')}")
            connection.executemany("INSERT INTO reasons VALUES (?, ?)", enumerate(map(str, REASONS)))
            connection.execute(f"PRAGMA user_version = {FORMAT_VERSION}")
            connection.commit()
        yield connection
