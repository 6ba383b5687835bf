"""Fair options, and what is found out about an engine by trying."""

from contextlib import closing
from dataclasses import replace

import pytest

from arena.config.values import Conditions, SlotSettings
from arena.farm.engine_pool import EnginePool
from arena.farm.sample_searches import POSITIONS
from arena.farm.trials import try_limits, try_switches
from arena.game.pair import options_for
from arena.usi.errors import SetupError
from arena.usi.fair_options import PlayerOptions
from arena.usi.known_engines import known_engine
from arena.usi.options import parse_option
from tests.support.slots import player

POSITION = f"sfen {POSITIONS[0]}"


@pytest.fixture
def pool():
    with closing(EnginePool(SlotSettings(), 10_000)) as pool:
        yield pool


def sent(*advertised, engine_id="mock"):
    offered = {option.name: option for line in advertised if (option := parse_option(f"option name {line}"))}
    settings = PlayerOptions(player(), offered, known_engine(engine_id, offered))
    return settings.for_game(last_ply=300, rule="27-point", handicap=False, nodes_as_time=False)


@pytest.mark.parametrize(
    ("name", "lowest", "value"),
    [
        *((name, 0, 0) for name in ("Move_Overhead", "Move Overhead", "MoveOverhead", "move-overhead")),
        *((name, 0, 0) for name in ("ByoyomiMargin", "Byoyomi_Margin", "FischerMargin", "SuddenDeathMargin")),
        *((name, 10, 10) for name in ("MinThinkingTime", "Minimum Thinking Time", "ThinkingTimeMargin")),
        *((name, 1, 300) for name in ("Draw_Ply", "USI_MaxPly", "MaxMovesToDraw")),
        ("NumSearchThreads", 1, 1),
        ("Resign_Threshold", 0, 0),
        ("ResignScore", -32000, -32000),
    ],
)
def test_a_fair_setting_is_sent_whatever_its_spelling(name, lowest, value):
    assert sent(f"{name} type spin default 256 min {lowest} max 5000") == {name: str(value)}


def test_gikou_gets_its_hash_and_no_book_file():
    options = ("BookFile type filename default book.bin", "OwnBook type check default true")
    assert sent(*options, engine_id="Gikou 2 (v2.0.2)") == {"USI_Hash": "256", "OwnBook": "false"}


@pytest.mark.parametrize(
    ("time", "how", "cause"),
    [
        ("n5000", {"on_go": {"nodes": "hang"}}, "no answer within 1 s. Give it byoyomi"),
        ("t9000/i100", {"on_go": {"binc": "crash"}}, "exited with status 3. Give it byoyomi"),
        ("n5000", {"info": ["info nodes 3000000"]}, "searched 3,000,000 nodes"),
        ("d6", {"info": ["info depth 25"]}, "searched to depth 25"),
        ("b20", {"think_ms": 400}, "when it had 20 ms. Give it more time"),
        ("r300", {"uses_all": True}, "ignores YaneuraOu's rtime"),
        ("t5000/i100", {"advertises": ["MinimumThinkingTime type spin default 2000 min 1000 max 9999"]}, "1,000 ms"),
    ],
)
def test_a_limit_that_is_not_kept_is_refused(pool, time, how, cause):
    engine = player(time=time, in_checks=True, scripts={}, **how)
    with pytest.raises(SetupError, match=cause) as refusal:
        try_limits(pool, engine, [engine.limit], POSITION, Conditions(move_timeout_s=1))
    assert refusal.value.stage == "options"


@pytest.mark.parametrize(
    ("time", "how", "searches"),
    [
        ("b3000", {"uses_all": True}, ["go btime 0 wtime 0 byoyomi 100"]),
        ("b3000", {"think_ms": 400}, ["go btime 0 wtime 0 byoyomi 100", "go btime 0 wtime 0 byoyomi 3000"]),
        ("n5000", {"faults": ["crash"]}, ["go nodes 1000", "go nodes 1", "go btime 0 wtime 0 byoyomi 100"]),
    ],
)
def test_a_limit_that_is_kept_or_is_not_to_blame_is_tried_briefly_and_once(project, pool, time, how, searches):
    engine = player(time=time, in_checks=True, scripts={}, **how)
    try_limits(pool, engine, [engine.limit] * 2, POSITION, Conditions())
    assert project.heard("go") == searches


def switches(pool, **how):
    names = ("Live", "Loaded", "Idle")
    engine = player(advertises=[f"{name} type spin default 0 min 0 max 99" for name in names], **how)

    def observe(running):
        return running.search(f"position {POSITION}\ngo nodes 1\n".encode(), 60)[::2]

    wanted = options_for(POSITION, Conditions(), engine.limit)
    return try_switches(pool, replace(engine, varied={"Live": "5"}), wanted, dict.fromkeys(names, ("5", "9")), observe)


def test_how_an_engine_takes_each_option_is_observed(pool):
    found = switches(pool, elo_options=["Live"], elo_options_at_load=["Loaded"])
    assert found == {"Live": "live", "Loaded": "restart", "Idle": "unseen"}
