"""A list as an option's value makes a player for each value."""

import pytest

from arena.config.load import load_config
from arena.config.sweeps import Place, places
from arena.errors import InputError
from tests.support.project import mock


def players_of(project, **engines):
    project.write({name: mock() | table for name, table in engines.items()})
    return {player.name: player for player in load_config(project.config).players()}


def test_lists_combine_with_each_other_and_with_thinned_snapshots(project):
    snapshots = project.snapshots(dict.fromkeys("012", 0))
    options = {"FV_SCALE": [24, 16], "Style": ["Calm", "Wild"], "Depth": 3}
    players = players_of(project, new={"snapshots": snapshots, "every": 2, "options": options})
    assert list(players) == [
        f"new/{step}/FV_SCALE={scale}/Style={style}"
        for step in (0, 2)
        for scale in (24, 16)
        for style in ("Calm", "Wild")
    ]
    last = players["new/2/FV_SCALE=16/Style=Wild"]
    assert (last.varied, last.options) == ({"FV_SCALE": "16"}, {"Depth": "3", "Style": "Wild"})
    assert places(list(players.values()))[last.name] == Place("new/Style=Wild", (16,), 1)


def test_threads_and_paths_are_part_of_the_process(project):
    players = players_of(project, new={"options": {"Threads": [1, 2], "EvalDir": ["a", "b"]}})
    last = players["new/Threads=2/EvalDir=b"]
    assert (last.threads, last.varied, last.options["EvalDir"]) == (2, {}, str(project.folder / "b"))


def test_the_same_engine_at_its_present_value_lies_on_the_curve(project):
    players = players_of(project, base={}, other={"options": {"Depth": 3}}, new={"options": {"FV_SCALE": [20, 24]}})
    found = places(list(players.values()), lambda player, option: {"FV_SCALE": "16"}[option])
    assert {name: place[:2] for name, place in found.items()} == {
        "base": ("new", (16,)),
        "new/FV_SCALE=20": ("new", (20,)),
        "new/FV_SCALE=24": ("new", (24,)),
    }


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"A": [16, 20, "16"]}, r"line \d+: engines.new.options.A: 16 is listed twice"),
        ({"A": list(range(40)), "B": list(range(40))}, "options.B: this makes over 1,000 combinations"),
    ],
)
def test_a_bad_list_is_refused(project, options, message):
    with pytest.raises(InputError, match=message):
        players_of(project, new={"options": options})
