"""The engine's side of USI."""

import itertools
import sys
import time
from pathlib import Path

import cshogi

from arena.lab.engine import weights
from arena.lab.engine.evaluation import Evaluation
from arena.lab.engine.inbox import Inbox
from arena.lab.engine.search import Limits, Line, Search

_LAWS = {"NoEnteringKing": None, "CSARule24": cshogi.LAW_24, "CSARule27": cshogi.LAW_27, "TryRule": None}
_TRY_SQUARES = (cshogi.SQUARE_NAMES.index("5a"), cshogi.SQUARE_NAMES.index("5i"))
_RESERVE_MS = 1.0
_MOVES_TO_GO = 40
_DEAF_SECONDS = 0.02
"""A search starts to listen for `stop` after this long, so that short ones need no second thread."""
_END_A_SEARCH = {"stop", "quit", "ponderhit", "gameover", "usinewgame", "position", "go"}


def _say(text: str) -> None:
    sys.stdout.buffer.write(text.encode("utf-8") + b"\n")
    sys.stdout.buffer.flush()


def _command(text: str) -> str:
    return "".join(text.split(maxsplit=1)[:1])


def parse_limits(words: list[str], turn: int, now: float) -> Limits:
    """Turn the arguments of `go` into limits. With no limit among them, the search runs until `stop`."""
    given = {name: int(value) for name, value in itertools.pairwise(words) if value.removeprefix("-").isdecimal()}
    limits = Limits()
    limits.depth = max(1, given.get("depth", limits.depth))
    limits.nodes = given.get("nodes", limits.nodes)
    side = "w" if turn else "b"
    if given.keys() & {"btime", "wtime", "binc", "winc", "byoyomi", "movetime"}:
        main, increment = given.get(f"{side}time", 0), given.get(f"{side}inc", 0)
        # Some hosts add the increment only after the move, so it is spent no faster than the main time covers it.
        share = min(main / _MOVES_TO_GO + increment, main / 2) if main > 0 else increment / 2
        think_ms = share + given.get("byoyomi", given.get("movetime", 0))
        if think_ms > 0 or not given.keys() & {"depth", "nodes"}:
            limits.deadline = now + (think_ms - _RESERVE_MS) / 1000
    return limits


def _info(line: Line, seconds: float) -> str:
    score = f"cp {line.centipawns}" if line.mate_plies is None else f"mate {line.mate_plies}"
    return (
        f"info depth {line.depth} score {score} nodes {line.nodes} time {round(seconds * 1000)}"
        f" pv {' '.join(map(cshogi.move_to_usi, line.moves))}"
    )


class Session:
    def __init__(self, inbox: Inbox) -> None:
        self._inbox = inbox
        self._board: cshogi.Board | None = cshogi.Board()
        self._folder = weights.BASELINE
        self._evaluation: Evaluation | None = None
        self._rule = "CSARule27"

    def serve(self) -> None:
        while _command(text := self._inbox.take()) != "quit":
            self._obey(text)

    def _obey(self, text: str) -> None:
        match _command(text):
            case "position":
                self._set_position(text.split()[1:])
            case "go":
                _say(self._go(text.split()[1:]))
            case "setoption":
                self._set_option(text)
            case "isready":
                self._load()
                _say("readyok")
            case "usi":
                _say("id name arena-engine\nid author the arena project")
                _say(f"option name EvalDir type string default {weights.BASELINE}")
                _say(f"option name EnteringKingRule type combo default CSARule27 var {' var '.join(_LAWS)}\nusiok")

    def _told_to_stop(self, wait_seconds: float | None = 0) -> bool:
        """Obey what has come during a search, up to a command that ends it."""
        while (text := self._inbox.peek(wait_seconds)) is not None:
            if _command(text) in _END_A_SEARCH:
                return True
            self._obey(self._inbox.take())
        return False

    def _set_option(self, text: str) -> None:
        head, _, value = text.strip().partition(" value ")
        name, value = head.split()[-1], value.strip()
        if name.lower() == "evaldir":
            self._folder, self._evaluation = Path(value), None
        elif name.lower() == "enteringkingrule" and value in _LAWS:
            self._rule = value
        elif name.lower() == "enteringkingrule":
            _say(f"info string Error! : EnteringKingRule must be one of {', '.join(_LAWS)}")
        elif name not in {"USI_Hash", "USI_Ponder"}:  # Hosts send these two to every engine.
            _say(f"info string No such option: {name}")

    def _load(self) -> Evaluation:
        if self._evaluation is None:
            try:
                self._evaluation = Evaluation(weights.load(self._folder))
            except ValueError as error:
                _say(f"info string Error! : {error}")
                raise SystemExit(1) from error
            _say(f"info string loading eval file : {self._folder / weights.FILE_NAME}")
        return self._evaluation

    def _set_position(self, words: list[str]) -> None:
        board = cshogi.Board()
        expected = len(words) - words.index("moves") - 1 if "moves" in words else 0
        try:
            board.set_position(" ".join(words))
            pieces = board.pieces
            valid = len(board.history) == expected and cshogi.BKING in pieces and cshogi.WKING in pieces
        except (RuntimeError, UnicodeEncodeError):
            valid = False
        self._board = board if valid else None
        if not valid:
            _say("info string Error! : the position needs a valid SFEN with both kings, and legal moves")

    def _go(self, words: list[str]) -> str:
        started = time.perf_counter()
        if "mate" in words:
            return "checkmate notimplemented"
        if self._board is None:
            return "bestmove resign"
        waits = "infinite" in words or "ponder" in words
        limits = Limits() if waits else parse_limits(words, self._board.turn, started)
        limits.interrupted = lambda now: now > started + _DEAF_SECONDS and self._told_to_stop()
        answer = self._think(self._board, limits, started)
        if waits:
            self._told_to_stop(None)
        return answer

    def _think(self, board: cshogi.Board, limits: Limits, started: float) -> str:
        law = _LAWS[self._rule]
        if law is not None and board.is_nyugyoku(law):
            return "bestmove win"
        if board.is_game_over():
            return "bestmove resign"
        if self._rule == "TryRule":
            for move in board.legal_moves:
                if cshogi.move_from_piece_type(move) == cshogi.KING and move & 127 == _TRY_SQUARES[board.turn]:
                    return f"bestmove {cshogi.move_to_usi(move)}"
        for line in Search(board, self._load(), limits, law).deepen():
            _say(_info(line, time.perf_counter() - started))
        return f"bestmove {cshogi.move_to_usi(line.moves[0])}"
