"""KIF, CSA and USI exports, read by cshogi, by python-shogi, by tsshogi and as an opening book."""

from dataclasses import replace

import cshogi
import cshogi.CSA
import pytest
import shogi
import shogi.CSA
import shogi.KIF

from arena.exports.export import export
from arena.openings.read import read_file
from arena.records import FAULTS, MATE, NO_SCORE, SEARCH_LAYOUT, Game, Reason, Side
from arena.shogi.referee import split_position

# By reason and by whether the side to move won (1), drew (0) or lost (-1): the CSA line, then tsshogi's name in KIF.
ENDINGS = {
    (Reason.CHECKMATE, -1): ("%TORYO", "mate"),
    (Reason.NO_LEGAL_MOVE, -1): ("%TORYO", "mate"),
    (Reason.RESIGN, -1): ("%TORYO", "resign"),
    (Reason.REPETITION, 0): ("%SENNICHITE", "repetitionDraw"),
    (Reason.PERPETUAL_CHECK, -1): ("%ILLEGAL_MOVE", "foulLose"),
    (Reason.PERPETUAL_CHECK, 1): ("ILLEGAL_ACTION", "foulWin"),
    (Reason.DECLARATION, 1): ("%KACHI", "enteringOfKing"),
    (Reason.DECLARATION, 0): ("%JISHOGI", "impass"),
    (Reason.FALSE_DECLARATION, -1): ("%ILLEGAL_MOVE", "foulLose"),
    (Reason.TRY, -1): ("%TORYO", "resign"),
    (Reason.ILLEGAL_MOVE, -1): ("%ILLEGAL_MOVE", "foulLose"),
    (Reason.MAX_PLIES, 0): ("%JISHOGI", "impass"),
    (Reason.TIME, -1): ("%TIME_UP", "timeout"),
    (Reason.CRASH, -1): ("%ILLEGAL_MOVE", "foulLose"),
    (Reason.CRASH, 1): ("ILLEGAL_ACTION", "foulWin"),
    (Reason.HANG, -1): ("%TIME_UP", "timeout"),
    (Reason.ADJUDICATION, -1): ("%TORYO", "resign"),
    (Reason.ADJUDICATION, 0): ("%JISHOGI", "impass"),
    (Reason.ADJUDICATION, 1): ("ILLEGAL_ACTION", "foulWin"),
}
WINNERS = {Side.BLACK: "b", Side.WHITE: "w", None: "-"}
NAMES = [
    "<script>",
    "../x",
    "=1+1",
    "a|b,%TORYO",
    "'x",
    "技巧",
    "ソ表",
    "🐱",
    "〜",
    "後手の持駒：飛",
    "a\n%TORYO\r1 投了",
]


def exported(run, format, folder):
    export(run, format, folder / "out")
    return sorted((folder / "out").iterdir())


def whole(game):
    """Return the start position without its move number, and every move from there."""
    sfen, opening = split_position(game.position)
    return position_of(sfen), opening + game.moves.split()


def position_of(sfen):
    return shogi.Board(sfen).sfen().rpartition(" ")[0]


def ending_of(game):
    start, moves = whole(game)
    to_move = ("bw".index(start.split()[1]) + len(moves)) % 2
    return ENDINGS[game.reason, 0 if game.winner is None else 1 if game.winner == to_move else -1]


def as_written(games, format):
    """In CSA, a loser by adjudication resigns in place of its last move."""
    for game in games:
        if format == "csa" and game.reason is Reason.ADJUDICATION and game.moves and ending_of(game)[1] == "foulWin":
            game = replace(game, moves=game.moves.rpartition(" ")[0])
        yield game


def test_cshogi_reads_every_ending_and_dlshogi_would_keep_every_fair_game(run, games, tmp_path):
    for game, path in zip(as_written(games, "csa"), exported(run, "csa", tmp_path), strict=True):
        (read,) = cshogi.CSA.Parser.parse_file(str(path))
        assert read.win == (cshogi.DRAW if game.winner is None else 1 + game.winner)
        assert (position_of(read.sfen), list(map(cshogi.move_to_usi, read.moves))) == whole(game)
        if game.moves and game.reason not in (*FAULTS, Reason.PERPETUAL_CHECK):
            assert read.endgame in ("%TORYO", "%KACHI", "%SENNICHITE", "%JISHOGI")


def test_python_shogi_reads_the_moves_and_winner_of_every_kif(run, games, tmp_path):
    for game, path in zip(games, exported(run, "kif", tmp_path), strict=True):
        (read,) = shogi.KIF.Parser.parse_file(path)
        board, turn, hands, _ = read["sfen"].split()
        # For a diagram, python-shogi reports who is to move after the last move.
        if "手合割" not in path.read_text(encoding="cp932") and len(read["moves"]) % 2:
            turn = "b" if turn == "w" else "w"
        assert (position_of(f"{board} {turn} {hands} 1"), read["moves"]) == whole(game)
        assert (read["names"], read["win"]) == (["new", "old"], WINNERS[game.winner])


def test_python_shogi_reads_the_moves_and_winner_of_every_csa(run, games, tmp_path):
    for game, path in zip(as_written(games, "csa"), exported(run, "csa", tmp_path), strict=True):
        text = path.read_text(encoding="utf-8")
        word, _ = ending_of(game)
        assert f"{word}\n" in text
        # python-shogi garbles a start position with two of a piece in hand; tsshogi reads those.
        if "00FU00FU" in text:
            continue
        (read,) = shogi.CSA.Parser.parse_str(text)
        assert (position_of(read["sfen"]), read["moves"]) == whole(game)
        # python-shogi takes no winner from a declaration; tsshogi does.
        if word != "%KACHI":
            assert read["win"] == WINNERS[game.winner]


def test_python_shogi_replays_every_usi_line(run, games, tmp_path):
    export(run, "usi", tmp_path / "games.usi")
    for game, line in zip(games, (tmp_path / "games.usi").read_text(encoding="utf-8").splitlines(), strict=True):
        board = shogi.Board()
        board.push_usi_position_cmd(line)
        moves = [board.pop().usi() for _ in list(board.move_stack)][::-1]
        assert (position_of(board.sfen()), moves) == whole(game)


@pytest.mark.parametrize("format", ["kif", "csa"])
def test_tsshogi_reads_the_moves_times_and_ending_of_every_record(run, games, tsshogi, tmp_path, format):
    for game, read in zip(as_written(games, format), tsshogi(exported(run, format, tmp_path)), strict=True):
        assert (position_of(read["sfen"]), read["moves"]) == whole(game)
        unit = 1000 if format == "kif" else 1
        played = [search.ms // unit * unit for search in game.searches()][: game.plies]
        assert read["ms"] == pytest.approx([0] * (len(read["moves"]) - game.plies) + played)
        assert game.reason in read["comments"][-1]
        word, kind = ending_of(game)
        if format == "kif":
            assert read["endings"] == [kind]
        elif word == "ILLEGAL_ACTION":
            # tsshogi 2.2 gives this ending to the wrong side; python-shogi follows the format.
            assert read["endings"] in (["foulWin"], ["foulLose"])
        else:
            assert read["endings"] == ["resign" if kind == "mate" else kind]


@pytest.mark.parametrize("annotate", [False, True])
def test_tsshogi_reads_every_usi_line(run, games, tsshogi, tmp_path, annotate):
    export(run, "usi", tmp_path / "games.usi", annotate=annotate)
    read = tsshogi([tmp_path / "games.usi"])
    assert [(position_of(one["sfen"]), one["moves"]) for one in read] == [whole(game) for game in games]


@pytest.mark.parametrize("format", ["kif", "csa", "usi"])
def test_exports_can_be_read_as_openings(run, games, tmp_path, format):
    export(run, format, tmp_path / "out", annotate=format == "usi")
    paths = [tmp_path / "out"] if format == "usi" else sorted((tmp_path / "out").iterdir())
    starts = [split_position(opening.position) for path in paths for opening in read_file(path, None)]
    assert [(position_of(sfen), moves) for sfen, moves in starts] == list(map(whole, as_written(games, format)))


@pytest.mark.parametrize(
    ("format", "comments"),
    [
        ("kif", ["*評価値=-40", "*評価値=25", "*詰み=後手勝ち:3手", "*詰み=後手勝ち", "*深さ=7"]),
        ("csa", ["* -40 #900", "* 25 #900", "* -100000 #900", "* -100000 #900", ""]),
    ],
)
def test_scores_are_from_blacks_side_even_when_white_moves_first(store, tsshogi, tmp_path, format, comments):
    searches = b"".join(SEARCH_LAYOUT.pack(1, score, 7, 900) for score in (40, 25, MATE - 3, -MATE, NO_SCORE))
    position = "sfen 4k4/9/ppppppppp/9/9/9/PPPPPPPPP/1B5R1/LNSGKGSNL w - 1"
    game = Game("a", "b", position, "1c1d 1g1f 2c2d 2g2f 3c3d", Side.WHITE, Reason.RESIGN, searches)
    read, _ = tsshogi(exported(store([game, game]), format, tmp_path))
    assert [comment.partition("\n")[0] for comment in read["comments"][:5]] == comments


@pytest.mark.parametrize("format", ["kif", "csa"])
def test_names_stay_text_and_never_choose_a_path(store, games, tsshogi, tmp_path, format):
    named = [replace(games[0], black=name) for name in NAMES] + [games[0]] * (len(NAMES) % 2)
    paths = exported(store(named), format, tmp_path)
    assert [path.stem for path in paths] == [f"{number:07}" for number in range(1, len(named) + 1)]
    assert list(tmp_path.iterdir()) == [tmp_path / "out"]
    for game, read in zip(named, tsshogi(paths), strict=True):
        assert read["names"] == [" ".join(game.black.splitlines()), "old"]
        assert (read["moves"], read["endings"]) == (whole(game)[1], ["enteringOfKing"])
