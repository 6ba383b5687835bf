"""The process of Ray's driver. It is sent its setup and then commands, and sends back reports."""

import asyncio
import os
import shutil
import sys
import threading
import time
import traceback
from contextlib import suppress
from typing import NoReturn

import psutil

from arena.errors import ArenaError
from arena.farm.child_process import Parent
from arena.farm.ray.actor_pool import ActorPool
from arena.farm.ray.connect import connect
from arena.farm.ray.messages import Command, Connected, DriverSetup, Failed
from arena.farm.ray.nodes import HeadLostError

_FAREWELL_S = 5


class _Driver:
    """Runs the actor pool until the farm closes its pipe, and then leaves nothing behind."""

    def __init__(self, folder: str) -> None:
        self._folder = folder
        self._farm = Parent()
        self._messages = self._farm.messages()
        self._loop = asyncio.new_event_loop()
        self._commands: asyncio.Queue[Command | None] = asyncio.Queue()
        self._connected = False
        self._leaving = threading.Lock()

    def run(self) -> NoReturn:
        try:
            setup = next(self._messages)
            threading.Thread(target=self._listen, daemon=True).start()
            os.chdir(self._folder)  # Ray puts this folder on its workers' import path
            connect(setup)
            self._loop.run_until_complete(self._serve(setup))
        except Exception as error:
            cause = error.exceptions[0] if isinstance(error, ExceptionGroup) else error
            plain = cause if isinstance(cause, ArenaError | OSError) else RuntimeError(traceback.format_exc())
            self._farm.send(Failed(plain, may_pass=not self._connected or isinstance(cause, HeadLostError)))
        finally:
            self._leave()

    async def _serve(self, setup: DriverSetup) -> None:
        from arena.farm.ray.cluster import Cluster  # only now, so that the listener can end a start that takes seconds

        cluster = Cluster()
        self._connected = True
        self._farm.send(Connected())
        try:
            await ActorPool(cluster, setup, self._folder, self._farm.send).run(self._commands)
        finally:
            await cluster.close()

    def _listen(self) -> None:
        for command in self._messages:
            self._loop.call_soon_threadsafe(self._commands.put_nowait, command)
        self._loop.call_soon_threadsafe(self._commands.put_nowait, None)
        if self._connected:
            time.sleep(_FAREWELL_S)
        self._leave()

    def _leave(self) -> NoReturn:
        """Take an embedded Ray along. `ray.shutdown` is slower, and may wait for a head that is gone."""
        with self._leaving:
            started = psutil.Process().children(recursive=True)
            for process in started:
                with suppress(psutil.Error):
                    process.kill()
            psutil.wait_procs(started, timeout=0.3)
            os.chdir(os.path.dirname(self._folder))
            shutil.rmtree(self._folder, ignore_errors=True)
            self._farm.leave()


if __name__ == "__main__":
    _Driver(sys.argv[1]).run()
