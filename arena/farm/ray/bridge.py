"""The process of Ray's driver. It is sent a plan and then commands, and sends back reports."""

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
from arena.farm.ray.agenda import Agenda
from arena.farm.ray.wire import Connected, Failed, Plan, Report

_FAREWELL_S = 5


class _Bridge:
    def __init__(self, folder: str) -> None:
        self._folder = folder
        self._farm = Parent()
        self._messages = self._farm.messages()
        self._agenda = Agenda()
        self._connected = False
        self._leaving = threading.Lock()

    def run(self) -> NoReturn:
        try:
            plan = next(self._messages)
            threading.Thread(target=self._listen, daemon=True).start()
            self._serve(plan)
        except Exception as error:
            plain = error if isinstance(error, ArenaError) else RuntimeError(traceback.format_exc())
            self._farm.send([Failed(plain, may_pass=not self._connected or isinstance(error, ConnectionError))])
        finally:
            self._leave()

    def _serve(self, plan: Plan) -> None:
        # Imported only now, so that the listener can end a start that takes seconds.
        from arena.farm.ray.connect import connect
        from arena.farm.ray.fleet import Fleet

        os.chdir(self._folder)  # Ray puts this folder on its workers' import path
        connect(plan, self._folder)
        reports: list[Report] = [Connected()]
        fleet = Fleet(plan, self._folder, self._agenda, reports.append)
        self._connected = True
        try:
            while not self._agenda.ended:
                self._agenda.work(fleet.obey)
                if reports:
                    self._farm.send(reports)
                    reports.clear()
        finally:
            self._farm.send(reports)
            fleet.close()

    def _listen(self) -> None:
        for commands in self._messages:
            self._agenda.command(commands)
        self._agenda.end()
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
    _Bridge(sys.argv[1]).run()
