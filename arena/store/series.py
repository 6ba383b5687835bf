"""Writes one series: its players, pairings and pairs."""

import hashlib
import json
import sqlite3
import time
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from arena.records import Game, Pair, PairResult
from arena.store.database import REASONS, RESULT_OF, SEARCHED

_REASON_CODES = {reason: code for code, reason in enumerate(REASONS)}
_INSERT_GAME = f"INSERT INTO games VALUES ({', '.join('?' * 21)})"


class Entry(NamedTuple):
    """A player, as the store knows it."""

    name: str
    fingerprint: str
    family: str = ""
    threads: int = 1
    description: Mapping[str, Any] = {}


class SeriesWriter:
    """Only players entered through this object are seen by it, so a changed player never meets its old results.

    Nothing here commits: the caller does, once the pairs that ended together are all added.
    """

    def __init__(self, db: sqlite3.Connection, *, time: str, mode: str, conditions: Mapping[str, Any]) -> None:
        """Open the series of these conditions. Keys that begin with `_` describe it and do not tell it from others."""
        self._db = db
        self._time = time
        defining = {key: value for key, value in conditions.items() if not key.startswith("_")}
        fingerprint = hashlib.sha256(json.dumps(defining, sort_keys=True).encode()).hexdigest()
        described = {key.lstrip("_"): value for key, value in conditions.items()}
        query = "SELECT mode, conditions FROM series WHERE time = ? AND fingerprint = ?"
        earlier = db.execute(query, (time, fingerprint)).fetchone()
        if earlier and mode != "peak" and (earlier[0] == "peak" or SEARCHED in json.loads(earlier[1])):
            described[SEARCHED] = True
        self.id: int = db.execute(
            """INSERT INTO series (time, fingerprint, conditions, mode, current) VALUES (?, ?, ?, ?, 1)
               ON CONFLICT (time, fingerprint) DO UPDATE
               SET conditions = excluded.conditions, mode = excluded.mode, current = 1,
                   verdict = CASE WHEN mode = excluded.mode THEN verdict END
               RETURNING id""",
            (time, fingerprint, json.dumps(described), mode),
        ).fetchone()[0]
        self._players: dict[str, int] = {}
        self._pairings: dict[tuple[str, str, bool], int] = {}
        self._meetings: dict[int, int] = {}
        self._next_rank = 0

    def follow_renames(self, entries: Sequence[Entry]) -> None:
        """Let the same snapshot keep its games under a new name, as another pattern in the list may give it."""
        stored = self._db.execute(
            "SELECT name, fingerprint, family, id FROM players WHERE series = ?", (self.id,)
        ).fetchall()
        known, names = {row[:2] for row in stored}, {entry.name for entry in entries}
        gone = {
            (fingerprint, family): (name, player) for name, fingerprint, family, player in stored if name not in names
        }
        for name, fingerprint, family, *_ in entries:
            old_name, player = gone.get((fingerprint, family), ("", 0))
            shorter, longer = sorted((f"{each.removeprefix(family)}/" for each in (old_name, name)), key=len)
            if family and player and shorter in longer and (name, fingerprint) not in known:
                self._db.execute("UPDATE players SET name = ? WHERE id = ?", (name, player))
                del gone[fingerprint, family]

    def enter(self, entry: Entry) -> bool:
        """Enter a player, listed last. Return whether it has just taken its name from a different player."""
        player: int = self._db.execute(
            """INSERT INTO players (series, name, fingerprint, label, family, rank, threads, description)
               VALUES (?, ?, ?, ?, ?, ?, ?, ?) ON CONFLICT (series, name, fingerprint) DO UPDATE
               SET label = name, family = excluded.family, rank = excluded.rank, description = excluded.description,
                   disabled = NULL
               RETURNING id""",
            (
                self.id,
                entry.name,
                entry.fingerprint,
                entry.name,
                entry.family,
                self._next_rank,
                entry.threads,
                json.dumps(entry.description),
            ),
        ).fetchone()[0]
        self._next_rank += 1
        if entry.name in self._players:
            self._pairings = {key: pairing for key, pairing in self._pairings.items() if entry.name not in key}
        self._players[entry.name] = player
        namesakes = self._db.execute(
            """SELECT players.id, label FROM series JOIN players ON players.series = series.id
               WHERE time = ? AND name = ? ORDER BY players.id""",
            (self._time, entry.name),
        ).fetchall()
        displaced = [
            (f"{entry.name}~{number}", other)
            for number, (other, label) in enumerate(namesakes, 1)
            if other != player and label == entry.name
        ]
        self._db.executemany("UPDATE players SET label = ? WHERE id = ?", displaced)
        return bool(displaced)

    def arrange(self, names: Iterable[str]) -> None:
        """List the entered players in this order."""
        self._players = {name: self._players[name] for name in names}
        self._db.executemany("UPDATE players SET rank = ? WHERE id = ?", enumerate(self._players.values()))

    def set_baseline(self, name: str) -> None:
        """Name the baseline, once the players are entered, and turn stored pairings as schedules have them."""
        self._db.execute("UPDATE series SET baseline = ? WHERE id = ?", (self._players[name], self.id))
        order = {player: rank for rank, player in enumerate(self._players.values())} | {self._players[name]: -1}
        backward = [
            (pairing,)
            for pairing, player, opponent in self._db.execute("SELECT id, player, opponent FROM pairings")
            if player in order and opponent in order and order[player] < order[opponent]
        ]
        self._db.executemany("UPDATE pairings SET player = opponent, opponent = player WHERE id = ?", backward)

    def disable(self, name: str, cause: str) -> None:
        self._db.execute("UPDATE players SET disabled = ? WHERE id = ?", (cause, self._players[name]))

    def set_verdict(self, verdict: Mapping[str, Any] | None) -> None:
        self._db.execute("UPDATE series SET verdict = ? WHERE id = ?", (verdict and json.dumps(verdict), self.id))

    def pairing(self, player: str, opponent: str, confirmation: bool = False) -> int:
        """Return a pairing's id, creating the pairing if it is new."""
        key = (player, opponent, confirmation)
        if key not in self._pairings:
            self._pairings[key] = self._db.execute(
                """INSERT INTO pairings (player, opponent, confirmation) VALUES (?, ?, ?)
                   ON CONFLICT (player, opponent, confirmation) DO UPDATE SET player = player RETURNING id""",
                (self._players[player], self._players[opponent], confirmation),
            ).fetchone()[0]
        return self._pairings[key]

    def _meeting(self, pairing: int) -> int:
        """Return one id for two players' search and confirmation, since a game repeats whichever it was part of."""
        if pairing not in self._meetings:
            (self._meetings[pairing],) = self._db.execute(
                "SELECT min(b.id) FROM pairings a JOIN pairings b USING (player, opponent) WHERE a.id = ?", (pairing,)
            ).fetchone()
        return self._meetings[pairing]

    def add_pair(self, pair: Pair, games: Sequence[Game], host: int) -> PairResult:
        """Store a pair whose player has Black in the first game. A unique index refuses a second copy."""
        execute = self._db.execute
        pairing = self.pairing(pair.player, pair.opponent, pair.confirmation)
        pair_id = execute(
            "INSERT INTO pairs (pairing, round, opening, host, ended) VALUES (?, ?, ?, ?, ?)",
            (pairing, pair.round, pair.opening, host, time.time()),
        ).lastrowid
        assert pair_id is not None
        fresh = []
        for game_id, game in enumerate(games, 2 * pair_id - 1):
            black, white = self._players[game.black], self._players[game.white]
            identity = f"{self._meeting(pairing)} {black} {game.position} | {game.moves}".encode()
            digest = int.from_bytes(hashlib.blake2b(identity, digest_size=8).digest(), signed=True)
            fresh.append(not execute("SELECT 1 FROM games WHERE digest = ? AND fresh", (digest,)).fetchone())
            outcome = (RESULT_OF[game.winner], _REASON_CODES[game.reason], game.plies, digest, fresh[-1])
            execute(_INSERT_GAME, (game_id, pair_id, black, white, *outcome, *game.efforts[0], *game.efforts[1]))
            record = (game_id, game.position, game.moves, game.packed_searches, game.detail)
            execute("INSERT INTO records VALUES (?, ?, ?, ?, ?)", record)
            if game.audit:
                called = RESULT_OF[game.audit.winner]
                execute("INSERT INTO audits VALUES (?, ?, ?)", (game_id, called, game.audit.later_ms))
        points = (1 + RESULT_OF[games[0].winner], 1 - RESULT_OF[games[1].winner])
        return PairResult(pair, points, (fresh[0], fresh[1]))

    def has_pairings(self, name: str) -> bool:
        query = "SELECT 1 FROM pairings WHERE ? IN (player, opponent)"
        return bool(self._db.execute(query, (self._players[name],)).fetchone())

    def results(self) -> Iterator[PairResult]:
        """Yield the stored results among the entered players."""
        names = {player: name for name, player in self._players.items()}
        truth = (False, True)
        outcomes = [
            ((as_black, as_white), (fresh_black, fresh_white))
            for as_black in range(3)
            for as_white in range(3)
            for fresh_black in truth
            for fresh_white in truth
        ]
        pairings = {
            pairing: (names[player], names[opponent], bool(confirmation))
            for pairing, player, opponent, confirmation in self._db.execute("SELECT * FROM pairings")
            if player in names and opponent in names
        }
        if not pairings:
            return
        # In order of ending, which reads the file front to back. The last column indexes `outcomes`.
        rows = self._db.execute(
            """SELECT pairing, round, opening, CASE WHEN a.black = player
                      THEN 12 * (1 + a.result) + 4 * (1 - b.result) + 2 * a.fresh + b.fresh
                      ELSE 12 * (1 + b.result) + 4 * (1 - a.result) + 2 * b.fresh + a.fresh END
               FROM pairs NOT INDEXED CROSS JOIN pairings ON pairings.id = pairing
               CROSS JOIN games a ON a.id = 2 * pairs.id - 1 CROSS JOIN games b ON b.id = 2 * pairs.id
               WHERE NOT aside"""
        )
        for pairing, round_number, opening, outcome in rows:
            if known := pairings.get(pairing):
                yield PairResult(Pair(known[0], known[1], round_number, opening, known[2]), *outcomes[outcome])
