"""One run's frames, each made when it is first wanted."""

import time
from collections import defaultdict
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from arena.report.endings import adjudication_frame, ending_frame
from arena.report.hosts import host_frame
from arena.report.pairings import count_pairs, pair_outcomes, pairing_frame
from arena.report.players import player_frame, roster_frame, times_played
from arena.stats.elo import estimate
from arena.stats.ratings import Ratings, fit_ratings
from arena.stats.tally import Tally
from arena.store.database import REASONS
from arena.store.frames import read_run

FIGURES = ["elo", "elo_low", "elo_high"]
SILENCE_S = 60
"""A running command writes every few seconds, so one that has been silent for this long was probably killed."""


class Run:
    """The store as of one moment. Frames are indexed by the store's ids."""

    def __init__(self, folder: Path, name: str, *, turned: bool) -> None:
        self.folder, self.name, self.turned = folder, name, turned
        self.stored = read_run(folder)
        self.stored.series["time"] = times_played(self.stored)
        self.pairs = pair_outcomes(self.stored)
        self.roster = roster_frame(self.stored, self.pairs)
        self.series = self.stored.series.loc[self.roster["series"].unique()]

    @cached_property
    def state(self) -> str:
        """The latest command's: running, done, interrupted, failed, or silent (probably killed)."""
        if self.stored.commands.empty:
            return "done"
        latest = self.stored.commands.iloc[-1]
        silent = time.time() - latest["updated"] > SILENCE_S
        return "silent" if latest["state"] == "running" and silent else str(latest["state"])

    @cached_property
    def verdict(self) -> dict[str, Any] | None:
        return next((row["verdict"] for _, row in self.series.iterrows() if row["current"] and row["verdict"]), None)

    @cached_property
    def counted(self) -> pd.DataFrame:
        """The stored games that are not set aside."""
        games = self.stored.games
        return games[~games["aside"]] if games["aside"].any() else games

    @cached_property
    def tallies(self) -> dict[int, Tally]:
        return count_pairs(self.pairs, "pairing")

    @cached_property
    def pairings(self) -> pd.DataFrame:
        return pairing_frame(self.stored, self.roster, self.pairs, self.tallies, turned=self.turned)

    def baseline(self, series: int) -> str:
        """Return the label of the player whose rating is 0."""
        return self._baselines[series]

    @cached_property
    def _baselines(self) -> dict[int, str]:
        named = self.series["baseline"].map(self.stored.players["label"])
        anchors = self.roster[self.roster["baseline"]]
        return dict(zip(self.series.index, named, strict=True)) | dict(
            zip(anchors["series"], anchors["player"], strict=True)
        )

    @cached_property
    def meetings(self) -> dict[int, dict[tuple[str, str], Tally]]:
        """For each series, the games between two players, search and confirmation together."""
        return self._tallies_by_name(with_confirmations=True)

    @cached_property
    def _lines(self) -> dict[int, dict[tuple[str, str], Tally]]:
        return self._tallies_by_name(with_confirmations=False)

    def _tallies_by_name(self, *, with_confirmations: bool) -> dict[int, dict[tuple[str, str], Tally]]:
        labels, series = (self.stored.players[column].to_dict() for column in ("label", "series"))
        meetings: dict[int, dict[tuple[str, str], Tally]] = defaultdict(dict)
        for number, player, opponent, confirmation in self.stored.pairings[
            ["player", "opponent", "confirmation"]
        ].itertuples():
            if (tally := self.tallies.get(number)) and (with_confirmations or not confirmation):
                met, key = meetings[series[player]], (labels[player], labels[opponent])
                met[key] = met[key] + tally if key in met else tally
        return meetings

    @cached_property
    def fits(self) -> dict[int, Ratings]:
        return {series: fit_ratings(self.meetings[series], self.baseline(series)) for series in self.series.index}

    @cached_property
    def ratings(self) -> pd.DataFrame:
        roster = self.roster[self.roster["disabled"].isna() | self.roster.index.isin(self.played.index)]
        figures = [
            self.fits[series].players.get(player, (np.nan, -np.inf, np.inf))
            for series, player in zip(roster["series"], roster["player"], strict=True)
        ]
        return pd.concat(
            [
                roster[["series", "time", "player"]],
                pd.DataFrame(figures, roster.index, FIGURES, float),
                self.played.reindex(roster.index, fill_value=0).rename("games"),
                roster[["family", "baseline", "current"]],
            ],
            axis=1,
        )

    @cached_property
    def estimates(self) -> pd.DataFrame:
        verdict = self.verdict or {}
        rows = [
            (name, its["elo"], its["low"], its["high"], verdict["probabilities"][name])
            for name, its in verdict.get("estimates", {}).items()
        ]
        players = self.roster.loc[self.roster["current"], ["series", "time", "player", "family", "baseline"]]
        figures = pd.DataFrame(rows, columns=["player", *FIGURES, "probability_best"])
        return players.merge(figures, on="player")

    def against_baseline(self, series: int, player: str) -> Tally:
        """Return the games of the player's line, which leave out any confirmation."""
        return self._lines[series].get((player, self.baseline(series)), Tally())

    def rests_on_line(self, series: int, player: str, games: int) -> bool:
        """Whether a player of so many games is judged by those against the baseline alone."""
        return (
            self.series.at[series, "mode"] in ("gauntlet", "sprt")
            or self.against_baseline(series, player).games == games
        )

    @cached_property
    def strengths(self) -> pd.DataFrame:
        """Each player's lead over the baseline, as the answer and the plots give it, in the order of `ratings`.

        It is a peak search's own estimate, the R of the line where it rests on that, and otherwise the rating.
        """
        rated = self.ratings[~self.ratings["baseline"] & (self.ratings["games"] > 0)]
        searched = self.estimates.set_index(["series", "player"])[FIGURES].apply(tuple, axis=1, result_type="reduce")
        rows = []
        for series, player, games, *rating in rated[["series", "player", "games", *FIGURES]].itertuples(index=False):
            by_line = self.rests_on_line(series, player, games)
            own = estimate(self.against_baseline(series, player))[:3] if by_line else rating
            rows.append(searched.get((series, player)) or own)
        return rated.assign(**pd.DataFrame(map(list, rows), rated.index, FIGURES, float))

    @cached_property
    def ranking_fits(self) -> dict[int, Ratings]:
        """The fits that the gaps in a ranking come from. A gauntlet's leaves out games against anybody else."""
        fits = dict(self.fits)
        for series in self.series.index[self.series["mode"] == "gauntlet"]:
            baseline = self.baseline(series)
            lines = {sides: tally for sides, tally in self._lines[series].items() if sides[1] == baseline}
            if lines != self.meetings[series]:
                fits[series] = fit_ratings(lines, baseline)
        return fits

    def ranking(self, series: int) -> pd.DataFrame:
        """The current players that the games can place, the strongest first, without the baseline."""
        rows = self.strengths
        rows = rows[(rows["series"] == series) & rows["current"] & rows["elo"].notna()]
        return rows.sort_values(["elo", "elo_low", "elo_high"], ascending=False, kind="stable")

    def pairing_id(self, series: int, player: str, *, confirmation: bool) -> int | None:
        """Return the id of a player's pairing with the baseline, if it has games."""
        rows, sides = self.pairings, ["opponent", "player"] if self.turned else ["player", "opponent"]
        found = (rows[sides] == [player, self.baseline(series)]).all(axis=1) & (rows["confirmation"] == confirmation)
        return next(iter(rows.index[found & (rows["series"] == series) & (rows["games"] > 0)]), None)

    @cached_property
    def played(self) -> "pd.Series[int]":
        """Games by player id. Everyone has Black in half of them."""
        return 2 * self.counted["black"].value_counts()

    @cached_property
    def players(self) -> pd.DataFrame:
        return player_frame(self.roster, self.counted)

    @cached_property
    def hosts(self) -> pd.DataFrame:
        return host_frame(self.stored, self.pairs)

    @cached_property
    def endings(self) -> pd.DataFrame:
        return ending_frame(self.counted)

    @cached_property
    def adjudication(self) -> pd.DataFrame:
        return adjudication_frame(self.counted, self.stored.audits)

    @cached_property
    def games(self) -> pd.DataFrame:
        games, players = self.counted, self.stored.players
        named = pd.DataFrame(
            {
                "game": games.index,
                "time": _names(games["black"], players["series"].map(self.stored.series["time"])),
                "black": _names(games["black"], players["label"]),
                "white": _names(games["white"], players["label"]),
                "winner": _names(games["result"], pd.Series({1: "black", -1: "white"})),
                "reason": _names(games["reason"], pd.Series(map(str, REASONS))),
                "host": _names(games["host"], self.stored.hosts["name"]),
            },
            games.index,
        )
        return named.join(games.drop(columns=["black", "white", "result", "reason", "host", "pairing", "aside"]))


def _names(ids: "pd.Series[int]", names: "pd.Series[Any]") -> "pd.Series[Any]":
    return ids.map(names.astype("category"))
