"""Decides which options an engine is sent: fair test settings, then the user's own, then its snapshot."""

import os
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path

from arena.config.time_control import NODES_PER_MS, Limit
from arena.config.values import HASH_OPTIONS, SNAPSHOT_OPTIONS, THREAD_OPTIONS, Player
from arena.shogi.declaration import DeclarationRule
from arena.usi.errors import SetupError
from arena.usi.options import Option, nearest_offered

# Time held back for a network, which would shorten or stretch each search. They go to their lowest values.
_DELAYS = ("NetworkDelay", "NetworkDelay2", "MinimumThinkingTime", "Byoyomi_Margin", "Time_Margin", "Move Overhead")
_NO_BOOK = {"USI_OwnBook": "false", "OwnBook": "false", "BookFile": "no_book", "BookDepth": "0"}
_KING_RULES = {"27-point": "CSARule27", "24-point": "CSARule24", "try": "TryRule", "none": "NoEnteringKing"}


class Settings:
    """One player's options, checked against those that its engine advertises."""

    def __init__(self, player: Player, offered: Mapping[str, Option]) -> None:
        self._player = player
        self._offered = {name.casefold(): option for name, option in offered.items()}
        self._own = dict(self._checked(name, value) for name, value in player.options.items())
        self.snapshot_option = self._snapshot_option()
        if player.snapshot and self.snapshot_option:
            self._own[self.snapshot_option] = player.snapshot
        self._join_model_path()
        self._fair = dict(self._fair_settings())

    def find(self, *names: str) -> Option | None:
        """Return the first of these options that the engine advertises."""
        return next((self._offered[name.casefold()] for name in names if name.casefold() in self._offered), None)

    def for_game(self, *, last_ply: int, rule: DeclarationRule, handicap: bool, nodes_as_time: bool) -> dict[str, str]:
        values = dict(self._fair)
        if option := self.find("MaxMovesToDraw"):
            values[option.name] = str(option.nearest(last_ply))
        if option := self.find("EnteringKingRule"):
            wanted = (_KING_RULES[rule] + "H" * handicap, _KING_RULES[rule])
            if choice := next((choice for choice in wanted if choice in option.choices or not option.choices), None):
                values[option.name] = choice
        if option := self.find("nodestime"):
            values[option.name] = str(NODES_PER_MS * nodes_as_time)
        return values | self._own

    def warnings(self, rule: DeclarationRule, limits: Iterable[Limit]) -> Iterator[str]:
        if any(limit.rtime_ms for limit in limits) and not self.find("NetworkDelay2"):
            yield "it does not look like YaneuraOu, so it may ignore `go rtime`. Byoyomi is understood by all"
        if self._player.threads > 1 and not self.find(*THREAD_OPTIONS):
            yield f"it has no option for threads, so threads = {self._player.threads} only reserves cores"
        if (option := self.find(*HASH_OPTIONS)) and option.nearest(self._player.hash_mb) != self._player.hash_mb:
            yield f"its {option.name} cannot be {self._player.hash_mb}, so it is {self._fair[option.name]}"
        if (option := self.find("EnteringKingRule")) and option.choices and _KING_RULES[rule] not in option.choices:
            yield f"it does not offer the {rule} declaration rule, by which it will be judged"

    def default_paths(self) -> tuple[str, ...]:
        """Return the evaluation files that it reads although nobody named them."""
        unset = (option for name in SNAPSHOT_OPTIONS if (option := self.find(name)) and option.name not in self._own)
        return tuple(option.default for option in unset if option.default.strip("./\\"))

    def _checked(self, name: str, value: str) -> tuple[str, str]:
        option = self._named(name)
        return option.name, option.checked(value)

    def _named(self, name: str) -> Option:
        if option := self.find(name):
            return option
        # The protocol lets a GUI send these two to an engine that does not advertise them.
        if name in ("USI_Hash", "USI_Ponder") and not self.find(name.removeprefix("USI_")):
            return Option(name, "string")
        fix = nearest_offered(name, [option.name for option in self._offered.values()])
        raise SetupError("options", f"it has no option {name!r}. {fix}")

    def _snapshot_option(self) -> str | None:
        if self._player.snapshot_option:
            return self._named(self._player.snapshot_option).name
        snapshot = self._player.snapshot
        if not snapshot or any(snapshot in part for part in self._player.command):
            return None
        for_files = ("DNN_Model", "EvalFile") if os.path.isfile(snapshot) else ()
        if option := self.find(*for_files, *SNAPSHOT_OPTIONS):
            return option.name
        raise SetupError(
            "options",
            f"it has none of the options that load a snapshot ({', '.join(SNAPSHOT_OPTIONS)}). "
            "Name its own with snapshot_option, or put {snapshot} in the command.",
        )

    def _join_model_path(self) -> None:
        """FukauraOu joins EvalDir and DNN_Model into one path; dlshogi's DNN_Model stands alone."""
        model, folder = self.find("DNN_Model"), self.find("EvalDir")
        if not model or model.name not in self._own:
            return
        path = Path(self._player.folder, self._own[model.name])
        if not folder:
            self._own[model.name] = str(path)
        elif self.snapshot_option == model.name:
            self._own |= {folder.name: str(path.parent), model.name: path.name}

    def _fair_settings(self) -> Iterator[tuple[str, str]]:
        player = self._player
        if option := self.find(*THREAD_OPTIONS):
            yield option.name, option.checked(str(player.threads))
        if option := self.find(*HASH_OPTIONS):
            yield option.name, str(option.nearest(player.hash_mb))
        if option := self.find("USI_Ponder", "Ponder"):
            yield option.name, str(player.ponder).lower()
        for name in _DELAYS:
            if option := self.find(name):
                yield option.name, str(option.nearest(0))
        if option := self.find("RoundUpToFullSecond"):
            yield option.name, "false"
        no_book = {
            option.name: value
            for name, value in _NO_BOOK.items()
            if (option := self.find(name)) and value in (option.choices or [value])
        }
        # A user who turns on one of these wants the book, and the others would undo that.
        if all(self._own.get(name, value) == value for name, value in no_book.items()):
            yield from no_book.items()
