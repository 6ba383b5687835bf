"""Start the bundled engine on standard input and output."""

import gc
import os
import sys
from contextlib import suppress


def main() -> None:
    # The engine does no linear algebra, and OpenBLAS would start a spinning thread per core as NumPy loads.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # The search makes no cycles, and one collection over its tables would cost a fast move its whole time.
    gc.disable()
    from arena.lab.engine.protocol import Session

    sys.stdin.reconfigure(encoding="utf-8", errors="replace")  # type: ignore[union-attr]
    session = Session()
    try:
        with suppress(KeyboardInterrupt):
            session.serve(sys.stdin)
    finally:
        session.stop()


if __name__ == "__main__":
    main()
