"""The errors that users see. The command line prints them without a traceback."""

import difflib
from collections.abc import Iterable, Sequence


class ArenaError(Exception):
    """The work could not be completed."""

    exit_status = 1


class InputError(ArenaError):
    """Something that the user gave is wrong. The message names the file, the cause and the fix."""

    exit_status = 2


def suggest(word: str, known: Iterable[str]) -> str:
    """Return a sentence naming the known word nearest to `word`, or all of them when none is near."""
    by_folded = {choice.casefold(): choice for choice in known}
    if close := difflib.get_close_matches(word.casefold(), by_folded, n=1):
        return f"Did you mean {by_folded[close[0]]!r}?"
    return f"The choices are: {', '.join(by_folded.values()) or 'none'}."


def listed(items: Sequence[object], most: int = 6) -> str:
    """Return the items for a sentence, or the first few when they are many.

    >>> listed("a"), listed("abc"), listed(range(1, 9), most=3)
    ('a', 'a, b and c', '1, 2 and 6 more')
    """
    *others, last = items if len(items) <= most else [*items[: most - 1], f"{len(items) - most + 1:,} more"]
    return f"{', '.join(map(str, others))} and {last}" if others else str(last)
