"""`--ray local`, always on a machine that has nothing but loopback."""

import ipaddress
import re
import shutil
import signal
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest

from tests.cluster.matches import actors, engines, played, write_gauntlet
from tests.cluster.testbed import Machine, ProjectOn
from tests.support.project import alive, wait_until

pytestmark = pytest.mark.timeout(600)

_ADDRESS = re.compile(r'inet_addr\("([^"]+)"\)|inet_pton\(AF_INET6, "([^"]+)"')


@pytest.fixture
def project(tmp_path):
    machine = Machine(tmp_path / "home")
    with tempfile.TemporaryDirectory(dir="/tmp") as temp:
        machine.env["TMPDIR"] = temp
        project = ProjectOn(machine, tmp_path / "project")
        yield project
        project.close()
        machine.switch_off()


def strace(log):
    if not shutil.which("strace"):
        pytest.skip("needs strace")
    return ["strace", "-f", "--seccomp-bpf", "-qq", "-o", log, "-e", "trace=connect,bind,sendto,sendmsg,sendmmsg"]


def addresses(log):
    found = {ipaddress.ip_address(v4 or v6) for v4, v6 in _ADDRESS.findall(log.read_text(errors="replace"))}
    return {getattr(address, "ipv4_mapped", None) or address for address in found}


def beyond_loopback(log):
    return {str(address) for address in addresses(log) if not address.is_loopback}


def leftovers(machine):
    return [*machine.processes(), *machine.home.iterdir(), *Path(machine.env["TMPDIR"]).iterdir()]


def test_the_watch_on_sockets_sees_other_addresses(project, tmp_path):
    project.machine.run("ip", "addr", "add", "10.77.0.9/32", "dev", "lo")
    code = "import socket as s; s.socket().bind(('', 0)); s.socket().connect_ex(('10.77.0.9', 1))"
    project.machine.run(*strace(tmp_path / "log"), "sh", "-c", f'"{sys.executable}" -c "{code}"; true')
    assert beyond_loopback(tmp_path / "log") == {"0.0.0.0", "10.77.0.9"}


def test_it_plays_as_local_slots_do_and_touches_only_loopback(project, tmp_path):
    notes = tmp_path / "notes"
    write_gauntlet(project, 12, env={"NOTES": str(notes)})
    project.run("--slots", 1)
    local_games, local_start = played(project), set(notes.read_text().splitlines())
    notes.unlink()
    for folder in (project.out, *project.machine.home.iterdir()):
        shutil.rmtree(folder)

    project.arena("run", "--ray", "local", "--slots", 1, under=strace(tmp_path / "log"))

    assert played(project) == local_games and len(local_games) == 24
    assert set(notes.read_text().splitlines()) == local_start
    assert addresses(tmp_path / "log") and not beyond_loopback(tmp_path / "log")
    assert not leftovers(project.machine)


def test_killed_and_frozen_actors_and_drivers_cost_no_game_and_leave_nothing(project):
    machine = project.machine
    write_gauntlet(project, 2000, think_ms=20, deaf=True)

    def play_on():
        before = project.count()
        run = project.start("run", "--ray", "local", "--slots", 2)
        wait_until(lambda: project.count() > before and len(actors(machine)) == 2 and len(engines(machine)) >= 4)
        return run

    run = play_on()
    doomed = engines(machine)
    killed, frozen = actors(machine)
    killed.kill()
    frozen.suspend()
    wait_until(lambda: not any(alive(process.pid) for process in (frozen, *doomed)))
    before = project.count()
    wait_until(lambda: project.count() > before and len(actors(machine)) == 2)
    project.signal(run, signal.SIGINT)
    said = project.finish(run, 130).stderr
    assert "died" in said and "silent" in said
    wait_until(lambda: not leftovers(machine), 30)

    run = play_on()
    project.signal(run, signal.SIGKILL)
    project.finish(run, -9)
    wait_until(lambda: not leftovers(machine), 30)
    games = played(project)
    assert len(set(games)) == len(games) > before and {game[-1] for game in games} == {"resign"}


@pytest.mark.parametrize(
    ("address", "words"),
    [
        ("127.0.0.1:1", "nothing answers there"),
        ("ray://127.0.0.1:10001", "not the address of a Ray head"),
        ("127.0.0.1:port", "not the address of a Ray head"),
    ],
)
def test_a_wrong_address_is_explained(project, address, words):
    write_gauntlet(project, 2)
    assert words in project.run("--ray", address, status=2).stderr
    assert not leftovers(project.machine)


def test_a_port_that_is_not_rays_is_explained(project):
    write_gauntlet(project, 2)
    listen = "import socket, time; port = socket.create_server(('127.0.0.1', 8265)); print(flush=True); time.sleep(600)"
    server = subprocess.Popen([*project.machine.enter(), sys.executable, "-c", listen], stdout=subprocess.PIPE)
    project.started.append(server)
    server.stdout.readline()

    refused = project.finish(project.start("run", "--ray", "127.0.0.1:8265", env={"RAY_AUTH_TOKEN": "any"}), 2)

    assert "not a Ray head" in refused.stderr
