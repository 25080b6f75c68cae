"""Write MP4 files that browsers play."""

from collections.abc import Iterable
from itertools import chain
from pathlib import Path

import av
import numpy as np
from numpy.typing import NDArray

from intuphys.errors import InputError
from intuphys.storage import replacing


def write_video(frames: Iterable[NDArray[np.uint8]], path: Path, fps: int, quality: int = 20) -> None:
    """Encode RGB frames of one size as H.264, one at a time; `quality` is x264's CRF.

    Odd sides are padded by a pixel, since browsers need 4:2:0 colour. One encoder thread makes
    the bytes the same on every machine size.
    """
    remaining = iter(frames)
    first = next(remaining, None)
    if first is None:
        raise InputError(f"{path} would have no frames")
    height, width = first.shape[:2]
    padding = ((0, height % 2), (0, width % 2), (0, 0))
    with (
        replacing(path) as partial,
        av.open(str(partial), "w", format="mp4", options={"movflags": "faststart"}) as container,
    ):
        stream = container.add_stream(
            "libx264", rate=fps, options={"crf": str(quality), "preset": "superfast"}
        )
        stream.height, stream.width = height + height % 2, width + width % 2
        stream.pix_fmt = "yuv420p"
        stream.codec_context.thread_count = 1
        stream.codec_context.colorspace = 6  # BT.601, which the conversion from RGB uses
        for frame in chain([first], remaining):
            even = np.pad(frame, padding, mode="edge") if height % 2 or width % 2 else frame
            picture = av.VideoFrame.from_ndarray(np.ascontiguousarray(even), format="rgb24")
            container.mux(stream.encode(picture))
        container.mux(stream.encode())
