"""The process of a local slot. It is sent its settings and then tasks, and sends back replies."""

import os
import queue
import sys
import threading

import psutil

from arena.farm.child_process import Parent


def main() -> None:
    driver = Parent()
    # NumPy, which cshogi imports, would start a thread for each core. Engines are given their own value.
    os.environ["OMP_NUM_THREADS"] = "1"
    from arena.farm.messages import Task
    from arena.farm.slot import Slot, serve

    messages = driver.messages()
    if not (opening := next(messages, None)):
        return
    settings, budget_mb, cores = opening
    if cores and sys.platform != "darwin":
        psutil.Process().cpu_affinity(cores)
    slot = Slot(settings, budget_mb)
    tasks: queue.SimpleQueue[Task] = queue.SimpleQueue()
    threading.Thread(target=serve, args=(iter(tasks.get, None), slot.handle, driver.send), daemon=True).start()
    for task in messages:
        tasks.put(task)
    slot.close()
    driver.leave()


if __name__ == "__main__":
    main()
