"""Measures the CPU time that an engine asked for in a timed game and did not get."""

import os
from time import perf_counter

from arena.language import Message
from arena.usi.errors import StallError
from arena.usi.process import Process, own_usage

IGNORE_LOAD = "ARENA_IGNORE_LOAD"
"""Where this environment variable is set, starved games are scored."""
_TOLERATED_SHARE = 0.05
_TOLERATED_S = 0.025
_BURST_SHARE = 0.15
_MOST_CREDIT_S = 0.5
# An engine that needs a core for less of its time than this is only woken late, and the margin covers that.
_LEAST_DEMAND = 0.25
_SPIN_S = 0.2
_GAP_S = 0.001


class CpuMeter:
    """Follows one engine through one game.

    Linux tells how long each living thread has waited for a core. It does not tell of threads that have ended, or
    of time that a hypervisor or a quota withheld, and other systems tell nothing. So when an engine used less CPU
    time than that explains, its further waits are estimated from how this thread fares when it asks for a core.
    """

    def __init__(self, name: str, process: Process, threads: int) -> None:
        self._name = name
        self._process = process
        self._threads = threads
        self._last = self._at_answer = process.cpu_usage()
        self._off_clock_s = 0.0
        self._wanted_s = 0.0
        self.searched_s = 0.0
        """The search time up to the last reading."""
        self.denied_s = 0.0
        """The part of it that was lost to waiting for a core."""

    def pause(self) -> None:
        """Note that the engine has answered. It often waits then, for its opponent's core, only to fall asleep."""
        self._at_answer = self._process.cpu_usage()

    def resume(self) -> None:
        """Note that its clock starts again. What it has waited since `pause` cost it nothing."""
        self._off_clock_s += self._process.cpu_usage().threads_since(self._at_answer)[1]

    def read(self, searched_s: float) -> None:
        """Take a reading, given the engine's search time in the game so far."""
        elapsed_s, self.searched_s = searched_s - self.searched_s, searched_s
        before, self._last = self._last, self._process.cpu_usage()
        off_clock_s, self._off_clock_s = self._off_clock_s, 0
        if elapsed_s <= 0:
            return
        seen_s, waited_s = self._last.threads_since(before)
        waited_s = max(0, waited_s - off_clock_s)
        used_s = max(seen_s, self._last.total_s - before.total_s)
        unseen_s, unexplained_s = used_s - seen_s, elapsed_s - (used_s + waited_s) / self._threads
        works = unseen_s > _TOLERATED_S or seen_s > _TOLERATED_SHARE * elapsed_s + _TOLERATED_S
        if works and unexplained_s > _TOLERATED_SHARE * elapsed_s + _TOLERATED_S:
            all_waits, unreported_waits = _waits_per_second_of_work()
            waited_s += min(unexplained_s * self._threads, unseen_s * all_waits + seen_s * unreported_waits)
        at_once = max(1, (used_s + waited_s) / elapsed_s)
        self._wanted_s += (used_s + waited_s) / at_once
        # An engine that had its cores all the time was denied nothing, however long some thread of it waited.
        self.denied_s += min(waited_s / at_once, max(0, elapsed_s - used_s / self._threads))

    def check(self, nominal_s: float, extra_s: float = 0) -> None:
        """Raise StallError if it was starved. `nominal_s` is the time that its limit meant it to search."""
        basis_s = max(nominal_s, self.searched_s)
        starved = self.denied_s > _TOLERATED_SHARE * basis_s + _TOLERATED_S + extra_s
        if starved and self._wanted_s >= _LEAST_DEMAND * basis_s and not os.environ.get(IGNORE_LOAD):
            share = self.denied_s / self._wanted_s
            cause = Message("{player} was starved of {share:.0%} of its CPU time", player=self._name, share=share)
            raise StallError(cause, share)


class Tolerance:
    """Judges one slot's games. What earlier games left of their tolerance lets a short game bear a brief burst."""

    def __init__(self) -> None:
        self._credit_s = _MOST_CREDIT_S

    def check(self, meter: CpuMeter, nominal_s: float) -> None:
        """Raise StallError if the engine was starved in this game."""
        credit_s, self._credit_s = self._credit_s, 0
        meter.check(nominal_s, extra_s=min(credit_s, _BURST_SHARE * meter.searched_s))
        unused_s = _TOLERATED_SHARE * max(nominal_s, meter.searched_s) - meter.denied_s
        self._credit_s = min(max(0, credit_s + unused_s), _MOST_CREDIT_S)


def _waits_per_second_of_work() -> tuple[float, float]:
    """Keep a core busy for a moment. Return all the time without one, and the part that the system did not report."""
    before = own_usage()
    began = last = perf_counter()
    waited_s = 0.0
    while last - began < _SPIN_S:
        now = perf_counter()
        if now - last > _GAP_S:
            waited_s += now - last
        last = now
    _, reported_s = own_usage().threads_since(before)
    worked_s = max(_GAP_S, last - began - waited_s)
    return waited_s / worked_s, max(0, waited_s - reported_s) / worked_s
