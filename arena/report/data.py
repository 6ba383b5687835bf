"""Writes frames for programs and spreadsheets."""

import json
import math
from collections.abc import Mapping
from typing import Any

import pandas as pd


def as_json(parts: Mapping[str, Any]) -> str:
    """Return strict JSON, with a line for each row of a frame."""
    members = []
    for name, part in parts.items():
        if isinstance(part, pd.DataFrame):
            columns = [map(_strict, part[column].tolist()) for column in part]
            rows = (f"\n    {_encode(dict(zip(part.columns, row, strict=True)))}" for row in zip(*columns, strict=True))
            members.append(f'  "{name}": [{",".join(rows)}\n  ]')
        else:
            members.append(f'  "{name}": {_encode(part)}')
    return "{\n" + ",\n".join(members) + "\n}\n"


def as_csv(frame: pd.DataFrame) -> str:
    """Return CSV in which an infinite figure is empty, and no name can be taken for a formula."""
    cells = {column: [_inert(_strict(value)) for value in frame[column].tolist()] for column in frame}
    return pd.DataFrame(cells, dtype=object).to_csv(index=False, lineterminator="\n")


_encode = json.JSONEncoder(ensure_ascii=False, allow_nan=False).encode


def _strict(value: Any) -> Any:
    return None if isinstance(value, float) and not math.isfinite(value) else value


def _inert(value: Any) -> Any:
    return f"'{value}" if isinstance(value, str) and value.lstrip().startswith(("=", "+", "-", "@")) else value
