"""`arena.check`: everything that a run does before its first game."""

from contextlib import suppress
from dataclasses import dataclass
from os import PathLike
from pathlib import Path

from arena.config.identity import Library
from arena.config.load import load_config
from arena.errors import ArenaError
from arena.farm.messages import Probed, Unplayable
from arena.runner.capacity import check_slots
from arena.runner.estimate import Estimate, estimate
from arena.runner.notices import Notices
from arena.runner.session import open_session
from arena.store.database import reading
from arena.store.journal import known_contents


@dataclass(frozen=True)
class Check:
    ready: dict[str, Probed]
    """For each player that can play: its `engine_id`, the options `sent`, `load_s` and `memory_mb`."""
    disabled: dict[str, str]
    """For each other player, why not."""
    warnings: list[str]
    estimate: Estimate

    def __str__(self) -> str:
        lines = []
        for name, probe in self.ready.items():
            lines.append(
                f"ok        {name}: {probe.engine_id}, loads in {probe.load_s:.1f} s, {probe.memory_mb:.0f} MB"
            )
            if probe.sent:
                lines.append("          " + ", ".join(f"{option}={value}" for option, value in probe.sent.items()))
        lines += [f"disabled  {name}: {cause}" for name, cause in self.disabled.items()]
        return "\n".join([*lines, str(self.estimate)])


def check(
    config: str | PathLike[str] = "engines.toml",
    *,
    games: int | None = None,
    time: str | list[str] | None = None,
    slots: int | None = None,
    ray: str | None = None,
    quiet: bool = False,
) -> Check:
    """Start every player, prove its options and snapshot, and estimate the run. Nothing is written."""
    check_slots(slots)
    settings = load_config(Path(config), games=games, time=time)
    players = settings.players()
    settings.check_field(players, watch=False)
    notices = Notices(quiet=quiet)
    with open_session(
        settings, players, _library(settings.default_out), notices, slots=slots, ray=ray, times_search=True
    ) as session:
        ready = {player.name: outcome for player, outcome in session.checked if isinstance(outcome, Probed)}
        disabled = {
            player.name: outcome.cause for player, outcome in session.checked if isinstance(outcome, Unplayable)
        }
        uncapped = settings.match.mode == "sprt" and not settings.match.games
        each = None if uncapped else settings.pairings(len(ready)) * (settings.games + settings.games % 2)
        return Check(ready, disabled, notices.warnings, estimate(session, [each] * len(settings.controls)))


def _library(folder: Path) -> Library:
    """Start from the digests that an earlier run has stored, if there is one."""
    with suppress(ArenaError), reading(folder) as db:
        return Library(known_contents(db))
    return Library({})
