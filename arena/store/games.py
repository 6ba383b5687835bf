"""Reads whole games, one at a time."""

import json
import sqlite3
from collections.abc import Collection, Iterator
from functools import cache, partial
from typing import NamedTuple

from arena.records import Effort, Game, Reason
from arena.stats.line import odds
from arena.store.database import REASONS, WINNER_OF

_EFFORT_COLUMNS = ", ".join(f"{side}_{field}" for side in ("black", "white") for field in Effort._fields)


class StoredGame(NamedTuple):
    id: int
    time: str
    host: str
    ended: float
    """Unix time."""
    game: Game
    """Its players are named by their labels."""


def stored_games(
    db: sqlite3.Connection,
    *,
    players: Collection[str] = (),
    reasons: Collection[Reason] = (),
    game_id: int | None = None,
) -> Iterator[StoredGame]:
    """Yield the games that are not set aside, in order of ending. An empty filter lets everything through."""
    conditions = ["NOT aside"]
    values: list[str | int] = []
    if players:
        marks = ", ".join("?" * len(players))
        conditions.append(f"(b.label IN ({marks}) OR w.label IN ({marks}))")
        values += [*players, *players]
    if reasons:
        conditions.append(f"reason IN ({', '.join('?' * len(reasons))})")
        values += [REASONS.index(reason) for reason in reasons]
    if game_id is not None:
        conditions.append("games.id = ?")
        values.append(game_id)
    time_of = cache(partial(_time_played, db))
    rows = db.execute(
        f"""SELECT games.id, pairing, hosts.name, ended, b.label, w.label, position, moves, result, reason, searches,
                   detail, {_EFFORT_COLUMNS}
            FROM games CROSS JOIN pairs ON pairs.id = pair CROSS JOIN hosts ON hosts.id = host
            CROSS JOIN players b ON b.id = black CROSS JOIN players w ON w.id = white
            CROSS JOIN records ON game = games.id
            WHERE {" AND ".join(conditions)} ORDER BY games.id""",
        values,
    )
    for number, pairing, host, ended, black, white, position, moves, result, reason, searches, detail, *totals in rows:
        efforts = (Effort(*totals[: len(Effort._fields)]), Effort(*totals[len(Effort._fields) :]))
        game = Game(black, white, position, moves, WINNER_OF[result], REASONS[reason], searches, efforts, detail)
        yield StoredGame(number, time_of(pairing), host, ended, game)


def _time_played(db: sqlite3.Connection, pairing: int) -> str:
    """Return the token of a pairing's line, which is not its series' when a side has a `time` of its own."""
    time, *sides = db.execute(
        """SELECT time, p.description, o.description FROM pairings JOIN players p ON p.id = player
           JOIN players o ON o.id = opponent JOIN series ON series.id = p.series WHERE pairings.id = ?""",
        (pairing,),
    ).fetchone()
    return odds(*(json.loads(side).get("limit", time) for side in sides))
