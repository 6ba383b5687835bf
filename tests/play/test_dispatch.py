from types import SimpleNamespace

from arena.farm.dispatch import Dispatcher, Job
from arena.farm.messages import Answered, Host, Joined, Play, Played
from arena.records import Pair
from arena.runner.notices import Notices


def test_pairs_queued_ahead_are_chosen_by_the_engines_that_the_slot_will_hold_then():
    events = [[Joined(0, Host("here"))], [Answered(0, Played((), 0.07, 0, loaded=("a", "b", "c")))]]
    farm = SimpleNamespace(poll=lambda _: events.pop(0), submit=lambda *_: None)
    dispatcher, pairings, offered = Dispatcher(farm, Notices(quiet=True), lambda _: 1), iter(["bc", "da", "ed"]), []

    def new_job(loaded):
        offered.append("".join(sorted(loaded)))
        return (names := next(pairings, None)) and Job(Play(Pair(*names, 0, 0), None, None, "startpos", None))

    for _ in range(2):
        dispatcher.collect(0)
        dispatcher.fill(new_job)

    assert offered == ["", "abc", "acd", "ade"]
