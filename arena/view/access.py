"""The address of a run's live page: known only to its user, and the same after a restart."""

import hmac
import os
import secrets
import tempfile
from pathlib import Path
from typing import NamedTuple

from arena.errors import ArenaError

_PORTS = range(20_000, 30_000)
"""Below those that systems hand out for outgoing connections."""
_PORTS_TRIED = 20


class Address(NamedTuple):
    """The secret first part of every path, and the ports to try in turn."""

    token: str
    ports: list[int]


def user_key(folder: Path) -> bytes:
    """Return the user's key, making it at first use in a file that only they can read."""
    path = folder / "view.key"
    try:
        if not path.is_file() or not path.stat().st_size:
            folder.mkdir(parents=True, exist_ok=True)
            with tempfile.NamedTemporaryFile(dir=folder, delete=False) as new:
                new.write(secrets.token_hex(32).encode())
            os.replace(new.name, path)
        return path.read_bytes()
    except OSError as error:
        raise ArenaError(
            f"{path} cannot hold the key that keeps other users out of the page ({error.strerror}). "
            "Make its folder writable, or name another in XDG_CONFIG_HOME (on Windows, APPDATA)."
        ) from None


def address_of(run: Path, key: bytes) -> Address:
    digest = hmac.digest(key, os.fsencode(os.path.normcase(os.path.realpath(run))), "sha256")
    first = int.from_bytes(digest[16:])
    return Address(digest[:16].hex(), [_PORTS[(first + 499 * step) % len(_PORTS)] for step in range(_PORTS_TRIED)])
