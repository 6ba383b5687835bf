"""Writes one series: its players, pairings and pairs."""

import itertools
import json
import sqlite3
import time
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from typing import Any

from arena.records import AS_CONFIGURED, Game, Override, Pair, PairResult, PlayerState
from arena.stats.tally import by_colour, score_pair
from arena.store.conditions import conditions_key
from arena.store.database import REASONS, RESULT_OF, SEARCHED
from arena.store.players import Entry, find_rows
from arena.store.repeats import game_digest

__all__ = ["Entry", "SeriesWriter"]

OWN_OPTIONS = "each"
"""In `pairings.options`: each pair's are in `pair_options`."""
_REASON_CODES = {reason: code for code, reason in enumerate(REASONS)}
_INSERT_GAME = f"INSERT INTO games VALUES ({', '.join('?' * 21)})"
_PAIRING = "player, opponent, confirmation, player_limit, opponent_limit, options"

Overrides = tuple[Override, Override]


class SeriesWriter:
    """One series of a store. It sees only the players entered through it, so a changed one never meets old results.

    Nothing here commits: the caller does, once the pairs that ended together are all added.
    """

    def __init__(
        self,
        db: sqlite3.Connection,
        *,
        time: str,
        mode: str,
        conditions: Mapping[str, Any],
        ignored: Collection[str] = (),
        searches: bool = False,
    ) -> None:
        """Open the series of these conditions, whatever it has for the `ignored` ones.

        `searches` says that the mode chooses its pairings by their results.
        """
        self._db = db
        self._time = time
        stored = db.execute("SELECT id, conditions FROM series WHERE time = ? ORDER BY id DESC", (time,)).fetchall()
        equal = (
            (series, earlier)
            for left_out in ((), ignored)
            for series, text in stored
            if conditions_key(earlier := json.loads(text), left_out) == conditions_key(conditions, left_out)
        )
        series, earlier = next(equal, (None, {}))
        described = dict(conditions) | ({SEARCHED: True} if searches or SEARCHED in earlier else {})
        self.id: int = db.execute(
            """INSERT INTO series (id, time, conditions, mode, current) VALUES (?, ?, ?, ?, 1) ON CONFLICT DO UPDATE
               SET conditions = excluded.conditions, mode = excluded.mode, current = 1, verdict = NULL RETURNING id""",
            (series, time, json.dumps(described), mode),
        ).fetchone()[0]
        self._players: dict[str, int] = {}
        self._pairings: dict[tuple[int, int, bool, str, str, str], int] = {}

    def enter(self, *entries: Entry, deleted: Collection[str] = ()) -> list[str]:
        """Enter players, listed last. Return the names that have passed from a player with games to a new one.

        One of the `deleted` that comes back under another name is no longer `entered` under its old one.
        """
        for entry in entries:
            self._players.pop(entry.name, None)
        rows = find_rows(
            self._db, self.id, entries, {row for name, row in self._players.items() if name not in deleted}
        )
        found = {row for row, _ in rows.values()}
        self._players = {name: row for name, row in self._players.items() if row not in found}
        for entry in entries:
            row, (name, fingerprint, family, threads, description, _) = rows.get(entry.name, (None, entry))
            self._players[name] = self._db.execute(
                """INSERT INTO players
                       (id, series, name, fingerprint, label, family, rank, threads, description, state, pool)
                   VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, 'playing', 0) ON CONFLICT DO UPDATE
                   SET (name, fingerprint, label, family, rank, threads, description, state, disabled) =
                       (excluded.name, excluded.fingerprint, excluded.name, excluded.family, excluded.rank,
                        excluded.threads, excluded.description, 'playing', NULL)
                   RETURNING id""",
                (row, self.id, name, fingerprint, name, family, len(self._players), threads, json.dumps(description)),
            ).fetchone()[0]
        return [entry.name for entry in entries if self._take_name(entry.name) and entry.name not in rows]

    @property
    def entered(self) -> Collection[str]:
        return self._players.keys()

    def _take_name(self, name: str) -> bool:
        """Relabel the other players of this name and time control. Return whether one of them has games."""
        namesakes = self._db.execute(
            """SELECT players.id, label FROM players JOIN series ON players.series = series.id
               WHERE time = ? AND name = ? ORDER BY players.id""",
            (self._time, name),
        ).fetchall()
        displaced = [
            (f"{name}~{number}", row)
            for number, (row, label) in enumerate(namesakes, 1)
            if row != self._players[name] and label == name
        ]
        self._db.executemany("UPDATE players SET label = ?, state = 'absent' WHERE id = ?", displaced)
        return any(self._has_pairs(row) for _, row in displaced)

    def others(self) -> Iterator[tuple[int, Entry]]:
        """Yield the stored players that have not been entered, but still have their names and have played."""
        entered = set(self._players.values())
        query = """SELECT id, name, fingerprint, family, threads, description FROM players
                   WHERE series = ? AND label = name ORDER BY rank"""
        for row, name, fingerprint, family, threads, description in self._db.execute(query, (self.id,)).fetchall():
            if row not in entered and self._has_pairs(row):
                yield row, Entry(name, fingerprint, family, threads, json.loads(description))

    def keep_only(self, deleted: Mapping[str, int]) -> None:
        """Enter these stored rows as deleted players, and mark every row that is not entered as absent."""
        self._players |= deleted
        self._db.execute(
            """UPDATE players SET state = 'absent', disabled = NULL
               WHERE series = ? AND id NOT IN (SELECT value FROM json_each(?))""",
            (self.id, json.dumps(list(self._players.values()))),
        )
        for name in deleted:
            self.set_state(name, PlayerState.DELETED)

    def set_state(self, name: str, state: PlayerState, cause: str | None = None) -> None:
        query = "UPDATE players SET state = ?, disabled = ? WHERE id = ?"
        self._db.execute(query, (state, cause, self._players[name]))

    def arrange(self, names: Iterable[str]) -> None:
        """List the entered players in this order."""
        self._players = {name: self._players[name] for name in names}
        self._db.executemany("UPDATE players SET rank = ? WHERE id = ?", enumerate(self._players.values()))

    def set_baseline(self, name: str, *pool: str) -> None:
        """Name the baseline, and any pool that it leads. Turn the stored pairings as schedules have them."""
        members = [self._players[each] for each in pool]
        self._db.execute("UPDATE series SET baseline = ? WHERE id = ?", (self._players[name], self.id))
        self._db.execute(
            "UPDATE players SET pool = id IN (SELECT value FROM json_each(?)) WHERE series = ?",
            (json.dumps(members), self.id),
        )
        ordered = dict.fromkeys([self._players[name], *members, *self._players.values()])
        order = {row: place for place, row in enumerate(ordered)}
        backward = [
            (pairing,)
            for pairing, player, other in self._db.execute(
                "SELECT id, player, opponent FROM pairings WHERE options = ''"
            )
            if player in order and other in order and order[player] < order[other]
        ]
        self._db.executemany(
            """UPDATE pairings SET (player, opponent, player_limit, opponent_limit) =
               (opponent, player, opponent_limit, player_limit) WHERE id = ?""",
            backward,
        )
        self._pairings.clear()

    def set_verdict(self, verdict: Mapping[str, Any] | None) -> None:
        self._db.execute("UPDATE series SET verdict = ? WHERE id = ?", (verdict and json.dumps(verdict), self.id))

    def tests(self, player: str, opponent: str) -> list[Any]:
        """Return the verdicts of the sequential tests that were begun between two players, oldest first."""
        query = "SELECT verdict FROM tests WHERE player = ? AND opponent = ? ORDER BY id"
        sides = self._players[player], self._players[opponent]
        return [json.loads(verdict) for (verdict,) in self._db.execute(query, sides)]

    def set_tests(self, player: str, opponent: str, verdicts: Iterable[Mapping[str, Any]]) -> None:
        sides = self._players[player], self._players[opponent]
        self._db.execute("DELETE FROM tests WHERE player = ? AND opponent = ?", sides)
        rows = [(*sides, json.dumps(verdict)) for verdict in verdicts]
        self._db.executemany("INSERT INTO tests (player, opponent, verdict) VALUES (?, ?, ?)", rows)

    def pairing(
        self, player: str, opponent: str, confirmation: bool = False, overrides: Overrides = AS_CONFIGURED
    ) -> int:
        """Return a pairing's id, creating the pairing if it is new."""
        first, second = overrides
        options = "" if not (first.options or second.options) else _encoded(overrides) if confirmation else OWN_OPTIONS
        key = (self._players[player], self._players[opponent], confirmation, first.limit, second.limit, options)
        if key not in self._pairings:
            self._pairings[key] = self._db.execute(
                f"""INSERT INTO pairings ({_PAIRING}) VALUES (?, ?, ?, ?, ?, ?)
                    ON CONFLICT DO UPDATE SET player = player RETURNING id""",
                key,
            ).fetchone()[0]
        return self._pairings[key]

    def add_pair(self, pair: Pair, games: Sequence[Game], host: int, cost_s: float = 0) -> PairResult:
        """Store a pair whose player has Black in the first game. A unique index refuses a second copy."""
        execute = self._db.execute
        pairing = self.pairing(pair.player, pair.opponent, pair.confirmation, pair.overrides)
        pair_id = execute(
            "INSERT INTO pairs (pairing, round, opening, host, ended, cost_s) VALUES (?, ?, ?, ?, ?, ?)",
            (pairing, pair.round, pair.opening, host, time.time(), cost_s),
        ).lastrowid
        assert pair_id is not None
        if any(side.options for side in pair.overrides) and not pair.confirmation:
            execute("INSERT INTO pair_options VALUES (?, ?)", (pair_id, _encoded(pair.overrides)))
        fresh = []
        for game_id, game, sides in zip(
            itertools.count(2 * pair_id - 1), games, (pair.overrides, pair.overrides[::-1])
        ):
            black, white = self._players[game.black], self._players[game.white]
            overrides = "" if sides == AS_CONFIGURED else json.dumps(sides)
            digest = game_digest(black, white, overrides, game.position, game.moves)
            fresh.append(not execute("SELECT 1 FROM games WHERE digest = ? AND fresh", (digest,)).fetchone())
            outcome = (RESULT_OF[game.winner], _REASON_CODES[game.reason], game.plies, digest, fresh[-1])
            execute(_INSERT_GAME, (game_id, pair_id, black, white, *outcome, *game.efforts[0], *game.efforts[1]))
            record = (game_id, game.position, game.moves, game.packed_searches, game.detail)
            execute("INSERT INTO records VALUES (?, ?, ?, ?, ?)", record)
            if game.audit:
                called = RESULT_OF[game.audit.winner]
                execute("INSERT INTO audits VALUES (?, ?, ?)", (game_id, called, game.audit.later_ms))
        points = score_pair(RESULT_OF[games[0].winner], RESULT_OF[games[1].winner], 0)
        return PairResult(pair, points, (fresh[0], fresh[1]), cost_s)

    def has_pairs(self, name: str) -> bool:
        return self._has_pairs(self._players[name])

    def _has_pairs(self, row: int) -> bool:
        query = """SELECT 1 FROM pairings WHERE ? IN (player, opponent)
                   AND EXISTS (SELECT 1 FROM pairs WHERE pairing = pairings.id AND NOT aside)"""
        return bool(self._db.execute(query, (row,)).fetchone())

    def results(self) -> Iterator[PairResult]:
        """Yield the stored results among the entered players, in order of ending."""
        names = {row: name for name, row in self._players.items()}
        pairings = {
            pairing: (names[player], names[opponent], bool(confirmation), _decoded(*overrides))
            for pairing, player, opponent, confirmation, *overrides in self._db.execute(
                f"SELECT id, {_PAIRING} FROM pairings"
            )
            if player in names and opponent in names
        }
        if not pairings:
            return
        # A pair has 72 ways to end, and one number for them reads faster than five.
        outcomes: list[tuple[tuple[int, int], Any]] = [
            (score_pair(first, second, turned), tuple(map(bool, by_colour(first_fresh, second_fresh, turned))))
            for turned, first, second, first_fresh, second_fresh in itertools.product(
                (0, 1), (-1, 0, 1), (-1, 0, 1), (0, 1), (0, 1)
            )
        ]
        rows = self._db.execute(
            """SELECT pairing, round, opening, cost_s, pair_options.options,
                      36 * (a.black != player) + 12 * (1 + a.result) + 4 * (1 + b.result) + 2 * a.fresh + b.fresh
               FROM pairs NOT INDEXED CROSS JOIN pairings ON pairings.id = pairing
               CROSS JOIN games a ON a.id = 2 * pairs.id - 1 CROSS JOIN games b ON b.id = 2 * pairs.id
               LEFT JOIN pair_options ON pair_options.pair = pairs.id WHERE NOT aside"""
        )
        for pairing, number, opening, cost_s, options, outcome in rows:
            if known := pairings.get(pairing):
                player, opponent, confirmation, overrides = known
                if options:
                    overrides = _decoded(overrides[0].limit, overrides[1].limit, options)
                points, fresh = outcomes[outcome]
                yield PairResult(
                    Pair(player, opponent, number, opening, confirmation, overrides), points, fresh, cost_s
                )


def _encoded(overrides: Overrides) -> str:
    return json.dumps([dict(side.options) for side in overrides], separators=(",", ":"))


def _decoded(player_limit: str, opponent_limit: str, options: str) -> Overrides:
    first, second = ({}, {}) if options in ("", OWN_OPTIONS) else json.loads(options)
    return Override(player_limit, tuple(first.items())), Override(opponent_limit, tuple(second.items()))
