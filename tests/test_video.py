from fractions import Fraction

import av
import numpy as np
import pytest

from intuphys.errors import InputError
from intuphys.video import is_video, read_video, write_video


def test_frames_come_back_in_order_in_a_form_that_browsers_play(tmp_path):
    colors = [(250, 10, 10), (10, 10, 250), (154, 205, 50)]
    write_video((np.full((33, 48, 3), c, np.uint8) for c in colors), tmp_path / "a.mp4", fps=80)
    with av.open(tmp_path / "a.mp4") as container:
        stream = container.streams.video[0]
        assert (stream.codec.name, stream.pix_fmt, stream.average_rate) == ("h264", "yuv420p", 80)
        frames = [frame.to_ndarray(format="rgb24") for frame in container.decode(stream)]
    assert frames[0].shape == (34, 48, 3)
    np.testing.assert_allclose([frame[10, 10] for frame in frames], colors, atol=6)


def test_no_frames_leave_no_file(tmp_path):
    with pytest.raises(InputError, match="no frames"):
        write_video([], tmp_path / "a.mp4", fps=80)
    assert not list(tmp_path.iterdir())


PICTURE = np.kron(np.arange(6, dtype=np.uint8).reshape(2, 3, 1) * 50, np.ones((16, 16, 3), np.uint8))


def save(path, picture, codec="libx264", ticks=range(20), turn=None, aspect=None):
    with av.open(path, "w") as container:
        stream = container.add_stream(codec, rate=25)
        stream.height, stream.width = picture.shape[:2]
        stream.pix_fmt = "rgb8" if codec == "gif" else "yuv420p"
        if turn:
            stream.set_display_rotation(*turn)
        if aspect:
            stream.codec_context.sample_aspect_ratio = aspect
        for tick in ticks:
            frame = av.VideoFrame.from_ndarray(np.ascontiguousarray(picture), format="rgb24")
            frame.pts = tick
            container.mux(stream.encode(frame))
        container.mux(stream.encode())
    return list(read_video(path, 100))


@pytest.mark.parametrize("mirrored", [False, True])
@pytest.mark.parametrize("turns", range(4))
def test_a_turned_or_mirrored_video_is_read_as_a_player_shows_it(tmp_path, turns, mirrored):
    stored = np.rot90(PICTURE[:, ::-1] if mirrored else PICTURE, -turns)
    frame = save(tmp_path / "a.mp4", stored, turn=(90 * turns, mirrored))[0]
    np.testing.assert_allclose(frame.pixels()[8::16, 8::16], PICTURE[8::16, 8::16], atol=6)


def test_wide_pixels_are_made_square_and_uneven_times_are_kept(tmp_path):
    frames = save(tmp_path / "a.mp4", PICTURE[:, ::2], ticks=(0, 1, 5, 7), aspect=Fraction(2))
    assert frames[0].pixels().shape == PICTURE.shape
    np.testing.assert_allclose([frame.time for frame in frames], [0, 0.04, 0.2, 0.28])


@pytest.mark.parametrize(
    ("ending", "codec"),
    [
        ("mov", "libx264"),
        ("webm", "libvpx"),
        ("avi", "mpeg4"),
        ("gif", "gif"),
        ("ts", "mpeg2video"),
        ("wmv", "wmv2"),
    ],
)
def test_videos_are_known_by_their_content(tmp_path, ending, codec):
    assert len(save(tmp_path / f"a.{ending}", PICTURE, codec)) == 20
    assert is_video((tmp_path / f"a.{ending}").rename(tmp_path / "a.csv"))
    (tmp_path / "b.mp4").write_text("GIF free,x,y\n" * 100)
    assert not is_video(tmp_path / "b.mp4")
