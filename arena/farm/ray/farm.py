"""The Farm whose slots are Ray actors.

Ray's driver lives in a process of its own, the bridge. Ray reads its settings on import, takes over signals, and ends
its process when the head is lost; none of that may happen to the process that holds the results.
"""

import math
import os
import pickle
import queue
import shutil
import tempfile
from collections import defaultdict
from contextlib import suppress
from dataclasses import replace
from time import monotonic, sleep

from arena.config.values import Conditions, Player, SlotSettings
from arena.errors import ArenaError
from arena.farm.child_process import Child
from arena.farm.messages import Answered, Event, Joined, Lost, Notice, Task
from arena.farm.ray.address import checked_address, private_folder, ray_environment
from arena.farm.ray.wire import LOCAL, Command, Connected, Dismiss, Failed, Plan, Replies, Report, Submit, Want
from arena.farm.resources import usable_cores

RECONNECT_S = 120
"""How long to wait for a lost head to come back."""
_RETRY_S = 2
_CLOSE_TIMEOUT_S = 10
_LOG_TAIL_BYTES = 100_000


class _Bridge:
    """The bridge's process, with its private folder and its log."""

    def __init__(self, plan: Plan) -> None:
        self.reports: queue.SimpleQueue[list[Report] | None] = queue.SimpleQueue()
        """None comes last."""
        self._folder = private_folder()
        self._log = tempfile.TemporaryFile()  # noqa: SIM115 (closed by `end`)
        env = ray_environment(plan.address, self._folder)
        self.child = Child(["arena.farm.ray.bridge", self._folder], self.reports.put, env=env, stderr=self._log)
        self.child.send(plan)

    def end(self) -> str:
        """End it and all that it started. Return the last that it logged."""
        self.child.end(_CLOSE_TIMEOUT_S)
        shutil.rmtree(self._folder, ignore_errors=True)
        with self._log as log:
            log.seek(max(0, log.seek(0, os.SEEK_END) - _LOG_TAIL_BYTES))
            # When Ray aborts, the cause comes before pages of stack.
            said = log.read().decode(errors="replace").partition("*** StackTrace Information ***")[0]
        return " ".join(said.split())[-500:]


class RayFarm:
    def __init__(
        self,
        address: str,
        settings: SlotSettings,
        baseline: Player,
        conditions: Conditions = Conditions(),  # noqa: B008 (it is frozen)
        local_slots: int | None = None,
    ) -> None:
        """Begin to connect; `poll` raises what goes wrong. `local_slots` is the size of an embedded Ray."""
        local_slots = local_slots or max(1, len(usable_cores()) // settings.threads)
        if settings.gpus > 1:  # Ray reserves part of one card, or whole cards
            settings = replace(settings, gpus=math.ceil(settings.gpus))
        environment = {name: value for name, value in os.environ.items() if not name.startswith("RAY_AUTH_")}
        self._plan = Plan(checked_address(address), settings, baseline, conditions, local_slots, environment)
        self._wanted = 0
        self._dismissed: set[str] = set()
        self._slots: set[int] = set()
        self._unsent: defaultdict[int, list[Task]] = defaultdict(list)
        self._connected = False
        self._lost_at: float | None = None
        self._retry_at = 0.0
        self._failure: Failed | None = None
        self._bridge: _Bridge | None = _Bridge(self._plan)

    def want(self, slots: int) -> None:
        if slots != self._wanted:
            self._wanted = slots
            self._send([Want(slots)])

    def dismiss(self, host: str) -> None:
        self._dismissed.add(host)
        self._send([Dismiss(host)])

    def submit(self, slot: int, task: Task) -> None:
        self._unsent[slot].append(task)

    def poll(self, timeout_s: float) -> list[Event]:
        if self._unsent:
            self._send([Submit(slot, len(tasks), pickle.dumps(tasks)) for slot, tasks in self._unsent.items()])
            self._unsent.clear()
        if not self._bridge:
            self._reconnect(timeout_s)
            return []
        events: list[Event] = []
        with suppress(queue.Empty):
            reports = self._bridge.reports.get(timeout=timeout_s)
            while reports is not None:
                for report in reports:
                    events += self._read(report)
                reports = self._bridge.reports.get_nowait()
            if events:
                self._bridge.reports.put(None)  # so that an error costs none of these pairs
            else:
                return self._mourn(self._bridge)
        return events

    def close(self) -> None:
        bridge, self._bridge = self._bridge, None
        if bridge:
            bridge.end()

    def _send(self, commands: list[Command]) -> None:
        if self._bridge:
            self._bridge.child.send(commands)

    def _read(self, report: Report) -> list[Event]:
        match report:
            case Replies(slot, parcel):
                replies = pickle.loads(parcel)
                for reply in replies:
                    if isinstance(reply, Exception):
                        raise reply
                return [Answered(slot, reply) for reply in replies]
            case Connected():
                was_lost, self._lost_at, self._connected = self._lost_at, None, True
                return [Notice("", "Ray answers again, and play goes on.")] if was_lost else []
            case Failed():
                self._failure = report
                return []
            case Joined(slot, _):
                self._slots.add(slot)
                self._plan = self._plan._replace(first_slot=slot + 1)
            case Lost(slot, _):
                self._slots.discard(slot)
        return [report]

    def _mourn(self, bridge: _Bridge) -> list[Event]:
        """Deal with the end of the bridge: give up, or lose every slot and try again."""
        self._bridge = None
        last_logged = bridge.end()
        failure, self._failure = self._failure, None
        error = failure.error if failure else ArenaError(f"Ray's driver ended. It last said: {last_logged}")
        if not self._connected or (failure and not failure.may_pass):
            raise error
        self._retry_at = monotonic() + _RETRY_S
        name = "the embedded Ray" if self._plan.address == LOCAL else f"the Ray head at {self._plan.address}"
        if self._lost_at is None:
            self._lost_at = monotonic()
            slots, self._slots = self._slots, set()
            notice = Notice("", f"{name} was lost. Trying to reach it again for {RECONNECT_S} s.")
            return [notice, *(Lost(slot, "") for slot in slots)]
        if monotonic() - self._lost_at > RECONNECT_S:
            raise ArenaError(
                f"{name} was lost, and did not come back within {RECONNECT_S} s. The stored games are safe: once it "
                f"is up, the same command continues the run. The last attempt gave: {error}"
            )
        return []

    def _reconnect(self, timeout_s: float) -> None:
        if monotonic() < self._retry_at:
            sleep(timeout_s)
        else:
            self._bridge = _Bridge(self._plan)
            self._send([*map(Dismiss, self._dismissed), Want(self._wanted)])
