"""`mode = "sprt"`: a sequential test of one player against the baseline."""

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from arena.language import N_, _
from arena.modes.base import Curve, Lineup, Mode, Plot, QuotedGames
from arena.modes.margin import margin
from arena.schedule.sprt import Sprt, SprtVerdict
from arena.stats.elo import ELO_PER_LOGIT
from arena.stats.sprt import llr, sprt_bounds
from arena.stats.tally import Tally

if TYPE_CHECKING:
    from arena.config.values import Player

_STOPS = {
    "cap": N_("It reached the limit of games first. Raise `games` to go on."),
    "repeats": N_("The engines repeat their games, so no new one is left to play. Use a larger book."),
    "withdrawn": N_("A player was disabled before the test could decide."),
}


class SprtMode(Mode[SprtVerdict]):
    """Plays until the games favour one of two hypotheses."""

    title = N_("SPRT")
    has_verdict = sequential = True
    takes_several_times = False

    def field(self, listed: Sequence["Player"], *, watch: bool) -> list["Player"]:
        if watch:
            raise self.refusal("mode", 'an SPRT tests one player, so it cannot --watch. Use "peak" or "gauntlet".')
        if len(listed) > 2:
            raise self.refusal("mode", f'an SPRT takes two players, not {len(listed)}. Remove some, or use "peak".')
        return super().field(listed, watch=watch)

    @property
    def games(self) -> int | None:
        return self.config.match.games

    @property
    def likely_games(self) -> int:
        """Wald's mean length of a test when one hypothesis is true, or the cap if that is lower."""
        test = self.config.file.sprt
        lower, upper = sprt_bounds(alpha=test.alpha, beta=test.beta)
        gain_per_game = ((test.elo1 - test.elo0) / ELO_PER_LOGIT / 2) ** 2 / 2
        mean = round(((1 - test.beta) * upper + test.beta * lower) / gain_per_game)
        return min(mean, self.games or mean)

    def schedule(self, lineup: Lineup[SprtVerdict]) -> Sprt:
        settings = self.config.file.sprt.model_dump()
        return Sprt(
            lineup.playable,
            lineup.opponents[0],
            **settings,
            games=self.games,
            book_size=lineup.book_size,
            tests=lineup.tests,
        )

    @classmethod
    def best(cls, verdict: SprtVerdict) -> str | None:
        return {"H1": verdict["player"], "H0": verdict["opponent"], None: None}[verdict["accepted"]]

    @classmethod
    def pick(cls, verdict: SprtVerdict) -> str:
        return verdict["player"]

    @classmethod
    def answer(cls, verdict: SprtVerdict, evidence: QuotedGames) -> Iterator[str]:
        sentences = {
            "H1": _("At {time}, {player} passes the SPRT against {opponent}: the test accepts H1."),
            "H0": _("At {time}, {player} fails the SPRT against {opponent}: the test accepts H0."),
            None: _("At {time}, the SPRT of {player} against {opponent} is undecided."),
        }
        yield sentences[verdict["accepted"]].format(time=evidence.time, **verdict)
        if stopped_by := verdict.get("stopped_by"):
            yield _(_STOPS[stopped_by])
        yield _("H0 is a lead of {elo0:g} {model} Elo, and H1 is a lead of {elo1:g}.").format(**verdict)
        yield _("The LLR is {llr:.2f}, with bounds {lower_bound:.2f} and {upper_bound:.2f}.").format(**verdict)
        yield _("{player} stands at {margin}.").format(
            player=verdict["player"], margin=margin(evidence.lines.get(verdict["player"], Tally()))
        )
        if verdict["accepted"]:
            yield _("A test stops when that figure is at an extreme, so the true one is likely to be less extreme.")

    @classmethod
    def cautions(cls, verdict: SprtVerdict) -> Iterator[str]:
        for test in verdict["earlier"]:
            yield _(
                "Another test of these players had bounds {elo0:g} and {elo1:g} ({model}, alpha {alpha:g}, "
                "beta {beta:g}). Its result after {games:,} games: {result}."
            ).format(**test, games=2 * test["pairs"], result=test["accepted"] or _("undecided"))
        if verdict["first_round"]:
            yield _(
                "This test leaves out the first {games:,} games, since they were played before its bounds were set."
            ).format(games=2 * verdict["first_round"])
        if verdict["earlier"]:
            yield _("The error rates hold for each test alone. Trying several makes a lucky pass more likely.")

    @classmethod
    def standing(cls, verdict: SprtVerdict) -> str:
        return "LLR {llr:.2f} ({lower_bound:.2f}, {upper_bound:.2f})".format(**verdict)

    @classmethod
    def plots(cls, verdict: SprtVerdict, running: Sequence[Tally]) -> Iterator[Plot]:
        path = [llr(tally, elo0=verdict["elo0"], elo1=verdict["elo1"], model=verdict["model"]) for tally in running]
        curve = Curve(verdict["player"], [tally.games for tally in running], path)
        bounds = [(_("accept H1"), verdict["upper_bound"]), (_("accept H0"), verdict["lower_bound"])]
        yield Plot(_("The SPRT as games accumulate"), _("Games"), _("Log-likelihood ratio"), [curve], bounds)


MODE = SprtMode
