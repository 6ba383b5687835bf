"""The blocks that a report is made of, whatever its format."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import pandas as pd

MOST_ROWS = 1000
"""Of a table meant for reading. A round robin of 200 players has 19,900 pairings."""


@dataclass(frozen=True)
class Heading:
    text: str


@dataclass(frozen=True)
class Answer:
    text: str
    details: str


@dataclass(frozen=True)
class Cautions:
    items: Sequence[str]


@dataclass(frozen=True)
class Note:
    text: str


@dataclass(frozen=True)
class Verbatim:
    text: str


@dataclass(frozen=True)
class Plots:
    """Where a page shows its plots."""


@dataclass(frozen=True)
class Table:
    headers: Sequence[str]
    numeric: Sequence[bool]
    rows: Sequence[Sequence[str]]
    shades: Sequence[Sequence[float]] = ()
    """For each cell, from -1 (lost all) to 1 (won all)."""


Block = Heading | Answer | Cautions | Note | Verbatim | Plots | Table


class Column(NamedTuple):
    header: str
    fields: str
    """The frame's columns that `write` takes, separated by spaces."""
    write: Callable[..., Any] = str
    numeric: bool = True


def words(header: str, fields: str, write: Callable[..., Any] = str) -> Column:
    return Column(header, fields, write, numeric=False)


def tabulate(frame: pd.DataFrame, *columns: Column) -> list[Block]:
    """Return a frame as a table, led by its run and time control where they vary."""
    if frame.empty:
        return []
    leading = [words(key.title(), key) for key in ("run", "time") if key in frame and frame[key].nunique() > 1]
    shown, every = frame.head(MOST_ROWS), [*leading, *columns]
    cells = [map(column.write, *(shown[field].tolist() for field in column.fields.split())) for column in every]
    table = Table([c.header for c in every], [c.numeric for c in every], list(zip(*cells, strict=True)))
    return [table, *left_out(len(frame), "--format json")]


def left_out(rows: int, option: str) -> list[Block]:
    note = Note(f"These are the first {MOST_ROWS:,} of {rows:,}. `arena report {option}` gives them all.")
    return [note] if rows > MOST_ROWS else []
