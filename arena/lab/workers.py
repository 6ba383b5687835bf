"""Processes that share a job, and end with it however it ends."""

import multiprocessing
import os
import signal
import threading
from collections.abc import Callable, Iterator
from concurrent.futures.process import BrokenProcessPool, ProcessPoolExecutor
from contextlib import contextmanager
from multiprocessing.connection import Connection, wait
from typing import Any

from arena.errors import ArenaError


@contextmanager
def workers(count: int) -> Iterator[Callable[..., Iterator[Any]]]:
    """Give a `map` that runs on so many processes."""
    if count <= 1:
        yield map
        return
    context = multiprocessing.get_context("spawn")
    lifeline, held = context.Pipe(duplex=False)
    try:
        # `held` closes first, so that the pool does not wait for work that is no longer wanted.
        with lifeline, ProcessPoolExecutor(count, context, _follow, (lifeline,)) as pool, held:
            yield pool.map
    except BrokenProcessPool:
        raise ArenaError("a worker was killed, perhaps for lack of memory. The same command goes on.") from None


def _follow(lifeline: Connection) -> None:
    def end_when_cut() -> None:
        wait([lifeline])
        os._exit(0)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=end_when_cut, daemon=True).start()
