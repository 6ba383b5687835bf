"""A server on a run that the test dictates."""

import threading
from contextlib import ExitStack

import pytest

from arena.records import Reason
from arena.report import page as report_page
from arena.view import page
from arena.view.server import Viewer
from tests.report.conftest import browser, folder, match  # noqa: F401


@pytest.fixture
def serve(folder, monkeypatch):  # noqa: F811
    monkeypatch.setattr(page, "IDLE_FACTOR", 0)
    charts = report_page.charts
    with ExitStack() as stack:

        def serve(port=0, key=b"key", plots=False):
            """Drawing is most of a report's cost, and the report's own tests look at every plot."""
            monkeypatch.setattr(report_page, "charts", charts if plots else lambda *_: [])
            server = stack.enter_context(Viewer(folder, key, port))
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
