"""The fixed searches of which a signature is made."""

import re
from dataclasses import replace
from typing import NamedTuple

from arena.config.content import digest_of
from arena.config.time_control import Limit
from arena.config.values import HASH_OPTIONS, THREAD_OPTIONS, Conditions
from arena.game.clock import Clock
from arena.identity.signature import FIRST_SCORES, ID, LONG_SEARCHES, SCORES_VARY, SEARCHES, TIMED
from arena.records import NO_SCORE
from arena.secrets import hide
from arena.usi.engine import Engine
from arena.usi.errors import SetupError
from arena.usi.info import read_line
from arena.usi.loading import check_side_output
from arena.usi.transcript import readable

# Middle games with uneven material and pieces in hand, so that most terms of an evaluation count.
# Stored signatures depend on these positions, limits and settings: give changed ones new aspects.
POSITIONS = (
    "lr5nl/3g1kg2/2n1ppsp1/p1pps1p1p/1p5P1/P1P1SPP1P/1PSPP1N2/2GK1G3/LN5RL b Bb 39",
    "ln1g3nl/1ks1g1r2/1ppp1sbpp/p3pp3/6PP1/P1P1PS3/1P1P1P2P/1BK1GS1R1/LN1G3NL w P 34",
    "ln1gk1s1l/2s3g2/p1pppp2p/6R2/1r7/2P6/P2PPPP1P/2G1K4/LNS2GSNL b BN3Pb2p 27",
    "l3k2nl/3sg1g2/p1np1s1p1/2p1p1p1p/1+r5P1/2PPPB2P/P3SPN2/2GK1G1R1/L7L w BN2Ps2p 52",
)
SHORT, LONG = Limit("n1000", nodes=1000), Limit("n10000", nodes=10_000)
_HASH_MB = 16
_LAST_PLY = 1000
_NODE_SLACK = 5000
"""An engine that passes a node limit by more than this is stopped by a clock, and not by its count."""
_QUICK_MS = 10
_PV = re.compile(rb" pv ([^\r\n]*)")


class SampleSearch(NamedTuple):
    """One search. All but the time may repeat."""

    move: str
    score: int
    depth: int
    nodes: int
    line: str
    first_score: int
    ms: float


class Sampler:
    """Makes the sample searches on one engine, whatever its player's threads, hash and limit and the match's rules."""

    def __init__(self, engine: Engine, load_timeout_s: float) -> None:
        self._engine, self._load_timeout_s = engine, load_timeout_s
        self.aspects = {ID: hide(engine.player.env.values(), engine.id)}
        self.nps = 0.0
        self.first_output = b""
        """What it printed in its first search. Empty until it has answered one."""

    def by_nodes(self, timeout_s: float, *, long: bool | None) -> None:
        """Search under node limits. `long=None` adds the long searches if the engine is quick. Raises SetupError."""
        self._engine.check_limit(SHORT)
        self._engine.reset(sample_options(self._engine), self._load_timeout_s)
        self._engine.new_game(wait=False)
        searches = self._all(SHORT, timeout_s)
        counts = all(search.nodes <= SHORT.nodes + _NODE_SLACK for search in searches)
        self._note(searches, "" if counts else TIMED)
        if counts and (min(search.ms for search in searches) < _QUICK_MS if long is None else long):
            searches = self._all(LONG, timeout_s * LONG.nodes / SHORT.nodes)
            self.aspects[LONG_SEARCHES] = digest_of([search[:5] for search in searches])[:16]
        self.nps = counts * nodes_per_second(searches)

    def by_own_limit(self, ms: int, timeout_s: float) -> None:
        """Search for about `ms`, under the player's own kind of limit. Raises SetupError."""
        self._engine.reset(sample_options(self._engine), self._load_timeout_s)
        begin_game(self._engine, self._load_timeout_s)
        self._note(self._all(shortened(self._engine.player.limit, ms), timeout_s), TIMED)

    def in_opening(self, position: str, ms: int, timeout_s: float) -> None:
        """Make one short search such as a game begins with. Raises SetupError."""
        begin_game(self._engine, self._load_timeout_s)
        self._search(position, shortened(self._engine.player.limit, ms), timeout_s)

    def _all(self, limit: Limit, timeout_s: float) -> list[SampleSearch]:
        return [self._search(f"sfen {sfen}", limit, timeout_s) for sfen in POSITIONS]

    def _search(self, position: str, limit: Limit, timeout_s: float) -> SampleSearch:
        found = search(self._engine, position, limit, timeout_s)
        self.first_output = self.first_output or self._engine.output
        return found

    def _note(self, searches: list[SampleSearch], prefix: str) -> None:
        self.aspects[prefix + SEARCHES] = digest_of([search[:5] for search in searches])[:16]
        scores = [search.first_score for search in searches]
        if set(scores) != {NO_SCORE}:
            self.aspects[prefix + FIRST_SCORES] = digest_of(scores)[:16]
        if len(set(scores)) > 1:
            self.aspects[prefix + SCORES_VARY] = self.aspects[prefix + FIRST_SCORES]


def sample_options(engine: Engine) -> dict[str, str]:
    """Return the engine's options with one thread, a small hash and fixed rules."""
    player = engine.player
    sizes = {name.casefold() for name in (*THREAD_OPTIONS, *HASH_OPTIONS)}
    options = {name: value for name, value in player.options.items() if name.casefold() not in sizes}
    plain = engine.settings.switched(replace(player, options=options, threads=1, hash_mb=_HASH_MB, ponder=False))
    values = plain.for_game(last_ply=_LAST_PLY, rule="27-point", handicap=False, nodes_as_time=False)
    return {name: value for name, value in values.items() if name not in engine.pinned}


def shortened(limit: Limit, ms: int) -> Limit:
    """Return a limit of about `ms`. It is of the same kind, since not every engine survives the other kinds."""
    if limit.has_clock or limit.rtime_ms:
        return Limit(limit.token, byoyomi_ms=ms)
    return Limit(limit.token, depth=min(limit.depth, 2 + ms // 100), nodes=min(limit.nodes, 100 * ms))


def begin_game(engine: Engine, timeout_s: float) -> None:
    engine.new_game(wait=True)
    engine.await_new_game(timeout_s)


def search(engine: Engine, position: str, limit: Limit, timeout_s: float) -> SampleSearch:
    """Search outside any game. Raises SetupError."""
    clock = Clock(limit, Conditions())
    command = f"position {position}\ngo {clock.go_arguments(clock, clock)}\n"
    with engine.blaming("load", "move in its first searches"):
        move, ms, score, depth, nodes = engine.search(command.encode(), timeout_s)
    scores = (read_line(line, 0)[0] for line in engine.output.splitlines())
    line = b"".join(_PV.findall(engine.output)[-1:]).decode("latin-1").split()
    # Some engines print further fields, such as the time, after the moves.
    moves = " ".join(word for word in line if re.fullmatch(r"(\d[a-i]|[A-Z]\*)\d[a-i]\+?", word))
    return SampleSearch(move, score, depth, nodes, moves, next((s for s in scores if s != NO_SCORE), NO_SCORE), ms)


def check_first_search(engine: Engine, output: bytes) -> None:
    """Raise SetupError if an engine that has searched says that it is not using its evaluation."""
    lines = [readable(line) for line in (*output.splitlines(), *engine.process.stderr.splitlines())]
    check_side_output(lines, engine.options | {"snapshot": engine.player.snapshot or ""})
    fallback = engine.known.fallback_line
    is_wanted = engine.options.get("EvalFile", "<")[:1] not in ("<", "") and engine.options.get("Use NNUE") != "false"
    if fallback and is_wanted and any(fallback in line for line in lines):
        raise SetupError("load", "it fell back to its classical evaluation. The file's name must begin with 'shogi'.")


def nodes_per_second(searches: list[SampleSearch]) -> float:
    """Return the speed of the fastest search, which other work has disturbed least."""
    return max(1000 * search.nodes / max(search.ms, 0.001) for search in searches)
