"""Writes what surrounds the games: commands, notices, hosts and known file digests."""

import json
import sqlite3
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any, Literal

from arena import __version__
from arena.config.content import Content
from arena.errors import ArenaError

State = Literal["running", "done", "interrupted", "failed"]
NoticeKind = Literal["warning", "replay", "peak", "error"]


class Journal:
    """The record of one `arena run`."""

    def __init__(self, db: sqlite3.Connection, config: str, overrides: Mapping[str, Any]) -> None:
        self._db = db
        now = time.time()
        self._command = db.execute(
            """INSERT INTO commands (version, config, overrides, started, updated, state)
               VALUES (?, ?, ?, ?, ?, 'running')""",
            (__version__, config, json.dumps(overrides, default=int), now, now),
        ).lastrowid

    @contextmanager
    def until_the_end(self) -> Iterator[None]:
        """Record how the block ends. After an error that nobody expected, the command looks as if it was killed."""
        self._db.commit()
        try:
            yield
        except KeyboardInterrupt:
            self._db.rollback()  # it may have come in the middle of a pair
            self.end("interrupted")
            raise
        except ArenaError as error:
            self.notice("error", str(error))
            self.end("failed")
            raise
        self.end("done")

    def retire_series(self) -> None:
        """Mark every series as not asked for. Opening one marks it again."""
        self._db.execute("UPDATE series SET current = 0")

    def update(self, *, slots: int, games_left: int | None, slot_s: float, loading_s: float) -> None:
        self._db.execute(
            "UPDATE commands SET updated = ?, slots = ?, games_left = ?, slot_s = ?, loading_s = ? WHERE id = ?",
            (time.time(), slots, games_left, slot_s, loading_s, self._command),
        )

    def end(self, state: State) -> None:
        self._db.execute("UPDATE commands SET updated = ?, state = ? WHERE id = ?", (time.time(), state, self._command))
        self._db.commit()

    def notice(self, kind: NoticeKind, text: str, host: str = "") -> None:
        self._db.execute(
            "INSERT INTO notices (command, at, kind, host, text) VALUES (?, ?, ?, ?, ?)",
            (self._command, time.time(), kind, host, text),
        )

    def host(self, name: str, time_scale: float = 1) -> int | None:
        """Return a host's id, or None when its games were set aside and it may play no more."""
        host, barred = self._db.execute(
            """INSERT INTO hosts (name, time_scale) VALUES (?, ?)
               ON CONFLICT (name) DO UPDATE SET time_scale = excluded.time_scale RETURNING id, barred""",
            (name, time_scale),
        ).fetchone()
        return None if barred else int(host)


def known_contents(db: sqlite3.Connection) -> dict[str, Content]:
    return {row[0]: Content(*row) for row in db.execute("SELECT path, digest, size, stamp FROM contents")}


def remember_contents(db: sqlite3.Connection, contents: Mapping[str, Content]) -> None:
    rows = [(content.path, content.digest, content.size, content.stamp) for content in contents.values()]
    db.executemany("INSERT OR REPLACE INTO contents VALUES (?, ?, ?, ?)", rows)
