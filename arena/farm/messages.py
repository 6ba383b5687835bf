"""What the run loop, a farm and its slots say to each other."""

from typing import NamedTuple, Protocol

from arena.config.values import Conditions, Player
from arena.farm.probe_messages import Probe as Probe
from arena.farm.probe_messages import Probed as Probed
from arena.records import Game, Pair
from arena.usi.errors import SetupStage


class Play(NamedTuple):
    """Play one pair. Each player comes with the limit and the varied options of this pair."""

    pair: Pair
    player: Player
    opponent: Player
    position: str
    conditions: Conditions


Task = Probe | Play


class Played(NamedTuple):
    """The games of a pair, and what they cost."""

    games: tuple[Game, Game]
    """The player has Black in the first."""
    seconds: float
    """Slot time in all."""
    loading_s: float
    loaded: tuple[str, ...]
    """The players whose engines the slot now holds."""
    replays: tuple[str, ...] = ()
    """Why earlier attempts at this pair were thrown away."""
    spare_slots: float = 0
    """How many more games the host's idle cores could lately have played."""


class Unplayable(NamedTuple):
    """A player could not be brought to the board. Nothing is scored."""

    name: str
    stage: SetupStage
    """`start`: no handshake. `options`: the user asked for what it does not offer. `changed`: its files differ now.
    `clock`: it lives on the margin."""
    cause: str


class UnplayableError(Exception):
    """Carries that reply out of a task."""

    def __init__(self, reply: Unplayable) -> None:
        self.reply = reply


class Overloaded(NamedTuple):
    """The host did not give the engines their time, so the pair is void. The dispatcher issues it again."""

    cause: str
    denied_share: float = 0
    """The part of the CPU time that the worse-hit engine asked for and did not get; 0 for a passing stall."""


Reply = Probed | Played | Unplayable | Overloaded


class Host(NamedTuple):
    """A machine that has slots. Its clocks are `time_scale` times as long as the limits say."""

    name: str
    time_scale: float = 1


class Joined(NamedTuple):
    """A slot has opened."""

    slot: int
    """Never used again for another slot."""
    host: Host


class Answered(NamedTuple):
    """The reply to the slot's oldest unanswered task."""

    slot: int
    reply: Reply


class Lost(NamedTuple):
    """The slot is gone, and says nothing more. Its unanswered tasks are issued again."""

    slot: int
    cause: str


class Notice(NamedTuple):
    """Something to tell the user and to keep with the run."""

    host: str
    text: str


Event = Joined | Answered | Lost | Notice


class Farm(Protocol):
    """A supply of slots, on this machine or on many."""

    def want(self, slots: int) -> None:
        """Say how many slots could be kept busy. A farm opens none before this, and replaces those that it loses."""

    def reserve(self, memory_mb: float) -> None:
        """Say how much memory one slot was measured to need. It holds for the slots that open from now on."""

    def dismiss(self, host: str) -> None:
        """Say that a host will get no tasks, so that slots open elsewhere. Raises ArenaError if none can."""

    def submit(self, slot: int, task: Task) -> None:
        """Queue a task without waiting. A slot holds several when pairs are very short."""

    def poll(self, timeout_s: float) -> list[Event]:
        """Return what has happened, waiting at most this long for the first event. Raises ArenaError if all is lost."""

    def close(self) -> None:
        """End every slot and engine at once, abandoning their tasks."""
