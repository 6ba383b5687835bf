"""Writes a game in the CSA record format, version 3.0."""

from datetime import datetime

import cshogi

from arena.records import NO_SCORE, Game
from arena.shogi.transcript import Transcript, ending_comment, ending_words, mate_plies, one_line

_MATE_SCORE = 100_000


def _score(score: int) -> int:
    size = min(abs(score), _MATE_SCORE - 1) if mate_plies(score) is None else _MATE_SCORE
    return size if score > 0 else -size


def write_csa(game: Game, *, event: str, ended: datetime) -> str:
    """Return the record, to be saved as UTF-8. Scores are from Black's side."""
    transcript = Transcript(game)
    board = transcript.board
    lines = [
        "'CSA encoding=UTF-8",
        "V3.0",
        f"N+{one_line(game.black)}",
        f"N-{one_line(game.white)}",
        f"$EVENT:{one_line(event)}",
        f"$END_TIME:{ended:%Y/%m/%d %H:%M:%S}",
        board.csa_pos().rstrip("\n"),
    ]
    for number, (move, search) in enumerate(transcript.moves(), 1):
        mover = board.turn
        lines += ["+-"[mover] + cshogi.move_to_csa(move), f"T{search.ms / 1000:.3f}" if search else "T0"]
        if search and search.score != NO_SCORE:
            nodes = f" #{search.nodes}" if search.nodes else ""
            lines.append(f"'** {_score(-search.score if mover else search.score)}{nodes}")
        elif number == transcript.opening_plies:
            lines.append("'*End of the opening")
    lines += [ending_words(game, board.turn).csa, f"T{transcript.last_ms() / 1000:.3f}", f"'*{ending_comment(game)}"]
    return "\n".join(lines) + "\n"
