"""Reads engines.toml and the command line's overrides into one checked value."""

import os
import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from arena.config.engines import Source, read_sources
from arena.config.paths import absolute
from arena.config.public import public_toml
from arena.config.schema import ConfigFile, MatchTable
from arena.config.settings import Settings, plain, read_settings
from arena.config.time_control import TimeControl, parse_time_controls
from arena.config.toml_errors import Document, Setting
from arena.config.values import LAB, Adjudication, Conditions, Player
from arena.errors import InputError, suggest
from arena.records import DEFAULT_RUN

DEFAULT_GAMES = 2000
ConfigSource = str | os.PathLike[str] | Mapping[str, Any] | Document
"""The path of a config file, or its tables as a dict, whose paths are then relative to the working folder."""


@dataclass(frozen=True)
class Config:
    """A checked config, with the command line's settings applied."""

    document: Document
    file: ConfigFile
    controls: list[TimeControl]
    sources: dict[str, Source]
    conditions: Conditions
    chosen: frozenset[str] = frozenset()
    """The names of the only players or engines that play beside the opponents. Empty: all play."""

    @property
    def match(self) -> MatchTable:
        return self.file.match

    @property
    def folder(self) -> Path:
        return self.document.path.absolute().parent

    @property
    def default_out(self) -> Path:
        return Path("results", self.document.path.stem)

    @property
    def public_text(self) -> str:
        """The config as TOML, with the command line's settings, and without secrets."""
        return public_toml(self.file.model_dump(exclude_unset=True, exclude_none=True))

    @property
    def games(self) -> int:
        return self.match.games or DEFAULT_GAMES

    @property
    def book_path(self) -> Path:
        return absolute(self.match.openings, self.folder) if self.match.openings else LAB / "data" / "openings.sfen"

    @property
    def baseline_name(self) -> str:
        """Of a player or an engine."""
        return self.opponent_names[0]

    @property
    def opponent_names(self) -> list[str]:
        """The players or engines that the others are measured against: the pool, or else the baseline."""
        return self.match.opponents or [self.match.baseline or next(iter(self.sources))]

    @property
    def secrets(self) -> list[str]:
        """The values of `env`, longest first. Nothing that is stored or reported may hold them."""
        values = {str(value) for table in self.file.engines.values() for value in table.env.values()}
        return sorted(values - {""}, key=lambda value: (-len(value), value))

    def players(self, *, may_be_absent: bool = False, thinned: bool = True) -> list[Player]:
        players: dict[str, Player] = {}
        for source in self.sources.values():
            for player in source.players(may_be_absent=may_be_absent):
                if thinned and not source.takes(player) and player.name not in self.chosen:
                    continue
                if re.search("[\ud800-\udfff]", path := player.snapshot or player.folder):
                    raise self.document.error((), f"the name of {path!a} is not UTF-8. Rename it.")
                if players.setdefault(player.name, player) is not player:
                    raise self.document.error(
                        ("engines", player.engine), f"two players are {player.name!r}. Rename one."
                    )
        everyone = list(players.values())
        for engine, count in Counter(player.engine for player in everyone).items():
            if count > 1 and self.file.engines[engine].rating is not None:
                cause = f"it pins one player, and this engine makes {count}. Give that one a table of its own."
                raise self.document.error(("engines", engine, "rating"), cause)
        if not self.chosen:
            return everyone
        wanted = self.chosen | {opponent.name for opponent in self.opponents(everyone)}
        return [player for player in everyone if player.name in wanted or player.engine in self.chosen]

    def baseline(self, players: Sequence[Player]) -> Player | None:
        """Return the baseline: the player of that name, or the first snapshot of the engine of that name."""
        wanted = self.baseline_name
        named = [player for player in players if player.name == wanted]
        return next(iter(named or (player for player in players if player.engine == wanted)), None)

    def opponents(self, players: Sequence[Player]) -> list[Player]:
        """Return the pool, in which an engine's name stands for all its players; or else the baseline, if present."""
        if not self.match.opponents:
            return [baseline] if (baseline := self.baseline(players)) else []
        pool = {p.name: p for name in self.match.opponents for p in players if name in (p.name, p.engine)}
        return list(pool.values())

    def rating(self, player: Player) -> float | None:
        """Return the rating that the user has pinned the player to."""
        return self.file.engines[player.engine].rating

    def under(self, control: TimeControl, player: Player, *, is_baseline: bool) -> Player:
        """Return the player with the limit that it has under a time control."""
        limit = control.opponent if is_baseline else control.player
        return replace(player, limit=self.sources[player.engine].own_limit or limit)


def load_config(
    source: ConfigSource,
    *,
    games: int | None = None,
    time: str | list[str] | None = None,
    set: Settings | None = None,
) -> Config:
    """Read a config, in which `set`, and then `games` and `time`, win over its own keys."""
    settings = read_settings(set or ())
    for key, value in {"games": games, "time": time}.items():
        if value is not None:
            settings.append(Setting(("match", key), plain(value), f"--{key}"))
    document = _document(source)
    document = replace(document, settings=(*document.settings, *settings))
    file = document.parse(ConfigFile)
    _refuse_unknown_engines(document, file)
    match = file.match
    controls = parse_time_controls(match.time)
    place = document.place(("match", "time"))
    conditions = Conditions(
        max_plies=match.max_plies,
        margin_ms=match.margin,
        move_timeout_s=float(match.move_timeout),
        declaration=match.declaration,
        adjudication=Adjudication(**file.adjudication.model_dump()) if file.adjudication else None,
        reference_nps=file.farm.reference_nps,
    )
    sources = {source.template.engine: source for source in read_sources(document, file, controls[0].player)}
    if (time or len(controls) > 1) and all(source.own_limit for source in sources.values()):
        raise InputError(f"{place}: it would change nothing, since every engine has its own `time`. Remove one.")
    return Config(document, file, controls, sources, conditions)


def _document(source: ConfigSource) -> Document:
    if isinstance(source, Mapping):
        return Document(Path(DEFAULT_RUN.name), tables=plain(source))
    return source if isinstance(source, Document) else Document.read(Path(source))


def _refuse_unknown_engines(document: Document, file: ConfigFile) -> None:
    """Refuse a setting for a misspelt engine, which would otherwise be taken for a new engine without a command."""
    whole = [name for name, table in file.engines.items() if table.command or table.extends]
    for name in file.engines.keys() - whole:
        if (place := document.place(("engines", name))).startswith("--set"):
            raise InputError(f"{place}: there is no engine {name!r}. {suggest(name, whole)}")
