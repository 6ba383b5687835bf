"""How long a run should take, and how much memory."""

from collections.abc import Sequence
from dataclasses import dataclass

from arena.config.time_control import Limit, TimeControl
from arena.farm.messages import Probed
from arena.figures import duration
from arena.runner.capacity import measured_slot_mb
from arena.runner.session import Session

_TYPICAL_PLIES = 120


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


def estimate(session: Session, games: Sequence[int | None]) -> Estimate:
    """Estimate a run that has this many games left under each time control."""
    slots = max(1, session.dispatcher.slots) if session.venue.ray or session.venue.farm else session.slots
    memory_mb = slots * measured_slot_mb(session.roster.probes.values())
    counts = [count for count in games if count is not None]
    if len(counts) < len(games):
        return Estimate(None, slots, None, memory_mb)
    lengths = [_mean_game_seconds(session, control) for control in session.config.controls]
    seconds = sum(count * length for count, length in zip(counts, lengths, strict=True)) / slots
    return Estimate(sum(counts), slots, seconds if all(lengths) else None, memory_mb)


def _mean_game_seconds(session: Session, control: TimeControl) -> float:
    """Return 0 when no player's speed is known."""
    config, lengths = session.config, []
    for player, probe in zip(session.roster.players.values(), session.roster.probes.values(), strict=True):
        limit = config.under(control, player, is_baseline=player.name in session.roster.opponents).limit
        if length := _game_seconds(limit, probe, config.match.max_plies):
            lengths.append(length)
    return sum(lengths) / max(1, len(lengths))


def _game_seconds(limit: Limit, probe: Probed, max_plies: int) -> float | None:
    """Return the length of a typical game in which both sides search as this player does."""
    plies = min(max_plies, _TYPICAL_PLIES)
    if limit.timed:
        return (2 * limit.main_ms + plies * (limit.byoyomi_ms + limit.increment_ms + limit.rtime_ms)) / 1000
    if limit.token in probe.search_ms:
        return plies * probe.search_ms[limit.token] / 1000
    return plies * limit.nodes / probe.nps if limit.nodes and probe.nps else None
