"""Writes a run's games, one at a time, as records or training data."""

import sqlite3
import sys
from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from arena.errors import InputError, suggest
from arena.exports.csa import csa_record
from arena.exports.game_lines import json_line, usi_line
from arena.exports.heading import GameHeading
from arena.exports.kif import kif_record
from arena.exports.pgn import pgn_record
from arena.exports.training import hcpe_records, psv_records
from arena.files import make_folder, prepare_file
from arena.records import FAULTS, Reason
from arena.store.database import reading
from arena.store.games import StoredGame, StoredPairing, stored_games, stored_pairings

FORMATS = ("jsonl", "usi", "csa", "kif", "pgn", "hcpe", "psv")
_Write = Callable[[bytes], object]
_TRAINING = {"hcpe": hcpe_records, "psv": psv_records}
_Names = Iterable[str] | None


def export(
    folder: Path | str,
    format: str,
    output: Path | str | None = None,
    *,
    players: _Names = (),
    endings: _Names = (),
    times: _Names = (),
    all_games: bool = False,
    annotate: bool = False,
) -> int:
    """Write the games of any of `players`, with any of `endings` and at any of `times`. Return how many there were.

    `output` is a folder for csa and kif; otherwise it is a file, or None for standard output.
    Except from jsonl, which marks them, short games and tuning games are left out unless `all_games`
    or, for short games, unless `times` names their limit.
    `annotate` ends each usi line with a comment that holds the players, the ending and the searches.
    """
    _require("format", [format], FORMATS)
    _require("ending", endings := _names(endings), [reason.value for reason in Reason])
    if annotate and format != "usi":
        raise InputError("--annotate is only for --format usi. Remove it.")
    output = None if output is None else Path(output)
    with reading(Path(folder), verified=True) as db:
        pairings = _chosen(db, _names(players), _names(times), all_games=all_games or format == "jsonl")
        games = stored_games(db, pairings=pairings, reasons=[Reason(ending) for ending in endings])
        if format in ("csa", "kif"):
            return _write_files(games, format, output)
        with _opened(output, binary=format in _TRAINING) as write:
            if format in _TRAINING:
                return _write_training(games, format, write, keep_faults=bool(endings))
            several_times = len({pairing.asked_time for pairing in pairings.values()}) > 1
            count = 0
            for stored in games:
                if format == "pgn":
                    write(pgn_record(stored, several_times=several_times))
                else:
                    write(f"{json_line(stored) if format == 'jsonl' else usi_line(stored, annotate)}\n".encode())
                count += 1
            return count


def _names(given: _Names) -> list[str]:
    return [] if given is None else [given] if isinstance(given, str) else list(given)


def _require(kind: str, given: Iterable[str], known: Collection[str]) -> None:
    for name in given:
        if name not in known:
            raise InputError(f"There is no {kind} {name!r}. {suggest(name, known)}")


def _chosen(
    db: sqlite3.Connection, players: list[str], times: list[str], *, all_games: bool
) -> dict[int, StoredPairing]:
    """Return the pairings to export, and say so if short games or tuning games are left out."""
    pairings = stored_pairings(db)
    _require("player", players, [label for (label,) in db.execute("SELECT DISTINCT label FROM players ORDER BY rank")])
    _require("time", times, dict.fromkeys(pairing.time for pairing in pairings.values()))
    chosen, left_out = {}, set()
    for key, pairing in pairings.items():
        if (players and not {pairing.player, pairing.opponent} & {*players}) or (times and pairing.time not in times):
            continue
        if all_games or not pairing.kind or (pairing.kind == "short" and times):
            chosen[key] = pairing
        else:
            left_out.add("tuning games" if pairing.kind == "tuning" else f"short games at {pairing.time}")
    if left_out:
        _warn(f"left out, since they only steered the run: {', '.join(sorted(left_out))}. --all includes them.")
    return chosen


def _write_files(games: Iterable[StoredGame], format: str, output: Path | None) -> int:
    if output is None or (output.exists() and not output.is_dir()):
        raise InputError(f"--format {format} writes a file for each game. Name a folder for them with -o.")
    make_folder(output)
    taken = {path.name.lower() for path in output.iterdir()}
    count = 0
    for stored in games:
        heading = GameHeading.of(stored)
        suffix, data = (
            ("csa", csa_record(stored.game, heading)) if format == "csa" else kif_record(stored.game, heading)
        )
        plain, longer = f"{stored.id:07}.{suffix}", f"{stored.id:07}-{heading.digest}.{suffix}"
        # A game replaces its own earlier export, and never another run's game of the same number.
        clashes = longer in taken or (plain in taken and heading.digest.encode() not in (output / plain).read_bytes())
        with open(f"{output}/{longer if clashes else plain}", "wb") as file:
            file.write(data)
        count += 1
    return count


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
        _warn(f"games left out as lost by a fault: {faults:,}. --ending can ask for them.")
    if unscored:
        _warn(f"moves left out because the engine gave no score: {unscored:,}.")
    return count


def _warn(text: str) -> None:
    print(f"warning: {text}", file=sys.stderr)
