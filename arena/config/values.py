"""The frozen values that a slot needs in order to play. Nothing here imports a heavy library.

They travel with every pair, and `slots=True` would make them several times slower to pickle.
"""

from dataclasses import dataclass, field
from pathlib import Path

from arena.config.content import Content
from arena.config.time_control import Limit
from arena.shogi.declaration import DeclarationRule

BUNDLED_ENGINE = "arena-engine"
"""The command that stands for the bundled engine, run by the Python of whichever host plays."""
LAB = Path(__file__).parents[1] / "lab"
"""The folder that holds the bundled engine and book."""
SNAPSHOT, OUT = "{snapshot}", "{out}"
"""The placeholders of `command` and `prepare`."""
MODEL_OPTIONS = ("DNN_Model", "DNN_Model1")
FILE_OPTIONS = (*MODEL_OPTIONS, "EvalFile")
FOLDER_OPTIONS = ("EvalDir", "Eval_Dir")
SNAPSHOT_OPTIONS = (*FOLDER_OPTIONS, *FILE_OPTIONS)
"""The options by which known engines take their evaluation."""
PATH_OPTIONS = (*SNAPSHOT_OPTIONS, "BookDir")
THREAD_OPTIONS = ("Threads", "Thread", "UCT_Threads", "UCT_Threads1", "NumSearchThreads")
HASH_OPTIONS = ("USI_Hash", "Hash")


@dataclass(frozen=True)
class Player:
    """One engine with one evaluation and one set of options. The check fills in its last fields."""

    name: str
    command: tuple[str, ...]
    """The program's absolute path (or BUNDLED_ENGINE), and its arguments."""
    limit: Limit
    engine: str = ""
    """The name of its table in engines.toml."""
    options: dict[str, str] = field(default_factory=dict)
    """The user's own options. Known path options are absolute, except the models'."""
    varied: dict[str, str] = field(default_factory=dict)
    """Options of a sweep or a tune, which win over `options`. Players that differ only here may share a process."""
    switchable: tuple[str, ...] = ()
    """The varied options that a running engine was seen to take up. Any other needs a new process for each value."""
    swept: dict[str, str] = field(default_factory=dict)
    """In a sweep, its values as its name shows them. Numbers are also in `varied`, and text in `options`."""
    snapshot: str | None = None
    """The absolute path of its evaluation, from `snapshots` or `eval`."""
    place: int | None = None
    """Its snapshot's place in the training run that its engine's patterns find, if it is of one."""
    prepare: tuple[str, ...] = ()
    """The command that converts its snapshot."""
    checkpoint: str | None = None
    """What `snapshot` was converted from, once that is done."""
    pattern: int = 0
    """Which of its engine's patterns found it."""
    snapshot_option: str | None = None
    """None: the snapshot is in the command, or else goes to the known option that the engine advertises."""
    threads: int = 1
    hash_mb: int = 256
    gpus: float = 0
    ponder: bool = False
    env: dict[str, str] = field(default_factory=dict)
    cwd: str | None = None
    """None: the program's own folder."""
    folder: str = ""
    """The folder of engines.toml, against which a relative path option is resolved."""
    reads: tuple[str, ...] = ()
    writes: tuple[str, ...] = ()
    """Absolute paths that the user says are part of it, and that are not."""
    contents: tuple[Content, ...] = ()
    """The files that are part of it, whether named or observed."""
    fingerprint: str = ""
    """Equal for two players only when they are the same in all but name, limit and where their files lie."""
    signature: dict[str, str] = field(default_factory=dict)
    """Its `id name`, and digests of those fixed searches that two of its processes made alike."""
    program: str = ""
    """Equal for players that differ only in options and in evaluations of one size."""
    nps: float = 0
    """Its nodes a second on one thread under `go nodes`, or 0 when it does not take that."""


@dataclass(frozen=True)
class Adjudication:
    """A threshold of None turns that kind of call off."""

    resign_score: int | None = None
    resign_moves: int = 3
    draw_score: int | None = None
    draw_moves: int = 10
    draw_after: int = 160
    mate: bool = False
    audit: float = 0.1


@dataclass(frozen=True)
class Conditions:
    """The settings that bear on a game's result, beside its players and opening."""

    max_plies: int = 320
    margin_ms: int = 500
    move_timeout_s: float = 120
    declaration: DeclarationRule = "27-point"
    adjudication: Adjudication | None = None
    reference_nps: int | None = None
    """When set, each host of a Ray farm scales its clocks by this over the baseline's speed there."""


@dataclass(frozen=True)
class SlotSettings:
    """How slots work. None of this bears on a result."""

    threads: int = 1
    """The cores that one game keeps busy."""
    memory_mb: int = 0
    """What the two largest engines are expected to need."""
    gpus: float = 0
    handshake_timeout_s: float = 30
    load_timeout_s: float = 900
    pin: bool = False
    log_folder: str | None = None
    """Where to write every protocol line, if anywhere."""
    cache_gb: float = 20
    """The most that a node of a Ray farm keeps of engines and snapshots."""
