"""Writes tables for programs and spreadsheets, a row at a time."""

import csv
import io
import json
import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple, TextIO

if TYPE_CHECKING:
    import pandas as pd

_encode = json.JSONEncoder(ensure_ascii=False, allow_nan=False).encode


class Rows(NamedTuple):
    """A table whose rows may be made as they are read."""

    columns: Sequence[str]
    values: Iterable[Sequence[Any]]

    @classmethod
    def of(cls, frame: "pd.DataFrame") -> "Rows":
        return cls(frame.columns.tolist(), zip(*(frame[column].tolist() for column in frame), strict=True))


def json_pieces(parts: Mapping[str, Any]) -> Iterator[str]:
    """Yield the text of one strict JSON object, in which Rows are lists of objects with a line for each."""
    for place, (name, part) in enumerate(parts.items()):
        yield f'{"," if place else "{"}\n  "{name}": '
        if isinstance(part, Rows):
            yield "["
            for number, row in enumerate(part.values):
                yield f"{',' if number else ''}\n    {_encode(dict(zip(part.columns, _strict(row), strict=True)))}"
            yield "\n  ]"
        else:
            yield _encode(part)
    yield "\n}\n"


def write_csv(rows: Rows, out: TextIO) -> None:
    """Write CSV in which an infinite figure is empty, and no text can be taken for a formula."""
    writer = csv.writer(out, lineterminator="\n")
    writer.writerow(rows.columns)
    writer.writerows(map(_inert, map(_strict, rows.values)))


def as_csv(frame: "pd.DataFrame") -> str:
    write_csv(Rows.of(frame), out := io.StringIO())
    return out.getvalue()


def _strict(row: Iterable[Any]) -> list[Any]:
    return [None if isinstance(value, float) and not math.isfinite(value) else value for value in row]


def _inert(row: Iterable[Any]) -> list[Any]:
    return [f"'{v}" if isinstance(v, str) and v.lstrip().startswith(("=", "+", "-", "@")) else v for v in row]
