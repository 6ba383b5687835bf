"""Tells which snapshots are the same, by their bytes and by their searches."""

from collections import defaultdict
from collections.abc import Iterable, Mapping

from arena.config.values import Player
from arena.errors import listed
from arena.farm.messages import Probed


def copies_among(players: Iterable[Player]) -> list[list[str]]:
    """Group the players' names by the bytes of their snapshots."""
    groups = defaultdict(list)
    for player in players:
        groups[next(each.digest for each in player.contents if each.path == player.snapshot)].append(player.name)
    return list(groups.values())


def searching_alike(probes: Mapping[str, Probed]) -> list[list[str]]:
    """Group the names by the aspects of their searches that all of them repeat. With no such aspect, there is none."""
    steady = sorted(set.intersection(*(set(probe.behaviour) for probe in probes.values())))
    groups = defaultdict(list)
    for name, probe in probes.items():
        groups[tuple(probe.behaviour[aspect] for aspect in steady)].append(name)
    return list(groups.values()) if steady else []


def ignoring(probes: Mapping[str, Probed]) -> str:
    """Explain why snapshots that differ all search alike."""
    option = next(iter(probes.values())).snapshot_option
    way = f"option {option}" if option else "{snapshot} in its command"
    return (
        f"{listed(list(probes))} differ in content but all search alike, so the engine is ignoring {way}. "
        "Set snapshot_option to the option that loads them, and check the names of their files."
    )
