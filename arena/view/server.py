"""Serves a run's live page on loopback. It only reads the store, and no request ever names a file."""

import json
import os
import re
import sys
import threading
import time
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler
from importlib.resources import files
from pathlib import Path
from socketserver import ThreadingTCPServer
from typing import Any, NamedTuple
from urllib.parse import parse_qsl

from arena.errors import ArenaError, InputError
from arena.exports.export import kif_text
from arena.records import Reason
from arena.report.page import TEMPLATES, as_page
from arena.report.results import load
from arena.store import browse
from arena.store.database import reading
from arena.store.games import stored_games
from arena.view.replay import replay

IDLE_FACTOR = 4
"""After making a report, the server rests this many times as long, since engines may need the same cores."""
_LOOPBACK_HOST = re.compile(r"(localhost|127\.0\.0\.1|\[::1\])(:[0-9]+)?", re.IGNORECASE)
_GAME = re.compile(r"/games/([0-9]{1,15})(\.kifu)?")
_ASSETS = {"/view.js": "text/javascript", "/board.js": "text/javascript", "/view.css": "text/css"}
_RESULTS = {"win": "player won", "loss": "player lost", "draw": "draw", "black": "Black won", "white": "White won"}
_FILTERS: dict[str, tuple[str, type]] = {
    "pairing": ("[0-9]{1,15}", int),
    "before": ("[0-9]{1,15}", int),
    "result": ("|".join(_RESULTS), str),
    "ending": ("|".join(Reason), Reason),
}
_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; img-src data:; style-src 'self' 'unsafe-inline'; "
    "base-uri 'none'; form-action 'none'; frame-ancestors 'none'",
    "Cross-Origin-Resource-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-store",
}


class Reply(NamedTuple):
    text: str
    kind: str = "text/plain"
    status: HTTPStatus = HTTPStatus.OK


_NOT_FOUND = Reply("There is no such page or game in this run.", status=HTTPStatus.NOT_FOUND)


class Viewer(ThreadingTCPServer):
    """Listens as soon as it is made; `serve_forever` answers. Port 0 takes any free one."""

    daemon_threads = True
    allow_reuse_address = sys.platform != "win32"  # There it would let two servers share a port.

    def __init__(self, folder: Path, port: int = 0) -> None:
        with reading(folder):
            self._folder = folder
        self._lock = threading.Lock()
        self._report = ""
        self._reported: object = None
        self._rest_until = 0.0
        try:
            super().__init__(("127.0.0.1", port), _Handler)
        except OSError as error:
            raise InputError(f"Port {port} cannot be used ({error.strerror}). Give another --port, or none.") from None
        self.url = f"http://127.0.0.1:{self.server_address[1]}/"

    def reply(self, path: str, query: str) -> Reply:
        if path == "/":
            page = TEMPLATES.get_template("view.html")
            return Reply(
                page.render(title=Path(os.path.realpath(self._folder)).name, results=_RESULTS, endings=Reason),
                "text/html",
            )
        if path == "/report":
            return Reply(self._latest_report(), "text/html")
        if path in _ASSETS:
            return Reply(files("arena.view").joinpath("web", path[1:]).read_text(encoding="utf-8"), _ASSETS[path])
        with reading(self._folder) as db:
            if path == "/pairings":
                return _json(browse.pairing_names(db))
            if path == "/games":
                return _json(browse.game_page(db, **_filters(query)))
            if (asked := _GAME.fullmatch(path)) and (game := next(stored_games(db, game_id=int(asked[1])), None)):
                return Reply(kif_text(game)) if asked[2] else _json(replay(game))
        return _NOT_FOUND

    def handle_error(self, request: Any, client_address: Any) -> None:
        if not isinstance(sys.exception(), ConnectionError):  # A browser may leave before it has its answer.
            super().handle_error(request, client_address)

    def _latest_report(self) -> str:
        with self._lock:
            if time.monotonic() >= self._rest_until and (stamp := self._stamp()) != self._reported:
                started = time.thread_time()
                results = load(self._folder)
                self._report = as_page(results, "blocks.html")
                # A killed run changes no file, so a running one is always looked at again.
                self._reported = None if results.runs[0].state == "running" else stamp
                self._rest_until = time.monotonic() + IDLE_FACTOR * (time.thread_time() - started)
            return self._report

    def _stamp(self) -> object:
        with reading(self._folder) as db:
            return browse.stamp(db)


class _Handler(BaseHTTPRequestHandler):
    server: Viewer
    timeout = 60

    def do_GET(self) -> None:
        reply = self._reply()
        body = reply.text.encode(errors="replace")
        self.send_response(reply.status)
        for name, value in _HEADERS.items():
            self.send_header(name, value)
        self.send_header("Content-Type", f"{reply.kind}; charset=utf-8")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, format: str, *args: Any) -> None:
        """Keep the terminal quiet."""

    def _reply(self) -> Reply:
        # A web page can point its own name at 127.0.0.1, but the browser still sends that name.
        if not _LOOPBACK_HOST.fullmatch(",".join(self.headers.get_all("Host", []))):
            return Reply(f"Open this page as {self.server.url}", status=HTTPStatus.FORBIDDEN)
        path, _, query = self.path.partition("?")
        try:
            return self.server.reply(path, query)
        except _BadFilter as error:
            return Reply(str(error), status=HTTPStatus.BAD_REQUEST)
        except ArenaError as error:
            return Reply(str(error), status=HTTPStatus.SERVICE_UNAVAILABLE)


class _BadFilter(Exception):
    pass


def _filters(query: str) -> dict[str, Any]:
    filters: dict[str, Any] = dict.fromkeys(_FILTERS)
    for name, value in parse_qsl(query):
        if name not in _FILTERS or not re.fullmatch(_FILTERS[name][0], value):
            raise _BadFilter(f"The game list has no filter {name}={value}.")
        filters[name] = _FILTERS[name][1](value)
    return filters


def _json(value: object) -> Reply:
    return Reply(json.dumps(value), "application/json")
