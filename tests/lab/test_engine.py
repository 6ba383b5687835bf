"""The bundled engine, as a process."""

import math
import re
import subprocess
import sys
from itertools import islice

import cshogi
import numpy as np
import pytest

from arena.lab.book import openings
from arena.lab.engine.protocol import parse_limits
from arena.lab.engine.weights import BASELINE

COMMAND = [sys.executable, "-m", "arena.lab.engine"]
SNAPSHOTS = sorted(BASELINE.with_name("snapshots").iterdir())
MIDDLE_GAME = "sfen ln1g3nl/1r3kgs1/p2p1p1pp/2ps2p2/1p2p2P1/2P1P1P2/PPSP1P2P/2G2S1R1/LN1KG2NL b Bb 31"
ENTERED = "sfen RRBB1GGSS/4K3P/P8/9/9/9/9/9/k8 b 2P 1"


class Engine:
    def __init__(self, process):
        self.process = process

    def ask(self, *commands, until="bestmove"):
        print(*commands, sep="\n", file=self.process.stdin, flush=True)
        lines = []
        while not (lines and lines[-1].startswith(until)):
            lines.append(self.process.stdout.readline().strip())
            assert lines[-1], lines
        return [re.sub(r" time \d+", "", line) for line in lines]

    def set(self, name, value):
        self.ask(f"setoption name {name} value {value}", "isready", until="readyok")


@pytest.fixture(scope="module")
def process():
    with subprocess.Popen(COMMAND, stdin=subprocess.PIPE, stdout=subprocess.PIPE, encoding="utf-8") as started:
        yield started


@pytest.fixture
def engine(process):
    engine = Engine(process)
    engine.set("EnteringKingRule", "CSARule27")
    engine.set("EvalDir", BASELINE)
    return engine


def test_a_node_limit_gives_the_same_search_whatever_came_before(engine):
    first = engine.ask(f"position {MIDDLE_GAME}", "go nodes 3000")
    engine.ask("position startpos moves 7g7f", "go depth 3")
    assert engine.ask(f"position {MIDDLE_GAME}", "go nodes 3000") == first
    assert re.fullmatch(r"info depth \d+ score cp -?\d+ nodes 3000 pv \S+.*", first[-2])


def test_each_depth_is_reported_up_to_the_limit(engine):
    lines = engine.ask(f"position {MIDDLE_GAME}", "go depth 3")
    assert [line.split()[2] for line in lines[:-1]] == ["1", "2", "3"]


def test_every_bundled_snapshot_scores_differently(engine):
    scores = set()
    for folder in [BASELINE, *SNAPSHOTS]:
        engine.set("EvalDir", folder)
        scores.add(engine.ask(f"position {MIDDLE_GAME}", "go depth 1")[0])
    assert len(scores) == 5


def test_it_mates_and_resigns(engine):
    position = "position sfen 4k4/9/4P4/9/9/9/9/9/4K4 b G 1"
    info, best = engine.ask(position, "go depth 5")
    assert "score mate 1 " in info
    assert best == "bestmove G*5b"
    assert engine.ask(f"{position} moves G*5b", "go depth 5") == ["bestmove resign"]


def test_it_declares_only_when_the_rule_allows(engine):
    assert engine.ask(f"position {ENTERED}", "go depth 1") == ["bestmove win"]
    assert engine.ask(f"position {ENTERED.replace('2P', 'P')}", "go depth 1")[-1] != "bestmove win"
    engine.set("EnteringKingRule", "NoEnteringKing")
    assert engine.ask(f"position {ENTERED}", "go depth 1")[-1] != "bestmove win"
    engine.set("EnteringKingRule", "TryRule")
    assert engine.ask(f"position {ENTERED}", "go depth 1")[-1] == "bestmove 5b5a"


@pytest.mark.parametrize("limit", ["nodes 1", "depth 1", "depth 3"])
def test_far_behind_it_takes_a_repetition_but_never_by_perpetual_check(engine, limit):
    behind = "position sfen 8k/9/9/9/9/7R1/9/PPPPP4/K8 b 4p2b 1 moves "
    assert engine.ask(behind + "2f1f 1a2a 1f2f 2a1a", f"go {limit}")[-1] != "bestmove 2f1f"
    if limit != "nodes 1":
        assert engine.ask(behind + "2f3f 1a1b 3f2f 1b1a", f"go {limit}")[-1] == "bestmove 2f3f"


def test_an_endless_search_answers_isready_and_ends_on_stop(engine):
    assert not any(
        "bestmove" in line for line in engine.ask("position startpos", "go infinite", "isready", until="ready")
    )
    assert cshogi.Board().move_from_usi(engine.ask("stop")[-1].split()[1]) in cshogi.Board().legal_moves


@pytest.mark.parametrize("position", ["garbage", "startpos moves 7g7f 7g7f", "sfen 9/9/9/9/9/9/9/9/4K4 b - 1", "先手"])
def test_a_bad_position_is_named_and_not_searched(engine, position):
    error, best = engine.ask(f"position {position}", "go depth 1")
    assert "Error!" in error
    assert best == "bestmove resign"


@pytest.mark.parametrize(
    ("go", "turn", "ms"),
    [
        ("btime 0 wtime 0 byoyomi 10", 0, 9),
        ("btime 40000 wtime 4000 byoyomi 1000", 1, 1099),
        ("btime 40000 wtime 4000 binc 500 winc 0", 0, 1499),
        ("btime 40000 wtime 100 binc 500 winc 500", 1, 49),
        ("btime 0 wtime 0 byoyomi 0 depth 3", 0, math.inf),
    ],
)
def test_the_deadline_keeps_within_the_movers_clock(go, turn, ms):
    assert parse_limits(go.split(), turn, now=0).deadline * 1000 == pytest.approx(ms)


@pytest.mark.parametrize("last", ["", "quit\n"])
def test_it_exits_in_the_middle_of_a_search(last):
    done = subprocess.run(COMMAND, input=f"go depth 30\n{last}", capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, "")


@pytest.mark.parametrize("fault", ["missing", "empty", "short", "shape"])
def test_a_failed_load_is_fatal(tmp_path, fault):
    file = tmp_path / "weights.npy"
    if fault == "shape":
        np.save(file, np.zeros(3))
    elif fault != "missing":
        file.write_bytes((BASELINE / file.name).read_bytes()[: 1000 * (fault == "short")])
    commands = f"setoption name EvalDir value {tmp_path}\nisready\n"
    done = subprocess.run(COMMAND, input=commands, capture_output=True, encoding="utf-8")
    assert done.stdout.startswith(f"info string Error! : failed to read {file}")
    assert (done.returncode, "readyok" in done.stdout, done.stderr) == (1, False, "")


def test_the_bundled_book_is_the_scripts_and_has_no_position_twice():
    lines = BASELINE.with_name("openings.sfen").read_text(encoding="utf-8").splitlines()
    assert lines[:30] == list(islice(openings(0), 30))
    board, reached = cshogi.Board(), set()
    for line in lines:
        board.set_position(line)
        assert board.move_number == 17
        reached.add(board.zobrist_hash())
    assert len(reached) == 8000
