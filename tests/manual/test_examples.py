"""The manual's commands and programs are run as they are written, but for their sizes."""

import doctest
import importlib
import os
import re
import shlex
import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path
from urllib.request import ProxyHandler, build_opener

import pytest

import arena
from tests.support.manual import PAGES, ROOT, blocks
from tests.support.project import MOCK, Project

pytestmark = pytest.mark.posix
DOCS = ROOT / "docs"
STAND_INS = {"--positions 200000": "--positions 2000", "lambda080/3": "learned/2"}
# The cluster's own tests join a head, in namespaces made for that.
STAND_INS |= {" --ray 10.0.0.1:6379": ""}


def scripts(page):
    """Return each shell block's lines that call arena, without their comments."""
    lines = (re.findall(r"(?m)^(?:[^#\n]*\| )?arena [^#\n]*", block) for block in blocks(page, "sh"))
    return ["\n".join(map(str.strip, script)) for script in lines if script]


def shell(script, folder):
    for written, stand_in in STAND_INS.items():
        script = script.replace(written, stand_in)
    assert "--ray" not in script
    env = os.environ | {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}
    ran = subprocess.run(["sh", "-ec", script], cwd=folder, env=env, capture_output=True, encoding="utf-8")
    assert ran.returncode == 0, ran.stderr
    return ran.stdout


@pytest.fixture(scope="module")
def first_gauntlet(tmp_path_factory):
    """The folder that its page leaves behind, with a mock for YaneuraOu."""
    project, page = Project(tmp_path_factory.mktemp("first")), DOCS / "first-gauntlet.md"
    engine = project.folder / "engines/YaneuraOu"
    engine.parent.mkdir()
    how = '{"advertises": ["FV_SCALE type spin default 16 min 1 max 128"]}'
    engine.write_text(f"#!/bin/sh\nexec {shlex.join([sys.executable, str(MOCK), how])}\n")
    engine.chmod(0o755)
    project.snapshots({"original": 0}, "eval")
    project.snapshots({"1": 10, "2": 30, "final": -20})
    project.config.write_text(blocks(page, "toml")[0].replace("games = 1000", "games = 10"))
    assert "learned/final vs original\nT1,b1000," in shell(*scripts(page), project.folder)
    return project.folder


@pytest.fixture
def played(first_gauntlet, project):
    shutil.copytree(first_gauntlet, project.folder, dirs_exist_ok=True)
    return project


def test_no_page_has_examples_that_are_not_run_here():
    with_examples = {page.name for page in PAGES if scripts(page) or blocks(page, "(?:python|console|sql)")}
    pages = "README README.ja first-gauntlet export reports farm lab statistics api peak store"
    assert with_examples == {f"{name}.md" for name in pages.split()}


@pytest.mark.parametrize("page", [ROOT / "README.md", ROOT / "README.ja.md", DOCS / "farm.md"], ids=lambda p: p.name)
def test_the_start_from_an_empty_folder(page, tmp_path):
    script = re.sub(r"arena run", "arena run --games 2 --time d1", scripts(page)[0])
    assert shell(script, tmp_path).count("T1,d1,") == 4


def test_the_statistics(tmp_path, capsys):
    assert "5.6 ± 21.6 Elo, p = 0.61" in shell(*scripts(ROOT / "README.md")[1:], tmp_path)
    (session,) = blocks(DOCS / "statistics.md", "console")
    command, _, printed = session.removeprefix("$ ").partition("\n")
    assert shell(command, tmp_path) == printed
    exec(*blocks(DOCS / "statistics.md", "python"), {})
    assert "head_to_head=37902" in capsys.readouterr().out


def test_the_exports_and_the_store(played):
    shell(*scripts(DOCS / "export.md"), played.folder)
    assert len((played.folder / "games.jsonl").read_text().splitlines()) == 30
    assert (played.folder / "train.bin").stat().st_size
    with closing(sqlite3.connect(played.out / "run.sqlite")) as db:
        assert sum(count for _, count in db.execute(*blocks(DOCS / "store.md", "sql"))) == 30


def test_the_reports(played):
    for name in ("old", "new"):
        shutil.copytree(played.out, played.out.with_name(name))
    reports, _, view = scripts(DOCS / "reports.md")[0].rpartition("\n")
    printed = shell(reports, played.folder)
    assert "original vs learned/1\n" in printed
    assert "learned/1 minus learned/2" in printed
    assert "<h1>old, new</h1>" in (played.folder / "both.html").read_text(encoding="utf-8")
    url = played.start(*view.split()[1:]).stdout.readline().strip()
    assert b"learned/final" in build_opener(ProxyHandler({})).open(f"{url}report").read()
    subprocess.run([sys.executable, "-c", *blocks(DOCS / "reports.md", "python")], cwd=played.folder, check=True)
    assert (played.folder / "strength.png").is_file()


def test_setting_a_host_aside(played):
    with closing(sqlite3.connect(played.out / "run.sqlite")) as db, db:
        db.execute("UPDATE hosts SET name = 'desk2'")
    printed = shell(*scripts(DOCS / "farm.md")[1:], played.folder)
    assert "Set aside 30 games of desk2" in printed
    assert "30 stay aside" in printed


def test_the_lab(project, capsys):
    page = DOCS / "lab.md"
    learning, experiment = scripts(page)
    shell(learning, project.folder)
    project.config.write_text(blocks(page, "toml")[0] + "every = 5\n[watch]\nsettle = 0.1\nidle = 1\n")
    assert "learned/0 vs start" in project.run("--watch", "--games", 2).stdout
    plan = (ROOT / "experiments/1-lambda.toml").read_text(encoding="utf-8")
    plan = plan.replace("200_000", "1000").replace("d1 = 2000", "d1 = 2").replace('"../', f'"{ROOT.as_posix()}/')
    (project.folder / "experiments").mkdir()
    (project.folder / "experiments/1-lambda.toml").write_text(plan, encoding="utf-8")
    assert "Strength against the start" in shell(experiment, project.folder)
    (program,) = blocks(page, "python")
    exec(program, {})
    assert program.endswith(f"# {capsys.readouterr().out}")


def test_the_api(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    exec(*blocks(DOCS / "api.md", "python"), {})
    assert len(arena.load("demo/run").games) == 8
    assert len(list(Path("demo/kif").iterdir())) == 2


def test_the_peak_search(capsys):
    exec(*blocks(DOCS / "peak.md", "python"), {})
    assert re.match(r"run/[4-6] ", capsys.readouterr().out)


def test_the_docstrings():
    files = [file for file in (ROOT / "arena").rglob("*.py") if ">>> " in file.read_text(encoding="utf-8")]
    names = [".".join(file.relative_to(ROOT).with_suffix("").parts) for file in files]
    outcomes = [doctest.testmod(importlib.import_module(name)) for name in names]
    assert outcomes
    assert not any(outcome.failed for outcome in outcomes)
