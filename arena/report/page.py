"""Writes a report as one self-contained HTML page."""

import base64
from typing import TYPE_CHECKING

from jinja2 import ChoiceLoader, Environment, PackageLoader, StrictUndefined

from arena import __version__
from arena.language import _, current, ngettext
from arena.report.drawing import as_svg
from arena.report.plain import printable
from arena.report.sections import document

if TYPE_CHECKING:
    from arena.report.results import Results

TEMPLATES = Environment(
    loader=ChoiceLoader([PackageLoader("arena.report", "web"), PackageLoader("arena.view", "web")]),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
TEMPLATES.globals.update(version=__version__, _=_, ngettext=ngettext, language=current)


def as_page(results: "Results", template: str = "report.html") -> str:
    """Return the whole page, or with "blocks.html" only the report within it."""
    page = TEMPLATES.get_template(template).render(
        title=", ".join(run.name for run in results.runs),
        games=sum(len(run.counted) for run in results.runs),
        states=", ".join(dict.fromkeys(run.state for run in results.runs)),
        blocks=[(type(block).__name__, block) for block in document(results, full=True)],
        plots={title: base64.b64encode(as_svg(figure)).decode() for title, figure in results.plots.items()},
    )
    return printable(page) + "\n"
