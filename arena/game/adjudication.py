"""Ends a game early when both engines' scores agree on its result."""

import zlib
from collections.abc import Sequence

from arena.config.values import Adjudication
from arena.records import MATE_THRESHOLD, NO_SCORE, Audit, Ending, Reason, Side


class Adjudicator:
    """Follows the scores of one game."""

    def __init__(self, settings: Adjudication, game_name: str) -> None:
        """`game_name` chooses the sample that is played out, so that every host chooses the same."""
        self._settings = settings
        self._audited = zlib.crc32(game_name.encode()) / 2**32 < settings.audit
        self._scores: list[int | None] = []
        self._withheld: Ending | None = None

    def judge(self, mover: int, score: int) -> Ending | None:
        """Take the score of a move after which the game goes on, and return an ending if one is called."""
        if self._withheld:
            return None
        self._scores.append(None if score == NO_SCORE else -score if mover else score)
        if self._audited:
            self._withheld = self._call()
            return None
        return self._call()

    def audit(self, times_ms: Sequence[float]) -> Audit | None:
        """Return the call that was withheld, given the times of all the game's searches."""
        return Audit(self._withheld.winner, sum(times_ms[len(self._scores) :])) if self._withheld else None

    def _call(self) -> Ending | None:
        settings = self._settings
        wins = ((MATE_THRESHOLD if settings.mate else None, 1), (settings.resign_score, settings.resign_moves))
        for threshold, moves in wins:
            if threshold is not None and (scores := self._last(moves)):
                if min(scores) >= threshold:
                    return Ending(Side.BLACK, Reason.ADJUDICATION)
                if max(scores) <= -threshold:
                    return Ending(Side.WHITE, Reason.ADJUDICATION)
        if settings.draw_score is None or len(self._scores) < settings.draw_after:
            return None
        scores = self._last(settings.draw_moves)
        return Ending(None, Reason.ADJUDICATION) if scores and max(map(abs, scores)) <= settings.draw_score else None

    def _last(self, moves: int) -> list[int]:
        """Return the scores, for Black, of both sides' last moves; or nothing unless all of them have one."""
        scores = [score for score in self._scores[-2 * moves :] if score is not None]
        return scores if len(scores) == 2 * moves else []
