"""Start the bundled engine on standard input and output."""

import os
import sys


def main() -> None:
    # The engine does no linear algebra, and OpenBLAS would start a spinning thread per core as NumPy loads.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    from arena.lab.engine.protocol import Session

    with open(sys.stdin.fileno(), encoding="utf-8", errors="replace", closefd=False) as commands:
        Session().serve(commands)


if __name__ == "__main__":
    main()
