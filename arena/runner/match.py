"""One time control of a run: joins its schedule to its series in the store."""

import os
import sqlite3
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import asdict, replace
from functools import cache
from typing import Any

from arena.config.sweeps import places
from arena.config.time_control import TimeControl, parse_limit
from arena.config.values import Player
from arena.farm.dispatch import Job
from arena.farm.messages import Play, Played, Probed
from arena.language import Message
from arena.modes.base import Lineup
from arena.records import AS_CONFIGURED, Override, PairResult, PlayerState
from arena.runner.preflight import Checked
from arena.runner.session import Session
from arena.schedule.protocol import Entrant
from arena.stats.tally import Tally
from arena.store.conditions import without_bearing
from arena.store.players import Entry, new_entry, snapshot_path
from arena.store.series import SeriesWriter

_limit = cache(parse_limit)


class Match:
    """Gives out the schedule's pairs as jobs, and stores their results. It follows the roster."""

    def __init__(self, session: Session, control: TimeControl, db: sqlite3.Connection, *, watching: bool) -> None:
        """Enter the roster in the store. `start` then builds the schedule."""
        self.control = control
        self.entered: dict[str, Player] = {}
        """Each with its limit, and in order. Some may be disabled or deleted."""
        self.tallies: defaultdict[tuple[str, str, bool], Tally] = defaultdict(Tally)
        """The games of the players as configured, by player, opponent and whether they confirm."""
        self.full_games, self.full_cost_s = 0, 0.0
        """The games at the asked limit whose cost is known, and the slot time that they took."""
        self.verdict: Any = None
        """As last saved."""
        self._jobs: set[Job] = set()
        self._session, self._roster, self._watching = session, session.roster, watching
        config, book = session.config, session.book
        batch = [member.checked for member in self._roster.members.values()]
        conditions = asdict(config.conditions) | {
            **session.mode.conditions,
            "seed": config.match.seed,
            "book": book.fingerprint,
            "book_path": config.match.openings or "the bundled book",
            "book_size": len(book),
            "opening_plies": config.match.opening_plies,
        }
        self._series = SeriesWriter(
            db,
            time=control.token,
            mode=config.match.mode,
            conditions=conditions,
            ignored=without_bearing({self._with_limit(checked.player).limit for checked in batch}),
            searches=session.mode.adaptive,
        )
        self._enter(batch)
        self._enter_deleted()
        self._arrange()

    @property
    def players(self) -> dict[str, Player]:
        """Those that may play."""
        return {name: player for name, player in self.entered.items() if self._roster.plays(name)}

    @property
    def games_left(self) -> int | None:
        """The most that may still be played, or None when there is no bound."""
        return None if (pairs := self.schedule.pairs_left()) is None else 2 * pairs

    def start(self) -> None:
        """Build the schedule from the roster and the stored results alone, and give up any jobs of an earlier one."""
        session, opponents = self._session, self._roster.opponents
        session.dispatcher.cancel(lambda job: job.owner is self)
        self._jobs.clear()
        tested = [name for name in self.players if name not in opponents and session.mode.sequential]
        tests = [test for name in tested for test in self._series.tests(name, opponents[0])]
        disabled = self._roster.disabled
        entrants = [entrant for entrant in self._entrants().values() if entrant.name not in disabled]
        self.schedule = session.mode.schedule(
            Lineup(entrants, opponents, self.players, len(session.book), self._watching, tests)
        )
        self.tallies.clear()
        self.full_games, self.full_cost_s = 0, 0.0
        self.schedule.restore(self._stored())
        self._list_pairings()

    def next_job(self, loaded: Collection[str]) -> Job | None:
        if not (pair := self.schedule.next_pair(loaded)):
            return None
        player, opponent = self.entered[pair.player], self.entered[pair.opponent]
        if pair.overrides != AS_CONFIGURED:
            player, opponent = map(_overridden, (player, opponent), pair.overrides)
        job = Job(Play(pair, player, opponent, self._session.book[pair.opening], self._session.config.conditions), self)
        self._jobs.add(job)
        return job

    def awaits(self, job: Job) -> bool:
        return job in self._jobs

    def record(self, job: Job, played: Played, host: int) -> None:
        assert isinstance(job.task, Play)
        self._jobs.remove(job)
        hidden = self._session.notices.without_secrets
        games = [replace(game, detail=hidden(game.detail)) if game.detail else game for game in played.games]
        result = self._series.add_pair(job.task.pair, games, host, played.seconds - played.loading_s)
        self._count(result)
        self.schedule.record(result)

    def add(self, batch: Sequence[Checked]) -> None:
        """Enter players that the roster has admitted while the run goes on."""
        names, before = [checked.player.name for checked in batch], set(self.entered)
        self._enter(batch)
        self._arrange()
        entrants = self._entrants()
        latest = {entrants[name].family: place for place, name in enumerate(entrants) if name in before}
        late = any(place < latest.get(e.family, 0) for place, e in enumerate(entrants.values()) if e.name not in before)
        # A schedule knows players by name, so it must forget an old one, and learn the stored games of a new one.
        known = any(name in before or self._series.has_pairs(name) for name in names)
        if known or (late and (self._session.mode.adaptive or self._session.mode.each_against_each)):
            self.start()
            return
        for name in filter(self._roster.plays, entrants):
            if name not in before:
                self.schedule.add(entrants[name])
        self._list_pairings()

    def withdraw(self, name: str) -> None:
        """Take out a player that the roster has disabled or found deleted."""
        its = {job for job in self._jobs if isinstance(job.task, Play) and name in job.task.pair[:2]}
        self._session.dispatcher.cancel(its.__contains__)
        self._jobs -= its
        if name in self._roster.disabled:
            self.schedule.remove(name)
        else:
            self.schedule.retire(name)
        self._store_state(name)

    def stop_watching(self) -> None:
        self._watching = self.schedule.hold = False

    def save_verdict(self) -> None:
        self.verdict = verdict = self.schedule.verdict()
        self._series.set_verdict(verdict)
        if verdict and self._session.mode.sequential:
            self._series.set_tests(
                verdict["player"], verdict["opponent"], [*verdict["earlier"], {**verdict, "earlier": []}]
            )

    def _with_limit(self, player: Player) -> Player:
        return self._session.config.under(self.control, player, is_baseline=player.name in self._roster.opponents)

    def _enter(self, batch: Sequence[Checked]) -> None:
        players = {checked.player.name: self._with_limit(checked.player) for checked in batch}
        self.entered |= players
        entrants = self._entrants()
        entries = [self._entry(checked, entrants[checked.player.name]) for checked in batch]
        deleted = [name for name, entrant in entrants.items() if entrant.deleted]
        changed = self._series.enter(*entries, deleted=deleted)
        self.entered = {name: player for name, player in self.entered.items() if name in self._series.entered}
        for name in filter(self._roster.plays, changed):
            self._session.notices.warn(
                Message(
                    "{player} at {time} starts a separate series, since it, the book or a setting has changed. "
                    "Its earlier games are kept under {player}~N.",
                    player=name,
                    time=self.control.token,
                )
            )
        for name in players:
            self._store_state(name)

    def _entry(self, checked: Checked, entrant: Entrant) -> Entry:
        session, outcome = self._session, checked.outcome
        facts: dict[str, Any] = {"rating": session.config.rating(checked.player)}
        if isinstance(outcome, Probed):
            facts["engine_id"] = session.notices.without_secrets(outcome.engine_id)
            facts |= {
                "options": outcome.sent,
                "load_s": round(outcome.load_s, 3),
                "memory_mb": round(outcome.memory_mb),
            }
        if checkpoint := checked.player.checkpoint:
            facts["checkpoint_files"] = session.digests.below(checkpoint)
        return new_entry(self.entered[entrant.name], entrant.family, session.preflight.evidence(entrant.name), facts)

    def _enter_deleted(self) -> None:
        """Keep the snapshots that have played and are gone from the disk, so that conclusions still cover them."""
        rows = {}
        for row, (name, _, family, _, described, _) in self._series.others():
            source = self._session.config.sources.get(described.get("engine", family))
            snapshot = snapshot_path(described)
            if source and source.patterns and snapshot and not os.path.exists(snapshot):
                facts = {key: described[key] for key in ("pattern", "swept") if key in described}
                self.entered[name] = self._with_limit(
                    replace(source.template, name=name, snapshot=snapshot, place=0, **facts)
                )
                rows[name] = row
        self._series.keep_only(rows)

    def _store_state(self, name: str) -> None:
        member = self._roster.members[name]
        self._series.set_state(name, member.state, member.cause)

    def _arrange(self) -> None:
        self.entered = {player.name: player for player in self._roster.in_order(self.entered.values())}
        self._series.arrange(self.entered)
        opponents = self._roster.opponents
        self._series.set_baseline(opponents[0], *(opponents if self._session.config.match.opponents else ()))

    def _entrants(self) -> dict[str, Entrant]:
        swept, members = places(list(self.entered.values()), self._present), self._roster.members
        entrants = {}
        for name, player in self.entered.items():
            family, values, step = swept.get(name, (player.engine if player.place is not None else "", (), None))
            deleted = name not in members or members[name].state is PlayerState.DELETED
            entrants[name] = Entrant(name, family, values, step, player.program, deleted)
        return entrants

    def _present(self, name: str, option: str) -> str:
        """Return the value that a player's option has, or "" when that is unknown."""
        probed = self._roster.probes.get(name)
        values = ({key: each.default for key, each in probed.offered.items()} | probed.sent) if probed else {}
        return next((value for key, value in values.items() if key.casefold() == option.casefold()), "")

    def _stored(self) -> Iterator[PairResult]:
        for result in self._series.results():
            self._count(result)
            yield result

    def _count(self, result: PairResult) -> None:
        pair = result.pair
        if result.cost_s and not any(override.limit for override in pair.overrides):
            self.full_games += 2
            self.full_cost_s += result.cost_s
        if pair.overrides == AS_CONFIGURED or pair.confirmation:
            self.tallies[pair.player, pair.opponent, pair.confirmation].add(result.points, result.fresh)

    def _list_pairings(self) -> None:
        """Put the pairings in the store before they have games, so that a report can show what is to come."""
        if not self._session.mode.adaptive:
            for player, opponent in self.schedule.pairings():
                self._series.pairing(player, opponent)
                self.tallies.setdefault((player, opponent, False), Tally())


def _overridden(player: Player, override: Override) -> Player:
    limit = _limit(override.limit) if override.limit else player.limit
    return replace(player, limit=limit, varied=player.varied | dict(override.options))
