"""Finds a book's files, and reads each in the format that its name gives."""

from collections.abc import Iterator
from contextlib import contextmanager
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
_KIF_ENCODINGS = {".kif": "cp932", ".ki2": "cp932", ".kifu": "utf-8", ".ki2u": "utf-8"}
_OTHER_FORMATS = {
    ".jkf": "JKF is not read. Save the game as KIF or CSA.",
    ".pgn": "PGN is not read. Save the games as KIF or CSA.",
    ".sbk": "ShogiGUI's .sbk books are not read. Export the book in YaneuraOu's .db format.",
    ".bin": "binary books, such as Apery's, are not read. Convert the book to YaneuraOu's .db format.",
    **dict.fromkeys((".ybb", ".hcp", ".hcpe", ".psv"), "packed positions are not read. Convert them to SFEN."),
    **dict.fromkeys((".zip", ".7z", ".gz", ".xz", ".bz2", ".tar"), "archives are not read. Unpack it first."),
}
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
        for _, file in visible:
            refuse_other_format(file)
        raise InputError(f"{path} holds no file that ends in {', '.join(SUFFIXES)}. Name a book, or such a folder.")
    return files, len(visible) - len(files)


def refuse_other_format(file: Path) -> None:
    """Give the true cause for a file that could not be read, if its name is that of a format that arena lacks."""
    if cause := _OTHER_FORMATS.get(file.suffix.lower()):
        raise InputError(f"{file}: {cause}") from None


def count_lines(file: Path) -> int:
    """Return at least the number of a file's lines, without decoding it."""
    with _opened(file) as raw:
        return 1 + sum(max(block.count(b"\n"), block.count(b"\r")) for block in iter(partial(raw.read, 1 << 20), b""))


def read_file(file: Path, plies: int | None) -> Iterator[Opening | LineError]:
    """Yield a file's openings, cut to `plies` and not yet checked, and an error in place of each unreadable one."""
    suffix = file.suffix.lower()
    with _opened(file) as raw, TextIOWrapper(raw, _encoding(suffix, raw), errors="replace") as text:
        if suffix in _KIF_ENCODINGS:
            openings = read_kif(_numbered(file, text), plies)
        elif suffix == ".csa":
            openings = read_csa(_numbered(file, text), plies)
        else:
            openings = read_lines(_numbered(file, text), plies, database=suffix == ".db")
        yield next(openings, LineError(1, "the file holds no opening. Add a position or a game."))
        yield from openings


@contextmanager
def _opened(file: Path) -> Iterator[BufferedReader]:
    try:
        if file.stat().st_size > _LARGEST_FILE:
            raise InputError(f"{file} is above the limit of {_LARGEST_FILE // 10**9} GB. Use a part of it.")
        with file.open("rb") as raw:
            yield raw
    except OSError as error:
        raise InputError(f"{file}: {error.strerror}. Name a readable book in `openings`.") from None


def _encoding(suffix: str, raw: BufferedReader) -> str:
    """KIF is met in both encodings under either name. In other books only comments go beyond ASCII."""
    if suffix not in _KIF_ENCODINGS:
        return "utf-8"
    from charset_normalizer import from_bytes

    # Only whether the text decodes matters: a board diagram would be rejected as noise under the usual threshold.
    found = from_bytes(b"".join(raw.readlines(1 << 16)), steps=1, threshold=100, cp_isolation=["utf_8", "cp932"])
    raw.seek(0)
    return min((match.encoding for match in found), key=lambda name: name != "utf_8", default=_KIF_ENCODINGS[suffix])


def _numbered(file: Path, text: TextIOWrapper) -> Iterator[tuple[int, str]]:
    for number, line in enumerate(iter(partial(text.readline, _LONGEST_LINE), ""), 1):
        if "\0" in line or len(line) == _LONGEST_LINE:
            refuse_other_format(file)
            cause = (
                "the file is UTF-16, or binary as .sbk and Apery books are. Save the book as UTF-8 text."
                if "\0" in line
                else f"the line reaches the limit of {_LONGEST_LINE:,} characters. Shorten it."
            )
            raise InputError(f"{file}, line {number}: {cause}")
        # Files that were joined have a byte order mark on later lines too.
        yield number, line.lstrip("\ufeff")
