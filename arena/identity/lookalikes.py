"""Finds players with different evaluation files that search exactly alike, so that some file cannot have loaded."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

from arena.identity import signature
from arena.identity.evidence import Evidence


@dataclass(frozen=True, eq=False)
class Witness:
    """A player that has been checked, in this command or an earlier one."""

    name: str
    evidence: Evidence
    opened: bool = False
    """It was seen to open its evaluation."""
    established: bool = True
    """It has played, or others are measured against it."""


class Witnesses:
    """A collection of them, in which a player's earlier self and its lookalikes are quickly found."""

    def __init__(self, witnesses: Iterable[Witness] = ()) -> None:
        self._index: defaultdict[tuple[str, str], list[Witness]] = defaultdict(list)
        for witness in witnesses:
            self.add(witness)

    def add(self, witness: Witness) -> None:
        for key in (("name", witness.name), ("kind", witness.evidence.kind), *_telling(witness.evidence)):
            self._index[key].append(witness)

    def named(self, name: str) -> list[Witness]:
        return self._index["name", name]

    def include(self, name: str, evidence: Evidence, folder: Path) -> bool:
        """Whether one of them is this player, whose config lies in `folder`."""
        near = (*self.named(name), *self._index["kind", evidence.kind])
        return any(not witness.evidence.difference(evidence, folder) for witness in near)

    def lookalikes(self, evidence: Evidence) -> list[Witness]:
        """Return those that have another evaluation, and yet search exactly as this player does."""
        near = dict.fromkeys(witness for aspect in _telling(evidence) for witness in self._index[aspect])
        return [witness for witness in near if _should_differ_but_do_not(evidence, witness.evidence)]


def is_to_blame(witness: Witness, lookalikes: Sequence[Witness]) -> bool:
    """Whether this player's evaluation may be the one that did not load, since none speaks more for it than for all."""

    def credit(each: Witness) -> tuple[bool, bool, bool]:
        return not each.evidence.evaluation, each.opened, each.established

    return bool(witness.evidence.evaluation) and any(credit(witness) <= credit(other) for other in lookalikes)


def _telling(evidence: Evidence) -> list[tuple[str, str]]:
    return [(aspect, value) for aspect, value in evidence.signature.items() if signature.is_telling([aspect])]


def _should_differ_but_do_not(first: Evidence, second: Evidence) -> bool:
    # Another build may have the same evaluation compiled in.
    comparable = bool(first.evaluation and second.evaluation) or first.parts["program"] == second.parts["program"]
    return comparable and first.evaluation != second.evaluation and signature.alike(first.signature, second.signature)
