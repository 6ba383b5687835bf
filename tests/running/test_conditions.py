"""Which stored games a command goes on from."""

from dataclasses import asdict

import pytest

from arena.config.time_control import parse_limit
from arena.config.values import Adjudication, Conditions
from arena.records import Game, Pair, Reason, Side
from arena.store.conditions import without_bearing
from arena.store.database import writing
from arena.store.journal import Journal
from arena.store.repeats import PARTING_PLIES
from arena.store.series import Entry, SeriesWriter


@pytest.fixture
def db(tmp_path):
    with writing(tmp_path) as db:
        yield db


def series(db, conditions, time="b100"):
    ignored = without_bearing([parse_limit(time)])
    return SeriesWriter(db, time=time, mode="gauntlet", conditions=conditions, ignored=ignored)


def test_a_field_that_is_newer_than_a_run_does_not_restart_it(db):
    now = asdict(Conditions(adjudication=Adjudication(mate=True)))
    then = {key: value for key, value in now.items() if key != "declaration"} | {"adjudication": {"mate": True}}
    assert series(db, then).id == series(db, now).id != series(db, now | {"declaration": "try"}).id


@pytest.mark.parametrize(
    ("time", "key", "splits"),
    [
        ("b100", "move_timeout_s", False),
        ("b100", "margin_ms", True),
        ("n9", "move_timeout_s", True),
        ("n9", "margin_ms", False),
    ],
)
def test_only_a_setting_that_bears_on_the_games_starts_a_series(db, time, key, splits):
    assert (series(db, {key: 10}, time).id != series(db, {key: 20}, time).id) == splits


@pytest.mark.parametrize(("common", "fresh"), [(PARTING_PLIES - 1, True), (PARTING_PLIES, False), (99, False)])
def test_games_that_part_late_are_one_piece_of_evidence(db, common, fresh):
    writer, host = series(db, {}), Journal(db, "", {}).host("here")
    writer.enter(Entry("a", "a"), Entry("b", "b"))
    for number, ending in enumerate(("1g1f", "9g9f")):
        moves = " ".join(["5i5h"] * common + [ending] * 9)
        games = [Game(*sides, "startpos", moves, Side.BLACK, Reason.RESIGN) for sides in ("ab", "ba")]
        result = writer.add_pair(Pair("a", "b", number, 0), games, host)
    assert result.fresh == (fresh, fresh)
