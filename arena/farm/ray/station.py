"""What runs inside an actor: a slot on one thread, and the bridge's calls on others."""

import os
import pickle
import queue
import threading
from collections.abc import Iterator
from dataclasses import replace
from time import monotonic, sleep
from typing import Any

from arena.config.values import Player
from arena.farm.messages import Play, Played, Probe, Reply, Task, Unplayable, UnplayableError
from arena.farm.ray import surroundings
from arena.farm.ray.lodging import Lodging
from arena.farm.ray.wire import HEARTBEAT_S, LEASE_S, Admission, Doubt, Question, TimeScale
from arena.farm.slot import Slot, serve
from arena.records import Reason

_TRIAL_MS = 10
_LONGEST_DELAY_S = 0.1
"""How long a reply may wait for others to travel with."""


class Station:
    def __init__(self) -> None:
        self._guard = surroundings.guard_group()
        self._orders: queue.SimpleQueue[Admission | TimeScale | Task] = queue.SimpleQueue()
        self._answers: queue.SimpleQueue[bytes] = queue.SimpleQueue()
        self._news = threading.Condition()
        self._undone = 0
        self._replies: list[Reply | Exception] = []
        self._asides: list[Question | str] = []
        self._first_reply_at = self._called_at = monotonic()
        self._slot: Slot | None = None
        self._scale = 1.0
        self._have_moved: set[str] = set()
        for work in (self._work, self._keep_lease):
            threading.Thread(target=work, daemon=True).start()

    def exchange(self, parcels: list[bytes]) -> list[Any]:
        """Take orders, wait for replies, and return their count, their parcel and any questions or remarks.

        It returns when half the queue is done, so that the queue is refilled before it runs dry.
        """
        self._called_at = monotonic()
        orders = [order for parcel in parcels for order in pickle.loads(parcel)]
        with self._news:
            for order in orders:
                self._undone += isinstance(order, Task)
                self._orders.put(order)
            while not self._asides and self._undone > len(self._replies):
                due = self._first_reply_at + _LONGEST_DELAY_S if self._replies else self._called_at + HEARTBEAT_S
                if not self._news.wait(due - monotonic()):
                    break
            replies, asides, self._replies, self._asides = self._replies, self._asides, [], []
        return [len(replies), pickle.dumps(replies), pickle.dumps(asides) if asides else None]

    def answer(self, answer: bytes) -> None:
        self._answers.put(answer)

    def close(self) -> None:
        if self._slot:
            self._slot.close()

    def _keep_lease(self) -> None:
        """End the engines when the driver is out of reach, as it will have given their pairs to others."""
        while (left_s := self._called_at + LEASE_S - monotonic()) > 0:
            sleep(left_s)
        self.close()
        os._exit(0)

    def _work(self) -> None:
        admission = self._orders.get()
        assert isinstance(admission, Admission)
        if admission.environment is None or not os.access(admission.drivers_folder, os.X_OK):
            admission = admission._replace(environment=None, settings=replace(admission.settings, log_folder=None))
        slot = self._slot = Slot(admission.settings, admission.budget_mb)
        lodging = Lodging(admission, self._ask, self._tell, slot.unload)
        surroundings.restore(admission.environment, with_gpus=bool(admission.settings.gpus))
        if not admission.embedded and (niceness := surroundings.niceness()) > 0:
            self._tell(f"runs engines at a lower priority (nice {niceness}). Start it with RAY_worker_niceness=0.")
        serve(self._tasks(), lambda task: self._handle(task, slot, lodging), self._deliver)

    def _tasks(self) -> Iterator[Task]:
        while True:
            order = self._orders.get()
            if isinstance(order, TimeScale):
                self._scale = order.factor
            else:
                assert isinstance(order, Task)
                yield order

    def _handle(self, task: Task, slot: Slot, lodging: Lodging) -> Reply:
        players = (task.player, task.opponent) if isinstance(task, Play) else (task.player,)
        try:
            here = lodging.settle(*players)
        except UnplayableError as error:
            reply: Reply = error.reply
        else:
            if isinstance(task, Probe):
                reply = slot.handle(task._replace(player=here[0]))
            else:
                if self._scale != 1:
                    here = [replace(player, limit=player.limit.scaled(self._scale)) for player in here]
                reply = slot.handle(task._replace(player=here[0], opponent=here[1]))
                if isinstance(reply, Played) and not self._have_moved.issuperset(task.pair[:2]):
                    self._check_first_moves(task, reply, here, slot)
        lodging.keep_only(slot.loaded())
        if isinstance(reply, Unplayable) and reply.stage != "changed":
            failed = next(player for player in players if player.name == reply.name)
            probe = task if isinstance(task, Probe) else Probe(failed, task.conditions, task.position)
            self._ask(Doubt(probe, reply.cause))
        return reply

    def _check_first_moves(self, task: Play, played: Played, here: list[Player], slot: Slot) -> None:
        """A binary built for another CPU may start well, and die only once it searches. That must cost no game."""
        if any(game.plies > 1 for game in played.games):
            self._have_moved.update(task.pair[:2])
        crashed = {game.loser_and_winner()[0] for game in played.games if game.reason is Reason.CRASH}
        for player, moved in zip((task.player, task.opponent), here, strict=True):
            if player.name in crashed - self._have_moved:
                probe = Probe(player, task.conditions, task.position, sample_ms=_TRIAL_MS)
                if isinstance(outcome := slot.handle(probe._replace(player=moved)), Unplayable):
                    self._ask(Doubt(probe, outcome.cause))

    def _deliver(self, reply: Reply | Exception) -> None:
        with self._news:
            if not self._replies:
                self._first_reply_at = monotonic()
            self._replies.append(reply)
            self._undone -= 1
            if len(self._replies) == 1 or self._undone <= len(self._replies):
                self._news.notify()

    def _tell(self, aside: Question | str) -> None:
        with self._news:
            self._asides.append(aside)
            self._news.notify()

    def _ask(self, question: Question) -> Any:
        self._tell(question)
        return pickle.loads(self._answers.get())
