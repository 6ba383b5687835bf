"""Reads the text of engines.toml, and says where in it a fault lies."""

import re
import tomllib
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

from pydantic import BaseModel, ValidationError

from arena.config.schema import UnknownKeyError
from arena.errors import InputError

MAX_BYTES = 1 << 20
_BACKSLASH_FIX = "In double quotes a backslash starts an escape. Put a Windows path in 'single quotes', or write /."
_SYNTAX_FIXES = (
    (r'"[^"]*\\', _BACKSLASH_FIX),
    ("[“”‘’]", "It has curly quotes. Use plain \" or '."),
    ("[\u00a0\u3000\uff01-\uff5e]", "It has a full-width or non-breaking character. Type it again in plain ASCII."),
    (r"^\s*\[[^\"']*[^\x00-\x7f]", 'A name with letters beyond ASCII needs quotes, as in [engines."水匠"].'),
    (r"=\s*(True|False|TRUE|FALSE)\b", "Write true and false in lower case."),
    (r"=\s*\d+,\d", "Write a number without commas."),
    (r"=\s*(?!true|false)[^\s\d\"'\[{+-]", 'Text needs quotes, as in time = "b1000".'),
)
_KINDS = {
    "bool_type": "true or false",
    "int_type": "a whole number",
    "float_type": "a decimal number",
    "string_type": "text in quotes",
    "list_type": "a list",
}
_FIRST_BRANCHES = ("bool", "int", "constrained-str")
"""Where a union's first failure is placed. It fails once for each of its kinds."""
_Model = TypeVar("_Model", bound=BaseModel)
Keys = tuple[str, ...]


@dataclass(frozen=True)
class Document:
    path: Path
    text: str

    @classmethod
    def read(cls, path: Path, fix: str = "Name a config file, or write one with `arena init`.") -> "Document":
        try:
            with path.open(encoding="utf-8-sig") as stream:
                text = stream.read(MAX_BYTES + 1)
        except OSError as error:
            raise InputError(f"{path}: {error.strerror}. {fix}") from None
        except UnicodeDecodeError as error:
            line = error.object.count(b"\n", 0, error.start) + 1
            raise InputError(f"{path}, line {line}: the encoding is not UTF-8. Save the file as UTF-8.") from None
        if len(text) > MAX_BYTES:
            raise InputError(f"{path} is over the limit of 1 MB for a config file. Is it the right file?")
        return cls(path, text)

    def parse(self, model: type[_Model]) -> _Model:
        try:
            tables = tomllib.loads(self.text)
        except tomllib.TOMLDecodeError as error:
            raise self._syntax_error(error) from None
        except (RecursionError, ValueError):
            raise InputError(f"{self.path}: a value is far too long or too deeply nested. Remove it.") from None
        for keys, text in _texts(tables, ()):
            # "eval\nn.bin" is valid TOML. A program given as an argument, which has spaces, may hold line ends.
            if re.search("[\x00-\x1f]", text) and not (keys[-1:] == ("command",) and re.search(r"\n.* |\n$", text)):
                raise self.error(keys, f"{text!r} holds a control character. {_BACKSLASH_FIX}")
        try:
            return model.model_validate(tables)
        except ValidationError as error:
            raise self.error(*explain(error, tables)) from None

    def error(self, keys: Keys, cause: str) -> InputError:
        return InputError(f"{self.place(keys)}: {cause}")

    def place(self, keys: Keys) -> str:
        """Return the file, the line on which the last of these nested keys stands, and the keys."""
        text = re.sub(r"(?m)^[ \t]*#.*", "", self.text)
        at = None
        for key in keys:
            pattern = re.compile(rf"(?<![\w/-]){re.escape(key)}[\"']?[ \t]*[=.\]]", re.IGNORECASE)
            if found := pattern.search(text, at or 0):
                at = found.end()
        line = "" if at is None else f", line {text.count(chr(10), 0, at) + 1}"
        return f"{self.path}{line}: {'.'.join(keys)}" if keys else f"{self.path}"

    def _syntax_error(self, error: tomllib.TOMLDecodeError) -> InputError:
        lines = self.text.split("\n")
        cause, _, where = str(error).rpartition(" (at ")
        number = int(found[0]) if (found := re.search(r"\d+", where)) else len(lines)
        line = lines[number - 1][:300]
        fix = next((fix for pattern, fix in _SYNTAX_FIXES if re.search(pattern, line)), "Correct the TOML.")
        return InputError(f"{self.path}, line {number}: {cause}: {line.strip()}\n{fix}")


def explain(error: ValidationError, tables: Any) -> tuple[Keys, str]:
    """Return the keys at which validation first failed, and why."""
    problem = error.errors()[0]
    keys: Keys = ()
    for part in problem["loc"]:  # which also names the branches of unions
        if isinstance(tables, dict) and (
            key := next((key for key in tables if key.lower() == str(part).lower()), None)
        ):
            keys, tables = (*keys, key), tables[key]
    cause = problem.get("ctx", {}).get("error")
    if isinstance(cause, UnknownKeyError):
        return (*keys, cause.key), str(cause)
    if isinstance(cause, ValueError):
        return keys, f"{cause}."
    if problem["type"] in ("model_type", "dict_type"):
        return keys, f"this should be a table, written [{'.'.join(keys)}]."
    failures = (other["type"] for other in error.errors() if other["loc"][:-1] == problem["loc"][:-1])
    kinds = [_KINDS[kind] for kind in failures if kind in _KINDS]
    if problem["loc"][-1] in _FIRST_BRANCHES and len(kinds) > 1:
        return keys, f"{problem['input']!r:.100} does not fit. It should be {', or '.join(kinds)}."
    quoted_number = isinstance(problem["input"], str) and problem["type"] in ("int_type", "float_type", "bool_type")
    wanted = problem["msg"].replace("Input", "It").replace("valid ", "").replace("a integer", "a whole number")
    return keys, f"{problem['input']!r:.100} does not fit. {wanted}{', without quotes' * quoted_number}."


def _texts(value: Any, keys: Keys) -> Iterator[tuple[Keys, str]]:
    if isinstance(value, str):
        yield keys, value
    elif isinstance(value, list):
        for item in value:
            yield from _texts(item, keys)
    elif isinstance(value, dict):
        for key, item in value.items():
            yield keys, key
            yield from _texts(item, (*keys, key))
