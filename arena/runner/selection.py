"""`--top` and `--players`: narrows a config to some of its players, who then play against the baseline."""

from collections.abc import Sequence
from dataclasses import replace
from numbers import Integral
from pathlib import Path

from arena.config.load import Config
from arena.errors import InputError, suggest
from arena.files import STORE_NAME
from arena.modes import mode_named
from arena.stats.ranking import rank_key


def select(config: Config, folder: Path, *, top: int | None, players: Sequence[str] | None) -> Config:
    """Return the config for the best `top` players of the run in `folder`, and those named; with neither, for all."""
    if top is None and not players:
        return config
    if config.file.tune:
        raise InputError("--top and --players choose among players, and a tune has only one. Drop them.")
    everyone = config.players(may_be_absent=True, thinned=False)
    opponents = {opponent.name for opponent in config.opponents(everyone)}
    field = [player.name for player in everyone if player.name not in opponents]
    chosen = _named(players, [*config.sources, *field, *opponents]) if players else []
    if top is not None:
        chosen += _best(folder, top, field)
    if opponents.issuperset(chosen):
        raise InputError(f"--players: {chosen[0]!r} is what the others are measured against. Name one of those.")
    mode = mode_named(config.match.mode)
    if mode.adaptive or mode.each_against_each:
        gauntlet = config.match.model_copy(update={"mode": "gauntlet"})
        config = replace(config, file=config.file.model_copy(update={"match": gauntlet}))
    return replace(config, chosen=frozenset(chosen))


def _named(players: Sequence[str], known: list[str]) -> list[str]:
    """Return the names, which commas may also separate."""
    given = [players] if isinstance(players, str) else players
    names = [name.strip() for text in given for name in ([text] if text in known else text.split(","))]
    for name in names:
        if name not in known:
            raise InputError(f"--players: there is no player {name!r}. {suggest(name, known)}")
    return names


def _best(folder: Path, top: int, field: list[str]) -> list[str]:
    """Rank by the series with the most players, so that a `--top` run at another time keeps its choice on resuming."""
    if not isinstance(top, Integral) or top < 1:
        raise InputError(f"--top: {top!r} does not fit. Give a whole number, 1 or more.")
    no_games = InputError(f"--top: {folder} has no results of these players yet. Run without --top first.")
    if not (folder / STORE_NAME).exists():
        raise no_games
    from arena.report.results import load

    results = load(folder)
    rated = results.strengths[results.strengths["player"].isin(field)]
    if rated.empty:
        raise no_games
    widest = rated.groupby("series")["games"].agg(["size", "sum"]).sort_values(["size", "sum"]).index[-1]
    rated = rated[rated["series"] == widest]
    # Luck in a few games must not beat a player with many. A peak search's own estimates allow for that already.
    enough = 0 if results.runs[0].standings[widest].estimates else rated["games"].max() / 4
    merits = {
        player: rank_key(elo if games >= enough else low, low, high)
        for player, games, elo, low, high in rated[["player", "games", "elo", "elo_low", "elo_high"]].to_numpy()
    }
    return sorted(merits, key=merits.__getitem__, reverse=True)[:top]
