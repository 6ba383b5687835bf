"""`arena.match`: two programs, or one with two evaluations, played with no config file."""

import os
import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from arena.config.paths import absolute, find_program
from arena.config.settings import plain
from arena.config.toml_errors import Document, Setting
from arena.errors import InputError
from arena.runner.run import run

if TYPE_CHECKING:
    from arena.report.results import Results

DEFAULTS = {"time": "b100", "games": 200}
"""Far fewer and shorter games than a config file's defaults, so that an answer comes in minutes."""
Place = str | os.PathLike[str]
Options = Mapping[str, Any] | Sequence[str]
"""USI options with their values, or strings of the form NAME=VALUE."""


def match(
    a: Place,
    b: Place | None = None,
    *,
    evals: Place | Sequence[Place] = (),
    options: Options = (),
    options_a: Options = (),
    options_b: Options = (),
    openings: Place | None = None,
    **arguments: Any,
) -> "Results":
    """Play program `a` against `b`, or against itself with another evaluation or other options. The result is `a`'s.

    `evals` is one evaluation for both sides, or one for each. The other arguments are those of `arena.run`.
    """
    evals = [evals] if isinstance(evals, str | os.PathLike) else list(evals)
    if len(evals) > 2:
        raise InputError(f"--eval is given {len(evals)} times, and a match has two sides. Give it once or twice.")
    if b is None and len(evals) < 2 and not (options_a or options_b):
        raise InputError(
            "a match needs two sides. Give two programs (arena match A B), "
            "or one with two evaluations (arena match A --eval NEW --eval OLD)."
        )
    programs = [existing_program(program) for program in (a, a if b is None else b)]
    evaluations = [str(existing_path(path, "--eval")) for path in (*evals, *evals)[:2]]
    shared = _options(options, "--option")
    own = [_options(options_a, "--option-a"), _options(options_b, "--option-b")]
    names = _names(programs, evaluations, own)

    engines: dict[str, dict[str, Any]] = {}
    settings = [Setting(("match", "openings"), os.fspath(openings), "--openings")] if openings else []
    for side in (1, 0):  # the first engine is the baseline
        engines[names[side]] = {"command": programs[side]} | ({"eval": evaluations[side]} if evals else {})
        engines[names[side]]["options"] = {}
        for flag, given in (("--option", shared), (f"--option-{'ab'[side]}", own[side])):
            settings += [Setting(("engines", names[side], "options", key), given[key], flag) for key in given]
    # The document's name is that of the run's folder, from which an ending would be cut.
    stem = "-vs-".join(re.sub(r"[^\w=+-]+", "_", name)[:40] for name in names)
    return run(Document(Path(stem), tables={"match": DEFAULTS, "engines": engines}, settings=(*settings,)), **arguments)


def existing_program(written: Place) -> str:
    """Return the absolute path of a program that was named on the command line."""
    try:
        return find_program(os.fspath(written), Path.cwd())
    except ValueError as error:
        is_config = Path(written).suffix == ".toml"
        raise InputError(
            f"{written} is a config file. Play it with: arena run {written}" if is_config else f"{error}."
        ) from None


def existing_path(written: Place, flag: str) -> Path:
    if not (path := absolute(os.fspath(written), Path.cwd())).exists():
        raise InputError(f"{flag}: there is no {path}. Correct the path.")
    return path


def _options(given: Options, flag: str) -> dict[str, Any]:
    if isinstance(given, Mapping):
        return dict(plain(given))
    parts = [text.partition("=") for text in ([given] if isinstance(given, str) else given)]
    if bare := [name for name, equals, _ in parts if not equals]:
        raise InputError(f"{flag} {bare[0]}: it has no value. Write NAME=VALUE, as in {flag} FV_SCALE=24.")
    return {name.strip(): value.strip() for name, _, value in parts}


def _names(programs: list[str], evaluations: list[str], options: list[dict[str, Any]]) -> list[str]:
    """Name the two sides by what tells them apart."""
    programs = [re.sub(r"(?i)\.exe$", "", program) for program in programs]
    differing = [_endings(*paths) for paths in (programs, evaluations) if len(set(paths)) == 2]
    names = ["+".join(parts) for parts in zip(*differing, strict=True)] or [Path(programs[0]).name] * 2
    names = [
        "/".join([name, *(f"{key}={value}" for key, value in its.items())])[:150]
        for name, its in zip(names, options, strict=True)
    ]
    return names if names[0] != names[1] else [f"{names[0]}-a", f"{names[1]}-b"]


def _endings(first: str, second: str) -> list[str]:
    """Return the shortest endings of two paths that differ, and are more than a number.

    >>> _endings("/x/run/19", "/x/rival"), _endings("/x/new/engine", "/x/old/engine")
    (['run/19', 'rival'], ['new/engine', 'old/engine'])
    """
    paths = [Path(path).parts for path in (first, second)]
    length = next(n for n in range(1, max(map(len, paths)) + 1) if paths[0][-n:] != paths[1][-n:])
    return ["/".join(parts[-(length + parts[-length:][0].isdecimal()) :]) for parts in paths]
