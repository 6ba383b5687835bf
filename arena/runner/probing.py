"""Has probes answered and files read without waiting for them, so that games can go on beside a check."""

from collections.abc import Callable, Generator, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from dataclasses import dataclass, field
from typing import TypeVar

from arena.config.load import Config
from arena.config.values import Player
from arena.farm.dispatch import Dispatcher, Job
from arena.farm.messages import Reply, Unplayable
from arena.farm.probe_messages import Kind, Probe, Probed
from arena.identity.evidence import Evidence
from arena.identity.lookalikes import Witness
from arena.usi.known_engines import UNKNOWN, KnownEngine

_Item = TypeVar("_Item")
_Result = TypeVar("_Result")
Steps = Generator[None, None, _Result]
"""Work that yields whenever it waits for a slot or a thread."""
_POLL_S = 0.01


@dataclass(eq=False)
class Case:
    """One player's check. A `failure` ends it."""

    player: Player
    failure: Unplayable | None = None
    probed: Probed = field(default_factory=lambda: Probed("", {}))
    known: KnownEngine = UNKNOWN
    witness: Witness = field(default_factory=lambda: Witness("", Evidence()))
    is_stored: bool = False
    """It has passed before, in this command or an earlier one."""

    @property
    def evidence(self) -> Evidence:
        return self.witness.evidence


class Probing:
    """Sends each engine's probes to the slots that can run it."""

    def __init__(self, config: Config, dispatcher: Dispatcher, opponents: Sequence[str], position: str) -> None:
        self._config, self._here, self._opponents, self._position = config, dispatcher, opponents, position
        self._threads = ThreadPoolExecutor()
        self._replies: dict[Job, Probed | Unplayable] = {}
        self.on_nodes: dict[str, Dispatcher] = {}
        """A cluster, for each engine that is not probed on this machine."""
        self.checked: set[str] = set()
        """The players whose full probe has been answered."""

    def with_limits(self, player: Player) -> list[Player]:
        """Return the player as it plays under each time control."""
        is_baseline = player.name in self._opponents
        return [self._config.under(control, player, is_baseline=is_baseline) for control in self._config.controls]

    def task(self, player: Player, kind: Kind) -> Probe:
        variants = self.with_limits(player)
        limits = tuple(variant.limit for variant in variants)
        observes = player.engine not in self.on_nodes
        return Probe(variants[0], self._config.conditions, self._position, kind, limits, observes)

    def ask(self, tasks: Sequence[Probe]) -> Steps[list[Probed | Unplayable]]:
        jobs = [Job(task, self) for task in tasks]
        for job in jobs:
            self.on_nodes.get(job.task.player.engine, self._here).waiting.append(job)
        while len(self._replies) < len(jobs):
            yield
        return [self._replies.pop(job) for job in jobs]

    def take(self, job: Job, reply: Reply) -> None:
        """Take a slot's reply. Raises InputError when the config asks for what the engine does not offer."""
        assert isinstance(job.task, Probe) and isinstance(reply, Probed | Unplayable)
        player, kind = job.task.player, job.task.kind
        if isinstance(reply, Unplayable) and reply.stage == "options" and kind != "limits":
            names = [*player.options, *player.varied]
            keys = next((("options", name) for name in names if f"option {name!r}" in reply.cause), ())
            raise self._config.document.error(("engines", player.engine, *keys), reply.cause)
        self._replies[job] = reply
        if kind == "full":
            self.checked.add(player.name)

    def in_threads(self, work: Callable[[_Item], _Result], items: Sequence[_Item]) -> Steps[list[_Result]]:
        futures = [self._threads.submit(work, item) for item in items]
        while wait(futures, _POLL_S).not_done:
            yield
        return [future.result() for future in futures]

    def wait_for(self, steps: Steps[_Result], meanwhile: Callable[[], None] = lambda: None) -> _Result:
        """Drive steps to their end, while no games are being played."""
        while True:
            try:
                next(steps)
            except StopIteration as end:
                result: _Result = end.value
                return result
            for dispatcher in {self._here, *self.on_nodes.values()}:
                dispatcher.fill(lambda _: None)
                for outcome in dispatcher.collect(_POLL_S):
                    self.take(outcome.job, outcome.reply)
            meanwhile()

    def close(self) -> None:
        self._threads.shutdown(wait=False, cancel_futures=True)
