"""Gives an engine its evaluation, and recognises in what it prints a failed load or an overridden option."""

import os
import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from pathlib import Path

from arena.config.content import files_of
from arena.config.values import FILE_OPTIONS, MODEL_OPTIONS, SNAPSHOT_OPTIONS, Player
from arena.usi.errors import SetupError
from arena.usi.options import Option

_FAILURE = re.compile(
    r"\berror\s*!|file not found|no such (option|file)|\(os error \d+\)|\b(load|loading|open) failed"
    r"|\b(failed to|unable to|cannot|can't|could not|couldn't) (load|read|open)",
    re.IGNORECASE,
)
_ANY_ERROR = re.compile(r"\berror\s*:(?!\s*\d*\.\d)", re.IGNORECASE)
_ABOUT_A_BOOK = re.compile(r"\.(db|ybb)\b|book\.bin|\bno_book\b|\bbook( |file|$)", re.IGNORECASE)
_ABOUT_A_LIBRARY = re.compile(r"\.(so|dll|dylib)\b|\blibrar(y|ies)\b", re.IGNORECASE)
_ABOUT_AN_EVALUATION = re.compile(
    r"eval|nnue|model|weight|param|\bnet(work)?\b|\.(bin|onnx|np[yz]|pth?)\b", re.IGNORECASE
)
_OVERRIDE = re.compile(r"engine option override\. name = (.+?) , value = ?(.*)")


def evaluation_options(
    player: Player, own: Mapping[str, str], find: Callable[..., Option | None]
) -> tuple[str | None, dict[str, str]]:
    """Return the option that takes the player's snapshot, and the values that point the engine at its evaluation.

    `own` holds the user's options as the engine spells them, and `find` gives the first advertised of some names.
    """
    taker = _snapshot_option(player, find)
    values = {}
    if taker and player.snapshot:
        values[taker] = player.snapshot
        # `prepare` always makes a folder, and some options take a file.
        if player.checkpoint and taker in FILE_OPTIONS and (made := list(files_of(Path(player.snapshot)))):
            values[taker] = str(max(made, key=os.path.getsize))
    model, folder = find(*MODEL_OPTIONS), find("EvalDir")
    if model and (given := values.get(model.name, own.get(model.name))):
        # FukauraOu joins EvalDir and the model's name into one path. dlshogi's model stands alone.
        path = Path(player.folder, given)
        if not folder:
            values[model.name] = str(path)
        elif taker == model.name:
            values |= {folder.name: str(path.parent), model.name: path.name}
    return taker, values


def _snapshot_option(player: Player, find: Callable[..., Option | None]) -> str | None:
    if player.snapshot_option:
        option = find(player.snapshot_option)
        return option.name if option else player.snapshot_option
    if not player.snapshot or any(player.snapshot in part for part in player.command):
        return None
    takes_a_file = os.path.isfile(player.snapshot) or player.checkpoint
    if option := find(*(FILE_OPTIONS if takes_a_file else ()), *SNAPSHOT_OPTIONS):
        return option.name
    raise SetupError(
        "options",
        f"it has none of the options that load a snapshot ({', '.join(SNAPSHOT_OPTIONS)}). "
        "Name its own with snapshot_option, or put {snapshot} in the command.",
    )


def check_loading(lines: list[str], sent: Mapping[str, str]) -> dict[str, str]:
    """Raise SetupError unless the engine loaded what it was sent. Return the options that its own files pinned."""
    names = {name.casefold(): name for name in sent}
    pinned = {}
    for line, words in _without_paths(lines, sent):
        if override := _OVERRIDE.search(line):
            name, value = names.get(override[1].casefold(), override[1]), override[2]
            if sent.get(name, value).casefold() != value.casefold():
                raise SetupError(
                    "load",
                    f"option {name} was set to {sent[name]!r}, but the engine overrides it with {value!r}. Remove it "
                    "from engine_options.txt or eval_options.txt, or give the same value in `options`.",
                )
            pinned[name] = value
        elif (_FAILURE.search(words) or _ANY_ERROR.search(words)) and not _ABOUT_A_BOOK.search(words):
            raise SetupError("load", f"it reported a failed load: {line}")
    return pinned


def check_side_output(lines: list[str], sent: Mapping[str, str]) -> None:
    """Raise SetupError if standard error or a first search reports a failed load.

    The test is narrower than before `readyok`, since shells and libraries complain there of much that is harmless.
    """
    for line, words in _without_paths(lines, sent):
        is_harmless = _ABOUT_A_BOOK.search(words) or _ABOUT_A_LIBRARY.search(words)
        is_about_its_net = words != line or _ABOUT_AN_EVALUATION.search(words)
        if _FAILURE.search(words) and is_about_its_net and not is_harmless:
            raise SetupError("load", f"it reported a failed load: {line}")


def loading_warnings(lines: Iterable[str]) -> list[str]:
    """Return what the user should know of a load that worked."""
    if any("hash mismatch" in line for line in lines):
        return ["it reports a hash mismatch in its net. Some trainers cause that; else the architecture is wrong"]
    return []


def _without_paths(lines: Iterable[str], sent: Mapping[str, str]) -> Iterator[tuple[str, str]]:
    """Yield each line, and the line without the paths that were sent. A folder may be called "error: book"."""
    paths = [value for value in sent.values() if "/" in value or "\\" in value]
    for line in lines:
        words = line
        for path in paths:
            words = words.replace(path, "PATH")
        yield line, words
