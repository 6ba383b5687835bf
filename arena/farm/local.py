"""A farm of processes on this machine."""

import itertools
import os
import pickle
import queue
import signal
import socket
import subprocess
import sys
import threading
from contextlib import suppress
from typing import Any

import psutil

from arena.config.values import SlotSettings
from arena.errors import ArenaError
from arena.farm.machine import free_memory_mb, usable_cores
from arena.farm.messages import Answered, Event, Host, Joined, Lost, Task

_CLOSE_TIMEOUT_S = 5


class _Worker:
    """A slot's process. It leads a process group, so that Ctrl-C reaches no engine and one signal ends them all."""

    def __init__(self, slot: int, events: "queue.SimpleQueue[Event]") -> None:
        command = [sys.executable, "-P", "-m", "arena.farm.worker"]
        pipe = subprocess.PIPE
        if sys.platform == "win32":
            flags = subprocess.CREATE_NEW_PROCESS_GROUP
            self.process = subprocess.Popen(command, stdin=pipe, stdout=pipe, creationflags=flags)
        else:
            self.process = subprocess.Popen(command, stdin=pipe, stdout=pipe, process_group=0)
        threading.Thread(target=self._listen, args=(slot, events), daemon=True).start()

    def send(self, message: object) -> None:
        assert self.process.stdin
        with suppress(OSError):  # its death is reported by the listener
            self.process.stdin.write(pickle.dumps(message))
            self.process.stdin.flush()

    def signal_group(self, name: str) -> None:
        if sys.platform != "win32":
            with suppress(ProcessLookupError, PermissionError):
                os.killpg(self.process.pid, signal.Signals[name])

    def ask_to_end(self) -> None:
        assert self.process.stdin
        with suppress(OSError):
            self.process.stdin.close()

    def end(self) -> None:
        self.ask_to_end()
        with suppress(subprocess.TimeoutExpired):
            self.process.wait(_CLOSE_TIMEOUT_S)
        self.signal_group("SIGKILL")
        self.process.kill()
        self.process.wait()

    def _listen(self, slot: int, events: "queue.SimpleQueue[Event]") -> None:
        assert self.process.stdout
        with self.process.stdout as replies, suppress(EOFError, pickle.UnpicklingError):
            while True:
                events.put(Answered(slot, pickle.load(replies)))
        events.put(Lost(slot, "its process ended"))


class LocalFarm:
    def __init__(self, settings: SlotSettings) -> None:
        self._settings = settings
        self._cores = usable_cores()
        self._free_mb = free_memory_mb()
        self._host = Host(socket.gethostname())
        self._events: queue.SimpleQueue[Event] = queue.SimpleQueue()
        self._numbers = itertools.count()
        self._workers: dict[int, _Worker] = {}
        self._places: dict[int, int] = {}
        self._wanted = 0
        self._usual_ctrl_z: Any = None
        if sys.platform != "win32" and threading.current_thread() is threading.main_thread():
            self._usual_ctrl_z = signal.signal(signal.SIGTSTP, self._suspend)

    def want(self, slots: int) -> None:
        """Open exactly this many: the caller knows what the machine holds."""
        self._wanted = slots
        for slot in list(self._workers)[slots:]:
            self._drop(slot)
            self._events.put(Lost(slot, ""))
        while len(self._workers) < slots:
            self._open()

    def dismiss(self, host: str) -> None:
        raise ArenaError(f"the games of {host} were set aside. Play elsewhere, or give `arena hosts --restore`.")

    def submit(self, slot: int, task: Task) -> None:
        if slot in self._workers:
            self._workers[slot].send(task)

    def poll(self, timeout_s: float) -> list[Event]:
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
            return event.slot in self._workers
        if isinstance(event, Lost) and event.cause:
            if event.slot not in self._workers:
                return False
            self._drop(event.slot)
            self._open()
        return True

    def _open(self) -> None:
        slot = next(self._numbers)
        try:
            worker = self._workers[slot] = _Worker(slot, self._events)
        except OSError as error:
            raise ArenaError(f"slot {len(self._workers) + 1} cannot start: {error}. Give fewer --slots.") from error
        threads = self._settings.threads
        place = self._places[slot] = min(set(range(len(self._workers))) - set(self._places.values()))
        if self._settings.pin and sys.platform != "darwin":
            cores = {self._cores[(place * threads + offset) % len(self._cores)] for offset in range(threads)}
            psutil.Process(worker.process.pid).cpu_affinity(list(cores))
        # Half of the memory stays free for a learner and for the file cache.
        worker.send((self._settings, self._free_mb / 2 / max(self._wanted, len(self._cores) // threads)))
        self._events.put(Joined(slot, self._host))

    def _drop(self, slot: int) -> None:
        del self._places[slot]
        self._workers.pop(slot).end()

    def _suspend(self, *_: object) -> None:
        """Pass Ctrl-Z on to the slots, which the terminal does not reach."""
        for worker in self._workers.values():
            worker.signal_group("SIGSTOP")
        os.kill(os.getpid(), signal.Signals["SIGSTOP"])
        for worker in self._workers.values():
            worker.signal_group("SIGCONT")
