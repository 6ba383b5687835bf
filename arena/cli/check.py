"""`arena check`."""

from pathlib import Path
from typing import TYPE_CHECKING

import arena
from arena.cli.parameters import ConfigFile, Games, Language, Out, Players, Ray, Set, Slots, Time, Top, Watch

if TYPE_CHECKING:
    from arena.runner.check import Check


def command(
    file: ConfigFile = Path("engines.toml"),
    out: Out = None,
    games: Games = None,
    time: Time = None,
    set: Set = None,
    top: Top = None,
    players: Players = None,
    slots: Slots = None,
    ray: Ray = None,
    watch: Watch = False,
    lang: Language = None,
) -> None:
    """Prove that every player can play, and estimate what is left of the run."""
    show(
        arena.check(
            file, out=out, games=games, time=time, set=set, top=top, players=players, slots=slots, ray=ray, watch=watch
        )
    )


def show(check: "Check") -> None:
    """Print a check, and fail if it found a player that cannot play."""
    print(check, flush=True)
    if check.disabled:
        raise arena.ArenaError(f"these players cannot play: {', '.join(check.disabled)}")
