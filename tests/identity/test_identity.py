import sys

import pytest

from arena.config.identity import Library
from arena.config.load import load_config
from arena.errors import InputError


def fingerprint(project, arguments=(), **table):
    project.write({"a": {"command": [sys.executable, *arguments], "cwd": "home"} | table})
    [player] = load_config(project.config).players()
    return Library({}).identify(player).fingerprint


def fingerprints(project, file, **how):
    """Return the player's fingerprint before the file exists, and with each of two contents."""
    path = project.folder / file
    for folder in (project.folder / "home", path.parent):
        folder.mkdir(parents=True, exist_ok=True)
    found = {fingerprint(project, **how)}
    for text in ("one", "other"):
        path.write_text(text)
        found.add(fingerprint(project, **how))
    return found


@pytest.mark.parametrize(
    ("file", "how"),
    [
        ("home/net.pt", {"arguments": ["net.pt"]}),
        ("net", {"arguments": ["--use-cache", "net"]}),
        ("home/nets/a", {"arguments": ["--eval=nets"]}),
        ("net", {"arguments": ["--no-log", "net"]}),
        ("net", {"arguments": ["--catalog", "net"]}),
        ("net", {"arguments": ["--log=a.txt", "net"]}),
        ("net.bin", {"arguments": ["--log", "net.bin"]}),
        ("home/a.bin", {"options": {"Brain": "a.bin"}}),
        ("home/nets/a", {"options": {"ModelDir": "nets"}}),
        ("home/search.cfg", {"arguments": ["--config", "search.cfg"]}),
        ("nn.bin", {"arguments": ["--eval-dir", "."]}),
        ("nn.bin", {"options": {"EvalDir": "."}}),
    ],
)
def test_what_an_engine_reads_is_part_of_it(project, file, how):
    assert len(fingerprints(project, file, **how)) == 3


def test_the_user_can_name_a_file_that_nothing_else_does(project):
    (project.folder / "data").mkdir()
    assert len(fingerprints(project, "data/table", reads="data")) == 3
    with pytest.raises(InputError, match=r"reads: there is no .*date"):
        fingerprint(project, reads=["data", "date"])
    with pytest.raises(InputError, match="holds the results too"):
        fingerprint(project, reads=".")


def test_an_unknown_option_may_name_its_file_in_full(project):
    assert len(fingerprints(project, "net", options={"ModelFile": str(project.folder / "net")})) == 3


@pytest.mark.parametrize(
    ("file", "how"),
    [
        ("home/a.txt", {"arguments": ["--log-file", "a.txt"]}),
        ("a.txt", {"arguments": ["--log=a.txt"], "cwd": "."}),
        ("a.log", {"arguments": ["a.log"], "cwd": "."}),
        ("home/a.txt", {"options": {"Debug Log File": "a.txt"}}),
        ("home/a.txt", {"options": {"Diary": "a.txt"}}),
        ("home/saved/0", {"options": {"EvalSaveDir": "saved"}}),
        ("eval/engine.log", {"options": {"EvalDir": "eval"}}),
        ("teacher.bin", {"options": {"EvalDir": "."}}),
        ("teacher.bin", {"arguments": ["--home", "."]}),
        ("home/stats.txt", {"arguments": ["--stats", "stats.txt"]}),
        ("home/learned.db", {"options": {"BookFile": "learned.db"}}),
        ("logs/a", {"arguments": ["--log-dir", "logs"]}),
        ("kept/a", {"arguments": ["--save-dir=kept"]}),
        ("diary.txt", {"arguments": ["--diary", "diary.txt"], "writes": "diary.txt"}),
        ("home/a.bin", {"options": {"Memory": "a.bin"}, "writes": ["home/a.bin"]}),
    ],
)
def test_what_is_written_beside_it_is_not(project, file, how):
    assert len(fingerprints(project, file, **how)) == 1
