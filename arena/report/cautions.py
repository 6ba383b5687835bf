"""What a reader must know before trusting a run's figures."""

import shlex
from collections.abc import Iterable, Iterator

import pandas as pd

from arena import figures
from arena.report.players import FAULT_COLUMNS
from arena.report.run import Run

MOST_OF_A_KIND = 8
NOTABLE_TIME_SHARE = 1.5
NOTABLE_FAULT_SHARE = 0.005
_STATES = {
    "running": "The run is still going on.",
    "interrupted": "The run was interrupted; the same `arena run` continues it.",
    "silent": "The run has gone silent; if it was killed, the same `arena run` continues it.",
    "failed": "The run could not be completed.",
}


def cautions(run: Run) -> list[str]:
    state = [_STATES[run.state]] if run.state in _STATES else []
    if run.state == "failed":
        latest = run.stored.notices[run.stored.notices["command"] == run.stored.commands.index[-1]]
        state += [f"It stopped with: {cause}" for cause in latest["text"][latest["kind"] == "error"]]
    kinds = (_disabled, _faults, _repeats, _little_time, _much_time, _hosts, _older_games)
    return state + [sentence for kind in kinds for sentence in _first_few(kind(run))]


def _first_few(sentences: Iterable[str]) -> list[str]:
    kept = list(dict.fromkeys(sentences))
    rest = len(kept) - MOST_OF_A_KIND
    return [*kept[:MOST_OF_A_KIND], f"And {rest:,} more like these."] if rest > 1 else kept


def _disabled(run: Run) -> Iterator[str]:
    for player, cause in run.roster.loc[run.roster["current"], ["player", "disabled"]].dropna().to_numpy():
        yield f"{player} is disabled: {cause}"


def _faults(run: Run) -> Iterator[str]:
    """Give the total, and name the players whose figures the faults could move."""
    players = run.players
    if total := players["losses_by_fault"].sum():
        yield f"Faults decided {total:,} of {len(run.counted):,} games ({_causes(players)}); the results include them."
    named = players[players["losses_by_fault"] > NOTABLE_FAULT_SHARE * players["games"]]
    for number, player in named.sort_values("losses_by_fault", ascending=False, kind="stable").iterrows():
        yield (
            f"At {player['time']}, {player['player']} lost {player['losses_by_fault']:,} of its {player['games']:,}"
            f" games by fault ({_causes(named[named.index == number])})."
        )


def _causes(players: pd.DataFrame) -> str:
    totals = {reason: players[column].sum() for reason, column in FAULT_COLUMNS.items()}
    return ", ".join(f"{reason} {total:,}" for reason, total in totals.items() if total)


def _repeats(run: Run) -> Iterator[str]:
    games, distinct = run.pairings["games"].sum(), run.pairings["distinct_games"].sum()
    if distinct < games:
        yield f"Only {distinct:,} of the {games:,} games are distinct. Intervals and verdicts rest on those alone."


def _little_time(run: Run) -> Iterator[str]:
    for player in run.players[run.players["uses_little_time"]].to_dict("records"):
        yield (
            f"At {player['time']}, {player['player']} used only {player['time_share']:.0%} of the time that it was"
            f" given ({player['ms_per_move']:,.1f} ms a move). Check its time options and its own book."
        )


def _much_time(run: Run) -> Iterator[str]:
    overrunning = run.players[run.players["overruns"] > 0]
    for player in overrunning[overrunning["time_share"] > NOTABLE_TIME_SHARE].to_dict("records"):
        yield (
            f"At {player['time']}, {player['player']} used {player['time_share']:.0%} of the time that it was given."
            " A lower `margin` would hold it to the clock."
        )


def _hosts(run: Run) -> Iterator[str]:
    for host in run.hosts.to_dict("records"):
        if host["disagrees"]:
            command = shlex.join(["arena", "hosts", run.folder.as_posix(), "--set-aside", host["host"]])
            yield (
                f"The results of host {host['host']} disagree with the others' ({figures.p_clause(host['p_value'])})."
                f" To replay its games elsewhere, give `{command}` and then the same `arena run`."
            )
        if host["games_set_aside"]:
            yield f"{host['games_set_aside']:,} games of host {host['host']} are set aside, and count in no result."


def _older_games(run: Run) -> Iterator[str]:
    if run.roster["superseded"].any():
        yield (
            "A name that ends in ~N is an earlier player of that name, whose files, options or match settings have"
            " changed since. It has lines of its own."
        )
