"""Lets the players of format 1, whose fingerprints were made otherwise, join those of other runs."""

import hashlib
import os
from collections import defaultdict
from collections.abc import Hashable, Iterator, Mapping, Sequence
from typing import Any

_SENT_UNASKED = {
    *("threads", "thread", "uct_threads", "usi_hash", "hash", "usi_ponder", "ponder", "nodestime", "enteringkingrule"),
    *("networkdelay", "networkdelay2", "minimumthinkingtime", "byoyomi_margin", "time_margin", "move overhead"),
    *("rounduptofullsecond", "usi_ownbook", "ownbook", "bookfile", "bookdepth", "maxmovestodraw"),
}
"""The options that the release of format 1 set by itself. Later ones set more."""


def shared_outlines(descriptions: Sequence[Mapping[str, Any]], players: Sequence[int]) -> Iterator[list[Hashable]]:
    """Yield, for each stored row, a further key to join it by, if it has one. `players` numbers them so far.

    A row of format 1 is known only by its outline. That joins it to a later player unless two of those share one.
    """
    if all("evidence" in description for description in descriptions):
        outlines: list[Hashable] = [None] * len(descriptions)
    else:
        outlines = list(map(_outline, descriptions))
    later: defaultdict[Hashable, set[int]] = defaultdict(set)
    for description, outline, player in zip(descriptions, outlines, players, strict=True):
        if "evidence" in description:
            later[outline].add(player)
    for outline in outlines:
        yield [outline] if outline and len(later[outline]) < 2 else []


def _outline(description: Mapping[str, Any]) -> Hashable:
    """Return what both formats record of a player, with no path in it; or None if that leaves out its `env`."""
    if description.get("env") or "engine_id" not in description:
        return None
    command, options, files = description["command"], description["options"], description["files"]
    if evidence := description.get("evidence"):
        files = _by_folder(files, command[0], [*command, *options.values()])
        own = {label.removeprefix("option ").partition("/")[0] for label in evidence["parts"]}
        options = {
            name: value
            for name, value in options.items()
            if name.casefold() in _SENT_UNASKED | own or name in description["swept"] or value in files
        }
    settings = tuple(description[key] for key in ("engine_id", "limit", "threads", "hash", "ponder"))
    arguments = tuple(files.get(part, part) for part in command)
    sent = frozenset((name, files.get(value, value)) for name, value in options.items())
    return settings, arguments, sent, frozenset(files.values())


def _by_folder(files: Mapping[str, str], program: str, named: Sequence[str]) -> dict[str, str]:
    """Return the digests as format 1 had them: one for each folder of data, and one for each other file."""
    digests, listings = {}, defaultdict(list)
    for path, digest in sorted(files.items()):
        folder, name = os.path.split(path)
        if path in named or folder == os.path.dirname(program):
            digests[path] = digest
        else:
            listings[folder].append((name, digest))
    return digests | {folder: hashlib.sha256(ascii(its).encode()).hexdigest() for folder, its in listings.items()}
