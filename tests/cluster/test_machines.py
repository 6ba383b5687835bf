"""Clusters of stock `ray start` nodes that cannot see the driver's files.

A cluster is costly, so each test tells one long story. What needs no Ray is in test_actor_pool and test_files.
"""

import re
import shutil
import signal
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from importlib.util import find_spec
from pathlib import Path

import psutil
import pytest

import arena
from tests.cluster.matches import (
    actors,
    engines,
    hold,
    holding,
    pairs_by_host,
    played,
    release,
    rows,
    write_gauntlet,
    write_launcher,
)
from tests.cluster.testbed import Network, ProjectOn
from tests.support.project import Project, alive, wait_until

pytestmark = pytest.mark.timeout(600)

_EXCLUSIONS = "SELECT 1 FROM notices WHERE text LIKE '%is excluded%'"
_JOIN = """
import socket, sys
from arena.config.values import SlotSettings
from arena.errors import InputError
from arena.farm.ray.farm import RayFarm
not_ray = socket.create_server(("127.0.0.1", 0))
farm = RayFarm(sys.argv[1] or f"127.0.0.1:{not_ray.getsockname()[1]}", SlotSettings())
try:
    while True:
        farm.poll(1)
except InputError as error:
    print(error)
"""


@pytest.fixture
def network(tmp_path):
    network = Network(tmp_path)
    yield network
    network.close()


def wait_during(run, condition):
    wait_until(lambda: condition() or run.poll() is not None, 180)
    assert run.poll() is None, run.communicate()[1]


def local_games(folder, games):
    folder.mkdir()
    write_gauntlet(project := Project(folder), games)
    project.play(slots=1)
    return played(project)


def test_lost_nodes_and_actors_cost_no_game_and_leave_no_engine(network, tmp_path):
    """The engine does not even start on the driver, so the nodes check it too."""
    project = ProjectOn(network.node(0), network.secret / "project")
    (project.machine.home / "broken").touch()
    killed, cut = hold(network.node(1), 2), hold(network.node(1), 2)
    write_gauntlet(project, 40)
    (project.folder / "engine" / "credentials.json").write_text("secret")
    run = project.start("run", "--ray", network.address)
    wait_during(run, lambda: holding(killed) and holding(cut) and len(pairs_by_host(project)) == 2)

    killed.switch_off()
    network.cut_off(cut)
    added = hold(network.add(), 2)
    network.start_ray(added, 2)
    wait_during(run, lambda: holding(added) == 2)
    doomed, (dead, frozen) = engines(added), actors(added)
    dead.kill()
    frozen.suspend()
    release(added)
    said = project.finish(run).stderr

    assert played(project) == local_games(tmp_path / "local", 40) and project.count() == 80
    assert pairs_by_host(project).keys() == {killed.name, cut.name, added.name}
    assert "died" in said and "silent" in said
    assert not cut.run("ls", "-A", network.secret)
    arrived = {file.name for file in added.home.glob(".cache/arena/views/**/*") if file.is_file()}
    assert arrived == {"launch", "pawns.py", "elo"}
    wait_until(lambda: not engines(cut) and not engines(added) and not any(alive(p.pid) for p in (frozen, *doomed)))


def test_only_nodes_that_play_as_the_driver_does_are_scored(network, tmp_path):
    """The head has other source, one node searches otherwise, and on one the engine dies of SIGILL in mid-game."""
    other = shutil.copytree(Path(arena.__file__).parent, tmp_path / "other" / "arena")
    with (other / "game" / "game.py").open("a") as source:
        source.write("# another commit\n")
    outdated = network.node(1, "--num-gpus=1", PYTHONPATH=str(other.parent))
    project = ProjectOn(outdated, network.secret / "project")
    odd, old, sound = network.add(), hold(network.add(), 0), hold(network.add(), 120)
    (odd.home / "odd").touch()
    (old.home / "no-avx").touch()
    own = write_launcher(sound.home / "own")
    environment = {"RAY_worker_niceness": "1", "CUDA_VISIBLE_DEVICES": "3", "NOTES": str(notes := tmp_path / "notes")}
    network.start_ray(sound, 2, "--num-gpus=1", "--node-name=desk2", ARENA_ENGINES=f"base={own}", **environment)
    for machine in (old, odd):
        network.start_ray(machine, 1, "--num-gpus=1")
    write_gauntlet(project, 100, gpus=1)

    run = project.start("run", "--ray", network.address)
    wait_during(run, lambda: len(rows(project, _EXCLUSIONS)) == 2 and holding(sound) and holding(old))
    release(old)
    wait_during(run, lambda: rows(project, "SELECT 1 FROM hosts WHERE barred"))
    release(sound)
    said = project.finish(run).stderr

    assert pairs_by_host(project) == {"desk2": 100} and {game[-1] for game in played(project)} == {"resign"}
    assert re.search(f"{outdated.name} is excluded.*Install the same commit", said)
    assert re.search(f"{odd.name} is excluded.*searches .* differently.*`reads`", said)
    assert f"fails on {old.name} and not on other hosts" in said and "disabled" not in said
    assert "desk2 runs its own binary for base" in said and "desk2 runs engines at a lower priority" in said
    started_with = notes.read_text().splitlines()
    assert "CUDA_VISIBLE_DEVICES=3" in started_with and not [line for line in started_with if line.startswith("RAY_")]


def test_two_runs_share_a_cluster_and_outlive_its_head(network, tmp_path):
    head = network.node(2)
    first, second = (ProjectOn(head, network.secret / name) for name in ("first", "second"))
    write_gauntlet(first, 20_000, think_s=0.02)
    scaled, notes, go = {"farm": {"reference_nps": 10**6}}, tmp_path / "notes", tmp_path / "go"
    write_gauntlet(second, 4, think_s=0.02, time="b5000", tables=scaled, env={"NOTES": str(notes), "LAST_GO": str(go)})
    second.env = second.env | {"OF_THE_DRIVER": "yes"}
    long_run = first.start("run", "--ray", network.address)
    wait_during(long_run, lambda: len(actors(head)) == 2 and first.count())

    second.run("--ray", network.address)

    ((host, scale),) = rows(second, "SELECT name, time_scale FROM hosts")
    assert second.count() == 8 and host == head.name and scale >= 20
    assert f"byoyomi {round(5000 * scale)}\n" in go.read_text()
    # The head ran the engine in place, and in the driver's environment.
    assert "OF_THE_DRIVER=yes" in notes.read_text()
    assert not (head.home / ".cache/arena/views").exists()
    # What the autoscaler reads. Ray renews it only every few seconds.
    status = [Path(sys.executable).with_name("ray"), "status", f"--address={network.address}"]
    wait_until(
        lambda: re.search(r"(?s)2.0/2.0 CPU.*'CPU': 1.0[^\n]*: \d+\+ pending", head.run(*status, RAY_AUTH_MODE="token"))
    )

    def refusal(machine, address, token):
        return machine.run(sys.executable, "-c", _JOIN, address, RAY_AUTH_TOKEN=token)

    with ThreadPoolExecutor() as threads:
        tries = [(head, network.address, "wrong"), (head, network.address, ""), (head, "", network.token)]
        refusals = list(
            threads.map(refusal, *zip(*tries, (network.add(), network.address, network.token), strict=True))
        )
    causes = ["token is missing or wrong"] * 2 + ["not a Ray head", "not a node of that cluster"]
    assert all(cause in said for cause, said in zip(causes, refusals, strict=True)), refusals

    doomed = engines(head)
    for process in head.processes(find_spec("ray").submodule_search_locations[0]) + head.processes("ray::"):
        with suppress(psutil.NoSuchProcess):
            process.kill()
    wait_until(lambda: doomed and not any(alive(process.pid) for process in doomed))
    before = first.count()
    network.start_ray(head, 2)
    wait_during(long_run, lambda: first.count() > before + 8)
    first.signal(long_run, signal.SIGKILL)
    assert "answers again" in first.finish(long_run, -9).stderr
    wait_until(lambda: not engines(head) and not actors(head) and not head.processes("arena.farm"))
    assert {game[-1] for game in played(first)} == {"resign"}
