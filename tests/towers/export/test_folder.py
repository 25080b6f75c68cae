from dataclasses import replace

import av
import h5py
import numpy as np
import pandas as pd
import pytest
from PIL import Image

from intuphys.errors import InputError
from intuphys.towers.export import FORMATS, export_towers
from intuphys.towers.world.actions import wait
from intuphys.towers.world.environment import TowerEnv
from intuphys.towers.world.generation import TowerSet, generate
from intuphys.towers.world.render import render_image, render_masks
from intuphys.towers.world.scene import SceneTable, write_scenes


@pytest.fixture(scope="module")
def table(tmp_path_factory):
    path = tmp_path_factory.mktemp("export") / "towers.parquet"
    write_scenes(TowerSet("export", 0, heights=(3, 6), distance=(0.05, 1)).scenes(4), path)
    return path


def exported(table, out, kind, column, **options):
    export_towers(table, out, kind, **options)
    labels = pd.read_csv(out / "labels.csv")
    assert {path.name for path in out.iterdir()} == {*labels[column], "labels.csv"}
    for scene, row in zip(SceneTable.read(table), labels.itertuples(), strict=True):
        assert (row.id, row.n_blocks, row.fell) == (scene.id, scene.n_blocks, scene.fell)
        assert row.margin == pytest.approx(scene.margin, abs=1e-6)
        yield scene, out / getattr(row, column)


def test_images_are_the_first_frames(table, tmp_path):
    for scene, path in exported(table, tmp_path, "images", "image"):
        assert np.array_equal(Image.open(path), render_image(scene))


def test_recordings_pass_through_the_stored_poses_and_masks(table, tmp_path):
    for scene, path in exported(table, tmp_path, "recordings", "recording", size=56):
        with h5py.File(path) as file:
            assert file["rgb"].shape == (33, 56, 56, 3) and file["flow"].shape == (32, 56, 56, 2)
            np.testing.assert_allclose(file["poses"][[0, 8, 16, 32]], scene.poses, atol=1e-6)
            classes = np.append(0, file["colors"])[file["masks"][[0, 8, 16, 32]]]
            assert (classes != render_masks(scene)).mean() < 1e-3
            events = file["contacts"][:]
            hits_floor = events["begins"] & (events["first"] == 0) & (events["second"] > 1)
            assert hits_floor.any() == scene.fell
            assert (~events["begins"]).any() == scene.fell
            assert (np.abs(file["flow"][:]).max() > 0.5) == scene.fell


def test_a_recording_matches_the_live_environment_and_its_own_camera(table, tmp_path):
    scene, path = list(exported(table, tmp_path, "recordings", "recording", size=64))[2]
    with h5py.File(path) as file, TowerEnv(size=64) as env:
        env.reset(options={"scene": scene})
        seen, *_ = [env.step(wait()) for _ in range(7)][-1]
        assert seen["flow"].any() and np.array_equal(file["flow"][6], seen["flow"])
        for stored, live in [("rgb", "rgb"), ("masks", "segmentation"), ("depth", "depth")]:
            assert np.array_equal(file[stored][7], seen[live])
        x, y, depth = file["intrinsics"][:] @ file["extrinsics"][:] @ [*file["poses"][0, 2, :3], 1]
        pixel = 0, int(y / depth), int(x / depth)
        assert file["masks"][pixel] == 3
        assert 0.45 < depth - file["depth"][pixel] < 0.9  # from a cube's centre to its surface


def test_videos_run_from_the_first_frame_to_the_last(table, tmp_path):
    for scene, path in exported(table, tmp_path, "videos", "clip", size=112):
        with av.open(path) as video:
            frames = [frame.to_ndarray(format="rgb24").astype(float) for frame in video.decode(video=0)]
            assert (len(frames), video.streams.video[0].average_rate) == (121, 30)
        for moment in (0, -1):
            assert abs(frames[moment] - render_image(scene, 112, scene.poses[moment])).mean() < 6


def test_a_design_moves_alike_at_any_frame_rate(tmp_path):
    scenes = generate(design={"blocks": [{"shape": "cylinder"}, {"shape": "sphere", "dx": 0.6}]})
    export_towers(scenes, tmp_path, "recordings", size=32, fps=60)
    with h5py.File(next(tmp_path.glob("*.h5"))) as file:
        np.testing.assert_array_equal(file["poses"][[0, 60, 120, 240]], scenes[0].poses)
        assert file["shapes"][:].tolist() == [1, 3] and file["flow"][30].any()
    assert pd.read_csv(tmp_path / "labels.csv")[["n_fallen", "failing_block"]].values.tolist() == [[1, 2]]


@pytest.mark.slow
def test_two_processes_write_the_same_files_as_one(table, tmp_path, monkeypatch):
    monkeypatch.setitem(FORMATS, "images", FORMATS["images"]._replace(towers_per_task=2))
    for jobs in (1, 2):
        assert export_towers(table, tmp_path / str(jobs), limit=3, jobs=jobs) == 3
    one, two = ({path.name: path.read_bytes() for path in (tmp_path / name).iterdir()} for name in "12")
    assert one == two


def test_a_folder_in_use_is_left_alone(table, tmp_path):
    (tmp_path / "labels.csv").write_text("mine")
    with pytest.raises(InputError, match="not an empty folder"):
        export_towers(table, tmp_path)
    assert [path.read_text() for path in tmp_path.iterdir()] == ["mine"]


@pytest.mark.parametrize(
    ("change", "error", "cause"),
    [
        ({"id": "../outside"}, InputError, "cannot be a file name"),
        ({"fell": True}, InputError, "contradicts its blocks"),
    ],
)
def test_a_scene_that_would_give_wrong_files_is_refused(table, tmp_path, change, error, cause):
    write_scenes([replace(SceneTable.read(table)[0], **change)], tmp_path / "odd.parquet")
    with pytest.raises(error, match=cause):
        export_towers(tmp_path / "odd.parquet", tmp_path / "out", "recordings", size=32)
    assert [path.name for path in tmp_path.rglob("*.*")] == ["odd.parquet"]
