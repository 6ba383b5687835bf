"""What is believed before any game: the shapes of a strength curve, and how short games may differ from long ones.

Each belief is a short list of hypotheses with their odds. `arena.stats.strengths` lets the games weigh them.
"""

from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np

from arena.stats.bradley_terry import Floats, Indices


class CurvePoint(NamedTuple):
    """A player, and what relates it to the others."""

    name: str
    family: str = ""
    """The curve that it lies on, if any."""
    place: tuple[float, ...] = ()
    """Where on that curve: its training step, its option values, or both. Only their order counts."""
    program: str = ""
    outsider: bool = False
    """Whether it may be of any strength, as a baseline may."""


class Shape(NamedTuple):
    """A hypothesis about the strengths at the asked limit, in Elo."""

    trend: float
    """The size of a family's smooth part."""
    length: float
    """The share of the family over which the trend changes."""
    roughness: float
    """How far a single member strays from the trend."""
    spread: float = 120
    """How far families and unrelated players lie apart."""
    odds: float = 1


class Step(NamedTuple):
    """How strengths change when games get RUNG_RATIO times shorter: they drift, and then all gaps are scaled."""

    drift: float
    """In Elo, within a family."""
    scale: float = 1
    smooth: float = 0.5
    """The share of the drift's variance that neighbours have in common."""


class Transfer(NamedTuple):
    """A hypothesis about the whole ladder of limits."""

    top: Step
    """From the asked limit to the first rung."""
    lower: Step
    odds: float


RUNG_RATIO = 16
TRENDS = ((0, 1), (25, 0.3), (60, 0.3), (60, 0.6), (150, 0.5), (40, 0.1))
FLAT_ODDS = 3
ROUGHNESS = (3, 7, 15, 35)
WILDEST = Shape(80, 0.1, 80)
SPREADS = (15, 40, 120)
MANY_GROUPS = 4
"""The spread is learned only among this many families or unrelated players."""
OUTSIDER_ELO = 500
SPIKE_CHANCE, SPIKE_ELO = 0.6, 30
"""The chance that one player stands apart from every shape, and by about how much."""

EVEN_STEPS = {
    Step(2.5, 1): 19,
    Step(2.5, 0.8): 9,
    Step(2.5, 0.64): 15,
    Step(5.5, 1.3): 2,
    Step(5.5, 0.95): 9,
    Step(5.5, 0.68): 9,
    Step(5.5, 0.45): 2,
    Step(12, 1): 9,
    Step(12, 0.65): 11,
    Step(25, 1): 5,
    Step(25, 0.65): 6,
    Step(55, 0.8): 1,
    Step(20, 0.8, 0.95): 1,
}
"""With their odds. Published nets of one training run drift by about 5 Elo, and gaps tend to shrink in short games."""
TRANSFERS = (
    *(Transfer(step, step, odds) for step, odds in EVEN_STEPS.items()),
    # The short rungs may agree with each other and still be wrong: a little, in their trend, blind, or reversed.
    Transfer(Step(14, 0.8), Step(4, 0.8), 1),
    Transfer(Step(50, 0.8, 0.94), Step(4, 0.8), 1),
    Transfer(Step(4, 0.15), Step(4, 0.8), 0.1),
    Transfer(Step(12, -0.8), Step(4, 0.8), 5),
)
DRIFT_LENGTH = 0.3
FAMILY_DRIFT, PROGRAM_DRIFT = 10, 20
"""The further drift of a whole family, and of a whole program or an outsider."""


class Field:
    """The players of one estimate, and the covariances that the hypotheses give them."""

    def __init__(self, members: Iterable[CurvePoint]) -> None:
        self.members = list(members)
        self.names = [member.name for member in self.members]
        self.index = {name: number for number, name in enumerate(self.names)}
        self.outsiders = np.array([member.outsider for member in self.members], dtype=bool)
        self.families = _numbered((not m.outsider and m.family) or (m.name,) for m in self.members)
        self._programs = _numbered((m.name,) if m.outsider else m.program for m in self.members)

    @cached_property
    def shapes(self) -> list[Shape]:
        sizes = np.bincount(self.families[~self.outsiders], minlength=1)
        shapes = [
            Shape(trend, length, roughness, odds=1 if trend else FLAT_ODDS)
            for trend, length in (TRENDS if sizes.max() > 1 else ())
            for roughness in ROUGHNESS
        ]
        spreads = SPREADS if np.count_nonzero(sizes) >= MANY_GROUPS else SPREADS[-1:]
        return [shape._replace(spread=spread) for shape in [*shapes, WILDEST] for spread in spreads]

    def strength_covariances(self, shapes: Sequence[Shape], among: Indices) -> Floats:
        related, distances = self._related(among), self._distances(among)
        on_curve = (np.bincount(self.families)[self.families] > 1)[among]
        trends = {length: related * on_curve * np.exp(-distances / (2 * length**2)) for _, length, *_ in shapes}
        own, outside = np.diag(on_curve), np.diag(self.outsiders[among] * float(OUTSIDER_ELO) ** 2)
        return np.array(
            [
                related * spread**2 + trend**2 * trends[length] + own * roughness**2 + outside
                for trend, length, roughness, spread, _ in shapes
            ]
        )

    def drift_covariances(self, steps: Sequence[Step], among: Indices) -> Floats:
        related, programs = self._related(among), self._programs[among]
        common, own = related * np.exp(-self._distances(among) / (2 * DRIFT_LENGTH**2)), np.eye(len(among))
        apart = related * FAMILY_DRIFT**2 + (programs[:, None] == programs) * PROGRAM_DRIFT**2
        return np.array([drift**2 * (smooth * common + (1 - smooth) * own) + apart for drift, _, smooth in steps])

    def furthest_apart(self, among: Indices) -> tuple[int, int]:
        """Return the two players who differ most: of other programs or families, or at the ends of one."""
        programs = self._programs[among]
        gaps = self._distances(among) + 4 * ~self._related(among) + 4 * (programs[:, None] != programs)
        one, other = np.unravel_index((gaps - np.eye(len(among))).argmax(), gaps.shape)
        return int(among[one]), int(among[other])

    def _related(self, among: Indices) -> Floats:
        families = self.families[among]
        return np.asarray(families[:, None] == families)

    def _distances(self, among: Indices) -> Floats:
        """Return the squared distances along the curves, which mean something only within a family."""
        return np.asarray(sum((axis[:, None] - axis) ** 2 for axis in self._places[:, among]))

    @cached_property
    def _places(self) -> Floats:
        """A row for each axis, evenly from 0 to 1, since users space their values as they expect them to matter."""
        places = np.zeros((max(1, *(len(member.place) for member in self.members)), len(self.members)))
        for number, member in enumerate(self.members):
            places[: len(member.place), number] = member.place
        for family in np.flatnonzero(np.bincount(self.families) > 1):
            for axis in places:
                ranks = np.unique(axis[self.families == family], return_inverse=True)[1]
                axis[self.families == family] = ranks / max(1, ranks.max())
        return places


def _numbered(keys: Iterable[object]) -> Indices:
    numbers: dict[object, int] = {}
    return np.array([numbers.setdefault(key, len(numbers)) for key in keys], dtype=np.intp)
