"""`mode = "peak"`: a search for the strongest snapshot, and a match that confirms it."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import TYPE_CHECKING

from arena import figures
from arena.language import N_, _
from arena.modes.base import Curve, Lineup, Mode, Plot, QuotedGames, Strength, Table
from arena.modes.margin import margin
from arena.modes.screen import Screen
from arena.schedule.peak import PeakSearch, Rung
from arena.schedule.peak.search import MAX_SNAPSHOTS
from arena.schedule.peak.verdict import PeakVerdict, RungVerdict
from arena.stats.elo import estimate
from arena.stats.tally import Tally

if TYPE_CHECKING:
    from arena.config.load import Config
    from arena.config.time_control import Limit
    from arena.config.values import Player
    from arena.farm.probe_messages import Probed
    from arena.runner.preflight import Preflight

_FIELDS = {"snapshots": N_("{count:,} snapshots"), "values": N_("{count:,} values"), "players": N_("{count:,} players")}
_LARGE_DRIFT = 15
"""From this many Elo on, the answer says that short games are a poor guide."""


class PeakMode(Mode[PeakVerdict]):
    """Plays the contenders against each other, mostly in short games, and then the pick against the baseline."""

    title = N_("peak search")
    has_verdict = adaptive = takes_a_pool = True
    takes_odds = takes_several_times = False

    def __init__(self, config: "Config") -> None:
        super().__init__(config)
        self._kept: dict[tuple[str, Limit], bool] = {}
        """Whether each engine can keep each short clock, as far as that was tried."""

    def field(self, listed: Sequence["Player"], *, watch: bool) -> list["Player"]:
        if len(listed) - len(self.opponents(listed)) > MAX_SNAPSHOTS:
            raise self.refusal(
                "mode", f"a peak search takes at most {MAX_SNAPSHOTS:,} players. Thin them with `every`."
            )
        return super().field(listed, watch=watch)

    def pairings(self, players: int, opponents: int) -> int:
        return players + 1

    def schedule(self, lineup: Lineup[PeakVerdict]) -> PeakSearch:
        match = self.config.match
        return PeakSearch(
            lineup.entrants,
            lineup.opponents if match.opponents else lineup.opponents[0],
            games=self.config.games,
            book_size=lineup.book_size,
            tolerance=match.tolerance,
            seed=match.seed,
            hold=lineup.watching,
            rungs=self._rungs(lineup.players, lineup.opponents),
            background=True,
        )

    def examine(
        self, players: Mapping[str, "Player"], probes: Mapping[str, "Probed"], preflight: "Preflight"
    ) -> Iterable["Player"]:
        """Try the short clocks before any game, since an engine that cannot keep one would stop the run."""
        config, opponents = self.config, self.opponents(list(players.values()))
        timed = {name: config.under(config.controls[0], one, is_baseline=False) for name, one in players.items()}
        self._rungs(timed, opponents, preflight.keeps_limit)
        return ()

    def _rungs(
        self,
        players: Mapping[str, "Player"],
        opponents: Sequence[str],
        keeps: Callable[["Player", "Limit"], bool] = lambda player, limit: True,
    ) -> list[Rung]:
        def is_kept(player: "Player", limit: "Limit") -> bool:
            if limit.timed and (player.engine, limit) not in self._kept:
                self._kept[player.engine, limit] = keeps(player, limit)
            return self._kept.get((player.engine, limit), True)

        written = self.config.match.screen
        if written == "off" or not players:
            return []
        screen = Screen(players, opponents, is_kept)
        try:
            return screen.automatic() if written == "auto" else screen.listed(written)
        except ValueError as error:
            raise self.refusal("screen", str(error)) from None

    @classmethod
    def best(cls, verdict: PeakVerdict) -> str | None:
        return verdict["best"] if verdict["best_snapshot"] else None

    @classmethod
    def pick(cls, verdict: PeakVerdict) -> str | None:
        return verdict["best_snapshot"]

    @classmethod
    def answer(cls, verdict: PeakVerdict, evidence: QuotedGames) -> Iterator[str]:
        pick, opponents = verdict["best_snapshot"], evidence.opponents
        if pick is None:
            yield _("At {time}, there is no snapshot to pick yet.").format(time=evidence.time)
            return
        count = len(verdict["estimates"].keys() - set(opponents))
        compared, lost = verdict.get("compared", count), verdict["baseline_wins"] and verdict["phase"] == "done"
        fields = {
            "time": evidence.time,
            "player": pick,
            "field": _(_FIELDS[verdict.get("kind", "snapshots")]).format(count=count if lost else compared),
            "opponent": opponents[0] if len(opponents) == 1 else _("the pool"),
            "margin": margin(evidence.confirmations.get(pick, Tally())),
        }
        if verdict["phase"] == "search":
            yield _("At {time}, {player} leads so far.").format(**fields)
        elif pick not in evidence.confirmations:
            yield _("At {time}, {player} is the pick. It has not played its confirmation yet.").format(**fields)
        elif count == 1:
            yield _("At {time}, {player} scores {margin} against {opponent}.").format(**fields)
        elif lost:
            yield _(
                "At {time}, none of {field} is ahead of {opponent}. The best of them is {player}, at {margin}."
            ).format(**fields)
        else:
            yield _("At {time}, {player} is the best of {field}: {margin} against {opponent}.").format(**fields)
        if verdict["phase"] == "done" and not lost and estimate(evidence.confirmations.get(pick, Tally())).low <= 0:
            yield _("It is not shown to be stronger than {opponent}.").format(**fields)
        if verdict["phase"] == "confirmation":
            yield _("The confirmation is not complete yet.")
        if count > 1:
            yield from _about_the_search(verdict)

    @classmethod
    def cautions(cls, verdict: PeakVerdict) -> Iterator[str]:
        if verdict["stopped_by"] == "budget":
            yield _("The search stopped undecided, at the cost of a gauntlet. Raise `games` to go on.")
        if verdict["stopped_by"] == "repeats":
            yield _("The search stopped undecided, because the engines only repeat their games. Use a larger book.")
        elif verdict.get("ran_out_of_games"):
            yield _("The engines repeat their games, and ran out of new ones. Use a larger book.")
        if verdict.get("shares_openings"):
            yield _("The confirmation shares openings with the search, because the book has too few others.")

    @classmethod
    def standing(cls, verdict: PeakVerdict) -> str:
        if verdict["best_snapshot"] is None:
            return _("waiting for snapshots")
        if verdict["phase"] != "search":
            return _("confirming {player}").format(player=verdict["best_snapshot"])
        return _("searching: {player} is about {regret:.1f} Elo from the best; the aim is {aim:.1f}").format(
            player=verdict["best_snapshot"], regret=verdict["expected_loss"], aim=verdict.get("tolerance", 0)
        )

    @classmethod
    def estimates(cls, verdict: PeakVerdict) -> Mapping[str, Strength]:
        return {
            name: Strength(its["elo"], its["low"], its["high"], verdict["probabilities"][name])
            for name, its in verdict["estimates"].items()
        }

    @classmethod
    def tables(cls, verdict: PeakVerdict) -> Iterator[Table]:
        if rungs := _played_rungs(verdict):
            headers = [
                _("Limit"),
                _("Games"),
                _("CPU time"),
                _("Cost"),
                _("Size of gaps"),
                _("Drift"),
                _("95% interval"),
            ]
            note = _(
                "CPU time is the time that slots spent in these games, and the cost counts it in full-length games. "
                "The size of gaps is relative to full length. The drift is how many Elo a player's strength differs "
                "from that at full length, beyond that size. The confirmation is not included."
            )
            yield Table(_("The search at each limit"), headers, [_row(rung) for rung in rungs], note)

    @classmethod
    def plots(cls, verdict: PeakVerdict, running: Sequence[Tally]) -> Iterator[Plot]:
        curves = []
        for rung in _played_rungs(verdict):
            if rows := [(name, its["elo"], its["low"], its["high"]) for name, its in rung["estimates"].items()]:
                curves.append(Curve(_label(rung), *zip(*rows, strict=True)))
        if curves:
            x_label = _("Value") if verdict["kind"] == "values" else _("Snapshot")
            yield Plot(_("Strength at each limit"), x_label, _("Elo from the average"), curves)


def _about_the_search(verdict: PeakVerdict) -> Iterator[str]:
    yield _("On average, a pick with these results is {regret:.1f} Elo weaker than the true best.").format(
        regret=verdict["expected_loss"]
    )
    if rungs := _played_rungs(verdict)[1:]:
        if verdict["rests_on_short_games"]:
            text = _("The pick rests on short games at {limits}, checked by {games:,} full-length games.")
        else:
            text = _("Short games at {limits} steered the search, but its {games:,} full-length games decide alone.")
        yield text.format(limits=_(", ").join(rung["limit"] for rung in rungs), games=verdict["rungs"][0]["games"])
        if (drift := rungs[0]["drift"]) and drift["low"] > _LARGE_DRIFT:
            text = _("Short games are a poor guide here: strengths at {limit} differ by about {elo:.0f} Elo.")
            yield text.format(limit=rungs[0]["limit"], elo=drift["elo"])
    yield _("The search has cost as much as {cost:,.0f} full-length games. A gauntlet would play {games:,}.").format(
        cost=verdict.get("search_cost", verdict["search_games"]), games=verdict["gauntlet_games"]
    )


def _played_rungs(verdict: PeakVerdict) -> list[RungVerdict]:
    """Return the asked limit and the rungs that have games, or nothing when no short game was played."""
    rungs = [rung for rung in verdict.get("rungs", []) if rung["games"] or not rung["limit"]]
    return rungs if len(rungs) > 1 else []


def _label(rung: RungVerdict) -> str:
    if rung["dropped"]:
        return _("{limit} (dropped: it saves too little)").format(limit=rung["limit"])
    return rung["limit"] or _("full length")


def _row(rung: RungVerdict) -> list[str]:
    seconds, scale, drift = rung["seconds"], rung["scale"], rung["drift"]
    return [
        _label(rung),
        figures.number(rung["games"]),
        figures.duration(seconds) if seconds else figures.UNDEFINED,
        figures.number(rung["cost"]),
        figures.UNDEFINED if scale is None else figures.number(scale, 2),
        figures.tenths(drift["elo"]) if drift else figures.UNDEFINED,
        _("{low} to {high}").format(low=figures.tenths(drift["low"]), high=figures.tenths(drift["high"]))
        if drift
        else figures.UNDEFINED,
    ]


MODE = PeakMode
