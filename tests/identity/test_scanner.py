"""When a snapshot counts as written, by a clock that the tests move."""

import shutil
import sys
import time

import pytest

from arena.config.load import load_config
from arena.runner.watch.scanner import Scanner
from tests.identity.conftest import engine

SETTLE_S = 10


class Watched:
    def __init__(self, bench, **keys):
        bench.project.write({"new": engine(snapshots="s/*", **keys)}, {"watch": {"settle": SETTLE_S}})
        self.now = time.time()
        self.scanner = Scanner(load_config(bench.project.config), lambda: self.now)

    def after(self, seconds=0):
        self.now += seconds
        arrived, gone = self.scanner.scan()
        return [*(f"+{player.name[4:]}" for player in arrived), *(f"-{name[4:]}" for name in gone)]

    def settled(self):
        return self.after() + self.after(SETTLE_S + 1)


def test_a_snapshot_arrives_once_it_has_stopped_changing(bench):
    watched = Watched(bench)
    assert watched.after() == []
    bench.put({"s/0/nn.bin": "1"})
    assert watched.after() + watched.after(SETTLE_S - 1) == []
    bench.put({"s/0/nn.bin": "12"})
    assert watched.after(2) + watched.after(SETTLE_S - 1) == []
    assert (watched.after(2), watched.after(100)) == (["+0"], [])


@pytest.mark.parametrize("files", [{"s/0/nn.bin": ""}, {"s/0/nn.bin": "1", "s/0/more.tmp": "1"}])
def test_an_empty_or_unfinished_snapshot_never_does(bench, files):
    bench.put(files)
    assert Watched(bench).after(10_000) == []


@pytest.mark.skipif(sys.platform == "darwin", reason="it does not tell how a file is open")
def test_nor_does_one_that_is_open_for_writing(bench):
    bench.put({"s/0/nn.bin": "1"})
    watched = Watched(bench)
    with open(bench.folder / "s/0/nn.bin", "a"):
        assert watched.settled() == []
    assert watched.after() == ["+0"]


def test_one_that_is_smaller_than_its_elders_waits_longer(bench):
    bench.put({"s/0/nn.bin": "1234"})
    watched = Watched(bench)
    watched.settled()
    bench.put({"s/1/nn.bin": "12"})
    assert (watched.settled(), watched.after(11 * SETTLE_S)) == ([], ["+1"])


def test_every_point_of_a_sweep_comes_and_goes_with_its_snapshot(bench):
    bench.put({"s/0/nn.bin": "1"})
    watched = Watched(bench, options={"A": [1, 2]})
    assert watched.settled() == ["+0/A=1", "+0/A=2"]
    bench.put({"s/0/nn.bin": "22"})
    assert watched.settled() == ["-0/A=1", "-0/A=2", "+0/A=1", "+0/A=2"]


def test_thinning_holds_through_deletions_and_takes_final(bench):
    bench.put({f"s/{step}/nn.bin": "1" for step in range(1, 5)})
    watched = Watched(bench, every=2)
    assert watched.settled() == ["+1", "+3"]
    shutil.rmtree(bench.folder / "s/1")
    bench.put({"s/5/nn.bin": "1", "s/final/nn.bin": "1"})
    assert watched.settled() == ["-1", "+5", "+final"]
    assert watched.scanner.ended == {"new"}


def test_a_final_that_is_older_than_the_rest_ends_nothing(bench):
    bench.put({"s/final/nn.bin": "1"})
    watched = Watched(bench)
    watched.settled()
    watched.after(1)
    bench.put({"s/0/nn.bin": "1"})
    watched.settled()
    assert (watched.scanner.ended, watched.scanner.stale_finals) == (set(), ["new/final"])


def test_a_folder_that_never_settles_is_not_awaited_for_long(bench):
    bench.put({"s/0/nn.bin": "1", "s/events/all.tmp": "1"})
    watched = Watched(bench)
    watched.settled()
    assert watched.scanner.is_coming("new/events")
    watched.after(13 * SETTLE_S)
    assert watched.scanner.is_coming("new/0") and not watched.scanner.is_coming("new/events")
