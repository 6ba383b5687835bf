"""The sentences that open a report: who is best, by how much, and how sure that is."""

import math
from collections.abc import Iterable, Iterator, Mapping
from functools import cached_property
from typing import Any

from arena import figures
from arena.language import _, ngettext
from arena.modes.margin import margin
from arena.records import PlayerState
from arena.report.document import records
from arena.report.run import Run
from arena.report.standings import Standings
from arena.stats.elo import estimate
from arena.stats.tally import Tally
from arena.store.players import snapshot_path

SIGNIFICANCE = 0.05


class Conclusion:
    """What a run says about one time control of its latest command."""

    def __init__(self, run: Run, series: int) -> None:
        self.run, self.series = run, series
        self.standings = run.standings[series]
        self._players = {row["player"]: row for row in records(self.standings.roster)}

    @cached_property
    def pick(self) -> str | None:
        """The player whose result is quoted, even if the baseline beats it."""
        standings = self.standings
        if standings.verdict:
            return standings.mode.pick(standings.verdict)
        unranked = standings.mode.has_verdict or standings.unplayable
        return None if unranked else next(iter(standings.contenders["player"]), None)

    @cached_property
    def best(self) -> str | None:
        """The player that is recommended. It may be the baseline, but never a member of a pool."""
        standings = self.standings
        if standings.verdict:
            best = standings.mode.best(standings.verdict)
        else:
            behind = self.pick and standings.zero == [standings.baseline] and standings.contenders["elo"].iloc[0] <= 0
            best = standings.baseline if behind else self.pick
        return self.pick if best in standings.pool else best

    @cached_property
    def quoted(self) -> list[int]:
        """The ids of the pairings whose lines give the pick's result."""
        standings = self.standings
        if not self.pick:
            return []
        if standings.mode.adaptive:
            return self.run.confirmations(self.series).get(self.pick, [])
        others = standings.contenders["player"].tolist()[1:2] if self.pick in standings.zero else standings.zero
        return self.run.pairing_ids(self.series, self.pick, standings.pool or others)

    def path(self, player: str) -> str:
        """Return where a player's snapshot is. Nothing if it has none, or if all share it, as in a sweep or a tune."""
        paths = {name: snapshot_path(row) for name, row in self._players.items()}
        return paths.get(player, "") if len(set(paths.values())) > 1 else ""

    def sentences(self) -> list[str]:
        """Return the answer, and then the sentences that qualify it."""
        standings, pairings = self.standings, self.run.pairings
        own = pairings["games"][(pairings["series"] == self.series) & pairings["current"]]
        steered = self.run.steering["black"].isin(standings.roster.index[standings.roster["current"]]).any()
        if standings.unplayable and not standings.verdict:
            text = _("At {time}, there is no result, since {players} could not play.")
            return [text.format(time=standings.time, players=names(standings.unplayable))]
        if not (own.any() or steered):
            return [_("No games have been played at {time} yet.").format(time=standings.time)]
        if standings.verdict:
            first, *rest = self.of_the_mode
        elif standings.mode.has_verdict:
            text = _("At {time}, the {mode} has no verdict on the games as they now stand.")
            return [
                text.format(time=standings.time, mode=_(standings.mode.title)),
                _("The same `arena run` gives it, and plays only what is missing."),
            ]
        else:
            first, *rest = self._ranking()
        gone, substitute = self.unavailable[:1], self.unavailable[1:]
        return [first, *gone, *self._against_each(), *self.pinned(), *rest, *self.other_figure(), *substitute]

    @cached_property
    def of_the_mode(self) -> list[str]:
        """The sentences that the mode makes of its verdict."""
        confirmed = {player: self.total(ids) for player, ids in self.run.confirmations(self.series).items()}
        return list(self.standings.mode.answer(self.standings.verdict, self.standings.evidence(confirmed)))

    def total(self, pairings: list[int]) -> Tally:
        return sum((self.run.tallies[number] for number in pairings), Tally())

    @property
    def unavailable(self) -> list[str]:
        """A sentence if the recommended player can no longer be used, and one that names the best that can."""
        templates = {
            PlayerState.DELETED: _("{player} has been deleted since it played."),
            PlayerState.DISABLED: _("{player} is now disabled."),
            PlayerState.ABSENT: _("{player} is no longer entered."),
        }
        if self.best not in self._players or not (template := templates.get(self._players[self.best]["state"])):
            return []
        left = self.standings.contenders[self.standings.contenders["state"] == PlayerState.PLAYING]
        return [template.format(player=self.best)] + [
            _("Of those left, {player} ranks first, at {elo} Elo.").format(player=player, elo=figures.elo(elo))
            for player, elo in left[["player", "elo"]].head(1).to_numpy()
        ]

    def other_figure(self) -> Iterator[str]:
        """Say why the quoted line's R is not the figure of the answer, where that is a rating."""
        if self.quoted and not (self.standings.verdict or self.standings.by_line):
            yield _("The figure is a rating from all games, so the R of a single line differs.")

    def pinned(self) -> Iterator[str]:
        rows = self.standings.strengths
        rating = next(iter(rows["rating"][rows["player"] == self.pick]), math.nan)
        if self.standings.mode.adaptive and self.quoted:  # The confirmation's figure is the one that the answer gives.
            rating += estimate(self.total(self.quoted)).elo - next(iter(rows["elo"][rows["player"] == self.pick]), 0)
        if math.isfinite(rating):
            yield _("On the pinned scale, {player} is rated {rating:.0f}.").format(player=self.pick, rating=rating)

    def _against_each(self) -> Iterator[str]:
        for number in self.quoted if len(self.quoted) > 1 else ():
            yield _("Against {opponent}: {margin}.").format(
                opponent=self.run.sides(number)[1], margin=margin(self.run.tallies[number])
            )

    def _ranking(self) -> Iterator[str]:
        standings = self.standings
        ranked = records(standings.contenders)
        fields: dict[str, Any] = {"time": standings.time, "opponent": opponents_name(standings), "count": len(ranked)}
        if not ranked:
            yield _("At {time}, no decisive game yet says who is stronger than {opponent}.").format(**fields)
            return
        best = ranked[0]
        shown = ranked[1] if best["anchor"] and len(ranked) > 1 else best
        fields |= {"player": best["player"], "margin": self.margin(shown), "second": shown["player"]}
        if len(ranked) == 1:
            yield _duel(best).format(**fields)
        elif best["anchor"]:
            yield _("At {time}, {player} scores best of {count}. Against it, {second} comes next, at {margin}.").format(
                **fields
            )
        elif best["elo"] <= 0 and not standings.pool:
            yield _(
                "At {time}, none of the {count} players is ahead of {opponent}. The nearest is {player}, at {margin}."
            ).format(**fields)
        elif all(row["swept"] and math.isnan(row["step"]) for row in ranked):
            values = ", ".join(f"{option} = {value}" for option, value in best["swept"].items())
            text = _("At {time}, {values} scores best of {count} values ({player}): {margin} against {opponent}.")
            yield text.format(**fields, values=values)
        else:
            yield _("At {time}, {player} scores best of {count}: {margin} against {opponent}.").format(**fields)
        if self.run.state != "done":
            yield _("That is the result so far.")
        if len(ranked) > 1:
            yield from self.doubts()
            if standings.ranking_fit is not standings.fit:
                yield _("That rests on the games against {opponent} alone.").format(**fields)
            yield _("The best of many has usually been a little lucky, so its true figure is likely to be lower.")
        above = standings.strengths[standings.strengths["current"] & (standings.strengths["elo"] > max(best["elo"], 0))]
        if others := above["player"][above["state"].isin([PlayerState.ABSENT, PlayerState.DISABLED])].tolist():
            yield _("Disabled or not entered this time, but with a higher figure: {players}.").format(
                players=names(others)
            )

    def margin(self, row: Mapping[Any, Any]) -> str:
        """Return the figure of a row of the standings in words."""
        if self.standings.by_line:
            return margin(self.standings.lines[row["player"]])
        games = sum(tally.games for sides, tally in self.standings.meetings.items() if row["player"] in sides)
        if math.isinf(row["elo"]):
            text = _("no loss in {games:,} games") if row["elo"] > 0 else _("no win in {games:,} games")
            if self._is_one_sided(row["player"]):
                return text.format(games=games)
        return _("{elo} Elo (95% interval {interval}, {games:,} games against all)").format(
            elo=figures.elo(row["elo"]), interval=figures.interval(row["elo_low"], row["elo_high"]), games=games
        )

    def _is_one_sided(self, player: str) -> bool:
        met = self.standings.meetings.items()
        own = sum(
            (tally if sides[0] == player else tally.flipped() for sides, tally in met if player in sides), Tally()
        )
        return not (own.wins and own.losses)

    def doubts(self) -> Iterator[str]:
        """Say whether the games set the first of a ranking apart from the opponents and from each rival."""
        ranked = records(self.standings.contenders)
        if self.standings.mode.has_verdict or self.standings.unplayable or len(ranked) < 2:
            return
        best, *rivals = (row["player"] for row in ranked)
        if ranked[0]["elo_low"] <= 0 <= ranked[0]["elo_high"] and not any(row["anchor"] for row in ranked):
            yield _("It cannot be told apart from {opponent}.").format(opponent=opponents_name(self.standings))
        gaps = {rival: self.standings.gap(best, rival) for rival in rivals}
        close = [rival for rival, gap in gaps.items() if not (gap.p_value < SIGNIFICANCE and gap.difference > 0)]
        second, gap = rivals[0], gaps[rivals[0]]
        if math.isfinite(gap.difference):
            second = _("{player} (a gap of {elo} Elo, {p})").format(
                player=second, elo=figures.elo(gap.difference), p=figures.p_clause(gap.p_value)
            )
        if not close:
            yield _("It is clearly ahead of the runner-up, {second}.").format(second=second)
        elif close[0] != rivals[0]:
            text = _("It is ahead of the runner-up, {second}, but these games cannot tell it from {other}.")
            yield text.format(second=second, other=close[0])
        elif len(close) == 1:
            yield _("These games cannot tell it from the runner-up, {second}.").format(second=second)
        else:
            yield ngettext(
                "These games cannot tell it from the runner-up, {second}, nor from {count} other.",
                "These games cannot tell it from the runner-up, {second}, nor from {count} others.",
                len(close) - 1,
            ).format(second=second, count=len(close) - 1)


def conclusions(run: Run) -> list[Conclusion]:
    return [Conclusion(run, series) for series, standings in run.standings.items() if standings.current]


def answers(run: Run) -> list[list[str]]:
    """Return a paragraph for each current time control. Its first sentence is the answer; the rest qualify it."""
    nothing = _("The latest command has not begun to play yet.")
    if run.state != "running":
        nothing = _("The latest command stopped before it played, so it has no result.")
    return [conclusion.sentences() for conclusion in conclusions(run)] or [[nothing]]


def paragraph(sentences: Iterable[str]) -> str:
    """Join sentences. No space follows a Japanese full stop."""
    return " ".join(sentences).replace("。 ", "。")


def opponents_name(standings: Standings) -> str:
    """Return what a series' figures are measured against, for a sentence or an axis."""
    if len(standings.zero) == 1:
        return standings.zero[0]
    return _("the pool of {players}").format(players=names(standings.zero))


def names(players: list[str], most: int = 5) -> str:
    shown = _(", ").join(players[:most])
    more = _("{players} and {count:,} more").format(players=shown, count=len(players) - most)
    return more if len(players) > most else shown


def _duel(row: Mapping[Any, Any]) -> str:
    if row["elo_low"] > 0:
        return _("At {time}, {player} is stronger than {opponent}: {margin}.")
    if row["elo_high"] < 0:
        return _("At {time}, {player} is weaker than {opponent}: {margin}.")
    return _("At {time}, {player} cannot be told apart from {opponent}: {margin}.")
