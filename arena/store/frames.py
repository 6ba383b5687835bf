"""Reads everything but the moves of a run, at one moment, as pandas frames."""

import json
import sqlite3
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from arena.language import Message
from arena.records import Effort
from arena.store.database import reading

Columns = dict[str, NDArray[Any]]
_ROWS_AT_ONCE = 50_000
_PAIR_COLUMNS = {"id": "i4", "pairing": "i4", "round": "i8", "host": "i4", "aside": "?"}
_GAME_COLUMNS = {"black": "i4", "result": "i1", "reason": "i1", "plies": "i4", "fresh": "?"} | {
    f"{side}_{field}": "f8" if field.endswith("ms") else "i8" if field == "nodes" else "i4"
    for side in ("black", "white")
    for field in Effort._fields
}


@dataclass(frozen=True)
class StoredRun:
    """The tables of schema.sql, indexed by id, with JSON decoded. Games and pairs that are set aside are included."""

    series: pd.DataFrame
    players: pd.DataFrame
    pairings: pd.DataFrame
    hosts: pd.DataFrame
    commands: pd.DataFrame
    notices: pd.DataFrame
    audits: pd.DataFrame
    tests: pd.DataFrame
    pairs: pd.DataFrame
    games: pd.DataFrame
    """Two rows for each row of `pairs`, in the same order, with that pair's `pairing`, `host`, `aside` and `side`."""


def read_run(folder: Path) -> StoredRun:
    with reading(folder, verified=True, moves=False) as db:
        pairings = _table(db, "pairings")
        # A side pairing is played at another limit or with trial options. It steers a schedule, and is no result.
        limited = (pairings["player_limit"] != "") | (pairings["opponent_limit"] != "")
        pairings["side"] = limited | ((pairings["options"] != "") & (pairings["confirmation"] == 0))
        pairs = read_numbers(db, "pairs", _PAIR_COLUMNS)
        games = read_numbers(db, "games", _GAME_COLUMNS)
        pairs["side"] = np.isin(pairs["pairing"], pairings.index[pairings["side"]])
        games |= {name: pairs[name].repeat(2) for name in ("pairing", "host", "aside", "side")}
        games["white"] = games["black"].reshape(-1, 2)[:, ::-1].ravel()
        pair_ids = pairs.pop("id")
        stored = StoredRun(
            series=_table(db, "series", "conditions", "verdict"),
            players=_table(db, "players", "description"),
            pairings=pairings,
            hosts=_table(db, "hosts"),
            commands=_table(db, "commands", "overrides"),
            notices=_notices(db),
            audits=_table(db, "audits"),
            tests=_table(db, "tests", "verdict"),
            pairs=pd.DataFrame(pairs, index=pair_ids, copy=False),
            games=pd.DataFrame(games, index=(2 * pair_ids[:, None] - [1, 0]).ravel(), copy=False),
        )
    _drop_secrets_of_format_1(stored)
    return stored


def _drop_secrets_of_format_1(stored: StoredRun) -> None:
    """Format 1 could keep values of `env`: in a config's numbers and comments, and in what an engine printed."""
    commands = stored.commands.index[stored.commands["folder"] == ""]
    if commands.empty:
        return
    from arena.config.public import public_toml  # which imports pydantic

    stored.commands.loc[commands, "config"] = stored.commands["config"][commands].map(public_toml)
    if any(described.get("env") for described in stored.players["description"]):
        for frame, column in ((stored.notices, "text"), (stored.players, "disabled")):
            texts = [
                text.partition(" It last said:")[0] if " It last said:" in (text or "") else text
                for text in frame[column]
            ]
            frame[column] = pd.Series(texts, frame.index, object)


def _table(db: sqlite3.Connection, table: str, *json_columns: str) -> pd.DataFrame:
    """Read a small table, keeping Python's own values: NULL stays None."""
    cursor = db.execute(f"SELECT * FROM {table} ORDER BY 1")
    names = [column[0] for column in cursor.description]
    frame = pd.DataFrame(cursor.fetchall(), columns=names, dtype=object)
    for name in json_columns:
        frame[name] = pd.Series([text and json.loads(text) for text in frame[name]], dtype=object)
    return frame.set_index(frame.pop(names[0]).astype("int64"))


def _notices(db: sqlite3.Connection) -> pd.DataFrame:
    """Read the notices, of which those that can be translated have a Message as their text."""
    notices = _table(db, "notices", "message")
    kept = zip(notices["text"], notices.pop("message"), strict=True)
    texts = [Message(message[0], **message[1]) if message else text for text, message in kept]
    return notices.assign(text=pd.Series(texts, notices.index, object))


def read_numbers(db: sqlite3.Connection, table: str, types: Mapping[str, str]) -> Columns:
    """Read a large table. A column comes as one text, which is quicker than a Python object for each cell."""
    # SQLite prints integers much faster than floats, so times travel as whole microseconds.
    cells = [f"CAST(1000 * {name} AS INTEGER)" if kind == "f8" else name for name, kind in types.items()]
    query = (
        f"SELECT count(*), {', '.join(f'group_concat({cell})' for cell in cells)} FROM {table} WHERE id BETWEEN ? AND ?"
    )
    last = db.execute(f"SELECT max(id) FROM {table}").fetchone()[0] or 0
    columns: Columns = {name: np.empty(last, kind) for name, kind in types.items()}
    filled = 0
    for first in range(1, last + 1, _ROWS_AT_ONCE):
        count, *texts = db.execute(query, (first, first + _ROWS_AT_ONCE - 1)).fetchone()
        for column, text in zip(columns.values(), texts, strict=True):
            values = np.fromstring(text or "", np.int64, sep=",")
            column[filled : filled + count] = values / 1000 if column.dtype.kind == "f" else values
        filled += count
    return {name: column[:filled] for name, column in columns.items()}
