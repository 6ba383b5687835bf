"""What a report says, and in which order."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

import pandas as pd

from arena import figures
from arena.errors import listed
from arena.report.answer import answers
from arena.report.cautions import cautions
from arena.report.crosstable import crosstables
from arena.report.document import (
    MOST_ROWS,
    Answer,
    Block,
    Cautions,
    Column,
    Heading,
    Note,
    Plots,
    Verbatim,
    left_out,
    tabulate,
    words,
)
from arena.report.pairings import PAIR_OUTCOMES
from arena.report.players import FAULT_COLUMNS
from arena.report.provenance import provenance
from arena.report.run import Run

if TYPE_CHECKING:
    from arena.report.results import Results

_PLAYER = words("Player", "player")
_GAMES = Column("Games", "games", figures.number)
_RATING = (
    Column("Elo", "elo", figures.elo),
    Column(
        "95% interval",
        "baseline elo_low elo_high",
        lambda fixed, *ends: "baseline" if fixed else figures.interval(*ends),
    ),
)
_WITH_DRAWS = Column("Elo (D=½)", "half_draw_elo", figures.elo)
_DRAWS_NOTE = Note("Elo (D=½) counts a draw as half a win, as fastchess does.")
_SPEED = Column("Nodes/s", "nodes_per_second", figures.number)


def document(results: "Results", *, full: bool) -> Iterator[Block]:
    """Yield a report's blocks. The short one is for a terminal."""
    yield from _opening(results)
    pairings = results.pairings
    offered, searched = pairings[~pairings["biased"]], pairings[pairings["biased"]]
    if not offered.empty:
        yield Heading("Result lines")
        yield Verbatim(result_lines(results, MOST_ROWS))
        yield from left_out(len(offered), "--format line")
    yield Plots()
    yield from _results("Results", offered, with_draws=not full)
    if pairings["games"].any():
        yield from _estimates(results)
        yield from _ratings(results, full=full)
        if full:
            yield from crosstables(results)
            yield from _results("Search games, which are biased", searched, with_draws=False)
            yield from _pair_outcomes(offered[offered["games"] > 0])
            yield from _endings(results.endings)
        yield from _adjudication(results)
        yield from _time_use(results)
        yield from host_table(results)
    if full:
        yield from provenance(results)


def result_lines(results: "Results", most: int | None = None) -> str:
    """Return the lines to paste, each under the names of its two sides."""
    several_runs = results.pairings["run"].nunique() > 1
    picks = {(run.name, (run.verdict or {}).get("best_snapshot")) for run in results.runs}
    lines = []
    for row in results.pairings[~results.pairings["biased"]][:most].itertuples():
        is_the_pick = {(row.run, row.player), (row.run, row.opponent)} & picks
        stage = " (confirmation of an earlier pick)" if row.confirmation and not is_the_pick else ""
        lines += [f"{f'{row.run}: ' * several_runs}{row.player} vs {row.opponent}{stage}", str(row.line)]
        if row.losses_by_fault or row.wins_by_fault:
            lines.append(f"losses by fault: {row.player} {row.losses_by_fault}, {row.opponent} {row.wins_by_fault}")
    return "\n".join(lines)


def run_prefix(results: "Results", run: Run) -> str:
    return f"{run.name}: " if len(results.runs) > 1 else ""


def _of_some(results: "Results", rows: pd.DataFrame) -> str:
    return f"{listed(rows['run'].unique().tolist())}: " if len(results.runs) > 1 else ""


def _opening(results: "Results") -> Iterator[Block]:
    for run in results.runs:
        for first, *rest in answers(run):
            yield Answer(run_prefix(results, run) + first, " ".join(rest))
    if items := [run_prefix(results, run) + caution for run in results.runs for caution in cautions(run)]:
        yield Cautions(items)


def _results(title: str, pairings: pd.DataFrame, *, with_draws: bool) -> Iterator[Block]:
    if pairings.empty:
        return
    yield Heading(title)
    yield from tabulate(
        pairings,
        *_sides(pairings),
        _GAMES,
        Column("Distinct", "distinct_games", figures.number),
        Column("W - D - L", "wins draws losses", "{} - {} - {}".format),
        Column("R", "elo", figures.elo),
        Column("95% interval", "elo_low elo_high", figures.interval),
        Column("LOS", "los games", lambda los, games: figures.chance(los) if games else figures.UNDEFINED),
        Column("Draws", "draw_rate", figures.percent),
        Column("Black : White", "black_wins white_wins", figures.split),
        Column("Faults", "losses_by_fault wins_by_fault", "{} : {}".format),
        *[_WITH_DRAWS] * with_draws,
    )
    yield Note("R = 400 log10(W/L). LOS is the likelihood of superiority. Faults are each side's losses by fault.")
    if with_draws:
        yield _DRAWS_NOTE


def _sides(pairings: pd.DataFrame) -> list[Column]:
    stage = words("Stage", "confirmation", lambda confirmation: "confirmation" * confirmation)
    return [_PLAYER, words("Opponent", "opponent"), *([stage] if pairings["confirmation"].any() else [])]


def _estimates(results: "Results") -> Iterator[Block]:
    if not (estimates := results.estimates).empty:
        yield Heading(f"{_of_some(results, estimates)}Peak search")
        ranked = estimates.sort_values(["run", "probability_best", "elo"], ascending=[True, False, False])
        yield from tabulate(
            ranked, _PLAYER, *_RATING, Column("Chance of being best", "probability_best", figures.chance)
        )
        yield Note("These are the search's own estimates, in which neighbouring snapshots inform each other.")


def _ratings(results: "Results", *, full: bool) -> Iterator[Block]:
    yield Heading("Ratings")
    by_series = results.ratings.groupby(["run", "series"], sort=False)
    ranked = pd.concat(its.sort_values("elo", ascending=False, kind="stable") for _, its in by_series)
    yield from tabulate(ranked, _PLAYER, *_RATING, _GAMES)
    if not (searched := results.pairings[results.pairings["biased"]]).empty:
        why = "These include the search games, which were chosen by their results and so are biased."
        yield Note(_of_some(results, searched) + why)
    for run in results.runs:
        for series, fit in run.fits.items():
            if full and pd.notna(fit.first_move.elo):
                yield Note(
                    f"{run_prefix(results, run)}At {run.series.at[series, 'time']}, playing Black is worth"
                    f" {figures.elo(fit.first_move.elo)} Elo (95% interval {figures.interval(*fit.first_move[1:])})."
                )


def _pair_outcomes(pairings: pd.DataFrame) -> Iterator[Block]:
    if pairings.empty:
        return
    yield Heading("Pairs and colours")
    headers = ["Lost both", "Loss, draw", "Even", "Win, draw", "Won both"]
    yield from tabulate(
        pairings,
        *_sides(pairings),
        *(Column(header, field, figures.number) for header, field in zip(headers, PAIR_OUTCOMES, strict=True)),
        Column("Black : White", "black_wins white_wins", "{:,} : {:,}".format),
        _WITH_DRAWS,
        Column("95% interval", "half_draw_elo_low half_draw_elo_high", figures.interval),
    )
    yield _DRAWS_NOTE


def _endings(endings: pd.DataFrame) -> Iterator[Block]:
    yield Heading("How games ended")
    yield from tabulate(
        endings,
        words("Ending", "reason"),
        _GAMES,
        Column("Share", "share", figures.percent),
        Column("Black wins", "black_wins", figures.number),
        Column("Draws", "draws", figures.number),
        Column("White wins", "white_wins", figures.number),
        Column("Shortest", "min_plies", figures.number),
        Column("Median", "median_plies", figures.number),
        Column("Longest", "max_plies", figures.number),
    )
    yield Note("Lengths are in plies after the opening.")


def _adjudication(results: "Results") -> Iterator[Block]:
    if not results.adjudication.empty:
        yield Heading("Adjudication")
    for run in results.runs:
        for row in run.adjudication.to_dict("records"):
            ended = f"{run_prefix(results, run)}Adjudication ended {figures.count(row['adjudicated'], 'game')}"
            if not row["played_out"]:
                yield Note(f"{ended}. None was played out, so the time saved and the wrong calls are unknown.")
                continue
            yield Note(
                f"{ended}, and saved about {figures.duration(row['saved_s'])} of search"
                f" ({figures.percent(row['saved_share'])} of the whole). The call was wrong in {row['wrong_calls']:,}"
                f" of {figures.count(row['played_out'], 'game')} played out ({figures.percent(row['wrong_share'])})."
            )


def _time_use(results: "Results") -> Iterator[Block]:
    players = results.players
    yield Heading("Time, speed and faults")
    yield from tabulate(
        players[players["games"] > 0],
        _PLAYER,
        Column("ms/move", "ms_per_move", figures.tenths),
        Column("Time used", "time_share uses_little_time", lambda share, low: "LOW " * low + figures.percent(share)),
        Column("Overruns", "overruns", figures.number),
        Column("Worst, ms", "worst_overrun_ms", figures.tenths),
        _SPEED,
        Column("Losses by fault", "losses_by_fault", figures.number),
        *(Column(reason, field, figures.number) for reason, field in FAULT_COLUMNS.items() if players[field].any()),
    )


def host_table(results: "Results") -> Iterator[Block]:
    hosts = results.hosts
    sometimes = [
        Column("Set aside", "games_set_aside", figures.number) if hosts["games_set_aside"].any() else None,
        words("Plays", "barred", lambda barred: "no" if barred else "yes") if hosts["barred"].any() else None,
        Column("Time scale", "time_scale", "{:.2f}".format) if (hosts["time_scale"] != 1).any() else None,
        Column("Agreement, p", "p_value disagrees", lambda p, odd: "ODD " * odd + figures.p_value(p))
        if hosts["p_value"].notna().any()
        else None,
    ]
    yield Heading("Hosts")
    yield from tabulate(
        hosts,
        words("Host", "host"),
        _GAMES,
        _SPEED,
        Column("Time losses", "time_losses", figures.number),
        Column("All faults", "losses_by_fault", figures.number),
        Column("Pairs replayed", "replayed_pairs", figures.number),
        *filter(None, sometimes),
    )
