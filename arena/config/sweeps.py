"""Turns a list as an option's value into a player for each value."""

import itertools
import math
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from arena.config.values import HASH_OPTIONS, THREAD_OPTIONS, Player

MAX_POINTS = 1000
"""The most combinations of values that one engine may sweep."""

Value = bool | int | float | str


class SweepError(ValueError):
    """A fault in one option's list of values."""

    def __init__(self, option: str, cause: str) -> None:
        super().__init__(cause)
        self.option = option


class Place(NamedTuple):
    """Where a player lies among its neighbours, in the terms of a schedule's `Entrant`."""

    family: str
    values: tuple[float, ...]
    step: int | None


@dataclass(frozen=True)
class Sweep:
    """The options of one engine that have a list of values. With none, it leaves players as they are."""

    lists: Mapping[str, Mapping[str, str]]
    """For each option, its values: as a player's name shows them, and as they are sent."""

    def __len__(self) -> int:
        return math.prod(map(len, self.lists.values()))

    def expand(self, player: Player) -> list[Player]:
        """Return a copy of the player for each combination of values, with the last list changing fastest."""
        points = itertools.product(*self.lists.values())
        return [self._at(player, dict(zip(self.lists, point, strict=True))) for point in points]

    def _at(self, player: Player, swept: dict[str, str]) -> Player:
        varied, options = dict(player.varied), dict(player.options)
        threads, hash_mb = player.threads, player.hash_mb
        for name, shown in swept.items():
            value = self.lists[name][shown]
            # These size the process, and text may name a file that is part of the player. Neither can share a process.
            if _among(name, THREAD_OPTIONS) and value.isdecimal():
                options[name], threads = value, int(value) or threads
            elif _among(name, HASH_OPTIONS) and value.isdecimal():
                options[name], hash_mb = value, int(value) or hash_mb
            elif number_in(value) is None and value not in ("true", "false"):
                options[name] = value
            else:
                varied[name] = value
        name = player.name + name_suffix(swept)
        return replace(player, name=name, swept=swept, varied=varied, options=options, threads=threads, hash_mb=hash_mb)


def read_sweep(options: Mapping[str, Value | Sequence[Value]], as_sent: Callable[[str, Value], str]) -> Sweep:
    """Return the sweep of those options whose value is a list. Raises SweepError."""
    lists: dict[str, dict[str, str]] = {}
    for written, values in options.items():
        if not isinstance(values, list):
            continue
        name = written.strip()
        if not values:
            raise SweepError(written, "the list is empty. Give the values to try, as in [16, 20, 24]")
        if len(values) * len(Sweep(lists)) > MAX_POINTS:
            raise SweepError(
                written, f'this makes over {MAX_POINTS:,} combinations of values. List fewer, or use mode = "tune"'
            )
        lists[name] = {}
        for value in values:
            shown = value.strip() if isinstance(value, str) else str(value).lower()
            if (sent := as_sent(name, value)) in lists[name].values():
                raise SweepError(written, f"{shown} is listed twice. Remove one")
            lists[name][shown] = sent
    return Sweep(lists)


def unswept_name(player: Player) -> str:
    """Return the name of the engine or snapshot that a player is a copy of: `new/3` for `new/3/FV_SCALE=16`."""
    return player.name.removesuffix(name_suffix(player.swept))


def places(players: Sequence[Player], present: Callable[[str, str], str] = lambda *_: "") -> dict[str, Place]:
    """Return the place of each player that is part of a sweep. Snapshots must be listed in training order.

    Numbers are positions on a curve. Other values have no neighbours, so each makes a family of its own.
    A lone player that is a swept one in all but those options, as a baseline often is, lies on the same curve:
    `present` gives its value of an option, by both names, or "" when that is unknown.
    """
    swept = [player for player in players if player.swept]
    words = {(p.engine, name) for p in swept for name, value in p.swept.items() if number_in(value) is None}
    steps: dict[str, dict[str, int]] = {}
    found = {}
    for player in swept:
        labels = {name: value for name, value in player.swept.items() if (player.engine, name) in words}
        values = tuple(float(value) for name, value in player.swept.items() if name not in labels)
        seen = steps.setdefault(player.engine, {})
        step = None if player.place is None else seen.setdefault(unswept_name(player), len(seen))
        found[player.name] = Place(player.engine + name_suffix(labels) if values or seen else "", values, step)

    numeric = {unswept_name(p): p for p in swept if len(found[p.name].values) == len(p.swept)}
    for lone in (player for player in players if not player.swept and player.place is None):
        for twin in numeric.values():
            if _apart_from(lone, twin.swept) == _apart_from(twin, twin.swept):
                numbers = [number_in(present(lone.name, option)) for option in twin.swept]
                if None not in numbers:
                    found[lone.name] = found[twin.name]._replace(values=tuple(n or 0.0 for n in numbers))
                    break
    return found


def _apart_from(player: Player, swept: Collection[str]) -> tuple[object, ...]:
    """Return what decides how a player plays, but for these options."""
    options = {name.casefold(): value for name, value in player.options.items() if not _among(name, swept)}
    return player.command, player.snapshot, player.limit, player.threads, player.hash_mb, player.env, options


def number_in(value: str) -> float | None:
    """Return the finite number that an option's value spells, if any."""
    try:
        number = float(value)
    except ValueError:
        return None
    return number if math.isfinite(number) else None


def name_suffix(swept: Mapping[str, str]) -> str:
    """Return what a sweep adds to a player's name."""
    return "".join(f"/{name}={value}" for name, value in swept.items())


def _among(name: str, names: Collection[str]) -> bool:
    return name.casefold() in map(str.casefold, names)
