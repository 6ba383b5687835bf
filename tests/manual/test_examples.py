"""The manual's commands and programs are run as they are written, but for their sizes and their engines."""

import doctest
import importlib
import json
import re
import shlex
import sqlite3
import sys
import tomllib
from contextlib import closing
from pathlib import Path

import pytest
from typer.testing import CliRunner

import arena
from arena.cli.main import app
from arena.report.results import FILES
from arena.view.server import Viewer
from tests.support.farm import SimulatedFarm
from tests.support.manual import PAGES, ROOT, blocks, commands
from tests.support.project import MOCK

pytestmark = pytest.mark.posix
# The cluster's own tests join a head, in namespaces made for that.
STAND_INS = {"--positions 200000": "--positions 600 --jobs 1", " --ray 10.0.0.1:6379": ""}
MARGINS = [f"{name} type spin default 100 min -500 max 1000" for name in ("FutilityMult", "QsFutility")]
SETTLED = "[watch]\nsettle = 0.01\n"


def give(command, **arguments):
    """Run a command in this process, and return its standard output."""
    for written, stand_in in STAND_INS.items():
        command = command.replace(written, stand_in)
    assert "--ray" not in command
    if re.match(r"arena (run|match)(?!.*--(require|games))", command):
        command += " --games 20"
    ran = CliRunner().invoke(app, shlex.split(command)[1:], catch_exceptions=False, **arguments)
    assert ran.exit_code == 0, ran.output
    return ran.stdout


def follow(page):
    return [give(command) for command in commands(page)]


def install(name, *command):
    engine = Path("engines", name)
    engine.parent.mkdir(exist_ok=True)
    engine.write_text(f"#!/bin/sh\nexec {shlex.join([sys.executable, *map(str, command)])}  # {name}\n")
    engine.chmod(0o755)


def write(name, text):
    Path(name).write_text(text, encoding="utf-8")


@pytest.fixture
def user(project, monkeypatch):
    """The folder that the guides assume. No page is drawn, since its plots take longer than these runs."""
    monkeypatch.chdir(project.folder)
    monkeypatch.setenv("XDG_CONFIG_HOME", str(project.folder))
    monkeypatch.delitem(FILES, "report.html")
    for name in ("YaneuraOu", "YaneuraOu-new"):
        install(name, MOCK, json.dumps({"advertises": ["FV_SCALE type spin default 16 min 1 max 128"]}))
    project.snapshots({"old": 0, "new": 400}, "eval")
    project.snapshots({"1": -300, "2": 50, "8": 600, "final": -200})
    write("engines.toml", blocks("docs/best-snapshot.md", "toml")[0])
    return project


@pytest.fixture
def simulated(user, monkeypatch):
    """The same, with a farm that starts no engine."""
    monkeypatch.setattr("arena.runner.session.LocalFarm", lambda _: SimulatedFarm(["desk2"]))
    return user


def test_no_page_has_examples_that_are_not_run_here():
    with_examples = {page.stem for page in PAGES if commands(page) or blocks(page, "(?:python|console|sql)")}
    guides = {"quick-match", "best-snapshot", "watching", "ci-gate", "tuning", "farm"}
    assert with_examples == {"README", "README.ja", *guides, "lab", "reference"}


def test_the_readme(simulated):
    simulated.config.unlink()
    match, _, run = follow("README.md")
    assert "new vs old\nT1,n2000," in match
    assert "new/8 vs base\nT1,b1000," in run


def test_a_quick_match_with_real_processes_and_its_exports(user):
    assert "new vs old\nT1,n2000," in give(f"{commands('docs/quick-match.md')[0]} --games 4 --slots 1")
    Path("results/new-vs-old").rename(user.out)
    follow("docs/reference.md")
    assert len(Path("games.jsonl").read_text().splitlines()) == len(list(Path("kifu").iterdir())) == 4
    assert Path("games.pgn").read_text().count("[Result ") == 4
    assert Path("train.bin").stat().st_size
    with closing(sqlite3.connect(user.out / "run.sqlite")) as db:
        assert sum(count for _, count in db.execute(*blocks("docs/reference.md", "sql"))) == 4


def test_the_quick_matches(simulated, monkeypatch):
    monkeypatch.setattr(Viewer, "serve_forever", lambda _: None)
    _, programs, settings, view, _, listed, ratings = follow("docs/quick-match.md")
    assert "YaneuraOu-new vs YaneuraOu\nT1,b100," in programs
    assert "YaneuraOu/FV_SCALE=24 vs YaneuraOu/FV_SCALE=16\n" in settings
    assert view.startswith("http://127.0.0.1:")
    assert len(list(Path("kifu").iterdir())) == 20
    assert listed.count(" done") == 3
    assert "Ratings at n2000" in ratings


def test_the_best_snapshot(simulated):
    simulated.config.unlink()
    _, run, _, top, ratings = follow("docs/best-snapshot.md")
    written, shown = map(tomllib.loads, (simulated.config.read_text(), *blocks("docs/best-snapshot.md", "toml")))
    assert written["engines"] == shown["engines"]
    assert written["match"].items() >= shown["match"].items()
    assert "new/8 vs base\nT1,n2000," in run
    assert Path("strength.png").read_bytes().startswith(b"\x89PNG")
    assert "best of 3" in top
    assert "Ratings at b1000" in ratings


def test_following_a_learner(simulated, capsys):
    write("engines.toml", simulated.config.read_text().replace("games = 2000", "games = 20") + SETTLED)
    assert "new/8 vs base\nT1,n2000," in follow("docs/watching.md")[0]
    assert "new/8" in (simulated.out / "elo.csv").read_text()
    exec(*blocks("docs/watching.md", "python"), {})
    assert capsys.readouterr().out.endswith("\nnew/8\n")


def test_the_gate(simulated):
    write("gate.toml", *blocks("docs/ci-gate.md", "toml"))
    gate, _, report = follow("docs/ci-gate.md")
    assert "new passes the SPRT" in gate
    assert json.loads(report)["verdict"]["accepted"] == "H1"


def test_a_sweep(simulated):
    write("sweep.toml", blocks("docs/tuning.md", "toml")[0])
    assert " vs new/FV_SCALE=16\nT1,n500," in give(commands("docs/tuning.md")[0])


def test_a_tune(user):
    install("YaneuraOu-tune", MOCK, json.dumps({"advertises": MARGINS, "elo_options": ["FutilityMult"]}))
    write("tune.toml", blocks("docs/tuning.md", "toml")[1])
    assert "new/tuned vs new\nT1,n500," in give(f"{commands('docs/tuning.md')[1]} --games 10 --slots 1")
    assert "QsFutility" in Path("results/tune/tuned.toml").read_text()
    assert Path("results/tune/tuned_eval_options.txt").is_file()


def test_setting_a_host_aside(simulated, monkeypatch):
    hosts = iter([["desk2"], ["desk1"]])
    monkeypatch.setattr("arena.runner.session.LocalFarm", lambda _: SimulatedFarm(next(hosts)))
    write("engines.toml", simulated.config.read_text().replace('"peak"', '"gauntlet"'))
    _, table, aside, _, restored = follow("docs/farm.md")
    assert "desk2" in table
    assert "Set aside 80 games of desk2" in aside
    assert "80 stay aside" in restored


def test_the_lab(user, capsys):
    Path("evalsave").rename("unused")
    generate, train, experiment = commands("docs/lab.md")
    give(generate)
    give(train)
    write("engines.toml", f"{blocks('docs/lab.md', 'toml')[0]}every = 100\n{SETTLED}")
    assert "learned/" in give("arena run --watch --games 2 --slots 1")
    plan = (ROOT / "experiments/1-lambda.toml").read_text(encoding="utf-8")
    plan = plan.replace("200_000", "1000").replace("d1 = 2000", "d1 = 2").replace('"../', f'"{ROOT.as_posix()}/')
    Path("experiments").mkdir()
    write("experiments/1-lambda.toml", plan.rstrip().rpartition("\n")[0])  # one arm fewer
    assert "Strength against the start" in give(f"{experiment} --jobs 1")
    (program,) = blocks("docs/lab.md", "python")
    exec(program, {})
    assert program.endswith(f"# {capsys.readouterr().out}")


def test_reading_result_lines():
    (session,) = blocks("docs/reference.md", "console")
    text, command, printed = re.fullmatch(r"(?s)\$ printf '(.*?)' \| (.*?)\n(.*)", session).groups()
    assert give(command, input=text.replace(r"\n", "\n")) == printed


def test_the_python_examples(user, capsys):
    api, statistics, peak_search = blocks("docs/reference.md", "python")
    exec(api.replace("quiet=True", "quiet=True, slots=1, players=['learned/1', 'learned/2']"), {})
    assert len(arena.load("demo/run").games) == 4
    assert len(list(Path("demo/kif").iterdir())) == 2
    assert Path("strength.png").is_file()
    exec(statistics, {})
    assert "head_to_head=37902" in capsys.readouterr().out
    exec(peak_search, {})
    assert re.fullmatch(r"run/[4-6]\n", capsys.readouterr().out)


def test_the_docstrings():
    files = [file for file in (ROOT / "arena").rglob("*.py") if ">>> " in file.read_text(encoding="utf-8")]
    names = [".".join(file.relative_to(ROOT).with_suffix("").parts) for file in files]
    outcomes = [doctest.testmod(importlib.import_module(name)) for name in names]
    assert outcomes
    assert not any(outcome.failed for outcome in outcomes)
