"""What a reader must know before trusting a run's figures."""

import shlex
from collections.abc import Iterable, Iterator
from typing import Any

from arena import figures
from arena.language import N_, _, translated
from arena.records import PlayerState
from arena.report import wording
from arena.report.answer import names
from arena.report.document import records
from arena.report.pairings import FAULT_CODES
from arena.report.players import FAULT_COLUMNS
from arena.report.publishing import from_here
from arena.report.run import Run

MOST_OF_A_KIND = 8
NOTABLE_TIME_SHARE = 1.5
NOTABLE_FAULT_SHARE = 0.005
_STATES = {
    "running": N_("The run is still going on."),
    "interrupted": N_("The run was interrupted; the same `arena run` continues it."),
    "silent": N_("The run has gone silent; if it was killed, the same `arena run` continues it."),
    "failed": N_("The run could not be completed."),
}


def cautions(run: Run) -> list[str]:
    kinds = (_state, _of_the_mode, _disabled, _deleted, _faults, _repeats, _odd_times, _hosts, _older_games)
    return [sentence for kind in kinds for sentence in _first_few(kind(run))]


def _first_few(sentences: Iterable[str]) -> list[str]:
    kept = list(dict.fromkeys(sentences))
    rest = len(kept) - MOST_OF_A_KIND
    return [*kept[:MOST_OF_A_KIND], _("And {count:,} more like these.").format(count=rest)] if rest > 1 else kept


def _state(run: Run) -> Iterator[str]:
    if run.state in _STATES:
        yield _(_STATES[run.state])
    if run.state == "failed":
        latest = run.stored.notices[run.stored.notices["command"] == run.stored.commands.index[-1]]
        told = run.roster["disabled"][run.roster["current"]].dropna()
        for cause in latest["text"][latest["kind"] == "error"]:
            if not any(its in cause for its in told):
                yield _("It stopped with: {cause}").format(cause=translated(cause))


def _of_the_mode(run: Run) -> Iterator[str]:
    for standings in run.standings.values():
        if standings.current and standings.verdict:
            yield from standings.mode.cautions(standings.verdict)


def _disabled(run: Run) -> Iterator[str]:
    for player, cause in run.roster.loc[run.roster["current"], ["player", "disabled"]].dropna().to_numpy():
        yield _("{player} is disabled: {cause}").format(player=player, cause=cause)


def _deleted(run: Run) -> Iterator[str]:
    deleted = run.roster["player"][run.roster["current"] & (run.roster["state"] == PlayerState.DELETED)]
    if len(deleted):
        text = _("Deleted since they played: {players}. Their games still count.")
        yield text.format(players=names(deleted.unique().tolist()))


def _faults(run: Run) -> Iterator[str]:
    """Give the totals, and name the players whose figures the faults could move."""
    players = records(run.players)
    if total := sum(player["losses_by_fault"] for player in players):
        text = _("Faults decided {count:,} of {games:,} games ({causes}); the results include them.")
        yield text.format(count=total, games=len(run.counted), causes=_causes(players))
    if total := run.steering["reason"].isin(FAULT_CODES).sum():
        text = _("Faults decided {count:,} of the {games:,} short or trial games.")
        yield text.format(count=total, games=len(run.steering))
    named = [player for player in players if player["losses_by_fault"] > NOTABLE_FAULT_SHARE * player["games"]]
    for player in sorted(named, key=lambda player: -player["losses_by_fault"]):
        text = _("At {time}, {player} lost {losses_by_fault:,} of its {games:,} games by fault ({causes}).")
        yield text.format_map(player | {"causes": _causes([player])})


def _causes(players: list[dict[str, Any]]) -> str:
    totals = {reason: sum(player[column] for player in players) for reason, column in FAULT_COLUMNS.items()}
    return _(", ").join(f"{wording.ending(reason)} {total:,}" for reason, total in totals.items() if total)


def _repeats(run: Run) -> Iterator[str]:
    games, distinct = run.pairings["games"].sum(), run.pairings["distinct_games"].sum()
    if distinct < games:
        yield _(
            "Only {distinct:,} of the {games:,} games are distinct; the others repeat earlier ones. "
            "Intervals and verdicts rest on the distinct games."
        ).format(distinct=distinct, games=games)


def _odd_times(run: Run) -> Iterator[str]:
    for fields in records(run.players):
        if fields["uses_little_time"]:
            yield _(
                "At {time}, {player} used only {time_share:.0%} of the time that it was given "
                "({ms_per_move:,.1f} ms a move). Check its time options and its own book."
            ).format(**fields)
        elif fields["overruns"] and fields["time_share"] > NOTABLE_TIME_SHARE:
            yield _("At {time}, {player} used {time_share:.0%} of the time that it was given.").format(**fields)


def _hosts(run: Run) -> Iterator[str]:
    for host in records(run.hosts):
        if host["disagrees"]:
            yield _(
                "The results of host {host} disagree with the others' ({p}). "
                "To replay its games elsewhere, give `{command}` and then the same `arena run`."
            ).format(
                host=host["host"],
                p=figures.p_clause(host["p_value"]),
                command=shlex.join(["arena", "hosts", from_here(run.folder).as_posix(), "--set-aside", host["host"]]),
            )
        if host["games_set_aside"]:
            text = _("{games:,} games of host {host} are set aside, and count in no result.")
            yield text.format(games=host["games_set_aside"], host=host["host"])


def _older_games(run: Run) -> Iterator[str]:
    if run.roster["superseded"].any():
        yield _(
            "A name that ends in ~N is an earlier player of that name, whose files, options or match settings have "
            "changed since. It has lines of its own."
        )
