"""Puts results back into the order in which their pairs were issued."""

from collections.abc import Iterator
from typing import Generic, TypeVar

T = TypeVar("T")


class InOrder(Generic[T]):
    """Holds items numbered from 0 until all earlier ones have come.

    Short games end first, so a test that counted results as they ended would see a biased sample.

    >>> buffer = InOrder[str]()
    >>> buffer.put(1, "second")
    >>> list(buffer.ready())
    []
    >>> buffer.put(0, "first")
    >>> list(buffer.ready())
    ['first', 'second']
    """

    def __init__(self) -> None:
        self.position = 0
        """The number of the next item to hand on."""
        self._held: dict[int, T | None] = {}

    def put(self, number: int, item: T | None) -> None:
        """Take an item, or None for one that will never come. A number that came before is ignored."""
        if number >= self.position:
            self._held.setdefault(number, item)

    def ready(self) -> Iterator[T]:
        """Hand on the items whose turn has come. Those that the caller does not take stay held."""
        while self.position in self._held:
            item = self._held.pop(self.position)
            self.position += 1
            if item is not None:
                yield item

    def __contains__(self, number: int) -> bool:
        """Whether this number has come, held or handed on."""
        return number < self.position or number in self._held

    def __len__(self) -> int:
        """How many numbers wait for their turn."""
        return len(self._held)
