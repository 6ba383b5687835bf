"""`arena init`."""

from pathlib import Path
from typing import Annotated

import typer

import arena
from arena.cli.check import show
from arena.cli.parameters import Language


def command(
    context: typer.Context,
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="Where to write it.")] = Path(),
    engine: Annotated[
        str | None, typer.Option(metavar="PATH", help="Your USI program. Default: an example with the bundled one.")
    ] = None,
    baseline: Annotated[str | None, typer.Option(metavar="DIR", help="The evaluation to measure against.")] = None,
    snapshots: Annotated[
        str | None, typer.Option(metavar="PATTERN", help='A training run\'s snapshots, in quotes: "evalsave/*".')
    ] = None,
    lang: Language = None,
) -> None:
    """Write an engines.toml: for your own engine, which is then checked, or an example that runs as it is."""
    from arena.config.load import load_config
    from arena.language import _

    expanded = snapshots and Path(snapshots).exists() and folder != Path() and folder.parent == Path(snapshots).parent
    if context.args or (expanded and folder.exists() and folder.parent != Path()):
        raise arena.InputError(
            'too many paths. The shell expands a pattern unless it is in quotes, as in "evalsave/*".'
        )
    config = arena.init(folder, engine=engine, baseline=baseline, snapshots=snapshots)
    print(_("Wrote {config}.").format(config=config), flush=True)
    run = "arena run" if folder == Path() else f"arena run {config}"
    if engine:
        players = load_config(config).players(may_be_absent=True)
        awaited = bool(snapshots) and not any(player.engine == "new" for player in players)
        if awaited:
            print(_("No snapshot matches {pattern} yet.").format(pattern=snapshots))
            run += " --watch"
        try:
            if players:
                show(arena.check(config, watch=awaited))
        except arena.ArenaError as error:
            raise type(error)(f"{error}\nCorrect {config}, and try again with `arena check`.") from None
        if not snapshots:
            print(_("Both players are the same until you edit [engines.new]."))
    print(_("Play it with: {command}").format(command=run))
