import os
import sys
from pathlib import Path

import pytest

# Each of the hundreds of processes would start a pool of spinning threads.
os.environ["OPENBLAS_NUM_THREADS"] = "1"
os.environ["LANGUAGE"] = "en"
# Tests share their cores, and a starved pair would be played again. The tests of that unset this.
os.environ["ARENA_IGNORE_LOAD"] = "1"
pytest.register_assert_rewrite("tests.support")
from tests.support.project import Project  # noqa: E402

REAL = Path(__file__).parents[2] / "shared" / "real"
collect_ignore = [] if sys.platform == "linux" else ["cluster"]  # it needs network namespaces


def pytest_runtest_setup(item):
    if item.get_closest_marker("posix") and os.name != "posix":
        pytest.skip("it needs POSIX signals, scripts or links")


@pytest.fixture(scope="session")
def real():
    """Public openings, records and result lines, which are kept beside the repository and not in it."""
    if not REAL.is_dir():
        pytest.skip("the public data folder ../shared/real is absent")
    return REAL


@pytest.fixture
def project(tmp_path, monkeypatch):
    project = Project(tmp_path)
    monkeypatch.setenv("MOCK_TRACE", project.env["MOCK_TRACE"])
    yield project
    project.close()


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    report = yield
    if report.skipped and os.environ.get("ARENA_NO_SKIPS"):
        report.outcome = "failed"
        report.longrepr = f"ARENA_NO_SKIPS is set, and this test was skipped: {report.longrepr[2]}"
    return report
