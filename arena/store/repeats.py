"""Tells a new game from one that repeats an earlier game, and so adds no evidence."""

import hashlib
import sqlite3

PARTING_PLIES = 8
"""Games that agree for this many plies after the opening count as one. benchmarks/repeats.py measures the choice."""


def game_digest(black: int, white: int, overrides: str, position: str, moves: str) -> int:
    """Return a number that is equal for games that repeat each other. `overrides` is '' for configured players."""
    return sides_digest(black, white, overrides) ^ moves_digest(position, moves)


def sides_digest(black: int, white: int, overrides: str = "") -> int:
    """Return the part of a digest that depends on one store's ids. Without it, games of two stores compare."""
    return _digest(f"{black} {white} {overrides}")


def moves_digest(position: str, moves: str) -> int:
    return _digest(" ".join([position, "|", *moves.split(" ", PARTING_PLIES)[:PARTING_PLIES]]))


def _digest(text: str) -> int:
    return int.from_bytes(hashlib.blake2b(text.encode(), digest_size=8).digest(), signed=True)


def mark_fresh(db: sqlite3.Connection, games: str = "TRUE") -> None:
    """Among the games that meet an SQL condition, mark the first that counts with each digest as the fresh one."""
    db.execute(
        f"""UPDATE games SET fresh = id IN (
                SELECT min(games.id) FROM games JOIN pairs ON pairs.id = pair
                WHERE NOT aside AND {games} GROUP BY digest)
            WHERE {games}"""
    )
