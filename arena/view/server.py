"""Serves a run's live page on loopback, to whoever has its secret address."""

import hmac
import re
import sys
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler
from pathlib import Path
from socketserver import ThreadingTCPServer
from typing import Any

from arena.errors import ArenaError, InputError
from arena.language import _
from arena.view.access import address_of
from arena.view.page import LivePage, Reply

_LOOPBACK_HOST = re.compile(r"(localhost|127\.0\.0\.1|\[::1\])(:[0-9]+)?", re.IGNORECASE)
_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; img-src data:; style-src 'self' 'unsafe-inline'; "
    "base-uri 'none'; form-action 'none'; frame-ancestors 'none'",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "no-referrer",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-store",
}


class Viewer(ThreadingTCPServer):
    """The server. It listens as soon as it is made, and `serve_forever` answers."""

    daemon_threads = True
    request_queue_size = 64
    allow_reuse_address = sys.platform != "win32"  # There it would let two servers share a port.

    def __init__(self, folder: Path, key: bytes, port: int | None = None) -> None:
        """The user's `key` and the folder give the address, and also the port unless one is named. 0 takes any."""
        self.page = LivePage(folder)
        self.token, ports = address_of(folder, key)
        for tried in ports if port is None else [port]:
            try:
                super().__init__(("127.0.0.1", tried), _Handler)
            except OSError as error:
                cause = error.strerror
            else:
                self.url = f"http://127.0.0.1:{self.server_address[1]}/{self.token}/"
                return
        raise InputError(f"Port {tried} cannot be used ({cause}). Give another --port, or 0 for any.")

    def handle_error(self, request: Any, client_address: Any) -> None:
        if not isinstance(sys.exception(), ConnectionError):  # A browser may leave before it has its answer.
            super().handle_error(request, client_address)


class _Handler(BaseHTTPRequestHandler):
    """One request."""

    server: Viewer
    timeout = 60

    def do_GET(self) -> None:
        reply = self._reply()
        body = reply.text.encode(errors="replace")
        self.send_response(reply.status)
        for name, value in _HEADERS.items():
            self.send_header(name, value)
        if reply.status is HTTPStatus.FOUND:
            self.send_header("Location", reply.text)
        self.send_header("Content-Type", f"{reply.kind}; charset=utf-8")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, format: str, *args: Any) -> None:
        """Keep the terminal quiet."""

    def _reply(self) -> Reply:
        path, _mark, query = self.path.partition("?")
        # The secret is in the path, since a browser would send a cookie to every port of this machine.
        token, slash, rest = path.removeprefix("/").partition("/")
        # A web page can point its own name at 127.0.0.1, but the browser still sends that name.
        local = _LOOPBACK_HOST.fullmatch(",".join(self.headers.get_all("Host", [])))
        if not (local and hmac.compare_digest(token.encode(), self.server.token.encode())):
            return Reply(_("Open the whole address that `arena view` printed."), status=HTTPStatus.FORBIDDEN)
        if not slash:
            return Reply(f"/{token}/", status=HTTPStatus.FOUND)
        try:
            return self.server.page.reply(rest, query)
        except ArenaError as error:
            return Reply(str(error), status=HTTPStatus.SERVICE_UNAVAILABLE)
