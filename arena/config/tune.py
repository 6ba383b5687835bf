"""The options that a tune changes: as the user lists them, in [tune] or in a parameter file, and with their ranges."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple

from arena.config.paths import absolute
from arena.config.schema import TuneTable
from arena.config.sweeps import number_in
from arena.config.toml_errors import Document
from arena.errors import InputError

MAX_OPTIONS = 200
MAX_MAGNITUDE = 10**15
"""Whole numbers up to here are exact as floats."""
_RETIRED = "[[NOT USED]]"
_COMMENT = re.compile(r"//|(?<!\S)#")
_KINDS = {"int": True, "float": False}
_FORMS = "Write `Margin, int, 120, 0, 240, 12, 0.002` as for OpenBench, or `Margin,120,0,240,12,0.002` as for fishtest."


class Parameter(NamedTuple):
    """An option to tune, with its start and its range."""

    name: str
    start: float
    low: float
    high: float
    whole: bool = True
    """Whether it takes whole numbers only."""

    def value(self, number: float) -> int | float:
        """Return the nearest number of the kind that it takes."""
        return round(number) if self.whole else float(number)


@dataclass(frozen=True)
class Listed:
    """An option as the user lists it. What is None is left to the engine's handshake."""

    name: str
    place: str
    """The file and line that list it."""
    start: float | None = None
    low: float | None = None
    high: float | None = None
    whole: bool | None = None

    def error(self, cause: str) -> InputError:
        return InputError(f"{self.place}: {cause}")

    def check_range(self) -> None:
        """Refuse an empty range, or a start outside it, as far as they are known."""
        start, low, high = self.start, self.low, self.high
        if any(abs(number) > MAX_MAGNITUDE for number in (start, low, high) if number is not None):
            raise self.error(f"the numbers of {self.name} must lie within ±10^15. Give it a narrower range.")
        if low is None or high is None:
            return
        if low >= high:
            raise self.error(f"the min of {self.name} ({low:.15g}) must be below its max ({high:.15g}).")
        if start is not None and not low <= start <= high:
            raise self.error(
                f"{self.name} starts at {start:.15g}, outside its range of {low:.15g} to {high:.15g}. "
                "Widen the range, or give another start."
            )


class ParameterFile:
    """A file with a line for each option, in the form of OpenBench or of fishtest. Their step sizes are ignored."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._lines = Document.read(path, "Correct `file` in [tune].").text.split("\n")
        self._starts: dict[str, tuple[int, str, int]] = {}
        """Where each option's start stands: the line, its separator, and the field."""
        self.options = list(self._read())

    def with_values(self, values: Mapping[str, float]) -> str:
        """Return its text with these values in place of the starts."""
        lines = self._lines.copy()
        for name, value in values.items():
            if name.casefold() in self._starts:
                index, separator, column = self._starts[name.casefold()]
                fields = lines[index].split(separator)
                fields[column] = re.sub(r'[^\s"]+', str(value), fields[column], count=1)
                lines[index] = separator.join(fields)
        return "\n".join(lines)

    def _read(self) -> Iterator[Listed]:
        for index, line in enumerate(self._lines):
            text = _COMMENT.split(line)[0]
            separator = next((mark for mark in ",;\t" if mark in text), ",")
            fields = [field.strip().strip('"').strip() for field in text.split(separator)]
            while fields and not fields[-1]:
                fields.pop()
            is_header = not self._starts and {"min", "max"} <= set(map(str.casefold, fields))
            if fields and not is_header and _RETIRED not in line.upper():
                has_kind = len(fields) > 1 and fields[1].casefold() in _KINDS
                option = _listed(fields, has_kind, f"{self.path}, line {index + 1}")
                earlier, *_ = self._starts.setdefault(option.name.casefold(), (index, separator, 1 + has_kind))
                if earlier != index:
                    raise option.error(f"{option.name} is also on line {earlier + 1}. Remove one.")
                yield option


def _listed(fields: list[str], has_kind: bool, place: str) -> Listed:
    name, written = fields[0], fields[1 + has_kind :]
    numbers = [number for text in written if (number := number_in(text)) is not None]
    if not name:
        cause = "the option's name is missing"
    elif len(numbers) < len(written):
        bad = next(text for text in written if number_in(text) is None)
        cause = f"{bad[:100]!r} is not a number" + (", `int` or `float`" if bad == fields[1] else "")
    elif len(numbers) not in (3, 5):
        cause = f"{name[:100]!r} has {len(numbers)} numbers after it, and needs 5"
    else:
        start, low, high = numbers[:3]
        whole = _KINDS[fields[1].casefold()] if has_kind else low.is_integer() and high.is_integer()
        return Listed(name, place, start, low, high, whole)
    raise InputError(f"{place}: {cause}. {_FORMS}")


def parameter_file(table: TuneTable, folder: Path) -> ParameterFile | None:
    return ParameterFile(absolute(table.file, folder)) if table.file else None


def listed_options(document: Document, table: TuneTable, file: ParameterFile | None) -> list[Listed]:
    """Return the options of the file and of the table. Where both list one, the table's keys win."""
    from_file = {option.name.casefold(): option for option in (file.options if file else ())}
    if (count := len({*from_file, *map(str.casefold, table.options)})) > MAX_OPTIONS:
        raise document.error(
            ("tune",), f"a tune takes at most {MAX_OPTIONS} options, not {count:,}. Tune them in groups."
        )
    if not count:
        where = f"{file.path} lists no option." if file else "there is no option to tune."
        raise document.error(
            ("tune",), f"{where} Under [tune], write options = {{ Margin = {{ min = 0, max = 240 }} }}."
        )
    from_table: dict[str, Listed] = {}
    for written, keys in table.options.items():
        name, place = written.strip(), document.place(("tune", "options", written))
        if name.casefold() in from_table:
            raise InputError(f"{place}: {name} is listed twice. Remove one.")
        option = from_file.get(name.casefold(), Listed(name, place))
        from_table[name.casefold()] = replace(
            option,
            place=place,
            start=option.start if keys.start is None else keys.start,
            low=option.low if keys.min is None else keys.min,
            high=option.high if keys.max is None else keys.max,
        )
    options = list((from_file | from_table).values())
    for option in options:
        option.check_range()
    return options
