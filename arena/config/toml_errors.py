"""Reads the text of engines.toml, and says where in it a fault lies."""

import copy
import re
import shutil
import tomllib
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

from pydantic import BaseModel, ValidationError

from arena.config.schema import UnknownKeyError, folded_key
from arena.errors import InputError

MAX_BYTES = 1 << 20
_BACKSLASH_FIX = "In double quotes a backslash starts an escape. Put a Windows path in 'single quotes', or write /."
_SYNTAX_FIXES = (
    (r'"[^"]*\\', _BACKSLASH_FIX),
    ("^\\s*```", "Remove the lines of backticks, which belong to the page that this was copied from."),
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


class Setting(NamedTuple):
    """A key that wins over the file's."""

    keys: Keys
    value: Any
    """None removes the key."""
    place: str
    """How the user gave it, such as `--games`."""


@dataclass(frozen=True)
class Document:
    """A config as the user gave it, which knows where each key came from."""

    path: Path
    text: str = ""
    tables: dict[str, Any] | None = None
    """The keys of a config that has no file. `path` then only says where its paths start, and names the run."""
    settings: tuple[Setting, ...] = ()

    @classmethod
    def read(cls, path: Path, fix: str = "Name a config file, or write one with `arena init`.") -> "Document":
        try:
            return cls(path, _read_text(path, fix))
        except InputError:
            _refuse_a_program(path)
            raise

    def parse(self, model: type[_Model]) -> _Model:
        try:
            tables = tomllib.loads(self.text) if self.tables is None else copy.deepcopy(self.tables)
        except tomllib.TOMLDecodeError as error:
            _refuse_a_program(self.path)
            raise self._syntax_error(error) from None
        except (RecursionError, ValueError):
            raise InputError(f"{self.path}: a value is far too long or too deeply nested. Remove it.") from None
        for setting in self.settings:
            _apply(setting, tables)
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
        """Return the option that gave these nested keys; or else the file, the line of the last one, and the keys."""
        text = re.sub(r"(?m)^[ \t]*#.*", "", self.text)
        at, found = None, None
        for key in keys:
            pattern = re.compile(rf"(?<![\w/-]){re.escape(key)}[\"']?[ \t]*[=.\]]", re.IGNORECASE)
            if found := pattern.search(text, at or 0):
                at = found.end()
        for setting in self.settings[::-1]:
            shared = all(_same(key, its) for key, its in zip(keys, setting.keys, strict=False))
            if keys and shared and (len(keys) >= len(setting.keys) or not found):
                return setting.place
        if self.tables is not None:
            return ".".join(keys) or "the config"
        line = "" if at is None else f", line {text.count(chr(10), 0, at) + 1}"
        return f"{self.path}{line}: {'.'.join(keys)}" if keys else f"{self.path}"

    def _syntax_error(self, error: tomllib.TOMLDecodeError) -> InputError:
        lines = self.text.split("\n")
        cause, _, where = str(error).rpartition(" (at ")
        number = int(found[0]) if (found := re.search(r"\d+", where)) else len(lines)
        line = lines[number - 1][:300]
        fix = next((fix for pattern, fix in _SYNTAX_FIXES if re.search(pattern, line)), "Correct the TOML.")
        return InputError(f"{self.path}, line {number}: {cause}: {line.strip()}\n{fix}")


def _read_text(path: Path, fix: str) -> str:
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
    return text


def _refuse_a_program(path: Path) -> None:
    """Explain a file that could not be read as TOML, if it is a program. On some disks every file is executable."""
    if path.suffix.lower() != ".toml" and (shutil.which(path.absolute()) or shutil.which(path)):
        raise InputError(
            f"{path} is a program, not a config file.\n"
            f"To play it against another with no file:  arena match {path} OTHER\n"
            f"To write a config for it:                 arena init --engine {path}"
        ) from None


def _same(key: str, other: str) -> bool:
    return folded_key(key) == folded_key(other)


def _apply(setting: Setting, tables: dict[str, Any]) -> None:
    """Put a setting into the tables, in the place of the key that the file has in any spelling."""
    for depth, written in enumerate(setting.keys, 1):
        key = written if written in tables else next((key for key in tables if _same(key, written)), written)
        if depth < len(setting.keys):
            tables = tables.setdefault(key, {})
            if not isinstance(tables, dict):
                raise InputError(f"{setting.place}: {key!r} is a value, and has no keys of its own.")
        elif setting.value is not None:
            tables[key] = setting.value
        elif tables.pop(key, None) is None:
            raise InputError(f"{setting.place}: it has no value, and there is no such key to remove. Give a value.")


def explain(error: ValidationError, tables: Any) -> tuple[Keys, str]:
    """Return the keys at which validation first failed, and why."""
    problem = error.errors()[0]
    keys: Keys = ()
    for part in problem["loc"]:  # which also names the branches of unions
        if isinstance(tables, dict) and (key := next((key for key in tables if _same(key, str(part))), None)):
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
