"""Finds the snapshots that are clearly beaten, and those among them that are safe to delete."""

import os
from collections import defaultdict
from collections.abc import Hashable, Iterable, Mapping, Sequence
from functools import cache
from pathlib import Path

from arena.config.content import DigestCache
from arena.config.snapshots import natural_key
from arena.errors import InputError
from arena.history.stored import Appearance
from arena.stats.ratings import Ratings
from arena.store.players import snapshot_path

_RIVALS = 5
"""How many of the strongest snapshots each one is compared with."""


def is_clearly_ahead(fit: Ratings, first: str, second: str, field: int) -> bool:
    """Whether a lead is beyond luck at 95%, allowing for `first` having been picked as the best of `field` players."""
    gap = fit.compare(first, second)
    return gap.difference > 0 and gap.p_value < 0.05 / max(1, field - 1)


def find_beaten(fit: Ratings, ranked: Mapping[str, Sequence[Appearance]]) -> dict[str, list[str]]:
    """Return the snapshots that clearly beat each beaten one. `ranked` has the surest of the strong players first.

    Only a snapshot in the same program with the same settings counts: a loss to any other says little about a net.
    """
    alike: defaultdict[Hashable, list[str]] = defaultdict(list)
    for name, appearances in ranked.items():
        if snapshots := [each for each in appearances if each.row["family"]]:
            alike[_all_but_the_snapshot(snapshots[-1])].append(name)
    return {
        name: winners
        for names in alike.values()
        for name in names
        if (winners := [rival for rival in names[:_RIVALS] if is_clearly_ahead(fit, rival, name, len(names))])
    }


def safe_to_delete(players: Iterable[tuple[Sequence[Appearance], Sequence[Sequence[Appearance]]]]) -> list[Path]:
    """Return the snapshots that nobody needs, given each player of every list with those that beat it.

    A snapshot is kept unless it is beaten wherever it has played, by one that is still there. So is an opponent,
    without which its run could not go on, and a path that holds something else by now.
    """
    is_there = cache(_is_unchanged)
    beaten: dict[str, set[Hashable]] = {}
    needed: set[Hashable] = set()
    for appearances, winners in players:
        has_better = any(is_there(each) for winner in winners for each in winner)
        for each in appearances:
            content = frozenset(_snapshot_files(each).values())  # by which a snapshot is known after a move
            if each.is_opponent or each.description.get("rating") is not None:
                # Its evaluation may have been given as an option, and not as a snapshot.
                files = [
                    Path(os.path.realpath(file))
                    for key in ("files", "checkpoint_files")
                    for file in each.description.get(key) or ()
                ]
                needed.update(str(place) for file in files for place in (file, *file.parents))
                needed.add(content)
            elif has_better and each.row["family"] and is_there(each):
                beaten[snapshot_of(each)] = {os.path.realpath(snapshot_of(each)), content}
            elif not has_better:
                needed.update([content, os.path.realpath(snapshot_of(each))] if is_there(each) else [content])
    return [Path(path) for path in sorted(beaten, key=natural_key) if needed.isdisjoint(beaten[path])]


def snapshot_of(appearance: Appearance) -> str:
    return snapshot_path(appearance.description)


def _snapshot_files(appearance: Appearance) -> dict[str, str]:
    """Return the digests of its files that lie in its snapshot, by path."""
    description = appearance.description
    folder = f"{description.get('snapshot')}{os.sep}"
    return {
        path: digest for path, digest in description.get("files", {}).items() if f"{path}{os.sep}".startswith(folder)
    }


def _all_but_the_snapshot(appearance: Appearance) -> Hashable:
    description, own = appearance.description, _snapshot_files(appearance)
    snapshot = Path(description.get("snapshot") or "")
    naming_it = (str(snapshot), str(snapshot.parent), snapshot.name if snapshot.suffix else None)
    options = {name: value for name, value in description.get("options", {}).items() if value not in naming_it}
    files = frozenset(digest for path, digest in description.get("files", {}).items() if path not in own)
    return files, frozenset(options.items()), description.get("threads"), description.get("limit")


def _is_unchanged(appearance: Appearance) -> bool:
    """Whether its snapshot is still on the disk as it was when it played."""
    files = appearance.description.get("checkpoint_files") or _snapshot_files(appearance)
    digests = DigestCache(appearance.run.contents)
    try:
        return bool(files) and all(digests.digest(Path(path)) == digest for path, digest in files.items())
    except (OSError, InputError):
        return False
