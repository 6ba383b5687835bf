"""What runs inside a Ray actor: a slot, in a process that is made to look like a local slot's."""

import os
import signal
import subprocess
import sys
import threading
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from time import monotonic, sleep

import psutil

from arena.config.values import Conditions, Player
from arena.farm.messages import Play, Played, Reply, Task, Unplayable, UnplayableError
from arena.farm.probe_messages import Probe, Probed
from arena.farm.ray.messages import LEASE_S, ActorSetup, PlayerKey, players_of
from arena.farm.ray.node_files import NodeFiles
from arena.farm.slot import Slot
from arena.identity.signature import difference

# Once its input ends, which only the actor's death causes, it ends the actor's process group.
_GUARD = "trap '' TERM; read _; kill -TERM 0; sleep 1; kill -KILL 0"
_GPU_CHOICES = ("CUDA_VISIBLE_DEVICES", "HIP_VISIBLE_DEVICES", "ROCR_VISIBLE_DEVICES", "ONEAPI_DEVICE_SELECTOR")
_RAYS_OWN = ("RAY_", "SPT_NOENV", "PYTHONBREAKPOINT")


class SlotActor:
    """The driver makes one call at a time, but for `renew_lease` and `close`, which come on other threads."""

    def __init__(self) -> None:
        self._slot: Slot | None = None
        self._remarks: set[str] = set()
        self._called_at = monotonic()

    def start(self, setup: ActorSetup) -> None:
        if setup.environment is None or not os.access(setup.drivers_folder, os.X_OK):
            setup = setup._replace(environment=None, settings=replace(setup.settings, log_folder=None))
        self._slot = Slot(setup.settings, setup.budget_mb)
        self._files = NodeFiles(setup, self._remarks.add, self._slot.unload)
        self._take_over_process(setup)

    def renew_lease(self) -> None:
        self._called_at = monotonic()

    def files(self, method: str, *arguments: object) -> object:
        """Call a method of this slot's NodeFiles."""
        return getattr(self._files, method)(*arguments)

    def prove(self, player: Player, conditions: Conditions) -> None:
        """Raise UnplayableError unless an installed player gives the driver's signature here."""
        as_checked = player if player.swept else replace(player, varied={})
        reply = self._handle(Probe(self._files.relocated(as_checked), conditions, kind="signature"))
        own = self._files.own_program(player)  # a build for another CPU has another name, but must search alike
        if isinstance(reply, Probed):
            if not (cause := difference(player.signature, reply.signature, with_id=not own)):
                return
            reply = Unplayable(player.name, "load", f"it is not the player that was checked, since {cause}")
        assert isinstance(reply, Unplayable)
        fix = f"Check {own}, or name in `reads`" if own else "Name in `reads`"
        advice = f"{reply.cause.rstrip('.')}. {fix} any file that it needs and that the node did not get"
        raise UnplayableError(reply if reply.stage == "changed" else reply._replace(cause=advice))

    def run(self, task: Task, time_scale: float) -> tuple[Reply, list[PlayerKey], list[str]]:
        """Do a task of installed players. Return its reply, the players still installed, and remarks for the user."""
        assert self._slot
        here = [self._files.relocated(player) for player in players_of(task)]
        if isinstance(task, Play):
            if time_scale != 1:
                here = [replace(player, limit=player.limit.scaled(time_scale)) for player in here]
            reply = self._handle(task._replace(player=here[0], opponent=here[1]))
        else:
            reply = self._handle(task._replace(player=here[0]))
        try:
            for player in players_of(task) if isinstance(reply, Played) and reply.loading_s else ():
                self._files.check_unchanged(player)
        except UnplayableError as error:
            reply = error.reply
        return reply, self._files.keep_only(self._slot.loaded()), list(self._remarks)

    def close(self) -> None:
        if self._slot:
            self._slot.close()

    def _handle(self, task: Task) -> Reply:
        assert self._slot
        if sys.platform != "win32":
            signal.pthread_sigmask(
                signal.SIG_SETMASK, ()
            )  # Ray's threads block signals, and engines would inherit that
        return self._slot.handle(task)

    def _take_over_process(self, setup: ActorSetup) -> None:
        """Undo what Ray does to a worker, so that its engines start as in local play and never outlive it."""
        _restore_environment(setup.environment, with_gpus=bool(setup.settings.gpus))
        threading.Thread(target=self._end_with_lease, daemon=True).start()
        if sys.platform == "win32":
            return
        if os.getpgrp() != os.getpid():
            os.setpgid(0, 0)
        # Ray ends a dead actor's children, but not when the node is killed at the same moment.
        self._guard = subprocess.Popen(["/bin/sh", "-c", _GUARD], stdin=subprocess.PIPE)
        with suppress(OSError):  # Ray makes its workers the kernel's first victims
            usual = Path(f"/proc/{os.getppid()}/oom_score_adj").read_bytes()
            Path("/proc/self/oom_score_adj").write_bytes(usual)
        if not setup.embedded and (nice := psutil.Process().nice()) > 0:
            self._remarks.add(f"runs engines at a lower priority (nice {nice}). Start it with RAY_worker_niceness=0.")

    def _end_with_lease(self) -> None:
        """End the engines when the driver is out of reach, as it will have given their pairs to others."""
        while (left_s := self._called_at + LEASE_S - monotonic()) > 0:
            sleep(left_s)
        self.close()
        os._exit(0)


def _restore_environment(drivers: dict[str, str] | None, *, with_gpus: bool) -> None:
    """Set the environment to the driver's, or else to the node's."""
    own = {name: value for name, value in os.environ.items() if not name.startswith(_RAYS_OWN)}
    chosen_gpus = {name: own[name] for name in _GPU_CHOICES if with_gpus and name in own}
    wanted = (own if drivers is None else drivers) | chosen_gpus
    for name in os.environ.keys() - wanted.keys():
        del os.environ[name]
    os.environ.update(wanted)
