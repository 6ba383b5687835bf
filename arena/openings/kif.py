"""Reads the main line of KIF game records as openings."""

import re
import unicodedata
from collections.abc import Iterable, Iterator

import cshogi

from arena.openings.check import LineError, Opening
from arena.openings.record import Record, Square
from arena.shogi.handicaps import NAMED_STARTS

_PIECES = {"歩": "P", "香": "L", "桂": "N", "銀": "S", "金": "G", "角": "B", "飛": "R", "玉": "K", "王": "K"}
_PIECES |= {"と": "+P", "杏": "+L", "圭": "+N", "全": "+S", "馬": "+B", "龍": "+R", "竜": "+R"}
_PIECES |= {"成香": "+L", "成桂": "+N", "成銀": "+S"}
_PIECE = "|".join(_PIECES)
_DIGITS = "一二三四五六七八九"
_NUMBERS = {f"{'十' * (count > 9)}{['', *_DIGITS][count % 10]}": count for count in range(1, 19)}
_NUMBERS |= {str(count): count for count in range(1, 19)}

# These match a line in Unicode's NFKC form, where full-width digits, colons and spaces are ASCII.
_NUMBERED = re.compile(r"([0-9]{1,6})\s+(.*)")
_FIRST_MOVE = re.compile(r"0*1\s")
_MOVE = re.compile(
    rf"[▲△▼▽☗☖]?(?:([1-9])([1-9{_DIGITS}])同?|同)\s*({_PIECE})\s*[右左直上引寄行]*(成|不成)?(?:打|\(([1-9])([1-9])\))"
)
_ENDING = re.compile(r"中断|投了|持将棋|千日手|不?詰|切れ|時間切れ|反則|入玉|宣言|不戦|トライ|封じ手|最大手数|Time-up")
_RANK = re.compile(rf"\|((?:・|[v^]?(?:{_PIECE})){{9}})\|[{_DIGITS}]?")
_HAND = re.compile(r"([先下後上])手の持ち?駒\s*:(.*)")
_HELD = re.compile(rf"([歩香桂銀金角飛])({'|'.join(sorted(_NUMBERS, key=len, reverse=True))})?")
_TURN = re.compile(r"([先下後上])手番")
_HANDICAP = re.compile(r"手合割\s*:\s*(.*)")
_MOVES_HEADING = "手数--"


def read_kif(lines: Iterable[tuple[int, str]], plies: int | None) -> Iterator[Opening | LineError]:
    """Yield the first `plies` moves of each game in these numbered lines. Variations (変化) are left out."""
    game, last = _Game(plies), ""
    for number, line in lines:
        if not (text := line.strip()) or text[0] in "*#&":
            continue
        before, last = last, text
        if game.done and text[0] in "23456789":
            continue
        text = unicodedata.normalize("NFKC", text)
        starts_over = game.done and _FIRST_MOVE.match(text) and not before.startswith("変化")
        # In files that were joined, a start position, a heading or a first move after the moves opens the next game.
        sets_up = text.startswith(("|", _MOVES_HEADING)) or _HANDICAP.match(text) or _HAND.match(text)
        if starts_over or (game.playing and sets_up):
            yield game.opening()
            game = _Game(plies)
        try:
            game.read(number, text)
        except LineError as error:
            game.record.fail(error)
            game.done = game.playing and not text.startswith(_MOVES_HEADING)
    if game.record.line:
        yield game.opening()


class _Game:
    """One KIF game, read a line at a time."""

    def __init__(self, plies: int | None) -> None:
        self.record = Record(plies)
        self.playing = self.done = False
        self._handicap = ""
        self._ranks = 0
        self._turn: int | None = None
        self._next_number: int | None = None
        self._last_target: Square | None = None

    def read(self, number: int, text: str) -> None:
        if (numbered := _NUMBERED.match(text)) and not text.startswith("9 8 7"):
            self._start_play(number)
            if not self.done:
                self._move(number, int(numbered[1]), numbered[2])
        elif text.startswith(_MOVES_HEADING):
            self._start_play(number)
        elif self.playing and text.startswith(("変化", "まで")):
            self.done = True
        elif not self.done and (text[0] in "▲△☗☖" or _MOVE.match(text)):
            raise LineError(number, "the move has no number, as in the KI2 format. Save the game as KIF.")
        elif not self.done and text[0].isdigit() and _MOVE.search(text):
            raise _unreadable(number, text, "a move's number, a space and the move")
        elif not self.playing:
            self._set_up(number, text)

    def opening(self) -> Opening | LineError:
        try:
            self._start_play(self.record.line)
        except LineError as error:
            self.record.fail(error)
        return self.record.opening()

    def _set_up(self, number: int, text: str) -> None:
        if found := _HANDICAP.match(text):
            self._handicap = found[1]
        elif found := _HAND.match(text):
            self._read_hand(number, "".join(found[2].split()), white=found[1] in "後上")
        elif found := _TURN.match(text):
            self._turn = int(found[1] in "後上")
        elif text[0] == "|":
            self._read_rank(number, "".join(text.split()))
        else:
            return
        self.record.line = self.record.line or number

    def _read_hand(self, number: int, text: str, *, white: bool) -> None:
        if _HELD.sub("", text) not in ("", "なし"):
            raise LineError(number, f"{text[:40]!r} is not a list of pieces in hand, such as 飛 歩三.")
        for name, count in _HELD.findall(text):
            self.record.hands[_PIECES[name].lower() if white else _PIECES[name]] += _NUMBERS.get(count, 1)

    def _read_rank(self, number: int, text: str) -> None:
        if not (found := _RANK.fullmatch(text)):
            raise _unreadable(number, text, "a rank of nine squares")
        self._ranks += 1
        for file, (white, name) in zip(range(9, 0, -1), re.findall(f"(v?)(・|{_PIECE})", found[1]), strict=True):
            if name != "・":
                self.record.squares[file, self._ranks] = _PIECES[name].lower() if white else _PIECES[name]

    def _start_play(self, number: int) -> None:
        if self.playing:
            return
        record = self.record
        record.line = record.line or number
        self.playing = True
        if self._ranks not in (0, 9):
            raise LineError(record.line, f"the board diagram has {self._ranks} ranks, not 9.")
        if not self._ranks:
            if self._handicap and self._handicap not in NAMED_STARTS:
                fix = f"Add a board diagram, or name one of: {', '.join(NAMED_STARTS)}."
                raise LineError(record.line, f"the start position {self._handicap[:40]!r} is unknown. {fix}")
            record.set_up(NAMED_STARTS.get(self._handicap, cshogi.STARTING_SFEN))
        elif " w " in NAMED_STARTS.get(self._handicap, ""):
            record.turn = 1
        if self._turn is not None:
            record.turn = self._turn

    def _move(self, number: int, move_number: int, text: str) -> None:
        found = _MOVE.match(text)
        if _ENDING.match(text) or (found and self.record.full):
            self.done = True
            return
        if not found:
            raise _unreadable(number, text, "a KIF move such as ７六歩(77)")
        # A record that starts from a diagram may go on counting from the game's earlier moves.
        if self._next_number not in (None, move_number):
            raise LineError(number, f"move {move_number} stands where move {self._next_number} is due.")
        file, rank, name, promotion, from_file, from_rank = found.groups()
        target = (int(file), _NUMBERS[rank]) if file else self._last_target
        if target is None:
            raise LineError(number, "同 (the same square) has no move before it. Write the square.")
        origin = (int(from_file), int(from_rank)) if from_file else None
        self.record.move(number, _PIECES[name], origin, target, promotes=promotion == "成")
        self._next_number, self._last_target, self.done = move_number + 1, target, self.record.full


def _unreadable(number: int, text: str, expected: str) -> LineError:
    if "\ufffd" in text:
        return LineError(number, "the text is neither UTF-8 nor Shift_JIS. Save the file in one of them.")
    return LineError(number, f"{text[:40]!r} is not {expected}.")
