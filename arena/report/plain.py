"""Writes a report's blocks as text for a terminal, or as Markdown."""

import re
from collections.abc import Iterable, Sequence

from rich.cells import cell_len, chop_cells

from arena.report.document import Answer, Block, Cautions, Heading, Note, Table, Verbatim

_CONTROLS = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")
_MARKUP = re.compile(r"[\\`*\[\]|~&$]|(?<![^\W_])_|_(?![^\W_])|^[#>+=-]")
# A figure in brackets stays on one line, and Japanese punctuation stays with its word.
_WORDS = re.compile(
    r"(?:[(（][^()（）]{1,60}[)）][.,:]?|[（「]*(?:[^\s\u3000-\u9fff\uff00-\uffef]+|\S))[、。，）」：ー]*\s*"
)
_LIST_NUMBER = re.compile(r"^([0-9]+)(?=[.)] )")


def printable(text: str) -> str:
    """Keep what an engine or a file name holds from steering a terminal."""
    return _CONTROLS.sub("\ufffd", text.replace("\r\n", "\n"))


def wrapped(text: str, columns: int) -> list[str]:
    """Break a text into lines between words, or between wide letters, which take two columns.

    >>> wrapped("net/3 is the best", 10), wrapped("最強はこれ。です", 10)
    (['net/3 is', 'the best'], ['最強はこ', 'れ。です'])
    """
    lines = [""]
    for word in _WORDS.findall(text):
        for piece in chop_cells(word, columns) if cell_len(word.rstrip()) > columns else [word]:
            if cell_len(lines[-1] + piece.rstrip()) > columns:
                lines.append("")
            lines[-1] += piece
    return [line.rstrip() for line in lines]


def as_text(blocks: Iterable[Block]) -> str:
    parts = []
    for block in blocks:
        match block:
            case Heading(text):
                parts.append(f"\n{text}")
            case Answer(text, details):
                parts.append(f"{text}\n{details}".rstrip())
            case Cautions(items):
                parts += ["", *(f"! {item}" for item in items)]
            case Note(text) | Verbatim(text):
                parts.append(text)
            case Table(headers, numeric, rows):
                parts += ["  ".join(row).rstrip() for row in _aligned([headers, *rows], numeric)]
    return printable("\n".join(parts) + "\n")


def as_markdown(blocks: Iterable[Block]) -> str:
    parts = []
    for block in blocks:
        match block:
            case Heading(text):
                parts.append(f"## {_escaped(text)}")
            case Answer(text, details):
                parts.append(f"**{_escaped(text)}** {_escaped(details)}".rstrip())
            case Cautions(items):
                parts.append("\n".join(f"- {_escaped(item)}" for item in items))
            case Note(text):
                parts.append(_escaped(text))
            case Verbatim(text):
                fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", text))])
                parts.append(f"{fence}\n{text}\n{fence}")
            case Table(headers, numeric, rows):
                rule = ["--:" if right else "---" for right in numeric]
                cells = [[c if right else _escaped(c) for c, right in zip(row, numeric, strict=True)] for row in rows]
                parts.append("\n".join(f"| {' | '.join(row)} |" for row in [headers, rule, *cells]))
    return printable("\n\n".join(parts) + "\n")


def _escaped(text: str) -> str:
    lines = (_LIST_NUMBER.sub(r"\1\\", _MARKUP.sub(r"\\\g<0>", line)) for line in text.splitlines())
    return "<br>".join(line.replace("<", "&lt;") for line in lines)


def _aligned(rows: Sequence[Sequence[str]], numeric: Sequence[bool]) -> Iterable[Sequence[str]]:
    columns = []
    for cells, right in zip(zip(*rows, strict=True), numeric, strict=True):
        widths = list(map(cell_len, cells))
        gaps = [" " * (widest - width) for widest in [max(widths)] for width in widths]
        columns.append([gap + cell if right else cell + gap for cell, gap in zip(cells, gaps, strict=True)])
    return zip(*columns, strict=True)
