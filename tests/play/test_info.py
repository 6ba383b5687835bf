import random

import pytest

from arena.records import MATE, NO_SCORE
from arena.usi.info import last_report
from tests.support.slots import play, player


@pytest.mark.parametrize(
    ("info", "expected"),
    [
        (["info depth 9 seldepth 12 score cp -35 nodes 77 pv 7g7f"], (-35, 9, 77)),
        (["info nodes 77 score cp 35 time 3 depth 9"], (35, 9, 77)),
        (["info depth 8 score cp 20", "info depth 9 score mate 11 lowerbound nodes 77"], (20, 8, 77)),
        (["info depth 8 score cp 20", "info depth 9 upperbound score cp -5 pv 7g7f"], (20, 8, 0)),
        (["info depth 9 score cp 35 upperbound nodes 77"], (NO_SCORE, 9, 77)),
        (["info depth 3 score cp 500 pv 7g7f multipv 1", "info score cp -900 pv P*1e 8h2b+ multipv 2"], (500, 3, 0)),
        (["info pv 7g7f rep_draw depth 4 score cp 7 nodes 9"], (7, 4, 9)),
        (["info currmove 7g7f hashfull 12 depth 9 score cp 35"], (35, 9, 0)),
        (["info depth 2 score mate 5"], (MATE - 5, 2, 0)),
        (["info depth 2 score mate +5"], (MATE - 5, 2, 0)),
        (["info depth 2 score mate -4"], (4 - MATE, 2, 0)),
        (["info depth 2 score mate 0"], (-MATE, 2, 0)),
        (["info depth 2 score mate -0"], (-MATE, 2, 0)),
        (["info score mate + string Nyugyoku depth 4"], (MATE, 0, 0)),
        (["info score mate - nodes 5"], (-MATE, 0, 5)),
        (["info depth 5 multipv 1 score cp 9 nodes 3", "info depth 5 multipv 2 score cp -90 nodes 4"], (9, 5, 4)),
        (["info depth 5 score cp 9", "info nodes 800 nps 1", "info string score cp 500 depth 1"], (9, 5, 800)),
        (["info depth 99999999999999999999 score cp 99999999999999999999999 nodes -1"], (MATE - 100_001, 0, 0)),
        ([], (NO_SCORE, 0, 0)),
    ],
)
def test_score_depth_and_nodes_are_read(info, expected):
    text = "\n".join(["", *info, "bestmove 7g7f"]).encode()
    assert last_report(text, text.index(b"bestmove")) == expected


def test_the_order_of_the_fields_does_not_matter():
    rng = random.Random(0)
    for _ in range(500):
        score = rng.choice(["cp -35", "cp 99999999999", "cp 7 lowerbound", "mate 3"])
        fields = ["depth 9", "seldepth 12", f"multipv {rng.choice([1, 2, 10])}", f"score {score}", "nodes 77"]
        fields += ["nps 5", "time 3", "pv 7g7f P*1e"]
        reports = set()
        for order in (fields, rng.sample(fields, len(fields))):
            text = f"\ninfo depth 1 score cp 1\ninfo {' '.join(order)}\nbestmove 7g7f".encode()
            reports.add(last_report(text, text.index(b"bestmove")))
        assert len(reports) == 1, order


def test_they_reach_the_record_of_the_game():
    game, _ = play(player(info=["info depth 9 score cp -35 nodes 77"], scripts={"startpos": ["7g7f"]}))
    assert [search[1:] for search in game.searches()] == [(-35, 9, 77)] * 2
