import json
import random
from collections import Counter, defaultdict

import pytest

from arena.errors import InputError
from arena.records import Pair, PairResult
from arena.schedule.fixed import Gauntlet
from arena.schedule.peak.search import MAX_SNAPSHOTS, PeakSearch
from arena.schedule.protocol import Entrant
from arena.stats.curve import passed_peak
from arena.stats.tally import Tally

HILL = {"base": 0, "run/0": 0, "run/1": 60, "run/2": 180, "run/3": 80, "run/4": -20}
CLOSE = {"base": 0, "run/0": 20, "run/1": 35, "run/2": 40, "run/3": 30}


def entrants(elos):
    return [Entrant(name, name.rpartition("/")[0]) for name in elos]


def search_of(elos, **settings):
    return PeakSearch(entrants(elos), "base", **{"games": 400, "book_size": 5000} | settings)


class World:
    """Plays pairs between players of known strength. A pair's result depends on the pair alone."""

    def __init__(self, elos, *, draws=0.05, deterministic=False, seed=0):
        self.elos, self.draws, self.deterministic, self.seed = elos, draws, deterministic, seed
        self.stored, self.seen = [], set()

    def play(self, pair):
        game = pair.player, pair.opponent, pair.opening
        luck = random.Random(repr((self.seed, game if self.deterministic else pair)))
        chance = 1 / (1 + 10 ** ((self.elos[pair.opponent] - self.elos[pair.player]) / 400))
        points = tuple(1 if luck.random() < self.draws else 2 * (luck.random() < chance) for _ in "bw")
        fresh = not self.deterministic or game not in self.seen
        self.seen.add(game)
        self.stored.append(PairResult(pair, points, (fresh, fresh)))
        return self.stored[-1]

    def run(self, search, slots=2, until=lambda stored: False):
        """Finish pairs in random order until the search has no more, or is killed."""
        running, order = [], random.Random(self.seed)
        while not search.finished and not until(self.stored):
            while len(running) < slots and (pair := search.next_pair()):
                running.append(pair)
            if not running:
                assert search.hold
                break
            search.record(self.play(running.pop(order.randrange(len(running)))))
        assert len({(*pair[:3], pair.confirmation) for pair, *_ in self.stored}) == len(self.stored)
        return json.loads(json.dumps(search.verdict(), allow_nan=False))

    def resume(self, elos=None, **settings):
        search = search_of(elos or self.elos, **settings)
        search.restore(random.Random(1).sample(self.stored, len(self.stored)))
        return search

    def pairs(self, confirmation):
        return [result.pair for result in self.stored if result.pair.confirmation == confirmation]

    def openings_are_apart(self):
        return {pair.opening for pair in self.pairs(True)}.isdisjoint(pair.opening for pair in self.pairs(False))


def confirming(pairs):
    return lambda stored: sum(result.pair.confirmation for result in stored[-pairs:]) == pairs


@pytest.mark.parametrize("slots", [1, 2, 50, 1000])
def test_the_peak_is_found_and_confirmed_on_other_openings(slots):
    world = World(HILL)
    verdict = world.run(search_of(HILL, games=1999), slots)
    assert (verdict["best"], verdict["phase"], verdict["stopped_by"]) == ("run/2", "done", "tolerance")
    assert verdict["expected_loss"] <= 3
    assert verdict["probabilities"]["run/2"] > 0.5
    assert sum(verdict["probabilities"].values()) == pytest.approx(1)
    assert verdict["estimates"]["run/2"]["elo"] == pytest.approx(180, abs=30)
    assert Counter(pair[:2] for pair in world.pairs(True)) == {("run/2", "base"): 1000}
    assert verdict["games_saved"] == 10_000 - 2 * len(world.stored) > 0
    assert world.openings_are_apart()


def test_the_opponent_is_the_baseline_or_the_one_listed_earlier():
    elos = {"z": 0, "b/0": 0, "base": 0, "a/0": 0, "b/1": 0}
    world = World(elos)
    world.run(search_of(elos, games=100))
    order = ["base", "z", "b/0", "a/0", "b/1"]
    assert all(order.index(pair.opponent) < order.index(pair.player) for pair, *_ in world.stored)


def test_a_stronger_baseline_is_named_and_the_best_snapshot_is_still_confirmed():
    elos = HILL | {"base": 400}
    verdict = World(elos).run(search_of(elos))
    assert (verdict["best"], verdict["best_snapshot"], verdict["baseline_wins"]) == ("base", "run/2", True)
    assert "beats them all:" in verdict["reason"]
    assert verdict["confirmation_games"] == 400


@pytest.mark.parametrize("draws", [0.05, 1])
def test_it_stops_undecided_at_a_gauntlets_games(draws):
    verdict = World(CLOSE, draws=draws).run(search_of(CLOSE, games=60, tolerance=0.01), slots=7)
    assert (verdict["stopped_by"], verdict["decided"], verdict["search_games"]) == ("budget", False, 240)


@pytest.mark.parametrize("book_size", [1, 2, 6])
def test_deterministic_engines_stop_undecided_when_the_book_is_spent(book_size):
    world = World(CLOSE, deterministic=True)
    verdict = world.run(search_of(CLOSE, games=2000, book_size=book_size, tolerance=1))
    assert verdict["stopped_by"] == "repeats"
    assert "deterministic" in verdict["reason"]
    assert len(world.stored) < 150
    assert ("shares openings" in verdict["reason"]) == (book_size == 1)
    assert world.resume(games=2000, book_size=book_size, tolerance=1).finished


def test_repeated_games_are_no_evidence():
    first = [PairResult(Pair("run/1", "run/0", 0, 0), (2, 0))]
    repeats = [PairResult(Pair("run/1", "run/0", n, 0), (2, 2), (False, False)) for n in range(1, 50)]
    plain, padded = search_of(CLOSE), search_of(CLOSE)
    plain.restore(first)
    padded.restore(first + repeats)
    assert plain.verdict()["estimates"] == padded.verdict()["estimates"]


def test_a_slow_pair_holds_back_the_count_but_not_the_slots():
    world, search = World(CLOSE), search_of(CLOSE, tolerance=0.1)
    slow, before = search.next_pair(), search.verdict()
    for _ in range(300):
        search.record(world.play(search.next_pair()))
    assert search.verdict() == before
    search.record(world.play(slow))
    assert search.verdict()["search_games"] == 602


def test_no_winner_is_named_and_no_games_are_wasted_while_a_slow_pair_is_out():
    world, search = World(HILL), search_of(HILL, games=2000)
    slow = search.next_pair()
    while pair := search.next_pair():
        search.record(world.play(pair))
    assert len(world.stored) < 500
    assert search.verdict()["phase"] == "search"
    search.record(world.play(slow))
    assert world.run(search)["best"] == "run/2"


def test_the_same_seed_gives_the_same_pairs_whatever_is_asked_in_between():
    quiet, curious, search = World(CLOSE), World(CLOSE), search_of(CLOSE, games=60)
    quiet.run(search_of(CLOSE, games=60))
    queries = [search.verdict, search.pairings, search.pairs_left, search.passed_peaks, lambda: search.standing]
    curious.run(search, until=lambda stored: queries[len(stored) % 5]() == "never")
    assert quiet.stored == curious.stored


@pytest.mark.parametrize("seed", range(12))
def test_a_run_killed_again_and_again_keeps_its_winner_and_ends_for_good(seed):
    luck = random.Random(seed)
    settings = {"games": luck.choice([2, 30, 300]), "book_size": luck.choice([2, 9, 900]), "tolerance": 8}
    world, winners = World(CLOSE, seed=seed, deterministic=seed % 4 == 0), set()
    while not (search := world.resume(**settings)).finished:
        kill_at, most = len(world.stored) + luck.randint(1, 60), len(world.stored) + search.pairs_left()
        verdict = world.run(search, luck.choice([1, 3, 40]), lambda stored, at=kill_at: len(stored) >= at)
        assert len(world.stored) <= most
        winners.update(pair.player for pair in world.pairs(True))
    assert winners == {verdict["best_snapshot"]} == {search.verdict()["best_snapshot"]}
    assert (search.next_pair(), search.pairs_left()) == (None, 0)
    assert world.openings_are_apart()


def test_a_run_killed_during_the_confirmation_plays_only_the_rest_of_it():
    world = World(CLOSE)
    before = world.run(search_of(CLOSE), slots=30, until=confirming(20))
    after = world.run(world.resume())
    assert (after["best_snapshot"], after["search_games"]) == (before["best_snapshot"], before["search_games"])
    assert sorted(pair.round for pair in world.pairs(True)) == list(range(200))


def test_more_games_extend_the_confirmation_and_a_lower_tolerance_the_search():
    world = World(CLOSE)
    first = world.run(search_of(CLOSE, book_size=60, tolerance=9))
    longer = world.run(world.resume(book_size=60, tolerance=9, games=2000))
    assert (longer["search_games"], longer["confirmation_games"]) == (first["search_games"], 2000)
    closer = world.run(world.resume(book_size=60, tolerance=2, games=2000))
    assert closer["search_games"] > first["search_games"]
    assert closer["expected_loss"] <= 2
    assert world.openings_are_apart()


def test_a_new_entrant_extends_a_finished_run():
    world = World(HILL | {"rival": 400})
    world.run(search_of(HILL))
    assert world.run(world.resume())["best"] == "rival"
    assert world.resume().finished


def test_stored_games_count_after_the_list_is_reordered_or_shortened():
    world = World(HILL)
    world.run(search_of(HILL, tolerance=1))
    assert world.resume(dict(reversed(HILL.items()))).verdict()["best"] == "run/2"
    verdict = world.run(world.resume({name: elo for name, elo in HILL.items() if name not in ("run/2", "run/1")}))
    assert (verdict["best"], set(verdict["estimates"])) == ("run/3", {"base", "run/0", "run/3", "run/4"})


def test_stored_games_count_for_players_who_are_added_after_the_restore():
    world = World(HILL)
    verdict = world.run(search_of(HILL))
    search = world.resume({"base": 0})
    for entrant in entrants(HILL):
        search.add(entrant)
    assert search.finished
    assert search.verdict()["search_games"] == verdict["search_games"]


@pytest.mark.parametrize(("book_size", "apart"), [(5000, True), (260, True), (200, False)])
def test_an_earlier_gauntlet_serves_as_the_search(book_size, apart):
    world, gauntlet = World(HILL), Gauntlet(entrants(HILL), "base", games=400, book_size=book_size)
    while pair := gauntlet.next_pair():
        world.play(pair)
    verdict = world.run(world.resume(book_size=book_size))
    assert (verdict["best"], verdict["search_games"], verdict["confirmation_games"]) == ("run/2", 2000, 400)
    assert world.openings_are_apart() == apart == ("shares openings" not in verdict["reason"])


def test_hold_keeps_the_confirmation_back_while_snapshots_arrive():
    world, search = World(HILL), search_of({"base": 0}, hold=True)
    assert world.run(search)["best_snapshot"] is None
    for entrant in entrants(HILL)[1:]:
        search.add(entrant)
        assert world.run(search)["phase"] == "search"
        assert any(entrant.name in pair[:2] for pair in world.pairs(False))
    assert not world.pairs(True)
    search.hold = False
    assert world.run(search)["best"] == "run/2"
    assert len(world.pairs(True)) == 200


def test_a_watched_search_plays_enough_to_see_a_decline():
    elos = {"base": 0} | {f"run/{n}": 100 - 35 * abs(n - 3) for n in range(11)}
    world, search, tallies = World(elos), search_of({"base": 0}, hold=True), defaultdict(Tally)
    for entrant in entrants(elos):
        search.add(entrant)
        world.run(search)
    for pair, points, *_ in world.stored:
        tallies[pair[:2]].add(points)
    assert passed_peak({"run": list(elos)[1:]}, "base", tallies) == {"run": "run/3"}


def test_a_watched_search_of_deterministic_engines_comes_to_an_end():
    world, search = World(CLOSE, deterministic=True), search_of(CLOSE, book_size=2, hold=True)
    world.run(search)
    search.hold = False
    assert world.run(search)["stopped_by"] == "repeats"


def test_a_winner_that_is_overwritten_starts_afresh():
    world, search = World(HILL), search_of(HILL)
    world.run(search, slots=1, until=confirming(5))
    search.remove("run/2")
    search.add(Entrant("run/2", "run"))
    verdict = World(HILL | {"run/2": -300, "run/3": 250}).run(search)
    assert verdict["best"] == "run/3"
    assert verdict["estimates"]["run/2"]["elo"] < 0


@pytest.mark.parametrize("seed", range(10))
def test_players_can_come_and_go_at_any_time(seed):
    luck, world = random.Random(seed), World(HILL, seed=seed)
    search, present, running = search_of(HILL, games=20, book_size=30), set(HILL), []
    for _ in range(300):
        if luck.random() < 0.05:
            entrant = luck.choice(entrants(HILL))
            search.remove(entrant.name) if entrant.name in present else search.add(entrant)
            present ^= {entrant.name}
            running = [pair for pair in running if present.issuperset(pair[:2])]
        elif luck.random() < 0.5 and (pair := search.next_pair(luck.sample(list(HILL), 2))):
            assert present.issuperset(pair[:2])
            running.append(pair)
        elif running:
            search.record(world.play(running.pop(luck.randrange(len(running)))))
    for pair in running:
        search.record(world.play(pair))
    assert World(HILL).run(search)["best_snapshot"] in (present - {"base"} or {None})


def test_one_snapshot_goes_straight_to_the_confirmation():
    elos = {"base": 0, "new": 150}
    search = search_of(elos)
    assert search.pairings() == [("new", "base")]
    verdict = World(elos).run(search)
    assert (verdict["best"], verdict["search_games"], verdict["games_saved"]) == ("new", 0, 0)


def test_collapsed_snapshots_get_few_games_and_do_not_hide_the_peak():
    elos = {"base": 0} | {f"run/{n}": -1000 if n in (2, 9, 10, 11) else 60 - 4 * (n - 5) ** 2 for n in range(12)}
    world = World(elos)
    verdict = world.run(search_of(elos, games=4000, tolerance=1.5))
    assert verdict["best"] in ("run/4", "run/5", "run/6")
    wasted = sum(-1000 in (elos[pair.player], elos[pair.opponent]) for pair in world.pairs(False))
    assert wasted < 100


def test_a_slot_that_keeps_four_engines_seldom_loads():
    elos = {"base": 0} | {f"run/{n}": 50 - (n - 9) ** 2 / 2 for n in range(20)}
    world, search, loaded, loads = World(elos), search_of(elos, games=1000), [], 0
    while pair := search.next_pair(loaded):
        loads += len({*pair[:2]} - {*loaded})
        loaded = [*(name for name in loaded if name not in pair[:2]), *pair[:2]][-4:]
        search.record(world.play(pair))
    assert 2 * loads / (20 * len(world.stored)) < 0.03


def test_too_many_snapshots_are_refused():
    with pytest.raises(InputError, match="every"):
        search_of({f"run/{n}": 0 for n in range(MAX_SNAPSHOTS + 1)})


def test_a_resumed_confirmation_keeps_why_the_search_stopped_and_what_is_left():
    world, settings = World(CLOSE), {"games": 100, "tolerance": 0}
    loss = world.run(search_of(CLOSE, **settings), slots=1, until=confirming(10))["expected_loss"]

    resumed = world.resume(games=100, tolerance=loss / 1.1)

    assert (resumed.verdict()["stopped_by"], resumed.pairs_left()) == ("budget", 40)


@pytest.mark.parametrize("points", [(1, 0.5), (3, -1)])
def test_points_that_no_pair_can_have_are_refused(points):
    search = search_of(HILL)
    for take in (Tally().add, lambda points: search.record(PairResult(search.next_pair(), points))):
        with pytest.raises(InputError, match="not a pair's points"):
            take(points)


def test_a_pool_shares_the_confirmation_and_is_never_recommended():
    elos = HILL | {"strong": 500, "weak": -200}
    world, pool = World(elos), ["base", "strong", "weak"]
    verdict = world.run(PeakSearch(entrants(elos), pool, games=800, book_size=5000))
    assert (verdict["best"], verdict["baseline_wins"], verdict["probabilities"]["strong"]) == ("run/2", False, 0)
    assert Counter(pair.opponent for pair in world.pairs(True)) == {"base": 134, "strong": 133, "weak": 133}
    assert len({pair.opening for pair in world.pairs(True)}) == 400
    assert verdict["estimates"]["run/2"]["elo"] == pytest.approx(180 - 100, abs=45)


def test_a_conclusion_survives_deletion_and_an_extension_is_among_those_left():
    world = World(HILL)
    before = world.run(search_of(HILL))
    for gone in (["run/0", "run/1", "run/3", "run/4"], ["run/2"]):
        left = [entrant._replace(deleted=entrant.name in gone) for entrant in entrants(HILL)]
        search = PeakSearch(left, "base", games=400, book_size=5000)
        search.restore(world.stored)
        assert search.finished
        after = search.verdict()
        assert (after["best"], after["reason"]) == (before["best"], before["reason"])
        assert after["probabilities"] == pytest.approx(before["probabilities"])
    longer, played = PeakSearch(left, "base", games=2000, book_size=5000), len(world.stored)
    longer.restore(world.stored)
    assert world.run(longer)["best"] in ("run/1", "run/3")
    assert not any("run/2" in result.pair[:2] for result in world.stored[played:])


def test_a_snapshot_that_is_deleted_during_the_search_plays_no_more_and_stays_on_the_curve():
    world, search = World(HILL), search_of(HILL)
    world.run(search, slots=1, until=lambda stored: len(stored) == 30)
    search.retire("run/2")
    verdict = world.run(search)
    assert verdict["best"] in ("run/1", "run/3")
    assert "run/2" in verdict["estimates"]
    assert not any("run/2" in result.pair[:2] for result in world.stored[30:])


def test_a_sweep_is_a_curve_over_its_values_and_the_present_value_races_too():
    values = [24, 8, 40, 12, 32, 20, 28, 36, 16]
    elos = {f"v={value}": -((value - 16) ** 2) / 2 - 100 * (value != 16) for value in values}
    swept = [Entrant(name, "v", (value,)) for name, value in zip(elos, values, strict=True)]
    verdict = World(elos).run(PeakSearch(swept, "v=16", games=2000, book_size=5000))
    assert (verdict["best"], verdict["kind"], verdict["compared"]) == ("v=16", "values", 9)
    assert verdict["search_games"] < 2000  # the tie for second place is left alone

    search = PeakSearch(swept, "v=16", games=2000, book_size=5000)
    world = World({name: -10 * value for name, value in zip(elos, values, strict=True)})
    search.restore(
        world.play(Pair(f"v={value}", "v=16", n, n)) for value in (8, 12, 20, 28, 32, 40) for n in range(500)
    )
    assert search.verdict()["estimates"]["v=24"]["elo"] == pytest.approx(-80, abs=30)  # it has not played


def test_the_default_tolerance_follows_the_gauntlet_that_is_replaced():
    def tolerance(games):
        return World(CLOSE).run(search_of(CLOSE, games=games), until=lambda stored: len(stored) > 200)["tolerance"]

    assert tolerance(20) == 3
    assert tolerance(2000) < 2.5
    assert tolerance(200_000) < 0.2
