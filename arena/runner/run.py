"""`arena.run`: from a config file to stored games and their reports."""

import os
from contextlib import ExitStack, closing
from pathlib import Path
from typing import TYPE_CHECKING

from arena.config.identity import Library
from arena.config.load import load_config
from arena.errors import ArenaError, InputError
from arena.runner.capacity import check_slots
from arena.runner.loop import Loop
from arena.runner.notices import Notices
from arena.runner.session import open_session
from arena.runner.watch.watch import Watch
from arena.store.database import writing
from arena.store.journal import Journal, known_contents

if TYPE_CHECKING:
    from arena.report.results import Results


class IncompleteRunError(ArenaError):
    """Some games could not be played. `results` holds those that were."""

    def __init__(self, message: str, results: "Results") -> None:
        super().__init__(message)
        self.results = results


def run(
    config: str | os.PathLike[str] = "engines.toml",
    *,
    out: str | os.PathLike[str] | None = None,
    games: int | None = None,
    time: str | list[str] | None = None,
    slots: int | None = None,
    ray: str | None = None,
    watch: bool = False,
    log: bool = False,
    quiet: bool = False,
) -> "Results":
    """Play what a config file asks for, continuing or extending whatever `out` already holds.

    The arguments are those of `arena run`; `quiet` silences progress and warnings. Raises InputError for bad input,
    IncompleteRunError when a player had to be left out or play had to stop, and ArenaError when nothing could start.
    """
    check_slots(slots)
    settings = load_config(Path(config), games=games, time=time)
    players = settings.players(may_be_absent=watch)
    settings.check_field(players, watch=watch)
    folder = Path(out) if out is not None else settings.default_out
    overrides = {"games": games, "time": time, "slots": slots, "ray": bool(ray), "watch": watch}
    loop: Loop | None = None
    with writing(folder) as db:
        journal = Journal(db, settings.public_text, {key: value for key, value in overrides.items() if value})
        notices, library = Notices(journal, quiet=quiet), Library(known_contents(db))
        try:
            with journal.until_the_end(), ExitStack() as stack:
                watcher = stack.enter_context(closing(Watch(settings, notices))) if watch else None
                opening = open_session(
                    settings,
                    watcher.first_players() if watcher else players,
                    library,
                    notices,
                    slots=slots,
                    ray=ray,
                    admit=lambda host: journal.host(*host),
                    log_folder=folder / "logs" if log else None,
                )
                loop = Loop(stack.enter_context(opening), db, journal, watcher)
                loop.play()
        except KeyboardInterrupt:
            if loop:
                loop.save_conclusions()
                _write_reports(folder, notices, ray)
                notices.say(f"Interrupted. The games so far are in {folder}, and the same command continues the run.")
            raise
        except ArenaError as error:
            if loop:
                loop.save_conclusions()
            if not loop or isinstance(error, InputError):
                raise
            raise IncompleteRunError(str(error), _write_reports(folder, notices, ray)) from None
        results = _write_reports(folder, notices, ray)
    notices.say(f"The reports are in {folder}.")
    return results


def _write_reports(folder: Path, notices: Notices, ray: str | None) -> "Results":
    from arena.report.results import load

    if ray == "local":  # which promises to leave nothing in the home folder, where matplotlib keeps its fonts
        os.environ.setdefault("MPLCONFIGDIR", str(folder.absolute() / ".matplotlib"))
    results = load(folder)
    try:
        results.write(folder)
    except ArenaError as error:
        notices.say(f"warning: {error}")
    return results
