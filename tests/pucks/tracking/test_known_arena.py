from itertools import islice

import av
import cv2
import numpy as np
import pytest
from PIL import Image

from intuphys.errors import InputError
from intuphys.pucks.drawing import draw_frames, write_scene_video
from intuphys.pucks.dynamics import simulate
from intuphys.pucks.evaluation.videos import tracking_errors
from intuphys.pucks.inference.observer import observe_best
from intuphys.pucks.scene import Scene
from intuphys.pucks.theory import FIRST_OPTION, laws_of
from intuphys.pucks.tracking import known_arena
from intuphys.pucks.tracking.clock import distinct_frames
from intuphys.pucks.tracking.known_arena import track_arena
from intuphys.sources.puck_stimuli import read_stimuli
from intuphys.video import write_video

THEORY = np.array([0, 2, 1, 2, 0, 1, 1, 0, 1, 1, 1, 1, 2])
NO_PATCHES = np.empty((0, 4)), np.empty(0, int)


@pytest.fixture(scope="module")
def scene():
    """Two red pucks collide head on; the green patch covers a corner of the brown one."""
    start = [(150, 200, 6000, 0), (450, 215, -6000, 0), (320, 390, 500, -2500)]
    patches = np.array([(200, 120, 360, 300), (300, 240, 700, 380)], float)
    layout = Scene("scene", np.array([0, 0, 1]), patches, np.array([0, 1]), np.array([start], float))
    return simulate(layout, laws_of(THEORY), 120)


def frames_of(scene):
    return draw_frames(scene.states[1:, :, :2], scene.colors, scene.patches, scene.patch_colors)


def check(path, scene, theory, pixels):
    seen = observe_best(track_arena(path))
    errors = tracking_errors(seen.tracks, seen.floor, scene)
    assert errors["rms_error_px"] < pixels
    assert errors["found"] == 1
    assert errors["patch_iou"] > 0.97
    assert seen.belief.marginals[FIRST_OPTION + theory][seen.belief.observed].min() > 0.9


@pytest.mark.parametrize("cover", [0, 1, 2])
def test_a_disc_half_under_another_is_found_to_a_fraction_of_a_pixel(tmp_path, cover):
    centres = np.array([(300.0, 200), (330, 220)])
    frame = next(draw_frames(centres[None], [0, cover], np.array([(200, 100, 320, 300)]), np.array([0])))
    write_video([frame] * 4, tmp_path / "a.mp4", 80, quality=10)
    (tracks,) = track_arena(tmp_path / "a.mp4")
    np.testing.assert_allclose(tracks.positions[0], centres + 0.5, atol=0.6)
    assert tracks.colors.tolist() == [0, cover]


def test_an_original_video(mirror):
    scenes, theories = read_stimuli(sorted(mirror.glob("andreab98/*/*/*/saved-worlds/world4/world4_?.ss")))
    scene = scenes[2]
    check(next(mirror.glob("tomeru/LPDS/*/stimuli/world4_3.mp4")), scene, theories[scene.id], 0.5)


def test_blue_pucks_whose_rings_are_blurred_away(mirror, tmp_path):
    scenes, theories = read_stimuli(sorted(mirror.glob("andreab98/*/*/*/saved-worlds/world2/world2_?.ss")))
    frames = known_arena.read_frames(next(mirror.glob("tomeru/LPDS/*/stimuli/world2_2.mp4")))
    write_video(
        (np.asarray(Image.fromarray(each.pixels).reduce(2)) for each in frames), tmp_path / "a.mp4", 80, 32
    )
    check(tmp_path / "a.mp4", scenes[1], theories[scenes[1].id], 0.7)


def test_a_bounce_beside_a_creeping_puck_is_no_repeated_frame():
    bouncing = [-24, -16, -8, 0, 0, -8, -16, -24]
    creeping = [0, 0, 0, 1, 1, 2, 2, 2]
    positions = np.dstack([np.c_[bouncing, creeping], np.zeros((8, 2))])
    assert len(distinct_frames(positions, 1.5)) == 8
    assert len(distinct_frames(np.abs(np.diff(positions, axis=0)).cumsum(axis=0), 1.5)) == 6


def test_a_drawn_video(tmp_path, scene):
    write_scene_video(scene, tmp_path / "a.mp4")
    check(tmp_path / "a.mp4", scene, THEORY, 0.5)


@pytest.mark.parametrize(("size", "bars"), [((320, 240), 0), ((480, 360), 80), ((854, 480), 0)])
def test_a_rescaled_compressed_copy(tmp_path, scene, size, bars):
    resized = (np.asarray(Image.fromarray(frame).resize(size)) for frame in frames_of(scene))
    write_video(
        (np.pad(frame, ((0, 0), (bars, bars), (0, 0))) for frame in resized), tmp_path / "a.mp4", 80, 30
    )
    check(tmp_path / "a.mp4", scene, THEORY, 0.8)


@pytest.mark.parametrize(("kept", "rate"), [(np.arange(120), 25), (np.arange(45) * 8 // 3, 30)])
def test_a_copy_played_slower_or_converted_to_another_rate(tmp_path, scene, kept, rate):
    write_video(
        (frame for step, frame in enumerate(frames_of(scene)) if step in kept), tmp_path / "a.mp4", rate
    )
    seen = observe_best(track_arena(tmp_path / "a.mp4"))
    assert seen.tracks.video_steps.tolist() == kept.tolist()
    assert seen.belief.verdict.fit == "fits"


@pytest.mark.parametrize("margin", [0, 128, 255])
def test_a_screen_recording_with_margins(tmp_path, scene, margin):
    around = ((40, 20), (90, 130), (0, 0))
    write_video((np.pad(f, around, constant_values=margin) for f in frames_of(scene)), tmp_path / "a.mp4", 80)
    check(tmp_path / "a.mp4", scene, THEORY, 0.6)


@pytest.mark.parametrize(
    ("shown", "rate"),
    [
        (np.arange(240) // 2, 60),
        (np.arange(90) // 2 * 8 // 3, 60),
        (np.arange(90) * 5 // 12 * 16 // 5, 60),
        (np.arange(144) * 5 // 6, 30),
        (np.r_[[0] * 30, :60, [60] * 20, 60:120, [119] * 15], 80),
    ],
    ids=["played at 30", "converted to 30", "converted to 25", "played at 25", "paused"],
)
def test_repeated_frames_count_once(tmp_path, scene, shown, rate):
    frames = list(frames_of(scene))
    write_video((frames[step] for step in shown), tmp_path / "a.mp4", rate)
    seen = observe_best(track_arena(tmp_path / "a.mp4"))
    assert seen.belief.verdict.fit == "fits"
    assert seen.belief.marginals[FIRST_OPTION + THEORY][seen.belief.observed].min() > 0.9


def test_a_gif(tmp_path, scene):
    first, *rest = map(Image.fromarray, frames_of(scene))
    first.save(tmp_path / "a.gif", append_images=rest, duration=20)
    check(tmp_path / "a.gif", scene, THEORY, 0.5)


@pytest.mark.parametrize("radius", [12, 28, 48])
def test_a_puck_of_another_size_is_not_overlooked(tmp_path, scene, radius):
    frames = (
        cv2.circle(f.copy(), (90 + n, 390), radius, (255, 255, 0), -1) for n, f in enumerate(frames_of(scene))
    )
    write_video(islice(frames, 20), tmp_path / "a.mp4", 80)
    with pytest.raises(InputError, match=r"another size.*pucks measure"):
        track_arena(tmp_path / "a.mp4")


def test_the_motion_shows_how_far_a_patch_goes_on_under_another(tmp_path):
    patches = np.array([(250, 150, 500, 330), (120, 100, 400, 400)], float)
    layout = Scene("hidden", np.array([1]), patches, np.array([0, 1]), np.array([[(70.0, 200, 5000, 0)]]))
    write_scene_video(simulate(layout, laws_of(THEORY), 80), tmp_path / "a.mp4")
    floor = observe_best(track_arena(tmp_path / "a.mp4")).floor
    assert floor.colors.tolist() == [0, 1]
    np.testing.assert_allclose(floor.patches, patches, atol=8)


@pytest.mark.parametrize(
    ("frame", "message"),
    [
        (np.random.default_rng(0).integers(256, size=(240, 320, 3), dtype=np.uint8), "not a puck scene"),
        (np.full((240, 320, 3), 255, np.uint8), "not a puck scene"),
        (np.zeros((240, 320, 3), np.uint8), "not a puck scene"),
        (next(draw_frames(np.empty((1, 0, 2)), [], *NO_PATCHES)), "no red, blue or yellow puck"),
        (
            next(draw_frames(np.mgrid[100:400:100, 100:400:100].T.reshape(1, 9, 2), [0] * 9, *NO_PATCHES)),
            "9 pucks",
        ),
    ],
)
def test_other_videos_are_refused(tmp_path, frame, message):
    write_video([frame] * 3, tmp_path / "a.mp4", 80)
    with pytest.raises(InputError, match=message):
        track_arena(tmp_path / "a.mp4")


def test_a_damaged_or_overlong_video_is_refused(tmp_path, scene, monkeypatch):
    write_video(list(frames_of(scene))[:20], tmp_path / "a.mp4", 80)
    content = (tmp_path / "a.mp4").read_bytes()
    with av.open(tmp_path / "a.mp4") as container:
        last_whole = list(container.demux(video=0))[10].pos
    for length in (200, last_whole, last_whole + 20):
        (tmp_path / "cut.mp4").write_bytes(content[:length])
        with pytest.raises(InputError, match=r"damaged|no video"):
            track_arena(tmp_path / "cut.mp4")
    monkeypatch.setattr(known_arena, "MAX_FRAMES", 10)
    with pytest.raises(InputError, match="limit of 10 frames"):
        track_arena(tmp_path / "a.mp4")
