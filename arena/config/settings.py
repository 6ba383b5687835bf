"""Keys of the config that are given apart from its file, as by `--set engines.new.snapshots=cand`."""

import os
import re
import tomllib
from collections.abc import Mapping, Sequence
from contextlib import suppress
from numbers import Integral, Real
from typing import Any

from pydantic import ValidationError

from arena.config.schema import ConfigFile
from arena.config.toml_errors import Keys, Setting
from arena.errors import InputError

Settings = Mapping[str, Any] | Sequence[str]
"""Dotted keys with their values, or strings of the form KEY=VALUE."""
_KEY_PART = re.compile(r"""\s*(?:"([^"]+)"|'([^']+)'|([^."'=]+))\s*""")
_KEY = re.compile(rf"{_KEY_PART.pattern}(\.{_KEY_PART.pattern})*")


def read_settings(given: Settings) -> list[Setting]:
    if isinstance(given, Mapping):
        return [Setting(_keys(key), plain(value), f"--set {key}") for key, value in given.items()]
    settings = []
    for written in [given] if isinstance(given, str) else given:
        key, equals, text = written.partition("=")
        if not equals:
            raise InputError(f"--set {written}: it has no value. Write KEY=VALUE, as in --set match.games=200.")
        keys = _keys(key)
        settings.append(Setting(keys, _value(keys, text.strip()), f"--set {key.strip()}"))
    return settings


def plain(value: Any) -> Any:
    """Return a copy of a Python value in TOML's own types. Scripts pass paths, tuples and NumPy's numbers too."""
    if isinstance(value, Mapping):
        return {str(key): plain(item) for key, item in value.items() if item is not None}
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    if isinstance(value, list | tuple | range):
        return [plain(item) for item in value]
    if isinstance(value, Real) and not isinstance(value, bool):
        return int(value) if isinstance(value, Integral) else float(value)
    return value.tolist() if hasattr(value, "tolist") else value


def typed(text: str) -> Any:
    """Read a value as TOML where it is that, and otherwise as text, since a shell takes the quotes away.

    >>> typed("16"), typed("true"), typed("eval/new"), typed("[n500, n2000]")
    (16, True, 'eval/new', ['n500', 'n2000'])
    """
    with suppress(ValueError, RecursionError):
        return tomllib.loads(f"value = {text}")["value"]
    return [typed(item) for item in items] if (items := _items(text)) else text


def _items(text: str) -> list[str]:
    """Return the items of a bare list. Without a comma, brackets are a pattern such as `[0-9]`."""
    is_list = text.startswith("[") and text.endswith("]") and "," in text
    return [item.strip() for item in text[1:-1].split(",")] if is_list else []


def _keys(key: str) -> Keys:
    if not _KEY.fullmatch(key):
        raise InputError(f"--set {key}: this is not a key. Join the names with dots, as in engines.new.snapshots.")
    return tuple("".join(groups).strip() for groups in _KEY_PART.findall(key))


def _value(keys: Keys, text: str) -> Any:
    """Return None, which removes the key, for no text. A folder may be named `3`, so the key's type decides."""
    if not text:
        return None
    tables = value = typed(text)
    for key in reversed(keys):
        tables = {key: tables}
    try:
        ConfigFile.model_validate(tables)
    except ValidationError as error:
        kinds = {problem["type"] for problem in error.errors()}
        if kinds & {"string_type", "list_type"} and not isinstance(value, str | dict):
            return _items(text) or text
    return value
