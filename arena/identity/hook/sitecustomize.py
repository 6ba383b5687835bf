"""Logs the files that a Python engine imports or opens, where no tracer can. The log's form is tracer.py's."""

from __future__ import annotations  # the engine's Python may be old

import os
import sys
from typing import Any

_LOG = os.open(os.environ["ARENA_OPEN_LOG"], os.O_WRONLY | os.O_APPEND | getattr(os, "O_BINARY", 0))


def _log_open(event: str, arguments: tuple[Any, ...]) -> None:
    if event in ("open", "os.rename") and not isinstance(arguments[0], int):
        path, access = (arguments[0], arguments[2] & 3) if event == "open" else (arguments[1], os.O_WRONLY)
        path = os.path.abspath(path)
        stat = os.stat(path) if os.path.exists(path) else None
        stamp = f"{stat.st_size} {stat.st_mtime_ns} {stat.st_ctime_ns} {stat.st_ino}" if stat else ""
        os.write(_LOG, f"{'rw++'[access]}:{stamp}:".encode() + os.fsencode(path) + b"\0")


sys.addaudithook(_log_open)
