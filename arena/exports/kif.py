"""Writes a game as KIF, with scores in the comments that ShogiHome reads."""

import re
from datetime import datetime
from functools import lru_cache

from cshogi import move_to
from cshogi.KIF import move_to_kif

from arena.records import NO_SCORE, Game, Search
from arena.shogi.handicaps import NAMED_STARTS
from arena.shogi.transcript import Transcript, ending_comment, ending_words, mate_plies, one_line

# ShogiHome takes the three-, five- and seven-piece handicaps for an even game, so they get a diagram.
_START_NAMES = {sfen: name for name, sfen in NAMED_STARTS.items() if not re.search("[三五七]", name)}


def _padded(text: str) -> str:
    return text + " " * (14 - len(text.encode("cp932")))


@lru_cache(maxsize=1 << 16)
def _move_text(move: int, same_square: bool) -> str:
    text = move_to_kif(move, move if same_square else None)
    return _padded(text.replace("杏", "成香").replace("圭", "成桂").replace("全", "成銀"))


@lru_cache(maxsize=1 << 14)
def _clock(seconds: float, total_s: float) -> str:
    (minutes, second), total = divmod(int(seconds), 60), int(total_s)
    return f"({minutes:2}:{second:02}/{total // 3600:02}:{total // 60 % 60:02}:{total % 60:02})"


def _timed_line(number: int, padded: str, ms: float, total_ms: float) -> str:
    return f"{number:4} {padded} {_clock(ms // 1000, total_ms // 1000)}"


def _search_comments(search: Search, mover: int) -> str:
    ms, score, depth, nodes = search
    lines = ""
    if score != NO_SCORE:
        score = -score if mover else score
        if (plies := mate_plies(score)) is None:
            lines = f"**評価値={score}\n"
        else:
            lines = f"**詰み={'先手' if score > 0 else '後手'}勝ち{f':{plies}手' if plies else ''}\n"
    if depth:
        lines += f"**深さ={depth}\n"
    if nodes:
        lines += f"**ノード数={nodes}\n"
    return f"{lines}*{round(ms)} ms"


def write_kif(game: Game, *, event: str, ended: datetime) -> str:
    """Return the record without the first line, which names the encoding."""
    transcript = Transcript(game)
    board = transcript.board
    start = _START_NAMES.get(board.sfen().rpartition(" ")[0] + " 1")
    sides = ("先手", "後手") if start in (None, "平手") else ("下手", "上手")
    lines = [
        f"終了日時：{ended:%Y/%m/%d %H:%M:%S}",
        f"棋戦：{one_line(event)}",
        f"手合割：{start}" if start else board.to_bod().rstrip("\n"),
        f"{sides[0]}：{one_line(game.black)}",
        f"{sides[1]}：{one_line(game.white)}",
        "手数----指手---------消費時間--",
    ]
    total_ms = [0.0, 0.0]
    last_target = None
    for number, (move, search) in enumerate(transcript.moves(), 1):
        mover, target = board.turn, move_to(move)
        ms = search.ms if search else 0
        total_ms[mover] += ms
        text = _move_text(move, target == last_target)
        lines.append(_timed_line(number, text, ms, total_ms[mover]))
        if search:
            lines.append(_search_comments(search, mover))
        elif number == transcript.opening_plies:
            lines.append("*End of the opening")
        last_target = target
    word, ms = ending_words(game, board.turn).kif, transcript.last_ms()
    lines += [
        _timed_line(transcript.plies + 1, _padded(word), ms, total_ms[board.turn] + ms),
        f"*{ending_comment(game)}",
        # Some readers take the winner from this line alone, and only in its plainest form.
        f"まで{transcript.plies}手で{word if game.winner is None else f'{sides[game.winner]}の勝ち'}",
    ]
    return "\n".join(lines) + "\n"
