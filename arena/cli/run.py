from pathlib import Path
from typing import Annotated

import typer

import arena
from arena.cli.parameters import ConfigFile, Games, Ray, Slots, Time


def command(
    file: ConfigFile = Path("engines.toml"),
    out: Annotated[Path | None, typer.Option(metavar="DIR", help="Default: results/<FILE's stem>.")] = None,
    games: Games = None,
    time: Time = None,
    slots: Slots = None,
    ray: Ray = None,
    watch: Annotated[bool, typer.Option("--watch", help="Follow the snapshot folders while a learner writes.")] = False,
    log: Annotated[bool, typer.Option("--log", help="Write every protocol line into DIR/logs.")] = False,
) -> None:
    """Play a match, or resume or extend the one that is stored."""
    try:
        results = arena.run(file, out=out, games=games, time=time, slots=slots, ray=ray, watch=watch, log=log)
    except arena.IncompleteRunError as error:
        print(error.results.render("text"), end="", flush=True)
        raise
    print(results.render("text"), end="")
