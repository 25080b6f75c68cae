import json

import numpy as np
import pandas as pd
import pytest
from typer.testing import CliRunner

from intuphys.cli.main import app
from intuphys.errors import InputError
from intuphys.pucks.measurement.tables import read_paths

TIMES = np.arange(6) / 10
POSITIONS = np.arange(24).reshape(6, 2, 2) * 1.25
WIDE = np.c_[TIMES, POSITIONS.reshape(6, 4)]
LONG = [(frame, one, *POSITIONS[frame, one]) for frame in range(6) for one in (1, 0)]


def lines(rows, separator=",", form="{}"):
    return "".join(separator.join(map(form.format, row)) + "\n" for row in rows)


FILES = {
    "no header": (lines(WIDE, ";", "{:e}"), ("1", "2")),
    "numpy": ("# t x1 y1 x2 y2\n" + lines(WIDE, " "), ("1", "2")),
    "units": ("Time (ms),x1 (cm),y1 (cm),x2 (cm),y2 (cm)\n" + lines(WIDE * [1000, 1, 1, 1, 1]), ("1", "2")),
    "names first": ("t,blue_x,blue_y,red_x,red_y\n" + lines(WIDE), ("blue", "red")),
    "tracker": (
        "#multi:\n\tmass A\t\t\tmass B\t\t\nt\tx\ty\tv_{x}\tx\ty\tv_{x}\n"
        + lines(np.insert(WIDE, [3, 5], 9, axis=1), "\t", "{:.4E}").replace(".", ","),
        ("mass A", "mass B"),
    ),
    "tracker side by side": ("A,,,B,,\nt,x,y,t,x,y\n" + lines(WIDE[:, [0, 1, 2, 0, 3, 4]]), ("A", "B")),
    "tracker stacked": (f"A\nt,x,y\n{lines(WIDE[:, :3])}\nB\nt,x,y\n{lines(WIDE[:, [0, 3, 4]])}", ("A", "B")),
    "trackmate": (
        "LABEL,ID,TRACK_ID,POSITION_X,POSITION_Y,POSITION_Z,POSITION_T,FRAME\n"
        + "Label,Spot ID,Track ID,X,Y,Z,T,Frame\n" * 2
        + ",,,(micron),(micron),(micron),(sec),\nID99,99,,5,5,0,0,0\n"
        + lines(
            (f"ID{n}", n, one, x, y, 0, frame / 10, frame) for n, (frame, one, x, y) in enumerate(LONG[::-1])
        ),
        ("0", "1"),
    ),
}


@pytest.mark.parametrize("kind", FILES)
def test_every_layout_gives_the_same_paths(tmp_path, kind):
    text, names = FILES[kind]
    (tmp_path / "a.txt").write_text(text)
    paths = read_paths(tmp_path / "a.txt")
    assert paths.names == names
    np.testing.assert_allclose(paths.positions, POSITIONS)
    np.testing.assert_allclose(paths.times, TIMES)


def test_data_frames():
    for table in (pd.DataFrame(LONG, columns=["frame", "particle", "x", "y"]), pd.DataFrame(WIDE)):
        np.testing.assert_allclose(read_paths(table).positions, POSITIONS)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (lines(WIDE[:, 1:]), "neither a video nor a table"),
        ("a,b,c,d,e\n" + lines(WIDE), "neither a video nor a table"),
        ("x,y\n" + lines(WIDE[:, 1:3]), "no column of times"),
        ("frame,x,y\n" + lines((frame, x, y) for frame, _, x, y in LONG), "line 3.*another position"),
        ("t,x,y\n0,1,2\n1,two,3\n2,3,4\n", "line 3.*'two'"),
        (lines(np.tile(TIMES, (27, 1)).T), "13 objects"),
    ],
)
def test_what_is_unclear_is_refused(tmp_path, text, message):
    (tmp_path / "a.csv").write_text(text)
    with pytest.raises(InputError, match=message):
        read_paths(tmp_path / "a.csv")


def test_the_command_answers_for_good_files_and_saves_tracks_that_it_reads(tmp_path, world, check_ratio):
    np.savetxt(tmp_path / "a.txt", np.c_[np.arange(60) / 30, world.simulate()[:, 0].reshape(60, 4)])
    arguments = [tmp_path / "a.txt", tmp_path / "missing.csv", "--format", "json", "--out", tmp_path / "out"]
    result = CliRunner().invoke(app, ["pucks", "measure", "--mass", "1=0.2", *map(str, arguments)])
    assert result.exit_code == 1
    assert "missing.csv" in result.stderr
    table = pd.DataFrame(json.loads(result.stdout))
    assert list(table)[:7] == ["file", "property", "item", "estimate", "low", "high", "answer"]
    assert table["estimate"][0] == 0.2
    check_ratio(table)
    saved = tmp_path / "out" / "a"
    assert {file.name for file in saved.iterdir()} == {
        "tracks.csv",
        "collisions.csv",
        "momentum.png",
        "overlay.mp4",
    }
    np.testing.assert_allclose(read_paths(saved / "tracks.csv").positions, world.simulate()[:, 0], atol=1e-4)
