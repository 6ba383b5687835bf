"""What a run says on standard error. Its warnings are also kept in the store, for the report."""

import sys

from arena.files import discard
from arena.store.journal import Journal, NoticeKind


class Notices:
    def __init__(self, journal: Journal | None = None, *, quiet: bool = False) -> None:
        self.quiet = quiet
        self.warnings: list[str] = []
        self._journal = journal

    def say(self, text: str) -> None:
        if self.quiet:
            return
        try:
            print(text, file=sys.stderr, flush=True)
        except OSError:  # Ctrl-C also ends the `tee` that reads this. That must not end the run in disorder.
            discard(sys.stderr)

    def warn(self, text: str, host: str = "") -> None:
        if text not in self.warnings:
            self.warnings.append(text)
            self.note("warning", text, host)

    def replay(self, cause: str, host: str = "") -> None:
        self.note("replay", f"{cause}; the pair is played again.", host)

    def note(self, kind: NoticeKind, text: str, host: str = "") -> None:
        self.say(f"{kind}: {text}")
        if self._journal:
            self._journal.notice(kind, text, host)
