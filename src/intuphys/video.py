"""Read videos as a player shows them, and write MP4 files that browsers play."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import chain
from pathlib import Path

import av
import numpy as np
from av.video.reformatter import VideoReformatter
from numpy.typing import NDArray

from intuphys.errors import InputError
from intuphys.storage import replacing

MAX_PIXELS = 4096 * 2304
# An open file and a list of plain containers keep FFmpeg from following names or playlists.
_CONTAINERS = {"format_whitelist": "mov,matroska,avi,gif,ogg,flv,asf,mpeg,mpegts"}
_SIGNATURES = (b"\x1aE\xdf\xa3", b"GIF87a", b"GIF89a", b"OggS\0", b"FLV\1", b"0&\xb2u", b"\0\0\1\xba")
_QUICKTIME_ATOMS = (b"ftyp", b"moov", b"mdat", b"wide", b"free")


def is_video(path: Path) -> bool:
    """Whether the file starts like one of the containers that `read_video` opens."""
    if not path.is_file():
        return False
    with path.open("rb") as file:
        start = file.read(1024)
    is_quicktime = start[4:8] in _QUICKTIME_ATOMS and b"\0" in start
    is_transport_stream = b"\0" in start and b"GGGG" in (start[:752:188], start[4:756:192])
    return is_quicktime or is_transport_stream or start.startswith(_SIGNATURES) or start[8:12] == b"AVI "


@dataclass(frozen=True, eq=False)
class Frame:
    """A decoded frame, which is converted to pixels only when they are asked for."""

    time: float  # seconds; NaN if the file does not say
    size: tuple[int, int]  # width and height as shown: upright, in square pixels
    _stored: av.VideoFrame
    _turn: NDArray[np.int32]  # (2, 2): a stored (x, y) times this is where it is shown
    _scaler: VideoReformatter

    def pixels(self, size: tuple[int, int] | None = None) -> NDArray[np.uint8]:
        """RGB (height, width, 3), at the size shown unless another width and height are given."""
        width, height = size or self.size
        sideways = abs(self._turn[0, 1]) > abs(self._turn[0, 0])
        if sideways:
            width, height = height, width
        image = self._scaler.reformat(self._stored, width, height, "rgb24", threads=1).to_ndarray()
        across, down = np.sign(self._turn.sum(axis=0)) | 1
        return np.ascontiguousarray((image.swapaxes(0, 1) if sideways else image)[::down, ::across], np.uint8)


def _as_shown(first: av.VideoFrame, stream: av.VideoStream) -> tuple[tuple[int, int], NDArray[np.int32]]:
    """The size and turn that the pixel aspect and a phone's rotation or mirroring tag ask for."""
    tag = first.side_data.get("DISPLAYMATRIX")
    matrix = np.frombuffer(bytes(tag), np.int32).reshape(3, 3) if tag else np.eye(3, dtype=np.int32)
    size = round(first.width * (stream.sample_aspect_ratio or 1)), first.height
    return size[::-1] if abs(matrix[0, 1]) > abs(matrix[0, 0]) else size, matrix[:2, :2]


def read_video(path: Path, max_frames: int, skim: int = 0) -> Iterator[Frame]:
    """The frames in the order shown, one at a time.

    With `skim`, frames are skipped where that saves time, if at least that many are sure to remain.
    """
    too_long = InputError(f"{path} has more than the limit of {max_frames:,} frames")
    try:
        with path.open("rb") as file, av.open(file, "r", options=_CONTAINERS) as container:
            if not container.streams.video:
                raise InputError(f"{path} holds no video")
            stream, length = container.streams.video[0], path.stat().st_size
            if stream.codec_context is None:
                raise InputError(f"{path} is in a video format that cannot be decoded")
            stream.codec_context.thread_count = 1
            if stream.frames > max_frames and container.format.name != "avi":  # AVI counts ticks as frames
                raise too_long
            if stream.width * stream.height > MAX_PIXELS:
                raise InputError(f"{path} is {stream.width}x{stream.height} px; the limit is 4096x2304")
            if any(entry.pos + entry.size > length for entry in stream.index_entries):
                raise InputError(f"{path} is damaged: it ends before its last frame")
            if skim and sum(entry.is_keyframe for entry in stream.index_entries) >= skim:
                stream.codec_context.skip_frame = "NONKEY"
            elif skim and stream.frames >= 8 * skim:
                stream.codec_context.skip_frame = "NONREF"
            frames = container.decode(stream)
            first = next(frames, None)
            if first is None:
                raise InputError(f"{path} holds no frames")
            (size, turn), scaler = _as_shown(first, stream), VideoReformatter()
            for index, frame in enumerate(chain([first], frames)):
                if index == max_frames:
                    raise too_long
                yield Frame(np.nan if frame.time is None else frame.time, size, frame, turn, scaler)
    except av.FFmpegError as error:
        raise InputError(f"{path} is damaged or is not a video ({error.strerror})") from error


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
