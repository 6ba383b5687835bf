"""Decides how many of a host's slots may play: fewer when its engines are starved, and more when it is free again."""

import math

_FIRST_WAIT_S = 2.0
_LONGEST_WAIT_S = 300.0
# Work of a low priority leaves no core idle and yet starves nobody, so a slot is also tried without a sign.
_BLIND_TRY_S = 600.0
_SPARE_FOR_A_SLOT = 0.7
_MOST_FAILURES = 8
_PATIENCE_S = 30.0
_PATIENCE_ONCE_SERVED_S = 300.0
_REST_S = 1.0
_HOPELESS_REST_S = 60.0


class Throttle:
    """One host's limit on the slots that play at once."""

    def __init__(self) -> None:
        self.limit: int | None = None
        """None while all of its slots may play."""
        self.changed_at = -math.inf
        """A pair that began before this time says nothing about the present limit."""
        self.resting_until = -math.inf
        self.hopeless = False
        """Whether even one slot has been starved for so long that waiting is in vain."""
        self._wait_s = _FIRST_WAIT_S
        self._raised = False
        self._patience_s = _PATIENCE_S
        self._failures = 0
        self._failing_since = 0.0

    def starved(self, now: float, slots: int, denied_share: float) -> None:
        """Take a void pair, from a host that has this many slots."""
        playing = min(slots, self.limit or slots)
        if self._raised:
            self._wait_s = min(2 * self._wait_s, _LONGEST_WAIT_S)
        self._raised = False
        self.changed_at = now
        if playing > 1:
            self.limit = max(1, min(playing - 1, round(playing * (1 - denied_share))))
            return
        if not self._failures:
            self._failing_since = now
        self._failures += 1
        self.hopeless = self._failures >= _MOST_FAILURES and now - self._failing_since >= self._patience_s
        self.resting_until = now + (_HOPELESS_REST_S if self.hopeless else _REST_S)

    def served(self, now: float, slots: int, spare_slots: float, *, timed: bool) -> None:
        """Take a pair that was played. Only a timed one shows that the host keeps time."""
        if timed:
            self._failures, self.hopeless, self._patience_s = 0, False, _PATIENCE_ONCE_SERVED_S
        calm_s = now - self.changed_at
        if self.limit is None:
            if calm_s >= _LONGEST_WAIT_S:
                self._wait_s, self._raised = _FIRST_WAIT_S, False
            return
        more = max(int(spare_slots + 1 - _SPARE_FOR_A_SLOT), calm_s >= _BLIND_TRY_S)
        if more and calm_s >= self._wait_s:
            self.limit = self.limit + more if self.limit + more < slots else None
            self.changed_at, self._raised = now, True
