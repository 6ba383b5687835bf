"""Writes what surrounds the games: commands, notices, hosts and known file digests."""

import json
import sqlite3
import threading
import time
from collections.abc import Iterator, Mapping
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import Any, Literal

from arena import __version__
from arena.config.content import Content
from arena.language import Message

CommandState = Literal["running", "done", "interrupted", "failed"]
NoticeKind = Literal["warning", "replay", "peak", "error"]
_HEARTBEAT_S = 5


class Journal:
    """The store's record of one `arena run`: its config, its state and its notices."""

    def __init__(self, db: sqlite3.Connection, config: str, overrides: Mapping[str, Any], folder: str = "") -> None:
        self._db = db
        now = time.time()
        self._command = db.execute(
            """INSERT INTO commands (version, config, overrides, started, updated, state, folder)
               VALUES (?, ?, ?, ?, ?, 'running', ?)""",
            (__version__, config, json.dumps(overrides, default=int), now, now, folder),
        ).lastrowid
        db.commit()

    @contextmanager
    def heartbeat(self, store: Path) -> Iterator[None]:
        """Show readers that the command lives, however long its own thread waits for a book or an engine."""
        ended = threading.Event()

        def beat() -> None:
            while not ended.wait(_HEARTBEAT_S):
                with suppress(sqlite3.Error), own:  # the command's own writes report a full disk
                    own.execute("UPDATE commands SET updated = ? WHERE id = ?", (time.time(), self._command))

        with closing(sqlite3.connect(store, timeout=0.2, check_same_thread=False)) as own:
            own.execute("PRAGMA synchronous = NORMAL").execute("SELECT 1 FROM commands").fetchall()
            thread = threading.Thread(target=beat, daemon=True)
            thread.start()
            try:
                yield
            finally:
                ended.set()
                thread.join()

    def retire_series(self) -> None:
        """Mark every series as not asked for. Opening one marks it again."""
        self._db.execute("UPDATE series SET current = 0")

    def update(self, *, slots: int, games_left: int | None, slot_s: float, loading_s: float) -> None:
        self._db.execute(
            "UPDATE commands SET updated = ?, slots = ?, games_left = ?, slot_s = ?, loading_s = ? WHERE id = ?",
            (time.time(), slots, games_left, slot_s, loading_s, self._command),
        )

    def end(self, state: CommandState) -> None:
        self._db.execute("UPDATE commands SET updated = ?, state = ? WHERE id = ?", (time.time(), state, self._command))
        self._db.commit()

    def notice(self, kind: NoticeKind, text: str, host: str = "") -> None:
        message = json.dumps([text.template, text.fields]) if isinstance(text, Message) else None
        self._db.execute(
            "INSERT INTO notices (command, at, kind, host, text, message) VALUES (?, ?, ?, ?, ?, ?)",
            (self._command, time.time(), kind, host, str(text), message),
        )
        self._db.commit()

    def host(self, name: str, time_scale: float = 1) -> int | None:
        """Return a host's id, or None when its games were set aside and it may play no more."""
        host, barred = self._db.execute(
            """INSERT INTO hosts (name, time_scale) VALUES (?, ?)
               ON CONFLICT (name) DO UPDATE SET time_scale = excluded.time_scale RETURNING id, barred""",
            (name, time_scale),
        ).fetchone()
        self._db.commit()
        return None if barred else int(host)


def known_contents(db: sqlite3.Connection) -> dict[str, Content]:
    return {row[0]: Content(*row) for row in db.execute("SELECT path, digest, size, stamp FROM contents")}


def remember_contents(db: sqlite3.Connection, contents: Mapping[str, Content]) -> None:
    rows = [(content.path, content.digest, content.size, content.stamp) for content in contents.values()]
    db.executemany("INSERT OR REPLACE INTO contents VALUES (?, ?, ?, ?)", rows)
