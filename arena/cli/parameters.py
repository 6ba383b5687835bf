"""The parameters that several commands share."""

from pathlib import Path
from typing import Annotated

import typer

RunFolder = Annotated[Path, typer.Argument(metavar="DIR", help="The run's folder.")]
ConfigFile = Annotated[Path, typer.Argument(metavar="FILE", help="The config file.")]
Games = Annotated[int | None, typer.Option(metavar="N", help="Games for each pairing, instead of the file's.")]
Time = Annotated[str | None, typer.Option(metavar="T", help="A time token such as b1000, or several with commas.")]
Slots = Annotated[int | None, typer.Option(metavar="N", help="Games at once. Default: what cores and memory allow.")]
Ray = Annotated[str | None, typer.Option(metavar="local|ADDRESS", help="Play on Ray instead of local processes.")]
