"""The bridge's end of one actor: one call at a time carries its tasks, its replies and its heartbeat."""

import pickle
from collections.abc import Callable
from concurrent.futures import Future
from functools import cache
from time import monotonic
from typing import Any, Protocol

import ray
from ray.exceptions import RayError

from arena.farm.ray.agenda import Agenda
from arena.farm.ray.wire import HEARTBEAT_S, SILENCE_S, Question

_LINGER_S = 0.02
"""How long a busy slot's next call waits for new tasks to carry."""
_CLOSE_S = 3


@cache
def _actor_class() -> Any:
    # A local class travels by value, so that even a node without arena can say what is wrong with it.
    class ArenaSlot:
        def hello(self, version: str) -> tuple[str, str]:
            """Return the node's id, and why it cannot play."""
            node = ray.get_runtime_context().get_node_id()
            try:
                import arena

                if arena.__version__ != version:
                    return node, f"it has arena {arena.__version__}, and the driver has {version}. Install the same."
                from arena.farm.ray.station import Station
            except Exception as error:
                return node, f"its Python cannot import arena ({error}). Install arena {version} beside its Ray."
            self.station = Station()
            return node, ""

        def exchange(self, parcels: list[bytes]) -> list[Any]:
            return self.station.exchange(parcels)

        def answer(self, answer: bytes) -> None:
            self.station.answer(answer)

        def close(self) -> None:
            self.station.close()

    return ray.remote(max_concurrency=3, enable_task_events=False)(ArenaSlot)  # type: ignore[call-overload]


class Listener(Protocol):
    def greeted(self, link: "Link", problem: str) -> None: ...
    def replied(self, link: "Link", parcel: bytes) -> None: ...
    def asked(self, link: "Link", question: Question) -> None: ...
    def remarked(self, link: "Link", text: str) -> None: ...
    def lost(self, link: "Link", cause: str) -> None: ...


class Link:
    def __init__(self, version: str, options: dict[str, Any], agenda: Agenda, listener: Listener) -> None:
        self.node = ""
        """Its node's id, once Ray has placed it."""
        self.admitted = False
        self.slot: int | None = None
        """Its number, once the farm knows of it."""
        self.draining = False
        """While set, new tasks are held back."""
        self.unanswered = 0
        self.active_at = monotonic()
        self.ended = False
        self._agenda = agenda
        self._listener = listener
        self._parcels: list[bytes] = []
        self._parcelled = 0
        self._calling = False
        self._calls = 0
        self._called_at = 0.0
        self._actor = _actor_class().options(**options).remote()
        self._expect(self._actor.hello.remote(version), self._greeted)

    def send(self, parcel: bytes, tasks: int) -> None:
        self._parcels.append(parcel)
        self._parcelled += tasks
        if not self._calling and not self.draining:
            self._call()

    def answer(self, answer: object) -> None:
        if not self.ended:
            self._expect(self._actor.answer.remote(pickle.dumps(answer)), lambda _: None)

    def tend(self, now: float) -> None:
        """Keep up the heartbeat."""
        if self._calling:
            if now - self._called_at > SILENCE_S:
                self._listener.lost(self, f"it was silent for {SILENCE_S} s")
        elif self.node and (now - self._called_at > HEARTBEAT_S or (self._parcels and not self.draining)):
            self._call()

    def end(self) -> "Future[None] | None":
        """Let its engines quit, then kill it. Return what tells when they have."""
        self.ended = True
        if not self.node:
            self._kill()
            return None
        closed: Future[None] = self._actor.close.remote().future()
        self._agenda.when_done(closed, self._kill)
        self._agenda.later(_CLOSE_S, self._kill)
        return closed

    def _kill(self, *_: object) -> None:
        if self._actor is not None:
            ray.kill(self._actor)
            self._actor = None

    def _expect(self, reference: Any, take: Callable[[Any], None]) -> None:
        def settle(future: Future[Any]) -> None:
            if self.ended:
                return
            try:
                value = future.result()
            except RayError as error:
                self._listener.lost(self, _summary(error))
            else:
                take(value)

        self._agenda.when_done(reference.future(), settle)

    def _greeted(self, greeting: tuple[str, str]) -> None:
        self.node, problem = greeting
        self.active_at = self._called_at = monotonic()
        self._listener.greeted(self, problem)

    def _call(self) -> None:
        parcels: list[bytes] = []
        if not self.draining:
            parcels, self._parcels = self._parcels, []
            self.unanswered += self._parcelled
            self._parcelled = 0
        self._calling, self._called_at = True, monotonic()
        self._calls += 1
        self._expect(self._actor.exchange.remote(parcels), self._exchanged)

    def _exchanged(self, result: list[Any]) -> None:
        count, parcel, asides = result
        self._calling = False
        if count:
            self.unanswered -= count
            self.active_at = monotonic()
            self._listener.replied(self, parcel)
        for aside in pickle.loads(asides) if asides else ():
            if self.ended:
                return
            if isinstance(aside, str):
                self._listener.remarked(self, aside)
            else:
                self._listener.asked(self, aside)
        calls = self._calls
        if count and self.unanswered and not self._parcels:
            self._agenda.later(_LINGER_S, lambda: self._resume() if calls == self._calls else None)
        else:
            self._resume()

    def _resume(self) -> None:
        if not (self.ended or self._calling) and (self.unanswered or (self._parcels and not self.draining)):
            self._call()


def _summary(error: RayError) -> str:
    if isinstance(error, ray.exceptions.ActorDiedError | ray.exceptions.ActorUnavailableError):
        return "its actor or its node died"
    return f"{type(error).__name__}: {str(error).strip().splitlines()[-1][:300]}"
