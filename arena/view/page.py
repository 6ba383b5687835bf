"""Answers each request of the live page. It only reads the store, and no request ever names a file."""

import json
import os
import re
import threading
import time
from http import HTTPStatus
from importlib.resources import files
from pathlib import Path
from typing import NamedTuple
from urllib.parse import parse_qsl

from jinja2 import ChoiceLoader, PackageLoader

from arena.exports.heading import GameHeading
from arena.exports.kif import kif_record
from arena.language import N_, _, ngettext
from arena.records import FAULTS, Reason
from arena.report import wording
from arena.report.page import TEMPLATES, as_page
from arena.report.results import load
from arena.report.run import command_state
from arena.store import browse
from arena.store.database import reading
from arena.store.games import stored_games, stored_pairings
from arena.view.games import game_list, game_moves, pairing_name

IDLE_FACTOR = 4
"""After making a report, the server rests this many times as long, since engines may need the same cores."""
_TEMPLATES = TEMPLATES.overlay(
    loader=ChoiceLoader([PackageLoader(f"arena.{part}", "web") for part in ("view", "report")])
)
_GAME = re.compile(r"games/([0-9]{1,15})(\.kifu)?")
_ASSETS = {"view.css": "text/css"} | dict.fromkeys(("view.js", "address.js", "board.js", "dom.js"), "text/javascript")
_RESULTS = {
    "win": N_("player won"),
    "loss": N_("player lost"),
    "draw": N_("draw"),
    "black": N_("Black won"),
    "white": N_("White won"),
}
_ENDINGS = {"fault": FAULTS} | {reason.value: (reason,) for reason in Reason}
_PARAMETERS = {
    "run": "[0-9.]{1,30}",
    "pairing": "[0-9]{1,15}",
    "before": "[0-9]{1,15}",
    "result": "|".join(_RESULTS),
    "ending": "|".join(_ENDINGS),
}


class Reply(NamedTuple):
    """An HTTP response."""

    text: str
    kind: str = "text/plain"
    status: HTTPStatus = HTTPStatus.OK


class LivePage:
    """The page of whichever run is in a folder."""

    def __init__(self, folder: Path) -> None:
        with reading(folder, verified=True):
            self._folder = folder
        self._lock = threading.Lock()
        self._report = ""
        self._reported: browse.Activity | None = None
        self._rest_until = 0.0

    def reply(self, path: str, query: str) -> Reply:
        if not path:
            endings = {"fault": _("any fault")} | {reason.value: wording.ending(reason) for reason in Reason}
            results = {value: _(text) for value, text in _RESULTS.items()}
            title, page = Path(os.path.realpath(self._folder)).name, _TEMPLATES.get_template("view.html")
            return Reply(page.render(title=title, results=results, endings=endings), "text/html")
        if path in _ASSETS:
            return Reply(files("arena.view").joinpath("web", path).read_text(encoding="utf-8"), _ASSETS[path])
        asked = dict(parse_qsl(query))
        for name, value in asked.items():
            if name not in _PARAMETERS or not re.fullmatch(_PARAMETERS[name], value):
                text = _("The game list has no filter {name}={value}.").format(name=name, value=value)
                return Reply(text, status=HTTPStatus.BAD_REQUEST)
        return self._from_the_store(path, asked)

    def _from_the_store(self, path: str, asked: dict[str, str]) -> Reply:
        with reading(self._folder) as db:
            now = browse.activity(db)
            now = now._replace(state=command_state(now.state, now.updated))
            run = repr(now.began)
            if asked.get("run", run) != run:
                return Reply(_("Another run has taken this folder's place."), status=HTTPStatus.CONFLICT)
            if path == "state":
                games = ngettext("{count:,} game stored", "{count:,} games stored", now.games).format(count=now.games)
                return _json({"run": run, "state": now.state, "name": wording.run_state(now.state), "games": games})
            if path == "report":
                return Reply(self._latest_report(now), "text/html")
            if path == "pairings":
                return _json([(key, pairing_name(pairing)) for key, pairing in stored_pairings(db).items()])
            if path == "games":
                pairing, before = (int(asked[name]) if name in asked else None for name in ("pairing", "before"))
                reasons = _ENDINGS.get(asked.get("ending", ""), ())
                page = browse.game_page(db, pairing=pairing, result=asked.get("result"), reasons=reasons, before=before)
                return _json(game_list(page))
            if (named := _GAME.fullmatch(path)) and (stored := next(stored_games(db, game_id=int(named[1])), None)):
                if named[2]:
                    return Reply(kif_record(stored.game, GameHeading.of(stored), utf8=True)[1].decode())
                return _json(game_moves(stored))
        return Reply(_("There is no such page or game in this run."), status=HTTPStatus.NOT_FOUND)

    def _latest_report(self, now: browse.Activity) -> str:
        with self._lock:
            last = self._reported
            # A report of another run, or of another state, would contradict the bar above it.
            stale = last is None or (last.began, last.state) != (now.began, now.state)
            if stale or (now != last and time.monotonic() >= self._rest_until):
                started = time.thread_time()
                self._report, self._reported = as_page(load(self._folder), "blocks.html"), now
                self._rest_until = time.monotonic() + IDLE_FACTOR * (time.thread_time() - started)
            return self._report


def _json(value: object) -> Reply:
    return Reply(json.dumps(value), "application/json")
