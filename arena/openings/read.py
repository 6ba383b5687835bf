"""Finds a book's files, and reads each in the format that its name gives."""

from collections.abc import Iterator
from functools import partial
from io import BufferedReader, TextIOWrapper
from pathlib import Path

from arena.errors import InputError
from arena.openings.check import LineError, Opening
from arena.openings.csa import read_csa
from arena.openings.kif import read_kif
from arena.openings.lines import read_lines

SUFFIXES = (".kif", ".kifu", ".csa", ".sfen", ".usi", ".epd")
"""Of the files that are read from a folder."""
_LARGEST_FILE = 4 * 10**9
_LONGEST_LINE = 100_000


def book_files(path: Path) -> tuple[list[Path], int]:
    """Return the files to read, in the same order on every system, and how many others a folder holds."""
    if not path.is_dir():
        return [path], 0
    visible = sorted(
        (file.relative_to(path).parts, file)
        for file in path.rglob("*")
        if file.is_file() and not any(part.startswith(".") for part in file.relative_to(path).parts)
    )
    files = [file for _, file in visible if file.suffix.lower() in SUFFIXES]
    if not files:
        raise InputError(f"{path} holds no file that ends in {', '.join(SUFFIXES)}. Name a book, or such a folder.")
    return files, len(visible) - len(files)


def line_error(file: Path, error: LineError) -> InputError:
    return InputError(f"{file}, line {error.line}: {error}")


def read_file(file: Path, plies: int | None) -> Iterator[Opening]:
    """Yield a file's openings, cut to `plies` and not yet checked."""
    suffix = file.suffix.lower()
    try:
        if file.stat().st_size > _LARGEST_FILE:
            raise InputError(f"{file} is above the limit of {_LARGEST_FILE // 10**9} GB. Use a part of it.")
        with file.open("rb") as raw, TextIOWrapper(raw, _encoding(suffix, raw), errors="replace") as text:
            if suffix in (".kif", ".kifu", ".ki2", ".ki2u"):
                openings = read_kif(_numbered(text), plies)
            elif suffix == ".csa":
                openings = read_csa(_numbered(text), plies)
            else:
                openings = read_lines(_numbered(text), plies, database=suffix == ".db")
            if (first := next(openings, None)) is None:
                misread = " If it is UTF-8, end its name in u, as in .kifu." * (text.encoding == "cp932")
                raise InputError(f"{file} holds no opening. Add a position or a game, or leave the file out.{misread}")
            yield first
            yield from openings
    except LineError as error:
        raise line_error(file, error) from None
    except OSError as error:
        raise InputError(f"{file}: {error.strerror}. Name a readable book in `openings`.") from None


def _encoding(suffix: str, raw: BufferedReader) -> str:
    """KIF is Shift_JIS unless its name or first line says otherwise. In other books only comments go beyond ASCII."""
    first_line = raw.peek().partition(b"\n")[0]
    says_utf8 = first_line.startswith(b"\xef\xbb\xbf") or b"encoding=utf-8" in first_line.lower()
    return "cp932" if suffix in (".kif", ".ki2") and not says_utf8 else "utf-8"


def _numbered(text: TextIOWrapper) -> Iterator[tuple[int, str]]:
    for number, line in enumerate(iter(partial(text.readline, _LONGEST_LINE), ""), 1):
        if "\0" in line:
            raise LineError(number, "the file is binary or UTF-16. Save the book as UTF-8 text.")
        if len(line) == _LONGEST_LINE:
            raise LineError(number, f"the line reaches the limit of {_LONGEST_LINE:,} characters. Shorten it.")
        # Files that were joined have a byte order mark on later lines too.
        yield number, line.lstrip("\ufeff")
