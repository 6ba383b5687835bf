"""`--top` and `--players`: narrows a config to some of its players, who then play against the baseline."""

from collections.abc import Sequence
from dataclasses import replace
from numbers import Integral
from pathlib import Path

from arena.config.load import Config
from arena.errors import InputError, suggest
from arena.files import STORE_NAME
from arena.modes import mode_named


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

    rated = load(folder).strengths
    rated = rated[rated["player"].isin(field) & rated["elo"].notna()]
    if rated.empty:
        raise no_games
    widest = rated.groupby("series")["games"].agg(["size", "sum"]).sort_values(["size", "sum"]).index[-1]
    ranking = rated[rated["series"] == widest].sort_values(["elo", "elo_low"], ascending=False, kind="stable")
    return ranking["player"].head(top).tolist()
