"""How many slots this machine holds, and how long a run should take."""

import heapq
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

from arena.config.load import Config
from arena.config.schema import MAX_SLOTS
from arena.config.timing import Limit
from arena.config.values import Player, SlotSettings
from arena.errors import InputError
from arena.farm.machine import free_memory_mb, usable_cores
from arena.farm.messages import Probed

_SLOT_MB = 50
_TYPICAL_PLIES = 120


def _for_one_game(each: Iterable[float]) -> float:
    """Return the sum of the two largest. A lone player will be joined by snapshots like it."""
    values = list(each)
    return sum(heapq.nlargest(2, values * (2 if len(values) == 1 else 1)))


def slot_settings(config: Config, players: Sequence[Player], log_folder: Path | None) -> SlotSettings:
    players = [*players, *(source.template for source in config.sources.values())]
    ponders = any(player.ponder for player in players)
    threads = [player.threads for player in players]
    return SlotSettings(
        threads=int(_for_one_game(threads)) if ponders else max(threads),
        memory_mb=int(_SLOT_MB + _for_one_game(player.hash_mb for player in players)),
        gpus=max(player.gpus for player in players),
        handshake_timeout_s=config.match.handshake_timeout,
        load_timeout_s=config.match.load_timeout,
        pin=config.match.pin,
        log_folder=str(log_folder.absolute()) if log_folder else None,
        cache_gb=config.file.farm.cache_gb,
    )


def check_slots(slots: int | None) -> None:
    if slots is not None and not 1 <= slots <= MAX_SLOTS:
        raise InputError(f"--slots: {slots} does not fit. Give a number from 1 to {MAX_SLOTS:,}.")


def measured_slot_mb(probes: Iterable[Probed]) -> float:
    return _SLOT_MB + _for_one_game(probe.memory_mb for probe in probes)


class Machine:
    """This machine, before any engine has taken its share."""

    def __init__(self) -> None:
        self.cores = len(usable_cores())
        self.free_mb = free_memory_mb()

    def slots(self, asked: int | None, threads: int, slot_mb: float) -> int:
        """Return the slots to open, or refuse when those asked for, or even one, cannot fit in memory."""
        fitting = int(self.free_mb // slot_mb)
        if (needed := asked or 1) > fitting:
            fix = f"Lower `hash`, or give --slots {fitting}." if fitting else "Lower `hash`, or free some memory."
            raise InputError(
                f"{needed} slot(s) of two engines need about {needed * slot_mb:,.0f} MB of memory, "
                f"but {self.free_mb:,.0f} MB are free. {fix}"
            )
        return asked or min(fitting, max(1, self.cores // threads))


@dataclass(frozen=True)
class Estimate:
    games: int | None
    """The most that are left to play, or None for an SPRT without a cap."""
    slots: int
    seconds: float | None
    memory_mb: float

    def __str__(self) -> str:
        games = "Games until the test decides" if self.games is None else f"{self.games:,} games at most"
        time = "unknown until games end" if self.seconds is None else f"about {duration(self.seconds)}"
        return f"{games} on {self.slots} slot(s). Estimated time: {time}; memory: about {self.memory_mb:,.0f} MB."


def game_seconds(limit: Limit, probe: Probed, max_plies: int) -> float | None:
    """Return the length of a typical game in which both sides search as this player does."""
    plies = min(max_plies, _TYPICAL_PLIES)
    if limit.timed:
        return (2 * limit.main_ms + plies * (limit.byoyomi_ms + limit.increment_ms + limit.rtime_ms)) / 1000
    if limit.token in probe.search_ms:
        return plies * probe.search_ms[limit.token] / 1000
    return plies * limit.nodes / probe.nps if limit.nodes and probe.nps else None


def duration(seconds: float) -> str:
    for unit, size in (("days", 86400), ("h", 3600)):
        if seconds >= 2 * size:
            return f"{seconds / size:.1f} {unit}"
    return f"{seconds / 60:.0f} min" if seconds >= 120 else f"{seconds:.0f} s"
