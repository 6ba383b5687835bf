"""What the farm, its bridge process and the actors say to each other. Tasks and replies cross the bridge unopened."""

from typing import NamedTuple

from arena.config.values import Conditions, Player, SlotSettings
from arena.farm.messages import Joined, Lost, Notice, Probe

LOCAL = "local"
HEARTBEAT_S = 5
"""Every actor is called, and answers, at least this often."""
SILENCE_S = 20
"""An actor or a head that says nothing for this long is lost."""
LEASE_S = 30
"""An actor that is not called for this long ends itself and its engines."""


# From the farm to the bridge.


class Plan(NamedTuple):
    address: str
    settings: SlotSettings
    baseline: Player
    conditions: Conditions
    local_slots: int
    environment: dict[str, str]
    """What engines get on the driver's machine."""
    first_slot: int = 0


class Want(NamedTuple):
    slots: int


class Submit(NamedTuple):
    slot: int
    tasks: int
    parcel: bytes


class Dismiss(NamedTuple):
    host: str


Command = Want | Submit | Dismiss


# From the bridge to the farm.


class Connected(NamedTuple):
    pass


class Replies(NamedTuple):
    slot: int
    parcel: bytes


class Failed(NamedTuple):
    """The bridge's last word."""

    error: Exception
    may_pass: bool
    """Whether connecting again could help."""


Report = Connected | Replies | Failed | Joined | Lost | Notice


# From the bridge to an actor, in line with its tasks.


class Admission(NamedTuple):
    settings: SlotSettings
    budget_mb: float
    embedded: bool
    environment: dict[str, str] | None
    """Given only to nodes at the driver's address."""
    drivers_folder: str = ""
    """A private folder, which only the driver's own user on its own machine can enter."""


class TimeScale(NamedTuple):
    factor: float


# What an actor asks the bridge, and waits to have answered.


class File(NamedTuple):
    path: str
    """Absolute, on the driver."""
    digest: str
    size: int
    executable: bool
    private: bool = False
    """Whether an engine may write to it, so that it must share its bytes with no other."""


class Manifest(NamedTuple):
    """All that a player needs."""

    files: tuple[File, ...]
    roots: tuple[str, ...]
    """The driver's paths that mean something else on a node."""
    folders: tuple[str, ...]
    """Those that must exist even when empty."""
    installed: bool
    """Whether the program belongs to the system, so that a node may have it too."""
    is_python: bool
    """Whether the program is the Python that runs arena."""


class AskManifest(NamedTuple):
    """Answered by a Manifest, or by Unplayable when the player's files have changed."""

    player: Player
    spoilt: File | None = None
    """A file of the last manifest that did not arrive as described."""


class Piece(NamedTuple):
    path: str
    offset: int
    size: int


class AskPieces(NamedTuple):
    """Answered by their bytes."""

    pieces: list[Piece]


class Doubt(NamedTuple):
    """A player fails here. Answered once it has failed everywhere; otherwise this node is excluded."""

    probe: Probe
    cause: str


Question = AskManifest | AskPieces | Doubt
