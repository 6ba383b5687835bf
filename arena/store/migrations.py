"""Brings a run of an earlier format up to the present one.

Each table that has changed is described by a query that gives its present rows from the old tables. A writer stores
those rows. A reader gets the queries as temporary views, so that the file stays as it is.
"""

import sqlite3
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path

from arena.store.repeats import game_digest, mark_fresh

_SPRT_VERDICT = "json_set(verdict, '$.first_round', 0, '$.earlier', json('[]'))"
_QUERIES = {
    1: {
        "series": f"""
            SELECT id, time, iif(mode = 'peak', json_set(conditions, '$.holds_a_peak_search', json('true')), conditions)
                   AS conditions, mode, baseline, current,
                   iif(mode = 'sprt', {_SPRT_VERDICT}, verdict) AS verdict
            FROM main.series""",
        "tests": f"""
            SELECT players.id, players.id AS player, baseline AS opponent,
                   coalesce({_SPRT_VERDICT}, '{{"first_round": 0}}') AS verdict
            FROM main.series JOIN main.players ON players.series = series.id
            WHERE mode = 'sprt' AND players.id != baseline
              AND label = coalesce(json_extract(verdict, '$.player'), name)""",
        "players": """
            SELECT id, series, name, fingerprint, label, family, rank, threads, description,
                   CASE WHEN label != name THEN 'absent' WHEN disabled IS NULL THEN 'playing'
                        WHEN disabled = 'its snapshot was deleted or overwritten' THEN 'deleted'
                        ELSE 'disabled' END AS state,
                   nullif(disabled, 'its snapshot was deleted or overwritten') AS disabled, 0 AS pool
            FROM main.players""",
        "pairings": "SELECT *, '' AS player_limit, '' AS opponent_limit, '' AS options FROM main.pairings",
        "pairs": "SELECT *, 0.0 AS cost_s FROM main.pairs",
        "pair_options": "SELECT 0 AS pair, '' AS options WHERE FALSE",
        "commands": "SELECT *, '' AS folder FROM main.commands",
        "notices": "SELECT *, NULL AS message FROM main.notices",
    }
}


def schema() -> str:
    return Path(__file__).with_name("schema.sql").read_text(encoding="utf-8")


def view_as_present(db: sqlite3.Connection, version: int) -> None:
    for table, query in _QUERIES[version].items():
        db.execute(f"CREATE TEMP VIEW {table} AS {query}")


def migrate(db: sqlite3.Connection, version: int) -> None:
    """Rewrite the tables, within the caller's transaction."""
    queries = _QUERIES[version]
    for table, query in queries.items():
        db.execute(f"CREATE TEMP TABLE new_{table} AS {query}")
    for table in queries:
        db.execute(f"DROP TABLE IF EXISTS main.{table}")
        for statement in definition(table):
            db.execute(statement)
        db.execute(f"INSERT INTO main.{table} SELECT * FROM new_{table}")
        db.execute(f"DROP TABLE new_{table}")
    renew_digests(db)
    mark_fresh(db)


def renew_digests(db: sqlite3.Connection) -> None:
    """Format 1 took a game for a repeat only when every move was the same."""
    db.create_function("game_digest", 5, game_digest, deterministic=True)
    db.execute(
        "UPDATE games SET digest = (SELECT game_digest(black, white, '', position, moves) FROM records WHERE game = id)"
    )


def definition(table: str) -> Iterator[str]:
    """Yield the statements that make a table and its indexes."""
    with closing(sqlite3.connect(":memory:")) as blank:
        blank.executescript(schema())
        query = "SELECT sql FROM sqlite_master WHERE tbl_name = ? AND sql IS NOT NULL"
        yield from (statement for (statement,) in blank.execute(query, (table,)))
