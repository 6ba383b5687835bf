"""Reads the results in a file or in standard input."""

import sys
from contextlib import nullcontext
from pathlib import Path

from arena.errors import InputError, listed
from arena.stats.reading import Result, read_results

MAX_BYTES = 256 * 2**20
EXAMPLE = "1012 - 67 - 1161(46.57% R-23.86)"


def read_file(path: Path | None, encoding: str, *, required: bool, subtotals: bool) -> tuple[list[Result], list[str]]:
    """Return the results in a file, or in standard input for None, and warnings about what was passed over.

    Unless results are `required`, a terminal is not read and a text may hold none.
    """
    if not (path or required) and sys.stdin.isatty():
        return [], []
    name = path or "standard input"
    text = _read_text(path, encoding)
    try:
        reading = read_results(text, subtotals=subtotals)
    except InputError as error:
        raise InputError(f"{name}, {error}") from None
    warnings = []
    if "\ufffd" in text or "\0" in text:
        warnings.append(
            f"{name} is not all {encoding}, so labels and full-width results may be lost."
            " Pass --encoding cp932 for Shift_JIS, or --encoding utf-16 for a file from PowerShell."
        )
    if lines := reading.doubtful_lines:
        warnings.append(
            f"{name}, line {listed(lines)}: three numbers were passed over, as they are not clearly counts."
            " To count them, put them on a line of their own, with spaces and in this order: `wins - draws - losses`."
        )
    if lines := reading.misfit_lines:
        warnings.append(
            f"{name}, line {listed(lines)}: the counts fit the score, total or pair counts beside them in no order."
            " They were read as they stand, and three numbers as `wins - draws - losses`. Check that this is right."
        )
    if lines := reading.subtotal_lines:
        warnings.append(
            f"{name}, line {listed(lines)}: passed over as running totals, sums or parts by colour of other results."
            " If they are separate matches, pass --subtotals."
        )
    if not reading.results and "POINTS" in text and "PLAYED" in text:
        warnings.append("An Ordo table gives wins and losses only with its columns W, D and L. Add them with its -U.")
    if required and not reading.results:
        raise InputError("\n".join([f"{name} holds no result such as `{EXAMPLE}`.", *warnings]))
    return reading.results, warnings


def _read_text(path: Path | None, encoding: str) -> str:
    name = path or "standard input"
    try:
        with path.open("rb") if path else nullcontext(sys.stdin.buffer) as stream:
            data = stream.read(MAX_BYTES + 1)
        if len(data) > MAX_BYTES:
            raise InputError(f"{name} is larger than {MAX_BYTES >> 20} MB. Pass only its result lines.")
        return data.decode(encoding, errors="replace").replace("\ufeff", "")
    except OSError as error:
        raise InputError(f"{name}: {error.strerror}. Give a text file, or - for standard input.") from None
    except (LookupError, UnicodeError):
        raise InputError(f"There is no text encoding {encoding!r}. Try utf-8, cp932 or utf-16.") from None
