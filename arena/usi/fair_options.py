"""Decides which options an engine is sent: fair test settings, then the user's own, then its snapshot."""

import re
from collections.abc import Iterable, Iterator, Mapping

from arena.config.time_control import NODES_PER_MS, Limit
from arena.config.values import HASH_OPTIONS, THREAD_OPTIONS, Player
from arena.shogi.declaration import DeclarationRule
from arena.usi.errors import SetupError
from arena.usi.known_engines import KnownEngine
from arena.usi.loading import evaluation_options
from arena.usi.options import Option, nearest_offered

# Names are matched whatever their case, spaces, hyphens and underscores.
_THINKING_FLOORS = ("MinimumThinkingTime", "MinThinkingTime")
# Time held back for a network, which would shorten or stretch each search. They go to their lowest values.
_DELAYS = (
    *_THINKING_FLOORS,
    *("NetworkDelay", "NetworkDelay2", "MoveOverhead", "TimeMargin", "ThinkingTimeMargin"),
    *("ByoyomiMargin", "FischerMargin", "SuddenDeathMargin"),
)
# An engine that resigns early gives up games that its opponent would play on. Each goes as near to this as it can.
_NO_RESIGNING = {"ResignThreshold": 0, "ResignScore": -(10**6)}
_PLY_CAPS = ("MaxMovesToDraw", "DrawPly", "USI_MaxPly")
# EvalShare shares weights by their folder's path, so an overwritten snapshot would play the old ones.
_OFF = ("RoundUpToFullSecond", "EvalShare")
_NO_BOOK = {"USI_OwnBook": "false", "OwnBook": "false", "BookFile": "no_book", "BookDepth": "0"}
_KING_RULES = {"27-point": "CSARule27", "24-point": "CSARule24", "try": "TryRule", "none": "NoEnteringKing"}
_SEPARATORS = re.compile(r"[ _-]")


def _plain(name: str) -> str:
    return _SEPARATORS.sub("", name).casefold()


class PlayerOptions:
    """One player's options, checked against those that its engine advertises."""

    def __init__(self, player: Player, offered: Mapping[str, Option], known: KnownEngine) -> None:
        self._player = player
        self._known = known
        self.offered = dict(offered)
        self._by_case = {name.casefold(): option for name, option in offered.items()}
        self._by_plain_name = {_plain(name): option for name, option in offered.items()}
        self.varied = dict(self._checked(name, value) for name, value in player.varied.items())
        self._own = dict(self._checked(name, value) for name, value in player.options.items()) | self.varied
        if player.snapshot_option:
            self._named(player.snapshot_option)
        self.snapshot_option, evaluation = evaluation_options(player, self._own, self.find)
        self._own |= evaluation
        self._fair = dict(self._fair_settings())
        self._put_back: dict[str, str] = {}
        self._ply_cap = self._find_any_spelling(*_PLY_CAPS)
        floor = self._find_any_spelling(*_THINKING_FLOORS)
        self.least_thinking_ms = floor.nearest(0) if floor else 0

    def switched(self, player: Player) -> "PlayerOptions":
        """Return the settings for another player of the same process, with what is no longer varied put back."""
        settings = PlayerOptions(player, self.offered, self._known)
        settings._put_back = self._put_back | {name: self._named(name).default for name in self.varied}
        return settings

    def find(self, *names: str) -> Option | None:
        """Return the first of these options that the engine advertises."""
        return next((option for name in names if (option := self._by_case.get(name.casefold()))), None)

    def for_game(self, *, last_ply: int, rule: DeclarationRule, handicap: bool, nodes_as_time: bool) -> dict[str, str]:
        values = self._put_back | self._fair
        if self._ply_cap:
            values[self._ply_cap.name] = str(self._ply_cap.nearest(last_ply))
        if option := self.find("EnteringKingRule"):
            wanted = (_KING_RULES[rule] + "H" * handicap, _KING_RULES[rule])
            if choice := next((choice for choice in wanted if choice in option.choices or not option.choices), None):
                values[option.name] = choice
        if option := self.find("nodestime"):
            values[option.name] = str(NODES_PER_MS * nodes_as_time)
        return values | self._own

    def warnings(self, rule: DeclarationRule, limits: Iterable[Limit]) -> Iterator[str]:
        if self._player.threads > 1 and not self._find_any_spelling(*THREAD_OPTIONS):
            yield f"it has no option for threads, so threads = {self._player.threads} only reserves cores"
        if (option := self.find(*HASH_OPTIONS)) and option.nearest(self._player.hash_mb) != self._player.hash_mb:
            yield f"its {option.name} cannot be {self._player.hash_mb}, so it is {self._fair[option.name]}"
        if (option := self.find("EnteringKingRule")) and option.choices and _KING_RULES[rule] not in option.choices:
            yield f"it does not offer the {rule} declaration rule, by which it will be judged"

    def _find_any_spelling(self, *names: str) -> Option | None:
        return next((option for name in names if (option := self._by_plain_name.get(_plain(name)))), None)

    def _checked(self, name: str, value: str) -> tuple[str, str]:
        option = self._named(name)
        return option.name, option.checked(value)

    def _named(self, name: str) -> Option:
        if option := self.find(name):
            return option
        # The protocol lets a GUI send these two to an engine that does not advertise them.
        if name in ("USI_Hash", "USI_Ponder") and not self.find(name.removeprefix("USI_")):
            return Option(name, "string")
        fix = nearest_offered(name, self.offered)
        raise SetupError("options", f"it has no option {name!r}. {fix}")

    def _fair_settings(self) -> Iterator[tuple[str, str]]:
        player, find = self._player, self._find_any_spelling
        if option := find(*THREAD_OPTIONS):
            yield option.name, option.checked(str(player.threads))
        if option := find(*HASH_OPTIONS):
            yield option.name, str(option.nearest(player.hash_mb))
        elif self._known.takes_usi_hash:
            yield "USI_Hash", str(player.hash_mb)
        if option := find("USI_Ponder", "Ponder"):
            yield option.name, str(player.ponder).lower()
        # YaneuraOu's last line is often a bound, and by default it prints no exact score in a search's first 0.3 s.
        for name, number in (dict.fromkeys((*_DELAYS, "PvInterval"), 0) | _NO_RESIGNING).items():
            if (option := find(name)) and option.kind == "spin":
                yield option.name, str(option.nearest(number))
        for name in _OFF:
            if option := find(name):
                yield option.name, "false"
        # Where BookFile offers no choices it is a file's name, and `no_book` would be a missing file.
        no_book = {
            option.name: value
            for name, value in _NO_BOOK.items()
            if (option := find(name)) and (name != "BookFile" or value in option.choices)
        }
        # A user who turns on one of these wants the book, and the others would undo that.
        if all(self._own.get(name, value) == value for name, value in no_book.items()):
            yield from no_book.items()
