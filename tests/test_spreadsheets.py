import io

import numpy as np
import pandas as pd
import pytest

from intuphys.errors import InputError
from intuphys.spreadsheets import read_cells, read_sheet, write_sheet


def read(tmp_path, content, **options):
    path = tmp_path / "sheet.csv"
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return read_sheet(path, ["color", "x"], aliases={"colour": "color"}, **options)


@pytest.mark.parametrize(
    "content",
    [
        "color,x\nred,1.5\nblue,-20\n",
        "\ufeffColour;X\r\nRed;1,5\r\nBLUE;-20\r\n",
        "x\tnote\tcolor\r1,5\thello\tred\r\r-2e1\t\tblue",
        'My pucks,\n\n color , x \nred,"1,5"\n,\ncolor,x\n blue ,\u221220.0,\n',
        "sep=;\ncolor;x\nred;1,500\nblue;-20\n",
    ],
)
def test_files_as_people_save_them_read_the_same(tmp_path, content):
    sheet = read(tmp_path, content)
    assert sheet.choices("color", {"red": 0, "blue": 1}).tolist() == [0, 1]
    assert sheet.numbers("x").tolist() == [1.5, -20]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "is empty"),
        ("color,x\n", "no rows"),
        ("color,y\nred,1\n", "line 1: no column named x"),
        ("color,colour,x\nred,red,1\n", "more than one column means color"),
        ("color,x\n\nred,1,5\n", "line 3: more cells than the header.s 2"),
        ("color,x\nred,1\nred,abc\n", "line 3: x is 'abc'"),
        ("color,x\nred,1e999\n", "line 2: x is 1e999, outside"),
        ("color,x\nred,\n", "line 2: x needs a number"),
        ('color,x\nred,"1,234"\n', "1,234, whose mark could be decimal or for thousands"),
        ("color;x\nred;0,5\nred;1.234\n", "line 3: x is 1.234, whose mark"),
        ("color,x\nred,1\n".encode("utf-16"), "not UTF-8"),
    ],
)
def test_errors_name_the_line_and_the_cause(tmp_path, content, message):
    with pytest.raises(InputError, match=message):
        read(tmp_path, content).numbers("x")


def test_bounds_settle_a_comma_before_three_digits(tmp_path):
    assert read(tmp_path, "color\tx\nred\t123,456\n").numbers("x", 0, 640).tolist() == [123.456]


def test_a_file_past_the_limit_is_refused(tmp_path):
    with pytest.raises(InputError, match="larger than the limit"):
        read(tmp_path, "color,x\n" + "red,1\n" * 100, max_bytes=100)


def test_a_data_frame_reads_as_its_file_does():
    table = pd.DataFrame(
        {"X": [1.234, 0.1 + 0.2, None], "Colour": [" Red", "blue", None], "fell": [1.0, 0, 1]}
    )
    sheet = read_sheet(table, ["color", "x", "fell"], aliases={"colour": "color"})
    np.testing.assert_array_equal(sheet.numbers("x", blanks=True), table["X"])
    assert sheet.choices("fell", {"0": 0, "1": 1}).tolist() == [1, 0, 1]
    with pytest.raises(InputError, match="the table, row 2: color is empty"):
        sheet.text("color")
    with pytest.raises(InputError, match="the table: no column named y"):
        read_sheet(table, ["y"])


def test_a_table_without_rows_gives_empty_columns(tmp_path):
    sheet = read(tmp_path, "color,x\n", allow_empty=True)
    assert sheet.numbers("x").size == sheet.choices("color", {"red": 0}).size == 0


@pytest.mark.parametrize(
    "content",
    [
        "title\n\n1.5,2,3\n4,5\n",
        "title\n\n1,5;2;3\n4,0;5\n",
        "title\r\n\t\r\n1,5\t2\t3\r\n4\t5\t\r\n",
        "title\n\n   1.5   2  3\n   4.0   5\n",
    ],
)
def test_cells_without_a_header_keep_their_lines_and_places(tmp_path, content):
    (tmp_path / "cells.txt").write_text(content, newline="")
    cells = read_cells(tmp_path / "cells.txt")
    assert cells.lines == [1, 3, 4]
    assert [cell.replace(",", ".") for cell in cells.columns["1"][:2]] == ["title", "1.5"]
    np.testing.assert_array_equal(cells.numbers("2", blanks=True), [np.nan, 2, 5])
    assert cells.columns["3"] == ["", "3", ""]


def test_rows_of_names_and_units_can_be_left_out(tmp_path):
    """TrackMate writes three such rows under its header."""
    sheet = read(tmp_path, "COLOR,X\nSpot colour,X\nCol.,X\n,(pixel)\nred,1.5\nred,?\n").rows(slice(3, None))
    assert sheet.rows([True, False]).numbers("x").tolist() == [1.5]
    with pytest.raises(InputError, match=r"line 6: x is '\?'"):
        sheet.numbers("x")


def test_formulas_stay_text_and_numbers_stay_numbers():
    stream = io.StringIO()
    write_sheet(stream, ["name", "value"], [["=1+1", -2.5], [" @x", np.nan], ["a,b", None]])
    assert stream.getvalue() == "name,value\n'=1+1,-2.5\n' @x,\n\"a,b\",\n"
