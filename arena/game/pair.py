"""Plays one pair: an opening, once with each colour."""

from collections import defaultdict
from collections.abc import Callable, Collection
from dataclasses import dataclass
from functools import lru_cache
from typing import Protocol

import cshogi

from arena.config.time_control import Limit
from arena.config.values import Conditions, Player
from arena.game.game import play_game
from arena.game.seat import Seat
from arena.game.starvation import Tolerance
from arena.language import Message
from arena.records import FAULTS, Game, Reason, Side
from arena.shogi.declaration import handicap_points
from arena.shogi.referee import split_position
from arena.usi.engine import Engine
from arena.usi.errors import ExitError, SetupError, SilenceError, StallError

Wanted = Callable[[Engine], dict[str, str]]
"""Gives the options that an engine should have for the next game."""

# A player lives on the margin when it passes all three within about _RECENT_SEARCHES.
_HABITUAL_OVERRUNS = 6
_HABITUAL_MS = 1000
_HABITUAL_SHARE = 0.05
_RECENT_SEARCHES = 400


class Engines(Protocol):
    """Where the engines of a game come from, and go back to."""

    def ready_for_game(self, sides: list[tuple[Player, Wanted]], *, again: bool) -> list[Engine]:
        """Return an engine for each side. `again`: the same players play the next game too. Raises SetupError."""

    def discard(self, engines: Collection[Engine]) -> None: ...


@dataclass
class _Overruns:
    """One player's recent use of the margin under one limit."""

    searches: int = 0
    count: int = 0
    excess_ms: float = 0
    given_ms: float = 0


class PairPlayer:
    """Plays pairs one after another, and sees to it that a game is scored only if it was fair."""

    def __init__(self, engines: Engines) -> None:
        self._engines = engines
        self._tolerance = Tolerance()
        self._sent_stale: set[str] = set()
        self._overruns: defaultdict[tuple[str, str], _Overruns] = defaultdict(_Overruns)

    def play(
        self, player: Player, opponent: Player, position: str, conditions: Conditions, *, options_recur: bool
    ) -> tuple[tuple[Game, Game], list[str]]:
        """Return the games, the player having Black in the first, and why any were played again.

        `options_recur` is false when later pairs will have other options, as in a tune.
        Raises StallError when the machine spoilt the pair, and SetupError when a player cannot play.
        """
        sides = [(each, options_for(position, conditions, each.limit)) for each in (player, opponent)]
        games: list[Game] = []
        replays: list[str] = []
        excuse_kills = True
        while len(games) < 2:
            order = sides[::-1] if games else sides
            engines = self._engines.ready_for_game(order, again=not games)
            black, white = (Seat(each, engine, conditions) for (each, _), engine in zip(order, engines, strict=True))
            try:
                game = play_game(black, white, position, conditions, excuse_kills=excuse_kills)
            except StallError:
                self._engines.discard(engines)
                raise
            except ExitError as error:
                self._engines.discard(engines)
                replays.append(
                    Message("an engine was killed from outside, perhaps for want of memory ({error})", error=str(error))
                )
                excuse_kills = False
                continue
            if stale := self._end_game(game, black, white, reset=options_recur or not games):
                if stale not in self._sent_stale:  # it is a habit, which is worth one notice
                    self._sent_stale.add(stale)
                    replays.append(Message("{player} sent a `bestmove` that belonged to an earlier game", player=stale))
                continue
            for seat in (black, white):
                seat.check_starvation(self._tolerance)
            for seat in (black, white):
                self._check_margin(seat)
            games.append(game)
        return (games[0], games[1]), replays

    def _end_game(self, game: Game, black: Seat, white: Seat, *, reset: bool) -> str | None:
        """Tell the engines the outcome. Return the name of one whose first answer was not to this game, if any."""
        stale = None
        for side, seat in zip(Side, (black, white), strict=True):
            outcome = "draw" if game.winner is None else "win" if game.winner is side else "lose"
            keep = not (outcome == "lose" and game.reason in FAULTS and game.reason is not Reason.FALSE_DECLARATION)
            seat.read_meter()
            try:
                if keep:
                    seat.stop_pondering()
                if seat.may_have_begun_stale(game):
                    stale = seat.name if seat.engine.end_game_and_listen(outcome) else stale
                elif keep:
                    seat.engine.end_game(outcome, reset=reset)
            except (SilenceError, ExitError):
                keep = False
            if not keep or seat.engine.connection.out_of_step:
                self._engines.discard([seat.engine])
        return stale

    def _check_margin(self, seat: Seat) -> None:
        clock = seat.clock
        if not clock.runs:
            return
        key = (seat.name, clock.limit.token)
        recent = self._overruns[key]
        recent.searches += seat.searches
        recent.count += clock.overruns
        recent.excess_ms += clock.excess_ms and max(0, clock.excess_ms - seat.waited_ms())
        recent.given_ms += clock.given_ms(seat.searches)
        bearable_ms = max(_HABITUAL_MS, _HABITUAL_SHARE * recent.given_ms)
        habitual = recent.count >= _HABITUAL_OVERRUNS and recent.excess_ms > bearable_ms
        if habitual or recent.searches >= _RECENT_SEARCHES:
            del self._overruns[key]
        if habitual:
            raise SetupError(
                "clock",
                f"it lives on `margin`, which is meant for hiccups: under {clock.limit.token}, {recent.count} of its "
                f"last {recent.searches} moves were late, which gave it {recent.excess_ms / recent.given_ms:.0%} more "
                "time than its clock. Give it a longer limit or a node limit, or set its own time margin in `options`.",
                player=seat.name,
            )


def options_for(position: str, conditions: Conditions, *limits: Limit) -> Wanted:
    """Return what gives the options for a game under the first of `limits`, once it has checked them all."""
    sfen, moves = split_position(position)

    def options(engine: Engine) -> dict[str, str]:
        for limit in limits:
            engine.check_limit(limit)
        return engine.settings.for_game(
            last_ply=int(sfen.split()[3]) - 1 + len(moves) + conditions.max_plies,
            rule=conditions.declaration,
            handicap=bool(engine.settings.find("EnteringKingRule")) and _is_handicap(sfen),
            nodes_as_time=limits[0].nodes_as_time,
        )

    return options


@lru_cache(maxsize=1)
def _is_handicap(sfen: str) -> bool:
    return handicap_points(cshogi.Board(sfen)) > 0
