"""`--ray local`, always on a machine that has nothing but loopback."""

import ipaddress
import re
import shutil
import signal
import socket
import sys
import tempfile
from pathlib import Path

import pytest

from arena.errors import InputError
from arena.farm.ray.address import checked_address
from tests.cluster.matches import actors, hold, holding, played, write_gauntlet
from tests.cluster.testbed import Machine, ProjectOn
from tests.support.project import wait_until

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

    project.arena("run", "--ray", "local", "--slots", 1, under=strace(tmp_path / "log"), page=True)

    assert played(project) == local_games and len(local_games) == 24
    assert set(notes.read_text().splitlines()) == local_start
    assert addresses(tmp_path / "log") and not beyond_loopback(tmp_path / "log")
    assert not leftovers(project.machine)


def test_a_killed_run_leaves_nothing(project):
    machine = project.machine
    write_gauntlet(project, 12)
    hold(machine, 2)
    run = project.start("run", "--ray", "local", "--slots", 1)
    wait_until(lambda: holding(machine) or run.poll() is not None)
    assert actors(machine)

    project.signal(run, signal.SIGKILL)

    project.finish(run, -9)
    wait_until(lambda: not machine.processes())
    assert {path.name.partition("-")[0] for path in leftovers(machine)} == {"hold", "holding"}


@pytest.mark.parametrize("address", ["ray://127.0.0.1:10001", "127.0.0.1:port", "127.0.0.1:", "", "a..b:1"])
def test_what_is_no_address_is_explained(address):
    with pytest.raises(InputError, match="not the address of a Ray head"):
        checked_address(address)


def test_a_closed_port_is_explained():
    with socket.socket() as closed, pytest.raises(InputError, match="nothing answers there"):
        closed.bind(("127.0.0.1", 0))
        checked_address(f"127.0.0.1:{closed.getsockname()[1]}")
