"""What is known of who a player is, and whether two such records are of one player."""

import os
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from pathlib import Path

from arena.config.content import digest_of, last_written
from arena.errors import listed
from arena.identity import signature


@dataclass(frozen=True)
class Evidence:
    """It holds no name, and no path that a move would change. The store keeps it as JSON."""

    parts: dict[str, str] = field(default_factory=dict)
    """A digest of each setting and each named file, under a label such as `option evaldir/nn.bin`."""
    seen: dict[str, str] = field(default_factory=dict)
    """A digest of each other file that it reads, by its path, which begins with ./ inside the config's folder."""
    outputs: list[str] = field(default_factory=list)
    """The labels and paths of what it writes. They do not count against a start that only reads them."""
    unread: list[str] = field(default_factory=list)
    """The labels of files that lie unopened in its evaluation folder. They may come and go, but not change."""
    evaluation: str = ""
    """A digest of its evaluation files, if it has any."""
    signature: dict[str, str] = field(default_factory=dict)
    time: float = 0

    @property
    def fingerprint(self) -> str:
        """A digest of its files and settings."""
        return digest_of(_without(self.parts, self.outputs), sorted(self._seen_files([])))

    @property
    def kind(self) -> str:
        """Narrows the search for a player that has another name now."""
        return self.parts["program"] + self.evaluation

    def difference(self, now: "Evidence", folder: Path) -> str:
        """Return why `now`, whose config lies in `folder`, is not this earlier player; or "" if it is."""
        outputs = self.outputs + now.outputs
        before, after = _without(self.parts, outputs), _without(now.parts, outputs)
        optional = (before.keys() ^ after.keys()) & {*self.unread, *now.unread}
        if changed := sorted({label for label, _ in before.items() ^ after.items()} - optional):
            return f"its {listed(changed, 3)} changed"
        old, new = self._seen_files(outputs), now._seen_files(outputs)
        gone, come = [old[file] for file in old.keys() - new], [new[file] for file in new.keys() - old]
        # One start may show less than another, so a file that was there both times need not have been seen both times.
        is_replaced = (gone and come) or self.parts["cwd"] != now.parts["cwd"]
        removed = [path for path in gone if is_replaced or not os.path.exists(folder / path)]
        added = [path for path in come if is_replaced or last_written(folder / path) > self.time]
        if removed or added:
            return f"its {listed(sorted({os.path.basename(path) for path in removed + added}), 3)} changed"
        return signature.difference(self.signature, now.signature)

    def updated(self, now: "Evidence") -> "Evidence":
        """Return what is known of one player after a later check."""
        return replace(now, signature=self.signature | now.signature)

    def _seen_files(self, outputs: Iterable[str]) -> dict[tuple[str, str], str]:
        return {(os.path.basename(path), digest): path for path, digest in _without(self.seen, outputs).items()}


def _without(digests: dict[str, str], outputs: Iterable[str]) -> dict[str, str]:
    folders = tuple(f"{output}/" for output in outputs)
    return {label: digest for label, digest in digests.items() if not f"{label}/".startswith(folders)}
