"""What `run` and `check` share: the book, the checks of the players, and the farm that will play."""

import sqlite3
from collections.abc import Callable, Sequence
from contextlib import ExitStack, closing
from dataclasses import dataclass
from pathlib import Path
from time import monotonic
from typing import Any

from arena.config.content import DigestCache
from arena.config.load import Config
from arena.config.schema import MAX_SLOTS
from arena.config.values import Player
from arena.errors import ArenaError, InputError
from arena.farm.dispatch import Dispatcher
from arena.farm.local import LocalFarm
from arena.farm.messages import Farm, Host, Probed
from arena.language import Message
from arena.modes.base import Mode
from arena.openings.book import Book, load_book
from arena.runner.capacity import Machine, check_slots, measured_slot_mb, slot_settings
from arena.runner.notices import Notices
from arena.runner.preflight import Checked, Preflight
from arena.runner.roster import Roster
from arena.store.journal import known_contents
from arena.store.players import snapshot_places, stored_witnesses

_SLOT_PATIENCE_S = 120


@dataclass(frozen=True)
class Venue:
    """Where the games are played."""

    slots: int | None = None
    ray: str | None = None
    farm: Farm | None = None
    """The caller's own, which then also checks the players."""
    log_folder: Path | None = None
    clock: Callable[[], float] = monotonic

    def __post_init__(self) -> None:
        check_slots(self.slots)
        if self.farm and self.ray:
            raise InputError("Give either `farm` or `ray`, since each says where the games are played.")


class Session(ExitStack):
    """One command's book, roster and farms. Leaving it ends every slot and engine.

    Players are checked on this machine, so that their files can be observed, also when a Ray farm plays the games.
    """

    preflight: Preflight

    def __init__(
        self,
        mode: Mode[Any],
        players: Sequence[Player],
        venue: Venue,
        db: sqlite3.Connection,
        notices: Notices,
        host_id: Callable[[Host], int | None] = lambda _: 1,
    ) -> None:
        """`host_id` gives a host's id in the store, or None for one that may not play."""
        super().__init__()
        self.mode, self.config, self.venue, self.notices = mode, mode.config, venue, notices
        self.digests, self._stored = DigestCache(known_contents(db)), stored_witnesses(db)
        self.roster = Roster(self.config, mode.opponents(players), notices)
        self.slots = venue.slots or MAX_SLOTS
        """The most that may be opened."""
        self._players, self._host_id, self._machine = players, host_id, Machine()
        self._settings = slot_settings(self.config, players, venue.log_folder)

    def open(self) -> None:
        """Start the slots that check the players, and meanwhile read the book."""
        venue, settings = self.venue, self._settings
        if venue.ray:
            from arena.farm.ray.address import checked_address

            checked_address(venue.ray)
        elif self.config.conditions.reference_nps:
            raise self.config.document.error(("farm", "reference_nps"), "it needs --ray. Give that, or remove it.")
        self.notices.say(Message("Checking the players ({count})...", count=len(self._players)))
        if venue.log_folder:
            venue.log_folder.mkdir(exist_ok=True)
        farm = self.enter_context(closing(venue.farm or LocalFarm(settings)))
        host_id = (lambda _: 1) if venue.ray else self._host_id
        self.checker = self.dispatcher = Dispatcher(farm, self.notices, host_id, venue.clock)
        # A driver that is too small for the engines is found out by their checks.
        fitting = self._fitting(None, 1 if self._on_a_cluster else settings.memory_mb)
        farm.want(self.slots if venue.farm else min(self.slots, fitting, len(self._players) if venue.ray else fitting))
        self.book = self._read_book()

    def check_players(self, *, times_search: bool = False) -> None:
        """Check every player, and fill the roster."""
        self.preflight = Preflight(
            self.config,
            self.digests,
            self.checker,
            self.notices,
            opponents=self.roster.opponents,
            position=self.book[0],
            stored=self._stored,
            times_search=times_search,
        )
        checked = self.enter_context(closing(self.preflight)).check_all(self._players)
        if self.venue.ray:
            self._open_ray(checked)
            checked = self._check_on_nodes(checked) if self._on_a_cluster else checked
        self.admit(checked)
        if len(self.roster.players) > 1:
            for player in self.mode.examine(self.roster.players, self.roster.probes, self.preflight):
                member = self.roster.members[player.name]
                member.checked = member.checked._replace(player=player)

    def admit(self, batch: Sequence[Checked]) -> None:
        """Put checked players on the roster, and tell the farm what a slot now needs."""
        self.roster.admit(batch)
        if probes := self.roster.probes:
            self.dispatcher.farm.reserve(measured_slot_mb(probes.values()))

    def require_a_match(self, *, watching: bool) -> None:
        """Raise ArenaError unless those who passed can play, and settle how many slots they get."""
        roster, probes = self.roster, self.roster.probes
        for name in roster.opponents:
            self.require_opponent(name)
        if len(probes) < 2 and not watching:
            causes = "; ".join(f"{name}: {cause}" for name, cause in roster.disabled.items())
            raise ArenaError(f"no two players are left to play. {causes}")
        if self.checker is not self.dispatcher:
            self.checker.farm.want(1 if watching else 0)
        if not (self.venue.ray or self.venue.farm):
            self.slots = self._fitting(self.venue.slots, measured_slot_mb(probes.values()))

    def wait_for_a_slot(self) -> None:
        """Raise what keeps a Ray farm from playing, and disable the players that its nodes cannot run."""
        deadline = self.venue.clock() + _SLOT_PATIENCE_S
        if self.venue.ray:
            self.dispatcher.farm.want(self.slots)
        while not self.dispatcher.slots and self.venue.clock() < deadline:
            self.dispatcher.collect(0.2)
        if not self.dispatcher.slots:
            raise ArenaError(f"no node had room for a slot within {_SLOT_PATIENCE_S} s. Lower `threads` or `hash`.")
        if self.venue.ray:
            for failure in self.preflight.prove_on(self.dispatcher, list(self.roster.players.values())):
                self.roster.disable(failure.name, failure.cause)

    def require_opponent(self, name: str) -> None:
        """Raise ArenaError if this player is out, and the others cannot be measured without it."""
        if name in self.roster.opponents and not (self.roster.plays(name) or self.mode.each_against_each):
            role = "opponent" if self.config.match.opponents else "baseline"
            raise ArenaError(f"the {role} {name} cannot play: {self.roster.disabled.get(name, 'it was deleted')}")

    @property
    def _on_a_cluster(self) -> bool:
        return self.venue.ray not in (None, "local")

    def _fitting(self, asked: int | None, slot_mb: float) -> int:
        return self._machine.slots(asked, self._settings.threads, slot_mb, self._settings.gpus)

    def _open_ray(self, checked: Sequence[Checked]) -> None:
        from arena.farm.ray.farm import RayFarm

        assert self.venue.ray
        config = self.config
        probes = [outcome for _, outcome in checked if isinstance(outcome, Probed)]
        slot_mb = measured_slot_mb(probes) if probes else self._settings.memory_mb
        embedded = None if self._on_a_cluster else self._fitting(self.venue.slots, slot_mb)
        baseline = next(player for player, _ in checked if player.name == self.roster.opponents[0])
        baseline = config.under(config.controls[0], baseline, is_baseline=True)
        farm = RayFarm(self.venue.ray, self._settings, baseline, config.conditions, embedded)
        self.enter_context(closing(farm)).reserve(slot_mb)
        self.dispatcher = Dispatcher(farm, self.notices, self._host_id, self.venue.clock)

    def _check_on_nodes(self, checked: list[Checked]) -> list[Checked]:
        """Give the engines that cannot run here at all, as for want of a GPU, their check on the cluster."""
        running = {player.engine for player, outcome in checked if isinstance(outcome, Probed)}
        if not (failed := [player for player, _ in checked if player.engine not in running]):
            return checked
        self.dispatcher.farm.want(min(self.slots, len(failed)))
        there = self.preflight.check_on_nodes(failed, self.dispatcher)
        passed = {each.player.name: each for each in there if isinstance(each.outcome, Probed)}
        return [passed.get(each.player.name, each) for each in checked]

    def _read_book(self) -> Book:
        match, quiet = self.config.match, self.notices.quiet
        # An embedded Ray leaves nothing in the home folder, where a checked book is remembered.
        remember = self.venue.ray != "local"
        book = load_book(
            self.config.book_path, plies=match.opening_plies, seed=match.seed, remember=remember, quiet=quiet
        )
        for note in book.notes:
            self.notices.say(note)
        if len(book) < (pairs := (self.mode.likely_games + 1) // 2):
            self.notices.warn(
                Message(
                    "The book is too small: {games:,} games need {pairs:,} openings, and it has {size:,}. "
                    "Openings will repeat, and a game that repeats another is no new evidence.",
                    games=2 * pairs,
                    pairs=pairs,
                    size=len(book),
                )
            )
        return book


def recall_places(config: Config, db: sqlite3.Connection) -> None:
    """Let `every` take the snapshots that it took in earlier commands, whatever has been deleted since."""
    for source in config.sources.values():
        source.thinning.places.clear()
    for engine, name, place in snapshot_places(db):
        if engine in config.sources:
            config.sources[engine].thinning.places[name] = place
