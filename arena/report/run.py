"""One run's frames, each made when it is first wanted."""

import time
from collections import defaultdict
from functools import cached_property
from pathlib import Path
from typing import Any

import pandas as pd

from arena.modes import mode_named
from arena.report.endings import adjudication_frame, ending_frame
from arena.report.hosts import host_frame
from arena.report.pairings import count_pairs, pair_outcomes, pairing_frame
from arena.report.players import player_frame, roster_frame, times_played
from arena.report.publishing import PathHider
from arena.report.standings import FIGURES, Standings
from arena.stats.line import odds
from arena.stats.tally import Tally
from arena.store.database import REASONS
from arena.store.frames import read_run

SILENCE_S = 60
"""A running command writes every few seconds, so one that has been silent for this long was probably killed."""
_PLAYER_COLUMNS = ["series", "time", "player"]


def command_state(state: str, updated: float) -> str:
    """Return a command's stored state, or "silent" if it should be running and has stopped writing."""
    return "silent" if state == "running" and time.time() - updated > SILENCE_S else state


class Run:
    """The store as of one moment. Frames are indexed by the store's ids."""

    def __init__(self, folder: Path, name: str, *, turned: bool) -> None:
        self.folder, self.name, self.turned = folder, name, turned
        self.stored = read_run(folder)
        self.stored.series["time"] = times_played(self.stored)
        self.pairs = pair_outcomes(self.stored)
        self.roster = roster_frame(self.stored, self.pairs)
        series = self.stored.series.loc[self.roster["series"].unique()]
        self.series = series.assign(verdict=pd.Series(map(self._verdict, series.index), series.index, object))

    def _verdict(self, series: int) -> Any:
        """Return a series' verdict, unless it rests on players that others have replaced since."""
        mode, verdict = mode_named(self.stored.series["mode"][series]), self.stored.series["verdict"][series]
        players = self.roster[self.roster["series"] == series]
        if not (verdict and players["superseded"].any()):
            return verdict
        pairings = self.stored.pairings.loc[self.pairs["pairing"].unique(), ["player", "opponent"]]
        present = players[~players["superseded"]]
        met = present["player"][present.index.isin(pairings[pairings.isin(present.index).all(axis=1)].stack())]
        named = {mode.best(verdict), mode.pick(verdict)} - {None}
        return verdict if len(met) and named <= set(met) else None

    @cached_property
    def state(self) -> str:
        """The latest command's: running, done, interrupted, failed, or silent (probably killed)."""
        if self.stored.commands.empty:
            return "done"
        latest = self.stored.commands.iloc[-1]
        return command_state(latest["state"], latest["updated"])

    @cached_property
    def verdict(self) -> dict[str, Any] | None:
        return next((row["verdict"] for _, row in self.series.iterrows() if row["current"] and row["verdict"]), None)

    @cached_property
    def config_folder(self) -> str:
        """Where the latest command's config was, if the store knows."""
        return next(filter(None, self.stored.commands["folder"][::-1]), "")

    @cached_property
    def hide_paths(self) -> PathHider:
        described = self.stored.players["description"]
        paths = [path for its in described for path in (*its.get("files", ()), *its.get("command", ()))]
        paths += [its.get(key) or "" for its in described for key in ("snapshot", "checkpoint")]
        paths += [conditions.get("book_path", "") for conditions in self.stored.series["conditions"]]
        return PathHider([*paths, str(self.folder.absolute())], self.config_folder)

    @cached_property
    def counted(self) -> pd.DataFrame:
        """The stored games that are neither side games nor set aside."""
        games = self.stored.games
        left_out = games["aside"] | games["side"]
        return games[~left_out] if left_out.any() else games

    @cached_property
    def steering(self) -> pd.DataFrame:
        """The stored side games that are not set aside."""
        games = self.stored.games
        return games[games["side"] & ~games["aside"]]

    @cached_property
    def tallies(self) -> dict[int, Tally]:
        return count_pairs(self.pairs, "pairing")

    @cached_property
    def pairings(self) -> pd.DataFrame:
        return pairing_frame(self.stored, self.roster, self.pairs, self.tallies, self.picked, turned=self.turned)

    @cached_property
    def _results(self) -> pd.DataFrame:
        """The pairings that have games and are no side pairings. Of a tune's confirmations, the one played last."""
        pairings = self.stored.pairings
        rows = pairings[~pairings["side"] & pairings.index.isin(self.tallies)]
        if (rows["options"] == "").all():
            return rows
        by_last_pair = self.pairs["pairing"].drop_duplicates(keep="last")
        rows = rows.loc[by_last_pair[by_last_pair.isin(rows.index)]]
        return rows.drop_duplicates(["player", "opponent", "confirmation"], keep="last")

    @cached_property
    def standings(self) -> dict[int, Standings]:
        """By series, with those of the latest command first."""
        labels, series_of = (self.stored.players[column].to_dict() for column in ("label", "series"))
        met: dict[tuple[int, bool], dict[tuple[str, str], Tally]] = defaultdict(dict)
        for number, player, opponent, confirmation in self._results[
            ["player", "opponent", "confirmation"]
        ].itertuples():
            met[series_of[player], bool(confirmation)][labels[player], labels[opponent]] = self.tallies[number]
        named = self.series.assign(baseline_name=self.series["baseline"].map(labels).fillna(""))
        rosters = self.roster.groupby("series")
        return {
            number: Standings(series, rosters.get_group(number), met[number, False], met[number, True])
            for number, series in zip(named.index, named.to_dict("records"), strict=True)
        }

    def short_meetings(self, series: int) -> dict[str, dict[tuple[str, str], Tally]]:
        """Return a series' short games by their limit, as far as both sides had the same."""
        pairings, met = self.stored.pairings, defaultdict[str, dict[tuple[str, str], Tally]](dict)
        own = pairings["player"].isin(self.standings[series].roster.index) & pairings.index.isin(self.tallies)
        short = (
            pairings["side"] & (pairings["options"] == "") & (pairings["player_limit"] == pairings["opponent_limit"])
        )
        for number, limit in zip(pairings.index[own & short], pairings["player_limit"][own & short], strict=True):
            met[limit][self.sides(number)] = self.tallies[number]
        return met

    def sides(self, pairing: int) -> tuple[str, str]:
        """Return the labels of a pairing's player and opponent."""
        labels, pairings = self.stored.players["label"], self.stored.pairings
        return labels[pairings["player"][pairing]], labels[pairings["opponent"][pairing]]

    def confirmations(self, series: int) -> dict[str, list[int]]:
        """Return the ids of each player's latest confirmation against each of today's opponents."""
        pairings, roster = self._results, self.standings[series].roster
        opponents = roster.index[roster["player"].isin(self.standings[series].opponents)]
        rows = pairings[(pairings["confirmation"] == 1) & pairings["opponent"].isin(opponents)]
        return {roster["player"][player]: its.index.tolist() for player, its in rows.groupby("player")}

    @cached_property
    def picked(self) -> set[int]:
        """The ids of the confirmations of each verdict's pick."""
        picks = {series: its.mode.pick(its.verdict) for series, its in self.standings.items() if its.verdict}
        return {number for series, pick in picks.items() for number in self.confirmations(series).get(pick or "", ())}

    def pairing_ids(self, series: int, player: str, others: list[str]) -> list[int]:
        """Return the ids of a player's lines against these others, whichever side is named first."""
        rows, wanted = self.pairings, [{player, other} for other in others]
        rows = rows[(rows["series"] == series) & (rows["games"] > 0) & ~(rows["confirmation"] | rows["biased"])]
        sides = zip(rows.index, rows["player"].tolist(), rows["opponent"].tolist(), strict=True)
        return [number for number, *its in sides if set(its) in wanted]

    @cached_property
    def ratings(self) -> pd.DataFrame:
        roster = self.roster[self.roster["disabled"].isna() | self.roster.index.isin(self.played.index)]
        players = [(self.standings[series], player) for series, player in roster[["series", "player"]].to_numpy()]
        figures = pd.DataFrame([its.rating(player) for its, player in players], roster.index, FIGURES, float)
        return pd.concat(
            [
                roster[_PLAYER_COLUMNS],
                figures,
                self.played.reindex(roster.index, fill_value=0).rename("games"),
                roster[["family", "step", "baseline", "current", "state"]],
            ],
            axis=1,
        ).assign(anchor=pd.Series([its.reference == player for its, player in players], roster.index, bool))

    @cached_property
    def strengths(self) -> pd.DataFrame:
        columns = [*_PLAYER_COLUMNS, "family", "step", *FIGURES, "rating", "baseline", "anchor", "current", "state"]
        frames = [standings.strengths[columns] for standings in self.standings.values()]
        rows = pd.concat(frames) if frames else pd.DataFrame(columns=columns)
        return rows.assign(games=self.played.reindex(rows.index, fill_value=0))

    @cached_property
    def estimates(self) -> pd.DataFrame:
        current = (its.estimates for its in self.standings.values() if its.current)
        rows = [(player, *strength) for estimates in current for player, strength in estimates.items()]
        players = self.roster.loc[self.roster["current"], [*_PLAYER_COLUMNS, "family", "step", "baseline", "state"]]
        return players.merge(pd.DataFrame(rows, columns=["player", *FIGURES, "probability_best"]), on="player")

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
        return self._named(self.counted, self.stored.pairings[~self.stored.pairings["side"]])

    @cached_property
    def side_games(self) -> pd.DataFrame:
        return self._named(self.steering, self.stored.pairings[self.stored.pairings["side"]])

    def _named(self, games: pd.DataFrame, pairings: pd.DataFrame) -> pd.DataFrame:
        players = self.stored.players
        asked = pairings["player"].map(players["series"]).map(self.stored.series["time"])
        limits = zip(asked, pairings["player_limit"], pairings["opponent_limit"], strict=True)
        times = pd.Series([odds(first or time, second or time) for time, first, second in limits], pairings.index)
        named = pd.DataFrame(
            {
                "game": games.index,
                "time": _names(games["pairing"], times),
                "black": _names(games["black"], players["label"]),
                "white": _names(games["white"], players["label"]),
                "winner": _names(games["result"], pd.Series({1: "black", -1: "white"})),
                "reason": _names(games["reason"], pd.Series(map(str, REASONS))),
                "host": _names(games["host"], self.stored.hosts["name"]),
            },
            games.index,
        )
        ids = ["black", "white", "result", "reason", "host", "pairing", "aside", "side"]
        return named.join(games.drop(columns=ids))


def _names(ids: "pd.Series[int]", names: "pd.Series[Any]") -> "pd.Series[Any]":
    return ids.map(names.astype("category"))
