"""Short searches of fixed positions, which show whether two snapshots really play differently."""

from dataclasses import replace

from arena.config.time_control import Limit
from arena.config.values import Conditions
from arena.game.clock import Clock
from arena.records import NO_SCORE
from arena.usi.engine import Answer, Engine
from arena.usi.errors import SetupError
from arena.usi.info import read_line

# Middle games with uneven material and pieces in hand, so that most terms of an evaluation count.
POSITIONS = (
    "lr5nl/3g1kg2/2n1ppsp1/p1pps1p1p/1p5P1/P1P1SPP1P/1PSPP1N2/2GK1G3/LN5RL b Bb 39",
    "ln1g3nl/1ks1g1r2/1ppp1sbpp/p3pp3/6PP1/P1P1PS3/1P1P1P2P/1BK1GS1R1/LN1G3NL w P 34",
    "ln1gk1s1l/2s3g2/p1pppp2p/6R2/1r7/2P6/P2PPPP1P/2G1K4/LNS2GSNL b BN3Pb2p 27",
    "l3k2nl/3sg1g2/p1np1s1p1/2p1p1p1p/1+r5P1/2PPPB2P/P3SPN2/2GK1G1R1/L7L w BN2Ps2p 52",
)
_NODES_PER_MS = 100
_TIMEOUT_S = 120
_UNSURE_TIMEOUT_S = 5
# One thread repeats itself, and YaneuraOu prints its first iteration only at PvInterval 0.
_FOR_REPEATABILITY = {"Threads": "1", "PvInterval": "0"}


def sample(engine: Engine, limit: Limit, ms: int, load_timeout_s: float) -> tuple[dict[str, str], float]:
    """Search the positions twice. Return the aspects that were the same both times, and the nodes a second.

    The searches are of the player's own kind, cut to about `ms`, since not every engine survives the other kinds.
    """
    short = Limit(limit.token, depth=min(limit.depth, 2 + ms // 100), nodes=min(limit.nodes, ms * _NODES_PER_MS))
    return _sample(
        engine, replace(short, byoyomi_ms=ms) if limit.has_clock or limit.rtime_ms else short, load_timeout_s
    )


def sample_by_nodes(engine: Engine, load_timeout_s: float) -> dict[str, str]:
    """Sample an engine whose timed searches never repeat. Raises SetupError when it does not take `go nodes`."""
    limit = Limit("n2000", nodes=2000)
    engine.check_limit(limit)
    behaviour, _ = _sample(engine, limit, load_timeout_s, _UNSURE_TIMEOUT_S)
    return {f"{aspect} by nodes": value for aspect, value in behaviour.items()}


def _sample(
    engine: Engine, limit: Limit, load_timeout_s: float, timeout_s: float = _TIMEOUT_S
) -> tuple[dict[str, str], float]:
    changes = {option: value for name, value in _FOR_REPEATABILITY.items() if (option := engine.settings.find(name))}
    before = {option.name: engine.options.get(option.name, option.default) for option in changes}
    passes = []
    for _ in range(2):
        engine.reset({option.name: value for option, value in changes.items()}, load_timeout_s)
        engine.connection.send(b"usinewgame\n")
        passes.append([_search(engine, sfen, limit, timeout_s) for sfen in POSITIONS])
        engine.end_game("draw")
    engine.reset(before, load_timeout_s)
    first, second = map(_aspects, passes)
    answers = [answer for answer, _ in passes[1]]
    nps = 1000 * sum(answer[4] for answer in answers) / sum(answer[1] for answer in answers)
    return {aspect: value for aspect, value in first.items() if second.get(aspect) == value}, nps


def time_search(engine: Engine, limit: Limit, load_timeout_s: float) -> float:
    """Return the milliseconds of one search under a node or depth limit."""
    engine.reset({}, load_timeout_s)
    engine.connection.send(b"usinewgame\n")
    answer, _ = _search(engine, POSITIONS[0], limit, _TIMEOUT_S)
    engine.end_game("draw")
    return answer[1]


def _search(engine: Engine, sfen: str, limit: Limit, timeout_s: float) -> tuple[Answer, int]:
    """Return the answer and the first score, which depends on the evaluation but not on the time."""
    clock = Clock(limit, Conditions())
    with engine.blaming("load", "move in a sample position"):
        answer = engine.search(f"position sfen {sfen}\ngo {clock.go_arguments(clock, clock)}\n".encode(), timeout_s)
    if engine.settings.snapshot_option == "EvalFile" and b"classical evaluation enabled" in engine.output:
        raise SetupError("load", "it fell back to its classical evaluation. The file's name must begin with 'shogi'.")
    scores = (read_line(line, 0)[0] for line in engine.output.splitlines())
    return answer, next((score for score in scores if score != NO_SCORE), NO_SCORE)


def _aspects(searches: list[tuple[Answer, int]]) -> dict[str, str]:
    first_scores = [score for _, score in searches]
    aspects = {"searches": str([(answer[0], *answer[2:], score) for answer, score in searches])}
    if len(set(first_scores)) > 1:
        return aspects | {"first scores": str(first_scores)}
    # Scores that ignore the position say little. Moves are the last resort, since timing alone can change one.
    return aspects | {"moves": str([(answer[0], score) for answer, score in searches])}
