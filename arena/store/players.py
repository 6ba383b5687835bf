"""Finds a player's row in a series, by who it is and not by what it is called."""

import json
import sqlite3
from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any, NamedTuple

from arena.config.content import digest_of
from arena.config.sweeps import name_suffix
from arena.config.values import Player
from arena.identity.evidence import Evidence
from arena.identity.lookalikes import Witness
from arena.identity.signature import ID, SEARCHES
from arena.store.format1_players import Format1Player


class Entry(NamedTuple):
    """A player, as the store knows it."""

    name: str
    fingerprint: str
    """Equal for the same evidence and limit. Empty for a player that failed its check."""
    family: str = ""
    threads: int = 1
    description: Mapping[str, Any] = {}
    player: Player | None = None
    """As it was checked, with its limit."""


class _Row(NamedTuple):
    id: int
    entry: Entry
    evidence: Evidence | None
    holds_its_name: bool
    first_played: float | None
    """Unix time."""


def new_entry(player: Player, family: str, evidence: Evidence | None, facts: Mapping[str, Any]) -> Entry:
    """Describe a checked player. `evidence` is None when it failed, and `facts` join its description."""
    description = {
        "engine": player.engine,
        "command": player.command,
        "snapshot": player.snapshot,
        "checkpoint": player.checkpoint,
        "pattern": player.pattern,
        "place": player.place,
        "swept": player.swept,
        "files": {content.path: content.digest for content in player.contents},
        "limit": player.limit.token,
        "threads": player.threads,
        "hash": player.hash_mb,
        "ponder": player.ponder,
        "env": sorted(player.env),  # the values may be secrets, and reports are published
        **facts,
    }
    fingerprint = ""
    if evidence:
        description["evidence"] = asdict(evidence)
        fingerprint = digest_of(evidence.fingerprint, player.limit.token, *map(evidence.signature.get, (ID, SEARCHES)))
    return Entry(player.name, fingerprint, family, player.threads, description, player)


def identity_keys(fingerprint: str, description: Mapping[str, Any]) -> set[str]:
    """Return the keys of a stored player. Rows of any runs that share a key are one player."""
    return {fingerprint or digest_of(description), *description.get("earlier_fingerprints", ())}


def find_rows(
    db: sqlite3.Connection, series: int, entries: Sequence[Entry], taken: Collection[int]
) -> dict[str, tuple[int, Entry]]:
    """Return the row of each entry that is stored, with what to write there. Rows that are `taken` are left out.

    Equal players in one config stay two, so a row goes first to the entry that has its name.
    """
    free = {row.id: row for row in _rows(db, series) if row.id not in taken}
    index = defaultdict(list)
    for row in free.values():
        for key in (("name", row.entry.name), ("kind", _kind(row.evidence)), ("fingerprint", row.entry.fingerprint)):
            index[key].append(row)
    found = {}
    seekers = [_Seeker(entry) for entry in entries]
    for by_name in (True, False):
        for seeker in seekers:
            entry = seeker.entry
            if entry.name in found or not (by_name or entry.fingerprint):
                continue
            others = [
                *index["fingerprint", entry.fingerprint],
                *index["kind", _kind(seeker.evidence)],
                *index["kind", None],
            ]
            near = [row for row in (index["name", entry.name] if by_name else others) if row.id in free]
            near.sort(key=lambda row: (row.entry.fingerprint != entry.fingerprint, not row.first_played))
            if its := next(filter(seeker.is_in, near), None):
                found[entry.name] = its.id, seeker.merged(free.pop(its.id))
    for entry in entries:  # a row that a failed check left behind, and that has no games to protect
        spare = [
            row
            for row in index["name", entry.name]
            if row.id in free and not (row.entry.fingerprint or row.first_played)
        ]
        if spare and entry.name not in found:
            found[entry.name] = free.pop(spare[0].id).id, entry
    return found


def stored_witnesses(db: sqlite3.Connection) -> list[Witness]:
    """Return the players that have passed a check in any series, once each."""
    found = {}
    for name, text in db.execute("SELECT name, description FROM players ORDER BY id"):
        if evidence := _evidence(json.loads(text)):
            found[name, evidence.fingerprint] = Witness(name, evidence)
    return list(found.values())


def snapshot_path(description: Mapping[str, Any]) -> str:
    """Return the path that the learner wrote, or '' for a player without one."""
    return str(description.get("checkpoint") or description.get("snapshot") or "")


def snapshot_places(db: sqlite3.Connection) -> Iterator[tuple[str, str, int]]:
    """Yield the engine, the name without it and the place of each snapshot that still has its name."""
    for name, text in db.execute("SELECT name, description FROM players WHERE label = name ORDER BY id"):
        described = json.loads(text)
        if described.get("place") is not None:
            yield (
                described["engine"],
                name.removeprefix(f"{described['engine']}/").removesuffix(name_suffix(described["swept"])),
                described["place"],
            )


class _Seeker:
    """An entry in search of its row."""

    def __init__(self, entry: Entry) -> None:
        self.entry = entry
        self.evidence = _evidence(entry.description)
        self._as_format_1 = entry.player and Format1Player(entry.player)

    def is_in(self, row: _Row) -> bool:
        entry, stored, player = self.entry, row.entry, self.entry.player
        if not player:
            return entry.fingerprint == stored.fingerprint
        if stored.description.get("limit") != player.limit.token:
            return False
        if not self.evidence:
            # A failed start shows nothing new, so the player keeps its row unless a file that it names has changed.
            files, before = entry.description["files"], stored.description.get("files", {})
            unchanged = all(before.get(path, digest) == digest for path, digest in files.items())
            return row.holds_its_name and unchanged and stored.description.get("snapshot") == player.snapshot
        if row.evidence:
            return not row.evidence.difference(self.evidence, Path(player.folder))
        assert self._as_format_1
        is_same_engine = stored.description.get("engine_id") in (None, entry.description.get("engine_id"))
        return is_same_engine and self._as_format_1.was(stored.fingerprint, stored.description, row.first_played)

    def merged(self, row: _Row) -> Entry:
        """Return the entry, with what the row knows of its player."""
        entry, stored = self.entry, row.entry
        if not entry.player:
            return entry
        if not self.evidence:
            return entry._replace(fingerprint=stored.fingerprint, description=stored.description)
        evidence = row.evidence.updated(self.evidence) if row.evidence else self.evidence
        earlier = sorted(identity_keys(stored.fingerprint, stored.description) - {entry.fingerprint})
        return entry._replace(
            description={**entry.description, "evidence": asdict(evidence), "earlier_fingerprints": earlier}
        )


def _rows(db: sqlite3.Connection, series: int) -> Iterator[_Row]:
    firsts: dict[int, float] = {}
    query = """SELECT player, opponent,
                   (SELECT ended FROM pairs WHERE pairing = pairings.id AND NOT aside ORDER BY round LIMIT 1) AS first
               FROM pairings WHERE first IS NOT NULL ORDER BY first DESC"""
    for player, opponent, ended in db.execute(query):
        firsts[player] = firsts[opponent] = ended
    query = "SELECT id, label, name, fingerprint, description FROM players WHERE series = ? ORDER BY id"
    for row, label, name, fingerprint, text in db.execute(query, (series,)).fetchall():
        description = json.loads(text)
        entry = Entry(name, fingerprint, description=description)
        yield _Row(row, entry, _evidence(description), label == name, firsts.get(row))


def _evidence(description: Mapping[str, Any]) -> Evidence | None:
    return Evidence(**description["evidence"]) if "evidence" in description else None


def _kind(evidence: Evidence | None) -> str | None:
    return evidence.kind if evidence else None
