from dataclasses import replace

import cv2
import numpy as np
import pandas as pd
import pytest

from intuphys import pucks
from intuphys.errors import InputError
from intuphys.pucks.evaluation.tabletop import film
from intuphys.video import write_video

SKIN = (225, 170, 140)


@pytest.fixture(scope="module")
def frames(world):
    return list(film(world, world.simulate(), np.random.default_rng(2), "wood"))


def measure(folder, frames, **options):
    write_video(frames, folder / "a.mp4", 30, quality=24)
    return pucks.measure(folder / "a.mp4", **options)


def test_tracks_are_saved_in_the_videos_own_pixels(tmp_path, world, frames, check_ratio):
    large = (cv2.resize(frame, None, fx=2, fy=2) for frame in frames[10:50])
    table = measure(tmp_path, large, out=tmp_path, region=(100, 200, 1200, 900))
    check_ratio(table)
    tracks = pd.read_csv(tmp_path / "a" / "tracks.csv")
    assert list(tracks) == ["frame", "puck", "color", "x", "y"]
    assert tracks["puck"].unique().tolist() == table["item"][:2].tolist()
    errors = tracks[["x", "y"]].to_numpy().reshape(40, 2, 2) / 2 - world.simulate()[10:50, 0]
    assert np.abs(errors).max() < 2


def test_a_title_card_a_hand_a_cursor_and_a_chart_are_no_objects(tmp_path, frames, check_ratio):
    card = cv2.putText(np.full((560, 640, 3), 20, np.uint8), "Two pucks 00", (60, 250), 0, 2, (255,) * 3, 5)
    shown = [card] * 25
    for number, frame in enumerate(frames):
        image, reach = np.pad(frame, ((0, 80), (0, 0), (0, 0))), int(130 * np.sin(number / 19))
        cv2.line(image, (500, 0), (480, reach - 30), SKIN, 45)
        cv2.ellipse(image, (480, reach - 10), (34, 42), 10, 0, 360, SKIN, -1)
        arrow = np.array([(0, 0), (0, 22), (5, 17), (9, 26), (13, 24), (9, 16), (16, 16)]) + np.array(
            [60 + 7 * number, 400]
        )
        cv2.fillPoly(image, [arrow], (255,) * 3)
        curve = np.c_[10 * np.arange(number + 1), 520 + 25 * np.sin(np.arange(number + 1) / 4)]
        shown.append(cv2.polylines(image, [curve.astype(np.int32)], False, (0, 255, 0), 2))
    check_ratio(measure(tmp_path, shown))


def test_a_puck_that_rests_until_the_clip_is_nearly_over(tmp_path, world, check_ratio):
    world = replace(world, masses=np.array([1, 6]), radii=np.full(2, 24.0), seconds=1.6)
    floor = np.full((320, 480, 3), 200, np.uint8)
    centres = (16 * world.simulate()[:, 0]).round().astype(int).tolist()
    frames = [floor.copy() for _ in centres]
    for frame, both in zip(frames, centres, strict=True):
        for centre in both:
            cv2.circle(frame, centre, 16 * 24, (200, 30, 30), -1, cv2.LINE_AA, 4)
    check_ratio(measure(tmp_path, frames), 6)


def test_a_tilted_camera(tmp_path, frames, check_ratio):
    corners = np.float32([(110, 60), (540, 40), (630, 450), (15, 430)])
    tilt = cv2.getPerspectiveTransform(np.float32([(0, 0), (640, 0), (640, 480), (0, 480)]), corners)
    tilted = (cv2.warpPerspective(frame, tilt, (640, 480)) for frame in frames)
    table = measure(tmp_path, tilted, corners=corners, size=(1.28, 0.96))
    check_ratio(table)
    assert set(table.query("property == 'global'")["answer"]) <= {"none", "cant_tell"}


def test_carts_of_one_colour_on_a_track(tmp_path, check_ratio):
    def draw(t):
        image = np.full((200, 640, 3), 190, np.uint8)
        image[92:108] = 120
        for x in np.where(t < 0, [6 * t, 0], [-2 * t, 3.2 * t]) + np.array([260, 350]):
            cv2.rectangle(image, (round(x) - 45, 80), (round(x) + 44, 120), (20, 60, 160), -1)
            cv2.circle(image, (round(x), 100), 7, (255, 220, 0), -1)
        return image

    check_ratio(measure(tmp_path, map(draw, np.arange(-30.0, 45))))


def test_a_still_scene_and_a_moving_camera_are_refused(tmp_path, frames):
    with pytest.raises(InputError, match="nothing moves"):
        measure(tmp_path, [frames[0]] * 12)
    with pytest.raises(InputError, match="camera moves"):
        measure(tmp_path, (frame[n : n + 400, 2 * n : 2 * n + 540] for n, frame in enumerate(frames[:24])))


def test_a_real_air_table(mirror, check_ratio):
    videos = list(mirror.glob("OpenPhysics/TrackLab/*/videos/pucksCollide.mp4"))
    if not videos:
        pytest.skip("the workflow does not download this video")
    check_ratio(pucks.measure(videos[0]), 1.0)
