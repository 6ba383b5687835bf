"""What the Ray farm, its driver process and the actors send to each other."""

from typing import NamedTuple

from arena.config.values import Conditions, Player, SlotSettings
from arena.farm.messages import Event, Play, Task

LOCAL = "local"
"""The address that stands for a private Ray on this machine."""
HEARTBEAT_S = 5
"""Every actor is called this often."""
SILENCE_S = 20
"""An actor or a head that does not answer for this long is lost."""
LEASE_S = 30
"""An actor that is not called for this long ends itself and its engines."""


class DriverSetup(NamedTuple):
    """The first message to the driver process."""

    address: str
    settings: SlotSettings
    baseline: Player | None
    """The player whose speed sets each host's clocks, when the conditions name a reference speed."""
    conditions: Conditions
    local_slots: int
    environment: dict[str, str]
    """What engines get on the driver's machine."""
    first_slot: int = 0


class Demand(NamedTuple):
    """All that the run asks of the cluster. It is sent again whenever it changes."""

    slots: int = 0
    memory_mb: float = 0
    """For each slot."""
    dismissed: frozenset[str] = frozenset()
    """The hosts that may not play."""


class Submit(NamedTuple):
    """A task to queue on a slot."""

    slot: int
    task: Task


class Connected(NamedTuple):
    """The driver has reached the head."""


class Failed(NamedTuple):
    """The driver's last message."""

    error: Exception
    may_pass: bool
    """Whether connecting again could help."""


Command = Demand | Submit
Report = Connected | Failed | Event


class ActorSetup(NamedTuple):
    """What an actor must know before its first task."""

    settings: SlotSettings
    budget_mb: float
    embedded: bool
    environment: dict[str, str] | None
    """The driver's, which is given only to nodes at the driver's address."""
    drivers_folder: str
    """A private folder, which only the driver's own user on its own machine can enter."""


class File(NamedTuple):
    """One of the driver's files."""

    path: str
    """Absolute, and free of symbolic links."""
    digest: str
    size: int
    executable: bool
    private: bool = False
    """Whether the engine is known to write to it, so that each slot needs its own copy."""


class Piece(NamedTuple):
    """A part of a file on its way to a node."""

    file: File
    offset: int
    data: bytes
    is_last: bool


class Manifest(NamedTuple):
    """A player's files, as they lie on the driver's machine."""

    machine: str
    files: tuple[File, ...]
    links: dict[str, str]
    """The symbolic links that lead to those files, and their targets."""
    folders: tuple[str, ...]
    """Those that must exist even when empty."""
    roots: tuple[str, ...]
    """The paths that a node rewrites, along with everything below them."""
    above: tuple[str, ...]
    """The folders above those, which are rewritten only where they are named themselves, as by EvalDir."""
    program: str
    """The file that the command's first word resolves to."""
    is_installed: bool
    """Whether the program belongs to the system, so that a node may have it too."""
    is_python: bool
    """Whether the program is the Python that runs arena."""


PlayerKey = tuple[str, str, int]


def key_of(player: Player) -> PlayerKey:
    """Return what stays the same over a player's tasks, whatever limit and options each is played with."""
    return player.name, player.fingerprint, len(player.contents)  # the check finds more files as it goes


def players_of(task: Task) -> tuple[Player, ...]:
    return (task.player, task.opponent) if isinstance(task, Play) else (task.player,)
