"""Writes a run's games, one at a time, as records or training data."""

import sqlite3
import sys
from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import contextmanager
from datetime import datetime
from pathlib import Path
from typing import Any

from arena.errors import InputError, suggest
from arena.exports.csa import write_csa
from arena.exports.game_lines import json_line, usi_line
from arena.exports.kif import write_kif
from arena.exports.training import hcpe_records, psv_records
from arena.files import make_folder, prepare_file
from arena.records import FAULTS, Reason
from arena.store.database import reading
from arena.store.games import StoredGame, stored_games

FORMATS = ("jsonl", "usi", "csa", "kif", "hcpe", "psv")
_Write = Callable[[bytes], object]
_TRAINING = {"hcpe": hcpe_records, "psv": psv_records}
_KIF_HEADER = "#KIF version=2.0 encoding={}\n"


def export(
    folder: Path | str,
    format: str,
    output: Path | str | None = None,
    *,
    players: Iterable[str] | None = (),
    endings: Iterable[str] | None = (),
    annotate: bool = False,
) -> int:
    """Write the games of any of `players` that have any of `endings`, and return how many were written.

    `output` is a folder for csa and kif; otherwise it is a file, or None for standard output.
    `annotate` ends each usi line with a comment that holds the players, the ending and the searches.
    """
    players, endings = _names(players), _names(endings)
    _require("format", [format], FORMATS)
    _require("ending", endings, [reason.value for reason in Reason])
    if annotate and format != "usi":
        raise InputError("--annotate is only for --format usi. Remove it.")
    reasons = [Reason(ending) for ending in endings]
    output = None if output is None else Path(output)
    with reading(Path(folder), verified=True) as db:
        _require("player", players, _labels(db))
        games = stored_games(db, players=players, reasons=reasons)
        if format in ("csa", "kif"):
            return _write_files(games, format, output)
        with _opened(output, binary=format in _TRAINING) as write:
            if format in _TRAINING:
                return _write_training(games, format, write, keep_faults=bool(reasons))
            count = 0
            for stored in games:
                line = json_line(stored) if format == "jsonl" else usi_line(stored, annotate)
                write(f"{line}\n".encode())
                count += 1
            return count


def kif_text(stored: StoredGame) -> str:
    """Return a game as KIF, to be saved as UTF-8 under a name that ends in .kifu."""
    return _KIF_HEADER.format("UTF-8") + write_kif(stored.game, **_heading(stored))


def _names(given: Iterable[str] | None) -> list[str]:
    return [] if given is None else [given] if isinstance(given, str) else list(given)


def _require(kind: str, given: Iterable[str], known: Collection[str]) -> None:
    for name in given:
        if name not in known:
            raise InputError(f"There is no {kind} {name!r}. {suggest(name, known)}")


def _labels(db: sqlite3.Connection) -> list[str]:
    return [label for (label,) in db.execute("SELECT DISTINCT label FROM players ORDER BY rank")]


def _heading(stored: StoredGame) -> dict[str, Any]:
    return {"event": f"arena {stored.time} game {stored.id}", "ended": datetime.fromtimestamp(stored.ended)}


def _write_files(games: Iterable[StoredGame], format: str, output: Path | None) -> int:
    if output is None or (output.exists() and not output.is_dir()):
        raise InputError(f"--format {format} writes a file for each game. Name a folder for them with -o.")
    make_folder(output)
    count = 0
    for stored in games:
        if format == "csa":
            suffix, data = "csa", write_csa(stored.game, **_heading(stored)).encode()
        else:
            suffix, data = _kif_file(write_kif(stored.game, **_heading(stored)))
        (output / f"{stored.id:07}.{suffix}").write_bytes(data)
        count += 1
    return count


def _kif_file(record: str) -> tuple[str, bytes]:
    """Return the suffix and contents: Shift_JIS .kif, which every program reads, unless a name needs UTF-8 .kifu."""
    data = (_KIF_HEADER.format("Shift_JIS") + record).encode("cp932", "replace")
    if data.decode("cp932").endswith(record):
        return "kif", data
    return "kifu", (_KIF_HEADER.format("UTF-8") + record).encode()


@contextmanager
def _opened(output: Path | None, *, binary: bool) -> Iterator[_Write]:
    if output:
        prepare_file(output)
        with output.open("wb") as stream:
            yield stream.write
        return
    raw = getattr(sys.stdout, "buffer", None)  # a notebook's output takes only text
    if binary and (sys.stdout.isatty() or not raw):
        raise InputError("Training records are binary. Name a file with -o, or redirect the output.")
    sys.stdout.flush()
    yield raw.write if raw else lambda line: sys.stdout.write(line.decode())
    sys.stdout.flush()


def _write_training(games: Iterable[StoredGame], format: str, write: _Write, *, keep_faults: bool) -> int:
    count = faults = unscored = 0
    for stored in games:
        # The result of such a game says nothing about its positions.
        if stored.game.reason in FAULTS and not keep_faults:
            faults += 1
            continue
        records = list(_TRAINING[format](stored.game))
        write(b"".join(records))
        count += bool(records)
        unscored += stored.game.plies - len(records)
    if faults:
        print(f"warning: games left out as lost by a fault: {faults:,}. --ending can ask for them.", file=sys.stderr)
    if unscored:
        print(f"warning: moves left out because the engine gave no score: {unscored:,}.", file=sys.stderr)
    return count
