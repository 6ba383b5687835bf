"""Turns the [engines] tables into players."""

import os
from dataclasses import dataclass, field, replace
from pathlib import Path

from arena.config.paths import absolute, find_program, portable
from arena.config.schema import ConfigFile, EngineTable
from arena.config.snapshots import find_snapshots
from arena.config.time_control import Limit, parse_limit
from arena.config.toml_errors import Document
from arena.config.values import HASH_OPTIONS, PATH_OPTIONS, THREAD_OPTIONS, Player
from arena.errors import suggest

_PLACEHOLDER = "{snapshot}"
_LONGEST_NAME = 200


@dataclass(frozen=True)
class Source:
    """One engine table: a player, or a player for each snapshot."""

    document: Document
    template: Player
    own_limit: Limit | None
    patterns: tuple[str, ...]
    every: int
    _places: dict[str, int] = field(default_factory=dict)
    """Of every snapshot seen so far, so that deleting one does not change which others `every` takes."""

    def players(self, *, may_be_absent: bool = False) -> list[Player]:
        """Return its players as the disk has them now, with those that `every` leaves out."""
        template = self.template
        if not self.patterns:
            return [template]
        snapshots: dict[str, Player] = {}
        try:
            found = find_snapshots(self.patterns, Path(template.folder))
            for place, (pattern, matches) in enumerate(zip(self.patterns, found, strict=True)):
                if not matches and not may_be_absent:
                    raise ValueError(f"nothing matches {pattern!r} in {template.folder}. Correct it, or use --watch")
                for name, path in matches.items():
                    other = snapshots.setdefault(name, self._with_snapshot(name, str(path), place)).snapshot
                    if other != str(path):
                        raise ValueError(f"{other} and {path} would both be {name!r}. Give each an engine of its own")
        except ValueError as error:
            raise self.document.error(("engines", template.engine, "snapshots"), f"{error}.") from None
        players = list(snapshots.values())
        for player in players:
            self._places.setdefault(player.name, len(self._places))
        return players

    def takes(self, player: Player) -> bool:
        return self._places.get(player.name, 0) % self.every == 0

    def _with_snapshot(self, name: str, path: str, pattern: int) -> Player:
        template = self.template
        command = tuple(part.replace(_PLACEHOLDER, path) for part in template.command)
        return replace(template, name=f"{template.engine}/{name}", command=command, snapshot=path, pattern=pattern)


def read_sources(document: Document, file: ConfigFile, limit: Limit) -> list[Source]:
    if not file.engines:
        raise document.error((), "there are no engines. Add two [engines.NAME] tables, each with a command.")
    return [_source(document, file, name, limit) for name in file.engines]


def _source(document: Document, file: ConfigFile, name: str, limit: Limit) -> Source:
    def refuse(key: str, cause: str) -> Exception:
        return document.error(("engines", name, key), cause)

    if not name.strip() or len(name) > _LONGEST_NAME:
        raise document.error(("engines", name[:20]), f"an engine's name needs 1 to {_LONGEST_NAME} characters.")
    table = _inherited(document, file, name)
    folder = document.path.absolute().parent
    if not table.command:
        raise refuse("command", 'it is missing. Give command = "path/to/engine", or extend another engine.')
    program, *arguments = as_list(table.command)
    if not table.snapshots and (table.snapshot_option or _PLACEHOLDER in "".join([program, *arguments])):
        raise refuse("snapshots", f"it is missing, but snapshot_option or {_PLACEHOLDER} needs it. Add it.")
    try:
        program = program if _PLACEHOLDER in program else find_program(program, folder)
    except ValueError as error:
        raise refuse("command", f"{error}.") from None
    cwd = table.cwd and absolute(table.cwd, folder)
    if cwd and not os.path.isdir(cwd):
        raise refuse("cwd", f"there is no folder {cwd}. Correct the path.")
    options = {key.strip(): _option_value(key.strip(), value, folder) for key, value in table.options.items()}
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
        (program, *(_argument(argument, folder) for argument in arguments)),
        own_limit or limit,
        engine=name,
        options=options,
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
    return Source(document, template, own_limit, tuple(as_list(table.snapshots or [])), table.every)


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
        table = table.model_copy(update=given | {"options": options, "env": table.env | child.env})
    return table


def _option_value(name: str, value: bool | float | str, folder: Path) -> str:
    if not isinstance(value, str):
        return str(value).lower()
    if name.casefold() not in map(str.casefold, PATH_OPTIONS) or value.startswith("<") or not value.strip():
        return value.strip()  # `<internal>` and `<empty>` are no paths
    # Whether DNN_Model stands alone shows only in the engine's handshake.
    return portable(value) if name.casefold() == "dnn_model" else str(absolute(value, folder))


def _argument(written: str, folder: Path) -> str:
    """Engines run in their own folders, so a file named alone or after `--flag=` is made absolute."""
    flag, equals, value = written.partition("=") if written.startswith("-") else ("", "", written)
    path = absolute(value, folder)
    names_file = value.strip() and (os.path.isfile(path) or os.path.isdir(path))
    return f"{flag}{equals}{path}" if names_file else written


def _number_among(options: dict[str, str], names: tuple[str, ...]) -> int:
    folded = {name.casefold() for name in names}
    values = (value for key, value in options.items() if key.casefold() in folded)
    return next((int(value) for value in values if value.isdecimal() and len(value) < 10), 0)
