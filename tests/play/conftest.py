import pytest


@pytest.fixture(autouse=True)
def no_engine_is_left(project):
    yield
    assert not project.engines_alive()
