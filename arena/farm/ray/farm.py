"""The Farm whose slots are Ray actors.

Ray's driver runs in a process of its own. Ray reads its settings on import, takes over signals, and ends its process
when the head is lost; none of that may happen to the process that holds the results.
"""

import math
import os
import queue
import shutil
import sys
import tempfile
from contextlib import suppress
from dataclasses import replace
from time import monotonic, sleep

from arena.config.values import Conditions, Player, SlotSettings
from arena.errors import ArenaError
from arena.farm.child_process import Child
from arena.farm.messages import Event, Joined, Lost, Notice, Task
from arena.farm.ray.address import checked_address
from arena.farm.ray.connect import ray_environment
from arena.farm.ray.messages import LOCAL, Command, Connected, Demand, DriverSetup, Failed, Report, Submit
from arena.farm.resources import usable_cores

_RECONNECT_S = 120
_RETRY_S = 2
_CLOSE_TIMEOUT_S = 10
_LOG_TAIL_BYTES = 100_000
_LONGEST_TEMP = 21  # Ray's socket paths add some 85 characters, and may have 107


class _DriverProcess:
    """The process of Ray's driver, with its private folder and its log."""

    def __init__(self, setup: DriverSetup) -> None:
        self.reports: queue.SimpleQueue[Report | None] = queue.SimpleQueue()
        """None comes last."""
        self.failure: Failed | None = None
        too_long = sys.platform != "win32" and len(os.fsencode(tempfile.gettempdir())) > _LONGEST_TEMP
        self._folder = tempfile.mkdtemp(prefix="arena-", dir="/tmp" if too_long else None)
        self._log = tempfile.TemporaryFile()  # noqa: SIM115 (closed by `end`)
        env = ray_environment(setup.address, self._folder)
        self.child = Child(["arena.farm.ray.driver", self._folder], self.reports.put, env=env, stderr=self._log)
        self.child.send(setup)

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
    """Passes tasks to the driver process, and starts that again when the head has been lost."""

    def __init__(
        self,
        address: str,
        settings: SlotSettings,
        baseline: Player | None = None,
        conditions: Conditions = Conditions(),  # noqa: B008 (it is frozen)
        local_slots: int | None = None,
    ) -> None:
        """Begin to connect; `poll` raises what goes wrong. `local_slots` is the size of an embedded Ray."""
        local_slots = local_slots or max(1, len(usable_cores()) // settings.threads)
        if settings.gpus > 1:  # Ray reserves part of one card, or whole cards
            settings = replace(settings, gpus=math.ceil(settings.gpus))
        environment = {name: value for name, value in os.environ.items() if not name.startswith("RAY_AUTH_")}
        self._setup = DriverSetup(checked_address(address), settings, baseline, conditions, local_slots, environment)
        self._demand = Demand(memory_mb=settings.memory_mb)
        self._slots: set[int] = set()
        self._has_connected = False
        self._lost_at: float | None = None
        self._retry_at = 0.0
        self._driver: _DriverProcess | None = _DriverProcess(self._setup)

    def want(self, slots: int) -> None:
        self._ask_for(self._demand._replace(slots=slots))

    def reserve(self, memory_mb: float) -> None:
        self._ask_for(self._demand._replace(memory_mb=memory_mb))

    def dismiss(self, host: str) -> None:
        self._ask_for(self._demand._replace(dismissed=self._demand.dismissed | {host}))

    def submit(self, slot: int, task: Task) -> None:
        self._send(Submit(slot, task))

    def poll(self, timeout_s: float) -> list[Event]:
        if not (driver := self._driver):
            self._reconnect(timeout_s)
            return []
        events: list[Event] = []
        with suppress(queue.Empty):
            report = driver.reports.get(timeout=timeout_s)
            while report is not None:
                events += self._read(driver, report)
                report = driver.reports.get_nowait()
            if not events:
                return self._lose(driver)
            driver.reports.put(None)  # so that an error costs none of these pairs
        return events

    def close(self) -> None:
        driver, self._driver = self._driver, None
        if driver:
            driver.end()

    def _ask_for(self, demand: Demand) -> None:
        if demand != self._demand:
            self._demand = demand
            self._send(demand)

    def _send(self, command: Command) -> None:
        if self._driver:
            self._driver.child.send(command)

    def _read(self, driver: _DriverProcess, report: Report) -> list[Event]:
        match report:
            case Connected():
                was_lost, self._lost_at, self._has_connected = self._lost_at, None, True
                return [Notice("", "Ray answers again, and play goes on.")] if was_lost else []
            case Failed():
                driver.failure = report
                return []
            case Joined(slot, _):
                self._slots.add(slot)
                self._setup = self._setup._replace(first_slot=slot + 1)
            case Lost(slot, _):
                self._slots.discard(slot)
        return [report]

    def _lose(self, driver: _DriverProcess) -> list[Event]:
        """Deal with the end of the driver process: give up, or lose every slot and try again."""
        self._driver = None
        last_logged, failure = driver.end(), driver.failure
        error = failure.error if failure else ArenaError(f"Ray's driver ended. It last said: {last_logged}")
        if not self._has_connected or (failure and not failure.may_pass):
            raise error
        self._retry_at = monotonic() + _RETRY_S
        name = "the embedded Ray" if self._setup.address == LOCAL else f"the Ray head at {self._setup.address}"
        if self._lost_at is None:
            self._lost_at = monotonic()
            slots, self._slots = self._slots, set()
            notice = Notice("", f"{name} was lost. Trying to reach it again for {_RECONNECT_S} s.")
            return [notice, *(Lost(slot, "") for slot in slots)]
        if monotonic() - self._lost_at > _RECONNECT_S:
            raise ArenaError(
                f"{name} was lost, and did not come back within {_RECONNECT_S} s. The stored games are safe: once it "
                f"is up, the same command continues the run. The last attempt gave: {error}"
            )
        return []

    def _reconnect(self, timeout_s: float) -> None:
        if monotonic() < self._retry_at:
            sleep(timeout_s)
        else:
            self._driver = _DriverProcess(self._setup)
            self._send(self._demand)
