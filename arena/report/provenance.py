"""What was run: enough to repeat it."""

import json
import shlex
from collections.abc import Iterator, Mapping
from datetime import UTC, datetime
from typing import Any

import pandas as pd

from arena.language import _, translated
from arena.report import wording
from arena.report.document import Block, Heading, Note, Table, Verbatim, records, tabulate, words
from arena.report.run import Run
from arena.report.runs import Runs

_PLAYER_SETTINGS = ["engine_id", "command", "limit", "threads", "hash", "ponder", "env", "snapshot", "checkpoint"]
LATEST_NOTICES = 20


def provenance(results: Runs) -> Iterator[Block]:
    for run in results.runs:
        yield Heading(results.prefix(run) + _("What was run"))
        yield from _conditions(run)
        yield from _players(run)
        yield from _commands(run)


def _conditions(run: Run) -> Iterator[Block]:
    columns = [
        {
            "time": series["time"],
            "mode": series["mode"],
            "baseline": run.standings[number].baseline,
            **series["conditions"],
        }
        for number, series in run.series.to_dict("index").items()
    ]
    if columns:
        headers = [
            _("Setting"),
            *(_("Latest command") if current else _("Earlier") for current in run.series["current"]),
        ]
        keys = dict.fromkeys(key for column in columns for key, value in column.items() if value is not None)
        rows = [[key, *(_value(column.get(key)) for column in columns)] for key in keys]
        yield Table(headers, [False] * len(headers), rows)


def _players(run: Run) -> Iterator[Block]:
    """Say once what all players share, and then what sets each apart."""
    facts = [_facts(player) for player in records(run.roster)]
    if not facts:
        return
    shared = {key: value for key, value in facts[0].items() if all(its.get(key) == value for its in facts)}
    yield Table([_("Every player"), _("Value")], [False, False], list(shared.items()))
    own = ["\n".join(f"{key}: {value}" for key, value in its.items() if key not in shared) for its in facts]
    differing = run.roster.assign(own=own)
    yield from tabulate(
        differing[differing["own"] != ""], words(_("Player"), "player"), words(_("Its own settings"), "own")
    )


def _facts(player: Mapping[Any, Any]) -> dict[str, str]:
    settings = {key.replace("_", " "): player[key] for key in _PLAYER_SETTINGS if player[key]}
    options = {f"option {name}": value for name, value in (player["options"] or {}).items()}
    files = {f"SHA-256 of {path}": digest for path, digest in (player["files"] or {}).items()}
    return {key: _value(value) for key, value in (settings | options | files).items()}


def _commands(run: Run) -> Iterator[Block]:
    commands, notices = run.stored.commands, run.stored.notices
    if commands.empty:
        return
    yield from tabulate(
        commands.assign(state=[*commands["state"].replace("running", "killed")[:-1], run.state]),
        words(_("Started"), "started", _moment),
        words(_("Until"), "updated", _moment),
        words(_("State"), "state", wording.run_state),
        words("arena", "version"),
        words(_("Games at once"), "slots"),
        words(_("Command-line settings"), "overrides", lambda given: _value(given) if given else _("none")),
    )
    warnings = pd.DataFrame(notices[notices["kind"] != "replay"]).drop_duplicates("text", keep="last")
    yield from tabulate(
        warnings.tail(LATEST_NOTICES), words(_("When"), "at", _moment), words(_("Latest notices"), "text", translated)
    )
    if config := commands["config"].iloc[-1].strip():
        yield Note(_("The configuration of the latest command:"))
        yield Verbatim(config)


def _value(value: Any) -> str:
    if isinstance(value, list):
        return shlex.join(map(str, value))
    return "" if value is None else value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def _moment(unix_time: float) -> str:
    return f"{datetime.fromtimestamp(unix_time, UTC):%Y-%m-%d %H:%M} UTC"
