"""What a run says on standard error. Its warnings are also kept in the store, for the report."""

import sys
from collections.abc import Iterable

from arena.files import discard
from arena.language import N_, Message, _, translated
from arena.secrets import hide
from arena.store.journal import Journal, NoticeKind

_KINDS = {"warning": N_("warning"), "replay": N_("replay"), "peak": N_("peak"), "error": N_("error")}


class Notices:
    """Tells the user, and keeps the values of `env` out of whatever engines have said."""

    def __init__(self, journal: Journal | None = None, *, quiet: bool = False, secrets: Iterable[str] = ()) -> None:
        self.quiet = quiet
        self.warnings: list[str] = []
        self._journal = journal
        self._secrets = list(secrets)

    def without_secrets(self, text: str) -> str:
        if isinstance(text, Message):
            fields = {key: self.without_secrets(v) if isinstance(v, str) else v for key, v in text.fields.items()}
            return Message(text.template, **fields)
        return hide(self._secrets, text)

    def say(self, text: str) -> None:
        if self.quiet:
            return
        try:
            print(self.without_secrets(translated(text)), file=sys.stderr, flush=True)
        except OSError:  # Ctrl-C also ends the `tee` that reads this. That must not end the run in disorder.
            discard(sys.stderr)

    def warn(self, text: str, host: str = "") -> None:
        if (text := self.without_secrets(text)) not in self.warnings:
            self.warnings.append(text)
            self.note("warning", text, host)

    def replay(self, cause: str, host: str = "") -> None:
        self.note("replay", Message("{cause}; the pair is played again.", cause=cause), host)

    def note(self, kind: NoticeKind, text: str, host: str = "") -> None:
        self.say(f"{_(_KINDS[kind])}: {translated(text)}")
        if self._journal:
            self._journal.notice(kind, self.without_secrets(text), host)
