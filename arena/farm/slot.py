"""A slot: does one task at a time on its own engines. Local processes and Ray actors both run this."""

import traceback
from collections.abc import Callable, Iterable
from contextlib import suppress
from functools import lru_cache
from time import perf_counter
from typing import TypeVar

import cshogi

from arena.config.time_control import Limit
from arena.config.values import Conditions, Player, SlotSettings
from arena.farm.engine_pool import EnginePool, Wanted
from arena.farm.messages import Overloaded, Play, Played, Probe, Probed, Reply, Task, Unplayable, UnplayableError
from arena.farm.probe import sample, sample_by_nodes, time_search
from arena.game.game import play_game
from arena.game.seat import Seat
from arena.records import FAULTS, Game, Reason, Side
from arena.shogi.declaration import handicap_points
from arena.shogi.referee import split_position
from arena.usi.engine import Engine
from arena.usi.errors import ExitError, SetupError, SilenceError, StallError

_MOST_ATTEMPTS = 10
_Result = TypeVar("_Result")


class SlotClosedError(Exception):
    """The slot was closed during a task, whose outcome therefore means nothing."""


def serve(tasks: Iterable[Task], handle: Callable[[Task], Reply], deliver: Callable[[Reply | Exception], None]) -> None:
    """Answer each task until the slot is closed. The driver raises an error that it is sent, such as a full disk."""
    for task in tasks:
        try:
            deliver(handle(task))
        except SlotClosedError:
            return
        except Exception as error:
            error.add_note(traceback.format_exc())
            deliver(error)


class Slot:
    def __init__(self, settings: SlotSettings, budget_mb: float) -> None:
        """`budget_mb` is the memory in which it may keep engines. It keeps the two that are playing in any case."""
        self._settings = settings
        self._pool = EnginePool(settings, budget_mb)

    def handle(self, task: Task) -> Reply:
        reply: Reply
        try:
            reply = self._twice(task.player, lambda: self._probe(task)) if isinstance(task, Probe) else self._play(task)
        except UnplayableError as error:
            reply = error.reply
        if self._pool.closed:
            raise SlotClosedError
        return reply

    def loaded(self) -> tuple[str, ...]:
        return self._pool.loaded()

    def unload(self) -> None:
        """End the kept engines, between tasks."""
        self._pool.discard_all()

    def close(self) -> None:
        """End the engines. Another thread may call this while `handle` runs."""
        self._pool.close()

    def _twice(self, player: Player, setup: Callable[[], _Result]) -> _Result:
        """Give a second chance to an engine that died in its set-up, since a passing cause must not disable it."""
        try:
            try:
                return setup()
            except SetupError as error:
                if not isinstance(error.__cause__, ExitError):
                    raise
                return setup()
        except SetupError as error:
            raise UnplayableError(Unplayable(player.name, error.stage, str(error))) from error

    def _probe(self, task: Probe) -> Probed:
        player = task.player
        wanted = _wanted(task.position, task.conditions, player.limit, *task.limits)
        if not task.loads:
            engine = self._pool.greeted(player)
            return Probed(engine.id, wanted(engine), None, (), (), 0, 0)
        engine = self._pool.ready(player, wanted)
        sent, settings, timeout_s = engine.options, engine.settings, self._settings.load_timeout_s
        with self._pool.discarded_on_failure(engine):
            behaviour, nps = sample(engine, player.limit, task.sample_ms, timeout_s) if task.sample_ms else ({}, 0)
            untimed = [limit for limit in task.limits if task.times_search and not limit.timed]
            search_ms = {limit.token: time_search(engine, limit, timeout_s) for limit in untimed}
        if task.by_nodes and player.limit.timed:
            with suppress(SetupError), self._pool.discarded_on_failure(engine):
                behaviour |= sample_by_nodes(engine, timeout_s)
        warnings = tuple(settings.warnings(task.conditions.declaration, task.limits))
        measured = (*self._pool.cost(player), behaviour, nps, search_ms)
        return Probed(engine.id, sent, settings.snapshot_option, settings.default_paths(), warnings, *measured)

    def _play(self, task: Play) -> Played | Overloaded:
        began, loading_before = perf_counter(), self._pool.loading_s
        replays: list[str] = []
        excuse_kills = True
        while len(replays) < _MOST_ATTEMPTS:
            try:
                games = (
                    self._play_game(task, task.player, task.opponent, excuse_kills),
                    self._play_game(task, task.opponent, task.player, excuse_kills),
                )
            except StallError as error:
                replays.append(str(error))
            except ExitError as error:
                replays.append(f"an engine was killed from outside, perhaps for want of memory ({error})")
                excuse_kills = False
            else:
                loading_s = self._pool.loading_s - loading_before
                return Played(games, perf_counter() - began, loading_s, self._pool.loaded(), tuple(replays))
        return Overloaded(replays[-1])

    def _play_game(self, task: Play, black: Player, white: Player, excuse_kills: bool) -> Game:
        seats = (self._seat(task, black, white), self._seat(task, white, black))
        try:
            game = play_game(*seats, task.position, task.conditions, excuse_kills=excuse_kills)
        except (StallError, ExitError):
            self._pool.discard([seat.engine for seat in seats])
            raise
        for side, seat in zip(Side, seats, strict=True):
            outcome = "draw" if game.winner is None else "win" if game.winner is side else "lose"
            at_fault = outcome == "lose" and game.reason in FAULTS and game.reason is not Reason.FALSE_DECLARATION
            if at_fault or not _leave(seat, outcome):
                self._pool.discard([seat.engine])
        return game

    def _seat(self, task: Play, player: Player, opponent: Player) -> Seat:
        wanted = _wanted(task.position, task.conditions, player.limit)
        return Seat(player, self._twice(player, lambda: self._pool.ready(player, wanted, opponent)), task.conditions)


def _leave(seat: Seat, outcome: str) -> bool:
    """End the seat's game, and return whether its engine may play another."""
    try:
        seat.stop_pondering()
    except (SilenceError, ExitError):
        return False
    seat.engine.end_game(outcome)
    return not seat.engine.connection.out_of_step


def _wanted(position: str, conditions: Conditions, *limits: Limit) -> Wanted:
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
