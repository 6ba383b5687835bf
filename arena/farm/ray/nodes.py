"""What a run knows of the cluster's nodes: their names, and which of them may play."""

import itertools
import pickle
import socket
from collections.abc import Callable
from typing import Any

import ray

from arena.farm.messages import Notice
from arena.farm.ray.survey import Machine, Survey
from arena.farm.ray.wire import LOCAL, Admission, Plan

_NODE_LABEL = "ray.io/node-id"
_KEPT_SHARE = 0.7
"""Ray offers 70% of a node's free memory. This much of that is half, which is what local slots keep engines in."""


class Nodes:
    def __init__(self, plan: Plan, folder: str, survey: Survey, report: Callable[[Notice], None]) -> None:
        self._plan = plan
        self._folder = folder
        self._survey = survey
        self._report = report
        self._own_address = survey.machines[ray.get_runtime_context().get_node_id()].address
        self._names: dict[str, str] = {}
        self._silent: set[str] = set()
        self._said: set[Notice] = set()
        self.excluded: dict[str, str] = {}
        """Why, by node id."""

    def usable(self) -> dict[str, int]:
        """Return the slots that each node could hold, if any."""
        settings, machines = self._plan.settings, self._survey.machines
        fitting = {node: machine.slots(settings) for node, machine in machines.items() if node not in self.excluded}
        return {node: slots for node, slots in fitting.items() if slots}

    def name(self, node: str) -> str:
        if node not in self._names:
            machines = self._survey.machines
            # The driver's machine goes by the name that it has in a local run, or setting it aside would not hold.
            is_own = self._plan.address == LOCAL or machines[node].name == f"{socket.gethostname()}@{self._own_address}"
            base = socket.gethostname() if is_own else machines[node].name
            taken = {name for other, name in self._names.items() if other in machines and other not in self._silent}
            choices = itertools.chain([base], (f"{base}#{number}" for number in itertools.count(2)))
            self._names[node] = next(name for name in choices if name not in taken)
        return self._names[node]

    def vacate(self, node: str) -> None:
        """Free the name of a node that seems dead, since its machine may be back before Ray has noticed."""
        self._silent.add(node)

    def say(self, node: str, text: str) -> None:
        name = node and self.name(node)
        if (notice := Notice(name, f"{name} {text}".strip())) not in self._said:
            self._said.add(notice)
            self._report(notice)

    def slot_options(self) -> dict[str, Any]:
        """Return what Ray needs to place a slot."""
        settings = self._plan.settings
        options = {"num_cpus": settings.threads, "num_gpus": settings.gpus, "memory": settings.memory_mb * 2**20}
        return options | ({"label_selector": {_NODE_LABEL: f"!in({','.join(self.excluded)})"}} if self.excluded else {})

    def visitor_options(self, node: str) -> dict[str, Any]:
        """Return what places an actor on this node, however full it is."""
        return {"num_cpus": 0, "label_selector": {_NODE_LABEL: node}}

    def admission(self, node: str, machine: Machine) -> bytes:
        self._silent.discard(node)
        plan, settings = self._plan, self._plan.settings
        budget_mb = _KEPT_SHARE * machine.memory_mb / max(1, machine.slots(settings))
        environment = plan.environment if machine.address == self._own_address else None
        return pickle.dumps([Admission(settings, budget_mb, plan.address == LOCAL, environment, self._folder)])
