"""Reads CSA game records, versions 1 to 3, as openings."""

import re
from collections.abc import Iterable, Iterator

import cshogi

from arena.openings.check import LineError, Opening
from arena.openings.record import Record
from arena.shogi.sfen import FULL_SET

_PIECES = {"FU": "P", "KY": "L", "KE": "N", "GI": "S", "KI": "G", "KA": "B", "HI": "R", "OU": "K"}
_PIECES |= {"TO": "+P", "NY": "+L", "NK": "+N", "NG": "+S", "UM": "+B", "RY": "+R"}
_PIECE = "|".join(_PIECES)
_MOVE = re.compile(rf"([-+])(00|[1-9]{{2}})([1-9])([1-9])({_PIECE})")
_RANK = re.compile(rf"P[1-9](?:\*|[-+](?:{_PIECE})){{9}}")
_REMOVED = re.compile(rf"PI(?:[1-9]{{2}}(?:{_PIECE}))*")
_PLACED = re.compile(rf"P[-+](?:[1-9]{{2}}(?:{_PIECE})|00(?:FU|KY|KE|GI|KI|KA|HI|AL))*")
_IGNORED = re.compile(r"T[0-9.]+|V[0-9.]+|")


def read_csa(lines: Iterable[tuple[int, str]], plies: int | None) -> Iterator[Opening | LineError]:
    """Yield the first `plies` moves of each game in these numbered lines."""
    record = Record(plies)
    playing = over = False
    for number, statement in _statements(lines):
        # Files joined without the `/` separator are told apart by the next start position.
        if statement == "/" or (playing and statement[0] == "P"):
            if record.line:
                yield _finished(record, playing)
            record, playing, over = Record(plies), False, False
        try:
            if statement[0] == "P":
                _set_up(record, number, statement)
            elif statement in ("+", "-") and record.line and not playing:
                record.turn, playing = "+-".index(statement), True
            elif statement[0] == "%" and playing:
                over = True
            elif statement != "/" and not (playing and (over or record.full)):
                _move(record, number, statement, playing)
        except LineError as error:
            record.fail(error)
            # After a move, the next start position belongs to another game.
            playing |= bool(_MOVE.fullmatch(statement))
    if record.line:
        yield _finished(record, playing)


def _statements(lines: Iterable[tuple[int, str]]) -> Iterator[tuple[int, str]]:
    for number, line in lines:
        # Spaces mean nothing, and mail and editors change those of an empty square.
        text = "".join(line.partition("'")[0].split()).upper()
        if not text.startswith(("N+", "N-", "$")):
            yield from ((number, statement) for statement in text.split(",") if not _IGNORED.fullmatch(statement))


def _finished(record: Record, playing: bool) -> Opening | LineError:
    if not playing:
        record.fail(LineError(record.line, "the position does not say who is to move with a line of + or -."))
    return record.opening()


def _set_up(record: Record, number: int, statement: str) -> None:
    record.line = record.line or number
    items = re.findall(r"([0-9])([0-9])([A-Z]{2})", statement)
    if _RANK.fullmatch(statement):
        for file, item in zip(range(9, 0, -1), re.findall(r"\*|[-+]..", statement), strict=True):
            record.squares.pop((file, int(statement[1])), None)
            if item != "*":
                record.squares[file, int(statement[1])] = _piece(item[0], item[1:])
    elif _REMOVED.fullmatch(statement):
        record.set_up(cshogi.STARTING_SFEN)
        for file, rank, name in items:
            if record.squares.pop((int(file), int(rank)), "").upper() != _PIECES[name]:
                raise LineError(number, f"the start position has no {name} on {file}{rank} to remove.")
    elif _PLACED.fullmatch(statement):
        for file, rank, name in items:
            if name == "AL":
                _give_the_rest(record, statement[1])
            elif file == "0":
                record.hands[_piece(statement[1], name)] += 1
            else:
                record.squares[int(file), int(rank)] = _piece(statement[1], name)
    else:
        raise LineError(number, f"{statement[:40]!r} is not a line of a CSA position.")


def _piece(sign: str, name: str) -> str:
    return _PIECES[name] if sign == "+" else _PIECES[name].lower()


def _give_the_rest(record: Record, sign: str) -> None:
    used = "".join([*record.squares.values(), *record.hands.elements()]).upper()
    for kind, most in FULL_SET.items():
        record.hands[kind if sign == "+" else kind.lower()] += max(0, most - used.count(kind))


def _move(record: Record, number: int, statement: str, playing: bool) -> None:
    if not (found := _MOVE.fullmatch(statement)):
        raise LineError(number, f"{statement[:40]!r} is not a line of a CSA record.")
    if not playing:
        raise LineError(number, "a move comes before the start position. Add the lines PI and + above it.")
    sign, source, file, rank, name = found.groups()
    if sign != "+-"[record.turn]:
        raise record.bad_move(number, "it is the other side's turn")
    origin = None if source == "00" else (int(source[0]), int(source[1]))
    piece = _PIECES[name]
    # CSA names the piece as it is after the move.
    promotes = origin is not None and piece[0] == "+" and record.squares.get(origin) == record.owned(piece[1])
    record.move(number, piece[promotes:], origin, (int(file), int(rank)), promotes=promotes)
