"""Keeps every slot of a farm supplied with tasks, and has each task answered once, whatever slots are lost."""

from collections import deque
from collections.abc import Callable, Collection
from dataclasses import dataclass, field
from time import monotonic
from typing import NamedTuple, Protocol

from arena.errors import ArenaError
from arena.farm.messages import Answered, Farm, Host, Joined, Lost, Notice, Overloaded, Play, Played, Reply, Task
from arena.farm.throttle import Throttle
from arena.language import Message

_MOST_LOSSES = 20
# Short pairs are queued ahead, so that a slot never waits for the loop. Behind long ones that would gain nothing.
_QUEUED_S = 0.2
_SHORT_PAIR_S = 5.0
_DEEPEST = 64


class Listener(Protocol):
    """Where the dispatcher reports what the user should know."""

    def warn(self, text: str, host: str = "") -> None: ...

    def replay(self, cause: str, host: str = "") -> None: ...


@dataclass(slots=True, eq=False)
class Job:
    """A task, from when it is made until it is answered."""

    task: Task
    owner: object = None
    settled: bool = False
    """Answered or cancelled. Any further reply is ignored."""
    losses: int = 0
    avoid: Collection[str] = ()
    """The names of hosts that must not take it from `waiting`, unless no other host has slots."""
    answered_by: str = ""
    """The name of the host whose reply counted."""


class Completed(NamedTuple):
    """A job's reply, and the host that gave it. The reply is never Overloaded."""

    job: Job
    reply: Reply
    host: int

    @property
    def host_name(self) -> str:
        return self.job.answered_by


@dataclass(slots=True, eq=False)
class _Slot:
    """The dispatcher's record of a slot."""

    number: int
    host: int
    host_name: str
    jobs: deque[tuple[Job, float]] = field(default_factory=deque)
    """Its unanswered jobs, each with the seconds that it is expected to take."""
    queued_s: float = 0
    loaded: Collection[str] = ()
    busy_since: float = 0
    parked: bool = False
    """Whether it gets no tasks because its host is too busy."""
    recent: dict[str, None] = field(default_factory=dict)
    """The players that it has held or been given, the latest last."""

    @property
    def hungry(self) -> bool:
        if self.parked or not self.jobs:
            return not self.parked
        running_s = self.jobs[0][1]
        return running_s < _SHORT_PAIR_S and self.queued_s - running_s <= _QUEUED_S and len(self.jobs) < _DEEPEST

    def take(self, job: Job, expected_s: float, now: float) -> None:
        if not self.jobs:
            self.busy_since = now
            self.recent = dict.fromkeys(self.loaded)
        self.jobs.append((job, expected_s))
        self.queued_s += expected_s
        for name in job.task.pair[:2] if isinstance(job.task, Play) else ():
            self.recent[name] = self.recent.pop(name, None)

    def finish(self, now: float) -> Job:
        job, expected_s = self.jobs.popleft()
        self.queued_s -= expected_s
        self.busy_since = now
        return job

    def loaded_next(self) -> Collection[str]:
        """Return the engines that it will hold once its queue is done. It keeps the most recently used."""
        return list(self.recent)[-max(2, len(self.loaded)) :] if self.jobs else self.loaded


@dataclass(slots=True)
class _Host:
    """A host's slots, of which the first `throttle.limit` play."""

    slots: list[_Slot] = field(default_factory=list)
    throttle: Throttle = field(default_factory=Throttle)


class Dispatcher:
    """Hands jobs to slots and collects the replies. It issues a job again when its slot is lost or starved."""

    def __init__(
        self, farm: Farm, notices: Listener, admit: Callable[[Host], int | None], clock: Callable[[], float] = monotonic
    ) -> None:
        """`admit` gives a host's id, or None for one that may not play. `clock` gives seconds."""
        self.farm = farm
        self.waiting: deque[Job] = deque()
        """Jobs that go before any new pair."""
        self._notices = notices
        self._admit = admit
        self._clock = clock
        self._ids: dict[Host, int | None] = {}
        self._excluded: set[str] = set()
        self._hosts: dict[str, _Host] = {}
        self._slots: dict[int, _Slot] = {}
        self._hungry: dict[int, _Slot] = {}
        self._pair_s: dict[tuple[str, str], float] = {}
        """The recent length of a pair, by its two time tokens."""
        self._next_rescue = 0.0

    @property
    def slots(self) -> int:
        """The open slots, including those that a busy host cannot use just now."""
        return len(self._slots)

    @property
    def playing_slots(self) -> int:
        return sum(not slot.parked for slot in self._slots.values())

    @property
    def hosts(self) -> list[str]:
        """The names of the hosts that have slots."""
        return [name for name, host in self._hosts.items() if host.slots]

    def cancel(self, unwanted: Callable[[Job], bool]) -> None:
        for job in (*self.waiting, *(job for slot in self._slots.values() for job, _ in slot.jobs)):
            job.settled |= unwanted(job)

    def exclude(self, host_name: str) -> None:
        """Give a host no more tasks, and issue its jobs again. Raises ArenaError if the farm has no other host."""
        self._excluded.add(host_name)
        for slot in [slot for slot in self._slots.values() if slot.host_name == host_name]:
            self._lose(slot, "")
        self.farm.dismiss(host_name)

    def fill(self, new_job: Callable[[Collection[str]], Job | None]) -> None:
        """Hand out the waiting jobs and then new ones, a round of the slots at a time."""
        now = self._clock()
        slots = [slot for slot in self._hungry.values() if self._hosts[slot.host_name].throttle.resting_until <= now]
        exhausted = False
        while slots:
            fed = []
            for slot in sorted(slots, key=lambda slot: len(slot.jobs)):
                job = self._waiting_for(slot)
                if not (job or exhausted):
                    exhausted = not (job := new_job(slot.loaded_next()))
                if job:
                    slot.take(job, self._expected_s(job.task), now)
                    self.farm.submit(slot.number, job.task)
                    self._check_hunger(slot)
                    fed.append(slot)
            slots = [slot for slot in fed if slot.hungry]
        if exhausted:
            self._rescue_queued(now)

    def collect(self, timeout_s: float) -> list[Completed]:
        """Return the jobs that were answered. Raises ArenaError when no host can keep time even on one slot."""
        outcomes = []
        for event in self.farm.poll(timeout_s):
            match event:
                case Answered(number, reply) if slot := self._slots.get(number):
                    job = self._answered(slot, reply)
                    if not (job.settled or isinstance(reply, Overloaded)):
                        job.settled, job.answered_by = True, slot.host_name
                        outcomes.append(Completed(job, reply, slot.host))
                case Joined(number, host):
                    self._join(number, host)
                case Lost(number, cause) if slot := self._slots.get(number):
                    self._lose(slot, cause)
                case Notice(host_name, text):
                    self._notices.warn(text, host=host_name)
        return outcomes

    def _waiting_for(self, slot: _Slot) -> Job | None:
        while self.waiting and self.waiting[0].settled:
            self.waiting.popleft()
        for job in self.waiting:
            if not job.settled and (slot.host_name not in job.avoid or set(self.hosts).issubset(job.avoid)):
                self.waiting.remove(job)
                return job
        return None

    def _expected_s(self, task: Task) -> float:
        return self._pair_s.get(_tokens(task), _SHORT_PAIR_S) if isinstance(task, Play) else _SHORT_PAIR_S

    def _answered(self, slot: _Slot, reply: Reply) -> Job:
        host, began, now = self._hosts[slot.host_name], slot.busy_since, self._clock()
        throttle, limit = host.throttle, host.throttle.limit
        job = slot.finish(now)
        if slot.parked:
            throttle.changed_at = now  # until now, more slots played than the limit allows
        if isinstance(reply, Played) and isinstance(task := job.task, Play):
            slot.loaded = reply.loaded
            seconds, before = reply.seconds - reply.loading_s, self._expected_s(task)
            self._pair_s[_tokens(task)] = seconds if before >= _SHORT_PAIR_S else 0.9 * before + 0.1 * seconds
            timed = task.player.limit.timed or task.opponent.limit.timed
            throttle.served(now, len(host.slots), reply.spare_slots, timed=timed)
        elif isinstance(reply, Overloaded):
            if not job.settled:
                self.waiting.appendleft(job)
                self._notices.replay(reply.cause, host=slot.host_name)
            if began >= throttle.changed_at and not any(other.parked and other.jobs for other in host.slots):
                self._shed(slot, reply, now)
        if throttle.limit != limit or isinstance(reply, Overloaded):
            self._park(host)
        self._check_hunger(slot)
        return job

    def _shed(self, slot: _Slot, reply: Overloaded, now: float) -> None:
        name, host = slot.host_name, self._hosts[slot.host_name]
        host.throttle.starved(now, len(host.slots), reply.denied_share)
        # It is the first to be parked, since it may be pinned to the very core that another program has taken.
        host.slots.sort(key=lambda other: other is slot)
        if all(self._hosts[other].throttle.hopeless for other in self.hosts):
            raise ArenaError(
                f"{name} is too busy to keep time, even for one game at a time: {reply.cause}. End other programs, "
                "lower `threads`, or use a node limit such as n100000, which no load can bias. "
                "The same command continues the run."
            )
        if host.throttle.limit and reply.denied_share:
            text = Message("{host} plays on fewer slots while it is too busy to keep time on all.", host=name)
            self._notices.warn(text, host=name)

    def _park(self, host: _Host) -> None:
        for place, slot in enumerate(host.slots):
            slot.parked = host.throttle.limit is not None and place >= host.throttle.limit
            self._check_hunger(slot)

    def _check_hunger(self, slot: _Slot) -> None:
        if slot.hungry:
            self._hungry[slot.number] = slot
        else:
            self._hungry.pop(slot.number, None)

    def _join(self, number: int, host: Host) -> None:
        if host.name in self._excluded:
            return
        if host not in self._ids:
            self._ids[host] = self._admit(host)
            if not self._ids[host]:
                text = Message("{host} gets no games, since its games were set aside.", host=host.name)
                self._notices.warn(text, host=host.name)
                self.farm.dismiss(host.name)
        if host_id := self._ids[host]:
            self._slots[number] = _Slot(number, host_id, host.name)
            self._hosts.setdefault(host.name, _Host()).slots.append(self._slots[number])
            self._park(self._hosts[host.name])

    def _lose(self, slot: _Slot, cause: str) -> None:
        del self._slots[slot.number]
        self._hungry.pop(slot.number, None)
        self._hosts[slot.host_name].slots.remove(slot)
        self._park(self._hosts[slot.host_name])
        jobs = [job for job, _ in slot.jobs if not job.settled]
        if not jobs:
            return
        self.waiting.extendleft(reversed(jobs))
        if cause:
            text = Message("a slot on {host} was lost ({cause})", host=slot.host_name, cause=cause)
            self._notices.replay(text, host=slot.host_name)
            jobs[0].losses += 1
        if jobs[0].losses >= _MOST_LOSSES:
            raise ArenaError(
                f"{_MOST_LOSSES} slots in a row were lost while running {jobs[0].task.player.name} ({cause}). "
                "Is memory short, or does the engine signal its whole process group?"
            )

    def _rescue_queued(self, now: float) -> None:
        """Give idle slots copies of the pairs that are queued behind a slow one. The first answer counts."""
        if now < self._next_rescue:
            return
        self._next_rescue = now + 0.5
        idle = sum(not slot.jobs for slot in self._hungry.values())
        for slot in self._slots.values():
            if len(self.waiting) < idle and len(slot.jobs) > 1 and now - slot.busy_since > 1 + 3 * slot.jobs[0][1]:
                for index in range(1, len(slot.jobs)):
                    job, expected_s = slot.jobs[index]
                    if isinstance(job.task, Play) and not job.settled:
                        self.waiting.append(job)
                        slot.jobs[index] = Job(job.task, settled=True), expected_s


def _tokens(task: Play) -> tuple[str, str]:
    return task.player.limit.token, task.opponent.limit.token
