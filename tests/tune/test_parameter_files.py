"""The parameter files of OpenBench and fishtest, as users save them."""

import pytest

from arena.config.tune import ParameterFile
from arena.errors import InputError


def read(tmp_path, text):
    path = tmp_path / "search.params"
    path.write_bytes(text if isinstance(text, bytes) else text.encode())
    return ParameterFile(path)


@pytest.mark.parametrize(
    "text",
    [
        "Margin[0], int, 120, -10, 240, 12, 0.002\n",
        "Margin[0],120,-10,240,12,0.0020",
        "\ufeff\r\n  Margin[0] , INT , 120.0 , -10.0 , 2.4e2 , 12 , 0.002 \r\n\r\n",
        "# 探索\nMargin[0], int, 120, -10, 240, 12, 0.002 // 余裕, 1\nOld, int, 1, 0, 2, 1, 0.002[[NOT USED]]\n",
        'Name,Type,Value,Min,Max,C_end,R_end\n"Margin[0]","int","120","-10","240","12","0.002",,\n,,,,\n',
        "Margin[0],120,-10,240",
        "Margin[0]\tint\t120\t-10\t240\t12\t0.002",
        "Margin[0];120;-10;240;12;0.002",
    ],
)
def test_each_form_gives_the_same_option_and_is_written_back_as_it_was(tmp_path, text):
    file = read(tmp_path, text)
    assert [(o.name, o.start, o.low, o.high, o.whole) for o in file.options] == [("Margin[0]", 120, -10, 240, True)]
    expected = text.replace("\ufeff", "").replace("\r", "").replace("120.0", "120").replace("120", "77")
    assert file.with_values({"MARGIN[0]": 77, "Other": 1}) == expected


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("A,1,0,2,1,0.002\nB,str,1,0,2,1,0.002", "line 2: 'str' is not a number, `int` or `float`"),
        ("A,1,0,2,1,0,002", "line 1: 'A' has 6 numbers after it, and needs 5"),
        ("A, int, 1, 0, nan, 1, 0.002", "line 1: 'nan' is not a number"),
        ("A,1,0,2,1,0.002\n\na,1,0,2,1,0.002", "line 3: a is also on line 1"),
        ("A,1,0,2,1,0.002 // 余裕".encode("shift_jis"), "not UTF-8"),
    ],
)
def test_a_bad_line_is_named(tmp_path, text, message):
    with pytest.raises(InputError, match=message):
        read(tmp_path, text)
