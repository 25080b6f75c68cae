import av
import numpy as np
import pytest

from intuphys.errors import InputError
from intuphys.video import write_video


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
