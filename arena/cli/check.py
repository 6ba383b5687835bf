from pathlib import Path

import arena
from arena.cli.parameters import ConfigFile, Games, Ray, Slots, Time


def command(
    file: ConfigFile = Path("engines.toml"),
    games: Games = None,
    time: Time = None,
    slots: Slots = None,
    ray: Ray = None,
) -> None:
    """Prove that every player can play, and estimate the run."""
    check = arena.check(file, games=games, time=time, slots=slots, ray=ray)
    print(check, flush=True)
    if check.disabled:
        raise arena.ArenaError(f"these players cannot play: {', '.join(check.disabled)}")
