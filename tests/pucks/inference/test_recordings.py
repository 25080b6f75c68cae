import pandas as pd
import pytest

from intuphys import pucks
from intuphys.errors import InputError
from intuphys.pucks.tracks import surfaces_table, tracks_of, tracks_table


@pytest.fixture(scope="module")
def tables(scene):
    tracks = tracks_of(scene)
    return tracks_table(tracks), surfaces_table(tracks.floors[0])


def test_a_scene_an_array_a_data_frame_and_a_file_give_the_same_answers(scene, tables, tmp_path):
    tracks, surfaces = tables
    tracks.to_csv(tmp_path / "a.csv")
    recordings = [scene, scene.states[1:, :, :2], tracks, str(tmp_path / "a.csv")]
    answers = pucks.infer(recordings, surfaces=surfaces, colors=["red", "red", "blue", "yellow"])
    assert answers["file"].unique().tolist() == ["start", "tracks2", "tracks3", recordings[3]]
    probabilities = answers["probability"].to_numpy().reshape(4, 41)
    assert abs(probabilities - probabilities[0]).max() < 1e-3
    assert answers["conclusion"][:9:3].tolist() == ["light", "heavy", "medium"]


def test_tracks_are_read_in_the_arena_that_is_given():
    arena = pucks.Arena(900, 700, radius=25)
    world = pucks.generate({"global": "left"}, arena=arena, steps=100)
    tracks, surfaces = world.tracks(0, noise=0.5), world.surfaces(0)
    assert pucks.infer(tracks, surfaces=surfaces, arena=arena)["conclusion"].iloc[-1] == "left"
    assert set(pucks.infer(tracks, surfaces=surfaces)["fit"]) == {"none"}


@pytest.mark.parametrize("fault", ["y up", "x leftwards", "one left out", "none listed"])
def test_surfaces_that_are_not_under_the_tracks_are_refused(tables, fault):
    tracks, surfaces = tables
    tracks, surfaces = {
        "y up": (tracks.assign(y=480 - tracks["y"]), surfaces),
        "x leftwards": (tracks.assign(x=640 - tracks["x"]), surfaces),
        "one left out": (tracks, surfaces[:1]),
        "none listed": (tracks, surfaces[:0]),
    }[fault]
    with pytest.raises(InputError, match="upside down" if fault == "y up" else "disagree"):
        pucks.infer(tracks, surfaces=surfaces)


@pytest.mark.parametrize("seed", [1, 42, 55])
def test_y_up_is_refused_where_another_ranking_of_the_frictions_would_nearly_fit(seed):
    world = pucks.generate(seed=seed)
    tracks, surfaces = world.tracks(0, noise=1), world.surfaces(0)
    assert set(pucks.infer(tracks, surfaces=surfaces)["fit"]) == {"fits"}
    with pytest.raises(InputError, match="upside down"):
        pucks.infer(tracks.assign(y=480 - tracks["y"]), surfaces=surfaces)


def test_a_bad_recording_raises_unless_its_error_is_taken(scene):
    recordings, errors = {"bad": pd.DataFrame({"x": [1]}), "good": scene}, []
    with pytest.raises(InputError, match="no column named frame"):
        pucks.infer(recordings)
    assert set(pucks.infer(recordings, on_error=errors.append)["file"]) == {"good"}
    assert len(errors) == 1
