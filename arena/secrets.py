"""Keeps the values of `env` out of text that is stored, printed or published."""

import re
from collections.abc import Iterable

HIDDEN = "(hidden)"
_SHORTEST = 4
"""Hiding a shorter value, such as a 1, would garble every message and protect nothing."""


def hide(secrets: Iterable[str], text: str) -> str:
    """Return the text without the secrets.

    >>> hide(["1", "abcd", "abcde"], "1 abcde")
    '1 (hidden)'
    """
    longest_first = sorted((secret for secret in secrets if len(secret) >= _SHORTEST), key=len, reverse=True)
    return re.sub("|".join(map(re.escape, longest_first)), HIDDEN, text) if longest_first else text
