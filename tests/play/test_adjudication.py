import pytest

from arena.config.values import Adjudication
from arena.records import Reason, Side
from tests.support.slots import SHUFFLE, play, player


@pytest.mark.parametrize(
    ("how", "settings", "winner", "plies"),
    [
        ({"black_score": -900}, {"resign_score": 800}, Side.WHITE, 6),
        ({"black_score": 5}, {"draw_score": 10, "draw_moves": 2, "draw_after": 8}, None, 8),
    ],
)
def test_adjudication_ends_a_game_when_both_engines_agree(how, settings, winner, plies):
    game, _ = play(player(scripts=SHUFFLE, **how), adjudication=Adjudication(audit=0, **settings), max_plies=12)
    assert (game.reason, game.winner, game.plies) == (Reason.ADJUDICATION, winner, plies)


def test_an_agreed_mate_is_called_at_once():
    winning, losing = (player(f"m{n}", scripts=SHUFFLE, info=[f"info score mate {n}"]) for n in (5, -4))
    first, second = play(winning, losing, adjudication=Adjudication(mate=True, audit=0))
    assert (first.winner, second.winner, first.plies) == (Side.BLACK, Side.WHITE, 2)


def test_two_optimists_are_not_adjudicated():
    game, _ = play(
        player(scripts=SHUFFLE, score=5000), adjudication=Adjudication(resign_score=800, audit=0), max_plies=12
    )
    assert game.reason == Reason.MAX_PLIES


def test_an_audited_game_is_played_out_and_keeps_the_call():
    game, _ = play(player(scripts=SHUFFLE, black_score=900), adjudication=Adjudication(800, audit=1), max_plies=12)
    assert (game.reason, game.audit.winner) == (Reason.MAX_PLIES, Side.BLACK)
    assert game.audit.later_ms == pytest.approx(sum(search.ms for search in list(game.searches())[6:]), rel=1e-4)
