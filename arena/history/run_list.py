"""`arena.list_runs`: a row for each run, with its answer."""

import math
import os
from collections import defaultdict
from collections.abc import Iterator
from datetime import datetime

import pandas as pd

from arena import figures
from arena.errors import InputError, suggest
from arena.history.folders import find_runs
from arena.history.stored import PastRun, PastSeries, read_runs, tally_of, turned
from arena.language import _
from arena.modes import mode_named
from arena.modes.base import QuotedGames
from arena.report.document import Table
from arena.report.plain import as_text, printable, wrapped
from arena.report.run import command_state
from arena.report.wording import run_state
from arena.stats.ranking import rank_key
from arena.stats.tally import Tally
from arena.tables import Rows, as_csv, json_pieces

FORMATS = ("text", "json", "csv")
_COLUMNS = ["run", "date", "mode", "time", "games", "state", "answer"]


def list_runs(*folders: str | os.PathLike[str]) -> pd.DataFrame:
    """Return the runs in or below the folders, the latest last. Default: those in `results`."""
    runs, unreadable = read_runs(find_runs(folders))
    rows = [(folder.as_posix(), None, "", "", 0, "unreadable", cause) for folder, cause in unreadable.items()]
    return pd.DataFrame([*rows, *map(_row, runs)], columns=_COLUMNS).astype({"date": "datetime64[s]"})


def render_runs(runs: pd.DataFrame, format: str = "text") -> str:
    """Return what `list_runs` found as text, in which each answer has lines of its own, or for programs."""
    runs = runs.assign(date=runs["date"].dt.strftime("%Y-%m-%d %H:%M").fillna(""))
    if format == "json":
        return "".join(json_pieces({"runs": Rows.of(runs)}))
    if format == "csv":
        return as_csv(runs)
    if format != "text":
        raise InputError(f"There is no format {format!r} for a list of runs. {suggest(format, FORMATS)}")
    headers = [_("Run"), _("Date"), _("Mode"), _("Time"), _("Games"), _("State")]
    rows = [
        (" ".join(run.splitlines()), date[:10], mode, time, f"{games:,}", run_state(state) if date else _("unreadable"))
        for run, date, mode, time, games, state in runs[_COLUMNS[:-1]].itertuples(index=False)
    ]
    header, *lines = as_text([Table(headers, [False, False, False, False, True, False], rows)]).splitlines()
    answers = ("".join(f"    {line}\n" for line in wrapped(printable(answer), 76)) for answer in runs["answer"])
    return f"{header}\n" + "".join(f"{line}\n{answer}" for line, answer in zip(lines, answers, strict=True))


def _row(run: PastRun) -> tuple[object, ...]:
    current = [series for series in run.series if series.current] or run.series[-1:]
    games = run.side_games + sum(2 * len(pairing.pairs) for series in run.series for pairing in series.pairings)
    state = command_state(run.state, run.updated)
    answer = " ".join(sentence for series in current for sentence in _answer(series)) or _("There is no result yet.")
    mode, times = current[0].mode if current else "", ",".join(series.time for series in current)
    return run.folder.as_posix(), datetime.fromtimestamp(run.updated), mode, times, games, state, answer


def _answer(series: PastSeries) -> Iterator[str]:
    """Yield the first sentence of the mode's answer, or else one that names the leader, if there are games."""
    mode = mode_named(series.mode)
    opponents = [player.row["label"] for player in series.players if player.is_opponent]
    tallies: defaultdict[tuple[str, str], Tally] = defaultdict(Tally)
    lines: defaultdict[str, Tally] = defaultdict(Tally)
    confirmations = {}
    for player, opponent, pairs, is_confirmation, _tuned in series.pairings:
        if player.is_opponent:
            player, opponent, pairs = opponent, player, turned(pairs)
        name, tally = player.row["label"], tally_of(pairs)
        if is_confirmation:
            confirmations[name] = tally
        elif player.row["state"] != "absent" and opponent.row["state"] != "absent":
            tallies[name, opponent.row["label"]] += tally
            if opponent.is_opponent:
                lines[name] += tally
    if mode.has_verdict and series.verdict:
        yield next(iter(mode.answer(series.verdict, QuotedGames(series.time, opponents, lines, confirmations))))
    elif tallies and opponents:
        rated = {name: its for name, its in mode.strengths(None, tallies, opponents).items() if not math.isnan(its.elo)}
        if not rated:
            return
        name = max(rated, key=lambda name: rank_key(*rated[name][:3]))
        sentence = (
            _("At {time}, {player} is first of {count}, at {elo} Elo against {opponent} ({interval}).")
            if len(rated) > 1
            else _("At {time}, {player} stands at {elo} Elo against {opponent} ({interval}).")
        )
        yield sentence.format(
            time=series.time,
            player=name,
            count=len(rated),
            elo=figures.elo(rated[name].elo),
            opponent=", ".join(opponents),
            interval=figures.interval(rated[name].low, rated[name].high),
        )
