"""The config as reports quote it: they get published, and the values of `env` may be secrets."""

import tomllib
from typing import Any

from arena.config.schema import folded_key
from arena.secrets import HIDDEN


def public_toml(config: str | dict[str, Any]) -> str:
    """Write a config's text or tables anew, so that neither a comment nor a value of `env` can get into it."""
    import tomlkit

    try:
        tables = tomllib.loads(config) if isinstance(config, str) else config
    except tomllib.TOMLDecodeError:
        return ""
    return tomlkit.dumps(
        {name: _engines(table) if folded_key(name) == "engines" else table for name, table in tables.items()}
    )


def _engines(engines: dict[str, dict[str, Any]]) -> dict[str, dict[str, Any]]:
    return {
        name: {key: dict.fromkeys(value, HIDDEN) if folded_key(key) == "env" else value for key, value in table.items()}
        for name, table in engines.items()
    }
