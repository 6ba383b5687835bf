"""Recognises, in what an engine prints before `readyok`, a failed load or an overridden option."""

import re
from collections.abc import Mapping

from arena.usi.errors import SetupError

_FAILURE = re.compile(
    r"\berror\s*[!:](?!\s*\d*\.\d)|hash mismatch|file not found|no such option|\b(load|loading|open) failed"
    r"|\b(failed to|unable to|cannot|can't|could not|couldn't) (load|read|open)",
    re.IGNORECASE,
)
_ABOUT_A_BOOK = re.compile(r"\.(db|ybb)\b|book\.bin|\bbook( |file|$)", re.IGNORECASE)
_OVERRIDE = re.compile(r"engine option override\. name = (.+?) , value = ?(.*)")


def check_loading(lines: list[str], sent: Mapping[str, str]) -> dict[str, str]:
    """Raise SetupError unless the engine loaded what it was sent. Return the options that its own files added."""
    names = {name.casefold(): name for name in sent}
    paths = [value for value in sent.values() if "/" in value or "\\" in value]
    added = {}
    for line in lines:
        if override := _OVERRIDE.search(line):
            name, value = names.get(override[1].casefold(), override[1]), override[2]
            if sent.get(name, value).casefold() != value.casefold():
                raise SetupError(
                    "load",
                    f"option {name} was set to {sent[name]!r}, but the engine overrides it with {value!r}. Remove it "
                    "from engine_options.txt or eval_options.txt, or give the same value in `options`.",
                )
            added[name] = value
            continue
        words = line
        for path in paths:  # a folder may have any name, "error: book" included
            words = words.replace(path, "PATH")
        if _FAILURE.search(words) and not _ABOUT_A_BOOK.search(words):
            raise SetupError("load", f"it reported a failed load: {line}")
    return added
