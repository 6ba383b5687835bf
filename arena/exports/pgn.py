"""Writes a game's result as PGN, for rating programs such as Ordo."""

from arena.exports.heading import GameHeading
from arena.records import Side
from arena.store.games import StoredGame

_RESULTS = {Side.BLACK: "1-0", Side.WHITE: "0-1", None: "1/2-1/2"}


def pgn_record(stored: StoredGame, *, several_times: bool) -> bytes:
    """Return the tags, without moves. PGN's White moves first, so it is shogi's Black, as in cshogi.

    A rating program knows players by name alone. So a name tells its time control in a short game, or if the file
    has `several_times`, and is marked in a tuning game.
    """
    game, pairing, heading = stored.game, stored.pairing, GameHeading.of(stored)
    time = f" @{pairing.time}" if pairing.kind == "short" else f" @{pairing.asked_time}" if several_times else ""
    mark = " (tuning)" * (pairing.kind == "tuning") + time
    tags = {
        "Event": heading.event,
        "Site": "?",
        "Date": f"{heading.ended:%Y.%m.%d}",
        "Round": "-",
        "White": heading.black + mark,
        "Black": heading.white + mark,
        "Result": _RESULTS[game.winner],
    }
    lines = "".join(f'[{name} "{_escaped(value)}"]\n' for name, value in tags.items())
    return f"{lines}\n{{{game.reason}}} {tags['Result']}\n\n".encode()


def _escaped(text: str) -> str:
    # Ordo knows no escapes, and ends a name at the first quotation mark before a bracket.
    return text.replace("\\", "\\\\").replace('"', "''")
