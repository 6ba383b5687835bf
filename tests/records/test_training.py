"""hcpe and psv records, decoded bit by bit without cshogi and compared with python-shogi's replay."""

from collections import Counter

import pytest
import shogi

from arena.exports.export import export
from arena.exports.training import psv_records
from arena.records import FAULTS, MATE, NO_SCORE, SEARCH_LAYOUT, Game, Reason

SIZES = {"hcpe": 38, "psv": 40}
# A piece's code, first bit first. On the board a 1 goes before it.
SHARED_CODES = {"0": "p", "100": "l", "1110": "g", "11110": "b", "11111": "r"}
CODES = {"hcpe": SHARED_CODES | {"110": "n", "101": "s"}, "psv": SHARED_CODES | {"101": "n", "110": "s"}}
SHORT_SCORES = {70_000: 30_000, -70_000: -30_000, MATE - 5: 31_995, 4 - MATE: -31_996, MATE: 32_000}


def square(number):
    return f"{number // 9 + 1}{'abcdefghi'[number % 9]}"


def decode_position(data, format, *, full_set):
    bits = list(f"{int.from_bytes(data, 'little'):0256b}")

    def number(width):
        return sum(int(bits.pop()) << place for place in range(width))

    def piece(*, in_hand):
        code = ""
        while code not in CODES[format]:
            code += bits.pop()
        letter = CODES[format][code]
        flags = [number(1) for _ in range(1 if letter == "g" else 2)]
        white_first = format == "hcpe" and not in_hand
        white, *promoted = flags if white_first else flags[::-1]
        if in_hand and format == "hcpe" and letter == "r":
            # In hand, hcpe tells a bishop from a rook by the bit that psv leaves clear.
            letter = "br"[promoted.pop()]
        return "+" * sum(promoted) + (letter if white else letter.upper())

    turn = number(1)
    board = {square(number(7)): king for king in "Kk"}
    for name in map(square, range(81)):
        if name not in board and number(1):
            board[name] = piece(in_hand=False)
    hands = Counter()
    # Pieces that are missing from the set are written after the hands, in a way of their own.
    while bits and full_set:
        hands[piece(in_hand=True)] += 1
    return turn, board, hands


def expected_position(board, *, full_set):
    pieces = {name: board.piece_at(at).symbol() for at, name in enumerate(shogi.SQUARE_NAMES) if board.piece_at(at)}
    hands = {
        shogi.Piece(kind, side).symbol(): count
        for side in shogi.COLORS
        for kind, count in board.pieces_in_hand[side].items()
    }
    return board.turn, pieces, Counter(hands if full_set else {})


def decode_move(code, format):
    target, origin = square(code & 127), code >> 7 & 127
    if format == "hcpe":
        return f"{'PLNSBRG'[origin - 81]}*{target}" if origin > 80 else square(origin) + target + "+" * (code >> 14)
    return f"{'PLNSBRG'[origin - 1]}*{target}" if code >> 14 & 1 else square(origin) + target + "+" * (code >> 15)


def expected_score(score, format):
    if format == "hcpe" or score in SHORT_SCORES:
        return SHORT_SCORES.get(score, score)
    # The smallest internal value that YaneuraOu would print as this score or a larger one.
    size = next(value for value in range(abs(score) + 1) if value * 100 // 90 >= abs(score))
    return size if score > 0 else -size


def test_a_psv_holds_the_value_from_which_yaneuraou_printed_its_score():
    values = [0, 1, 8, 9, 10, 899, -899, 2700, -2701]
    searches = b"".join(SEARCH_LAYOUT.pack(1, int(100 * value / 90), 1, 1) for value in values)
    game = Game("a", "b", "startpos", "1g1f 1c1d 2g2f 2c2d 3g3f 3c3d 4g4f 4c4d 5g5f", None, Reason.MAX_PLIES, searches)
    assert [int.from_bytes(record[32:34], "little", signed=True) for record in psv_records(game)] == values


def scored_moves(games):
    for game in games:
        board = shogi.Board()
        board.push_usi_position_cmd(f"position {game.position}")
        for move, search in zip(game.moves.split(), game.searches(), strict=False):
            if search.score != NO_SCORE:
                yield game, board, move, search.score
            board.push_usi(move)


@pytest.mark.parametrize("format", SIZES)
def test_each_scored_move_is_a_record_with_the_right_points_of_view(run, games, tmp_path, format):
    export(run, format, tmp_path / "out")
    data, size = (tmp_path / "out").read_bytes(), SIZES[format]
    records = [data[at : at + size] for at in range(0, len(data), size)]
    clean = [game for game in games if game.reason not in FAULTS]
    seen = set()
    for record, (game, board, move, score) in zip(records, scored_moves(clean), strict=True):
        full_set = "/9/ppppppppp/" not in game.position
        assert decode_position(record[:32], format, full_set=full_set) == expected_position(board, full_set=full_set)
        assert int.from_bytes(record[32:34], "little", signed=True) == expected_score(score, format)
        assert decode_move(int.from_bytes(record[34:36], "little"), format) == move
        if format == "hcpe":
            assert record[36:] == bytes([{None: 0, shogi.BLACK: 1, shogi.WHITE: 2}[game.winner], 0])
        else:
            assert int.from_bytes(record[36:38], "little") == board.move_number
            assert record[38:] == bytes([{None: 0, board.turn: 1, 1 - board.turn: 255}[game.winner], 0])
        seen |= set(move)
    assert {"+", "*"} <= seen


def test_what_is_left_out_is_counted_and_faults_can_be_asked_for(run, games, tmp_path, capsys):
    export(run, "psv", tmp_path / "out")
    warnings = capsys.readouterr().err
    assert f"lost by a fault: {sum(game.reason in FAULTS for game in games)}." in warnings
    assert "gave no score" in warnings
    export(run, "psv", tmp_path / "out", endings=["time"])
    on_time = [game for game in games if game.reason is Reason.TIME]
    assert (tmp_path / "out").stat().st_size == 40 * len(list(scored_moves(on_time))) > 0
