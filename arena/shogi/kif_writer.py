"""Writes a game as KIF, with scores in the comments that ShogiHome reads."""

import re
from collections.abc import Iterator
from datetime import datetime

from cshogi.KIF import move_to_kif

from arena.records import NO_SCORE, Game, Search
from arena.shogi.handicaps import NAMED_STARTS
from arena.shogi.transcript import Transcript, ending_comment, ending_words, mate_plies, one_line

# ShogiHome takes the three-, five- and seven-piece handicaps for an even game, so they get a diagram.
_START_NAMES = {sfen: name for name, sfen in NAMED_STARTS.items() if not re.search("[三五七]", name)}


def _timed_line(number: int, text: str, ms: float, total_ms: float) -> str:
    seconds, total = int(ms // 1000), int(total_ms // 1000)
    clock = f"{seconds // 60:2}:{seconds % 60:02}/{total // 3600:02}:{total // 60 % 60:02}:{total % 60:02}"
    columns = len(text.encode("cp932"))
    return f"{number:4} {text}{' ' * (14 - columns)} ({clock})"


def _search_comments(search: Search, mover: int) -> Iterator[str]:
    if search.score != NO_SCORE:
        score = -search.score if mover else search.score
        if (plies := mate_plies(score)) is None:
            yield f"**評価値={score}"
        else:
            yield f"**詰み={'先手' if score > 0 else '後手'}勝ち{f':{plies}手' if plies else ''}"
    if search.depth:
        yield f"**深さ={search.depth}"
    if search.nodes:
        yield f"**ノード数={search.nodes}"
    yield f"*{search.ms:.0f} ms"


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
    previous = None
    for number, (move, search) in enumerate(transcript.moves(), 1):
        mover = board.turn
        ms = search.ms if search else 0
        total_ms[mover] += ms
        text = move_to_kif(move, previous).replace("杏", "成香").replace("圭", "成桂").replace("全", "成銀")
        lines.append(_timed_line(number, text, ms, total_ms[mover]))
        if search:
            lines += _search_comments(search, mover)
        elif number == transcript.opening_plies:
            lines.append("*End of the opening")
        previous = move
    word, ms = ending_words(game, board.turn).kif, transcript.last_ms()
    lines += [
        _timed_line(transcript.plies + 1, word, ms, total_ms[board.turn] + ms),
        f"*{ending_comment(game)}",
        # Some readers take the winner from this line alone, and only in its plainest form.
        f"まで{transcript.plies}手で{word if game.winner is None else f'{sides[game.winner]}の勝ち'}",
    ]
    return "\n".join(lines) + "\n"
