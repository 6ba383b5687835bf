"""`arena.ratings`: one rating list for each set of conditions, over many runs."""

import os
from collections.abc import Iterator, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

import pandas as pd

from arena import figures
from arena.errors import InputError, suggest
from arena.history.beaten import safe_to_delete, snapshot_of
from arena.history.folders import find_runs
from arena.history.join import book_name, join_runs
from arena.history.rating_list import UNPLACED, RatingList
from arena.history.stored import PastRun, read_runs
from arena.language import _
from arena.report.answer import names
from arena.report.document import Block, Cautions, Heading, Note, Table, Verbatim
from arena.report.plain import as_markdown, as_text, wrapped
from arena.report.publishing import from_here
from arena.tables import Rows, as_csv, json_pieces

FORMATS = ("text", "json", "csv", "markdown")
_COLUMNS = ["player", "time", "elo", "elo_low", "elo_high", "games", "list", "linked", "beaten_by", "snapshot"]


def ratings(*folders: str | os.PathLike[str]) -> "RatingLists":
    """Rate the players of all the runs in or below the folders, whatever they were called. Default: `results`."""
    return RatingLists(*read_runs(find_runs(folders)))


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
                *its.placed.get(name, UNPLACED),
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
        own = _public(its.conditions)
        others = [_public(other.conditions) for other in self._lists if other.time == its.time]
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
        if (surest := its.surest[0]) != first and surest not in its.anchors.values():
            yield _("The safest choice is {player}, whose interval starts highest.").format(player=surest)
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


def _public(conditions: dict[str, Any]) -> dict[str, Any]:
    """Return the conditions that make a list, with the book by its name alone."""
    keys = ("max_plies", "declaration", "adjudication", "margin_ms", "move_timeout_s", "reference_nps")
    return {"book": book_name(conditions)} | {key: conditions.get(key) for key in ("book_size", "opening_plies", *keys)}
