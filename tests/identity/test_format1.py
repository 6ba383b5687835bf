"""A player of format 1 keeps its games exactly when nothing in it has changed.

format1.json holds the fingerprint and files that the release of that format stored for each layout here.
"""

import json
import os
import shutil
import sqlite3
import sys
import time
from contextlib import closing
from pathlib import Path

import pytest

from tests.identity.conftest import ENGINE

pytestmark = pytest.mark.posix
INNER = '#!/bin/sh\nexec "$MOCK_PYTHON" -S "$MOCK_ENGINE" "$@"\n'
FILES = {
    "bin/run.sh": '#!/bin/sh\nexec ./real "$@"\n',
    "bin/real": INNER,
    "bin/eval/nn.bin": "default",
    "bin/eval/model.onnx": "model",
    "bin/rollout": "1",
    "net/nn.bin": "1",
    "net/state.bin": "1",
    "table": "1",
    "diary.txt": "",
}
LAYOUTS = {
    "default folder": ({"command": ["bin/run.sh", "yaneuraou"], "env": {"SEED": 7}}, "bin/eval/nn.bin"),
    "trainer's files": ({"command": ["bin/real", "yaneuraou"], "snapshots": "net"}, "net/nn.bin"),
    "model": ({"command": ["bin/real", "fukauraou9"], "options": {"DNN_Model": "model.onnx"}}, "bin/eval/model.onnx"),
    "wrapper": ({"command": ["bin/run.sh", "plain"], "options": {"EvalDir": "net"}, "reads": "table"}, "bin/real"),
    "unseen option": ({"command": ["bin/real", "plain"], "options": {"RolloutNet": "rollout"}}, "bin/rollout"),
    "output": (
        {"command": ["bin/real", "plain", "table", "--keep=diary.txt"], "writes": "diary.txt", "cwd": "bin"},
        "table",
    ),
}


def lay_out(bench, layout):
    bench.put(FILES)
    bench.write(LAYOUTS[layout][0])


@pytest.fixture
def stored(bench, monkeypatch, layout):
    """Play, and give the row what format 1 had in it."""
    monkeypatch.setenv("MOCK_PYTHON", sys.executable)
    monkeypatch.setenv("MOCK_ENGINE", str(ENGINE))
    lay_out(bench, layout)
    bench.play()
    fingerprint, description = json.loads(Path(__file__).with_name("format1.json").read_text())[layout]
    with closing(sqlite3.connect(bench.project.out / "run.sqlite")) as db, db:
        db.execute(
            "UPDATE players SET fingerprint = ?, description = ? WHERE name != 'base'",
            (fingerprint, json.dumps(description)),
        )


@pytest.mark.parametrize("layout", LAYOUTS)
def test_it_goes_on_unless_a_file_has_changed(bench, stored, layout):
    assert bench.check().estimate.games == 0
    changed = bench.folder / LAYOUTS[layout][1]
    changed.write_text(f"{changed.read_text()}: changed\n")
    later = time.time() + 0.02  # file times are coarse
    os.utime(changed, (later, later))
    for cache in bench.folder.rglob("*.serialized"):
        cache.unlink()
    assert bench.check().estimate.games == 2


@pytest.mark.parametrize("layout", ["default folder"])
def test_it_goes_on_in_a_copy_of_the_project_but_not_with_other_settings(bench, stored, layout):
    os.rename(bench.folder / "bin", bench.folder / "old")
    shutil.copytree(bench.folder / "old", bench.folder / "bin", copy_function=shutil.copy)
    assert bench.check().estimate.games == 0
    bench.write(LAYOUTS[layout][0] | {"env": {"SEED": 8}})
    assert bench.check().estimate.games == 2


@pytest.mark.parametrize("layout", ["trainer's files"])
def test_once_adopted_it_is_known_by_evidence(bench, stored):
    assert bench.play() == 0
    bench.put({"net/state.bin": None})
    assert bench.play() == 0
