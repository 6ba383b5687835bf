"""`mode = "peak"`: a search for the strongest snapshot, and a match that confirms it."""

from collections.abc import Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Any

from arena import figures
from arena.language import N_
from arena.modes.base import Evidence, Lineup, Mode, Strength
from arena.modes.margin import margin
from arena.schedule.peak.search import MAX_SNAPSHOTS, PeakSearch

if TYPE_CHECKING:
    from arena.config.values import Player

PeakVerdict = dict[str, Any]


class PeakMode(Mode[PeakVerdict]):
    """Plays the contenders against each other, and then the pick against the baseline."""

    title = N_("peak search")
    has_verdict = adaptive = True
    takes_odds = takes_several_times = False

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
            lineup.playable,
            lineup.opponents[0],
            games=self.config.games,
            book_size=lineup.book_size,
            tolerance=3.0 if match.tolerance is None else match.tolerance,
            seed=match.seed,
            hold=lineup.watching,
        )

    @classmethod
    def best(cls, verdict: PeakVerdict) -> str | None:
        return str(verdict["best"])

    @classmethod
    def answer(cls, verdict: PeakVerdict, evidence: Evidence) -> Iterator[str]:
        best, baseline = verdict["best_snapshot"], evidence.opponents[0]
        field = figures.count(len(verdict["estimates"]) - 1, "snapshot")
        if verdict["phase"] == "search" or best not in evidence.confirmations:
            yield f"At {evidence.time}, {best} heads the search among {field} so far."
        else:
            score = margin(evidence.confirmations[best])
            yield f"At {evidence.time}, {best} is the pick of {field}. Against {baseline} it scores {score}."
        yield verdict["reason"]

    @classmethod
    def standing(cls, verdict: PeakVerdict) -> str:
        return str(verdict["reason"])

    @classmethod
    def estimates(cls, verdict: PeakVerdict) -> Mapping[str, Strength]:
        return {
            name: Strength(its["elo"], its["low"], its["high"], verdict["probabilities"][name])
            for name, its in verdict["estimates"].items()
        }


MODE = PeakMode
