"""Reads whole games, one at a time, and the pairings that they belong to."""

import json
import sqlite3
from collections.abc import Collection, Iterator
from typing import Literal, NamedTuple

from arena.records import Effort, Game, Reason
from arena.stats.line import odds
from arena.store.database import REASONS, WINNER_OF

_EFFORTS = len(Effort._fields)
_EFFORT_COLUMNS = ", ".join(f"{side}_{field}" for side in ("black", "white") for field in Effort._fields)

Kind = Literal["", "short", "tuning"]
"""Short and tuning games only steer a schedule. The others are the games that were asked for."""


class StoredPairing(NamedTuple):
    """Two players, and what their games were played at."""

    player: str
    opponent: str
    asked_time: str
    """The time control of its series."""
    time: str
    """The token of its line, which differs for short games and when a side has a `time` of its own."""
    kind: Kind
    confirmation: bool


class StoredGame(NamedTuple):
    """A game with its place in the run."""

    id: int
    pairing: StoredPairing
    host: str
    ended: float
    """Unix time."""
    game: Game
    """Its players are named by their labels."""
    options: tuple[dict[str, str], dict[str, str]] | None = None
    """The values that a tune gave Black and White."""


def stored_pairings(db: sqlite3.Connection, ids: Collection[int] | None = None) -> dict[int, StoredPairing]:
    """Return the pairings that have games, by id, with those of the latest command first."""
    rows = db.execute(
        f"""SELECT pairings.id, p.label, o.label, time, confirmation, player_limit, opponent_limit, options,
                   json_extract(p.description, '$.limit'), json_extract(o.description, '$.limit')
            FROM pairings JOIN players p ON p.id = player JOIN players o ON o.id = opponent
            JOIN series ON series.id = p.series
            WHERE EXISTS (SELECT 1 FROM pairs WHERE pairing = pairings.id AND NOT aside) {_among("pairings.id", ids)}
            ORDER BY current DESC, series.id, confirmation DESC, player_limit, p.rank, o.rank"""
    )
    pairings = {}
    for key, player, opponent, time, confirmation, short, other_short, options, own, other_own in rows:
        kind: Kind = "tuning" if options and not confirmation else "short" if short or other_short else ""
        played = odds(short or own or time, other_short or other_own or time)
        pairings[key] = StoredPairing(player, opponent, time, played, kind, bool(confirmation))
    return pairings


def stored_games(
    db: sqlite3.Connection,
    *,
    pairings: Collection[int] | None = None,
    reasons: Collection[Reason] = (),
    game_id: int | None = None,
) -> Iterator[StoredGame]:
    """Yield the games that are not set aside, in order of ending."""
    rows = db.execute(
        f"""SELECT games.id, pairing, hosts.name, ended, b.label, w.label, position, moves, result, reason, searches,
                   detail, coalesce(pair_options.options, pairings.options), {_EFFORT_COLUMNS}
            FROM games CROSS JOIN pairs ON pairs.id = games.pair CROSS JOIN pairings ON pairings.id = pairing
            CROSS JOIN hosts ON hosts.id = host CROSS JOIN players b ON b.id = black
            CROSS JOIN players w ON w.id = white CROSS JOIN records ON game = games.id
            LEFT JOIN pair_options ON pair_options.pair = pairs.id
            WHERE NOT aside {_among("pairing", pairings)}
                  {_among("reason", [REASONS.index(reason) for reason in reasons] or None)}
                  {_among("games.id", None if game_id is None else [game_id])}
            ORDER BY games.id"""
    )
    known: dict[int, StoredPairing] = {}
    for number, pairing, host, ended, black, white, position, moves, result, reason, *rest in rows:
        searches, detail, options, *totals = rest
        if pairing not in known:
            known |= stored_pairings(db, [pairing])
        efforts = (Effort._make(totals[:_EFFORTS]), Effort._make(totals[_EFFORTS:]))
        game = Game(black, white, position, moves, WINNER_OF[result], REASONS[reason], searches, efforts, detail)
        # The pairing's player is Black in the first game of a pair, whose id is odd.
        sides = tuple(json.loads(options)[:: 1 if number % 2 else -1]) if options else None
        yield StoredGame(number, known[pairing], host, ended, game, sides)


def _among(column: str, numbers: Collection[int] | None) -> str:
    """The numbers stand in the statement itself, since SQLite limits how many parameters one has."""
    return "" if numbers is None else f"AND {column} IN ({', '.join(f'{number:d}' for number in numbers)})"
