"""One side of a game: an engine with its clock, thinking in its own time and perhaps in its opponent's."""

from collections.abc import Sequence

from arena.config.values import Conditions, Player
from arena.game.clock import Clock
from arena.game.starvation import CpuMeter, Tolerance
from arena.language import Message
from arena.records import Game
from arena.usi.engine import BestMove, Engine
from arena.usi.errors import SilenceError, StallError
from arena.usi.process import own_usage

_SPOILING_FREEZE_S = 1.0
_STOP_TIMEOUT_S = 10.0
_ECHO_TIMEOUT_S = 2.0
# A long game is looked at now and then, and given up once it has lost much more than its end could make up for.
_READING_S = 15.0
_HOPELESS_S = 5.0


class Seat:
    """An engine's place in one game."""

    def __init__(self, player: Player, engine: Engine, conditions: Conditions) -> None:
        self.name = player.name
        self.engine = engine
        self.clock = Clock(player.limit, conditions)
        self.ponders = player.ponder and self.clock.runs
        self.timed = player.limit.timed
        self.searches = 0
        """Counted only under a timed limit, as is `searched_s`."""
        self.searched_s = 0.0
        self._rests = self.timed and not self.ponders
        self._threads = player.threads
        self._charged = player.limit.has_clock
        self._pondered = b""
        self._last_move: str | None = None
        self._move_of_last_game = engine.last_move

    def begin(self, black: "Seat", white: "Seat", first_ply: int) -> None:
        """Take up the game, once the engine has done what it does on `usinewgame`."""
        self._first_ply = first_ply
        self._clocks = (white.clock, black.clock) if self.engine.known.swaps_clocks else (black.clock, white.clock)
        self._constant = black.clock.constant and white.clock.constant
        self._go = self._go_line("go", self._clocks)
        self._deadline_s = self.clock.deadline_s()
        self._opponent = white if self is black else black
        if self.timed:
            self._meter = CpuMeter(self.name, self.engine.process, self._threads)
            self._own_usage = own_usage()

    def think(self, position: bytes) -> BestMove:
        """Search `position` on the clock. Raises SilenceError, ExitError or StallError."""
        if not self._constant:
            self._go = self._go_line("go", self._clocks)
            self._deadline_s = self.clock.deadline_s()
        if self._rests:
            self._meter.resume()
        if position == self._pondered:
            self._pondered = b""
            answer = self.engine.search(b"ponderhit\n", self._deadline_s, pondering=True)
        elif self._pondered:
            answer = self._after_a_miss(position)
        else:
            answer = self.engine.search(position + self._go, self._deadline_s)
        if answer[0] == self._last_move:
            answer = self._after_echo(answer)
        self._last_move = answer[0]
        if self.timed:
            if self._rests:
                self._meter.pause()
            self._check_for_stall(self._deadline_s)
            self.searches += 1
            self.searched_s += answer[1] / 1000
            if self.searched_s > self._meter.searched_s + _READING_S:
                self.read_meter()
                self._meter.check(self.clock.nominal_ms(self.searches) / 1000, extra_s=_HOPELESS_S)
        if self._charged:
            self.clock.charge(answer[1], answer[4])
        return answer

    def ponder(self, expected_position: bytes) -> None:
        self._pondered = expected_position
        self.engine.connection.discard_pending()
        self.engine.connection.send(expected_position + self._go_line("go ponder", self._clocks))

    def stop_pondering(self) -> None:
        if self._pondered:
            self._pondered = b""
            self.engine.search(b"stop\n", _STOP_TIMEOUT_S, pondering=True)

    def read_meter(self) -> None:
        if self.timed:
            self._meter.read(self.searched_s + self.ponders * self._opponent.searched_s)

    def check_starvation(self, tolerance: Tolerance) -> None:
        """Raise StallError if the engine was denied too much CPU time up to the last reading."""
        if self.timed:
            tolerance.check(self._meter, self.clock.nominal_ms(self.searches) / 1000)

    def waited_ms(self) -> float:
        """Return how long the engine, up to the last reading, and this process have waited for a core."""
        if not self.timed:
            return 0
        _, waited_s = own_usage().threads_since(self._own_usage)
        return 1000 * (self._meter.denied_s + waited_s)

    def may_have_begun_stale(self, game: Game) -> bool:
        """Whether its first answer may have been a late one to the game before: the same again, or a sudden end."""
        if self._move_of_last_game is None or self._last_move is None:
            return False
        ply = self._first_ply
        return game.plies <= ply or game.moves.split(" ", 2)[ply] == self._move_of_last_game

    def _after_a_miss(self, position: bytes) -> BestMove:
        """Its clock runs from the opponent's move, so the time that it takes to stop is its own."""
        self._pondered = b""
        stop_ms = self.engine.search(b"stop\n", self._deadline_s, pondering=True)[1]
        self._check_for_stall(self._deadline_s)
        left_s = self._deadline_s - stop_ms / 1000
        spent = self.clock.after(stop_ms)
        go = self._go_line("go", [spent if clock is self.clock else clock for clock in self._clocks])
        move, ms, score, depth, nodes = self.engine.search(position + go, left_s)
        self._check_for_stall(left_s)
        return move, stop_ms + ms, score, depth, nodes

    def _check_for_stall(self, limit_s: float) -> None:
        """An answer after the deadline is accepted only because the machine lost that time."""
        connection = self.engine.connection
        if connection.waited_s > limit_s or connection.frozen_s > _SPOILING_FREEZE_S:
            raise StallError(
                Message(
                    "the machine stalled, and a search by {player} took {seconds:.1f} s",
                    player=self.name,
                    seconds=connection.waited_s,
                )
            )

    def _after_echo(self, echo: BestMove) -> BestMove:
        """No move is legal twice running, so this is a late copy of the last answer, if a real one follows it."""
        connection = self.engine.connection
        connection.out_of_step = True
        left_s = self._deadline_s - connection.waited_s if self.clock.runs else _ECHO_TIMEOUT_S
        try:
            move, ms, score, depth, nodes = self.engine.search(b"", left_s)
        except SilenceError:
            connection.waited_s = echo[1] / 1000
            return echo
        return move, echo[1] + ms, score, depth, nodes

    def _go_line(self, go: str, clocks: Sequence[Clock]) -> bytes:
        return f"\n{go} {self.clock.go_arguments(*clocks)}\n".encode()
