"""The folder of a run while a command writes into it."""

import itertools
import os
import sqlite3
from collections.abc import Mapping
from contextlib import closing, suppress
from pathlib import Path
from typing import TYPE_CHECKING

from arena.errors import ArenaError
from arena.files import STORE_NAME, make_folder
from arena.runner.notices import Notices
from arena.store.journal import Journal

if TYPE_CHECKING:
    from arena.report.results import Results


class FolderGoneError(ArenaError):
    """The run's folder was deleted, moved or replaced during the run."""


class RunFolder:
    """An open store, and the folder in which it should still be."""

    def __init__(self, path: Path, db: sqlite3.Connection, journal: Journal) -> None:
        self.path, self.db, self.journal = path.absolute(), db, journal
        self._store = os.stat(path / STORE_NAME)

    def require_in_place(self) -> None:
        """Raise FolderGoneError unless the store is where it was opened. An open file outlives its name."""
        with suppress(OSError):
            if os.path.samestat(os.stat(self.path / STORE_NAME), self._store):
                return
        raise FolderGoneError(f"{self.path} was deleted, moved or replaced during the run")

    def rescue(self) -> None:
        """Copy the open store into a new folder beside the old one, which another run may be using by now."""
        places = (self.path.with_name(f"{self.path.name}-saved-{number}") for number in itertools.count(1))
        self.path = next(place for place in places if not os.path.lexists(place))
        make_folder(self.path)
        with closing(sqlite3.connect(self.path / STORE_NAME)) as copy:
            self.db.backup(copy)

    def write_reports(self, files: Mapping[str, str], notices: Notices, *, private: bool) -> "Results":
        """Write the reports and a mode's own `files`. With `private`, nothing is left in the home folder."""
        from arena.report.results import load

        if private:  # matplotlib keeps its fonts there
            os.environ.setdefault("MPLCONFIGDIR", str(self.path / ".matplotlib"))
        results = load(Path(os.path.relpath(self.path)) if self.path.is_relative_to(Path.cwd()) else self.path)
        try:
            for name, text in files.items():
                (self.path / name).write_text(text, encoding="utf-8")
            results.write(self.path)
        except (ArenaError, PermissionError) as error:  # Windows cannot replace a file that Excel has open
            notices.say(f"warning: {error}")
        return results
