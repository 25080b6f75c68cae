"""Observe users' files, telling videos from track files by their content alone."""

from collections.abc import Sequence
from pathlib import Path

from intuphys.errors import InputError
from intuphys.pucks.inference.observer import Observation, observe, observe_best
from intuphys.pucks.tracks import Floor, read_surfaces, read_tracks


def is_video(path: Path) -> bool:
    """Whether the file starts like an MP4, QuickTime, Matroska, WebM or AVI file."""
    if not path.is_file():
        return False
    with path.open("rb") as file:
        start = file.read(12)
    return start[4:8] in (b"ftyp", b"moov", b"mdat") or start[:4] == b"\x1aE\xdf\xa3" or start[8:] == b"AVI "


def floors_for(files: Sequence[Path], surfaces: Sequence[Path]) -> list[Floor | None]:
    """Each file's floor: one surfaces file serves every track file, or each has its own, in order."""
    videos = [is_video(file) for file in files]
    wanted = videos.count(False)
    if surfaces and not wanted:
        raise InputError("--surfaces goes with track files; a video shows its own patches")
    if len(surfaces) not in (0, 1, wanted):
        raise InputError(
            f"give --surfaces once, or once for each of the {wanted} track files, not {len(surfaces)} times"
        )
    floors = iter([read_surfaces(path) for path in surfaces] * wanted)
    return [None if video else next(floors, None) for video in videos]


def observe_file(path: Path, floor: Floor | None = None) -> Observation:
    if not is_video(path):
        return observe(read_tracks(path, floor))
    from intuphys.pucks.tracking.tracker import track_video  # PyAV and SciPy are slow to import

    return observe_best(track_video(path))
