"""The manual's commands, configs and examples are run as they are written."""

import doctest
import importlib
import re
import shlex
import sqlite3
import subprocess
import sys
import tomllib
from contextlib import closing
from pathlib import Path

import pytest
from typer.main import get_command

import arena
from arena.cli.main import app
from arena.config.schema import ConfigFile
from tests.support.project import MOCK

ROOT = Path(__file__).parents[1]
PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")])


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text(encoding="utf-8"), re.MULTILINE | re.DOTALL)


def commands(page):
    lines = (line for block in blocks(page, "(?:sh|bash|console)") for line in block.splitlines())
    calls = (call.strip().removeprefix("$ ") for line in lines for call in re.split(r"&&|\|", line.partition(" #")[0]))
    return [shlex.split(call.partition(" >")[0].rstrip("& "))[1:] for call in calls if call.startswith("arena ")]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text(encoding="utf-8")):
        path = page.parent / (target or page.name)
        assert path.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", path.read_text(encoding="utf-8"), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings]


def test_every_documented_config_and_command_is_accepted():
    configs = [tomllib.loads(block) for page in PAGES if page.name != "lab.md" for block in blocks(page, "toml")]
    calls = [call for page in PAGES for call in commands(page)]
    assert configs
    assert calls
    for config in configs:
        ConfigFile.model_validate(config)
    for call in calls:
        command = get_command(app)
        while hasattr(command, "commands"):
            command = command.commands[call.pop(0)]
        command.make_context("arena", call)


def test_every_config_key_is_documented():
    page = (ROOT / "docs/config.md").read_text(encoding="utf-8")
    tables = ConfigFile.model_json_schema()["$defs"].values()
    assert [key for table in tables for key in table["properties"] if f"`{key}`" not in page] == []


def test_the_repositorys_config_is_the_example():
    example = (ROOT / "arena/runner/example.toml").read_text(encoding="utf-8")
    assert (ROOT / "engines.toml").read_text(encoding="utf-8") == example.replace('"eval/', '"arena/lab/data/')


def test_the_first_gauntlet_runs_and_the_other_pages_work_on_it(project):
    page = ROOT / "docs/first-gauntlet.md"
    engine = project.folder / "engines/YaneuraOu"
    engine.parent.mkdir()
    how = '{"advertises": ["FV_SCALE type spin default 16 min 1 max 128"]}'
    engine.write_text(f"#!/bin/sh\nexec {shlex.join([sys.executable, str(MOCK), how])}\n")
    engine.chmod(0o755)
    project.snapshots({"original": 0}, "eval")
    project.snapshots({"1": 10, "2": 30, "final": -20})
    project.config.write_text(blocks(page, "toml")[0].replace("games = 1000", "games = 10"))
    for call in commands(page):
        printed = project.arena(*call).stdout
    assert "learned/final vs original\nT1,b1000," in printed
    for call in commands(ROOT / "docs/export.md"):
        project.arena(*(word.replace("lambda080/3", "learned/2") for word in call))
    subprocess.run([sys.executable, "-c", *blocks(ROOT / "docs/reports.md", "python")], cwd=project.folder, check=True)
    with closing(sqlite3.connect(project.out / "run.sqlite")) as db:
        assert sum(count for _, count in db.execute(*blocks(ROOT / "docs/store.md", "sql"))) == 30


def test_the_api_example_runs(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    exec(*blocks(ROOT / "docs/api.md", "python"))
    assert len(arena.load("demo/run").games) == 8
    assert len(list(Path("demo/kif").iterdir())) == 2


def test_the_examples_in_docstrings_hold():
    files = [file for file in (ROOT / "arena").rglob("*.py") if ">>> " in file.read_text(encoding="utf-8")]
    names = [".".join(file.relative_to(ROOT).with_suffix("").parts) for file in files]
    outcomes = [doctest.testmod(importlib.import_module(name)) for name in names]
    assert outcomes
    assert not any(outcome.failed for outcome in outcomes)
