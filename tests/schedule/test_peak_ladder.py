"""The peak search with short games, and the choice of their limits."""

import random
import shutil
from collections import Counter

import pytest

from arena.config.time_control import parse_limit
from arena.config.values import Player
from arena.errors import InputError
from arena.farm.messages import Played
from arena.modes.screen import Screen
from arena.records import Override, Pair, PairResult
from arena.schedule.peak import PeakSearch, Rung
from arena.schedule.peak.ladder import Ladder
from arena.schedule.protocol import Entrant
from tests.support.farm import SimulatedFarm
from tests.support.project import MOCK

RUNGS = [Rung("n3000", 1 / 8), Rung("n200", 1 / 64)]
COSTS = {"": 1, "n3000": 1 / 8, "n200": 1 / 64}
HILL = [0, 60, 120, 180, 100, 20]


def search_of(count=6, rungs=RUNGS, **settings):
    entrants = [Entrant(f"run/{n}", "run") for n in range(count)]
    return PeakSearch(entrants, "base", **{"games": 1000, "book_size": 9000, "rungs": rungs} | settings)


def play(search, long=HILL, short=None, costs=COSTS, slots=2, pairs=None, seed=0):
    """Return the results, in the order in which they end."""
    luck, results, running = random.Random(seed), [], []
    while len(results) != pairs:
        while len(running) < slots and (pair := search.next_pair()):
            running.append(pair)
        if not running:
            break
        pair = running.pop(0)
        limit = pair.overrides[0].limit
        elos = short if limit and short else long
        one, other = (0 if name == "base" else elos[int(name[4:])] for name in pair[:2])
        points = tuple(2 * (luck.random() < 1 / (1 + 10 ** ((other - one) / 400))) for _ in "bw")
        results.append(PairResult(pair, points, cost_s=20 * costs[limit]))
        search.record(results[-1])
    return results


def by_limit(results):
    return Counter(result.pair.overrides[0].limit for result in results if not result.pair.confirmation)


@pytest.mark.parametrize("slots", [2, 256])
def test_short_games_find_the_peak_and_long_ones_check_and_confirm_it(slots):
    search = search_of()
    results, verdict = play(search, slots=slots), search.verdict()
    played = by_limit(results)
    assert (verdict["best"], verdict["phase"], verdict["rests_on_short_games"]) == ("run/3", "done", True)
    assert 30 <= played[""] < played["n200"]
    assert verdict["search_cost"] == pytest.approx(sum(2 * pairs * COSTS[limit] for limit, pairs in played.items()))
    assert verdict["search_cost"] < 500
    assert {rung["limit"]: rung["games"] // 2 for rung in verdict["rungs"]} == played
    confirmation = [result.pair for result in results if result.pair.confirmation]
    assert Counter(pair.overrides[0].limit for pair in confirmation) == {"": 500}
    assert min(pair.opening for pair in confirmation) > max(r.pair.opening for r in results if not r.pair.confirmation)


@pytest.mark.parametrize("short", [[0, 40, 80, 120, 160, 200], [0, 0, 0, 0, 0, 9]], ids=["wrong end", "blind"])
def test_long_games_decide_when_short_ones_mislead(short):
    search = search_of(games=2000)
    play(search, [200, 160, 120, 80, 40, 0], short)
    assert search.verdict()["best"] == "run/0"


def test_the_scale_and_the_drift_are_learned():
    def found(short):
        search = search_of(tolerance=0, games=4000)
        luck, stored = random.Random(1), []
        for number in range(5400):
            rung = Rung("", 1) if number % 2 else RUNGS[0]
            one, other = luck.sample(range(6), 2)
            elos = short if rung.limit else HILL
            points = tuple(2 * (luck.random() < 1 / (1 + 10 ** ((elos[other] - elos[one]) / 400))) for _ in "bw")
            overrides = (Override(rung.limit),) * 2
            stored.append(PairResult(Pair(f"run/{one}", f"run/{other}", number, 0, False, overrides), points))
        search.restore(stored)
        return search.verdict()["rungs"][1]

    shrunk, moved = found([0.65 * elo for elo in HILL]), found([elo + 40 * (-1) ** n for n, elo in enumerate(HILL)])
    assert shrunk["scale"] == pytest.approx(0.65, abs=0.1)
    assert shrunk["drift"]["elo"] < 10 < 20 < moved["drift"]["low"]


def test_a_rung_that_saves_nothing_is_dropped():
    search = search_of()
    played = by_limit(play(search, costs=dict.fromkeys(COSTS, 1)))
    assert [rung["dropped"] for rung in search.verdict()["rungs"]] == [False, True, True]
    assert played["n200"] + played["n3000"] < 400
    assert search.verdict()["best"] == "run/3"


def test_a_rung_is_not_dropped_for_one_whose_cost_is_only_expected():
    ladder = Ladder(RUNGS)
    for _ in range(4):
        ladder.measure(0, 100)
        ladder.measure(2, 10)
    assert ladder.in_use() == [0, 1, 2]
    for _ in range(4):
        ladder.measure(1, 15)
    assert ladder.in_use() == [0, 1]


def test_a_resumed_search_keeps_its_short_games_even_when_the_speed_is_measured_anew():
    stored = play(search_of(), pairs=200)
    search = search_of(rungs=[Rung("n3600", 1 / 8), Rung("n240", 1 / 64)])
    search.restore(stored)
    assert search.verdict()["search_games"] == 400
    stored += play(search, costs=COSTS | {"n3600": 1 / 8, "n240": 1 / 64})
    again, without = search_of(), search_of(rungs=[])
    for resumed in (again, without):
        resumed.restore(stored)
    assert again.finished
    assert again.verdict()["estimates"] == search.verdict()["estimates"]
    assert without.verdict()["search_games"] == 2 * by_limit(stored)[""]


def test_a_search_that_ended_without_short_games_or_costs_is_not_reopened():
    first = search_of(4, rungs=[], tolerance=3)
    stored = [result._replace(cost_s=0) for result in play(first, [0, 40, 50, 20])]
    search = search_of(4)
    search.restore(stored)
    assert (search.finished, search.verdict()["best"]) == (True, first.verdict()["best"])


def test_under_watch_a_newcomer_plays_short_games_first_and_a_decline_is_seen():
    elos, search = [0, 60, 120, 90, 40, 0, -40, -80], search_of(0, hold=True)
    for number in range(8):
        search.add(Entrant(f"run/{number}", "run"))
        first = play(search, elos)[0].pair
        assert (first.overrides[0].limit, search.finished) == ("n200", False)
        assert number > 4 or not search.passed_peaks()
    assert search.passed_peaks() == ["run/2"]


def test_a_large_field_is_estimated_in_a_thread():
    elos = [300 * (n == 17) for n in range(45)]
    search = search_of(45, games=200, background=True)
    play(search, elos)
    assert (search.verdict()["best"], search.finished) == ("run/17", True)


def test_rungs_out_of_order_are_refused():
    with pytest.raises(InputError, match="longest to the shortest"):
        search_of(rungs=RUNGS[::-1])


def screen(limit, shortest_ms=0, **speeds):
    """Each keyword is a player, whose program is its first letter."""
    players = {name: Player(name, (), parse_limit(limit), program=name[0], nps=nps) for name, nps in speeds.items()}
    return Screen(players, ["base"], lambda player, limit: limit.byoyomi_ms >= shortest_ms)


def limits(rungs, *names):
    return [[rung.limit_of(Entrant(name, program=name[0])) for name in names] for rung in rungs]


@pytest.mark.parametrize(
    ("asked", "nps", "expected"),
    [
        ("n50000", 1e6, ["n3100", "n200"]),
        ("n4000", 1e6, ["n250"]),
        ("n500", 1e6, []),
        ("b3000", 1e6, ["n190000", "n12000"]),
        ("t600000/i2000", 1e5, ["n75000", "n4700"]),
        ("b3000/n16000", 1e6, ["n1000", "n100"]),
        ("B1000", 5e6, ["n38000", "n2300"]),
        ("b3000", 0, ["b188"]),
        ("b100", 0, []),
        ("d12", 1e6, ["d8", "d4"]),
        ("d2", 1e6, []),
    ],
)
def test_rungs_follow_from_the_limit(asked, nps, expected):
    assert [rung.limit for rung in screen(asked, a1=nps, a2=nps).automatic()] == expected


def test_under_a_clock_each_program_gets_nodes_by_its_speed():
    speeds = {"a1": 0.9e6, "a2": 1.1e6, "slow": 1e4, "base": 0}
    assert limits(screen("b1600", **speeds).automatic(), "a1", "a2", "a-later", "slow", "base") == [
        ["n100000", "n100000", "n100000", "n1000", "b100"],
        ["n6200", "n6200", "n6200", "n100", "b50"],
    ]
    del speeds["base"]
    assert limits(screen("b1600", **speeds).listed(["n500", "b200"]), "a1", "slow") == [["b200"] * 2, ["n500", "n5"]]
    assert limits(screen("n16000", **speeds).automatic()[:1], "a1", "slow") == [["n1000", "n1000"]]


def test_a_short_clock_that_an_engine_cannot_keep_is_left_out():
    rungs = screen("b30000", shortest_ms=1000, a1=0, a2=0).automatic()
    assert [rung.limit for rung in rungs] == ["b1875"]


@pytest.mark.parametrize(("nps", "token", "cause"), [(1e6, "n9000000", "not much shorter"), (0, "n99", "go nodes")])
def test_a_written_rung_that_cannot_serve_is_refused(nps, token, cause):
    with pytest.raises(ValueError, match=cause):
        screen("b1000", a1=nps).listed([token])


class PricedFarm(SimulatedFarm):
    """A pair takes time by its nodes."""

    def _answer(self, host, task):
        reply = super()._answer(host, task)
        return reply._replace(seconds=task.player.limit.nodes / 1000) if isinstance(reply, Played) else reply


def test_a_run_screens_by_default_says_so_and_keeps_short_games_out_of_its_lines(project):
    engine = {"command": shutil.which("sh") or str(MOCK)}
    new = engine | {"snapshots": project.snapshots({"0": 10, "1": 150, "2": 400, "3": 100})}
    project.write({"base": engine, "new": new}, mode="peak", time="n50000", games=100)
    results = project.play(farm=PricedFarm())
    full, middle, short = results.verdict["rungs"]
    assert (results.best, middle["limit"], short["limit"]) == ("new/2", "n3100", "n200")
    assert results.pairings.games.sum() == full["games"] + 100
    assert results.verdict["search_cost"] < 100 < short["games"]
    assert "n200" in results.answer
    assert "The search at each limit" in results.render("text")

    again = PricedFarm()
    assert (project.play(farm=again).verdict, again.pairs) == (results.verdict, 0)
