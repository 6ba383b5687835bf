"""Timed games beside busy programs. More load on the machine only starves the engines further."""

import os
import subprocess
import sys
from contextlib import closing, contextmanager
from types import SimpleNamespace

import pytest

from arena.config.values import Conditions, SlotSettings
from arena.farm.messages import Overloaded, Played
from arena.farm.slot import Slot
from arena.game.starvation import IGNORE_LOAD, CpuMeter, Tolerance
from arena.records import Reason
from arena.usi.errors import StallError
from arena.usi.process import CpuUsage
from tests.support.slots import SHUFFLE, pair_task, play_pairs, player


@pytest.fixture(autouse=True)
def load_counts(monkeypatch):
    monkeypatch.delenv(IGNORE_LOAD, raising=False)


@contextmanager
def one_core_shared_with(programs):
    if sys.platform != "linux":
        pytest.skip("it pins processes as Linux does")
    cores = os.sched_getaffinity(0)
    os.sched_setaffinity(0, {min(cores)})
    hogs = [subprocess.Popen(["sh", "-c", "while :; do :; done"]) for _ in range(programs)]
    try:
        yield
    finally:
        os.sched_setaffinity(0, cores)
        for hog in hogs:
            hog.kill()
            hog.wait()


@pytest.mark.parametrize("spins", [True, "in a new thread"])
def test_a_pair_in_which_one_engine_was_starved_is_void(spins):
    """A thread that has ended leaves no record of its waits, and so is measured as all threads are on Windows."""
    cpu = player("cpu", "b200", uses_all=True, spins=spins, scripts=SHUFFLE)
    with one_core_shared_with(1):
        (reply,) = play_pairs(cpu, player("gpu", "b5000", scripts=SHUFFLE), max_plies=8, margin_ms=5000)
    assert isinstance(reply, Overloaded)
    assert "cpu was starved" in reply.cause and reply.denied_share > 0.3


def test_a_long_game_is_given_up_early(project, monkeypatch):
    monkeypatch.setattr("arena.game.seat._READING_S", 0.1)
    monkeypatch.setattr("arena.game.seat._HOPELESS_S", 0)
    cpu = player("cpu", "b200", uses_all=True, spins=True, scripts=SHUFFLE)
    with one_core_shared_with(1):
        (reply,) = play_pairs(cpu, player("gpu", "b5000", scripts=SHUFFLE), margin_ms=5000)
    assert isinstance(reply, Overloaded) and len(project.heard("go")) < 8


def test_an_engine_that_is_late_for_want_of_a_core_does_not_lose_on_time(monkeypatch):
    monkeypatch.setenv(IGNORE_LOAD, "1")
    with closing(Slot(SlotSettings(), 1000)) as slot, one_core_shared_with(5):
        slow = player(time="b100", work_ms=100, scripts=SHUFFLE)
        reply = slot.handle(pair_task(slow, player("quick", scripts=SHUFFLE), conditions=Conditions(margin_ms=200)))
    assert isinstance(reply, Overloaded) and "stalled" in reply.cause


def test_load_voids_no_game_that_does_not_depend_on_it():
    with one_core_shared_with(1):
        (reply,) = play_pairs(
            player("nodes", "n1000", work_ms=20, scripts=SHUFFLE),
            player("quick", "b5000", scripts=SHUFFLE),
            max_plies=6,
        )
    assert isinstance(reply, Played)
    assert [game.reason for game in reply.games] == [Reason.MAX_PLIES] * 2


def metered(searched_s, threads, ran_s, waited_s):
    times = {str(thread): (ran_s, waited_s) for thread in range(threads)}
    readings = iter([CpuUsage(0, {}), CpuUsage(threads * ran_s, times)])
    meter = CpuMeter("engine", SimpleNamespace(cpu_usage=readings.__next__), threads)
    meter.read(searched_s)
    return meter


def test_waits_after_an_answer_do_not_count():
    """On a full machine, an engine that has answered waits behind its opponent before it can fall asleep."""
    waits = iter([0, 0, 0.01, 0.4, 0.41])
    runs = iter([0, 0, 0.25, 0.25, 0.5])

    def cpu_usage():
        ran_s = next(runs)
        return CpuUsage(ran_s, {"thread": (ran_s, next(waits))})

    meter = CpuMeter("engine", SimpleNamespace(cpu_usage=cpu_usage), 1)
    for step in (meter.resume, meter.pause, meter.resume):
        step()
    meter.read(0.55)
    assert meter.denied_s == pytest.approx(0.02)
    assert metered(1, 1, 0.99, 1).denied_s == pytest.approx(0.01), "it cannot have lost what it was seen to use"


def test_short_games_bear_a_brief_burst_but_not_a_lasting_one():
    tolerance, void = Tolerance(), []
    for game, waited_s in enumerate([0.15] * 7 + [0] * 3 + [0.15, 0.3]):
        try:
            tolerance.check(metered(1, 1, 1 - waited_s, waited_s), 1)
        except StallError:
            void.append(game)
    assert void == [5, 6, 11]


@pytest.mark.parametrize(
    ("threads", "ran_s", "waited_s", "starved"),
    [(1, 9.7, 0.3, False), (1, 9.2, 0.8, True), (8, 9.7, 0.3, False), (8, 9.2, 0.8, True), (1, 0.2, 0.8, False)],
)
def test_a_twentieth_of_the_time_may_be_denied(threads, ran_s, waited_s, starved):
    meter = metered(10, threads, ran_s, waited_s)
    assert meter.denied_s == pytest.approx(waited_s)
    if starved:
        with pytest.raises(StallError, match="starved of 8%"):
            meter.check(10)
    else:
        meter.check(10)
