import signal
import subprocess
import sys
import time

import numpy as np
import pytest

from intuphys import pucks
from intuphys.errors import InputError
from intuphys.outputs import claiming
from intuphys.pucks.generation import read_worlds
from intuphys.pucks.theory import UNKNOWN

HEAD_ON = {
    "pucks": [
        {"color": "red", "position": [100, 240], "velocity": np.array([3000, 0])},
        {"colour": "Blue", "position": (500, 240)},
    ],
    "patches": [{"color": "green", "corners": [200, 20, 300, 100]}, {}],
}


def test_what_a_scene_fixes_stays_and_the_rest_is_drawn():
    first, other, again = pucks.generate({"scenes": [HEAD_ON, {}]}, count=3, steps=5)
    for scene in (first, again):
        assert (scene.colors.tolist(), scene.patch_colors[0]) == ([0, 1], 1)
        assert scene.states[0].ravel()[:6].tolist() == [100, 240, 3000, 0, 500, 240]
        assert scene.patches[0].tolist() == [200, 20, 300, 100]
    assert (first.states[0, 1, 2:] != again.states[0, 1, 2:]).all()
    assert (first.patches[1] != again.patches[1]).any()
    assert (len(other.colors), other.id) == (4, "generated_2")


def test_saved_worlds_come_back_exactly_under_their_folders_names(tmp_path):
    world = pucks.generate({"mass": {"red": 2.5, "blue": "heavy"}}, count=2, steps=5, patches=0)
    world.save(tmp_path / "all" / "calm", noise=3, video=False)
    pucks.generate(steps=5).save(tmp_path / "all" / "wild", video=False)
    scenes, theories = read_worlds([tmp_path / "all"])
    assert list(scenes) == ["calm_1", "calm_2", "wild_1"]
    np.testing.assert_array_equal(scenes["calm_2"].states, world[1].states)
    assert theories["calm_1"][:2].tolist() == [UNKNOWN, 2]
    assert world.truth["truth"].isna().tolist() == [True] + [False] * 12
    with pytest.raises(InputError, match="Two worlds"):
        read_worlds([tmp_path / "all", tmp_path / "all" / "calm"])
    with pytest.raises(InputError, match=r"holds no scenes\.parquet"):
        read_worlds([tmp_path])


@pytest.mark.parametrize("option", [{"count": 0}, {"pucks": 9}, {"steps": 2.5}, {"starts": "flat"}])
def test_a_bad_option_is_named(option):
    with pytest.raises(InputError, match=f"{next(iter(option))} is"):
        pucks.generate(**option)


def test_a_second_writer_to_one_folder_is_refused(tmp_path):
    with claiming(tmp_path / "truth.yaml"), pytest.raises(InputError, match="Another command"):
        pucks.generate(steps=5).save(tmp_path)


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGKILL], ids=["ctrl-c", "kill"])
def test_a_stopped_run_leaves_nothing_in_the_way(tmp_path, stop):
    code = (
        "import signal; signal.signal(signal.SIGINT, signal.default_int_handler)\n"
        "from intuphys.cli.main import main; main()"
    )
    options = ["pucks", "generate", "--out", tmp_path, "--count", "9999", "--no-video"]
    with subprocess.Popen([sys.executable, "-c", code, *options]) as process:
        while process.poll() is None and not list(tmp_path.rglob("scene2.tracks.csv")):
            time.sleep(0.02)
        process.send_signal(stop)
    assert process.returncode != 0
    written = pucks.generate(steps=5).save(tmp_path, video=False)
    assert set(tmp_path.iterdir()) == set(written)
