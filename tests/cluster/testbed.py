"""Machines for Ray to run on: namespaces of their own, on a network with no way out."""

import os
import secrets
import shutil
import signal
import subprocess
import sys
import tempfile
from contextlib import suppress
from pathlib import Path

import psutil
import pytest

from tests.support.project import Project, alive, wait_until

PORT = 6379
_TOKEN_MODE = {"RAY_AUTH_MODE": "token"}
# Reaps orphans, as any first process must.
_INIT = "mount --make-rprivate / && ip link set lo up && echo up && while :; do sleep 1000 & wait; done"
# The page's plots, and the font cache that each new home needs for them, cost more than these runs.
_WITHOUT_THE_PAGE = (
    "from arena.report.results import FILES; del FILES['report.html']; import arena.__main__ as m; m.main()"
)


def _hold(*namespaces):
    """Start a process that keeps new namespaces open, or skip the test."""
    if missing := [tool for tool in ("unshare", "nsenter", "ip") if not shutil.which(tool)]:
        pytest.skip(f"needs Linux with {', '.join(missing)}")
    command = ["unshare", "--net", "--mount", "--pid", "--fork", "--kill-child", "--mount-proc", *namespaces]
    holder = subprocess.Popen([*command, "sh", "-c", _INIT], stdout=subprocess.PIPE, stderr=subprocess.STDOUT)
    with holder.stdout:
        said = holder.stdout.readline()
    if said != b"up\n":
        holder.wait()
        pytest.skip(f"cannot make a network namespace, which needs root: {said.decode().strip()}")
    return holder, psutil.Process(holder.pid).children()[0]


class Machine:
    """Its own network, processes, host name and home. Until it is plugged in it has only loopback."""

    def __init__(self, home):
        self._holder, self._init = _hold("--uts")
        self.home = home
        home.mkdir()
        kept = {
            name: value for name, value in os.environ.items() if not name.startswith(("RAY_", "XDG_", "MPL", "ARENA_"))
        }
        self.env = {name: value for name, value in kept.items() if not name.lower().endswith("_proxy")}
        self.env["HOME"] = str(home)

    @property
    def pid(self):
        return self._init.pid

    def enter(self, folder="/"):
        return ["nsenter", f"--target={self.pid}", "--net", "--mount", "--pid", "--uts", "env", f"--chdir={folder}"]

    def run(self, *command, **env):
        command = [*self.enter(), *map(str, command)]
        with tempfile.TemporaryFile() as log:  # not a pipe, which daemons would keep open
            status = subprocess.call(command, env=self.env | env, stdin=subprocess.DEVNULL, stdout=log, stderr=log)
            log.seek(0)
            said = log.read().decode(errors="replace")
        assert status == 0, said
        return said

    def hide(self, folder):
        self.run("mount", "-t", "tmpfs", "none", folder)

    def processes(self, word=""):
        """Return those of its processes whose command holds `word`."""
        own, found = os.readlink(f"/proc/{self.pid}/ns/pid"), []
        for process in psutil.process_iter():
            with suppress(OSError, psutil.Error):
                if os.readlink(f"/proc/{process.pid}/ns/pid") == own and process != self._init and alive(process.pid):
                    command = " ".join(process.cmdline())
                    found += [process] * (word in command and command != "sleep 1000")
        return found

    def switch_off(self):
        with suppress(psutil.NoSuchProcess):
            self._init.kill()
        self._holder.wait()


class ProjectOn(Project):
    """A user's folder on one of these machines."""

    def __init__(self, machine, folder):
        folder.mkdir(exist_ok=True)
        super().__init__(folder)
        self.machine = machine
        self.env = machine.env

    def start(self, *arguments, under=(), page=False):
        program = ["-m", "arena"] if page else ["-c", _WITHOUT_THE_PAGE]
        command = [*self.machine.enter(self.folder), *under, sys.executable, "-P", *program, *arguments]
        streams = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "stdin": subprocess.DEVNULL}
        process = subprocess.Popen(list(map(str, command)), env=self.env, encoding="utf-8", **streams)
        self.started.append(process)
        return process

    def signal(self, process, number):
        """Signal arena itself, which is the child of `nsenter`."""
        wait_until(psutil.Process(process.pid).children)[0].send_signal(number)

    def close(self):
        for process in self.started:
            with suppress(psutil.Error):
                for child in psutil.Process(process.pid).children() if process.poll() is None else ():
                    child.send_signal(signal.SIGKILL)
        super().close()


class Network:
    """A switch with no uplink, and the machines on it. The first is the head, and only it sees `secret`."""

    def __init__(self, folder):
        self.folder = folder
        self.secret = folder / "driver"
        self.secret.mkdir()
        self.switch = Machine(folder / "switch")
        self.switch.run("ip", "link", "add", "br0", "up", "type", "bridge")
        self.machines = []
        self.token = secrets.token_hex(16)
        self._ray_folder = tempfile.mkdtemp(prefix="ray-", dir="/tmp")  # short, for the sake of socket paths

    @property
    def address(self):
        return f"{self.machines[0].ip}:{PORT}"

    def add(self):
        """Plug in a machine. They all have one host name, as clones do."""
        number = len(self.machines) + 1
        machine = Machine(self.folder / f"home{number}")
        self.machines.append(machine)
        machine.ip, machine.cable = f"10.77.0.{number}", f"v{number}"
        machine.name = f"clone@{machine.ip}" if number > 1 else "clone"
        cable = ["ip", "link", "add", machine.cable, "up", "master", "br0", "type", "veth", "peer", "name", "eth0"]
        subprocess.run(
            ["nsenter", f"--target={self.switch.pid}", "--net", *cable, "netns", str(machine.pid)], check=True
        )
        machine.run("sh", "-ec", f"hostname clone; ip addr add {machine.ip}/24 dev eth0; ip link set eth0 up")
        machine.hide(self._ray_folder)
        if number > 1:
            machine.hide(self.secret)
        # The file keeps a head from asking metadata addresses, and its one usage report goes to a closed port.
        (machine.home / "ray_bootstrap_config.yaml").write_text("provider: {type: local}\n")
        machine.env |= {
            "ARENA_IGNORE_LOAD": "1",
            "RAY_AUTH_TOKEN": self.token,
            "RAY_TMPDIR": self._ray_folder,
            "RAY_USAGE_STATS_ENABLED": "0",
            "RAY_USAGE_STATS_REPORT_URL": "http://127.0.0.1:1",
            "RAY_worker_niceness": "0",
        }
        return machine

    def start_ray(self, machine, cpus, *options, **env):
        is_head = machine is self.machines[0]
        role = ["--head", f"--port={PORT}", "--include-dashboard=false"] if is_head else [f"--address={self.address}"]
        sizes = [f"--num-cpus={cpus}", "--object-store-memory=100000000", "--include-log-monitor=false"]
        ray = Path(sys.executable).with_name("ray")
        machine.run(ray, "start", *role, *sizes, f"--node-ip-address={machine.ip}", *options, **_TOKEN_MODE, **env)
        return machine

    def node(self, cpus, *options, **env):
        return self.start_ray(self.add(), cpus, *options, **env)

    def cut_off(self, machine):
        # Off the bridge its link stays up, so that packets vanish and no sender is told.
        self.switch.run("ip", "link", "set", machine.cable, "nomaster")

    def close(self):
        for machine in (*self.machines, self.switch):
            machine.switch_off()
        os.rmdir(self._ray_folder)
