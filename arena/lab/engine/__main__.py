"""Start the bundled engine on standard input and output."""

import gc
import os
import sys
from contextlib import suppress


def main() -> None:
    if {"-h", "--help"} & set(sys.argv):
        print("arena's small shogi engine. It takes no arguments, and speaks USI on standard input and output.")
        return
    # The engine does no linear algebra, and OpenBLAS would start a spinning thread per core as NumPy loads.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # The search makes no cycles, and one collection over its tables would cost a fast move its whole time.
    gc.disable()
    from arena.lab.engine.inbox import Inbox
    from arena.lab.engine.protocol import Session

    # Not sys.stdin, and never closed: closing would wait on a thread that may still be reading.
    commands = open(sys.stdin.fileno(), encoding="utf-8", errors="replace", closefd=False)  # noqa: SIM115
    with suppress(KeyboardInterrupt):
        Session(Inbox(commands)).serve()


if __name__ == "__main__":
    main()
