"""Runs written through the real store, and a headless browser."""

import random
from contextlib import contextmanager
from functools import partial
from itertools import count
from subprocess import CompletedProcess

import pytest
from typer.testing import CliRunner

from arena.cli.main import app
from arena.errors import ArenaError
from arena.language import set_language
from arena.records import NO_SCORE, SEARCH_LAYOUT, Effort, Game, Override, Pair, PlayerState, Reason, Side
from arena.schedule.peak import PeakSearch
from arena.schedule.protocol import Entrant
from arena.schedule.sprt import Sprt
from arena.store.database import writing
from arena.store.journal import Journal
from arena.store.series import Entry, SeriesWriter
from tests.support.browser import chromium

MOVES = "7g7f 3c3d 8h2b+ 3a2b B*4e"
SEARCHES = b"".join(SEARCH_LAYOUT.pack(95, score, 7, 1000) for score in (30, -20, NO_SCORE, 500, -450))
EFFORT = Effort(searches=10, ms=950, given_ms=1000, nodes=95_000)


class Match:
    """One `arena run`, whose results the test dictates."""

    def __init__(self, db, config, config_folder=""):
        self.db = db
        self.journal = Journal(db, config, {}, config_folder)
        self.journal.retire_series()

    def enter(self, *players, time="b100", mode="gauntlet", pool=0, **conditions):
        """Open a series. The first is the baseline, or the first few the pool. `net/3` is a snapshot of `net`."""
        self.series = SeriesWriter(self.db, time=time, mode=mode, conditions=conditions, searches=mode == "peak")
        entries = [p if isinstance(p, Entry) else Entry(p, p, family=p.rpartition("/")[0]) for p in players]
        self.series.enter(*entries)
        self.series.keep_only({})
        self.baseline = entries[0].name
        self.series.set_baseline(self.baseline, *(entry.name for entry in entries[:pool]))

    def delete(self, player):
        self.series.set_state(player, PlayerState.DELETED)

    def disable(self, player, cause):
        self.series.set_state(player, PlayerState.DISABLED, cause)

    def play(self, player, pairs, opponent=None, *, host="here", confirmation=False, repeat=False, limit="", **details):
        """Play pairs such as "WL DW": the player's results as Black and as White."""
        opponent = opponent or self.baseline
        overrides = details.pop("overrides", (Override(limit), Override(limit)))
        pairing = self.series.pairing(player, opponent, confirmation, overrides)
        first = self.db.execute("SELECT count(*) FROM pairs WHERE pairing = ?", (pairing,)).fetchone()[0]
        results = []
        for number, letters in zip(count(first), pairs.split()):
            move_number = (1 if repeat else number + 1) + 5000 * confirmation
            position = f"sfen lnsgkgsnl/1r5b1/ppppppppp/9/9/9/PPPPPPPPP/1B5R1/LNSGKGSNL b - {move_number}"
            games = [_game(player, opponent, *side, position, **details) for side in zip(Side, letters, strict=True)]
            pair = Pair(player, opponent, number, number, confirmation, overrides)
            results.append(self.series.add_pair(pair, games, self.journal.host(host)))
        return results

    def follow(self, schedule, elo, most=10_000):
        """Play what a real schedule asks for. `elo` gives the strength of a player with its override."""
        rng = random.Random(1)
        for _ in range(most):
            if not (pair := schedule.next_pair()):
                break
            own, other = map(elo, pair[:2], pair.overrides)
            chance = 1 / (1 + 10 ** ((other - own) / 400))
            letters = "".join(rng.choices("WL", [chance, 1 - chance], k=2))
            played = {"confirmation": pair.confirmation, "overrides": pair.overrides}
            [result] = self.play(pair.player, letters, pair.opponent, **played)
            schedule.record(result._replace(pair=pair))
        self.series.set_verdict(verdict := schedule.verdict())
        return verdict

    def search(self, elo, most=10_000, **settings):
        entrants = [Entrant(name, name.rpartition("/")[0]) for name in elo]
        schedule = PeakSearch(entrants, self.baseline, games=100, book_size=5000, **settings)
        return self.follow(schedule, lambda name, _: elo[name], most)

    def sprt(self, lead, most=10_000):
        hypotheses = {"elo0": 0, "elo1": 20, "alpha": 0.05, "beta": 0.05, "model": "normalized"}
        schedule = Sprt([Entrant("base"), Entrant("new")], "base", games=None, book_size=5000, **hypotheses)
        verdict = self.follow(schedule, lambda name, _: lead * (name == "new"), most)
        self.series.set_tests("new", "base", [verdict])


def _game(player, opponent, side, letter, position, reason=Reason.RESIGN, effort=EFFORT, **rest):
    order = slice(None, None, -1 if side else 1)
    winner = {"W": side, "L": side.other, "D": None}[letter]
    reason = Reason.REPETITION if winner is None else reason
    return Game(*(player, opponent)[order], position, MOVES, winner, reason, SEARCHES, (effort, EFFORT)[order], **rest)


@pytest.fixture
def folder(tmp_path):
    return tmp_path / "run"


@contextmanager
def command(*players, into, state="done", config="", config_folder="", **series):
    with writing(into) as db:
        made = Match(db, config, config_folder)
        if players:
            made.enter(*players, **series)
        yield made
        made.journal.end(state)
        db.commit()


@pytest.fixture
def match(folder):
    """`with match("base", "new") as m: m.play("new", "WW WL")` writes or extends the run in `folder`."""
    return partial(command, into=folder)


@pytest.fixture
def arena(tmp_path, monkeypatch):
    """Gives a command in this process, since a new one would spend a second on imports."""
    monkeypatch.chdir(tmp_path)

    def run(*arguments):
        result = CliRunner().invoke(app, list(map(str, arguments)))
        set_language(None)
        if isinstance(error := result.exception, ArenaError):
            return CompletedProcess(arguments, error.exit_status, result.stdout, str(error))
        assert result.exit_code in (0, 2), result.exception
        return CompletedProcess(arguments, result.exit_code, result.stdout, result.stderr)

    return run


@pytest.fixture
def browser():
    opened = chromium()
    opened.get("about:blank")
    opened.get_log("browser")
    return opened
