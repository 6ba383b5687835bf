"""Which engine processes a slot keeps, shares and ends."""

import subprocess
import sys
from contextlib import closing
from dataclasses import replace

import psutil
import pytest

from arena.config.time_control import parse_limit
from arena.config.values import Conditions, SlotSettings
from arena.farm.local import LocalFarm
from arena.farm.messages import Answered, Joined, Notice
from arena.farm.resources import gpu_shares
from arena.farm.slot import Slot
from arena.records import Override
from tests.support.project import wait_until
from tests.support.slots import SHUFFLE, handle, pair_task, play_pairs, player

RESIGNS = {"startpos": ["7g7f", "3c3d"]}
BONUS = ["Bonus type spin default 0 min -999 max 999"]


def first_scores(played):
    """Return the first score of the player and then of its opponent. A mock's score is its Elo."""
    return [next(game.searches()).score - len("startpos") % 7 for game in played.games]


def varied(base, bonus, switchable=("Bonus",)):
    values = {} if bonus is None else {"Bonus": str(bonus)}
    return replace(base, name=f"e/{bonus}", engine="e", varied=values, switchable=switchable)


def test_engines_are_kept_between_games(project):
    play_pairs(player(scripts=RESIGNS), positions=["startpos"] * 3)
    assert [lines.count("usinewgame") for lines in project.dialogues().values()] == [6, 6]


def test_players_that_differ_in_a_switchable_option_share_processes(project):
    base = player(advertises=BONUS, elo_options=["Bonus"], scripts=RESIGNS)
    pairs = [(10, 20), (30, 10), (None, 40), (50, None)]
    replies = handle([pair_task(varied(base, first), varied(base, second)) for first, second in pairs])
    assert [first_scores(reply) for reply in replies] == [[10, 20], [30, 10], [0, 40], [50, 0]]
    assert len(project.dialogues()) == 2


def test_an_option_that_is_not_known_to_switch_gets_a_new_process():
    base = player(advertises=BONUS, elo_options_at_load=["Bonus"], scripts=RESIGNS)
    replies = handle([pair_task(varied(base, 10, ()), varied(base, second, ())) for second in (20, 30)])
    assert [first_scores(reply) for reply in replies] == [[10, 20], [10, 30]]


def test_a_tune_resets_each_engine_once_a_game(project):
    base = player(advertises=BONUS, elo_options=["Bonus"], scripts=RESIGNS)
    overrides = (Override(options=(("Bonus", "?"),)),) * 2
    replies = handle([pair_task(varied(base, n), varied(base, -n), overrides=overrides) for n in (1, 2, 3)])
    assert [first_scores(reply) for reply in replies] == [[1, -1], [2, -2], [3, -3]]
    assert len(project.heard("isready")) == len(project.heard("usinewgame")) == 12


def test_only_short_games_get_a_small_hash(project):
    first, second = player(scripts=RESIGNS), player("other", scripts=RESIGNS)
    handle([pair_task(first, second, overrides=(Override("n1000"), Override())), pair_task(first, second)])
    sizes = [[line.split()[-1] for line in lines if "USI_Hash" in line] for lines in project.dialogues().values()]
    assert sizes == [["16"], ["256"], ["256"]]


@pytest.mark.posix
def test_a_slow_reset_gets_twins_which_are_at_rest_in_a_timed_game(project):
    slow, quick = (
        player(reset_s=0.15, traces_readyok=True, scripts=RESIGNS),
        player("quick", traces_readyok=True, scripts=RESIGNS),
    )
    timed = pair_task(replace(slow, limit=parse_limit("b5000")), quick)
    with closing(Slot(SlotSettings(), 10_000)) as slot:
        for _ in range(2):
            slot.handle(timed)
        assert len(project.dialogues()) == 2
        wait_until(lambda: slot.handle(pair_task(slow, quick)) and len(project.dialogues()) > 2)
        slot.handle(timed)
    lines = [line.partition(" ")[2] for line in (project.folder / "trace").read_text().splitlines()]
    before = lines[: max(index for index, line in enumerate(lines) if line == "go btime 0 wtime 0 byoyomi 5000")]
    assert before.count("isready") == before.count("readyok")


def test_engines_that_grow_are_ended_when_they_outgrow_the_budget(project):
    players = [replace(player(f"p{n}", leak_mb=20, scripts=RESIGNS, think_ms=20), hash_mb=1) for n in range(4)]
    with closing(Slot(SlotSettings(), budget_mb=150)) as slot:
        for other in players[1:] + players[1:2] * 4:
            assert slot.handle(pair_task(players[0], other)).games
            used = sum(psutil.Process(pid).memory_info().rss for pid in project.engines_alive())
            assert used / 2**20 < 150 + 150, "the budget, and what two engines add before a restart"


@pytest.mark.posix
def test_idle_engines_make_room_under_a_limit_of_open_files(project):
    script = """if True:
        import resource
        from tests.support.slots import SHUFFLE, handle, pair_task, player
        resource.setrlimit(resource.RLIMIT_NOFILE, (24, 24))
        players = [player(f"p{n}", scripts=SHUFFLE) for n in range(8)]
        assert all(reply.games for reply in handle([pair_task(players[0], other) for other in players[1:]]))
        resource.setrlimit(resource.RLIMIT_NOFILE, (10, 10))
        handle([pair_task(*players[:2])])
    """
    errors = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True).stderr
    assert "ArenaError: p0 cannot start, since the system allows no more" in errors


@pytest.mark.parametrize(
    ("cards", "gpus", "shares"),
    [("0", 1, ["0"]), ("2,5", 0.5, ["2", "5", "2", "5"]), ("0,1,2,3,4", 2, ["0,1", "2,3"]), ("", 0.4, ["", ""])],
)
def test_the_cards_are_shared_out(monkeypatch, cards, gpus, shares):
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", cards)
    assert gpu_shares(gpus) == shares


def test_each_local_slot_sees_only_its_own_card(project, monkeypatch):
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "3,7")
    task = pair_task(player(scripts=SHUFFLE), player("other", scripts=SHUFFLE), conditions=Conditions(max_plies=2))
    with closing(LocalFarm(SlotSettings(gpus=1))) as farm:
        farm.want(4)
        events = farm.poll(0)
        for event in events:
            if isinstance(event, Joined):
                farm.submit(event.slot, task)
        wait_until(lambda: events.extend(farm.poll(0.1)) or sum(isinstance(e, Answered) for e in events) == 2)
    assert [type(event) for event in events] == [Notice, Joined, Joined, Answered, Answered]
    assert sorted(project.heard("cards")) == ["cards 3", "cards 3", "cards 7", "cards 7"]
