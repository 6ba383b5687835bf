"""`arena.init`: writes a config that runs as it is."""

import shutil
from os import PathLike
from pathlib import Path

from arena.config.identity import LAB
from arena.errors import InputError


def init(folder: str | PathLike[str] = ".") -> Path:
    """Write engines.toml and the bundled snapshots into `folder`, and return the config's path."""
    config = Path(folder, "engines.toml")
    evaluations = {name: Path(folder, "eval", name) for name in ("baseline", "snapshots")}
    if Path(folder).is_file():
        raise InputError(f"{folder} is a file. Name a folder.")
    for path in (config, *evaluations.values()):
        if path.exists():
            raise InputError(f"{path} exists already, and is left as it is. Name another folder: arena init DIR")
    for name, path in evaluations.items():
        shutil.copytree(LAB / "data" / name, path)
    shutil.copyfile(Path(__file__).with_name("example.toml"), config)
    return config
