"""Finds out by trying whether an engine keeps a limit, and whether it takes up an option while it runs."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from itertools import zip_longest
from typing import Literal, NamedTuple

from arena.config.time_control import Limit
from arena.config.values import Conditions, Player
from arena.farm.engine_pool import EnginePool
from arena.game.pair import Wanted, options_for
from arena.game.seat import Seat
from arena.usi.engine import Engine
from arena.usi.errors import ExitError, SetupError, SilenceError, StallError

Switch = Literal["live", "restart", "unseen"]
"""A new value takes effect on a running engine, only on a new one, or was not seen to do so on either."""

_SHORT = Limit("", main_ms=500, byoyomi_ms=100, increment_ms=50, rtime_ms=100, depth=2, nodes=1000)
# The clocks are longer, since an engine may have a shortest search. The others are shorter, since it may be slow.
_LENIENT = Limit("", main_ms=10_000, byoyomi_ms=3000, increment_ms=1000, rtime_ms=100, depth=1, nodes=1)
_PARTS = ("main_ms", "byoyomi_ms", "increment_ms", "rtime_ms", "depth", "nodes")
_PATIENCE_S = 5
# Only gross misses are refused here. A lesser habit of being late is found in the games.
_LATE_FACTOR, _LATE_MS = 1.2, 25
_EXTRA_DEPTH, _EXTRA_NODES = 10, 100_000


class _Search(NamedTuple):
    """What one trial search did. `failure` says why it gave no answer."""

    failure: str = ""
    ms: float = 0
    own_ms: float = 0
    """The same without all waits for a core, so that a busy machine gets no engine refused."""
    depth: int = 0
    nodes: int = 0


def try_limits(
    pool: EnginePool, player: Player, limits: Iterable[Limit], position: str, conditions: Conditions
) -> None:
    """Raise SetupError if the engine ignores one of the limits or cannot keep it. Each engine table is tried once."""

    def search(limit: Limit) -> _Search:
        return _search(pool, replace(player, limit=limit), position, conditions)

    for limit in limits:
        key = (player.engine or player.name, limit)
        if key not in pool.limits_kept and not limit.nodes_as_time:
            if cause := _why_not_kept(limit, search):
                raise SetupError("options", f"it does not keep the limit {limit.token!r}: {cause}.")
            pool.limits_kept.add(key)


def _why_not_kept(limit: Limit, search: Callable[[Limit], _Search]) -> str:
    """Return the cause and the fix, or nothing. One good search is enough, since a bad one may be the machine's."""
    byoyomi = Limit("b100", byoyomi_ms=100)
    failures = 0
    for ceiling in (_SHORT, _LENIENT, _LENIENT, _LENIENT):
        tried = _capped(limit, ceiling)
        found = search(tried)
        if not (miss := _miss(tried, found)):
            hasty = found.ms < tried.rtime_ms and found.own_ms < tried.rtime_ms / 4 and not (limit.depth or limit.nodes)
            if hasty and search(byoyomi).ms > byoyomi.byoyomi_ms / 2:
                return "it ignores YaneuraOu's rtime, and answers at once. Give it byoyomi"
            return ""
        if (failures := failures + bool(found.failure)) == 2:
            break
    is_byoyomi = limit.byoyomi_ms and not (limit.increment_ms or limit.depth or limit.nodes)
    if found.failure and search(Limit("n1000", nodes=1000) if is_byoyomi else byoyomi).failure:
        return ""  # it fails under any limit, so this one is not to blame
    if is_byoyomi or (limit.has_clock and not found.failure):
        return f"{miss}. Give it more time, or a node limit"
    return f"{miss}. Give it byoyomi"


def _capped(limit: Limit, ceiling: Limit) -> Limit:
    return replace(limit, **{part: min(getattr(limit, part), getattr(ceiling, part)) for part in _PARTS})


def _allowed_ms(limit: Limit) -> float:
    # `rtime` adds up to half as much again, at random.
    return (limit.main_ms or limit.increment_ms) + limit.increment_ms + limit.byoyomi_ms + 1.5 * limit.rtime_ms


def _miss(limit: Limit, found: _Search) -> str:
    if found.failure:
        return f"in a trial search, {found.failure}"
    if limit.timed and found.own_ms > _LATE_FACTOR * _allowed_ms(limit) + _LATE_MS:
        return f"it searched for {found.own_ms:,.0f} ms when it had {_allowed_ms(limit):,.0f} ms"
    if limit.depth and found.depth > limit.depth + _EXTRA_DEPTH:
        return f"it searched to depth {found.depth} when it was asked for {limit.depth}"
    if limit.nodes and found.nodes > limit.nodes + _EXTRA_NODES:
        return f"it searched {found.nodes:,} nodes when it was asked for {limit.nodes:,}"
    return ""


def _search(pool: EnginePool, player: Player, position: str, conditions: Conditions) -> _Search:
    """Search as in a game's first move."""
    engine = pool.ready(player, options_for(position, conditions, player.limit))
    patience_s = min(_PATIENCE_S, conditions.move_timeout_s)
    seat = Seat(player, engine, Conditions(margin_ms=int(1000 * patience_s), move_timeout_s=patience_s))
    engine.new_game(wait=True)
    engine.await_new_game(conditions.move_timeout_s)
    seat.begin(seat, seat, first_ply=0)
    try:
        _, ms, _, depth, nodes = seat.think(f"position {position}".encode())
    except (SilenceError, ExitError) as error:
        pool.discard([engine])
        return _Search(str(error))
    except StallError:
        pool.discard([engine])
        return _Search()
    seat.read_meter()
    engine.end_game("draw")
    return _Search("", ms, ms - seat.waited_ms(), depth, nodes)


def try_switches(
    pool: EnginePool,
    player: Player,
    wanted: Wanted,
    others: Mapping[str, Sequence[str]],
    observe: Callable[[Engine], object],
) -> dict[str, Switch]:
    """Give each option its `others` values, and return how the engine takes them; or nothing if it never repeats.

    `observe` makes some searches, and returns what repeats of them. Raises SetupError if the engine refuses a value.
    """
    switchable = (*player.varied, *others)
    engine = pool.ready(player, wanted)

    def running(changes: Mapping[str, str]) -> object:
        """Observe an engine that has loaded with the player's own values, and was then given these."""
        nonlocal engine
        engine.assign(replace(player, varied={**player.varied, **changes}, switchable=switchable))
        with pool.discarded_on_failure(engine):
            engine.reset(wanted(engine), pool.settings.load_timeout_s)
        try:
            return observe(engine)
        except SetupError as error:  # a value that breaks the search has taken effect
            pool.discard([engine])
            engine = pool.ready(player, wanted)
            return error

    def fresh(changes: Mapping[str, str]) -> object:
        started = None
        try:
            started = pool.ready(replace(player, varied={**player.varied, **changes}, switchable=()), wanted)
            return observe(started)
        except SetupError as error:
            return error
        finally:
            pool.discard([started] if started else [])

    usual = running({})
    if not usual or running({}) != usual:
        return {}
    live = [name for name, values in others.items() if any(running({name: value}) != usual for value in values)]
    comes_back = running({}) == usual
    if not comes_back:
        pool.discard([engine])
    found: dict[str, Switch] = dict.fromkeys(live, "live" if comes_back else "restart")
    rest = {name: values for name, values in others.items() if name not in live}
    # Most of the rest have no effect at all, which one new engine can show for all of them.
    together = (
        {name: value for name, value in zip(rest, values, strict=True) if value is not None}
        for values in zip_longest(*rest.values())
    )
    some_matter = any(fresh(changes) != usual for changes in together)
    for name, values in rest.items():
        matters = some_matter and (len(rest) == 1 or any(fresh({name: value}) != usual for value in values))
        found[name] = "restart" if matters else "unseen"
    return found
