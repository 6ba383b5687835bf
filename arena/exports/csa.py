"""Writes a game in the CSA record format, version 3.0."""

import cshogi

from arena.exports.endings import ending_comment, ending_words
from arena.exports.heading import GameHeading
from arena.records import NO_SCORE, Game, Reason
from arena.shogi.playback import Playback, mate_plies

_MATE_SCORE = 100_000


def csa_record(game: Game, heading: GameHeading) -> bytes:
    """Return the record in UTF-8. Scores are from Black's side."""
    playback = Playback(game)
    board = playback.board
    lines = [
        "'CSA encoding=UTF-8",
        "V3.0",
        f"N+{heading.black}",
        f"N-{heading.white}",
        f"$EVENT:{heading.event}",
        f"$END_TIME:{heading.ended:%Y/%m/%d %H:%M:%S}",
        board.csa_pos().rstrip("\n"),
    ]
    comment = ending_comment(game)
    for number, (move, search) in enumerate(playback.moves(), 1):
        mover = board.turn
        text = "+-"[mover] + cshogi.move_to_csa(move)
        # Only the side to move can resign, and any other ending would make dlshogi's converters drop the game.
        if (
            search
            and number == len(playback.tokens)
            and game.reason is Reason.ADJUDICATION
            and game.winner == 1 - mover
        ):
            comment += f", after {text}"
            last_ms = search.ms
            break
        lines += [text, f"T{search.ms / 1000:.3f}" if search else "T0"]
        if search and search.score != NO_SCORE:
            nodes = f" #{search.nodes}" if search.nodes else ""
            lines.append(f"'** {_score(-search.score if mover else search.score)}{nodes}")
        elif number == playback.opening_plies:
            lines.append("'*End of the opening")
    else:
        last_ms = playback.last_ms()
    lines += [ending_words(game, board.turn).csa, f"T{last_ms / 1000:.3f}", f"'*{comment}", ""]
    return "\n".join(lines).encode()


def _score(score: int) -> int:
    size = min(abs(score), _MATE_SCORE - 1) if mate_plies(score) is None else _MATE_SCORE
    return size if score > 0 else -size
