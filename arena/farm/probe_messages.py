"""The task that checks a player on a slot, and its reply."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from arena.config.time_control import Limit
from arena.config.values import Conditions, Player
from arena.identity.observe import Observation
from arena.usi.options import Option

Kind = Literal["full", "handshake", "signature", "switches", "limits", "speed"]


class Probe(NamedTuple):
    """Start a player and report on it.

    `full` is the whole check. `handshake` stops at `usiok`, which is enough to check the options. `signature` makes
    again the searches of the player's signature, `switches` and `limits` try those fields' values, and `speed`
    measures `nps`.
    """

    player: Player
    conditions: Conditions
    position: str = "startpos"
    """An opening of the book."""
    kind: Kind = "full"
    limits: tuple[Limit, ...] = ()
    """Every limit that it will play under."""
    observes: bool = True
    """Whether to observe which files it opens."""
    thorough: bool = False
    """Whether to make the long searches even if the engine is slow."""
    times_search: bool = False
    """Whether to time one whole search under each node or depth limit."""
    switches: Mapping[str, Sequence[str]] | None = None
    """The values to try, by option."""


@dataclass(frozen=True, slots=True)
class Probed:
    """What a probe found."""

    engine_id: str
    sent: dict[str, str]
    """Every option that was set."""
    offered: dict[str, Option] = field(default_factory=dict)
    pinned: dict[str, str] = field(default_factory=dict)
    """The options that the engine's own files set."""
    snapshot_option: str | None = None
    warnings: tuple[str, ...] = ()
    load_s: float = 0
    memory_mb: float = 0
    signature: dict[str, str] = field(default_factory=dict)
    observation: Observation = field(default_factory=Observation)
    nps: float = 0
    """Nodes a second. In a full check they are of one thread, and 0 unless it takes `go nodes`."""
    search_ms: dict[str, float] = field(default_factory=dict)
    """By time token."""
    switches: Mapping[str, str] = field(default_factory=dict)
    """How it takes each option that was tried: see trials.Switch."""
