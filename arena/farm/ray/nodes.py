"""What a run knows of the cluster's nodes: their names and sizes, and which of them may play."""

import itertools
import socket
from collections.abc import Callable
from typing import NamedTuple

from arena.errors import ArenaError
from arena.farm.messages import Notice


class ActorLostError(Exception):
    """An actor died or fell silent. The text says which."""


class HeadLostError(ArenaError):
    """The cluster's head is out of reach, which may pass."""

    def __init__(self, text: str = "the head does not answer") -> None:
        super().__init__(text)


class Resources(NamedTuple):
    """What a node offers, or what a slot reserves."""

    cpus: float = 0
    gpus: float = 0
    memory_mb: float = 0

    def __str__(self) -> str:
        gpus = f", {self.gpus:g} GPU(s)" if self.gpus else ""
        return f"{self.cpus:g} CPU(s){gpus} and {self.memory_mb:,.0f} MB"


class Node(NamedTuple):
    """A living node, as Ray lists it."""

    name: str
    address: str
    offers: Resources

    def slots(self, needs: Resources) -> int:
        return int(min(offered / needed for offered, needed in zip(self.offers, needs, strict=True) if needed) + 1e-6)


class Nodes:
    """The nodes by id, each with a host name that no other living node has."""

    def __init__(self, living: dict[str, Node], own: str, report: Callable[[Notice], None], *, embedded: bool) -> None:
        self.living = living
        self.excluded: dict[str, str] = {}
        """Why, for each node that may not play."""
        self.silent: set[str] = set()
        """Nodes that seem dead. Their names are free, since a machine may be back before Ray has noticed its death."""
        self.own_address = living[own].address
        # The driver's machine goes by the name that it has in a local run, or setting it aside would not hold.
        self._own_name = living[own].name if embedded else f"{socket.gethostname()}@{self.own_address}"
        self._report = report
        self._names: dict[str, str] = {}
        self._said: set[Notice] = set()

    def usable(self, needs: Resources) -> dict[str, int]:
        """Return how many such slots each node could hold, if any."""
        fitting = {key: node.slots(needs) for key, node in self.living.items() if key not in self.excluded}
        return {key: slots for key, slots in fitting.items() if slots}

    def name(self, node: str) -> str:
        if node not in self._names:
            listed = self.living[node].name
            base = socket.gethostname() if listed == self._own_name else listed
            taken = {name for other, name in self._names.items() if other in self.living and other not in self.silent}
            choices = itertools.chain([base], (f"{base}#{number}" for number in itertools.count(2)))
            self._names[node] = next(name for name in choices if name not in taken)
        return self._names[node]

    def say(self, node: str, text: str) -> None:
        """Tell the user once about a node, or with no node about the cluster."""
        name = node and self.name(node)
        if (notice := Notice(name, f"{name} {text}".strip())) not in self._said:
            self._said.add(notice)
            self._report(notice)
