"""A match and rating harness for USI shogi engines. docs/reference.md describes these names."""

import importlib
from typing import TYPE_CHECKING, Any

from arena.errors import ArenaError, InputError

if TYPE_CHECKING:
    from arena.exports.export import export
    from arena.history.ratings import RatingLists, ratings
    from arena.history.run_list import list_runs
    from arena.report.results import Results, load
    from arena.runner.check import Check, check
    from arena.runner.example import init
    from arena.runner.quick_match import match
    from arena.runner.run import IncompleteRunError, run

__version__ = "0.2.0"
__all__ = [
    "ArenaError",
    "Check",
    "IncompleteRunError",
    "InputError",
    "RatingLists",
    "Results",
    "check",
    "export",
    "init",
    "list_runs",
    "load",
    "match",
    "ratings",
    "run",
]

# Imported on first use: a slot and `arena --help` must not pay for pandas.
_MODULES = {
    "run": "runner.run",
    "IncompleteRunError": "runner.run",
    "match": "runner.quick_match",
    "check": "runner.check",
    "Check": "runner.check",
    "init": "runner.example",
    "load": "report.results",
    "Results": "report.results",
    "list_runs": "history.run_list",
    "ratings": "history.ratings",
    "RatingLists": "history.ratings",
    "export": "exports.export",
}


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module 'arena' has no attribute {name!r}")
    return getattr(importlib.import_module(f"arena.{_MODULES[name]}"), name)


def __dir__() -> list[str]:
    """Offer the names to a notebook's completion before they are imported."""
    return [*__all__, "__version__"]
