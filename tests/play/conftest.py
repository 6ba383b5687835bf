import pytest


@pytest.fixture(autouse=True)
def traced(project, monkeypatch):
    """Have the engines of an in-process slot write their trace into the project, and leave none running."""
    monkeypatch.setenv("MOCK_TRACE", project.env["MOCK_TRACE"])
    yield
    assert not project.engines_alive()
