"""Plays pairs on a slot in this process, against real engine processes."""

from contextlib import closing
from dataclasses import replace

from arena.config.time_control import parse_limit
from arena.config.values import Conditions, Player, SlotSettings
from arena.farm.messages import Play
from arena.farm.slot import Slot
from arena.records import Pair
from tests.support.project import mock


def player(name="mock", time="n1000", options=None, ponder=False, **how):
    return Player(name, tuple(mock(**how)["command"]), parse_limit(time), options=options or {}, ponder=ponder)


def play_pairs(first, second=None, positions=("startpos",), budget_mb=10_000, **conditions):
    """Return the slot's reply for each position. Without `second`, a copy of `first` is the opponent."""
    second = second or replace(first, name="copy")
    with closing(Slot(SlotSettings(), budget_mb)) as slot:
        pair = Pair(first.name, second.name, 0, 0)
        return [slot.handle(Play(pair, first, second, position, Conditions(**conditions))) for position in positions]


def play(first, second=None, position="startpos", **conditions):
    """Return the two games of one pair."""
    return play_pairs(first, second, [position], **conditions)[0].games
