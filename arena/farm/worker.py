"""The process of a local slot: pickled tasks on standard input, pickled replies on standard output."""

import os
import pickle
import queue
import signal
import sys
import threading
import traceback
from contextlib import suppress
from typing import TYPE_CHECKING, NoReturn

if TYPE_CHECKING:
    from arena.farm.messages import Task


def main() -> None:
    # NumPy, which cshogi imports, would start a thread for each core. Engines are given their own value.
    os.environ["OMP_NUM_THREADS"] = "1"
    from arena.farm.slot import Slot, SlotClosedError

    replies = os.fdopen(os.dup(sys.stdout.fileno()), "wb")
    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())
    tasks: queue.SimpleQueue[Task] = queue.SimpleQueue()
    slot = Slot(*pickle.load(sys.stdin.buffer))

    def work() -> None:
        with suppress(BrokenPipeError):
            while True:
                reply: object
                try:
                    reply = slot.handle(tasks.get())
                except SlotClosedError:
                    return
                except Exception as error:  # such as a full disk under the log: the driver raises it
                    error.add_note(traceback.format_exc())
                    reply = error
                pickle.dump(reply, replies)
                replies.flush()

    threading.Thread(target=work, daemon=True).start()
    # The input ends when the driver does, however it died.
    with suppress(EOFError, pickle.UnpicklingError):
        while True:
            tasks.put(pickle.load(sys.stdin.buffer))
    slot.close()
    _end_own_group()


def _end_own_group() -> NoReturn:
    """Take along whatever the engines left behind."""
    if sys.platform != "win32":
        os.killpg(os.getpid(), signal.SIGKILL)
    os._exit(0)


if __name__ == "__main__":
    main()
