import os
from contextlib import suppress

import pytest

import arena
from tests.support.project import mock


@pytest.mark.posix
def test_progress_is_a_table_in_a_terminal(project):
    project.write({"base": mock(think_ms=60), "[red]new": mock(elo=5)}, games=20)
    project.env |= {"TERM": "xterm", "COLUMNS": "100", "LINES": "30"}
    terminal, other_end = os.openpty()
    process = project.start("run", stderr=other_end)
    os.close(other_end)
    screen = b""
    with suppress(OSError), open(terminal, "rb", buffering=0) as stream:
        while chunk := stream.read(4096):
            screen += chunk
    assert process.wait() == 0
    assert all(text in screen for text in (b"\x1b[", b"[red]new vs base", b"games/min", b" left"))


def test_progress_is_plain_lines_in_a_pipe_and_a_log_is_offered(project):
    project.write({"base": mock(think_ms=50), "new": mock(elo=5)}, games=2000)
    process = project.start("run", "--log")
    row = next(line for line in process.stderr if "new vs base" in line)
    assert "\x1b" not in row
    assert any("new < bestmove" in log.read_text() for log in (project.out / "logs").iterdir())


def test_the_version_is_printed(project):
    assert project.arena("--version").stdout == f"arena {arena.__version__}\n"


def test_a_shell_is_offered_completions(project):
    project.env |= {"_ARENA_COMPLETE": "complete_bash", "COMP_WORDS": "arena run --w", "COMP_CWORD": "2"}
    assert project.arena().stdout.split() == ["--watch"]
