"""`arena.run`: from a config to stored games and their reports."""

import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

from arena.config.load import ConfigSource, load_config
from arena.config.settings import Settings
from arena.config.values import Player
from arena.errors import ArenaError, InputError
from arena.farm.messages import Farm
from arena.files import STORE_NAME
from arena.language import N_, Message
from arena.modes import mode_named
from arena.modes.base import Mode
from arena.runner.estimate import estimate
from arena.runner.folder import FolderGoneError, RunFolder
from arena.runner.interrupts import Interrupts
from arena.runner.loop import Loop
from arena.runner.match import Match
from arena.runner.notices import Notices
from arena.runner.progress import Progress
from arena.runner.selection import select
from arena.runner.session import Session, Venue, recall_places
from arena.runner.status import Status
from arena.runner.watch.watch import Watch
from arena.store.database import writing
from arena.store.journal import CommandState, Journal, remember_contents

if TYPE_CHECKING:
    from arena.report.results import Results


class IncompleteRunError(ArenaError):
    """Some games could not be played. `results` holds those that were."""

    def __init__(self, message: str, results: "Results") -> None:
        super().__init__(message)
        self.results = results


def run(
    config: ConfigSource = "engines.toml",
    *,
    out: str | os.PathLike[str] | None = None,
    games: int | None = None,
    time: str | list[str] | None = None,
    set: Settings | None = None,
    top: int | None = None,
    players: Sequence[str] | None = None,
    slots: int | None = None,
    ray: str | None = None,
    farm: Farm | None = None,
    watch: bool = False,
    log: bool = False,
    quiet: bool = False,
    on_progress: Callable[[Status], None] | None = None,
) -> "Results":
    """Play what a config asks for, continuing or extending whatever `out` already holds.

    The arguments are those of `arena run`; `quiet` silences progress and warnings. Raises InputError for bad input,
    IncompleteRunError when a player had to be left out or play had to stop, and ArenaError when nothing could start.
    """
    mode, folder = requested(config, out, games=games, time=time, set=set, top=top, players=players)
    overrides = {"games": games, "time": time, "top": top, "slots": slots, "ray": bool(ray), "watch": watch}
    venue = Venue(slots, ray, farm, folder / "logs" if log else None)
    return play(mode, folder, venue, overrides, watch=watch, quiet=quiet, on_progress=on_progress)


def requested(
    source: ConfigSource,
    out: str | os.PathLike[str] | None,
    *,
    top: int | None,
    players: Sequence[str] | None,
    **overrides: Any,
) -> tuple[Mode[Any], Path]:
    """Read a config with a command's arguments, and return its mode and the run's folder."""
    config = load_config(source, **overrides)
    folder = Path(out) if out is not None else config.default_out
    config = select(config, folder, top=top, players=players)
    return mode_named(config.match.mode)(config), folder


def play(
    mode: Mode[Any],
    folder: Path,
    venue: Venue,
    overrides: dict[str, Any],
    *,
    watch: bool,
    quiet: bool,
    on_progress: Callable[[Status], None] | None = None,
) -> "Results":
    """Do the same for a config that has been read. `overrides` are only recorded."""
    config = mode.config
    if not (folder / STORE_NAME).exists():
        mode.field(config.players(may_be_absent=watch), watch=watch)  # so that a refusal leaves no empty run behind
    with Interrupts() as interrupts, writing(folder) as db:
        journal = Journal(db, config.public_text, {k: v for k, v in overrides.items() if v}, str(config.folder))
        notices = Notices(journal, quiet=quiet, secrets=config.secrets)
        with journal.heartbeat(folder / STORE_NAME):
            return _Command(mode, RunFolder(folder, db, journal), venue, notices).run(watch, on_progress, interrupts)


class _Command:
    """One `arena run`. However it ends, the store and the reports say how."""

    def __init__(self, mode: Mode[Any], folder: RunFolder, venue: Venue, notices: Notices) -> None:
        self._mode, self._folder, self._venue, self._notices = mode, folder, venue, notices
        self._matches: list[Match] = []
        self._loop: Loop | None = None
        self._outdated = False
        """Whether the stored reports no longer describe the config."""

    def run(self, watch: bool, on_progress: Callable[[Status], None] | None, interrupts: Interrupts) -> "Results":
        try:
            disabled = self._play(watch, on_progress, interrupts)
        except KeyboardInterrupt:
            self._folder.db.rollback()
            if self._end("interrupted"):
                text = N_("Interrupted. The games so far are in {folder}, and the same command continues the run.")
                self._notices.say(Message(text, folder=str(self._folder.path)))
            raise
        except ArenaError as error:
            cause = self._notices.without_secrets(str(error))
            self._folder.journal.notice("error", cause)
            results = self._end("failed")
            if isinstance(error, FolderGoneError):
                cause += (
                    f", so play has stopped. Its games are saved in {self._folder.path}: give that as --out to go on."
                )
            if results and self._loop and not isinstance(error, InputError):
                raise IncompleteRunError(cause, results) from None
            error.args = (cause,)
            raise
        results = self._end("done")
        assert results
        if disabled:
            causes = "; ".join(f"{name}: {cause}" for name, cause in disabled.items())
            raise IncompleteRunError(f"some players were left out. {causes}", results)
        return results

    def _play(
        self, watch: bool, on_progress: Callable[[Status], None] | None, interrupts: Interrupts
    ) -> dict[str, str]:
        """Check the players and play. Return those that were disabled, with the causes."""
        config, folder, notices = self._mode.config, self._folder, self._notices
        recall_places(config, folder.db)
        with ExitStack() as stack:
            with self._outdating():
                listed = config.players(may_be_absent=watch)
            players: Sequence[Player] = self._mode.field(listed, watch=watch)
            if watcher := stack.enter_context(closing(Watch(config, notices))) if watch else None:
                players = watcher.first_players()
            session = Session(
                self._mode, players, self._venue, folder.db, notices, lambda host: folder.journal.host(*host)
            )
            stack.enter_context(session).open()
            with self._outdating():
                session.check_players()
            with interrupts.deferred():
                remember_contents(folder.db, session.digests.known)
                self._retire()
                self._matches = [Match(session, control, folder.db, watching=watch) for control in config.controls]
                folder.db.commit()
            session.require_a_match(watching=watch)
            with interrupts.deferred():
                self._loop = Loop(session, self._matches, folder, watcher)
                folder.db.commit()
            stored = sum(tally.games for match in self._matches for tally in match.tallies.values())
            left = [match.games_left for match in self._matches]
            if any(left) or not watch:  # a watch with no snapshot yet has nothing to estimate
                notices.say(str(estimate(session, left, stored)))
            with Progress(notices, on_progress, folder.path) as progress:
                self._loop.play(progress.show, interrupts)
            return session.roster.disabled

    @contextmanager
    def _outdating(self) -> Iterator[None]:
        """A refusal here shows that the configured players are not the stored ones, whose verdict must not stand."""
        try:
            yield
        except InputError:
            self._retire()
            raise

    def _retire(self) -> None:
        self._folder.journal.retire_series()
        self._outdated = True

    def _end(self, state: CommandState) -> "Results | None":
        """Record the end, and write the reports if anything in them has changed."""
        folder = self._folder
        if self._loop and state != "done":
            self._loop.save_verdicts()
        folder.journal.end(state)
        try:
            folder.require_in_place()
        except FolderGoneError:
            folder.rescue()
        if not self._outdated:
            return None
        files = {name: text for m in self._matches if m.verdict for name, text in self._mode.files(m.verdict).items()}
        return folder.write_reports(files, self._notices, private=self._venue.ray == "local")
