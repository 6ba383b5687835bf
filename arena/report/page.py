"""Writes a report's blocks as one self-contained HTML page."""

from html import escape
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from arena.report.results import Results


def as_page(results: "Results") -> str:
    return f'<!doctype html><meta charset="utf-8"><pre>{escape(results.render("text"))}</pre>'
