"""`arena.init`: writes a first config, for the bundled engine or for the user's own."""

import os
import shutil
from pathlib import Path

import tomlkit

from arena.config.paths import absolute, portable
from arena.config.values import BUNDLED_ENGINE, LAB
from arena.errors import InputError
from arena.files import make_folder
from arena.runner.quick_match import Place, existing_path, existing_program

_HEAD = """\
# Paths are relative to this file. Put a Windows path in 'single quotes'.

[match]
mode = "{mode}"   # "peak" finds the best snapshot. "gauntlet" measures each one. Also "sprt" and "round-robin"
time = "b1000"   # byoyomi in ms. Also t300000/i3000 (main time, increment), n100000 (nodes), d8 (depth)
games = 2000   # for each pairing; raise it and run again to extend the run
threads = 1
hash = 256   # MB
# openings = "taya36.sfen"   # default: the bundled book
"""
_OPTIONS = "# options = { FV_SCALE = 24 }   # USI options"


def init(
    folder: Place = ".", *, engine: Place | None = None, baseline: Place | None = None, snapshots: Place | None = None
) -> Path:
    """Write engines.toml into `folder`, and return its path.

    It is for `engine`, with the evaluation `baseline` and the pattern `snapshots`, all as seen from the working
    folder. Without `engine` it is an example that runs as it is, with the bundled engine and its snapshots.
    """
    config = Path(folder, "engines.toml")
    if engine is None and (baseline or snapshots):
        raise InputError("--baseline and --snapshots are for your own engine. Name it too, with --engine PATH.")
    bundled = {} if engine else {name: Path(folder, "eval", name) for name in ("baseline", "snapshots")}
    if Path(folder).is_file():
        raise InputError(f"{folder} is a file. Name a folder; an engine goes after --engine.")
    for path in (config, *bundled.values()):
        if path.exists():
            raise InputError(f"{path} exists already, and is left as it is. Name another folder: arena init DIR")
    if engine:
        text = _own_config(Path(folder).absolute(), engine, baseline, snapshots)
    else:
        text = Path(__file__).with_name("example.toml").read_text(encoding="utf-8")
    make_folder(Path(folder))
    for name, path in bundled.items():
        shutil.copytree(LAB / "data" / name, path)
    config.write_text(text, encoding="utf-8")
    return config


def _own_config(folder: Path, engine: Place, baseline: Place | None, snapshots: Place | None) -> str:
    program = existing_program(engine)
    command = f"command = {_quoted(program if program == BUNDLED_ENGINE else _seen_from(folder, program))}"
    pattern = snapshots and _quoted(_seen_from(folder, _pattern(snapshots)))
    if baseline:
        evaluation = f"eval = {_quoted(_seen_from(folder, existing_path(baseline, '--baseline')))}"
    else:
        evaluation = '# eval = "eval/base"'
    base = ["[engines.base]   # the first engine is the baseline", command, evaluation, _OPTIONS, ""]
    if pattern and not baseline:
        lines = ["[engines.new]   # its first snapshot is the baseline", command, _OPTIONS]
    else:
        lines = [*base, "[engines.new]", 'extends = "base"']
    if pattern:
        lines.append(f"snapshots = {pattern}   # a player for each match: new/0, new/1, ...")
    else:
        lines += ['# eval = "eval/new"   # one evaluation', '# snapshots = "evalsave/*"   # or a player for each match']
    return "\n".join([_HEAD.format(mode="peak" if pattern else "gauntlet"), *lines, ""])


def _pattern(snapshots: Place) -> Path:
    """Return the pattern as an absolute path. A folder of folders stands for those in it."""
    path = absolute(os.fspath(snapshots), Path.cwd())
    return path / "*" if path.is_dir() and any(entry.is_dir() for entry in path.iterdir()) else path


def _seen_from(folder: Path, path: Place) -> str:
    """Return a relative path for what lies in the folder or the working folder, so that they can be moved."""
    near = any(Path(path).is_relative_to(root) for root in (folder, Path.cwd())) and folder.is_relative_to(Path.cwd())
    relative = portable(os.path.relpath(path, folder)) if near else ""
    if not near or absolute(relative, folder) != Path(path):  # `..` would leave a linked folder by another way
        return Path(path).as_posix()
    return relative if "/" in relative else f"./{relative}"


def _quoted(text: str) -> str:
    return tomlkit.string(text).as_string()
