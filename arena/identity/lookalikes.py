"""Finds players with different evaluation files that search exactly alike, so that some file cannot have loaded."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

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


def lookalikes(new: Iterable[Witness], others: Iterable[Witness]) -> Iterator[tuple[Witness, list[Witness]]]:
    """Yield each new player that has any, with those of the new and the others that it searches like."""
    new = list(new)
    by_aspect: defaultdict[tuple[str, str], list[Witness]] = defaultdict(list)
    for witness in (*others, *new):
        for aspect in _telling(witness):
            by_aspect[aspect].append(witness)
    for witness in new:
        near = dict.fromkeys(other for aspect in _telling(witness) for other in by_aspect[aspect])
        if found := [other for other in near if _should_differ_but_do_not(witness.evidence, other.evidence)]:
            yield witness, found


def is_to_blame(witness: Witness, others: Iterable[Witness]) -> bool:
    """Whether it is this player's evaluation, and not that of its lookalikes, that did not load. Both may be."""

    def credit(each: Witness) -> tuple[bool, bool, bool]:
        return not each.evidence.evaluation, each.opened, each.established

    return bool(witness.evidence.evaluation) and any(credit(witness) <= credit(other) for other in others)


def _telling(witness: Witness) -> list[tuple[str, str]]:
    return [item for item in witness.evidence.signature.items() if signature.is_telling(dict([item]))]


def _should_differ_but_do_not(first: Evidence, second: Evidence) -> bool:
    # Another build may have the same evaluation compiled in.
    comparable = (first.evaluation and second.evaluation) or first.parts["program"] == second.parts["program"]
    return (
        bool(comparable)
        and first.evaluation != second.evaluation
        and signature.alike(first.signature, second.signature)
    )
