"""Clusters of stock `ray start` nodes that cannot see the driver's files."""

import re
import shutil
import signal
import sys
from contextlib import suppress
from pathlib import Path

import psutil
import pytest

from tests.cluster.matches import actors, claims, engines, pairs_by_host, played, rows, write_gauntlet
from tests.cluster.testbed import Network, ProjectOn
from tests.support.project import alive, wait_until

pytestmark = pytest.mark.timeout(600)

_EXCLUSIONS = "SELECT 1 FROM notices WHERE text LIKE '%is excluded%'"
_BARRED = "SELECT 1 FROM notices WHERE text LIKE 'slow gets no games%'"
_UNREPLAYED = """SELECT count(*) FROM pairs
                 WHERE aside AND (pairing, round) NOT IN (SELECT pairing, round FROM pairs WHERE NOT aside)"""


@pytest.fixture
def network(tmp_path):
    network = Network(tmp_path)
    yield network
    network.close()


def test_nodes_that_die_are_cut_off_and_join_give_the_games_of_a_local_run(network):
    project = ProjectOn(network.node(0), network.secret / "project")
    killed, cut = network.node(1), network.node(1)
    write_gauntlet(project, 60)
    project.run()
    local_games = played(project)
    shutil.rmtree(project.out)
    write_gauntlet(project, 60, think_ms=20, deaf=True)

    run = project.start("run", "--ray", network.address)
    wait_until(lambda: len(pairs_by_host(project)) == 2 or run.poll() is not None)
    killed.switch_off()
    network.cut_off(cut)
    assert engines(cut)
    added = network.node(1)
    project.finish(run)

    assert played(project) == local_games and len(local_games) == 120
    assert pairs_by_host(project).keys() == {killed.name, cut.name, added.name}
    assert not list(cut.run("ls", "-A", network.secret))
    wait_until(lambda: not engines(cut) and not engines(added), 60)


def test_unequal_nodes_are_excluded_named_scaled_and_set_aside(network, tmp_path):
    head = network.node(1)
    project = ProjectOn(head, network.secret / "project")
    broken = network.add()
    (broken.home / "broken").touch()
    network.start_ray(broken, 1)
    (tmp_path / "other" / "arena").mkdir(parents=True)
    (tmp_path / "other" / "arena" / "__init__.py").write_text("__version__ = '0.0.0'")
    outdated = network.node(1, PYTHONPATH=str(tmp_path / "other"))
    slow = network.add()
    own = slow.home / "own"
    own.write_text(f"""#!/bin/sh\nexec '{sys.executable}' "$(dirname "$0")/mock_engine.py" '{{"think_ms": 120}}'""")
    own.chmod(0o755)
    network.start_ray(slow, 1, "--node-name=slow", ARENA_ENGINES=f"base={own}, new={own}", RAY_worker_niceness="19")
    notes = tmp_path / "notes"
    write_gauntlet(project, 2000, time="b5000", tables={"farm": {"reference_nps": 40_000}}, think_ms=30)
    project.env = project.env | {"MOCK_TRACE": str(notes)}

    run = project.start("run", "--ray", network.address)
    wait_until(lambda: (len(pairs_by_host(project)) == 2 and len(rows(project, _EXCLUSIONS)) == 2) or run.poll())
    project.signal(run, signal.SIGINT)
    said = project.finish(run, 130).stderr

    assert pairs_by_host(project).keys() == {head.name, "slow"}
    assert re.search(f"{broken.name} is excluded.*Illegal instruction", said)
    assert re.search(f"{outdated.name} is excluded.*arena 0.0.0", said)
    assert "slow runs its own binary for base" in said and "slow runs engines at a lower priority" in said
    assert {game[-1] for game in played(project)} == {"resign"} and "disabled" not in said
    # The head ran the engine in place, in the driver's environment, and with its own clock.
    scales = dict(rows(project, "SELECT name, time_scale FROM hosts"))
    assert 1 <= scales[head.name] < scales["slow"] and scales["slow"] >= 4
    assert f"byoyomi {round(5000 * scales[head.name])}\n" in notes.read_text()
    assert f"started {project.folder / 'engine'} " in notes.read_text() and not (head.home / ".cache/arena").exists()
    assert list((slow.home / ".cache/arena/views").glob("*/**/evalsave/*/elo"))

    project.arena("hosts", "--set-aside", "slow")
    before = pairs_by_host(project)
    run = project.start("run", "--ray", network.address)
    wait_until(lambda: (rows(project, _UNREPLAYED) == [(0,)] and rows(project, _BARRED)) or run.poll())
    project.signal(run, signal.SIGINT)
    project.finish(run, 130)
    assert pairs_by_host(project)["slow"] == before["slow"]


def test_a_failure_is_blamed_on_the_node_or_on_the_player_and_costs_no_game(network, tmp_path):
    project = ProjectOn(network.node(0), network.secret / "project")
    crashing = network.add()
    (crashing.home / "crashes").touch()
    network.start_ray(crashing, 1, "--num-gpus=1")
    sound = network.node(2, "--num-gpus=1", CUDA_VISIBLE_DEVICES="3", OF_THE_NODE="yes")
    write_gauntlet(project, 2000, env={"NOTES": str(tmp_path / "notes")}, gpus=1, think_ms=20)
    # The one snapshot loads nowhere. The other players get no sample search, so their crashes come in games.
    (project.folder / "evalsave" / "2" / "elo").write_text("unreadable")
    project.config.write_text(project.config.read_text().replace("evalsave/*", "evalsave/2"))
    with project.config.open("a") as config:
        config.write('[engines.third]\nextends = "base"\n')

    run = project.start("run", "--ray", network.address)
    wait_until(lambda: (rows(project, _EXCLUSIONS) and project.count()) or run.poll())
    project.signal(run, signal.SIGINT)
    said = project.finish(run, 130).stderr

    assert re.search(f"{crashing.name} is excluded.*sample position", said) and said.count("is excluded") == 1
    assert re.search(r"new\S* is disabled", said) and said.count("is disabled") == 1
    assert pairs_by_host(project).keys() == {sound.name} and {game[-1] for game in played(project)} == {"resign"}
    started_with = (tmp_path / "notes").read_text().splitlines()
    assert {"CUDA_VISIBLE_DEVICES=3", "OF_THE_NODE=yes"} <= set(started_with)
    assert not [line for line in started_with if line.startswith("RAY_")]


def test_two_runs_share_a_cluster_and_outlive_its_head(network):
    head = network.node(2)
    first, second = (ProjectOn(head, network.secret / name) for name in ("first", "second"))
    write_gauntlet(first, 2000, think_ms=20, deaf=True)
    write_gauntlet(second, 4)
    long_run = first.start("run", "--ray", network.address)
    wait_until(lambda: len(actors(head)) == 2 and first.count())

    second.run("--ray", network.address)
    assert second.count() == 8 and long_run.poll() is None
    # A claim that outlived its run would keep a core idle.
    assert claims(head, network.address) == 1

    for token in ("wrong", ""):
        refused = second.finish(second.start("run", "--ray", network.address, env={"RAY_AUTH_TOKEN": token}), 2)
        assert "token is missing or wrong" in refused.stderr
    # What the autoscaler reads. Ray renews it only every few seconds.
    status = [Path(sys.executable).with_name("ray"), "status", f"--address={network.address}"]
    wait_until(lambda: re.search(r"(?s)2.0/2.0 CPU.*'CPU': 1.0[^\n]*: \d+\+ pending", head.run(*status)))

    doomed = engines(head)
    for process in head.processes("/ray/") + head.processes("ray::"):
        with suppress(psutil.NoSuchProcess):
            process.kill()
    wait_until(lambda: doomed and not any(alive(process.pid) for process in doomed))
    before = first.count()
    network.start_ray(head, 2)
    wait_until(lambda: first.count() > before + 8 or long_run.poll())
    first.signal(long_run, signal.SIGKILL)
    assert "answers again" in first.finish(long_run, -9).stderr
    wait_until(lambda: not engines(head) and not actors(head) and not head.processes("arena.farm"))
    games = played(first)
    assert len(set(games)) == len(games) and {game[-1] for game in games} == {"resign"}
