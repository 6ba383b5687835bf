"""The rules, judged on what real engine processes answer. The cases in rules.jsonl are model-constructed."""

import json
import random
from pathlib import Path

import pytest
import shogi

from arena.records import Reason, Side
from arena.shogi.referee import Referee
from tests.support.slots import play, player

CASES = [json.loads(line) for line in Path(__file__).with_name("rules.jsonl").read_text("utf-8").splitlines()]
ENTERED = "sfen +R+B1G1G3/3SKS3/3+P+P+P+P2/9/9/9/9/4k4/9 b {} 1"  # 18 points in the camp
WHITE_ENTERED = "sfen 9/4K4/9/9/9/9/2+p+p+p+p3/3sks3/3g1g1+b+r w {} 1"


def scripted(position, moves, **conditions):
    return play(player(scripts={position: moves}), position=position, **conditions)


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["id"])
def test_case(case):
    unfinished = case["reason"] == "unfinished"
    for game in scripted(case["position"], case["moves"], max_plies=len(case["moves"])):
        assert game.reason == ("max-plies" if unfinished else case["reason"])
        assert game.winner == (case["winner"] and Side[case["winner"].upper()])
        assert game.moves.split() == case["moves"][: case["plies"]]


@pytest.mark.parametrize(
    ("rule", "position", "winner", "reason"),
    [
        ("24-point", ENTERED.format("R8Pb2g2s4n4l6p"), Side.BLACK, Reason.DECLARATION),
        ("24-point", ENTERED.format("R7Pb2g2s4n4l7p"), None, Reason.DECLARATION),
        ("24-point", ENTERED.format("RPb2g2s4n4l13p"), None, Reason.DECLARATION),
        ("24-point", ENTERED.format("Rb2g2s4n4l14p"), Side.WHITE, Reason.FALSE_DECLARATION),
        ("none", ENTERED.format("R8Pb2g2s4n4l6p"), Side.WHITE, Reason.FALSE_DECLARATION),
        ("try", ENTERED.format("R8Pb2g2s4n4l6p"), Side.WHITE, Reason.FALSE_DECLARATION),
        ("27-point", "sfen 4K4/9/9/9/k8/9/1PPPPPPPP/1B5R1/1NSG1GSNL b L2P 1", Side.WHITE, Reason.FALSE_DECLARATION),
        # Without a rook and a bishop: a two-piece handicap, whose 10 points count for White alone.
        ("27-point", WHITE_ENTERED.format("2G2S4N4L14P"), Side.WHITE, Reason.DECLARATION),
        ("27-point", ENTERED.format("2g2s4n4l14p"), Side.WHITE, Reason.FALSE_DECLARATION),
        ("27-point", WHITE_ENTERED.format("-"), Side.BLACK, Reason.FALSE_DECLARATION),
    ],
)
def test_a_declaration_is_judged_by_the_chosen_rule(rule, position, winner, reason):
    game, _ = scripted(position, ["win"], declaration=rule)
    assert (game.winner, game.reason) == (winner, reason)


@pytest.mark.parametrize(("rule", "reason"), [("try", Reason.TRY), ("27-point", Reason.RESIGN)])
def test_reaching_the_other_kings_square_wins_only_under_the_try_rule(rule, reason):
    game, _ = scripted("sfen 9/4K4/9/9/9/9/9/3k5/9 w - 1", ["6h6i", "5b5a"], declaration=rule)
    assert (game.winner, game.reason, game.plies) == (Side.BLACK, reason, 2)


def test_repetitions_in_the_opening_count():
    cycle = ["2h3h", "8b7b", "3h2h", "7b8b"]
    game, _ = play(player(scripts={"startpos": cycle * 4}), position=f"startpos moves {' '.join(cycle * 2)}")
    assert (game.reason, game.plies) == (Reason.REPETITION, 4)


@pytest.mark.parametrize("seed", range(3))
def test_the_referee_agrees_with_python_shogi_on_random_tokens(seed):
    rng = random.Random(seed)
    squares = [f"{file}{rank}" for file in range(1, 10) for rank in "abcdefghi"]
    board, history = shogi.Board(), "startpos moves"
    for _ in range(80):
        legal = sorted(move.usi() for move in board.legal_moves)
        if not legal:
            break
        near = [rng.choice(legal)[:2] + rng.choice(squares), rng.choice(legal) + "+", rng.choice(legal)[:4]]
        for token in [*near, f"{rng.choice('PLNSGBRK')}*{rng.choice(squares)}"]:
            referee = Referee(history)
            referee.play(token)
            assert bool(referee.moves) == (token in legal), (history, token)
        move = rng.choice(legal)
        board.push_usi(move)
        history += f" {move}"
