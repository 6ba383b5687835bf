"""`arena hosts`."""

from typing import Annotated

import typer

from arena.cli.parameters import RunFolder
from arena.records import DEFAULT_RUN


def command(
    folder: RunFolder = DEFAULT_RUN,
    set_aside: Annotated[
        list[str] | None,
        typer.Option(metavar="HOST", help="Leave out this host's games, and bar it. The next run replays them."),
    ] = None,
    restore: Annotated[
        list[str] | None, typer.Option(metavar="HOST", help="Let it play again, and count its unreplayed games.")
    ] = None,
) -> None:
    """List a run's hosts, or set one's games aside. No game is ever deleted."""
    from arena.report.plain import as_text
    from arena.report.results import load
    from arena.report.sections import host_table
    from arena.store import hosts

    for host in set_aside or ():
        games = hosts.set_aside(folder, host)
        print(f"Set aside {games:,} games of {host}. The same `arena run` replays them on other hosts.")
    for host in restore or ():
        games, replayed = hosts.restore(folder, host)
        print(f"Restored {games:,} games of {host}; {replayed:,} stay aside, since they have been replayed.")
    if set_aside or restore:
        load(folder).write(folder)
    else:
        print(as_text(host_table(load(folder))).strip())
