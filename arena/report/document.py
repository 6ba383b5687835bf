"""The blocks that a report is made of, whatever its format."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import pandas as pd

from arena.language import _

MOST_ROWS = 1000
"""Of a table meant for reading. A round robin of 200 players has 19,900 pairings."""


@dataclass(frozen=True)
class Heading:
    """The title of a section."""

    text: str


@dataclass(frozen=True)
class Answer:
    """The sentence that answers a run, and those that qualify it."""

    text: str
    details: str


@dataclass(frozen=True)
class Cautions:
    """What a reader must know before trusting the figures."""

    items: Sequence[str]


@dataclass(frozen=True)
class Note:
    """A remark in small print."""

    text: str


@dataclass(frozen=True)
class Verbatim:
    """Text to be copied as it is."""

    text: str


@dataclass(frozen=True)
class Plots:
    """Where a page shows its plots."""


@dataclass(frozen=True)
class Table:
    """Rows of finished text."""

    headers: Sequence[str]
    numeric: Sequence[bool]
    rows: Sequence[Sequence[str]]
    shades: Sequence[Sequence[float]] = ()
    """For each cell, from -1 (lost all) to 1 (won all)."""
    stressed: Collection[int] = ()
    """The rows that the answer is about."""


Block = Heading | Answer | Cautions | Note | Verbatim | Plots | Table


class Column(NamedTuple):
    """How one column of a table is made from a frame."""

    header: str
    fields: str
    """The frame's columns that `write` takes, separated by spaces."""
    write: Callable[..., Any] = str
    numeric: bool = True


def words(header: str, fields: str, write: Callable[..., Any] = str) -> Column:
    return Column(header, fields, write, numeric=False)


def tabulate(frame: pd.DataFrame, *columns: Column) -> list[Block]:
    """Return a frame as a table, led by its run and time control where they vary. A column `best` stresses rows."""
    if frame.empty:
        return []
    leading = [words(_("Run"), "run"), words(_("Time"), "time")]
    leading = [column for column in leading if column.fields in frame and frame[column.fields].nunique() > 1]
    shown, every = frame.head(MOST_ROWS), [*leading, *columns]
    cells = [map(column.write, *(shown[field].tolist() for field in column.fields.split())) for column in every]
    stressed = frozenset(row for row, best in enumerate(shown.get("best", ())) if best)
    table = Table([c.header for c in every], [c.numeric for c in every], list(zip(*cells, strict=True)), (), stressed)
    return [table, *left_out(len(frame), "--format json")]


def records(frame: pd.DataFrame) -> list[dict[str, Any]]:
    """Return a small frame's rows. It is many times quicker than `to_dict`, which makes a Series of each column."""
    names = list(map(str, frame.columns))
    return [dict(zip(names, row, strict=True)) for row in frame.to_numpy(object).tolist()]


def left_out(rows: int, option: str) -> list[Block]:
    text = _("These are the first {shown:,} of {count:,}. `arena report {option}` gives them all.")
    return [Note(text.format(shown=MOST_ROWS, count=rows, option=option))] if rows > MOST_ROWS else []
