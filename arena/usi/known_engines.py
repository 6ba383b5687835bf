"""The one table of what is known about particular engines, from their sources. All else is observed."""

import re
from collections.abc import Collection
from dataclasses import dataclass, replace


@dataclass(frozen=True)
class KnownEngine:
    """Facts about one engine. The defaults describe an engine that is not in the table."""

    id_pattern: str = ""
    """Matches the start of its `id name`, in any case."""
    marks: tuple[str, ...] = ()
    """Options that together identify it too, since forks and builds take other names."""

    evaluation_files: tuple[str, ...] = ()
    """The files that it reads of its evaluation folder."""
    needs_evaluation: bool = False
    """It plays on without a word when one of those files is missing."""
    evaluation_settings: tuple[str, ...] = ()
    """Files of options that it reads in its evaluation folder."""
    model_settings: tuple[str, ...] = ()
    """Endings of the files that it reads beside its model, whose name they extend."""
    model_cache: str = ""
    """The ending of a compiled model, which it loads in place of the model without comparing the two."""
    own_files: tuple[str, ...] = ()
    """The files that it reads beside its program, or in its working folder."""
    fallback_line: str = ""
    """What it prints in a search when it is not using the evaluation that it was given."""
    answers_getoption: bool = False

    swaps_clocks: bool = False
    """It reads btime and binc as White's."""
    takes_usi_hash: bool = False
    """It takes USI_Hash without advertising it."""
    lacks: tuple[str, ...] = ()
    """The parts of a Limit that it ignores or aborts on. Other engines are tried."""
    idle_new_game: bool = False
    """`usinewgame` does no work, so nothing need be waited for after it."""
    options_at_go: bool = False
    """MaxMovesToDraw and EnteringKingRule take effect without `isready`."""


_YANEURAOU = KnownEngine(
    "YaneuraOu",
    marks=("NetworkDelay2", "EvalDir", "PvInterval"),
    evaluation_files=("nn.bin", "progress.bin", "KK_synthesized.bin", "KKP_synthesized.bin", "KPP_synthesized.bin"),
    evaluation_settings=("eval_options.txt",),
    own_files=("engine_options.txt", "engine_option_profile.txt", "startup.txt"),
    answers_getoption=True,
    idle_new_game=True,
    options_at_go=True,
)
_FUKAURAOU = KnownEngine(
    "FukauraOu",
    marks=("EvalDir", "DNN_Model"),
    evaluation_settings=_YANEURAOU.evaluation_settings,
    model_cache=".serialized",
    own_files=_YANEURAOU.own_files,
    answers_getoption=True,
)
_FAIRY_STOCKFISH = KnownEngine("Fairy-Stockfish", fallback_line="classical evaluation enabled")

KNOWN_ENGINES = (
    _FUKAURAOU,
    replace(_FUKAURAOU, marks=("EvalDir", "DNN_Model1")),
    _YANEURAOU,
    KnownEngine(
        "dlshogi",
        marks=("DNN_Model", "DNN_Batch_Size", "UCT_Threads"),
        model_settings=(".ini", ".calibcache"),
        model_cache=".serialized",
        lacks=("depth",),
    ),
    replace(_FAIRY_STOCKFISH, id_pattern=r"Fairy-Stockfish (10\.4|11|11\.1|11\.2)( |$)", swaps_clocks=True),
    _FAIRY_STOCKFISH,
    KnownEngine("Apery", evaluation_files=("KPP.bin", "KKP.bin"), needs_evaluation=True),
    KnownEngine("gpsshogi", lacks=("nodes", "depth", "increment_ms", "rtime_ms")),
    KnownEngine("Gikou", own_files=("params.bin", "progress.bin", "probability.bin"), takes_usi_hash=True),
)
"""The first row that fits counts."""
UNKNOWN = KnownEngine()

TRAINER_FILES = ("state.bin", "raw.bin", "log.txt", "optimiser_state")
"""What the trainers BulletOu and bullet write beside a net, and no engine reads."""


def known_engine(engine_id: str, options: Collection[str]) -> KnownEngine:
    """Return the row for an engine's `id name` and the names of its options, or UNKNOWN."""
    for row in KNOWN_ENGINES:
        if re.match(row.id_pattern, engine_id, re.IGNORECASE) or (row.marks and all(m in options for m in row.marks)):
            return row
    return UNKNOWN
