"""Writes a report as one self-contained HTML page, or as a part of a notebook."""

import base64
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from jinja2 import Environment, PackageLoader, StrictUndefined

from arena import __version__
from arena.language import _, current, ngettext, pgettext
from arena.report import wording
from arena.report.charts import Chart
from arena.report.document import Block, Heading, Note, Plots
from arena.report.drawing import PHONE_WIDTH_IN, WIDTH_IN, as_image, draw
from arena.report.plain import printable
from arena.report.plots import charts
from arena.report.runs import Runs
from arena.report.sections import document

TEMPLATES = Environment(
    loader=PackageLoader("arena.report", "web"),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
TEMPLATES.globals.update(version=__version__, _=_, ngettext=ngettext, pgettext=pgettext, language=current)
_PIXELS_AN_INCH = 96


class Image(NamedTuple):
    """A drawing as a data address, with its size in pixels."""

    address: str
    width: int
    height: int


class Picture(NamedTuple):
    """A plot for a desk and, drawn anew so that its text stays legible, for a phone."""

    title: str
    wide: Image
    narrow: Image


def as_page(results: Runs, template: str = "report.html", *, full: bool = True) -> str:
    """Return the whole page, or with "blocks.html" only the report within it."""
    games = _("{games:,} games").format(games=sum(len(run.counted) for run in results.runs))
    if side_games := sum(len(run.steering) for run in results.runs):
        games = _("{games}, and {count:,} short or trial games").format(games=games, count=side_games)
    page = TEMPLATES.get_template(template).render(
        title=", ".join(run.name for run in results.runs),
        games=games,
        states={run.state: wording.run_state(run.state) for run in results.runs},
        blocks=list(_keyed(_with_pictures(document(results, full=full), charts(results)))),
    )
    return printable(page) + "\n"


def _with_pictures(blocks: Iterable[Block], drawn: Sequence[Chart]) -> Iterator[Block | Picture]:
    for block in blocks:
        if not isinstance(block, Plots):
            yield block
            continue
        for chart in drawn:
            yield Heading(chart.title)
            yield Picture(chart.title, _image(chart, WIDTH_IN), _image(chart, PHONE_WIDTH_IN))
            yield from [Note(chart.note)] if chart.note else []


def _image(chart: Chart, width_in: float) -> Image:
    figure = draw(chart, width_in)
    encoded = base64.b64encode(as_image(figure, "svg", transparent=True)).decode()
    width, height = (round(_PIXELS_AN_INCH * inches) for inches in figure.get_size_inches())
    return Image(f"data:image/svg+xml;base64,{encoded}", width, height)


def _keyed(blocks: Iterable[Block | Picture]) -> Iterator[tuple[str, str, Block | Picture]]:
    """Give each block a key by which the live page finds it again in the next report."""
    section, used = "", set()
    for block in blocks:
        section, kind = block.text if isinstance(block, Heading) else section, type(block).__name__
        key = f"{section}/{kind}"
        while key in used:
            key += "+"
        used.add(key)
        yield key, kind, block
