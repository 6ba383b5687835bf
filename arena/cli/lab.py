"""`arena lab`: the bundled engine's learner and experiments."""

from typing import Annotated

import typer

app = typer.Typer(help="Learn snapshots for the bundled engine, and measure them.", no_args_is_help=True)


@app.command()
def book(
    count: Annotated[int, typer.Option(min=1, max=1_000_000, help="How many openings.")] = 8000,
    seed: Annotated[int, typer.Option(help="The same seed gives the same openings.")] = 0,
) -> None:
    """Print distinct balanced openings. The defaults give the bundled book."""
    from itertools import islice

    from arena.lab.book import openings

    for line in islice(openings(seed), count):
        print(line)
