"""Where arena keeps what it could make or fetch again."""

import os
from pathlib import Path


def cache_folder() -> Path:
    usual = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "arena")
    return Path(os.environ.get("ARENA_CACHE") or usual).absolute()
