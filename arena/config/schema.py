"""The keys of engines.toml, with their types, limits and defaults."""

import difflib
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, model_validator

from arena.config.time_control import parse_limit, parse_time_controls
from arena.config.values import PATH_OPTIONS, Adjudication, Conditions, Player, SlotSettings
from arena.errors import suggest
from arena.shogi.declaration import DeclarationRule

MAX_GAMES = 100_000_000
MAX_SLOTS = 10_000
Mode = Literal["gauntlet", "round-robin", "sprt", "peak", "tune"]


def _folded(value: Any) -> Any:
    return "-".join(value.casefold().replace("_", " ").split()) if isinstance(value, str) else value


def _checked_controls(value: str | list[str]) -> str | list[str]:
    parse_time_controls(value)
    return value


def _checked_limit(value: str) -> str:
    if "." in value:
        raise ValueError(f"{value!r} gives two sides, but an engine's own time is one limit, such as b1000")
    parse_limit(value)
    return value


def _screen_as_list(value: Any) -> Any:
    """Read a lone time token as a list of one, and `true` and `false` as "auto" and "off"."""
    if isinstance(value, bool):
        return "auto" if value else "off"
    if isinstance(value, str):
        return _folded(value) if _folded(value) in ("auto", "off") else value.split(",")
    return value


def _checked_screen(value: str | list[str]) -> str | list[str]:
    if isinstance(value, list) and len(value) > 4:
        raise ValueError("it takes at most 4 limits. Remove some")
    for token in value if isinstance(value, list) else []:
        try:
            parse_limit(token)
        except ValueError:
            raise ValueError(
                f'{token!r} does not fit. It should be "auto", "off", or limits such as ["n10000", "b200"]'
            ) from None
    return value


def _as_list(value: Any) -> Any:
    return [value] if isinstance(value, str) else value


def _as_unbounded(value: Any) -> Any:
    return {str(name): {} for name in value} if isinstance(value, list) else value


_PART = r"\s*[tbirdnTBIRDN][0-9]+\s*"
_TOKEN_PATTERN = {"pattern": f"^{_PART}([/.,]{_PART})*$"}
_TOKENS = Field(json_schema_extra={**_TOKEN_PATTERN, "items": {**_TOKEN_PATTERN}})
"""For editors only: `time_control` has the rules, and better messages."""
Text = Annotated[str, Field(min_length=1)]
Texts = Text | Annotated[list[str], Field(min_length=1)]
Threads = Annotated[int, Field(ge=1, le=4096)]
Megabytes = Annotated[int, Field(ge=1, le=2**25)]
Seconds = Annotated[float, Field(gt=0, le=1e7)]
Moves = Annotated[int, Field(ge=1, le=1000)]
OptionValue = bool | int | float | str
Probability = Annotated[float, Field(gt=0, lt=0.5)]


_TIME_LETTERS = {"byoyomi": "b", "movetime": "b", "main_time": "t", "inc": "i", "increment": "i"}
_TIME_LETTERS |= {"nodes": "n", "depth": "d", "rtime": "r"}
"""The keys of other harnesses that are parts of a time token here."""


def folded_key(written: str) -> str:
    return written.strip().casefold().replace("-", "_")


class UnknownKeyError(ValueError):
    """A key that its table does not have."""

    def __init__(self, key: str, fix: str) -> None:
        super().__init__(f"there is no key {key!r}. {fix}")
        self.key = key


def _fix_for_unknown(written: str, value: Any, table: type["Table"]) -> str:
    """Return the sentence that says what was probably meant by a key."""
    key, known = folded_key(written), list(table.model_fields)
    homes: dict[str, type[Table]] = {"[match]": MatchTable, "[engines.NAME]": EngineTable, "[sprt]": SprtTable}
    homes |= {"[watch]": WatchTable, "[adjudication]": AdjudicationTable, "[farm]": FarmTable}
    if table not in (ConfigFile, *homes.values()):
        return suggest(written, known)
    if letter := _TIME_LETTERS.get(key):
        unit = " Times are in milliseconds." * (letter not in "nd")
        return f'Write time = "{letter}{value if type(value) is int else 1000}" in [match].{unit}'
    if home := next((name for name, other in homes.items() if key in other.model_fields), None):
        return f"It belongs in {home}."
    is_misspelt = bool(difflib.get_close_matches(key, known, cutoff=0.7))
    if key in map(folded_key, PATH_OPTIONS) or (table is EngineTable and not is_misspelt):
        shown = f'"{value}"' if isinstance(value, str) else str(value).lower()
        return f"A USI option goes in the engine's options: options = {{ {written} = {shown:.100} }}"
    return suggest(written, known)


class Table(BaseModel):
    """A table of a TOML file, whose keys ignore case, and in which an unknown key is an error."""

    model_config = ConfigDict(
        extra="forbid", strict=True, frozen=True, allow_inf_nan=False, use_attribute_docstrings=True, defer_build=True
    )

    @model_validator(mode="before")
    @classmethod
    def _with_known_keys(cls, table: Any) -> Any:
        if not isinstance(table, dict):
            return table
        known: dict[str, Any] = {}
        for written, value in table.items():
            key = folded_key(written)
            if key not in cls.model_fields:
                raise UnknownKeyError(written, _fix_for_unknown(written, value, cls))
            if key in known:
                raise ValueError(f"{key!r} is given twice. Remove one")
            known[key] = value
        return known


class MatchTable(Table):
    """What is played, and under which conditions."""

    mode: Annotated[Mode, BeforeValidator(_folded)] = "gauntlet"
    """Each against the baseline, each against each, a sequential test, a search for the best snapshot, or a tune."""
    baseline: Text | None = None
    """The player that the others are measured against. Default: the first engine."""
    opponents: (
        Annotated[list[Text], Field(min_length=1), BeforeValidator(_as_list, json_schema_input_type=Texts)] | None
    ) = None
    """A pool, in place of `baseline`. Its players are measured against, and never recommended."""
    time: Annotated[Texts, AfterValidator(_checked_controls), _TOKENS] = "b3000"
    """A time token, or a list of them to play in turn."""
    screen: Annotated[
        Literal["auto", "off"] | Annotated[list[str], Field(min_length=1)],
        BeforeValidator(_screen_as_list, json_schema_input_type=str | bool | list[str]),
        AfterValidator(_checked_screen),
    ] = "auto"
    """The limits of the shorter games that steer a peak search."""
    threads: Threads = Player.threads
    hash: Megabytes = Player.hash_mb
    """In MB."""
    games: Annotated[int, Field(ge=1, le=MAX_GAMES)] | None = None
    """For each pairing, rounded up to whole pairs. Default: 2000, or no cap for an SPRT."""
    openings: Text | None = None
    """A file or folder. Default: the bundled book."""
    opening_plies: Annotated[int, Field(ge=0, le=1000)] | None = None
    """Cut each opening to this many plies."""
    max_plies: Annotated[int, Field(ge=1, le=5000)] = Conditions.max_plies
    """Plies after the opening; then a draw."""
    margin: Annotated[int, Field(ge=0, le=10**8)] = Conditions.margin_ms
    """Milliseconds over the clock before a move loses on time."""
    move_timeout: Seconds = Conditions.move_timeout_s
    """Under a node or depth limit, a search of more seconds than this is a hang."""
    load_timeout: Seconds = SlotSettings.load_timeout_s
    """Seconds that an engine may take to load its evaluation."""
    handshake_timeout: Seconds = SlotSettings.handshake_timeout_s
    """Seconds that an engine may take to answer `usi`."""
    declaration: Annotated[DeclarationRule, BeforeValidator(_folded)] = Conditions.declaration
    """The rule by which an entering king wins."""
    ponder: bool = False
    pin: bool = False
    """Pin each local slot to its own cores."""
    tolerance: Annotated[float, Field(ge=0, le=1000)] | None = None
    """A peak search stops when it expects to be within this many Elo of the best.

    Default: as close as a gauntlet of `games` would come, and at most 3.
    """
    seed: Annotated[int, Field(ge=0, lt=2**63)] = 0

    @model_validator(mode="after")
    def _one_kind_of_opponent(self) -> Self:
        if self.baseline and self.opponents:
            raise ValueError("`opponents` takes the place of `baseline`. Remove one of them")
        return self


class SprtTable(Table):
    """The hypotheses and error rates of `mode = "sprt"`."""

    elo0: Annotated[float, Field(ge=-1000, le=1000)] = 0
    elo1: Annotated[float, Field(ge=-1000, le=1000)] = 5
    model: Annotated[Literal["normalized", "logistic"], BeforeValidator(_folded)] = "normalized"
    alpha: Probability = 0.05
    beta: Probability = 0.05

    @model_validator(mode="after")
    def _ordered(self) -> Self:
        if self.elo0 >= self.elo1:
            raise ValueError(f"elo0 ({self.elo0:g}) must be below elo1 ({self.elo1:g})")
        return self


class AdjudicationTable(Table):
    """When the engines' scores may end a game early."""

    resign_score: Annotated[int, Field(ge=1)] | None = None
    """A game is won when both engines put one side this many centipawns ahead."""
    resign_moves: Moves = Adjudication.resign_moves
    draw_score: Annotated[int, Field(ge=0)] | None = None
    """A game is drawn when both engines stay within this many centipawns of even."""
    draw_moves: Moves = Adjudication.draw_moves
    draw_after: Annotated[int, Field(ge=0)] = Adjudication.draw_after
    """Plies after the opening before which no draw is called."""
    mate: bool = False
    """A game is won when both engines see the mate."""
    audit: Annotated[float, Field(ge=0, le=1)] = Adjudication.audit
    """The share of games that are played out, to measure how often a call is wrong."""

    @model_validator(mode="after")
    def _calls_something(self) -> Self:
        if self.resign_score is None and self.draw_score is None and not self.mate:
            raise ValueError("it would end no game. Set resign_score, draw_score or mate, or remove the table")
        return self


class WatchTable(Table):
    """How `--watch` follows a learner."""

    settle: Seconds = 5
    """Seconds for which a snapshot must stay unchanged before it is taken."""
    idle: Seconds | None = None
    """Stop watching after this many seconds without a new snapshot."""
    on_peak: Texts | None = None
    """A command to call once a training run has passed its peak."""


class FarmTable(Table):
    """Settings for play on Ray."""

    cache_gb: Annotated[float, Field(gt=0)] = SlotSettings.cache_gb
    """The most that a Ray node keeps of engines and snapshots."""
    reference_nps: Annotated[int, Field(ge=1)] | None = None
    """Scale each Ray host's clocks so that the baseline searches as if at this speed."""


class EngineTable(Table):
    """One engine: a player, or a player for each snapshot and option value."""

    model_config = ConfigDict(json_schema_extra={"anyOf": [{"required": ["command"]}, {"required": ["extends"]}]})

    command: Texts | None = None
    """One path, never split; or a list with arguments. It may hold {snapshot}."""
    extends: Text | None = None
    """Another engine whose keys this one starts from. `options` and `env` are merged key by key."""
    options: dict[str, OptionValue | Annotated[list[OptionValue], Field(min_length=1)]] = {}
    """USI options. They win over arena's own settings. A list makes a player for each value."""
    eval: Text | None = None
    """Its one evaluation, a folder or file, which goes where a snapshot would. `snapshots` wins over it."""
    snapshots: Texts | None = None
    """A path or pattern, or a list of them: a player for each match."""
    snapshot_option: Text | None = None
    """The option that takes the snapshot. Default: the known one that the engine advertises."""
    prepare: Texts | None = None
    """A command that converts {snapshot} into the folder {out}, which the engine then gets in its place."""
    every: Annotated[int, Field(ge=1)] = 1
    """Take only every Nth snapshot, starting with the first."""
    time: Annotated[str, AfterValidator(_checked_limit), _TOKENS] | None = None
    threads: Threads | None = None
    hash: Megabytes | None = None
    ponder: bool | None = None
    gpus: Annotated[float, Field(ge=0, le=64)] = 0
    """GPUs that a Ray slot reserves for it."""
    env: dict[str, int | str] = {}
    cwd: Text | None = None
    """Its working folder. Default: the folder of its program."""
    reads: Texts | None = None
    """Further files or folders that are part of it, so that a change in them starts a separate series."""
    writes: Texts | None = None
    """Files or folders that its arguments or options name, but that are its output."""
    rating: Annotated[float, Field(ge=-100_000, le=100_000)] | None = None
    """Its known rating, which pins the scale of the rating list. `extends` does not pass it on."""


class TunedOption(Table):
    """The range and the start of one tuned option."""

    min: int | float | None = None
    """Default: the least value that the engine advertises."""
    max: int | float | None = None
    """Default: the greatest value that the engine advertises."""
    start: int | float | None = None
    """Default: the engine's present value."""


class TuneTable(Table):
    """What `mode = "tune"` tunes."""

    engine: Text | None = None
    """The engine whose options are tuned. Default: the only one."""
    options: Annotated[
        dict[str, TunedOption],
        BeforeValidator(_as_unbounded, json_schema_input_type=dict[str, TunedOption] | list[str]),
    ] = {}
    """The options to tune, each with its range; or a list of their names."""
    file: Text | None = None
    """A parameter file of OpenBench or fishtest, in place of `options` or beside it."""


class ConfigFile(Table):
    """engines.toml, the config file of arena."""

    model_config = ConfigDict(
        json_schema_extra={"$schema": "https://json-schema.org/draft/2020-12/schema", "required": ["engines"]}
    )

    match: MatchTable = Field(default_factory=MatchTable)
    sprt: SprtTable = Field(default_factory=SprtTable)
    tune: TuneTable | None = None
    adjudication: AdjudicationTable | None = None
    watch: WatchTable = Field(default_factory=WatchTable)
    farm: FarmTable = Field(default_factory=FarmTable)
    engines: dict[str, EngineTable] = {}
