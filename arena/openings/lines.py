"""Reads books with a position on each line: USI positions, bare SFEN and YaneuraOu's .db."""

import re
from collections.abc import Iterable, Iterator

from arena.openings.check import USI_MOVE, LineError, Opening

_COMMENT = re.compile(r"[#;]|(?<!\S)//")
_LAST_WORDS = ("resign", "win", "rep_draw", "draw", "timeout", "break")
_SHAPES = "Write `startpos moves 7g7f ...` or an SFEN; a game record's name must end in .kif, .kifu or .csa."


def read_lines(lines: Iterable[tuple[int, str]], plies: int | None, *, database: bool) -> Iterator[Opening | LineError]:
    """Yield the opening on each numbered line. In a `database`, the candidate moves under each position are skipped."""
    for number, line in lines:
        if ("#" in line or ";" in line or "//" in line) and (comment := _COMMENT.search(line)):
            database = database or line.startswith("#YANEURAOU-DB")
            line = line[: comment.start()]
        words = line.split()
        if not words or (database and (USI_MOVE.fullmatch(words[0]) or words[0] in ("none", "resign"))):
            continue
        try:
            start, at = _start(number, words)
        except LineError as error:
            yield error
            continue
        if at < len(words) and words[at].lower() == "moves":
            at += 1
        moves = words[at : len(words) - (words[-1] in _LAST_WORDS)][:plies]
        yield Opening(start, " ".join(moves), len(moves), number)


def _start(number: int, words: list[str]) -> tuple[str, int]:
    """Return the start position, and how many words it took."""
    at = 1 if words[0].lower() == "position" and len(words) > 1 else 0
    keyword = words[at].lower()
    if keyword == "startpos":
        return keyword, at + 1
    at += keyword == "sfen"
    fields = words[at : at + 5]
    if keyword.startswith("{"):
        raise LineError(number, "this is JSON, and JKF is not read. Save the game as KIF or CSA.")
    if not fields or fields[0].count("/") < 3:
        raise LineError(number, f"{' '.join(words)[:40]!r} is not a position. {_SHAPES}")
    if "[" in fields[0] or (len(fields) == 5 and fields[3].isdigit() and fields[4].isdigit()):
        raise LineError(
            number,
            "this is variant-chess FEN (as Fairy-Stockfish writes it), not SFEN: its `b` is the second player, "
            "so it would give the move to the wrong side. Convert the book to SFEN, or use another.",
        )
    if len(fields) > 3 and fields[3].isdecimal():
        # YaneuraOu's books write 0 for an unknown move number.
        return f"{fields[0]} {fields[1]} {fields[2]} {fields[3].lstrip('0') or 1}", at + 4
    return " ".join([*fields[:3], "1"]), at + 3
