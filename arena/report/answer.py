"""The sentences that open a report: who is best, by how much, and how sure that is."""

import math
from collections.abc import Iterator
from typing import Any

from arena import figures
from arena.report.run import FIGURES, Run
from arena.stats.elo import estimate
from arena.stats.tally import Tally

SIGNIFICANCE = 0.05


def answers(run: Run) -> list[list[str]]:
    """Return a paragraph for each current time control. Its first sentence is the answer; the rest qualify it."""
    current = [number for number, series in run.series.iterrows() if series["current"]]
    return [list(_answer(run, number)) for number in current] or [["No games have been played yet."]]


def comparison(run: Run, series: int, first: str, second: str) -> str:
    gap, low, high, p = run.fits[series].compare(first, second)
    opening = f"At {run.series.at[series, 'time']}, "
    if math.isnan(gap):
        return f"{opening}no decisive games link {first} and {second}, so they cannot be compared."
    finding = (
        f"{first if gap > 0 else second} is stronger" if p < SIGNIFICANCE else "these games cannot tell them apart"
    )
    return (
        f"{opening}{first} minus {second} is {figures.elo(gap)} Elo"
        f" (95% interval {figures.interval(low, high)}, {figures.p_clause(p)}): {finding}."
    )


def _answer(run: Run, series: int) -> Iterator[str]:
    mode, time, verdict = run.series.loc[series, ["mode", "time", "verdict"]]
    pairings = run.pairings[(run.pairings["series"] == series) & run.pairings["current"]]
    if not pairings["games"].any():
        yield f"No games have been played at {time} yet."
    elif mode == "peak" and verdict and verdict["best_snapshot"]:
        yield from _peak(run, series, verdict)
    elif mode == "sprt" and verdict:
        yield from _sprt(run, series, verdict)
    elif mode in ("peak", "sprt") and not verdict:
        test = "peak search" if mode == "peak" else "SPRT"
        yield f"At {time}, the {test} has no verdict on the games as they now stand."
        yield "The same `arena run` gives it, and plays only what is missing."
    else:
        yield from _ranking(run, series)


def _ranking(run: Run, series: int) -> Iterator[str]:
    time, baseline, ranked = run.series.at[series, "time"], run.baseline(series), run.ranking(series)
    if ranked.empty:
        yield f"At {time}, no decisive game yet says who is stronger than {baseline}."
        return
    best, games, lead, low, high = ranked[["player", "games", *FIGURES]].iloc[0]
    so_far = "" if run.state == "done" else " so far"
    if run.rests_on_line(series, best, games):
        margin = _measured(run.against_baseline(series, best))
    else:
        margin = f"{figures.elo(lead)} Elo (95% interval {figures.interval(low, high)}, {games:,} games against all)"
    if len(ranked) == 1:
        relation = "is stronger than" if low > 0 else "is weaker than" if high < 0 else "cannot be told apart from"
        yield f"At {time}, {best} {relation} {baseline}{so_far}: {margin}."
        return
    if lead > 0:
        yield f"At {time}, {best} scores best of {len(ranked)}{so_far}, ahead of {baseline} by {margin}."
    else:
        yield f"At {time}, none of {len(ranked)} is ahead of {baseline}{so_far}; the nearest is {best}, at {margin}."
    if low <= 0 <= high:
        yield f"It cannot be told apart from {baseline}."
    yield from _separation(run, series, best, ranked["player"].tolist()[1:])
    if run.ranking_fits[series] is not run.fits[series]:
        yield f"That rests on the games against {baseline} alone, while the ratings use all."
    yield "The best of many tends to have been lucky, so its figure is biased upward."


def _separation(run: Run, series: int, best: str, rivals: list[str]) -> Iterator[str]:
    gaps = {rival: run.ranking_fits[series].compare(best, rival) for rival in rivals}
    close = [rival for rival, gap in gaps.items() if not (gap.p_value < SIGNIFICANCE and gap.difference > 0)]
    gap, _, _, p = gaps[rivals[0]]
    runner_up = f"the runner-up, {rivals[0]}"
    if math.isfinite(gap):
        runner_up += f" (a gap of {figures.elo(gap)} Elo, {figures.p_clause(p)})"
    if not close:
        yield f"It is clearly ahead of {runner_up}."
    elif close[0] == rivals[0]:
        others = f", nor from {figures.count(len(close) - 1, 'other')}" if len(close) > 1 else ""
        yield f"These games do not separate it from {runner_up}{others}."
    else:
        yield f"It is ahead of {runner_up}, but these games do not separate it from {close[0]}."


def _peak(run: Run, series: int, verdict: dict[str, Any]) -> Iterator[str]:
    time, baseline, best = run.series.at[series, "time"], run.baseline(series), verdict["best_snapshot"]
    confirmation = run.pairing_id(series, best, confirmation=True)
    field = figures.count(len(verdict["estimates"]) - 1, "snapshot")
    if verdict["phase"] == "search" or confirmation is None:
        lead = verdict["estimates"][best]
        yield (
            f"At {time}, {best} heads the search among {field} so far, at {figures.elo(lead['elo'])} Elo against"
            f" {baseline} (95% interval {figures.interval(lead['low'], lead['high'])})."
        )
        yield "That figure is biased upward; the result will come from fresh games."
    else:
        so_far = "" if verdict["phase"] == "done" else " so far"
        tally = run.tallies[confirmation]
        measured = _measured(tally, "fresh game" if tally.distinct_games == tally.games else "game")
        if verdict["baseline_wins"]:
            yield f"At {time}, {baseline} leads all {field}; the nearest is {best}, at {measured}{so_far}."
        else:
            yield f"At {time}, {best} is the pick of {field}. Against {baseline} it scores {measured}{so_far}."
        yield from _disagreements(verdict, estimate(tally).elo)
    yield f"The probability that {best} is the strongest of all is {figures.chance(verdict['probabilities'][best])}."
    yield verdict["reason"]
    if verdict["phase"] == "done":
        saved = verdict["games_saved"]
        yield (
            f"It took {verdict['search_games']:,} search games and {verdict['confirmation_games']:,} to confirm:"
            f" {abs(saved):,} {'fewer' if saved >= 0 else 'more'} than a gauntlet's {verdict['gauntlet_games']:,}."
        )


def _disagreements(verdict: dict[str, Any], confirmed: float) -> Iterator[str]:
    """The pick is made before its confirmation, and the estimates rest on both."""
    best, elos = verdict["best_snapshot"], {name: its["elo"] for name, its in verdict["estimates"].items()}
    if confirmed * elos[best] < 0:
        yield f"With the search's games counted too, it is estimated at {figures.elo(elos[best])} Elo."
    # The baseline comes last.
    if (top := max(list(elos)[:-1], key=elos.__getitem__)) != best and elos[top] - elos[best] >= 1:
        yield f"{top} is now estimated {elos[top] - elos[best]:.1f} Elo above it."


def _sprt(run: Run, series: int, verdict: dict[str, Any]) -> Iterator[str]:
    time, player, baseline = run.series.at[series, "time"], verdict["player"], verdict["opponent"]
    h0, h1 = (f"H{number} (a lead of {verdict[f'elo{number}']:g} {verdict['model']} Elo)" for number in (0, 1))
    findings = {"H1": f"accepts {h1} over {h0}", "H0": f"accepts {h0} over {h1}"}
    finding = findings.get(verdict["accepted"], f"is undecided between {h0} and {h1}")
    yield f"At {time}, the SPRT of {player} against {baseline} {finding}."
    yield f"The LLR is {verdict['llr']:.2f}, with bounds {verdict['lower_bound']:.2f} and {verdict['upper_bound']:.2f}."
    if verdict["reason"]:
        yield verdict["reason"]
    yield f"{player} stands at {_measured(run.against_baseline(series, player))}."
    if verdict["accepted"]:
        yield "A test stops when its figure is at an extreme, so that figure is biased toward the verdict."


def _measured(tally: Tally, noun: str = "game") -> str:
    lead, low, high, _ = estimate(tally)
    games = figures.count(tally.games, noun)
    if tally.distinct_games < tally.games:
        games += f", of which {tally.distinct_games:,} distinct"
    if tally.games and not tally.distinct_games:
        return f"nothing new ({games})"
    if math.isnan(lead):
        return f"no decisive result ({games})"
    if math.isinf(lead):
        bound = f"at least {figures.elo(low)}" if lead > 0 else f"at most {figures.elo(high)}"
        return f"{tally.wins:,} wins to {tally.losses:,} ({bound} Elo by the 95% interval, {games})"
    return f"{figures.elo(lead)} Elo (95% interval {figures.interval(low, high)}, {games})"
