"""What a report says, and in which order."""

from collections.abc import Iterator
from typing import Any

import pandas as pd

from arena import figures
from arena.language import _
from arena.records import PlayerState
from arena.report import wording
from arena.report.answer import answers, conclusions, names, opponents_name, paragraph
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
    Table,
    Verbatim,
    left_out,
    tabulate,
    words,
)
from arena.report.pairings import PAIR_OUTCOMES
from arena.report.players import FAULT_COLUMNS
from arena.report.provenance import provenance
from arena.report.run import Run
from arena.report.runs import Runs
from arena.report.standings import FIGURES, Standings
from arena.stats.elo import estimate
from arena.stats.tally import Tally

MOST_POOL_COLUMNS = 8


def document(results: Runs, *, full: bool) -> list[Block]:
    """Return a report's blocks, without absolute paths. The short one is for a terminal."""
    blocks = list(_blocks(results, full=full))
    for run in results.runs:
        blocks = run.hide_paths(blocks)
    return blocks


def _blocks(results: Runs, *, full: bool) -> Iterator[Block]:
    yield from _opening(results)
    pairings = _marked_pairings(results)
    offered, searched = pairings[~pairings["biased"]], pairings[pairings["biased"]]
    if offered["best"].any():
        yield Heading(_("The line to quote"))
        yield Verbatim(_lines(offered[offered["best"]], several_runs=len(results.runs) > 1))
    yield from _of_the_modes(results, ranking=False)
    yield Plots()
    yield from _rankings(results)
    yield from _of_the_modes(results, ranking=True)
    yield from _results(_("Results"), _strongest_first(offered, results), with_draws=not full)
    if not offered["best"].all():
        yield Heading(_("Result lines"))
        yield Verbatim(_lines(offered[:MOST_ROWS], several_runs=len(results.runs) > 1))
        yield from left_out(len(offered), "--format line")
    yield from _earlier_tests(results)
    if pairings["games"].any():
        yield from _other_ratings(results)
        if full:
            yield from crosstables(results)
            yield from _results(_("Search games, which are biased"), searched, with_draws=False)
            yield from _pair_outcomes(offered[offered["games"] > 0])
        yield from _colours(results)
        if full:
            yield from _endings(results.endings)
        yield from _adjudication(results)
        yield from _time_use(results)
    if any(len(run.stored.games) for run in results.runs):
        yield from host_table(results)
    if full:
        yield from provenance(results)


def result_lines(results: Runs) -> str:
    """Return all the lines to paste. They are the same in every language."""
    pairings = _marked_pairings(results)
    return _lines(pairings[~pairings["biased"]], several_runs=pairings["run"].nunique() > 1)


def _marked_pairings(results: Runs) -> pd.DataFrame:
    """Return the pairings, with `best` for those that an answer quotes and `earlier` for an outdated confirmation."""
    best, picked = [], []
    for run in results.runs:
        best += run.pairings.index.isin([number for its in conclusions(run) for number in its.quoted]).tolist()
        picked += run.pairings.index.isin(run.picked).tolist()
    pairings = results.pairings.assign(best=pd.Series(best, dtype=bool))
    return pairings.assign(earlier=pairings["confirmation"] & ~pd.Series(picked, dtype=bool))


def _lines(pairings: pd.DataFrame, *, several_runs: bool) -> str:
    lines = []
    for row in pairings.itertuples():
        stage = " (confirmation of an earlier pick)" if row.earlier else ""
        lines += [f"{f'{row.run}: ' * several_runs}{row.player} vs {row.opponent}{stage}", str(row.line)]
        if row.losses_by_fault or row.wins_by_fault:
            lines.append(f"losses by fault: {row.player} {row.losses_by_fault}, {row.opponent} {row.wins_by_fault}")
    return "\n".join(lines)


def _opening(results: Runs) -> Iterator[Block]:
    for run in results.runs:
        for first, *rest in answers(run):
            yield Answer(results.prefix(run) + first, paragraph(rest))
    if items := [results.prefix(run) + caution for run in results.runs for caution in cautions(run)]:
        yield Cautions(items)


def _player() -> Column:
    return words(_("Player"), "player")


def _marked_player() -> Column:
    def marked(player: str, state: str, current: bool) -> str:
        return f"{player} ({wording.player_state(state)})" if current and state != PlayerState.PLAYING else player

    return words(_("Player"), "player state current", marked)


def _games() -> Column:
    return Column(_("Games"), "games", figures.number)


def _elo_columns() -> tuple[Column, Column]:
    def interval(anchor: bool, low: float, high: float) -> str:
        return _("fixed") if anchor else figures.interval(low, high)

    return Column("Elo", "elo", figures.elo), Column(_("95% interval"), "anchor elo_low elo_high", interval)


def _title(results: Runs, run: Run, standings: Standings, title: str) -> Heading:
    time = [standings.time] * (len(run.standings) > 1)
    return Heading(results.prefix(run) + _(", ").join([title, *time]))


def _rankings(results: Runs) -> Iterator[Block]:
    """Give each player's one figure, except where that would only repeat a column of the results."""
    for run in results.runs:
        picks = {conclusion.series: conclusion.pick for conclusion in conclusions(run)}
        for series, standings in run.standings.items():
            rows = standings.strengths
            if rows.empty or (standings.by_line and len(standings.pool) < 2 and rows["rating"].isna().all()):
                continue
            yield _title(results, run, standings, _("Estimates") if standings.estimates else _("Ratings"))
            rows = rows.assign(best=rows["player"] == picks.get(series), games=run.played.reindex(rows.index).fillna(0))
            yield from tabulate(rows, _marked_player(), *_elo_columns(), *_ranking_columns(standings))
            yield Note(paragraph(_basis(standings)))


def _ranking_columns(standings: Standings) -> Iterator[Column]:
    if standings.strengths["rating"].notna().any():
        yield Column(_("Rating"), "rating", lambda rating: figures.number(rating).replace(",", ""))
    chances = {player: strength.probability_best for player, strength in standings.estimates.items()}
    if any(chances.values()):
        yield Column(_("Chance of being best"), "player", lambda player: figures.chance(chances.get(player) or 0))
    else:
        yield _games()
    for member in standings.pool[:MOST_POOL_COLUMNS] if not standings.estimates else ():

        def against(player: str, member: str = member) -> str:
            return figures.elo(estimate(standings.against_opponents.get((player, member), Tally())).elo)

        yield Column(_("R against {opponent}").format(opponent=member), "player", against)


def _basis(standings: Standings) -> Iterator[str]:
    """Say what a ranking's figures rest on, and why another table may give a player another figure."""
    opponent = opponents_name(standings)
    if standings.estimates:
        yield _(
            "These are the search's estimates against {opponent}, from all its games and from each player's "
            "neighbours. A confirmation counts only its own games, so its figure differs, and is the one to quote."
        ).format(opponent=opponent)
    elif standings.by_line:
        yield _("Elo is the R of all of a player's games against {opponent}.").format(opponent=opponent)
    else:
        yield _(
            "Ratings come from all games together, with {opponent} at 0. A row of the results counts only the games "
            "of its two players, so its R may differ."
        ).format(opponent=opponent)
    if not standings.estimates and not standings.by_line and standings.zero[0] not in standings.opponents:
        text = _("{baseline} is not the zero, since the games give no finite gap between it and the others.")
        yield text.format(baseline=standings.baseline)
    if standings.mode.adaptive and not standings.estimates:
        yield _("These include the search games, which were chosen by their results and so are biased.")
    if pinned := standings.strengths["player"][standings.strengths["pin"].notna()].tolist():
        yield _("The config pins the scale by the rating of {players}.").format(players=names(pinned))


def _other_ratings(results: Runs) -> Iterator[Block]:
    """Rate a gauntlet's players by all games too, where it has games that its ranking leaves out."""
    for run in results.runs:
        for series, standings in run.standings.items():
            if standings.ranking_fit is not standings.fit and not standings.mode.has_verdict:
                rows = run.ratings[(run.ratings["series"] == series) & (run.ratings["games"] > 0)]
                yield _title(results, run, standings, _("Ratings from all games"))
                rows = rows.sort_values(FIGURES, ascending=False, kind="stable")
                yield from tabulate(rows, _marked_player(), *_elo_columns(), _games())
                text = _("These also count games against others than {opponent}, so they differ from the answer's.")
                yield Note(text.format(opponent=opponents_name(standings)))


def _of_the_modes(results: Runs, *, ranking: bool) -> Iterator[Block]:
    """Yield the tables of the modes that rank players, or of the others, whose tables are their result."""
    for run in results.runs:
        with_verdicts = (its for its in run.standings.values() if its.current and its.verdict)
        for standings in (its for its in with_verdicts if bool(its.estimates) == ranking):
            for title, headers, rows, note in standings.mode.tables(standings.verdict):
                yield Heading(results.prefix(run) + title)
                yield Table(headers, [column > 0 for column in range(len(headers))], rows[:MOST_ROWS])
                yield from left_out(len(rows), "--format json")
                yield from [Note(note)] if note else []


def _earlier_tests(results: Runs) -> Iterator[Block]:
    """List the sequential tests, unless the only one is that of the answer."""
    for run in results.runs:
        tests, labels = run.stored.tests, run.stored.players["label"]
        if len(tests) > any(its.current and its.verdict and its.mode.sequential for its in run.standings.values()):
            rows = pd.DataFrame(tests["verdict"].tolist()).assign(
                **{side: tests[side].map(labels).tolist() for side in ("player", "opponent")}
            )
            yield Heading(results.prefix(run) + _("All SPRT tests, oldest first"))
            yield from tabulate(
                rows,
                _player(),
                words(_("Opponent"), "opponent"),
                words(_("Accepted"), "accepted", lambda name: name if isinstance(name, str) else _("undecided")),
                Column("H0, H1", "elo0 elo1 model", "{:g}, {:g} ({})".format),
                Column("α, β", "alpha beta", "{:g}, {:g}".format),
                Column("LLR", "llr", "{:.2f}".format),
                Column(_("Games"), "pairs", lambda pairs: figures.number(2 * pairs)),
            )


def _strongest_first(pairings: pd.DataFrame, results: Runs) -> pd.DataFrame:
    """Sort each series' pairings as its players rank, and keep the quoted ones on top."""
    ranked = results.strengths[["run", "series", "player"]].itertuples(index=False, name=None)
    places = {key: place for place, key in enumerate(ranked)}
    side = "opponent" if results.runs[0].turned else "player"
    keys = pairings[["run", "series", side]].itertuples(index=False, name=None)
    order = pairings.assign(
        group=pairings.groupby(["run", "series", "current"], sort=False).ngroup(),
        place=[places.get(key, len(places)) for key in keys],
    )
    return order.sort_values(["group", "best", "place"], ascending=[True, False, True], kind="stable")


def _results(title: str, pairings: pd.DataFrame, *, with_draws: bool) -> Iterator[Block]:
    if pairings.empty:
        return
    yield _against(title, pairings)
    repeats = (pairings["distinct_games"] < pairings["games"]).any()
    yield from tabulate(
        pairings,
        *_sides(pairings),
        Column("R", "elo", figures.elo),
        Column(_("95% interval"), "elo_low elo_high", figures.interval),
        _games(),
        *[Column(_("Distinct"), "distinct_games", figures.number)] * int(repeats),
        Column(_("W - D - L"), "wins draws losses", "{} - {} - {}".format),
        Column("LOS", "los games", lambda los, games: figures.chance(los) if games else figures.UNDEFINED),
        Column(_("Draws"), "draw_rate", figures.percent),
        Column(_("Black : White"), "black_wins white_wins", figures.split),
        Column(_("Faults"), "losses_by_fault wins_by_fault", "{} : {}".format),
        *[_with_draws()] * with_draws,
    )
    note = _(
        "R is the Elo lead, 400 log10(wins / losses). LOS is the chance that the player is the stronger. "
        "Faults are each side's losses by illegal move, time, crash and the like."
    )
    yield Note(paragraph([note, *[_draws_note()] * with_draws]))


def _with_draws() -> Column:
    return Column("Elo (D=½)", "half_draw_elo", figures.elo)


def _draws_note() -> str:
    return _("Elo (D=½) counts a draw as half a win, as fastchess does, so it lies nearer to 0 than R.")


def _sides(pairings: pd.DataFrame) -> list[Column]:
    stage = words(_("Stage"), "confirmation", lambda confirmation: _("confirmation") * confirmation)
    opponent = [words(_("Opponent"), "opponent")] * (pairings["opponent"].nunique() > 1)
    return [_player(), *opponent, *([stage] if pairings["confirmation"].any() else [])]


def _against(title: str, pairings: pd.DataFrame) -> Heading:
    """Name an opponent that every row shares in the heading, in place of a column."""
    [opponent, *others] = pairings["opponent"].unique()
    return Heading(title if others else _("{title}, against {opponent}").format(title=title, opponent=opponent))


def _pair_outcomes(pairings: pd.DataFrame) -> Iterator[Block]:
    if pairings.empty:
        return
    yield _against(_("Pairs of games"), pairings)
    headers = [_("Lost both"), _("Loss, draw"), _("Even"), _("Win, draw"), _("Won both")]
    yield from tabulate(
        pairings,
        *_sides(pairings),
        *(Column(header, field, figures.number) for header, field in zip(headers, PAIR_OUTCOMES, strict=True)),
        _with_draws(),
        Column(_("95% interval"), "half_draw_elo_low half_draw_elo_high", figures.interval),
    )
    yield Note(_draws_note())


def _colours(results: Runs) -> Iterator[Block]:
    def score(wins: int, draws: int, losses: int) -> str:
        return f"{wins} - {draws} - {losses} ({figures.percent(wins / (wins + losses)) if wins + losses else '-'})"

    yield Heading(_("As Black and as White"))
    yield from tabulate(
        results.players[results.players["games"] > 0],
        _marked_player(),
        Column(_("As Black, W - D - L"), "wins_as_black draws_as_black losses_as_black", score),
        Column(_("As White, W - D - L"), "wins_as_white draws_as_white losses_as_white", score),
    )
    for run in results.runs:
        for standings in run.standings.values():
            if pd.notna((worth := standings.fit.first_move).elo):
                text = _("At {time}, playing Black is worth {elo} Elo (95% interval {interval}).").format(
                    time=standings.time, elo=figures.elo(worth.elo), interval=figures.interval(worth.low, worth.high)
                )
                yield Note(results.prefix(run) + text)


def _endings(endings: pd.DataFrame) -> Iterator[Block]:
    yield Heading(_("How games ended"))
    yield from tabulate(
        endings,
        words(_("Ending"), "reason", wording.ending),
        _games(),
        Column(_("Share"), "share", figures.percent),
        Column(_("Black wins"), "black_wins", figures.number),
        Column(_("Draws"), "draws", figures.number),
        Column(_("White wins"), "white_wins", figures.number),
        Column(_("Shortest"), "min_plies", figures.number),
        Column(_("Median"), "median_plies", figures.number),
        Column(_("Longest"), "max_plies", figures.number),
    )
    yield Note(_("Lengths are in plies after the opening."))


def _adjudication(results: Runs) -> Iterator[Block]:
    if not results.adjudication.empty:
        yield Heading(_("Adjudication"))
    for run in results.runs:
        for row in run.adjudication.to_dict("records"):
            fields: dict[Any, Any] = row
            if row["played_out"]:
                fields |= {"saved": figures.duration(row["saved_s"]), "share": figures.percent(row["saved_share"])}
                text = _(
                    "Adjudication ended {adjudicated:,} games, and saved about {saved} of search ({share} of all). "
                    "The call was wrong in {wrong_calls:,} of {played_out:,} games played out ({wrong_share:.1%})."
                )
            else:
                text = _(
                    "Adjudication ended {adjudicated:,} games. None was played out, so the time saved and the wrong "
                    "calls are unknown."
                )
            yield Note(results.prefix(run) + text.format_map(fields))


def _time_use(results: Runs) -> Iterator[Block]:
    players = results.players

    def used(share: float, low: bool) -> str:
        return (_("LOW") + " ") * low + figures.percent(share)

    clocks = [
        Column(_("Time used"), "time_share uses_little_time", used),
        Column(_("Overruns"), "overruns", figures.number),
        Column(_("Worst, ms"), "worst_overrun_ms", figures.tenths),
    ]
    faults = {reason: field for reason, field in FAULT_COLUMNS.items() if players[field].any()}
    yield Heading(_("Time, speed and faults"))
    yield from tabulate(
        players[players["games"] > 0],
        _player(),
        Column(_("ms/move"), "ms_per_move", figures.tenths),
        *(clocks if players["time_share"].notna().any() else ()),
        Column(_("Nodes/s"), "nodes_per_second", figures.number),
        Column(_("Losses by fault"), "losses_by_fault", figures.number),
        *(Column(wording.ending(reason), field, figures.number) for reason, field in faults.items()),
    )


def host_table(results: Runs) -> Iterator[Block]:
    hosts = results.hosts

    def agreement(p_value: float, odd: bool) -> str:
        return (_("ODD") + " ") * odd + figures.p_value(p_value)

    sometimes = [
        (hosts["side_games"], Column(_("Short or trial games"), "side_games", figures.number)),
        (hosts["games_set_aside"], Column(_("Set aside"), "games_set_aside", figures.number)),
        (hosts["barred"], words(_("Plays"), "barred", lambda barred: _("no") if barred else _("yes"))),
        (hosts["time_scale"] != 1, Column(_("Time scale"), "time_scale", "{:.2f}".format)),
        (hosts["p_value"].notna(), Column(_("Agreement, p"), "p_value disagrees", agreement)),
    ]
    yield Heading(_("Hosts"))
    yield from tabulate(
        hosts,
        words(_("Host"), "host"),
        _games(),
        *(column for wanted, column in sometimes if wanted.any()),
        Column(_("Nodes/s"), "nodes_per_second", figures.number),
        Column(_("Time losses"), "time_losses", figures.number),
        Column(_("All faults"), "losses_by_fault", figures.number),
        Column(_("Pairs replayed"), "replayed_pairs", figures.number),
    )
