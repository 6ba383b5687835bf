"""Writes a game as KIF, with scores in the comments that ShogiHome reads.

A record is joined from pieces of Shift_JIS that are each made once, since formatting every move anew is slow.
"""

import re
from collections.abc import Callable
from functools import cache
from typing import Any

import numpy as np
from cshogi.KIF import move_to_kif
from numpy.typing import NDArray

from arena.exports.endings import ending_comment, ending_words
from arena.exports.heading import GameHeading
from arena.records import NO_SCORE, Game
from arena.shogi.handicaps import NAMED_STARTS
from arena.shogi.playback import Playback, mate_plies

# ShogiHome takes the three-, five- and seven-piece handicaps for an even game, so they get a diagram.
_START_NAMES = {sfen: name for name, sfen in NAMED_STARTS.items() if not re.search("[三五七]", name)}
_SEARCH = np.dtype([("ms", "<f4"), ("score", "<i4"), ("depth", "<u2"), ("nodes", "<u8")])
_NODES = "**ノード数=%d\n".encode("cp932")
_TARGET, _CAPTURE = 0x7F, 20
"""In cshogi's code of a move: the bits of the target square, and the first bit of the captured piece."""
_MOST_PIECES = 1 << 16


def kif_record(game: Game, heading: GameHeading, *, utf8: bool = False) -> tuple[str, bytes]:
    """Return the suffix and contents: Shift_JIS .kif, which every program reads, unless a name needs UTF-8 .kifu."""
    playback = Playback(game)
    board = playback.board
    start = _START_NAMES.get(board.sfen().rpartition(" ")[0] + " 1")
    sides = ("先手", "後手") if start in (None, "平手") else ("下手", "上手")
    position = f"手合割：{start}" if start else board.to_bod().rstrip("\n")
    head = (
        f"終了日時：{heading.ended:%Y/%m/%d %H:%M:%S}\n棋戦：{heading.event}\n{position}\n"
        f"{sides[0]}：{heading.black}\n{sides[1]}：{heading.white}\n手数----指手---------消費時間--\n"
    )
    moves = _move_lines(game, playback)
    outcome = ending_words(game, board.turn).kif if game.winner is None else f"{sides[game.winner]}の勝ち"
    # Some readers take the winner from the last line alone, and only in its plainest form.
    tail = f"*{ending_comment(game)}\nまで{len(playback.tokens)}手で{outcome}\n"
    if not utf8 and (encoded := head.encode("cp932", "replace")).decode("cp932") == head:
        return "kif", b"#KIF version=2.0 encoding=Shift_JIS\n" + encoded + moves + tail.encode("cp932")
    return "kifu", f"#KIF version=2.0 encoding=UTF-8\n{head}{moves.decode('cp932')}{tail}".encode()


def _move_lines(game: Game, playback: Playback) -> bytes:
    """Play the game out, and return a line for each move with its comments, and one for the ending."""
    first, plies, starter = playback.opening_plies, len(playback.tokens), playback.board.turn
    moves = np.fromiter(map(playback.board.push_usi, playback.tokens), np.int64, plies) & (1 << _CAPTURE) - 1
    targets = moves & _TARGET
    moves[1:][targets[1:] == targets[:-1]] *= -1
    searches = np.frombuffer(game.packed_searches, _SEARCH)[: plies + 1 - first]
    # An even number of entries, so that each side has a column.
    ms = np.zeros(plies + 2 - plies % 2)
    ms[first : first + len(searches)] = searches["ms"]
    total_ms = ms.reshape(-1, 2).cumsum(axis=0).ravel()
    searches = searches[: plies - first]
    scores = searches["score"].copy()
    scores[(starter + first + 1) % 2 :: 2] *= -1  # NO_SCORE is its own negative in 32 bits

    columns = 8
    pieces = [b""] * columns * (plies + 1)
    pieces[0::columns] = map(_number, range(1, plies + 2))
    pieces[1::columns] = [*map(_MOVES.__getitem__, moves.tolist()), _word(ending_words(game, playback.board.turn).kif)]
    pieces[2::columns] = _TIMES.of(ms[: plies + 1] / 1000)
    pieces[3::columns] = _TOTALS.of(total_ms[: plies + 1] / 1000)
    begin, end = columns * first, columns * (first + len(searches))
    pieces[begin + 4 : end : columns] = _SCORES.of(scores)
    pieces[begin + 5 : end : columns] = _DEPTHS.of(searches["depth"])
    pieces[begin + 6 : end : columns] = [_NODES % nodes if nodes else b"" for nodes in searches["nodes"].tolist()]
    pieces[begin + 7 : end : columns] = _MILLISECONDS.of(searches["ms"].round())
    if first:
        pieces[begin - 1] = b"*End of the opening\n"
    return b"".join(pieces)


class _Pieces(dict[int, bytes]):
    """The text for each value of one field, made when it is first needed."""

    def __init__(self, write: Callable[[int], str]) -> None:
        self._write = write

    def __missing__(self, value: int) -> bytes:
        if len(self) >= _MOST_PIECES:
            self.clear()
        return self.setdefault(value, self._write(value).encode("cp932"))

    def of(self, values: NDArray[Any]) -> "map[bytes]":
        """Look up each value's whole part."""
        return map(self.__getitem__, values.astype(np.int64).tolist())


@cache
def _number(number: int) -> bytes:
    return b"%4d " % number


def _word(text: str) -> bytes:
    return text.encode("cp932").ljust(14)


def _move(code: int) -> str:
    """A negative code is that of a move to the square of the one before it."""
    text = move_to_kif(abs(code), -code if code < 0 else None)
    return _word(text.replace("杏", "成香").replace("圭", "成桂").replace("全", "成銀")).decode("cp932")


def _score(score: int) -> str:
    if score == NO_SCORE:
        return ""
    if (plies := mate_plies(score)) is None:
        return f"**評価値={score}\n"
    return f"**詰み={'先手' if score > 0 else '後手'}勝ち{f':{plies}手' if plies else ''}\n"


_MOVES = _Pieces(_move)
_TIMES = _Pieces(lambda seconds: f" ({seconds // 60:2}:{seconds % 60:02}/")
_TOTALS = _Pieces(lambda seconds: f"{seconds // 3600:02}:{seconds // 60 % 60:02}:{seconds % 60:02})\n")
_SCORES = _Pieces(_score)
_DEPTHS = _Pieces(lambda depth: f"**深さ={depth}\n" if depth else "")
_MILLISECONDS = _Pieces(lambda ms: f"*{ms} ms\n")
