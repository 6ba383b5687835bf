"""A farm of processes on this machine."""

import itertools
import os
import queue
import signal
import socket
import sys
import threading
import time
from contextlib import suppress
from functools import partial
from typing import Any

from arena.config.values import SlotSettings
from arena.errors import ArenaError
from arena.farm.child_process import Child
from arena.farm.messages import Answered, Event, Host, Joined, Lost, Notice, Reply, Task
from arena.farm.resources import free_memory_mb, gpu_shares, usable_cores
from arena.language import Message

_CLOSE_TIMEOUT_S = 5
# Pairs of a few milliseconds are gathered for a moment, since waking and committing for each would slow them.
_GATHERING_DEPTH = 8
_GATHERING_S = 0.02


class LocalFarm:
    """Runs each slot as a child process, and shares out the cores, the memory and the GPUs."""

    def __init__(self, settings: SlotSettings) -> None:
        self._settings = settings
        self._cores = usable_cores()
        self._free_mb = free_memory_mb()
        self._gpus = gpu_shares(settings.gpus) if settings.gpus else []
        self._host = Host(socket.gethostname())
        self._events: queue.SimpleQueue[Event] = queue.SimpleQueue()
        self._numbers = itertools.count()
        self._workers: dict[int, Child] = {}
        self._places: dict[int, int] = {}
        self._unanswered: dict[int, int] = {}
        self._wanted = 0
        self._usual_ctrl_z: Any = None
        if sys.platform != "win32" and threading.current_thread() is threading.main_thread():
            self._usual_ctrl_z = signal.signal(signal.SIGTSTP, self._suspend)

    def want(self, slots: int) -> None:
        """Open this many, if the GPUs allow. The caller knows what the cores and the memory hold."""
        if self._gpus and slots > len(self._gpus):
            slots = len(self._gpus)
            text = Message("The GPUs limit the slots to {slots}. Lower `gpus` to open more.", slots=slots)
            self._events.put(Notice(self._host.name, text))
        self._wanted = slots
        for slot in list(self._workers)[slots:]:
            self._drop(slot)
            self._events.put(Lost(slot, ""))
        while len(self._workers) < slots:
            self._open()

    def reserve(self, memory_mb: float) -> None:
        """Do nothing: the caller wants only as many slots as fit."""

    def dismiss(self, host: str) -> None:
        raise ArenaError(f"the games of {host} were set aside. Play elsewhere, or give `arena hosts --restore`.")

    def submit(self, slot: int, task: Task) -> None:
        if slot in self._workers:
            self._workers[slot].send(task)
            self._unanswered[slot] += 1

    def poll(self, timeout_s: float) -> list[Event]:
        if max(self._unanswered.values(), default=0) >= _GATHERING_DEPTH:
            time.sleep(_GATHERING_S)
        events = []
        with suppress(queue.Empty):
            events.append(self._events.get(timeout=timeout_s))
            while not self._events.empty():
                events.append(self._events.get())
        return [event for event in events if self._concerns_caller(event)]

    def close(self) -> None:
        if sys.platform != "win32" and self._usual_ctrl_z is not None:
            signal.signal(signal.SIGTSTP, self._usual_ctrl_z)
        for worker in self._workers.values():
            worker.ask_to_end()
        for slot in list(self._workers):
            self._drop(slot)

    def _concerns_caller(self, event: Event) -> bool:
        if isinstance(event, Answered):
            if isinstance(event.reply, Exception):
                raise event.reply
            if event.slot not in self._workers:
                return False
            self._unanswered[event.slot] -= 1
        if isinstance(event, Lost) and event.cause:
            if event.slot not in self._workers:
                return False
            self._drop(event.slot)
            self._open()
        return True

    def _open(self) -> None:
        slot = next(self._numbers)
        place = min(set(range(len(self._workers) + 1)) - set(self._places.values()))
        cards = self._gpus[place] if self._gpus else ""
        env = os.environ | {"CUDA_VISIBLE_DEVICES": cards} if cards else None
        try:
            worker = self._workers[slot] = Child(["arena.farm.worker"], partial(self._hear, slot), env=env)
        except (OSError, RuntimeError) as error:
            raise ArenaError(f"slot {len(self._workers) + 1} cannot start: {error}. Give fewer --slots.") from error
        self._places[slot] = place
        threads = self._settings.threads
        cores = {self._cores[(place * threads + offset) % len(self._cores)] for offset in range(threads)}
        # Half of the memory stays free for a learner and for the file cache.
        budget_mb = self._free_mb / 2 / max(self._wanted, len(self._cores) // threads)
        worker.send((self._settings, budget_mb, list(cores) if self._settings.pin else None))
        self._unanswered[slot] = 0
        self._events.put(Joined(slot, self._host))

    def _hear(self, slot: int, reply: Reply | None) -> None:
        self._events.put(Lost(slot, "its process ended") if reply is None else Answered(slot, reply))

    def _drop(self, slot: int) -> None:
        del self._places[slot], self._unanswered[slot]
        self._workers.pop(slot).end(_CLOSE_TIMEOUT_S)

    def _suspend(self, *_: object) -> None:
        """Pass Ctrl-Z on to the slots, which the terminal does not reach."""
        for worker in self._workers.values():
            worker.signal_group("SIGSTOP")
        os.kill(os.getpid(), signal.Signals["SIGSTOP"])
        for worker in self._workers.values():
            worker.signal_group("SIGCONT")
