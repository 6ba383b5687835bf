"""The modes of a run. A mode is a module here that names its class `MODE`, and a name in config/schema.py."""

import importlib
from typing import Any

from arena.modes.base import Mode


def mode_named(name: str) -> type[Mode[Any]]:
    """Return a mode's class. It is imported only now, since some modes need SciPy and most runs do not."""
    mode: type[Mode[Any]] = importlib.import_module(f"arena.modes.{name.replace('-', '_')}").MODE
    return mode
