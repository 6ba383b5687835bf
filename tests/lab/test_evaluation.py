import cshogi

from arena.lab.engine.evaluation import Evaluation
from arena.lab.engine.weights import SCALE, material_only


def test_a_moves_gain_equals_scoring_from_scratch(boards, random_weights):
    evaluation = Evaluation(random_weights)
    for board in boards[::7]:
        score, gains, _ = evaluation.refresh(board)
        for move in board.legal_moves:
            if cshogi.move_from_piece_type(move) != cshogi.KING:
                board.push(move)
                after = -evaluation.refresh(board)[0]
                board.pop()
                assert score + gains[move] == after, (board.sfen(), cshogi.move_to_usi(move))


def test_both_colours_are_judged_alike(boards, random_weights):
    evaluation = Evaluation(random_weights)
    for board in boards[::7]:
        assert evaluation.refresh(board)[0] == evaluation.refresh(cshogi.Board(cshogi.rotate_sfen(board.sfen())))[0]


def test_the_start_counts_material_on_the_board_and_in_hand():
    dragon_and_gold_against_two_pawns = cshogi.Board("4k4/p8/9/9/9/9/9/+R8/4K4 w Gp 1")
    assert Evaluation(material_only()).refresh(dragon_and_gold_against_two_pawns)[0] == (180 - 1395 - 540) * SCALE
