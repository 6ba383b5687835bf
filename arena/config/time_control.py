"""Time tokens such as `b3000`, `t300000/i3000` and `b1000.b2000`."""

import re
from dataclasses import dataclass, replace

NODES_PER_MS = 600
"""The rate of an upper-case token, as in YaneuraOu's engine_invoker."""
_FIELDS = {"t": "main_ms", "b": "byoyomi_ms", "i": "increment_ms", "r": "rtime_ms", "d": "depth", "n": "nodes"}
_LARGEST = {"d": 999, "n": 10**15}
_LARGEST_MS = 10**9
_MOST_CONTROLS = 100
_EXAMPLES = "Write b3000 (byoyomi), t300000 (main time), i3000 (increment), r300 (rtime), all in ms; d8; or n100000"


@dataclass(frozen=True)
class Limit:
    """What one player may spend. Zero means that a part is absent."""

    token: str
    main_ms: int = 0
    byoyomi_ms: int = 0
    increment_ms: int = 0
    rtime_ms: int = 0
    depth: int = 0
    nodes: int = 0
    nodes_as_time: bool = False

    @property
    def has_clock(self) -> bool:
        return bool(self.main_ms or self.byoyomi_ms or self.increment_ms)

    @property
    def timed(self) -> bool:
        """Whether a search depends on real time, and so on the speed and load of the machine."""
        return (self.has_clock or bool(self.rtime_ms)) and not self.nodes_as_time

    def scaled(self, factor: float) -> "Limit":
        """Return this limit for a host that needs `factor` times as long for the same search."""
        if not self.timed:
            return self
        main, byoyomi, increment, rtime = (
            ms and max(1, round(ms * factor))
            for ms in (self.main_ms, self.byoyomi_ms, self.increment_ms, self.rtime_ms)
        )
        return replace(self, main_ms=main, byoyomi_ms=byoyomi, increment_ms=increment, rtime_ms=rtime)


@dataclass(frozen=True)
class TimeControl:
    """The limits of both sides, which differ when odds are given."""

    token: str
    player: Limit
    opponent: Limit


def parse_limit(text: str) -> Limit:
    """Read one side's token. A bad one raises ValueError."""
    parts = [part.strip() for part in text.split("/")]
    values: dict[str, int] = {}
    for part in parts:
        if not re.fullmatch(r"[tbirdnTBIRDN][0-9]{1,18}", part):
            raise ValueError(f"{text!r} is not a time token. {_EXAMPLES}; '/' combines them")
        kind, value = part[0].lower(), int(part[1:])
        if kind in values:
            raise ValueError(f"{text!r} gives {kind!r} twice. Remove one")
        if value > (largest := _LARGEST.get(kind, _LARGEST_MS)):
            raise ValueError(f"{part!r} is above the limit of {largest:,}. Lower it")
        values[kind] = value
    given = {kind for kind, value in values.items() if value}
    if not given:
        raise ValueError(f"{text!r} allows no search at all. Give a number above 0")
    if {"b", "i"} <= given:
        raise ValueError(f"{text!r} has both byoyomi and an increment, and engines take only one. Remove one")
    if "r" in given and given & set("tbi"):
        raise ValueError(f"{text!r} has both rtime and a clock. Remove one")
    fields = {_FIELDS[kind]: value for kind, value in values.items()}
    upper_case = any(part[0] in "TBIR" for part in parts)
    return Limit("/".join(parts), nodes_as_time=upper_case, **fields)


def parse_time_control(text: str) -> TimeControl:
    """Read a token that may give odds: `b1000.b2000` is the player's limit, then its opponent's."""
    sides = text.split(".")
    if len(sides) > 2 or (sides[-1][:1].isdigit() and len(sides) == 2):
        raise ValueError(f"{text!r}: '.' separates the two sides, as in b1000.b2000, so write whole milliseconds")
    limits = [parse_limit(side) for side in sides]
    return TimeControl(".".join(limit.token for limit in limits), limits[0], limits[-1])


def parse_time_controls(written: str | list[str]) -> list[TimeControl]:
    """Read a list of tokens, which commas may also separate. A repeated one counts once."""
    tokens = ",".join([written] if isinstance(written, str) else written).split(",")
    if len(tokens) > _MOST_CONTROLS:
        raise ValueError(f"a run takes at most {_MOST_CONTROLS} time controls. Remove some")
    return list(dict.fromkeys(map(parse_time_control, tokens)))
