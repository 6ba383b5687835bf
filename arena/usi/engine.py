"""One player's engine, from its handshake to its searches."""

import errno
import os
import sys
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

from arena.config.time_control import Limit
from arena.config.values import BUNDLED_ENGINE, Player, SlotSettings
from arena.usi.connection import Connection
from arena.usi.errors import ExitError, SetupError, SilenceError, Stage
from arena.usi.fair_options import Settings
from arena.usi.info import last_report
from arena.usi.loading import check_loading
from arena.usi.options import parse_option
from arena.usi.process import start_process
from arena.usi.transcript import LoggedTranscript, Transcript, readable

Answer = tuple[str, float, int, int, int]
"""What followed `bestmove`, then the fields of a records.Search."""
_START_HINTS = {
    errno.ENOENT: " (or its interpreter is missing, as it seems to be in a script with Windows line ends)",
    errno.ENOEXEC: " (it is built for another system, or is a script without a #! line)",
}
_WITHOUT_RTIME = ("fairy-stockfish", "arena-engine")


class Engine:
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
            hint = _START_HINTS.get(error.errno or 0, "")
            raise SetupError("start", f"{program} cannot be run: {error.strerror}{hint}") from error
        log = slot.log_folder and Path(slot.log_folder, f"slot-{os.getpid()}.log")
        self.connection = Connection(self.process, LoggedTranscript(log, player.name) if log else Transcript())
        self._player = player
        self._slot = slot
        self._resetting = False
        self._requested: dict[str, str] = {}
        self._added: dict[str, str] = {}
        self.output = b""
        """What it printed in its last search."""
        self._unread = b""
        self.ponder_move = ""

    def greet(self) -> None:
        """Shake hands, and check the player's options against the engine's."""
        lines = self._await("start", b"usi\n", b"usiok", self._slot.handshake_timeout_s)
        self.id = next((line[8:].strip() for line in lines if line.startswith("id name ")), "")
        self.settings = Settings(self._player, {option.name: option for option in map(parse_option, lines) if option})
        # It reads btime and binc as White's, and would manage its time by its opponent's clock.
        self.swaps_clocks = self.id.startswith("Fairy-Stockfish 11.1 ")

    def check_limit(self, limit: Limit) -> None:
        if limit.nodes_as_time and not self.settings.find("nodestime"):
            raise SetupError(
                "options",
                f"the upper case in {limit.token!r} means nodes as time, and it has no option 'nodestime'. "
                f"Write {limit.token.lower()!r} for real time, or give a node limit such as n100000.",
            )
        if self.id.startswith("gpsshogi") and (limit.nodes or limit.depth or limit.increment_ms or limit.rtime_ms):
            raise SetupError("options", f"it aborts on a limit like {limit.token!r}. Give it byoyomi or main time.")
        if limit.rtime_ms and self.id.lower().startswith(_WITHOUT_RTIME):
            raise SetupError("options", f"it ignores YaneuraOu's rtime, as in {limit.token!r}. Give it byoyomi.")

    @property
    def options(self) -> dict[str, str]:
        """Every option that was set, by us or by the engine's own option files."""
        return self._requested | self._added

    def reset(self, options: Mapping[str, str], limit_s: float) -> None:
        """Get ready for a game with these options. `isready` loads the evaluation, and later clears the hash."""
        changed = {name: value for name, value in options.items() if self._requested.get(name) != value}
        if self._resetting:
            # Whatever is left of the last game comes before this `readyok`.
            self._resetting = False
            lines = self._await("load", b"", b"readyok", limit_s)
            self.connection.out_of_step |= any(line.startswith("bestmove") for line in lines)
            if not changed:
                return
        self._requested |= changed
        self.connection.transcript.clear()
        commands = "".join(f"setoption name {name} value {value}\n" for name, value in changed.items()) + "isready\n"
        lines = self._await("load", commands.encode(errors="surrogateescape"), b"readyok", limit_s)
        if not self.output:
            self._added |= check_loading(lines, self._requested)

    def end_game(self, outcome: str) -> None:
        """Tell it the outcome, and start the next reset without waiting for it."""
        self.connection.send(f"gameover {outcome}\nisready\n".encode())
        self._resetting = True

    def search(self, command: bytes, limit_s: float, *, pondering: bool = False) -> Answer:
        """Send a command that `bestmove` answers; or with none, wait for another. Raises SilenceError or ExitError."""
        connection = self.connection
        if command and not pondering:
            connection.discard_pending()
        text, start, end = connection.ask(command, b"bestmove", limit_s, b"" if command else self._unread)
        self.output = text
        self._unread = text[end + 1 :]
        if self._unread:
            connection.out_of_step |= b"bestmove" in self._unread
        words = text[start:end].decode("latin-1").split()
        self.ponder_move = words[3] if len(words) > 3 else ""
        score, depth, nodes = last_report(text, start)
        return words[1] if len(words) > 1 else "", connection.waited_s * 1000, score, depth, nodes

    def last_lines(self) -> str:
        return self.connection.transcript.last_lines(self.process.stderr)

    @contextmanager
    def blaming(self, stage: Stage, waiting_for: str) -> Iterator[None]:
        """Turn a silence or an exit outside any game into a SetupError."""
        try:
            yield
        except (SilenceError, ExitError) as error:
            said = [line for line in self.last_lines().splitlines() if not line.startswith(">")][-3:]
            ending = f" It last said: {' | '.join(line.removeprefix('< ')[:300] for line in said)}" if said else ""
            raise SetupError(stage, f"no {waiting_for}: {error}.{ending}") from error

    def _await(self, stage: Stage, command: bytes, word: bytes, limit_s: float) -> list[str]:
        with self.blaming(stage, f"`{word.decode()}`"):
            text, start, _ = self.connection.ask(command, word, limit_s)
        return [readable(line) for line in text[:start].splitlines() if line]
