"""The dispatcher, on a farm and a clock that the tests move by hand."""

import itertools
from collections import defaultdict, deque

import pytest

from arena.config.time_control import parse_limit
from arena.config.values import Conditions, Player
from arena.errors import ArenaError
from arena.farm.dispatch import Dispatcher, Job
from arena.farm.messages import Answered, Host, Joined, Overloaded, Play, Played
from arena.records import Pair


def job(time="b1000", names="ab", **fields):
    players = [Player(name, (), parse_limit(time)) for name in names]
    return Job(Play(Pair(*names, 0, 0), *players, "startpos", Conditions()), **fields)


class Bench:
    """A farm, a clock and the notices in one. Each host serves as many games at once as it has free cores."""

    def __init__(self, **slots):
        self.now, self.free_cores = 0, dict(slots)
        self.host_of = [name for name, count in slots.items() for _ in range(count)]
        self.events = [Joined(number, Host(name)) for number, name in enumerate(self.host_of)]
        self.queues, self.warnings, self.replays, self.dismissed = defaultdict(deque), [], [], []
        self.dismiss = self.dismissed.append
        self.dispatcher = Dispatcher(self, self, lambda _: 1, lambda: self.now)
        self.dispatcher.collect(0)

    def submit(self, slot, task):
        self.queues[slot].append(task)

    def poll(self, _):
        events, self.events = self.events, []
        return events

    def warn(self, text, host=""):
        self.warnings.append(text)

    def replay(self, cause, host=""):
        self.replays.append(host)

    def answer(self, slot, reply):
        self.queues[slot].popleft()
        self.events.append(Answered(slot, reply))
        return self.dispatcher.collect(0)

    def play_round(self, new_job=lambda _: job()):
        """Let every slot play one pair of 10 s, and return the outcomes."""
        self.dispatcher.fill(new_job)
        self.now += 10
        busy = [slot for slot, queue in self.queues.items() if queue]
        outcomes = []
        for slot in busy:
            host = self.host_of[slot]
            wanted, free = sum(self.host_of[other] == host for other in busy), self.free_cores[host]
            played = Played((), 10, 0, (), spare_slots=free - wanted)
            outcomes += self.answer(slot, played if wanted <= free else Overloaded("starved", 1 - free / wanted))
        return outcomes


def test_pairs_queued_ahead_are_chosen_by_the_engines_that_the_slot_will_hold_then():
    bench, pairings, offered = Bench(here=1), iter(["bc", "da", "ed"]), []

    def new_job(loaded):
        offered.append("".join(sorted(loaded)))
        return (names := next(pairings, None)) and job(names=names)

    bench.dispatcher.fill(new_job)
    bench.answer(0, Played((), 0.07, 0, loaded=("a", "b", "c")))
    bench.dispatcher.fill(new_job)
    assert offered == ["", "abc", "acd", "ade"]


def test_short_pairs_do_not_cause_long_ones_to_be_queued():
    bench = Bench(here=1)
    for time, seconds in (("b1000", 200), ("n100", 0.01)):
        bench.dispatcher.fill(lambda _, time=time: job(time))
        bench.answer(0, Played((), seconds, 0, ()))
    times = itertools.chain(["n100"] * 3, itertools.repeat("b1000"))
    bench.dispatcher.fill(lambda _: job(next(times)))
    assert [task.player.limit.token for task in bench.queues[0]] == ["n100"] * 3 + ["b1000"]


def test_a_busy_host_sheds_slots_and_takes_them_back_while_the_others_play_on():
    bench = Bench(busy=16, idle=2)
    bench.free_cores["busy"] = 5
    made = []

    def new_job(_):
        made.append(job())
        return made[-1]

    outcomes = [outcome for _ in range(20) for outcome in bench.play_round(new_job)]
    assert bench.dispatcher.playing_slots == 5 + 2
    assert bench.replays == ["busy"] * 16, "one round shows how many slots to shed"
    bench.free_cores["busy"] = 16
    outcomes += bench.play_round(new_job)
    assert bench.dispatcher.playing_slots == 18
    assert sorted(id(outcome.job) for outcome in outcomes) == sorted(map(id, made)), "each is answered once"
    assert all(isinstance(outcome.reply, Played) for outcome in outcomes)


def test_a_slot_is_tried_again_even_when_no_core_is_ever_idle():
    bench = Bench(here=2)
    bench.free_cores["here"] = 1
    for _ in range(100):
        bench.play_round()
    assert len(bench.replays) == 2 + 2


def test_the_run_stops_only_when_no_host_can_serve_one_slot():
    bench = Bench(one=2, other=1)
    bench.free_cores["one"] = 0.5
    assert {outcome.host_name for _ in range(50) for outcome in bench.play_round()} == {"other"}
    bench.free_cores["other"] = 0.5
    for _ in range(25):  # a host that has played is given some minutes
        bench.play_round()
    with pytest.raises(ArenaError, match="even for one game at a time"):
        for _ in range(10):
            bench.play_round()


def test_an_excluded_host_hands_over_its_jobs():
    bench, first, second = Bench(bad=1, good=1), job(), job()
    bench.dispatcher.waiting += [first, second]
    bench.dispatcher.fill(lambda _: None)
    bench.dispatcher.exclude("bad")
    outcomes = [outcome for _ in range(2) for outcome in bench.play_round(lambda _: None)]
    assert [(outcome.job, outcome.host_name) for outcome in outcomes] == [(second, "good"), (first, "good")]
    assert (bench.dispatcher.hosts, bench.dismissed) == (["good"], ["bad"])


def test_a_job_avoids_a_host_unless_there_is_no_other():
    bench = Bench(one=1, other=1)
    jobs = [job(avoid={"one"}), job(avoid={"one"}), job(), job(avoid={"one", "other"})]
    bench.dispatcher.waiting += jobs
    hosts = {outcome.job: outcome.host_name for _ in range(2) for outcome in bench.play_round(lambda _: None)}
    assert [hosts[each] for each in jobs] == ["other", "other", "one", "one"]
