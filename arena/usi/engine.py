"""One player's engine, from its handshake to its searches."""

import errno
import math
import os
import sys
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from time import perf_counter

from arena.config.time_control import Limit
from arena.config.values import BUNDLED_ENGINE, Player, SlotSettings
from arena.usi.connection import Connection
from arena.usi.errors import ExitError, ResourceError, SetupError, SetupStage, SilenceError
from arena.usi.fair_options import PlayerOptions
from arena.usi.info import last_report
from arena.usi.known_engines import known_engine
from arena.usi.loading import check_loading
from arena.usi.options import parse_option
from arena.usi.process import start_process
from arena.usi.transcript import LoggedTranscript, Transcript, readable

BestMove = tuple[str, float, int, int, int]
"""What followed `bestmove`, then the fields of a records.Search."""
_START_HINTS = {
    errno.ENOENT: " (or its interpreter is missing, as it seems to be in a script with Windows line ends)",
    errno.ENOEXEC: " (it is built for another system, or is a script without a #! line)",
}
_NO_ROOM = (errno.EAGAIN, errno.EMFILE, errno.ENFILE, errno.ENOMEM)
_READ_AT_GO = {"MaxMovesToDraw", "EnteringKingRule"}
_MOVES_OF_MAIN_TIME = 30
_LISTENING_MS = 20
_PATIENT_LISTENINGS = 5
"""An engine that has kept in step so often does end games at once, and is no longer waited for after `readyok`."""
_STOP_TIMEOUT_S = 10.0


class Engine:
    """A running engine. It stands for one player at a time."""

    def __init__(self, player: Player, slot: SlotSettings) -> None:
        """Start the process. The caller ends it, also when `greet` fails."""
        program, *arguments = player.command
        bundled = program == BUNDLED_ENGINE
        command = [sys.executable, "-P", "-m", "arena.lab.engine"] if bundled else [program]
        cwd = player.cwd or (None if bundled else os.path.dirname(program))
        # Ray sets OMP_NUM_THREADS for its workers, so it is set everywhere.
        env = {**os.environ, "OMP_NUM_THREADS": str(player.threads), **player.env}
        try:
            self.process = start_process(command + arguments, cwd, env, ponders=player.ponder)
        except OSError as error:
            if error.errno in _NO_ROOM:
                raise ResourceError(error.strerror) from error
            hint = _START_HINTS.get(error.errno or 0, "")
            raise SetupError("start", f"{program} cannot be run: {error.strerror}{hint}") from error
        log = slot.log_folder and Path(slot.log_folder, f"slot-{os.getpid()}.log")
        self.connection = Connection(self.process, LoggedTranscript(log) if log else Transcript())
        self.connection.transcript.name = player.name
        self.player = player
        self._slot = slot
        self._requested: dict[str, str] = {}
        self.pinned: dict[str, str] = {}
        """The options that its own files set, and that `setoption` cannot change."""
        self.load_lines: list[str] = []
        """What it printed before its first `readyok`."""
        self._loaded = False
        self.resetting = False
        """Whether an `isready` is unanswered."""
        self._clean = False
        """Whether it has been sent `isready` since its last search."""
        self._checks_reset = True
        self._reset_at = 0.0
        self._waited_s = 0.0
        self._times_listened = 0
        self.quickest_reset_s = math.inf
        self.output = b""
        """What it printed in its last search."""
        self._unread = b""
        self.last_move: str | None = None
        self.ponder_move = ""

    def greet(self) -> None:
        """Shake hands, and check the player's options against the engine's."""
        with self.blaming("start", "`usiok`"):
            text, start, _ = self.connection.ask(b"usi\n", b"usiok", self._slot.handshake_timeout_s)
        lines = _lines(text[:start])
        self.id = next((line[8:].strip() for line in lines if line.startswith("id name ")), "")
        offered = {option.name: option for option in map(parse_option, lines) if option}
        self.known = known_engine(self.id, offered)
        self.settings = PlayerOptions(self.player, offered, self.known)

    def assign(self, player: Player) -> None:
        """Stand for a player that differs from the last at most in name, limit and switchable options."""
        if player.varied != self.player.varied:
            self.settings = self.settings.switched(player)
        self.player = player
        self.connection.transcript.name = player.name

    def check_limit(self, limit: Limit) -> None:
        if limit.nodes_as_time and not self.settings.find("nodestime"):
            raise SetupError(
                "options",
                f"the upper case in {limit.token!r} means nodes as time, and it has no option 'nodestime'. "
                f"Write {limit.token.lower()!r} for real time, or give a node limit such as n100000.",
            )
        if part := next((part for part in self.known.lacks if getattr(limit, part)), None):
            raise SetupError(
                "options", f"it does not take {part.removesuffix('_ms')}, as in {limit.token!r}. Give it byoyomi."
            )
        if limit.timed and (limit.main_ms or limit.increment_ms):
            usual_ms = limit.byoyomi_ms + limit.increment_ms + limit.main_ms / _MOVES_OF_MAIN_TIME
            if (least_ms := self.settings.least_thinking_ms) > usual_ms:
                raise SetupError(
                    "options",
                    f"it cannot think for less than {least_ms:,} ms while it has main time, so it would spend all of "
                    f"{limit.token!r} on its first moves. Give it byoyomi alone, or more time.",
                )

    @property
    def options(self) -> dict[str, str]:
        """Every option that was set, by us or by the engine's own option files."""
        return self._requested | self.pinned

    def reset(self, options: Mapping[str, str], limit_s: float) -> None:
        """Get ready for a game with these options. `isready` loads the evaluation, and later clears the hash."""
        self.begin_reset(options, limit_s)
        self.finish_reset(limit_s)

    def begin_reset(self, options: Mapping[str, str], limit_s: float) -> None:
        """Send what `reset` sends, unless that was done at the end of the last game, and do not wait."""
        changed = {name: value for name, value in options.items() if self._requested.get(name) != value}
        if self._clean and not changed:
            return
        varies = not changed.keys().isdisjoint(self.settings.varied)
        if varies:  # all are sent, in order, since an engine may apply them only when the last one arrives
            varied = {name: options[name] for name in self.settings.varied if name in options}
            changed = {name: value for name, value in changed.items() if name not in varied} | varied
        commands = "".join(f"setoption name {name} value {value}\n" for name, value in changed.items())
        if self._clean and self.known.options_at_go and changed.keys() <= _READ_AT_GO:
            self.connection.send(commands.encode())
        else:
            if self.resetting:
                self.finish_reset(limit_s)
            self.connection.transcript.clear()
            self._checks_reset = varies or not self._loaded
            self._send_isready(commands)
        self._requested |= changed

    def finish_reset(self, limit_s: float) -> None:
        """Wait for `readyok`. Whatever is left of the last game comes before it. Raises SetupError."""
        connection = self.connection
        with self.blaming("load", "`readyok`"):
            if not self.resetting:
                if (status := self.process.exit_status()) is not None:
                    raise ExitError(status)
                return
            # An engine may report a missing file and then neither exit nor answer.
            on_silence = None if self._loaded else lambda text: check_loading(_lines(text), self._requested)
            text, start, _ = connection.ask(b"", b"readyok", limit_s, on_silence=on_silence)
        self.resetting = False
        self._waited_s += connection.waited_s
        self.quickest_reset_s = min(self.quickest_reset_s, perf_counter() - self._reset_at)
        connection.out_of_step |= b"\nbestmove" in text
        if self._checks_reset:
            self._check_reset(_lines(text[:start]))

    def take_waited_s(self) -> float:
        """Return the time spent waiting for `readyok` since this was last called."""
        waited_s, self._waited_s = self._waited_s, 0.0
        return waited_s

    def new_game(self, *, wait: bool) -> None:
        """Send `usinewgame`. It has no answer, so with `wait` an `isready` follows, to show when its work is done."""
        self._clean = False
        self.resetting = wait and not self.known.idle_new_game
        self.connection.send(b"usinewgame\nisready\n" if self.resetting else b"usinewgame\n")

    def await_new_game(self, limit_s: float) -> None:
        """Wait until `usinewgame` is done, so that no clock pays for it."""
        if self.resetting:
            self.resetting = False
            with suppress(SilenceError, ExitError):  # its first search will fail likewise, and lose the game
                self.connection.ask(b"", b"readyok", limit_s)

    def end_game(self, outcome: str, *, reset: bool = True) -> None:
        """Tell it the outcome, and with `reset` start the next reset without waiting for it."""
        if reset:
            self._send_isready(f"gameover {outcome}\n")
        else:
            self.connection.send(f"gameover {outcome}\n".encode())

    def end_game_and_listen(self, outcome: str) -> bool:
        """End the game and any search, and return whether the engine has given more answers than it was asked for."""
        self._send_isready(f"stop\ngameover {outcome}\n")
        self.resetting = False
        text, _, _ = self.connection.ask(b"", b"readyok", _STOP_TIMEOUT_S)
        self.connection.out_of_step |= b"\nbestmove" in text
        self._times_listened += 1
        self.connection.discard_pending(_LISTENING_MS * (self._times_listened <= _PATIENT_LISTENINGS))
        return self.connection.out_of_step

    def search(self, command: bytes, limit_s: float, *, pondering: bool = False) -> BestMove:
        """Send a command that `bestmove` answers; or with none, wait for another. Raises SilenceError or ExitError."""
        connection = self.connection
        if command and not pondering:
            connection.discard_pending()
        self._clean = False
        text, start, end = connection.ask(command, b"bestmove", limit_s, b"" if command else self._unread)
        self.output = text
        self._unread = text[end + 1 :]
        if self._unread:
            connection.out_of_step |= b"bestmove" in self._unread
        words = text[start:end].decode("latin-1").split()
        self.ponder_move = words[3] if len(words) > 3 else ""
        score, depth, nodes = last_report(text, start)
        self.last_move = move = words[1] if len(words) > 1 else ""
        return move, connection.waited_s * 1000, score, depth, nodes

    def last_lines(self) -> str:
        return self.connection.transcript.last_lines(self.process.stderr)

    @contextmanager
    def blaming(self, stage: SetupStage, waiting_for: str) -> Iterator[None]:
        """Turn a silence or an exit outside any game into a SetupError."""
        try:
            yield
        except (SilenceError, ExitError) as error:
            said = [line for line in self.last_lines().splitlines() if not line.startswith(">")][-3:]
            ending = f" It last said: {' | '.join(line.removeprefix('< ')[:300] for line in said)}" if said else ""
            raise SetupError(stage, f"no {waiting_for}: {error}.{ending}") from error

    def _send_isready(self, before: str) -> None:
        self.resetting = self._clean = True
        self._reset_at = perf_counter()
        self.connection.send(f"{before}isready\n".encode(errors="surrogateescape"))

    def _check_reset(self, lines: list[str]) -> None:
        """Raise SetupError if the load failed, or if the engine's own files decide an option that was sent."""
        if not self._loaded:
            self.load_lines = lines
        self._loaded, self._checks_reset = True, False
        self.pinned |= check_loading(lines, self._requested)
        if name := next((name for name in self.settings.varied if name in self.pinned), None):
            raise SetupError(
                "options", f"option {name!r} cannot vary, since engine_options.txt or eval_options.txt pins it."
            )


def _lines(text: bytes) -> list[str]:
    return [readable(line) for line in text.splitlines() if line]
