"""A server on a run that the test dictates."""

import threading
from contextlib import ExitStack

import pytest

from arena.records import Reason
from arena.view import page
from arena.view.server import Viewer
from tests.report.conftest import browser, folder, match  # noqa: F401


@pytest.fixture
def serve(folder, monkeypatch):  # noqa: F811
    monkeypatch.setattr(page, "IDLE_FACTOR", 0)
    with ExitStack() as stack:

        def serve(port=0, key=b"key", run=folder):
            server = stack.enter_context(Viewer(run, key, port))
            threading.Thread(target=server.serve_forever, args=[0.01]).start()
            stack.callback(server.shutdown)
            return server

        yield serve


@pytest.fixture
def viewer(match, serve):  # noqa: F811
    with match("base", "new", "<img src=x>") as m:
        m.play("new", "WW WL DL " * 10)
        m.play("<img src=x>", "LD", reason=Reason.CRASH, detail="it exited\n> go")
    return serve()
