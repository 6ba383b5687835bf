"""Checks the address given to `--ray`, before anything slow is started."""

import socket
from urllib.parse import urlsplit

from arena.errors import InputError
from arena.farm.ray.messages import LOCAL

REACH_S = 4
"""How long a head may take to answer at first."""
FIND_THE_HEAD = "Give the address that `ray start --head` printed."
_AUTO = "auto"
_DEFAULT_PORT = 6379


def checked_address(written: str) -> str:
    """Return `local`, `auto`, or a HOST:PORT at which something answers. Raises InputError."""
    address = written.strip()
    if address.lower() in (LOCAL, _AUTO):
        return address.lower()
    try:
        parts = urlsplit(f"//{address}")
        if not parts.hostname or parts.netloc != address or address.endswith(":"):
            raise ValueError
        socket.create_connection((parts.hostname, parts.port or _DEFAULT_PORT), REACH_S).close()
    except ValueError:
        raise InputError(
            f"--ray: {written!r} is not the address of a Ray head. Give `local`, or the HOST:PORT that "
            f"`ray start --head` printed, such as 10.0.0.1:{_DEFAULT_PORT}, without ray:// or http://."
        ) from None
    except OSError as error:
        raise InputError(
            f"--ray {address}: nothing answers there ({error.strerror or error}). {FIND_THE_HEAD} Check the firewall."
        ) from error
    return address if parts.port is not None else f"{address}:{_DEFAULT_PORT}"
