"""`arena.ratings`: one rating list for each set of conditions, over many runs."""

import math
import os
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

import pandas as pd

from arena import figures
from arena.errors import InputError, suggest
from arena.history.beaten import find_beaten, is_clearly_ahead, safe_to_delete, snapshot_of
from arena.history.folders import find_runs
from arena.history.join import Joined, group_numbers, join_runs
from arena.history.stored import Appearance, PastRun, read_runs
from arena.language import _
from arena.report.answer import names
from arena.report.document import Block, Cautions, Heading, Note, Table, Verbatim
from arena.report.plain import as_markdown, as_text, wrapped
from arena.report.publishing import from_here
from arena.stats.ratings import Rating, fit_ratings
from arena.tables import Rows, as_csv, json_pieces

FORMATS = ("text", "json", "csv", "markdown")
MAX_PLAYERS = 5000
"""In one list. The fit's memory grows with the square of this."""
_COLUMNS = ["player", "time", "elo", "elo_low", "elo_high", "games", "list", "linked", "beaten_by", "snapshot"]
_UNPLACED = Rating(math.nan, math.nan, math.nan)


def ratings(*folders: str | os.PathLike[str]) -> "RatingLists":
    """Rate the players of all the runs in or below the folders, whatever they were called. Default: `results`."""
    return RatingLists(*read_runs(find_runs(folders)))


class RatingList:
    """The ratings under one set of conditions."""

    def __init__(self, joined: Joined) -> None:
        self.time, self.conditions, self.doubles = joined.time, joined.conditions, joined.doubles
        played: Counter[int] = Counter()
        for sides, tally in joined.tallies.items():
            played.update(dict.fromkeys(sides, tally.games))
        if len(played) > MAX_PLAYERS:
            raise InputError(
                f"a rating list holds at most {MAX_PLAYERS:,} players, not {len(played):,}. Name fewer runs."
            )
        labels = dict(zip(played, _labels([joined.players[number] for number in played]), strict=True))
        self.players = {name: joined.players[number] for number, name in labels.items()}
        self.games = {name: played[number] for number, name in labels.items()}
        tallies = {(labels[player], labels[opponent]): tally for (player, opponent), tally in joined.tallies.items()}
        self.pins = {name: pins[-1] for name, its in self.players.items() if (pins := _pins(its))}
        self.anchors = self._find_anchors(list(tallies))
        """For each player that is linked to the scale, the player from whose rating its own is measured."""
        self.fit = fit_ratings(tallies, next(iter(self.anchors.values())))
        placed = [(its, name) for name in self.players if not math.isnan((its := self._rating(name)).elo)]
        self.placed = {name: its for its, name in sorted(placed, key=lambda item: item[0], reverse=True)}
        """The players that have a rating, the strongest first."""
        self.unplaced = [name for name in self.players if name not in self.placed]
        surest = sorted(self.placed, key=lambda name: -self.placed[name].low)
        self.beaten = find_beaten(self.fit, {name: self.players[name] for name in surest})

    def _find_anchors(self, meetings: list[tuple[str, str]]) -> dict[str, str]:
        """Link the groups that hold a pinned player; or else the largest, with its most played opponent at 0."""
        numbers = group_numbers([*((name,) for name in self.players), *meetings])
        group = dict(zip(self.players, numbers, strict=False))
        sizes = Counter(group.values())

        def merit(name: str) -> tuple[int, bool, int]:
            return sizes[group[name]], any(each.is_opponent for each in self.players[name]), self.games[name]

        anchors = {group[name]: name for name in sorted(self.pins, key=merit) or [max(self.players, key=merit)]}
        return {name: anchors[group[name]] for name in self.players if group[name] in anchors}

    def _rating(self, name: str) -> Rating:
        if not (anchor := self.anchors.get(name)):
            return _UNPLACED
        return Rating(*(self.pins.get(anchor, 0) + figure for figure in self.fit.compare(name, anchor)[:3]))

    def rivals_of_the_first(self) -> list[str]:
        """Return the players that the first of the list is not clearly ahead of."""
        first, *others = self.placed
        return [
            name
            for name in others
            if not (
                is_clearly_ahead(self.fit, first, name, len(self.placed))
                if self.anchors[name] == self.anchors[first]
                else self.placed[first].low > self.placed[name].high
            )
        ]


class RatingLists:
    """What `arena.ratings` returns: a list for each set of conditions, the one with the most games first."""

    def __init__(self, runs: Sequence[PastRun], unreadable: dict[Path, str]) -> None:
        self._lists = sorted(map(RatingList, join_runs(runs)), key=lambda its: -sum(its.games.values()))
        self._side_games = sum(run.side_games for run in runs)
        self.cautions = list(unreadable.values())
        """Why any run was left out."""

    def __repr__(self) -> str:
        return self.render()

    def _repr_markdown_(self) -> str:
        return self.render("markdown")

    @cached_property
    def ratings(self) -> pd.DataFrame:
        """A row for each player of each list. One that is not linked to the scale has no figures."""
        rows = [
            (
                name,
                its.time,
                *its.placed.get(name, _UNPLACED),
                its.games[name],
                number,
                name in its.placed,
                its.beaten[name][0] if name in its.beaten else None,
                str(from_here(Path(path))) if (path := snapshot_of(its.players[name][-1])) else None,
            )
            for number, its in enumerate(self._lists, 1)
            for name in (*its.placed, *its.unplaced)
        ]
        return pd.DataFrame(rows, columns=_COLUMNS)

    @cached_property
    def safe_to_delete(self) -> list[Path]:
        """The snapshots that are clearly beaten wherever they have played, by one that is still on the disk."""
        return safe_to_delete(
            (appearances, [its.players[winner] for winner in its.beaten.get(name, ())])
            for its in self._lists
            for name, appearances in its.players.items()
        )

    def render(self, format: str = "text") -> str:
        match format:
            case "text":
                blocks = (Note("\n".join(wrapped(b.text, 80))) if isinstance(b, Note) else b for b in self._blocks())
                return as_text(blocks).lstrip("\n")
            case "markdown":
                return as_markdown(self._blocks())
            case "csv":
                return as_csv(self.ratings)
            case "json":
                lists = [
                    {
                        "list": number,
                        "time": its.time,
                        "conditions": _public(its.conditions),
                        "not_linked": its.unplaced,
                    }
                    for number, its in enumerate(self._lists, 1)
                ]
                parts = {"ratings": Rows.of(self.ratings), "lists": lists, "cautions": self.cautions}
                return "".join(json_pieces(parts | {"safe_to_delete": self._deletable()}))
        raise InputError(f"There is no format {format!r} for ratings. {suggest(format, FORMATS)}")

    def _deletable(self) -> list[str]:
        return [str(from_here(path)) for path in self.safe_to_delete]

    def _blocks(self) -> Iterator[Block]:
        for its in self._lists:
            yield Heading(_("Ratings at {time}").format(time=its.time) + self._what_sets_apart(its))
            yield _table(its)
            yield from map(Note, _sentences(its))
        if not self._lists:
            yield Note(_("These runs have no games to rate yet."))
        if self._side_games:
            sentence = _("{games:,} short games and tuning games are left out, since they were played otherwise.")
            yield Note(sentence.format(games=self._side_games))
        if self.safe_to_delete:
            yield Heading(_("Clearly beaten, and safe to delete"))
            yield Verbatim("\n".join(self._deletable()))
            yield Note(_("A stronger snapshot than each of these is still on the disk. Nothing was deleted."))
        if self.cautions:
            yield Cautions(self.cautions)

    def _what_sets_apart(self, its: RatingList) -> str:
        """Return the conditions in which a list differs from others at its time."""
        own, others = (
            _public(its.conditions),
            [_public(other.conditions) for other in self._lists if other.time == its.time],
        )
        keys = [key for key in own if any(other.get(key) != own[key] for other in others)]
        return f" ({', '.join(f'{key} = {own[key]}' for key in keys)})" if keys else ""


def _table(its: RatingList) -> Table:
    headers = ["#", _("Player"), _("Elo"), _("95% interval"), _("Games")]
    write = (lambda elo: figures.elo(elo).lstrip("+")) if its.pins else figures.elo
    rows = [
        (str(rank), name, write(elo), "" if low == high else f"[{write(low)}, {write(high)}]", f"{its.games[name]:,}")
        for rank, (name, (elo, low, high)) in enumerate(its.placed.items(), 1)
    ]
    return Table(headers, [True, False, True, True, True], rows)


def _sentences(its: RatingList) -> Iterator[str]:
    first, *others = its.placed
    if others and (rivals := its.rivals_of_the_first()):
        sentence = _("{player} is first, but that may be luck. These may be as strong: {players}.")
        yield sentence.format(player=first, players=names(rivals, 8))
    elif others:
        yield _("{player} is clearly the strongest.").format(player=first)
    anchors = list(dict.fromkeys(its.anchors.values()))
    for anchor in anchors:
        yield _("Elo is measured from {player}, at {rating:g}.").format(player=anchor, rating=its.pins.get(anchor, 0))
    for name, pin in its.pins.items():
        if name in its.placed and not its.placed[name].low <= pin <= its.placed[name].high:
            sentence = _("{player} has rating = {rating:g}, which these games do not bear out.")
            yield sentence.format(player=name, rating=pin)
    if its.unplaced:
        sentence = _("Not linked to this list by any wins and losses: {players}. Play one of them against {player}.")
        yield sentence.format(players=names(its.unplaced, 30), player=anchors[0])
    if its.doubles:
        yield _("{games:,} games that another run holds too are counted once.").format(games=its.doubles)


def _labels(players: Sequence[Sequence[Appearance]]) -> list[str]:
    """Give each player its latest name. Where two share one, the run tells them apart."""
    latest = [appearances[-1] for appearances in players]
    labels = [each.row["label"] for each in latest]
    for qualifiers in ([each.run.folder.name for each in latest], [each.run.folder.as_posix() for each in latest]):
        uses = Counter(labels)
        labels = [
            f"{each.row['label']} ({qualifier})" if uses[label] > 1 else label
            for label, each, qualifier in zip(labels, latest, qualifiers, strict=True)
        ]
    uses = Counter(labels)
    return [f"{label} {number}" if uses[label] > 1 else label for number, label in enumerate(labels, 1)]


def _pins(appearances: Sequence[Appearance]) -> list[float]:
    return [rating for each in appearances if (rating := each.description.get("rating")) is not None]


def _public(conditions: dict[str, Any]) -> dict[str, Any]:
    """Return the conditions that make a list, with the book by its name alone."""
    keys = ("max_plies", "declaration", "adjudication", "margin_ms", "move_timeout_s", "reference_nps")
    book = Path(conditions.get("book_path", "").replace("\\", "/")).name
    return {"book": book} | {key: conditions.get(key) for key in ("book_size", "opening_plies", *keys)}
