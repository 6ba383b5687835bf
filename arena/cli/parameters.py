"""The parameters that several commands share."""

from pathlib import Path
from typing import Annotated

import typer


def _set_language(language: str | None) -> None:
    if language:
        from arena.language import set_language

        set_language(language.lower())


RunFolder = Annotated[Path, typer.Argument(metavar="DIR", help="The run's folder.")]
RunFolders = Annotated[
    list[Path] | None, typer.Argument(metavar="DIR", help="Runs, or folders with runs in them. Default: results.")
]
ConfigFile = Annotated[Path, typer.Argument(metavar="FILE", help="The config file.")]
Out = Annotated[Path | None, typer.Option(metavar="DIR", help="The run's folder. Default: results/<FILE's stem>.")]
Games = Annotated[int | None, typer.Option(metavar="N", help="Games for each pairing, instead of the file's.")]
Time = Annotated[str | None, typer.Option(metavar="T", help="A time token such as b1000, or several with commas.")]
Slots = Annotated[int | None, typer.Option(metavar="N", help="Games at once. Default: what cores and memory allow.")]
Ray = Annotated[str | None, typer.Option(metavar="local|ADDRESS", help="Play on Ray instead of local processes.")]
Set = Annotated[
    list[str] | None,
    typer.Option(metavar="KEY=VALUE", help="Override a key, as in engines.new.snapshots=cand. May be repeated."),
]
Top = Annotated[int | None, typer.Option(metavar="N", help="Only the run's best N so far, against the baseline.")]
Players = Annotated[
    list[str] | None, typer.Option(metavar="NAME", help="Only this player, against the baseline. May be repeated.")
]
Watch = Annotated[bool, typer.Option("--watch", help="Follow the snapshot folders while a learner writes.")]
Log = Annotated[bool, typer.Option("--log", help="Write every protocol line into DIR/logs.")]
Language = Annotated[
    str | None,
    typer.Option(metavar="en|ja", callback=_set_language, help="The language. Default: that of your locale."),
]
"""A command only declares it: giving it sets the language."""
