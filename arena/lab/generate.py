"""Teacher positions from self-play. The file depends on its settings alone, however often the work is interrupted."""

import hashlib
import shutil
from functools import partial
from itertools import chain, islice
from pathlib import Path

import cshogi
import numpy as np
from numpy.typing import NDArray

from arena.errors import InputError
from arena.exports.training import hcpe_records, psv_records
from arena.files import make_folder
from arena.lab.book import openings
from arena.lab.engine.evaluation import Evaluation
from arena.lab.engine.search import Limits, Search
from arena.lab.packed import Format
from arena.lab.progress import Progress
from arena.lab.workers import workers
from arena.records import MATE, NO_SCORE, SEARCH_LAYOUT, Game
from arena.shogi.referee import Referee

_PART_SIZE = 5000
_MAX_PLIES = 320
_WRITERS = {"psv": psv_records, "hcpe": hcpe_records}


def _self_play(opening: str, evaluation: Evaluation, depth: int) -> Game:
    """Play a whole game. Positions in check get no score, which keeps them out of the teacher file."""
    referee = Referee(opening, max_plies=_MAX_PLIES)
    board, searches, ending = referee.board, bytearray(), None
    while ending is None:
        if board.is_nyugyoku():
            ending = referee.play("win")
            continue
        line = Search(board, evaluation, Limits(depth=depth), cshogi.LAW_27).best()
        score = line.centipawns
        if line.mate_plies is not None:
            score = (MATE if line.score > 0 else -MATE) - line.mate_plies
        searches += SEARCH_LAYOUT.pack(0, NO_SCORE if board.is_check() else score, line.depth, line.nodes)
        ending = referee.play(cshogi.move_to_usi(line.moves[0]))
    return Game("teacher", "teacher", opening, " ".join(referee.moves), *ending, bytes(searches))


def _write_part(weights: NDArray[np.int32], depth: int, format_name: str, seed: int, job: tuple[Path, int]) -> int:
    path, size = job
    evaluation = Evaluation(weights)
    games = (_self_play(opening, evaluation, depth) for opening in openings(f"teacher {seed} {path.name}"))
    unfinished = path.with_suffix(".partial")
    unfinished.write_bytes(b"".join(islice(chain.from_iterable(map(_WRITERS[format_name], games)), size)))
    unfinished.replace(path)
    return size


def generate(
    out: Path, form: Format, weights: NDArray[np.int32], *, positions: int, depth: int, seed: int, jobs: int
) -> None:
    """Write exactly `positions` records. Finished parts wait in a hidden folder, from which a second call goes on."""
    if out.exists():
        raise InputError(f"{out} exists, and teacher files are never overwritten. Give another name, or remove it.")
    recipe = hashlib.sha256(weights.tobytes() + repr((form.name, positions, depth, seed)).encode()).hexdigest()
    folder = out.with_name(f".{out.name}.{recipe[:12]}")
    make_folder(folder)
    parts = [(folder / str(start), min(_PART_SIZE, positions - start)) for start in range(0, positions, _PART_SIZE)]
    missing = [(path, size) for path, size in parts if not path.exists()]
    done = positions - sum(size for _, size in missing)
    progress, write = Progress("self-play", positions, done), partial(_write_part, weights, depth, form.name, seed)
    with workers(min(jobs, len(missing))) as map_on_workers:
        for size in map_on_workers(write, missing):
            done += size
            progress.show(done)
    with (folder / "whole").open("wb") as whole:
        for path, _ in parts:
            whole.write(path.read_bytes())
    (folder / "whole").replace(out)
    shutil.rmtree(folder)
