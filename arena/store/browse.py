"""Lists a run's games a page at a time."""

import sqlite3
from typing import Any

from arena.records import Reason
from arena.store.database import REASONS, WINNER_OF

PAGE = 25
_PLAYER_GAIN = "CASE black WHEN (SELECT player FROM pairings WHERE id = pairing) THEN result ELSE -result END"
RESULTS = {
    "win": f"{_PLAYER_GAIN} = 1",
    "loss": f"{_PLAYER_GAIN} = -1",
    "draw": "result = 0",
    "black": "result = 1",
    "white": "result = -1",
}
"""A win or a loss is that of the pairing's first-named player."""


def pairing_names(db: sqlite3.Connection) -> list[tuple[int, str]]:
    return db.execute(
        """SELECT pairings.id,
                  a.label || ' vs ' || b.label || ', ' || time || iif(confirmation, ', confirmation', '')
           FROM pairings JOIN players a ON a.id = player JOIN players b ON b.id = opponent
           JOIN series ON series.id = a.series
           WHERE EXISTS (SELECT 1 FROM pairs WHERE pairing = pairings.id AND NOT aside)
           ORDER BY current DESC, series.id, confirmation DESC, a.rank, b.rank"""
    ).fetchall()


def game_page(
    db: sqlite3.Connection, *, pairing: int | None, result: str | None, ending: Reason | None, before: int | None
) -> dict[str, Any]:
    """Return the newest matching games whose ids are below `before`, and how many match in all."""
    conditions = ["NOT aside"]
    conditions += ["pairing = :pairing"] * (pairing is not None) + ["reason = :reason"] * (ending is not None)
    conditions += [RESULTS[result]] if result else []
    values = {"pairing": pairing, "reason": ending and REASONS.index(ending), "before": before or 2**62}
    # One pairing is best found among the pairs; anything else by reading the games in order.
    joined = "games CROSS JOIN pairs ON pairs.id = pair"
    narrowed = "pairs CROSS JOIN games ON games.id IN (2 * pairs.id - 1, 2 * pairs.id)"
    matching = f"FROM {joined if pairing is None else narrowed} WHERE {' AND '.join(conditions)}"
    rows = db.execute(
        f"""SELECT page.id, b.label, w.label, result, reason, plies
            FROM (SELECT games.id, black, white, result, reason, plies {matching} AND games.id < :before
                  ORDER BY games.id DESC LIMIT {PAGE + 1}) page
            JOIN players b ON b.id = black JOIN players w ON w.id = white ORDER BY page.id DESC""",
        values,
    ).fetchall()
    games = [
        {
            "id": number,
            "black": black,
            "white": white,
            "winner": winner_name(result),
            "reason": REASONS[code],
            "plies": plies,
        }
        for number, black, white, result, code, plies in rows[:PAGE]
    ]
    total = db.execute(f"SELECT count(*) {matching}", values).fetchone()[0]
    return {"games": games, "more": len(rows) > PAGE, "total": total}


def winner_name(result: int) -> str | None:
    winner = WINNER_OF[result]
    return None if winner is None else winner.name.lower()


def stamp(db: sqlite3.Connection) -> object:
    """Return something that changes whenever a report would."""
    return db.execute(
        """SELECT (SELECT max(id) FROM games), (SELECT max(updated) FROM commands),
                  (SELECT count(*) FROM pairs WHERE aside), (SELECT total(barred) FROM hosts)"""
    ).fetchone()
