import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from intuphys.errors import InputError
from intuphys.pucks.tracks import read_surfaces, read_tracks

ROWS = [(5, "a", "red", 100.125, 200.5), (5, "b", "red", 300.25, 90.0), (7, "a", "red", 101.0, 202.375)]
POSITIONS = [[(300.25, 90.0), (100.125, 200.5)], [(np.nan,) * 2] * 2, [(np.nan,) * 2, (101.0, 202.375)]]


@given(st.permutations(ROWS), st.permutations(range(5)), st.sampled_from([",", ";", "\t"]), st.booleans())
def test_the_way_a_file_is_saved_makes_no_difference(tmp_path_factory, rows, order, separator, shout):
    lines = [
        separator.join(str(row[i]) for i in order) for row in [("frame", "puck", "colour", "x", "y"), *rows]
    ]
    text = "\r\n\r\n".join(lines).replace(".", "." if separator == "," else ",")
    path = tmp_path_factory.mktemp("tracks") / "tracks.csv"
    path.write_text(text.upper() if shout else text, encoding="utf-8-sig")
    tracks = read_tracks(path)
    np.testing.assert_array_equal(tracks.positions, POSITIONS)
    assert (tracks.colors.tolist(), tracks.first_frame) == ([0, 0], 5)


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ("0,a,red,1,2\n1,a,blue,1,2", "line 3: puck 'a' is blue here but red on line 2"),
        ("0,a,red,1,2\n0,a,red,1,3", "line 3: puck 'a' has another position in frame 0 on line 2"),
        ("0,a,pink,1,2", "line 2: color is 'pink'; use one of red, blue, yellow"),
        ("0.5,a,red,1,2", "line 2: frame is 0.5, which is not a whole number"),
        ("0,a,red,1,2\n0,b,red,,", "line 3: puck 'b' has no position"),
        ("0,a,red,1,2\n999999999,a,red,1,2", "line 3: the frames span more than the limit"),
        ("\n".join(f"0,{puck},red,1,2" for puck in range(9)), "names 9 pucks"),
    ],
)
def test_a_contradiction_names_its_line(tmp_path, rows, message):
    (tmp_path / "tracks.csv").write_text(f"frame,puck,color,x,y\n{rows}")
    with pytest.raises(InputError, match=message):
        read_tracks(tmp_path / "tracks.csv")


def test_surfaces_take_either_pair_of_corners_and_may_be_none(tmp_path):
    (tmp_path / "a.csv").write_text("color,x0,y0,x1,y1\ndarkmagenta,200,50,100,150\n")
    floor = read_surfaces(tmp_path / "a.csv")
    assert (floor.patches.tolist(), floor.colors.tolist()) == ([[100, 50, 200, 150]], [2])
    (tmp_path / "a.csv").write_text("color,x0,y0,x1,y1\n")
    assert read_surfaces(tmp_path / "a.csv").patches.shape == (0, 4)
