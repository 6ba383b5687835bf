"""The options that an engine advertises, and whether a value suits one."""

import re
from collections.abc import Collection
from dataclasses import dataclass

from arena.errors import suggest
from arena.usi.errors import SetupError

_OPTION_LINE = re.compile(r"option\s+name\s+(.+?)\s+type\s+(\w+)(.*)")
_KEYWORD = re.compile(r"\s(default|min|max|var)(?=\s|$)")
_INTEGER = re.compile(r"[-+]?[0-9]{1,30}")


@dataclass(frozen=True, slots=True)
class Option:
    """One `option` line of a handshake."""

    name: str
    kind: str
    default: str = ""
    minimum: int | None = None
    maximum: int | None = None
    choices: tuple[str, ...] = ()

    def nearest(self, number: int) -> int:
        number = number if self.minimum is None else max(number, self.minimum)
        return number if self.maximum is None else min(number, self.maximum)

    def checked(self, value: str) -> str:
        """Return `value` as the engine spells it. Engines drop a bad value without a word, so it is refused here."""
        if self.kind == "spin":
            if not _INTEGER.fullmatch(value):
                raise self._refusal(value, f"It takes a whole number, such as {self.default}.")
            if (nearest := self.nearest(int(value))) != int(value):
                raise self._refusal(value, f"It runs from {self.minimum} to {self.maximum}: the nearest is {nearest}.")
            return str(nearest)
        choices = ("true", "false") if self.kind == "check" else self.choices
        if not choices or value in choices:
            return value
        for choice in choices:
            if choice.casefold() == value.casefold():
                return choice
        raise self._refusal(value, nearest_offered(value, choices))

    def _refusal(self, value: str, fix: str) -> SetupError:
        return SetupError("options", f"option {self.name!r} cannot be {value!r}. {fix}")


def nearest_offered(word: str, offered: Collection[str]) -> str:
    if not word.isascii() and any("\ufffd" in name for name in offered):
        return "Its Japanese is not UTF-8, which is what arena speaks. Set this in the engine's own files instead."
    return suggest(word, offered)


def parse_option(line: str) -> Option | None:
    if not (match := _OPTION_LINE.fullmatch(line)):
        return None
    name, kind, rest = match.groups()
    if kind in ("string", "filename"):
        return Option(name, kind, rest.strip().removeprefix("default").strip())
    parts = [part.strip() for part in _KEYWORD.split(rest)[1:]]
    fields = list(zip(parts[::2], parts[1::2], strict=True))
    bounds = {key: int(value) for key, value in fields if _INTEGER.fullmatch(value)}
    choices = tuple(value for key, value in fields if key == "var")
    return Option(name, kind, dict(fields).get("default", ""), bounds.get("min"), bounds.get("max"), choices)
