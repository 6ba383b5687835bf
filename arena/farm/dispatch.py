"""Keeps every slot of a farm supplied with tasks, and has each task answered once, whatever slots are lost."""

from collections import deque
from collections.abc import Callable, Collection
from dataclasses import dataclass, field
from time import monotonic, sleep
from typing import NamedTuple, Protocol

from arena.errors import ArenaError
from arena.farm.messages import Answered, Farm, Host, Joined, Lost, Notice, Play, Played, Reply, Task

_MOST_LOSSES = 20
# Short pairs are queued ahead, so that a slot never waits for the loop. Behind long ones that would gain nothing.
_QUEUED_S = 0.2
_SHORT_PAIR_S = 5
_DEEPEST = 64
# Pairs of a few milliseconds are gathered for a moment, since waking and committing for each would slow them.
_GATHERING_DEPTH = 8
_GATHERING_S = 0.02


class Notices(Protocol):
    """Where the dispatcher reports what the user should know."""

    def warn(self, text: str, host: str = "") -> None: ...

    def replay(self, cause: str, host: str = "") -> None: ...


@dataclass(slots=True, eq=False)
class Job:
    task: Task
    owner: object = None
    settled: bool = False
    """Answered or cancelled. Any further reply is ignored."""
    losses: int = 0


class Outcome(NamedTuple):
    job: Job
    reply: Reply
    host: int


@dataclass(slots=True)
class _Slot:
    host: int
    host_name: str
    jobs: deque[Job] = field(default_factory=deque)
    loaded: Collection[str] = ()
    busy_since: float = 0
    recent: dict[str, None] = field(default_factory=dict)
    """The players that it has held or been given, the latest last."""

    def take(self, job: Job) -> None:
        if not self.jobs:
            self.busy_since = monotonic()
            self.recent = dict.fromkeys(self.loaded)
        self.jobs.append(job)
        for name in job.task.pair[:2] if isinstance(job.task, Play) else ():
            self.recent[name] = self.recent.pop(name, None)

    def loaded_next(self) -> Collection[str]:
        """Return the engines that it will hold once its queue is done. It keeps the most recently used."""
        return list(self.recent)[-max(2, len(self.loaded)) :] if self.jobs else self.loaded


class Dispatcher:
    def __init__(self, farm: Farm, notices: Notices, admit: Callable[[Host], int | None]) -> None:
        """`admit` gives a host's id, or None for one that may not play."""
        self.farm = farm
        self.waiting: deque[Job] = deque()
        """Jobs that go before any new pair."""
        self._notices = notices
        self._admit = admit
        self._hosts: dict[Host, int | None] = {}
        self._slots: dict[int, _Slot] = {}
        self._hungry: dict[int, _Slot] = {}
        self._pair_s = float(_SHORT_PAIR_S)
        self._depth = 1
        self._next_rescue = 0.0

    @property
    def slots(self) -> int:
        return len(self._slots)

    def cancel(self, unwanted: Callable[[Job], bool]) -> None:
        for jobs in (self.waiting, *(slot.jobs for slot in self._slots.values())):
            for job in jobs:
                job.settled |= unwanted(job)

    def fill(self, new_job: Callable[[Collection[str]], Job | None]) -> None:
        """Hand out the waiting jobs and then new ones, a round of the slots at a time."""
        while self._hungry:
            for number, slot in sorted(self._hungry.items(), key=lambda item: len(item[1].jobs)):
                while self.waiting and self.waiting[0].settled:
                    self.waiting.popleft()
                job = self.waiting.popleft() if self.waiting else new_job(slot.loaded_next())
                if job is None:
                    self._rescue_queued()
                    return
                slot.take(job)
                self.farm.submit(number, job.task)
                if len(slot.jobs) >= self._depth:
                    del self._hungry[number]

    def collect(self, timeout_s: float) -> list[Outcome]:
        if self._depth >= _GATHERING_DEPTH:
            sleep(_GATHERING_S)
        outcomes = []
        for event in self.farm.poll(timeout_s):
            match event:
                case Answered(number, reply) if slot := self._slots.get(number):
                    job = slot.jobs.popleft()
                    slot.busy_since = monotonic()
                    if isinstance(reply, Played):
                        slot.loaded = reply.loaded
                        self._time_pair(reply.seconds - reply.loading_s)
                    if len(slot.jobs) < self._depth:
                        self._hungry[number] = slot
                    if not job.settled:
                        job.settled = True
                        outcomes.append(Outcome(job, reply, slot.host))
                case Joined(number, host):
                    self._join(number, host)
                case Lost(number, cause) if number in self._slots:
                    self._lose(number, cause)
                case Notice(host_name, text):
                    self._notices.warn(text, host=host_name)
        return outcomes

    def _time_pair(self, seconds: float) -> None:
        self._pair_s = seconds if self._pair_s >= _SHORT_PAIR_S else 0.9 * self._pair_s + 0.1 * seconds
        self._depth = 1 if self._pair_s >= _SHORT_PAIR_S else min(_DEEPEST, 2 + int(_QUEUED_S / (self._pair_s + 1e-6)))

    def _join(self, number: int, host: Host) -> None:
        if host not in self._hosts:
            self._hosts[host] = self._admit(host)
            if not self._hosts[host]:
                self._notices.warn(f"{host.name} gets no games, since its games were set aside.", host=host.name)
                self.farm.dismiss(host.name)
        if host_id := self._hosts[host]:
            self._slots[number] = self._hungry[number] = _Slot(host_id, host.name)

    def _lose(self, number: int, cause: str) -> None:
        slot = self._slots.pop(number)
        self._hungry.pop(number, None)
        jobs = [job for job in slot.jobs if not job.settled]
        if not jobs:
            return
        self.waiting.extendleft(reversed(jobs))
        if cause:
            self._notices.replay(f"a slot on {slot.host_name} was lost ({cause})", host=slot.host_name)
            jobs[0].losses += 1
        if jobs[0].losses >= _MOST_LOSSES:
            raise ArenaError(
                f"{_MOST_LOSSES} slots in a row were lost while running {jobs[0].task.player.name} ({cause}). "
                "Is memory short, or does the engine signal its whole process group?"
            )

    def _rescue_queued(self) -> None:
        """Give idle slots copies of the pairs that are queued behind a slow one. The first answer counts."""
        now = monotonic()
        if now < self._next_rescue:
            return
        self._next_rescue = now + 0.5
        idle = sum(not slot.jobs for slot in self._hungry.values())
        for slot in self._slots.values():
            if len(self.waiting) < idle and len(slot.jobs) > 1 and now - slot.busy_since > 1 + 3 * self._pair_s:
                for index in range(1, len(slot.jobs)):
                    if isinstance((job := slot.jobs[index]).task, Play) and not job.settled:
                        self.waiting.append(job)
                        slot.jobs[index] = Job(job.task, settled=True)
