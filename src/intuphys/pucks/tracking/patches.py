"""Recover the patches from the pixels that no puck covers."""

from dataclasses import replace

import cv2
import numpy as np

from intuphys.compiled import kernel
from intuphys.pucks.arena import Arena
from intuphys.pucks.drawing import PATCH_RGB
from intuphys.pucks.tracks import MAX_PATCHES, Floor, with_other_orders

_WHITE, _UNKNOWN = 3, 4
_PALETTE = np.vstack([PATCH_RGB, [(255, 255, 255), (0, 0, 0)]]).astype(float)
_THINNEST = 5  # anything thinner is the blur between two colours
_LEAST_AREA = 150
_HIDDEN_EDGE_STEP = 10


def add_uncovered(image: np.ndarray, centres: np.ndarray, sums: np.ndarray, arena: Arena) -> None:
    """Add each pixel that is clear of the pucks' rings to `sums` (height, width, 4): RGB and 255."""
    clear = np.zeros(image.shape[:2], np.uint8)
    clear[arena.wall : -arena.wall, arena.wall : -arena.wall] = 1
    for centre in centres.round().astype(int).tolist():
        cv2.circle(clear, centre, round(arena.radius) + 3, 0, cv2.FILLED)
    cv2.accumulate(cv2.cvtColor(image, cv2.COLOR_RGB2RGBA), sums, clear)


@kernel
def _heaviest_box(weights: np.ndarray) -> tuple[int, int, int, int]:
    """x0, y0, x1, y1 of the rectangle with the greatest sum, by Kadane's method."""
    best, box = 0.0, (0, 0, 0, 0)
    for top in range(len(weights)):
        columns = np.zeros(weights.shape[1])
        for bottom in range(top, len(weights)):
            total, left = 0.0, 0
            for column in range(len(columns)):
                columns[column] += weights[bottom, column]
                if total <= 0:
                    total, left = 0.0, column
                total += columns[column]
                if total > best:
                    best, box = total, (left, top, column + 1, bottom + 1)
    return box


def _labels(sums: np.ndarray) -> np.ndarray:
    """The nearest colour of the palette for each pixel; black and never seen are both unknown."""
    mean = sums[..., :3] / np.maximum(sums[..., 3:] / 255, 1)
    return (np.square(_PALETTE).sum(axis=1) - 2 * mean @ _PALETTE.T).argmin(axis=2)


def _solid(mask: np.ndarray) -> np.ndarray:
    """The centres of the squares of the thinnest side that lie wholly in the mask."""
    solid = mask
    for axis in range(2):
        shifts = range(-(_THINNEST // 2), _THINNEST // 2 + 1)
        solid = np.logical_and.reduce([np.roll(solid, shift, axis) for shift in shifts])
    return solid


def _boxes(labels: np.ndarray, color: int) -> list[np.ndarray]:
    """Rectangles that cover one colour. They may pass under other patches and pucks, never over white."""
    uncovered = labels == color
    boxes: list[np.ndarray] = []
    core = _solid(uncovered)
    if not core.any():
        return boxes
    rows, columns = np.flatnonzero(core.any(axis=1)), np.flatnonzero(core.any(axis=0))
    top, left = rows[0] - _THINNEST, columns[0] - _THINNEST
    window = np.s_[top : rows[-1] + _THINNEST, left : columns[-1] + _THINNEST]
    # The small cost of other colours stops a rectangle from creeping along a blurred edge.
    base = np.where(labels == _WHITE, -3.0, np.where(uncovered, 0.01, -0.02))
    while len(boxes) < MAX_PATCHES and _solid(uncovered).any():
        x0, y0, x1, y1 = box = np.add(_heaviest_box(np.where(uncovered, 1.0, base)[window]), [left, top] * 2)
        if uncovered[y0:y1, x0:x1].sum() < _LEAST_AREA:
            break
        if _solid(uncovered)[y0:y1, x0:x1].any():
            boxes.append(box)
        uncovered[y0 - 1 : y1 + 1, x0 - 1 : x1 + 1] = False
    return boxes


def _with_hidden_edges(floor: Floor) -> list[Floor]:
    """Where one whole side of a patch meets another patch, it may go on beneath it for any distance."""
    floors = []
    for under, box in enumerate(floor.patches):
        for cover in floor.patches[floor.colors != floor.colors[under]]:
            for side, outward in enumerate((-1, -1, 1, 1)):
                along, facing = 1 - side % 2, (side + 2) % 4
                spanned = cover[along] - 3 <= box[along] and box[along + 2] <= cover[along + 2] + 3
                if not spanned or abs(cover[facing] - box[side]) > 3:
                    continue
                edges = (
                    np.arange(box[side], cover[side], outward * _HIDDEN_EDGE_STEP)
                    + outward * _HIDDEN_EDGE_STEP / 2
                )
                order = np.argsort(np.arange(len(floor.colors)) != under, kind="stable")
                for edge in edges:
                    patches = floor.patches.copy()
                    patches[under, side] = edge
                    floors.append(replace(floor, patches=patches[order], colors=floor.colors[order]))
    return floors


def find_floors(sums: np.ndarray) -> tuple[Floor, ...]:
    """The floors that would look like this. A patch that is drawn underneath takes precedence."""
    labels = _labels(sums)
    found = [(box, color) for color in range(len(PATCH_RGB)) for box in _boxes(labels, color)][:MAX_PATCHES]
    covered = np.array(
        [
            _solid(~np.isin(labels, [color, _WHITE, _UNKNOWN]))[y0:y1, x0:x1].sum()
            for (x0, y0, x1, y1), color in found
        ]
    )
    order = np.argsort(-covered, kind="stable")
    boxes = np.array([box for box, _ in found], dtype=float).reshape(-1, 4)
    floor = Floor(boxes[order], np.array([color for _, color in found], dtype=np.int64)[order])
    return (*with_other_orders(floor, order_is_known=bool((covered > 50).any())), *_with_hidden_edges(floor))
