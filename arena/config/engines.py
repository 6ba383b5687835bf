"""Turns the [engines] tables into players."""

import os
from dataclasses import dataclass, replace
from pathlib import Path

from arena.config.paths import absolute, portable, resolve_command, runs_module_in
from arena.config.schema import ConfigFile, EngineTable
from arena.config.snapshots import Thinning, find_snapshots
from arena.config.sweeps import Sweep, SweepError, read_sweep, unswept_name
from arena.config.time_control import Limit, parse_limit
from arena.config.toml_errors import Document
from arena.config.values import (
    HASH_OPTIONS,
    MODEL_OPTIONS,
    OUT,
    PATH_OPTIONS,
    SNAPSHOT,
    SNAPSHOT_OPTIONS,
    THREAD_OPTIONS,
    Player,
)
from arena.errors import suggest

_LONGEST_NAME = 200


@dataclass(frozen=True)
class Source:
    """One engine table: a player, or a player for each snapshot and each point of a sweep."""

    document: Document
    template: Player
    own_limit: Limit | None
    patterns: tuple[str, ...]
    sweep: Sweep
    thinning: Thinning

    def players(self, *, may_be_absent: bool = False) -> list[Player]:
        """Return its players as the disk has them now, with those that `every` leaves out."""
        unswept = self.snapshots(may_be_absent=may_be_absent) if self.patterns else [self.template]
        return [player for each in unswept for player in self.sweep.expand(each)]

    def snapshots(self, *, may_be_absent: bool = False) -> list[Player]:
        """Return a player for each snapshot on the disk, before any sweep."""
        template = self.template
        snapshots: dict[str, Player] = {}
        try:
            found = find_snapshots(self.patterns, Path(template.folder)) if self.patterns else []
            for place, (pattern, matches) in enumerate(zip(self.patterns, found, strict=True)):
                if not matches and not may_be_absent:
                    raise ValueError(f"nothing matches {pattern!r} in {template.folder}. Correct it, or use --watch")
                for name, path in matches.items():
                    player = replace(template, name=f"{template.engine}/{name}", pattern=place)
                    other = snapshots.setdefault(name, _with_snapshot(player, str(path))).snapshot
                    if other != str(path):
                        raise ValueError(f"{other} and {path} would both be {name!r}. Give each an engine of its own")
        except ValueError as error:
            raise self.document.error(("engines", template.engine, "snapshots"), f"{error}.") from None
        places = self.thinning.number(list(snapshots))
        return [replace(player, place=place) for player, place in zip(snapshots.values(), places, strict=True)]

    def takes(self, player: Player) -> bool:
        """Whether `every` lets the player in."""
        name = unswept_name(player).removeprefix(f"{player.engine}/")
        return player.place is None or self.thinning.takes(name)


def _with_snapshot(player: Player, path: str) -> Player:
    return replace(player, command=tuple(part.replace(SNAPSHOT, path) for part in player.command), snapshot=path)


def read_sources(document: Document, file: ConfigFile, limit: Limit) -> list[Source]:
    if not file.engines:
        raise document.error((), "there are no engines. Add two [engines.NAME] tables, each with a command.")
    return [_source(document, file, name, limit) for name in file.engines]


def _source(document: Document, file: ConfigFile, name: str, limit: Limit) -> Source:
    def refuse(key: str, cause: str) -> Exception:
        return document.error(("engines", name, key), cause)

    def command(key: str, written: str | list[str]) -> tuple[str, ...]:
        try:
            return resolve_command(as_list(written), folder)
        except ValueError as error:
            raise refuse(key, f"{error}.") from None

    if not name.strip() or len(name) > _LONGEST_NAME:
        raise document.error(("engines", name[:20]), f"an engine's name needs 1 to {_LONGEST_NAME} characters.")
    table = _inherited(document, file, name)
    folder = document.path.absolute().parent
    if not table.command:
        raise refuse("command", 'it is missing. Give command = "path/to/engine", or extend another engine.')
    has_snapshot = table.snapshots or table.eval
    if not has_snapshot and (table.snapshot_option or SNAPSHOT in "".join(table.command)):
        raise refuse("snapshots", f"it is missing, but snapshot_option or {SNAPSHOT} needs it. Add it.")
    if table.prepare and not has_snapshot and file.engines[name].prepare and not _is_extended(file, name):
        raise refuse("snapshots", "it is missing, so `prepare` has nothing to convert. Add it.")
    if table.prepare and not all(field in "".join(table.prepare) for field in (SNAPSHOT, OUT)):
        raise refuse("prepare", f'it needs {SNAPSHOT} and {OUT}, as in ["convert", "{SNAPSHOT}", "{OUT}/nn.bin"].')
    cwd = absolute(table.cwd, folder) if table.cwd else folder if runs_module_in(folder, table.command) else None
    if cwd and not os.path.isdir(cwd):
        raise refuse("cwd", f"there is no folder {cwd}. Correct the path.")
    try:
        sweep = read_sweep(table.options, lambda option, value: _option_value(option, value, folder))
    except SweepError as error:
        raise document.error(("engines", name, "options", error.option), f"{error}.") from None
    fixed = {key.strip(): value for key, value in table.options.items() if not isinstance(value, list)}
    options = {key: _option_value(key, value, folder) for key, value in fixed.items()}
    own_limit = parse_limit(table.time) if table.time else None
    reads, writes = (
        tuple(str(absolute(path, folder)) for path in as_list(paths or [])) for paths in (table.reads, table.writes)
    )
    if missing := [path for path in reads if not os.path.exists(path)]:
        raise refuse("reads", f"there is no {missing[0]}. Correct the path.")
    if around := [path for path in reads if folder.is_relative_to(path)]:
        raise refuse("reads", f"{around[0]} holds the results too, and so always changes. Name the files in it.")
    template = Player(
        name,
        command("command", table.command),
        own_limit or limit,
        engine=name,
        options=options,
        prepare=command("prepare", table.prepare) if table.prepare and has_snapshot else (),
        snapshot_option=table.snapshot_option,
        threads=_number_among(options, THREAD_OPTIONS) or table.threads or file.match.threads,
        hash_mb=_number_among(options, HASH_OPTIONS) or table.hash or file.match.hash,
        gpus=table.gpus,
        ponder=file.match.ponder if table.ponder is None else table.ponder,
        env={key: str(value) for key, value in table.env.items()},
        cwd=str(cwd) if cwd else None,
        folder=str(folder),
        reads=reads,
        writes=writes,
    )
    if bad := [key for key in template.env if not key or "=" in key]:
        raise refuse("env", f"{bad[0]!r} cannot name an environment variable. Correct it.")
    if table.eval and not table.snapshots:
        if not os.path.exists(evaluation := absolute(table.eval, folder)):
            raise refuse("eval", f"there is no {evaluation}. Correct the path.")
        template = _with_snapshot(template, str(evaluation))
    return Source(document, template, own_limit, tuple(as_list(table.snapshots or [])), sweep, Thinning(table.every))


def _is_extended(file: ConfigFile, name: str) -> bool:
    return any(table.extends == name for table in file.engines.values())


def as_list(written: str | list[str]) -> list[str]:
    return [written] if isinstance(written, str) else written


def _inherited(document: Document, file: ConfigFile, name: str) -> EngineTable:
    lineage = [name]
    while parent := file.engines[lineage[-1]].extends:
        keys = ("engines", lineage[-1], "extends")
        if parent not in file.engines:
            raise document.error(keys, f"there is no engine {parent!r}. {suggest(parent, file.engines)}")
        if parent in lineage:
            raise document.error(keys, f"{' extends '.join([*lineage, parent])} is a circle. Remove one `extends`.")
        lineage.append(parent)
    table = EngineTable()
    for child in (file.engines[ancestor] for ancestor in reversed(lineage)):
        given = {key: getattr(child, key) for key in child.model_fields_set}
        # A child's `threads` or `hash` must also beat an option of its parent's that means the same.
        replaced = [*child.options, *(THREAD_OPTIONS if child.threads else ()), *(HASH_OPTIONS if child.hash else ())]
        folded = {key.casefold() for key in replaced}
        options = {key: value for key, value in table.options.items() if key.casefold() not in folded} | child.options
        # Likewise its own evaluation beats an inherited one, however either is given.
        if child.eval:
            given = {"snapshots": None} | given
        if folded & {option.casefold() for option in SNAPSHOT_OPTIONS}:
            given = {"eval": None} | given
        table = table.model_copy(update=given | {"options": options, "env": table.env | child.env})
    return table


def _option_value(name: str, value: bool | float | str, folder: Path) -> str:
    if not isinstance(value, str):
        return str(value).lower()
    if name.casefold() not in map(str.casefold, PATH_OPTIONS) or value.startswith("<") or not value.strip():
        return value.strip()  # `<internal>` and `<empty>` are no paths
    # Whether a model's path stands alone shows only in the engine's handshake.
    return portable(value) if name.casefold() in map(str.casefold, MODEL_OPTIONS) else str(absolute(value, folder))


def _number_among(options: dict[str, str], names: tuple[str, ...]) -> int:
    folded = {name.casefold() for name in names}
    values = (value for key, value in options.items() if key.casefold() in folded)
    return next((int(value) for value in values if value.isdecimal() and len(value) < 10), 0)
