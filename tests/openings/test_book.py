"""Books with a position on each line."""

import hashlib
from pathlib import Path

import cshogi
import pytest

import arena
from arena.errors import InputError
from arena.openings import playable
from arena.openings.book import load_book
from arena.shogi.referee import Referee

BOARD = "lnsgkgsnl/1r5b1/ppppppppp/9/9/2P6/PP1PPPPPP/1B5R1/LNSGKGSNL"
PAWN_PUSHES = [f"startpos moves {black}g{black}f {white}c{white}d" for black in range(1, 10) for white in range(1, 10)]
CYCLE = "2h3h 8b7b 3h2h 7b8b"


@pytest.fixture
def load(tmp_path):
    def load(text, *, plies=None, seed=0, name="book.sfen", **options):
        (tmp_path / name).write_bytes(text if isinstance(text, bytes) else text.encode())
        return load_book(tmp_path / name, plies=plies, seed=seed, **options)

    return load


@pytest.mark.parametrize(
    ("line", "position"),
    [
        ("startpos", "startpos"),
        ("position startpos moves", "startpos"),
        ("position startpos moves 7g7f 3c3d", "startpos moves 7g7f 3c3d"),
        ("  Position\tSTARTPOS  Moves 7g7f\u30003c3d \u00a0", "startpos moves 7g7f 3c3d"),
        ("startpos 7g7f", "startpos moves 7g7f"),
        ("startpos moves 7g7f 3c3d 8h2b+ resign", "startpos moves 7g7f 3c3d 8h2b+"),
        ("startpos moves 7g7f# 角道", "startpos moves 7g7f"),
        ("startpos moves 7g7f // note", "startpos moves 7g7f"),
        (f"{BOARD} w - 2", f"sfen {BOARD} w - 2"),
        (f"{BOARD} w -", f"sfen {BOARD} w - 1"),
        (f"{BOARD} w - 2; id 7", f"sfen {BOARD} w - 2"),
        (f"sfen {BOARD} w - 0", f"sfen {BOARD} w - 1"),
        (f"sfen {BOARD} w - moves 3c3d", f"sfen {BOARD} w - 1 moves 3c3d"),
        (f"position sfen {BOARD} w - 2 moves 3c3d", f"sfen {BOARD} w - 2 moves 3c3d"),
        ("4k4/9/2r6/9/9/9/9/PP7/K8 w P 1", "sfen 4k4/9/2r6/9/9/9/9/PP7/K8 w P 1"),
        (f"startpos moves {CYCLE} {CYCLE}", f"startpos moves {CYCLE} {CYCLE}"),
    ],
)
def test_each_shape_becomes_a_plain_usi_position(load, line, position):
    assert list(load(line)) == [position]


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("garbage", "is not a position"),
        ("position", "is not a position"),
        ("sfen", "is not a position"),
        ("sfen startpos", "is not a position"),
        ("7g7f 3c3d", "startpos moves"),
        ("startpos moves 7g7f 7f7e", "move 2, 7f7e, is illegal"),
        ("startpos moves 7g7f+", "move 1, 7g7f+, is illegal"),
        ("startpos moves 7g7f 3c3d 8h2b+3a2b", "not a USI move"),
        ("startpos moves 7g7f resign 3c3d", "not a USI move"),
        ("startpos moves ７六歩", "not a USI move"),
        ("startpos moves 7g7f 3c3d 8h2b+ 3a2b b*5e", "not a USI move"),
        ("4k4/9/G8/9/9/9/9/9/4K4 b - 1 moves 9c9b+ 5a5b", "illegal"),
        ("4k4/9/9/9/9/9/4P4/9/4K4 b P 1 moves P*5e", "illegal"),
        ("7nk/9/7G1/9/9/9/9/9/4K4 b P 1 moves P*1b", "illegal"),
        ('{"header":{"開始日時":"2024/01/01/"},"moves":[{}]}', "JKF is not read"),
        (f"{BOARD}[] b 3 2", "variant-chess FEN"),
        (f"{BOARD} w - 0 1", "variant-chess FEN"),
        (BOARD, "an SFEN is"),
        (f"{BOARD} w 1", "pieces in hand"),
        (f"{BOARD} x - 1", "an SFEN is"),
        (f"{BOARD} w - 99999999999999999999", "limit"),
        (f"{BOARD} w P 1", "19 pawns"),
        (f"{BOARD} w K 1", "pieces in hand"),
        ("4k4/9/9/9/9/9/9/9/4K4 b PP 1", "pieces in hand"),
        ("4k4/9/9/9/9/9/9/4K4 b - 1", "8 ranks"),
        ("4k4/9/9/8/9/9/9/9/4K4 b - 1", "8 squares"),
        ("4k4/9/9/45/9/9/9/9/4K4 b - 1", "rank 4"),
        ("4k4/9/9/+G8/9/9/9/9/4K4 b - 1", "rank 4"),
        ("9/9/9/9/9/9/9/9/4K4 b - 1", "White has 0 kings"),
        ("4k4/9/9/9/9/9/9/9/3KK4 b - 1", "Black has 2 kings"),
        ("4k4/4K4/9/9/9/9/9/9/9 b - 1", "next to each other"),
        ("4k4/9/9/P8/P8/9/9/9/4K4 b - 1", "two pawns on file 9"),
        ("4k4/9/9/9/9/9/9/n8/4K4 b - 1", "knight on 9h could never move"),
        ("4k4/9/9/9/4R4/9/9/9/4K4 b - 1", "White is in check"),
        pytest.param("startpos moves" + " 7g7f" * 30_000, "limit", id="long line"),
    ],
)
def test_a_bad_line_is_refused_with_its_file_line_and_cause(load, line, cause):
    with pytest.raises(InputError, match=r"book\.sfen, line 4: ") as refusal:
        load(f"# comment\n\nstartpos moves 2g2f\n{line}\nstartpos moves 5g5f\n")
    assert cause in str(refusal.value)


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("startpos moves 7g7f 6a7b 8h3c+ 4a4b 3c4b 5a6b G*5b", "over (checkmate)"),
        ("8k/6G2/9/8P/9/9/9/9/4K4 b - 1 moves 1d1c", "over (no-legal-move)"),
        (f"startpos moves {CYCLE} {CYCLE} {CYCLE} 7g7f", "over (repetition) with move 12"),
        ("7nk/8P/7G1/9/9/9/9/9/4K4 w - 1", "the game is over"),
        ("4k4/9/9/9/9/9/7g1/9/4r2PK b - 1", "the game is over"),
    ],
)
def test_finished_games_are_dropped_while_a_playable_opening_remains(load, line, cause):
    book = load(f"{line}\nstartpos\n{line}")
    assert list(book) == ["startpos"]
    assert "dropped 2 finished games" in book.notes[0]
    assert "book.sfen, line 3: " in book.notes[0] and cause in book.notes[0]
    with pytest.raises(InputError, match=r"line 1: .*No opening in the book") as refusal:
        load(line)
    assert cause in str(refusal.value) and "opening_plies" not in str(refusal.value)


@pytest.mark.parametrize("line", ["startpos moves 7g7e", "startpos moves 7g", "startp", f"{BOARD} w P 1"])
def test_illegal_lines_are_dropped_and_named_up_to_one_in_a_hundred(load, line):
    good = (PAWN_PUSHES * 2)[:99]
    book = load("\n".join([*good, line]))
    assert book.fingerprint == load("\n".join(good)).fingerprint
    assert "dropped 1 illegal opening:\n  book.sfen, line 100: " in book.notes[0]
    with pytest.raises(InputError, match=r"line 99: .*at most 1%") as refusal:
        load("\n".join([*good[1:], line, *["# not an opening"] * 9]))
    assert "opening_plies" not in str(refusal.value)


@pytest.fixture
def checked(monkeypatch, tmp_path):
    """Make 50 lines a large book, and list the lines that the referee sees."""
    lines, check = [], playable.check_opening
    monkeypatch.setenv("ARENA_CACHE", str(tmp_path / "cache"))
    monkeypatch.setattr(playable, "BATCH", 50)
    monkeypatch.setattr(playable, "check_opening", lambda opening: lines.append(opening.line) or check(opening))
    return lines


def test_a_large_book_is_checked_once_and_again_when_it_changes(load, checked, tmp_path):
    text = "\n".join(["startpos moves 7g7e", *PAWN_PUSHES, *PAWN_PUSHES][:150])
    first = load(text)
    checked.clear()
    again = load(text)
    assert (list(again), again.fingerprint, again.notes) == (list(first), first.fingerprint, first.notes)
    assert checked == [1]
    with pytest.raises(InputError, match="line 1: "):
        load(text.replace("9g9f 9c9d", "9g9f 9c9e"))
    for file in (tmp_path / "cache" / "books").iterdir():
        file.write_bytes(file.read_bytes()[:80])
    assert load(text).fingerprint == first.fingerprint


def test_nothing_is_written_for_a_small_book_or_when_asked_not_to(load, checked, tmp_path):
    load("\n".join(PAWN_PUSHES[:49]))
    load("\n".join(PAWN_PUSHES), remember=False)
    assert not (tmp_path / "cache").exists()


def test_a_cache_that_cannot_be_written_is_no_error(load, checked, tmp_path):
    (tmp_path / "cache").touch()
    assert len(load("\n".join(PAWN_PUSHES))) == 81


def test_a_hopeless_book_is_refused_before_its_end(load, checked):
    with pytest.raises(InputError, match="line 1: "):
        load("startpos moves 7g7e\n" * 1000)
    assert len(checked) == 50


def test_the_bundled_book_passes_the_check_that_it_is_spared(monkeypatch):
    path = Path(arena.__file__).parent / "lab" / "data" / "openings.sfen"
    with monkeypatch.context() as patch:
        patch.delattr(playable, "check_opening")
        spared = load_book(path, plies=None, seed=0)
    monkeypatch.setattr(playable, "BUNDLED_DIGEST", "")
    full = load_book(path, plies=None, seed=0)
    assert (len(full), full.notes, full.fingerprint) == (8000, [], spared.fingerprint)


@pytest.mark.parametrize(
    ("name", "data", "cause"),
    [
        ("a.jkf", b'{\n "header": {}\n}', "JKF is not read"),
        ("a.sbk", b"\n\x04name\x1a\x50\x08\x00", "ShogiGUI's .sbk books are not read"),
        ("a.SBK", b"\n\x04name\n", "ShogiGUI's .sbk books are not read"),
        ("book.bin", bytes(range(16)), "such as Apery's"),
        ("a.zip", b"PK\x03\x04\x00", "Unpack"),
    ],
)
def test_another_format_is_refused_by_its_name_also_in_a_folder(load, tmp_path, name, data, cause):
    with pytest.raises(InputError, match=cause):
        load(data, name=name)
    with pytest.raises(InputError, match=cause):
        load_book(tmp_path, plies=None, seed=0)
    assert list(load("startpos", name=name)) == ["startpos"]


@pytest.mark.parametrize(
    ("text", "cause"), [("", "no opening"), ("# none\n", "no opening"), ("startpos".encode("utf-16"), "UTF-16")]
)
def test_a_file_without_readable_openings_is_refused(load, text, cause):
    with pytest.raises(InputError, match=cause):
        load(text)


def test_a_missing_file_is_bad_input(tmp_path):
    with pytest.raises(InputError, match=r"absent\.sfen"):
        load_book(tmp_path / "absent.sfen", plies=None, seed=0)


def test_duplicates_are_found_by_position_and_the_first_is_kept(load):
    lines = ["startpos moves 7g7f 3c3d 2g2f", "startpos moves 2g2f 3c3d 7g7f", "startpos moves 7g7f", f"{BOARD} w - 9"]
    book = load("\n".join([*lines, f"{BOARD} b - 9"]))
    assert set(book) == {lines[0], lines[2], f"sfen {BOARD} b - 9"}
    assert "dropped 2 duplicates" in book.notes[0]


def test_lines_are_cut_before_they_are_checked_and_compared(load):
    book = load("startpos moves 7g7f 3c3d 2g2f\nstartpos moves 7g7f 3c3d 9a9i\nstartpos moves 5g5f", plies=2)
    assert set(book) == {"startpos moves 7g7f 3c3d", "startpos moves 5g5f"}


def test_a_seed_shuffles_every_opening_once(load):
    first, second = (load("\n".join(PAWN_PUSHES), seed=seed) for seed in (0, -1))
    assert sorted(first) == sorted(second) == PAWN_PUSHES
    assert list(first) != list(second)
    assert first.fingerprint != second.fingerprint


def test_the_order_and_the_fingerprint_that_stored_runs_rely_on_never_change(load):
    book = load("\n".join(PAWN_PUSHES), seed=7)
    assert [book[index][15:] for index in (0, 1, 2, 3, -1)] == [
        "3g3f 4c4d",
        "4g4f 6c6d",
        "3g3f 5c5d",
        "7g7f 6c6d",
        "9g9f 8c8d",
    ]
    assert book.fingerprint == "79a0141136e83e84627ef01c5bce60510fd5b765c305511ae0b18ab3bf029a8f"
    assert hashlib.sha256("\n".join(book).encode()).hexdigest()[:16] == "31f69ebb0c45ba6c"


@pytest.mark.parametrize(
    ("newline", "encoding"), [("\r\n", "utf-8-sig"), ("\r", "utf-8"), (" \n\n# 定跡\n", "cp932"), ("\n\ufeff", "utf-8")]
)
def test_how_a_book_was_saved_changes_nothing(load, newline, encoding):
    clean, saved = load("\n".join(PAWN_PUSHES)), load(newline.join(PAWN_PUSHES).encode(encoding))
    assert (list(saved), saved.fingerprint) == (list(clean), clean.fingerprint)


def test_a_yaneuraou_book_is_known_by_its_header(load):
    text = f"#YANEURAOU-DB2016 1.00\n// note\nsfen {BOARD} w - 0\n3c3d none 0 32 1\nresign none 0 0 1\n"
    assert list(load(text, name="book.txt")) == [f"sfen {BOARD} w - 1"]


@pytest.mark.parametrize(
    ("name", "distinct", "white_to_move"),
    [
        ("taya36_2020-11-06.sfen", 1473, 0),
        ("records2016_10818.first2000.sfen", 2000, 0),
        ("20211003_2mai.sfen", 800, 800),
        ("representative_100.epd", 100, 99),
        ("pair_positions.sfen", 3, 0),
        ("division-input.sfen", 3, 1),
        ("yaneuraou-bom-crlf.db", 5, 3),
    ],
)
def test_real_books_give_their_known_positions(real, name, distinct, white_to_move):
    book = load_book(real / "openings" / name, plies=None, seed=0)
    boards = [Referee(position).board for position in book]
    assert len(book) == len({board.zobrist_hash() for board in boards}) == distinct
    assert sum(board.turn == cshogi.WHITE for board in boards) == white_to_move


def test_the_real_variant_chess_book_is_refused(real):
    with pytest.raises(InputError, match=r"epd, line 1: .*variant-chess FEN"):
        load_book(real / "openings" / "fairy-shogi.first2000.epd", plies=None, seed=0)
