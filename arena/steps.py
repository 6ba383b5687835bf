"""Gives each snapshot of a training run a number, for the x axis of a plot or a table."""

import re
from collections.abc import Iterable


def training_steps(names: Iterable[str]) -> dict[str, int]:
    """Return the step of each snapshot, given their names without the engine's, in training order.

    It is the first number in the names that tells them all apart. A name without one, such as `final`, comes one
    stride after the last. Where no number will do, the snapshots are counted from 0.

    >>> training_steps(["v2_1000", "v2_3000", "final"])
    {'v2_1000': 1000, 'v2_3000': 3000, 'final': 5000}
    >>> training_steps(["first/1", "first/2", "second/1"])
    {'first/1': 0, 'first/2': 1, 'second/1': 2}
    """
    numbers = {name: [int(digits) for digits in re.findall("[0-9]{1,15}", name)] for name in names}
    numbered = [name for name in numbers if numbers[name]]
    columns = [
        column for column in zip(*filter(None, numbers.values()), strict=False) if len(set(column)) == len(column)
    ]
    if not columns:
        return {name: place for place, name in enumerate(numbers)}
    # A lone name has nothing to be told from, and its count is usually its last number.
    steps = dict(zip(numbered, columns[0 if len(numbered) > 1 else -1], strict=True))
    *earlier, last = sorted(steps.values())
    stride = last - earlier[-1] if earlier else 1
    unnumbered = [name for name in numbers if name not in steps]
    return steps | {name: last + stride * place for place, name in enumerate(unnumbered, 1)}
