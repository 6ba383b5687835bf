"""Plays pairs on a slot in this process, against real engine processes."""

from contextlib import closing
from dataclasses import replace

from arena.config.time_control import parse_limit
from arena.config.values import Conditions, Player, SlotSettings
from arena.farm.messages import Play
from arena.farm.slot import Slot
from arena.records import AS_CONFIGURED, Pair
from tests.support.project import mock

_MOVES = "2h3h 8b7b 3h4h 7b6b 4h5h 6b5b 5h6h 5b4b 6h7h 4b3b 7g7f 3c3d 2g2f 8c8d"
SHUFFLE = {"startpos": _MOVES.split()}
"""A script for a mock. It starts faster than one that must find legal moves."""


def player(name="mock", time="n1000", options=None, ponder=False, **how):
    return Player(name, tuple(mock(**how)["command"]), parse_limit(time), options=options or {}, ponder=ponder)


def pair_task(first, second, position="startpos", conditions=None, overrides=AS_CONFIGURED):
    pair = Pair(first.name, second.name, 0, 0, overrides=overrides)
    return Play(pair, first, second, position, conditions or Conditions())


def handle(tasks, budget_mb=10_000):
    """Return the replies of one slot."""
    with closing(Slot(SlotSettings(), budget_mb)) as slot:
        return [slot.handle(task) for task in tasks]


def play_pairs(first, second=None, positions=("startpos",), budget_mb=10_000, **conditions):
    """Return the slot's reply for each position. Without `second`, a copy of `first` is the opponent."""
    second = second or replace(first, name="copy")
    return handle([pair_task(first, second, position, Conditions(**conditions)) for position in positions], budget_mb)


def play(first, second=None, position="startpos", **conditions):
    """Return the two games of one pair."""
    return play_pairs(first, second, [position], **conditions)[0].games
