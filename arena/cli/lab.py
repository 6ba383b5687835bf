"""`arena lab`: the bundled engine's learner and experiments."""

import os
from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from arena.errors import InputError

app = typer.Typer(
    help="Learn snapshots for the bundled engine, and measure them.", no_args_is_help=True, rich_markup_mode=None
)

Seed = Annotated[int, Option(min=0, help="The same seed gives the same output.")]
FormatName = Annotated[str | None, Option("--format", help="psv or hcpe. Default: by the file's ending; .bin is psv.")]
Jobs = Annotated[int, Option(min=1, max=1024, help="Processes at work.", show_default="one per core")]
_CORES = os.cpu_count() or 1


def _optimizers() -> list[str]:
    from arena.lab.settings import OPTIMIZERS

    return list(OPTIMIZERS)


@app.command()
def generate(
    out: Annotated[Path, Argument(help="The teacher file to write.")] = Path("teacher.psv"),
    positions: Annotated[int, Option(min=1, max=10**9, help="How many positions.")] = 200_000,
    depth: Annotated[int, Option(min=1, max=32, help="Search depth of every move.")] = 1,
    evaluation: Annotated[str, Option("--eval", help="The snapshot folder that plays, or `material`.")] = "material",
    format_name: FormatName = None,
    seed: Seed = 0,
    jobs: Jobs = _CORES,
) -> None:
    """Make teacher positions by self-play. After an interruption, the same command goes on."""
    from arena.lab.dataset import format_of
    from arena.lab.generate import generate
    from arena.lab.snapshots import read_snapshot

    form = format_of(out, format_name)
    try:
        generate(out, form, read_snapshot(evaluation), positions=positions, depth=depth, seed=seed, jobs=jobs)
    except KeyboardInterrupt:
        typer.echo(f"Interrupted. The same command goes on from the hidden folder .{out.name}.* beside it.", err=True)
        raise
    print(f"{out}: {positions:,} positions at depth {depth}")


@app.command()
def train(
    files: Annotated[list[Path], Argument(metavar="FILE", help="Teacher files, psv or hcpe, of any size.")],
    out: Annotated[Path, Option("--out", "-o", help="A new folder for snapshots 0, 1, ... final.")] = Path("evalsave"),
    start: Annotated[str, Option(help="The snapshot folder to start from, or `material`.")] = "material",
    lam: Annotated[str, Option("--lambda", help="The teacher's share of the loss, 0 to 1, or `adaptive`.")] = "0.33",
    optimizer: Annotated[
        str,
        Option(
            autocompletion=_optimizers, help="adagrad, sgd, momentum, nesterov, qhm, adam, rmsprop, nadam or qhadam."
        ),
    ] = "adagrad",
    rate: Annotated[
        float | None, Option("--rate", "--eta", "--lr", help="In 1/32 centipawn. Default: the optimizer's own.")
    ] = None,
    option: Annotated[
        list[str] | None, Option(metavar="NAME=VALUE", help="Another argument of the optimizer, as in decay=0.999.")
    ] = None,
    batch: Annotated[int, Option(help="Positions in a mini-batch.")] = 1000,
    epochs: Annotated[int, Option(help="Passes over the files.")] = 1,
    every: Annotated[int | None, Option(min=1, help="Positions between snapshots. Default: a tenth of all.")] = None,
    held_out: Annotated[Path | None, Option(help="A file to measure on. Default: the ends of the files.")] = None,
    format_name: FormatName = None,
    seed: Seed = 0,
) -> None:
    """Learn snapshots from teacher files. `arena run --watch` can follow them."""
    from arena.lab.dataset import Dataset, whole_file
    from arena.lab.settings import from_command_line
    from arena.lab.snapshots import read_snapshot
    from arena.lab.train import evenly, train

    if bare := [pair for pair in option or () if "=" not in pair]:
        raise InputError(f"--option {bare[0]}: write NAME=VALUE, as in decay=0.999.")
    options = dict(pair.partition("=")[::2] for pair in option or ())
    settings = from_command_line(
        lam=lam, optimizer=optimizer, rate=rate, options=options, batch=batch, epochs=epochs, seed=seed
    )
    spans = [whole_file(file, format_name) for file in files]
    data = Dataset(spans, whole_file(held_out, format_name) if held_out else None)
    if held_out and any(map(held_out.samefile, files)):
        typer.echo(f"warning: {held_out} is also trained on, so its figures are training losses.", err=True)
    for checkpoint in train(data, read_snapshot(start), out, settings, evenly(data, settings, every)):
        print(checkpoint, flush=True)


@app.command()
def experiment(
    file: Annotated[Path, Argument(help="The experiment's TOML file.")],
    out: Annotated[
        Path | None, Option(help="For README.md, matches.csv and plot.png. Default: results/lab/<FILE's stem>.")
    ] = None,
    work: Annotated[Path, Option(help="Teacher files, snapshots and games.")] = Path("results/lab-work"),
    jobs: Jobs = _CORES,
) -> None:
    """Generate, train, play and report. The same command resumes, and experiments share what they have in common."""
    from arena.lab.experiment import run_experiment

    print(run_experiment(file, out or Path("results/lab") / file.stem, work, jobs))


@app.command()
def book(
    count: Annotated[int, Option(min=1, max=1_000_000, help="How many openings.")] = 8000,
    seed: Seed = 0,
) -> None:
    """Print distinct balanced openings. The defaults give the bundled book."""
    from itertools import islice

    from arena.lab.book import openings

    for line in islice(openings(seed), count):
        print(line)
