"""What a game record says before its moves."""

import re
import zlib
from datetime import datetime
from typing import NamedTuple, Self

from arena.store.games import StoredGame

_LINE_ENDS = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028\u2029]")


class GameHeading(NamedTuple):
    """Each text is one line, so that a name never starts a line of record syntax."""

    black: str
    white: str
    event: str
    ended: datetime
    digest: str
    """Tells the game from that of the same number in another run. The event ends with it."""

    @classmethod
    def of(cls, stored: StoredGame) -> Self:
        game = stored.game
        digest = f"{zlib.crc32(f'{stored.ended!r} {game.position} {game.moves}'.encode()):08x}"
        event = " ".join(
            filter(None, ["arena", stored.pairing.time, stored.pairing.kind, f"game {stored.id} {digest}"])
        )
        black, white = (_LINE_ENDS.sub(" ", name) for name in (game.black, game.white))
        return cls(black, white, event, datetime.fromtimestamp(stored.ended), digest)
