"""A game as the live page steps through it."""

from typing import Any

import cshogi
from cshogi.KIF import move_to_kif

from arena.records import NO_SCORE, Search, Side
from arena.shogi.transcript import Transcript, mate_plies
from arena.store.browse import winner_name
from arena.store.database import RESULT_OF
from arena.store.games import StoredGame


def replay(stored: StoredGame) -> dict[str, Any]:
    """Return the game with an entry in `plies` for its start and for each move. Scores are from Black's side."""
    game, transcript = stored.game, Transcript(stored.game)
    board = transcript.board
    plies: list[dict[str, Any]] = [{"move": ""}]
    for move, search in transcript.moves():
        plies[-1]["sfen"] = board.sfen()
        mover = Side(board.turn)
        score = None if search is None or search.score == NO_SCORE else RESULT_OF[mover] * search.score
        plies.append(
            {
                "move": "☗☖"[mover] + move_to_kif(move),
                "mover": mover.name.lower(),
                "square": cshogi.move_to_usi(move)[2:4],
                "score": score,
                "search": search and _described(search, score),
            }
        )
    plies[-1]["sfen"] = board.sfen()
    return {
        "id": stored.id,
        "time": stored.time,
        "black": game.black,
        "white": game.white,
        "winner": winner_name(RESULT_OF[game.winner]),
        "reason": game.reason,
        "detail": game.detail,
        "opening_plies": transcript.opening_plies,
        "plies": plies,
    }


def _described(search: Search, score: int | None) -> str:
    parts = [f"{search.ms:,.0f} ms"]
    if score is not None and (mate := mate_plies(score)) is not None:
        parts.append(f"{'Black' if score > 0 else 'White'} mates" + f" in {mate}" * bool(mate))
    elif score is not None:
        parts.append(f"score {score:+}")
    parts += [f"depth {search.depth}"] * bool(search.depth) + [f"{search.nodes:,} nodes"] * bool(search.nodes)
    return " · ".join(parts)
