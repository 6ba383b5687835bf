"""Decides whether games were played under the same conditions, and so belong to one series."""

import json
from collections.abc import Collection, Mapping
from dataclasses import asdict
from typing import Any

from arena.config.time_control import Limit
from arena.config.values import Adjudication, Conditions
from arena.store.database import SEARCHED

_DESCRIPTIVE = ("book_path", "book_size", "opening_plies", SEARCHED)


def conditions_key(conditions: Mapping[str, Any], ignored: Collection[str] = ()) -> str:
    """Return a text that is equal for equal conditions.

    A field that is newer than the stored conditions counts as at its default, so adding one restarts no run.
    """
    whole = asdict(Conditions()) | dict(conditions)
    if whole["adjudication"]:
        whole["adjudication"] = asdict(Adjudication()) | whole["adjudication"]
    whole["move_timeout_s"] = float(whole["move_timeout_s"])
    return json.dumps({key: whole[key] for key in whole.keys() - {*_DESCRIPTIVE, *ignored}}, sort_keys=True)


def without_bearing(limits: Collection[Limit]) -> list[str]:
    """Return the conditions that cannot change a game under these limits."""
    clocked = {limit.has_clock and limit.timed for limit in limits}
    return ["move_timeout_s"] * (False not in clocked) + ["margin_ms"] * (True not in clocked)
