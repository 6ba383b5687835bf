"""`arena match`."""

from pathlib import Path
from typing import Annotated

import typer

import arena
from arena.cli.parameters import Language, Log, Ray, Set, Slots
from arena.cli.run import play


def command(
    a: Annotated[str, typer.Argument(metavar="A", help="A USI program. The result is given from its side.")],
    b: Annotated[str | None, typer.Argument(metavar="[B]", help="Its opponent. Default: the same program.")] = None,
    eval: Annotated[
        list[str] | None, typer.Option(metavar="DIR", help="An evaluation for both sides; or twice, A's and then B's.")
    ] = None,
    option: Annotated[
        list[str] | None, typer.Option(metavar="NAME=VALUE", help="A USI option for both sides. May be repeated.")
    ] = None,
    option_a: Annotated[list[str] | None, typer.Option(metavar="NAME=VALUE", help="The same, for A alone.")] = None,
    option_b: Annotated[list[str] | None, typer.Option(metavar="NAME=VALUE", help="The same, for B alone.")] = None,
    time: Annotated[str | None, typer.Option(metavar="T", help="Such as b1000 or n50000. Default: b100.")] = None,
    games: Annotated[int | None, typer.Option(metavar="N", help="Default: 200. Raise it to extend the match.")] = None,
    openings: Annotated[str | None, typer.Option(metavar="FILE", help="Default: the bundled book.")] = None,
    out: Annotated[Path | None, typer.Option(metavar="DIR", help="Default: results/<A>-vs-<B>.")] = None,
    set: Set = None,
    slots: Slots = None,
    ray: Ray = None,
    log: Log = False,
    lang: Language = None,
) -> None:
    """Play two programs, or one with two evaluations, with no config file. The same command resumes."""
    play(
        lambda: arena.match(
            a,
            b,
            evals=eval or (),
            options=option or (),
            options_a=option_a or (),
            options_b=option_b or (),
            openings=openings,
            time=time,
            games=games,
            out=out,
            set=set,
            slots=slots,
            ray=ray,
            log=log,
        )
    )
