"""When each frame was really taken, judging by how the objects in it have moved."""

import numpy as np
from scipy.ndimage import maximum_filter1d

_LONGEST_REPEAT = 8  # frames


def distinct_frames(positions: np.ndarray, clear_step: float) -> np.ndarray:
    """The frames that are left without those that only repeat the one before.

    In a repeat all stands still, though it moves just before and after. Where all moves less than
    `clear_step`, repeats cannot be seen, and are taken to be as frequent as elsewhere.
    """
    steps = np.fmax.reduce(np.linalg.norm(np.diff(positions, axis=0, prepend=np.nan), axis=2), axis=1)
    peaks = maximum_filter1d(np.pad(np.nan_to_num(steps), _LONGEST_REPEAT, "symmetric"), _LONGEST_REPEAT + 1)
    half = _LONGEST_REPEAT // 2
    around = np.minimum(peaks[half : half + len(steps)], peaks[3 * half : 3 * half + len(steps)])
    is_clear, is_new = around > clear_step, ~(steps < 0.15 * around)
    if (is_clear & ~is_new).sum() <= 0.02 * is_clear.sum() + 1:  # a bounce can look like a repeat
        is_clear, is_new = np.ones((2, len(steps)), bool)
    advances = np.where(is_clear, is_new, is_new[is_clear].mean())
    # A frame that is held while the player waits ends, or follows, with a jolt.
    moving = np.flatnonzero(steps >= 0.2 * clear_step)
    for start, end in zip([0, *moving], [*moving, len(steps)], strict=True):
        jolts = steps[[place for place in (start, end) if 0 < place < len(steps)]]
        is_long = end - start > _LONGEST_REPEAT or len(jolts) == 1
        if (
            is_long
            and len(jolts)
            and (jolts > 2 * clear_step).all()
            and not np.isnan(steps[start + 1 : end]).any()
        ):
            advances[start + 1 : end] = 0
    kept = np.unique(np.floor(advances.cumsum() + 1e-9), return_index=True)[1]
    if len(kept) > 1 and kept[1] > _LONGEST_REPEAT:
        kept[0] = kept[1] - round(np.median(np.diff(kept)))
    return kept
