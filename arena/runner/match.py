"""One time control of a run: joins its schedule to its series in the store."""

import sqlite3
from collections import defaultdict
from collections.abc import Collection, Iterator
from dataclasses import asdict

from arena.config.identity import digest_of
from arena.config.snapshots import natural_key
from arena.config.time_control import TimeControl
from arena.config.values import Player
from arena.farm.dispatch import Job
from arena.farm.messages import Play, Played, Probed
from arena.records import PairResult
from arena.runner.preflight import Checked
from arena.runner.session import Session
from arena.schedule.fixed import Gauntlet, RoundRobin
from arena.schedule.peak import PeakSearch
from arena.schedule.protocol import Entrant, Schedule
from arena.schedule.sprt import Sprt
from arena.stats.tally import Tally
from arena.store.series import Entry, SeriesWriter


class Stage:
    def __init__(self, session: Session, control: TimeControl, db: sqlite3.Connection, *, watching: bool) -> None:
        self.control = control
        self._session = session
        self._watching = watching
        config, book = session.config, session.book
        conditions = asdict(config.conditions) | {
            "seed": config.match.seed,
            "book": book.fingerprint,
            "_book_path": config.match.openings or "the bundled book",
            "_book_size": len(book),
            "_opening_plies": config.match.opening_plies,
        }
        self._series = SeriesWriter(db, time=control.token, mode=config.match.mode, conditions=conditions)
        self.players: dict[str, Player] = {}
        self.tallies: defaultdict[tuple[str, str, bool], Tally] = defaultdict(Tally)
        self.entered: dict[str, Player] = {}
        """With those that are disabled or withdrawn."""
        entries = list(map(self._entry, session.checked))
        self._series.follow_renames(entries)
        for checked, entry in zip(session.checked, entries, strict=True):
            self._enter(checked, entry)
        self._rebuild()

    def next_job(self, loaded: Collection[str]) -> Job | None:
        if not (pair := self.schedule.next_pair(loaded)):
            return None
        sides = self.players[pair.player], self.players[pair.opponent]
        return Job(Play(pair, *sides, self._session.book[pair.opening], self._session.config.conditions), self)

    def record(self, task: Play, played: Played, host: int) -> None:
        result = self._series.add_pair(task.pair, played.games, host)
        self._count(result)
        self.schedule.record(result)

    def add(self, checked: Checked) -> None:
        """Enter a player while the run goes on."""
        name = checked.player.name
        returns = name in self.entered
        family = [other for other in self.entered.values() if other.engine == checked.player.engine]
        is_late = bool(family) and _training_order(checked.player) < _training_order(family[-1])
        self._enter(checked, self._entry(checked))
        if returns or is_late:
            self._sort_family(checked.player.engine)
        is_misplaced = is_late and isinstance(self.schedule, PeakSearch)
        if returns or is_misplaced or self._series.has_pairings(name):
            # A schedule knows players by name, so it must forget the old one, or learn the stored games of this one.
            self._session.dispatcher.cancel(lambda job: job.owner is self)
            self._rebuild()
        elif name in self.players:
            self.schedule.add(_entrant(self.players[name]))
            self._list_pairings()

    def remove(self, name: str, cause: str) -> None:
        if self.players.pop(name, None):
            self._session.dispatcher.cancel(
                lambda job: job.owner is self and isinstance(job.task, Play) and name in job.task.pair[:2]
            )
            self.schedule.remove(name)
            self._series.disable(name, cause)

    def stop_watching(self) -> None:
        self._watching = False
        if isinstance(self.schedule, PeakSearch):
            self.schedule.hold = False

    def save_verdict(self) -> None:
        self._series.set_verdict(self.schedule.verdict())

    def _sort_family(self, engine: str) -> None:
        """Put its snapshots back in training order, which need not be the order in which they came."""
        family = iter(sorted((p for p in self.entered.values() if p.engine == engine), key=_training_order))
        ordered = [next(family) if player.engine == engine else player for player in self.entered.values()]
        self.entered = {player.name: player for player in ordered}
        self.players = {name: self.players[name] for name in self.entered if name in self.players}
        self._series.arrange(self.entered)

    def _at_this_time(self, player: Player) -> Player:
        return self._session.config.under(self.control, player, is_baseline=player.name == self._session.baseline)

    def _entry(self, checked: Checked) -> Entry:
        player = self._at_this_time(checked.player)
        identity = digest_of(player.fingerprint, player.limit.token, sorted(c.digest for c in player.contents))
        description = checked.description() | {"limit": player.limit.token}
        return Entry(player.name, identity, _entrant(player).family, player.threads, description)

    def _enter(self, checked: Checked, entry: Entry) -> None:
        name = checked.player.name
        if self._series.enter(entry):
            self._session.notices.warn(
                f"{name} at {self.control.token} starts a separate series, since it, the book or a setting has "
                f"changed. Its earlier games are kept under {name}~N."
            )
        self.entered[name] = checked.player
        if isinstance(checked.outcome, Probed):
            self.players[name] = self._at_this_time(checked.player)
        else:
            self.players.pop(name, None)
            self._series.disable(name, checked.outcome.cause)

    def _rebuild(self) -> None:
        self._series.set_baseline(self._session.baseline)
        self.tallies.clear()
        self.schedule = self._new_schedule()
        self.schedule.restore(self._stored())
        self._list_pairings()

    def _new_schedule(self) -> Schedule:
        config, baseline, size = self._session.config, self._session.baseline, len(self._session.book)
        entrants = [_entrant(player) for player in self.players.values()]
        match = config.match
        if match.mode == "sprt":
            return Sprt(entrants, baseline, **config.file.sprt.model_dump(), games=match.games, book_size=size)
        if match.mode == "peak":
            return PeakSearch(
                entrants,
                baseline,
                games=config.games,
                book_size=size,
                tolerance=match.tolerance,
                seed=match.seed,
                hold=self._watching,
            )
        fixed = Gauntlet if match.mode == "gauntlet" else RoundRobin
        return fixed(entrants, baseline, games=config.games, book_size=size)

    def _stored(self) -> Iterator[PairResult]:
        for result in self._series.results():
            self._count(result)
            yield result

    def _count(self, result: PairResult) -> None:
        pair = result.pair
        self.tallies[pair.player, pair.opponent, pair.confirmation].add(result.points, result.fresh)

    def _list_pairings(self) -> None:
        """Put the pairings in the store before they have games, so that a report can show what is to come."""
        if not isinstance(self.schedule, PeakSearch):
            for player, opponent in self.schedule.pairings():
                self._series.pairing(player, opponent)
                self.tallies.setdefault((player, opponent, False), Tally())


def _training_order(player: Player) -> tuple[object, ...]:
    return player.pattern, natural_key(player.name)


def _entrant(player: Player) -> Entrant:
    return Entrant(player.name, player.engine if player.snapshot else "")
