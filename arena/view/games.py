"""A run's games as the live page shows them: the list, and one game move by move. All text is translated here."""

from typing import Any

import cshogi
from cshogi.KIF import move_to_kif

from arena.language import _, ngettext, pgettext
from arena.records import FAULTS, NO_SCORE, Search, Side
from arena.report.wording import ending
from arena.shogi.playback import Playback, mate_plies
from arena.store.browse import Page
from arena.store.database import RESULT_OF
from arena.store.games import StoredGame, StoredPairing


def pairing_name(pairing: StoredPairing) -> str:
    notes = [pairing.time, _mark(pairing), _("confirmation") if pairing.confirmation else ""]
    return ", ".join([f"{pairing.player} vs {pairing.opponent}", *filter(None, notes)])


def game_list(page: Page) -> dict[str, Any]:
    count = ngettext("{count:,} game", "{count:,} games", page.total).format(count=page.total)
    if page.newer:
        count += " · " + _("{count:,} newer than these").format(count=page.newer)
    games = [
        {
            "id": game.id,
            "black": game.black,
            "white": game.white,
            "winner": {Side.BLACK: _("Black"), Side.WHITE: _("White"), None: _("draw")}[game.winner],
            "ending": ending(game.reason),
            "fault": game.reason in FAULTS,
            "time": game.pairing.time,
            "mark": _mark(game.pairing),
            "plies": game.plies,
        }
        for game in page.games
    ]
    return page._asdict() | {"games": games, "older": page.older, "count": count}


def game_moves(stored: StoredGame) -> dict[str, Any]:
    """Return the game with an entry in `plies` for its start and for each move. Scores are from Black's side."""
    game, playback = stored.game, Playback(stored.game)
    board = playback.board
    plies: list[dict[str, Any]] = [{"move": "", "search": pgettext("position", "Start")}]
    for number, (move, search) in enumerate(playback.moves(), 1):
        plies[-1]["sfen"] = board.sfen()
        mover = Side(board.turn)
        score = None if search is None or search.score == NO_SCORE else RESULT_OF[mover] * search.score
        plies.append(
            {
                "move": "☗☖"[mover] + move_to_kif(move),
                "mover": mover.name.lower(),
                "square": cshogi.move_to_usi(move)[2:4],
                "score": score,
                "search": _search(search, score) if search else _("Opening") * (number <= playback.opening_plies),
            }
        )
    plies[-1]["sfen"] = board.sfen()
    titles = {
        Side.BLACK: _("Game {number} at {time}: Black wins ({ending})"),
        Side.WHITE: _("Game {number} at {time}: White wins ({ending})"),
        None: _("Game {number} at {time}: draw ({ending})"),
    }
    cause, _newline, protocol = game.detail.partition("\n")
    return {
        "id": stored.id,
        "title": titles[game.winner].format(number=stored.id, time=stored.pairing.time, ending=ending(game.reason)),
        "about": _about(stored),
        "black": game.black,
        "white": game.white,
        "cause": cause,
        "protocol": protocol,
        "opening_plies": playback.opening_plies,
        "plies": plies,
    }


def _mark(pairing: StoredPairing) -> str:
    return {"short": _("short"), "tuning": _("tuning"), "": ""}[pairing.kind]


def _about(stored: StoredGame) -> str:
    sentences = [_("Played on {host}.").format(host=stored.host)]
    if stored.pairing.kind == "short":
        text = _("A short game: it steers the search, and is no part of the results at {time}.")
        sentences.append(text.format(time=stored.pairing.asked_time))
    elif stored.pairing.kind == "tuning":
        sentences.append(_("A tuning game: it tries values, and is no part of the results."))
    for side, options in zip((_("Black"), _("White")), stored.options or (), strict=False):
        if options:
            sentences.append(f"{side}: {', '.join(f'{name}={value}' for name, value in options.items())}.")
    return " ".join(sentences)


def _search(search: Search, score: int | None) -> str:
    parts = [f"{search.ms:,.0f} ms"]
    if score is not None and (mate := mate_plies(score)) is not None:
        known = _("Black mates in {plies}") if score > 0 else _("White mates in {plies}")
        parts.append(known.format(plies=mate) if mate else _("Black mates") if score > 0 else _("White mates"))
    elif score is not None:
        parts.append(_("score {score:+}").format(score=score))
    if search.depth:
        parts.append(_("depth {depth}").format(depth=search.depth))
    if search.nodes:
        parts.append(_("{nodes:,} nodes").format(nodes=search.nodes))
    return " · ".join(parts)
