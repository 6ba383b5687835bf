"""A game on one line: as JSON, or as a USI position."""

import json
from typing import Any

from arena.records import NO_SCORE, Search
from arena.shogi.playback import mate_plies
from arena.store.games import StoredGame


def json_line(stored: StoredGame) -> str:
    return _json(_described(stored))


def usi_line(stored: StoredGame, annotate: bool) -> str:
    game = stored.game
    line = f"position {game.position}"
    # tsshogi skips a comment only where a move could stand.
    if " moves" not in line and (game.moves or annotate):
        line += " moves"
    line = f"{line} {game.moves}".rstrip()
    if annotate:
        notes = {key: value for key, value in _described(stored).items() if key not in ("position", "moves")}
        line += f" # {_json(notes | {'plies': game.plies})}"
    return line


def _json(value: dict[str, Any]) -> str:
    # ASCII, so that no reader's idea of a line end or of the encoding can split or garble a name.
    return json.dumps(value, allow_nan=False)


def _described(stored: StoredGame) -> dict[str, Any]:
    game = stored.game
    described = {
        "id": stored.id,
        "black": game.black,
        "white": game.white,
        "position": game.position,
        "moves": game.moves.split(),
        "winner": None if game.winner is None else game.winner.name.lower(),
        "reason": game.reason,
        "time": stored.pairing.time,
        "host": stored.host,
        "ended": round(stored.ended, 3),
        "searches": [_described_search(search) for search in game.searches()],
        "detail": game.detail,
    }
    if stored.pairing.kind:
        described["kind"] = stored.pairing.kind
    if stored.options:
        described["black_options"], described["white_options"] = stored.options
    return described


def _described_search(search: Search) -> dict[str, Any]:
    ms, score, depth, nodes = search
    described = {
        "ms": round(1000 * ms) / 1000,
        "score": None if score == NO_SCORE else score,
        "depth": depth,
        "nodes": nodes,
    }
    if score != NO_SCORE and (plies := mate_plies(score)) is not None:
        described["mate"] = plies if score > 0 else -plies
    return described
