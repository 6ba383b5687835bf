"""Compares signatures: an engine's `id name`, and digests of those fixed searches that it repeats."""

from collections.abc import Iterable, Mapping

Signature = Mapping[str, str]

ID = "id name"
SEARCHES, LONG_SEARCHES, FIRST_SCORES = "searches", "long searches", "first scores"
TIMED = "timed "
"""Begins the aspects of searches that a clock ended. Two may agree by chance, so they never tell players apart."""
SCORES_VARY = "scores vary"
"""Present when the first scores depend on the position."""


def repeated(first: Signature, second: Signature) -> dict[str, str]:
    return {aspect: value for aspect, value in first.items() if second.get(aspect) == value}


def difference(expected: Signature, found: Signature, *, with_id: bool = True) -> str:
    """Return how an engine proves to be another than the expected one, or "" when nothing does."""
    shared = expected.keys() & found.keys()
    if with_id and ID in shared and expected[ID] != found[ID]:
        return f"it calls itself {found[ID]!r}, not {expected[ID]!r}"
    # Which line comes first can depend on timing, so whole searches are the better witness.
    witnesses = shared & {SEARCHES, LONG_SEARCHES} or shared & {FIRST_SCORES}
    if any(expected[aspect] != found[aspect] for aspect in witnesses):
        return "it searches the sample positions differently"
    return ""


def is_telling(aspects: Iterable[str]) -> bool:
    """Whether another evaluation would show in these aspects of a signature."""
    return any(aspect.removeprefix(TIMED) in (SEARCHES, LONG_SEARCHES, SCORES_VARY) for aspect in aspects)


def alike(first: Signature, second: Signature) -> bool:
    """Whether two engines agree in all that both repeat, and that is enough to show one evaluation."""
    same = repeated(first, second)
    return same.keys() == first.keys() & second.keys() and is_telling(same)
