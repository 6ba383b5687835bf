"""`arena run`."""

from collections.abc import Callable
from enum import Enum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

import arena
from arena.cli.parameters import ConfigFile, Games, Language, Log, Out, Players, Ray, Set, Slots, Time, Top, Watch

if TYPE_CHECKING:
    from arena.report.results import Results

Hypothesis = Enum("Hypothesis", {"H0": "H0", "H1": "H1"})


class UnmetRequirementError(arena.ArenaError):
    """The SPRT did not accept the hypothesis that `--require` names."""

    exit_status = 3


def command(
    context: typer.Context,
    file: ConfigFile = Path("engines.toml"),
    out: Out = None,
    games: Games = None,
    time: Time = None,
    set: Set = None,
    top: Top = None,
    players: Players = None,
    require: Annotated[
        Hypothesis | None,
        typer.Option(case_sensitive=False, metavar="H1", help="Exit with status 3 unless the SPRT accepts this."),
    ] = None,
    slots: Slots = None,
    ray: Ray = None,
    watch: Watch = False,
    log: Log = False,
    lang: Language = None,
) -> None:
    """Play what a config file asks for, or resume or extend the run that is stored."""
    if context.args:
        instead = f"arena match {file} {context.args[0]}"
        raise arena.InputError(f"`arena run` takes one config file. To play two programs with no file: {instead}")
    if require:
        from arena.config.load import load_config
        from arena.modes import mode_named

        if not mode_named(mode := load_config(file, games=games, time=time, set=set).match.mode).sequential:
            raise arena.InputError(f"--require needs an SPRT, and the mode is {mode!r}. Add --set match.mode=sprt.")
    results = play(
        lambda: arena.run(
            file,
            out=out,
            games=games,
            time=time,
            set=set,
            top=top,
            players=players,
            slots=slots,
            ray=ray,
            watch=watch,
            log=log,
        )
    )
    if require and (accepted := (results.verdict or {}).get("accepted")) != require.value:
        outcome = f"accepted {accepted}" if accepted else "reached no decision"
        raise UnmetRequirementError(f"{require.value} is required, and the test {outcome}.")


def play(run: "Callable[[], Results]") -> "Results":
    """Make a run and print its summary, also when it cannot be completed."""
    try:
        results = run()
    except arena.IncompleteRunError as error:
        print(error.results.summary, flush=True)
        raise
    print(results.summary, flush=True)
    return results
