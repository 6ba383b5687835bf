"""KIF and CSA files, and folders of them."""

import random

import pytest
import shogi

from arena.errors import InputError
from arena.openings.book import load_book
from arena.openings.read import read_file
from arena.records import Reason, Side
from arena.shogi.referee import Referee, split_position

KIF = """開始日時：2020/01/01
手合割：平手\u3000\u3000
先手：1 ７六歩(77)
手数----指手---------消費時間--
   1 ７六歩(77)   ( 0:01/00:00:01)
*comment
   2 ３四歩(33)   (00:00 / 00:00:00)+
   3 ２二角成(88)
   4 同　銀(31)
   5 ５五角打
   6 投了
まで5手で先手の勝ち

変化：2手
   2 ８四歩(83)
"""
CSA = "V2.2\nN+a,b\n$EVENT:x\nPI\n+\n+7776FU,T1\n'comment\n-3334FU\nT0.5\n+8822UM\n-3122GI\n+0055KA\n%TORYO\n"
GAME = "startpos moves 7g7f 3c3d 8h2b+ 3a2b B*5e"
DIAGRAM = """後手の持駒：金
  ９ ８ ７ ６ ５ ４ ３ ２ １
+---------------------------+
| ・ ・ ・ ・v玉 ・ ・ ・ ・|一
| ・ ・ ・ ・ ・ ・ ・ ・ ・|二
| ・ ・v全 ・ ・ ・ ・ ・ ・|三
| ・ ・ ・ ・ ・ ・ ・ ・ ・|四
| ・ ・ ・ ・ ・ ・ ・ ・ ・|五
| ・ ・ ・ ・ ・ ・ ・ ・ ・|六
| ・ ・ ・ ・ ・ ・ ・ ・ ・|七
| 歩 竜 ・ ・ ・ ・ ・ ・ ・|八
| 王 ・ ・ ・ ・ ・ ・ ・ ・|九
+---------------------------+
先手の持駒：銀二　歩十一
手数＝40  ▲８八竜  まで
後手番
手数----指手---------消費時間--
  41 ７四成銀(73)
"""
TWO_PIECES = "sfen lnsgkgsnl/9/ppppppppp/9/9/9/PPPPPPPPP/1B5R1/LNSGKGSNL w - 1 moves 3c3d"


def load(folder, name, text, encoding="utf-8", plies=None):
    (folder / name).write_bytes(text.encode(encoding))
    return sorted(load_book(folder / name, plies=plies, seed=0))


@pytest.mark.parametrize(
    ("name", "text", "encoding"),
    [
        ("a.kif", KIF, "cp932"),
        ("A.KIF", KIF.replace("\n", "\r\r\n"), "cp932"),
        ("a.kif", KIF, "utf-8-sig"),
        ("a.kif", "#KIF version=2.0 encoding=UTF-8\n" + KIF, "utf-8"),
        ("a.kifu", KIF, "utf-8"),
        ("a.kif", KIF, "utf-8"),
        ("a.kifu", KIF, "cp932"),
        ("a.kifu", KIF.replace("同　", "同").replace(" ７六", " ▲7六"), "utf-8"),
        ("a.csa", CSA, "utf-8"),
        ("a.csa", "'棋譜\r\n" + CSA.replace("\n", " \r\n"), "cp932"),
    ],
)
def test_a_record_gives_its_main_line(tmp_path, name, text, encoding):
    assert load(tmp_path, name, text, encoding) == [GAME]


@pytest.mark.parametrize(
    ("name", "text", "position"),
    [
        ("a.kifu", DIAGRAM, "sfen 4k4/9/2+s6/9/9/9/9/P+R7/K8 w 2S11Pg 1 moves 7c7d"),
        ("a.kifu", "手合割：二枚落ち\n1 ３四歩(33)\n", TWO_PIECES),
        ("a.csa", "PI82HI22KA\n-\n-3334FU\n", TWO_PIECES),
        (
            "a.csa",
            "P1 * * * * -OU * * * *\nP+59OU13TO00KI00FU\nP-00AL\n+\n",
            "sfen 4k4/9/8+P/9/9/9/9/9/4K4 b GP2r2b3g4s4n4l16p 1",
        ),
    ],
)
def test_diagrams_and_handicaps_set_the_start(tmp_path, name, text, position):
    assert load(tmp_path, name, text) == [position]


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.csa", f"{CSA}/\nPI82HI22KA\n-\n-3334FU\n/\n"),
        ("a.csa", f"{CSA}V2\nPI82HI22KA\n-\n-3334FU\n"),
        ("a.kifu", f"{KIF}手合割：二枚落ち\n手数----指手--\n1 ３四歩(33)\n"),
    ],
)
def test_every_game_of_a_file_is_read(tmp_path, name, text):
    assert load(tmp_path, name, text) == [TWO_PIECES, GAME]
    assert load(tmp_path, name, text, plies=1) == [TWO_PIECES, "startpos moves 7g7f"]
    assert load(tmp_path, name, text, plies=0) == [TWO_PIECES.removesuffix(" moves 3c3d"), "startpos"]


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("a.kifu", KIF.replace("３四歩", "３五歩"), r"line 7: move 2, 3c3e, is illegal"),
        ("a.kifu", KIF.replace("３四歩", "３四銀"), r"line 7: move 2 is illegal.*no such piece on 3c"),
        ("a.kifu", KIF.replace("３四歩", "３四象"), r"line 7: .*not a KIF move"),
        ("a.kifu", KIF.replace("   3 ", "   9 "), r"line 8: .*move 3 is due"),
        ("a.kifu", KIF.replace("平手", "トンボ"), r"line 2: .*unknown"),
        ("a.kifu", KIF.replace("3 ２二", "3２二"), r"line 8: .*number, a space"),
        ("a.kifu", KIF.replace("   1 ", "1. "), r"line 5: .*number, a space"),
        ("a.kifu", "1 同　歩(77)", r"line 1: .*no move before"),
        ("a.kifu", DIAGRAM.replace("歩十一", "歩十八"), r"line 1: there are 19 pawns"),
        ("a.kifu", DIAGRAM.replace("歩十一", "歩百"), r"line 14: .*pieces in hand"),
        ("a.kifu", DIAGRAM.replace(" 歩 竜", " 歩"), r"line 11: .*nine squares"),
        ("a.kifu", "手合割：平手\n▲７六歩 △３四歩\n", r"line 2: .*KI2"),
        ("a.txt", KIF, r"line 1: .*must end in \.kif"),
        ("a.csa", CSA.replace("-3334FU", "-3335FU"), r"line 8: move 2, 3c3e, is illegal"),
        ("a.csa", CSA.replace("-3334FU", "+2726FU"), r"line 8: .*other side's turn"),
        ("a.csa", CSA.replace("+0055KA", "+0055UM"), r"line 12: move 5"),
        ("a.csa", CSA.replace("-3334FU", "-33"), r"line 8: .*not a line of a CSA record"),
        ("a.csa", "+7776FU", r"line 1: .*before the start position"),
        ("a.csa", "PI", r"line 1: .*who is to move"),
        ("a.csa", "PI55HI\n-", r"line 1: .*no HI on 55"),
    ],
)
def test_a_bad_record_is_refused_at_the_line_at_fault(tmp_path, name, text, message):
    with pytest.raises(InputError, match=f"{name}, {message}"):
        load(tmp_path, name, text)


def test_joined_games_need_no_headings_and_a_variation_is_none(tmp_path):
    text = "1 ２六歩(27)\n2 投了\n変化：1手\n1 ５六歩(57)\n先手：b\n001\t７六歩(77)\n"
    assert load(tmp_path, "a.kifu", text) == ["startpos moves 2g2f", "startpos moves 7g7f"]


def test_the_giver_of_a_handicap_moves_first_in_its_diagram(tmp_path):
    [position] = load(tmp_path, "a.kifu", f"手合割：角落ち\n{DIAGRAM.partition('先手の')[0]}")
    assert " w " in position


def test_a_folder_is_read_with_its_subfolders_and_other_files_are_counted(tmp_path):
    (tmp_path / "2020").mkdir()
    files = {"2020/a.kifu": KIF, "b.csa": CSA, "c.sfen": TWO_PIECES, "README.txt": "notes", "._b.csa": "\0"}
    for name, text in files.items():
        (tmp_path / name).write_text(text, encoding="utf-8")
    book = load_book(tmp_path, plies=None, seed=0)
    assert sorted(book) == [TWO_PIECES, GAME]
    assert "dropped 1 duplicate " in book.notes[0]
    assert "skipped 1 of the files" in book.notes[1]


@pytest.mark.parametrize(
    ("name", "good", "bad"),
    [
        ("a.csa", CSA, CSA.replace("-3334FU", "-3334GI")),
        ("a.csa", CSA, CSA.replace("PI\n", "PI55HI\n")),
        ("a.csa", CSA + "/\n", "+7776FU\n"),
        ("a.kifu", KIF, KIF.replace("３四歩", "３四象")),
        ("a.kifu", KIF, KIF.replace("平手", "トンボ")),
        ("a.kifu", KIF, DIAGRAM.replace(" 歩 竜", " 歩")),
    ],
    ids=range(6),
)
def test_one_bad_record_among_a_hundred_costs_no_other(tmp_path, name, good, bad):
    (tmp_path / name).write_text(good * 50 + bad + good * 49, encoding="utf-8")
    book = load_book(tmp_path / name, plies=None, seed=0)
    assert (list(book), book.duplicates) == ([GAME], 98)
    assert "dropped 1 illegal opening" in book.notes[0]


def test_a_stray_byte_in_a_comment_changes_nothing(tmp_path):
    (tmp_path / "a.kif").write_bytes(KIF.encode("cp932").replace(b"comment", b"\x81 "))
    assert list(load_book(tmp_path, plies=None, seed=0)) == [GAME]


@pytest.mark.parametrize(("plies", "named"), [(4, ["none.csa", "one.kif"]), (None, ["none.csa"])])
def test_aborted_records_are_named(tmp_path, plies, named):
    files = {"none.csa": "PI\n+\n%CHUDAN", "one.kif": "1 ６八玉(59)\n2 中断", "whole.csa": CSA, "a.sfen": TWO_PIECES}
    for name, text in files.items():
        (tmp_path / name).write_text(text, encoding="utf-8")
    (note,) = load_book(tmp_path, plies=plies, seed=0).notes
    assert "aborted" in note
    assert [name for name in files if name in note] == named


def test_an_empty_folder_is_refused(tmp_path):
    with pytest.raises(InputError, match="holds no file"):
        load_book(tmp_path, plies=None, seed=0)


def test_whole_games_lead_to_opening_plies(real):
    with pytest.raises(InputError, match=r"floodgate-2016\.csa, line 607: .*checkmate.*opening_plies"):
        load_book(real / "records" / "floodgate-2016.csa", plies=None, seed=0)
    with pytest.raises(InputError, match=r"shogigui-engines\.kif, line \d+: move 281.*opening_plies"):
        load_book(real / "records", plies=None, seed=0)
    assert "opening_plies" in load_book(real / "records" / "habu-fujii-2006.kif", plies=None, seed=0).notes[0]
    book = load_book(real / "records", plies=10, seed=0)
    assert len(book) + book.duplicates == 13
    assert {len(position.partition(" moves ")[2].split()) for position in book} == {10}


@pytest.mark.parametrize(
    ("name", "answer", "plies", "ending"),
    [
        ("habu-fujii-2006.kif", "resign", 181, (Side.BLACK, Reason.RESIGN)),
        ("20081220kyoochi.kif", "resign", 142, (Side.BLACK, Reason.RESIGN)),
        ("shogigui-engines.kif", None, 280, (Side.WHITE, Reason.ILLEGAL_MOVE)),
        # The record leaves out the move that lost, so any illegal one stands for it.
        ("shogidokoro-engines.kifu", "1a1a", 52, (Side.WHITE, Reason.ILLEGAL_MOVE)),
        # This and the next record resign only after they are mated.
        ("shogihome-bridge.kifu", None, 169, (Side.BLACK, Reason.CHECKMATE)),
        ("floodgate-2016.csa", None, 196, (Side.WHITE, Reason.CHECKMATE)),
        ("shogihome-repetition.kifu", None, 12, (None, Reason.REPETITION)),
        ("denryu-kachi.csa", "win", 400, (Side.BLACK, Reason.DECLARATION)),
        ("jishogi_kachi.csa", "win", 315, (Side.WHITE, Reason.DECLARATION)),
        ("not_sennichite.csa", None, 89, None),
        ("oute_sennichite.csa", None, 110, (Side.WHITE, Reason.PERPETUAL_CHECK)),
        ("oute_sennichite2.csa", None, 135, (Side.BLACK, Reason.PERPETUAL_CHECK)),
        ("uchifuzume.csa", "P*6d", 103, (Side.BLACK, Reason.ILLEGAL_MOVE)),
    ],
)
def test_the_referee_gives_real_games_their_right_verdicts(real, name, answer, plies, ending):
    (game,) = read_file(real / "records" / name, None)
    referee = Referee(game.head)
    *earlier, last = [referee.play(token) for token in game.moves.split() + [answer] * bool(answer)]
    assert not any(earlier)
    assert (len(referee.moves), last) == (plies, ending)


@pytest.mark.parametrize(
    ("name", "text"), [("a.kifu", KIF), ("a.kifu", DIAGRAM), ("a.csa", CSA), ("a.usi", TWO_PIECES)]
)
def test_a_damaged_file_is_refused_or_gives_legal_openings(tmp_path, name, text):
    rng = random.Random(0)
    refused = 0
    for _ in range(150):
        at = rng.randrange(len(text))
        damaged = text[:at] + rng.choice(["", "\n", rng.choice(text), "０", "²"]) + text[at + rng.randrange(3) :]
        try:
            positions = load(tmp_path, name, damaged)
        except InputError:
            refused += 1
            continue
        for sfen, moves in map(split_position, positions):
            board = shogi.Board(sfen)
            for move in map(shogi.Move.from_usi, moves):
                assert move in board.legal_moves
                board.push(move)
    assert 0 < refused < 150
