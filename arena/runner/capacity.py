"""What a slot needs, and how many this machine holds."""

import heapq
from collections.abc import Iterable, Sequence
from numbers import Integral
from pathlib import Path

from arena.config.load import Config
from arena.config.schema import MAX_SLOTS
from arena.config.values import Player, SlotSettings
from arena.errors import InputError
from arena.farm.messages import Probed
from arena.farm.resources import free_memory_mb, gpu_shares, usable_cores

_SLOT_MB = 50


def _for_one_game(each: Iterable[float]) -> float:
    """Return the sum of the two largest. A lone player will be joined by snapshots like it."""
    values = list(each)
    return sum(heapq.nlargest(2, values * (2 if len(values) == 1 else 1)))


def slot_settings(config: Config, players: Sequence[Player], log_folder: Path | None) -> SlotSettings:
    """Return what a slot must hold for any two of these players, or of those that may join them."""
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
    """Refuse a count of slots that no farm could open."""
    if slots is not None and not (isinstance(slots, Integral) and 1 <= slots <= MAX_SLOTS):
        raise InputError(f"--slots: {slots!r} does not fit. Give a whole number from 1 to {MAX_SLOTS:,}.")


def measured_slot_mb(probes: Iterable[Probed]) -> float:
    """Return the memory of a slot that holds the two largest engines that the check measured."""
    return _SLOT_MB + _for_one_game(probe.memory_mb for probe in probes)


class Machine:
    """This machine, before any engine has taken its share."""

    def __init__(self) -> None:
        self.cores = len(usable_cores())
        self.free_mb = free_memory_mb()

    def slots(self, asked: int | None, threads: int, slot_mb: float, gpus: float = 0) -> int:
        """Return the slots to open, or refuse when those asked for, or even one, cannot fit in memory."""
        fitting = int(self.free_mb // slot_mb)
        if (needed := asked or 1) > fitting:
            fix = f"Lower `hash`, or give --slots {fitting}." if fitting else "Lower `hash`, or free some memory."
            raise InputError(
                f"{needed} slot(s) of two engines need about {needed * slot_mb:,.0f} MB of memory, "
                f"but {self.free_mb:,.0f} MB are free. {fix}"
            )
        slots = asked or min(fitting, max(1, self.cores // threads))
        return min(slots, len(gpu_shares(gpus))) if gpus else slots
