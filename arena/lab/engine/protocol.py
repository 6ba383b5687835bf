"""The engine's side of USI. Commands are read on the main thread while a search runs on another."""

import itertools
import sys
import threading
import time
from collections.abc import Iterable
from pathlib import Path

import cshogi

from arena.lab.engine import weights
from arena.lab.engine.evaluation import Evaluation
from arena.lab.engine.search import Limits, Line, Search

_LAWS = {"NoEnteringKing": None, "CSARule24": cshogi.LAW_24, "CSARule27": cshogi.LAW_27, "TryRule": None}
_TRY_SQUARES = (cshogi.SQUARE_NAMES.index("5a"), cshogi.SQUARE_NAMES.index("5i"))
_RESERVE_MS = 1.0
_MOVES_TO_GO = 40


def _say(text: str) -> None:
    sys.stdout.buffer.write(text.encode("utf-8") + b"\n")
    sys.stdout.buffer.flush()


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
    def __init__(self) -> None:
        self._board: cshogi.Board | None = cshogi.Board()
        self._folder = weights.BASELINE
        self._evaluation: Evaluation | None = None
        self._rule = "CSARule27"
        self._limits = Limits()
        self._stopped = threading.Event()
        self._thinker: threading.Thread | None = None

    def serve(self, commands: Iterable[str]) -> None:
        for text in commands:
            command, *words = text.split() or [""]
            if command == "quit":
                break
            if command in {"stop", "ponderhit", "gameover", "usinewgame", "position", "go"}:
                self.stop()
            if command == "position":
                self._set_position(words)
            elif command == "go":
                self._go(words)
            elif command == "setoption":
                self._set_option(text)
            elif command == "isready":
                self._load()
                _say("readyok")
            elif command == "usi":
                _say("id name arena-engine\nid author the arena project")
                _say(f"option name EvalDir type string default {weights.BASELINE}")
                _say(f"option name EnteringKingRule type combo default CSARule27 var {' var '.join(_LAWS)}\nusiok")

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

    def _go(self, words: list[str]) -> None:
        started = time.perf_counter()
        if "mate" in words:
            _say("checkmate notimplemented")
        elif self._board is None:
            _say("bestmove resign")
        else:
            waits = "infinite" in words or "ponder" in words
            self._limits = Limits() if waits else parse_limits(words, self._board.turn, started)
            self._stopped.clear()
            self._thinker = threading.Thread(target=self._answer, args=(self._board, self._load(), started, waits))
            self._thinker.start()

    def _answer(self, board: cshogi.Board, evaluation: Evaluation, started: float, waits: bool) -> None:
        answer = self._think(board, evaluation, started)
        if waits:
            self._stopped.wait()
        _say(answer)

    def _think(self, board: cshogi.Board, evaluation: Evaluation, started: float) -> str:
        law = _LAWS[self._rule]
        if law is not None and board.is_nyugyoku(law):
            return "bestmove win"
        if board.is_game_over():
            return "bestmove resign"
        if self._rule == "TryRule":
            for move in board.legal_moves:
                if cshogi.move_from_piece_type(move) == cshogi.KING and move & 127 == _TRY_SQUARES[board.turn]:
                    return f"bestmove {cshogi.move_to_usi(move)}"
        for line in Search(board, evaluation, self._limits, law).deepen():
            _say(_info(line, time.perf_counter() - started))
        return f"bestmove {cshogi.move_to_usi(line.moves[0])}"

    def stop(self) -> None:
        if self._thinker is not None:
            self._limits.deadline = 0
            self._stopped.set()
            self._thinker.join()
            self._thinker = None
