"""Chooses the shorter limits of a peak search, from the asked limit and the engines' speeds."""

import math
from collections.abc import Callable, Collection, Mapping, Sequence
from functools import partial
from statistics import median

from arena.config.time_control import NODES_PER_MS, Limit, parse_limit
from arena.config.values import Player
from arena.schedule.peak import Rung
from arena.schedule.protocol import Entrant
from arena.stats.priors import RUNG_RATIO

SHARES = (1 / RUNG_RATIO, 1 / RUNG_RATIO**2)
FEWEST_NODES, SHORTEST_MS = 100, 50
"""Below these a game costs hardly less, since starting it and passing its moves take the time."""
LEAST_SAVING = 6
"""Each rung's searches are at least this many times shorter than those of the rung above."""
MOVES = 60
"""A side's main time is taken to be spread over this many moves."""
BRANCHING = 2
"""A search one ply deeper is taken to cost this many times more."""


class Screen:
    """Gives each player its limit on each rung.

    Node limits are used where possible, since no busy machine can bias them. When the asked limit is a clock, each
    program gets nodes in proportion to its speed, so a slow network gains nothing from equal nodes.
    """

    def __init__(
        self, players: Mapping[str, Player], opponents: Collection[str], is_kept: Callable[[Player, Limit], bool]
    ) -> None:
        """Take the players, each with its asked limit. `is_kept` says whether one can play under another."""
        self._players, self._is_kept = players, is_kept
        self._searched = [player for name, player in players.items() if name not in opponents] or [*players.values()]
        self._typical = self._searched[0]
        self._alike = {player.program: player for player in reversed(self._searched)}
        speeds: dict[str, list[float]] = {}
        for player in players.values():
            speeds.setdefault(player.program, []).append(player.nps)
        self._speeds = {program: median(each) if all(each) else 0 for program, each in speeds.items()}

    def automatic(self) -> list[Rung]:
        """Return the rungs that save enough for every player, and whose limits all can keep."""
        rungs: list[Rung] = []
        above = {name: player.limit for name, player in self._players.items()}
        for share in SHARES:
            limits = {name: parse_limit(self._shortened(player, share)) for name, player in self._players.items()}
            for player in self._searched:
                if (self._ratio(player, limits[player.name], above[player.name]) or 1) > 1 / LEAST_SAVING:
                    return rungs
            if not all(self._is_kept(player, limits[name]) for name, player in self._players.items()):
                return rungs
            limit = limits[self._typical.name]
            rungs.append(self._rung(limit.token, self._share(limit) or share, partial(self._shortened, share=share)))
            above = limits
        return rungs

    def listed(self, tokens: Sequence[str]) -> list[Rung]:
        """Return the rungs that the user wrote. A bad one raises ValueError."""
        rungs = {}
        for number, limit in enumerate(map(parse_limit, tokens), 1):
            for player in self._players.values():
                if not self._is_kept(player, limit):
                    raise ValueError(f"{player.name} cannot keep the limit {limit.token!r}. Raise it, or remove it.")
                if limit.nodes and not (player.nps or player.limit.nodes):
                    raise ValueError(f'{player.name} does not take `go nodes`. Give a clock such as "b200", or "auto".')
            if (share := self._share(limit) or RUNG_RATIO**-number) >= 1:
                asked = self._typical.limit.token
                raise ValueError(f"{limit.token!r} is not much shorter than {asked!r}. Remove it, or lower it.")
            rungs[share] = self._rung(limit.token, share, partial(self._made_fair, limit=limit))
        return [rungs[share] for share in sorted(rungs, reverse=True)]

    def _rung(self, token: str, share: float, limit_for: Callable[[Player], str]) -> Rung:
        def limit_of(entrant: Entrant) -> str:
            # One that arrives later plays as the others of its program do.
            return limit_for(self._players.get(entrant.name) or self._alike.get(entrant.program, self._typical))

        return Rung(token, share, limit_of)

    def _shortened(self, player: Player, share: float) -> str:
        limit = player.limit
        if nodes := self._nodes(player, limit):
            return f"n{max(FEWEST_NODES, int(float(f'{nodes * share:.2g}')))}"
        if limit.depth:
            return f"d{max(1, limit.depth + round(math.log(share, BRANCHING)))}"
        return f"b{max(SHORTEST_MS, round(_move_ms(limit) * share))}"

    def _made_fair(self, player: Player, limit: Limit) -> str:
        own, typical = (self._nodes(each, each.limit) for each in (player, self._typical))
        if limit.token != f"n{limit.nodes}" or own == typical:
            return limit.token
        return f"n{max(1, round(limit.nodes * own / typical))}"

    def _share(self, limit: Limit) -> float | None:
        """Round to a power of 2, so that a speed that is measured anew seldom changes a resumed search."""
        ratio = self._ratio(self._typical, limit, self._typical.limit)
        return ratio and 2.0 ** round(math.log2(ratio))

    def _ratio(self, player: Player, short: Limit, long: Limit) -> float | None:
        """Return how long one limit's searches are beside another's, where that can be told."""
        for size in (partial(self._nodes, player), _move_ms, lambda limit: limit.depth and BRANCHING**limit.depth):
            if size(short) and size(long):
                return float(size(short) / size(long))
        return None

    def _nodes(self, player: Player, limit: Limit) -> float:
        """Return the nodes of one search, or 0 when they are unknown or the engine takes no node limit."""
        speed = NODES_PER_MS if limit.nodes_as_time else self._speeds[player.program] * player.threads / 1000
        by_clock = 0 if limit.depth else _move_ms(limit) * speed
        return min(limit.nodes, by_clock) or limit.nodes or by_clock


def _move_ms(limit: Limit) -> float:
    return limit.byoyomi_ms + limit.increment_ms + limit.rtime_ms + limit.main_ms / MOVES
