"""Whether a fitted tower explains its picture, and if not, what the user can do about it."""

from dataclasses import replace
from enum import StrEnum

import numpy as np
from PIL import Image
from scipy.ndimage import maximum_filter

from intuphys.towers.derender.layout import LOG_SIZE, OFFSET, ROLL, PlacedTower, blocks_of
from intuphys.towers.derender.marks import BLOCK_PIXELS
from intuphys.towers.derender.patches import FRAME, Patch
from intuphys.towers.derender.perception import Glimpse
from intuphys.towers.world.boxes import corners
from intuphys.towers.world.visibility import visible_boxes


class Refusal(StrEnum):
    NO_TOWER = "no tower found"
    TOP_CUT = "the top of the tower is cut off: leave some room above it"
    BOTTOM_CUT = "the bottom of the tower is cut off: show the floor beneath it"
    SIDE_CUT = "the side of the tower is cut off: leave some room beside it"
    TURNED = "the tower is not upright in the picture: turn the picture"
    NO_FLOOR = "the tower is upside down, on its side or seen from below: show it upright"
    MORE_BLOCKS = "something else touches the stack: show one block on each level and nothing beside them"
    APART = "the blocks do not rest on each other: show one upright stack"
    SEAMS = "the joints between the blocks are unclear: show one block on each level in colours that differ"
    UNCLEAR = "the blocks cannot be made out: try plain blocks in colours that differ"


# Lengths are in block widths.
LARGEST_CUT = 0.2  # of a corner at the bottom or the side
LARGEST_ROLL = 0.25  # radians
LOWEST_EYE = 0.5  # above the floor
LARGEST_OFFSET = 1.1  # of the two blocks' mean width
FLUSH, ALIKE = 0.22, 40  # between the corners of two blocks, and between their RGB bytes
STRAIGHT = 0.06  # the mean step in the outline at the joints
STRAY_EDGES = 0.9  # the length of the ridges just outside the stack that make another block
NEAR, FAR = 3, 11  # pixels of the glimpse between which those are counted
PAINTED = 0.55  # a saturation
RESTING = 0.7  # the probability at which the network takes the lowest cube to rest on another


def headroom(tower: PlacedTower) -> float:
    """Return how much of the picture lies above the front of the top block."""
    tops = corners(tower.boxes)[-1, 1::2]
    return float(tower.view().project(tops[np.argsort(tops[:, 1])[:2]])[:, 1].mean() / tower.block_pixels)


def check_frame(tower: PlacedTower) -> Refusal | None:
    """Check that the whole tower is in the picture."""
    points, leeway = tower.view().project(corners(tower.boxes)), LARGEST_CUT * tower.block_pixels
    if headroom(tower) < 0:
        return Refusal.TOP_CUT
    if points[0, :, 1].max() > tower.height + leeway:
        return Refusal.BOTTOM_CUT
    reach = np.abs(points[..., 0] - tower.width / 2).max()
    return Refusal.SIDE_CUT if reach > tower.width / 2 + leeway else None


def check_gravity(tower: PlacedTower) -> Refusal | None:
    """Check that the blocks rest on each other, on a floor at the bottom of the picture."""
    if abs(tower.layout[ROLL]) > LARGEST_ROLL:
        return Refusal.TURNED
    if tower.view().eye[2] < LOWEST_EYE:
        return Refusal.NO_FLOOR
    blocks = blocks_of(tower.layout)
    widths = np.exp(blocks[:, LOG_SIZE][:, :2].max(axis=1))
    is_apart = np.hypot(*blocks[1:, OFFSET].T) > LARGEST_OFFSET * (widths[1:] + widths[:-1]) / 2
    return Refusal.APART if is_apart.any() else None


def check_seams(tower: PlacedTower, pixels: np.ndarray, scale: float) -> Refusal | None:
    """Check that the blocks are not all flush and of one colour, as the halves of a Jenga tower are."""
    points = tower.view().project(corners(tower.boxes)) / tower.block_pixels
    gaps = np.linalg.norm(points[1:, 0::2, None] - points[:-1, None, 1::2], axis=-1).min(axis=2)
    is_flush = np.sort(gaps, axis=1)[:, 2] < FLUSH  # at three corners, since the fourth is hidden
    steps = [
        side(points[1:, 0::2, 0], axis=1) - side(points[:-1, 1::2, 0], axis=1) for side in (np.min, np.max)
    ]
    if not is_flush.all() or np.abs(steps).mean() > STRAIGHT:
        return None
    shrunk = replace(tower, zoom=tower.zoom / scale, width=pixels.shape[1], height=len(pixels))
    return Refusal.SEAMS if np.abs(np.diff(shrunk.block_colors(pixels), axis=0)).max() < ALIKE else None


def check_edges(tower: PlacedTower, glimpse: Glimpse) -> Refusal | None:
    """Check that the network saw no block under or against the stack that the fit leaves out."""
    crop = glimpse.crop
    view = tower.view(crop.scale).window(
        crop.left * crop.scale, crop.top * crop.scale, crop.width, crop.height
    )
    lowest, (_, base) = glimpse.cubes[0], view.project(tower.boxes.centres[0])
    shows_floor = crop.top + (lowest.y + 1.2 * lowest.width) / crop.scale < tower.height
    if shows_floor and lowest.stacked > RESTING and lowest.y > base - lowest.width / 3:
        return Refusal.MORE_BLOCKS
    covered = visible_boxes(view, tower.boxes) >= 0
    rows, columns = np.nonzero(maximum_filter(covered, 2 * FAR + 1) & ~maximum_filter(covered, 2 * NEAR + 1))
    x, y = crop.left + columns / crop.scale, crop.top + rows / crop.scale
    ridges = glimpse.edge_maps[rows, columns].max(axis=1)
    ridges *= (ridges > 0.4) & (x > 0) & (x < tower.width) & (y > 0) & (y < tower.height)
    if ridges.sum() < STRAY_EDGES * BLOCK_PIXELS:
        return None
    middle = np.average(y, weights=ridges)
    if middle < min(headroom(tower) + 0.2, 0.8) * tower.block_pixels:
        return Refusal.TOP_CUT
    return Refusal.BOTTOM_CUT if tower.height - middle < 0.3 * tower.block_pixels else Refusal.MORE_BLOCKS


def check_paint(tower: PlacedTower, patches: list[Patch], scale: float, is_clear: bool) -> Refusal | None:
    """Check that no painted thing touches the stack. The patches are of the picture resized by `scale`.

    Walls and floors have patches too, so if the fit `is_clear`, only vivid ones at its ends count.
    """
    view, boxes, width = tower.view(scale), tower.boxes, tower.block_pixels * scale
    covered, ends = visible_boxes(view, boxes) >= 0, view.project(boxes.centres[[0, -1]])

    dullest = PAINTED * (1 if is_clear or not patches else patches[0].saturation)

    def are_covered(points: np.ndarray) -> np.ndarray:
        columns, rows = np.clip(points, 0, (view.width - 1, view.height - 1)).astype(int).T
        return covered[rows, columns]

    for patch in patches:
        across, down = ((patch.centre - ends) / width).T
        is_at_an_end = ((np.abs(across) < 1) & (down * (1, -1) > 0.4)).any()
        is_suspect = patch.saturation > dullest and (is_at_an_end or not is_clear)
        if not (is_suspect and patch.is_clean and patch.area > 0.1 * width**2):
            continue
        spokes = patch.points - patch.centre
        outwards = width * spokes / np.hypot(*spokes.T)[:, None]
        is_own = are_covered(patch.centre + 0.7 * spokes).mean() > 0.5
        if is_own and are_covered(patch.points - 0.25 * outwards).mean() > 0.75:
            continue
        if is_own or are_covered(patch.points + 0.12 * outwards).sum() >= 2:
            if not (patch.beyond == FRAME).any():
                return Refusal.MORE_BLOCKS
            if is_at_an_end and np.ptp(spokes[:, 0]) < 2.5 * width:
                return cut_side(patch, covered.shape)
    return None


BALL_SCALE, BALL_WINDOW = 20, 56  # pixels for a block's width, and for the square at each end of the stack
BALL_EDGE, BALL_SHARE = 2.0, 0.875  # bytes per pixel across the outline, and along how much of it
# The far halves of all circles that could touch the middle of that square's top side.
_ANGLES = np.linspace(0.25, np.pi - 0.25, 16)
_X, _Y, _RADII = (each.ravel() for each in np.mgrid[-9:10, -5:4, 7:17])
_ROWS = np.round(_Y + np.outer(1 + np.sin(_ANGLES), _RADII)).astype(int)
_COLUMNS = np.round(BALL_WINDOW // 2 + _X + np.outer(np.cos(_ANGLES), _RADII)).astype(int)
_ARCS = (_ROWS * BALL_WINDOW + _COLUMNS) * len(_ANGLES) + np.arange(len(_ANGLES))[:, None]


def check_balls(tower: PlacedTower, picture: Image.Image) -> Refusal | None:
    """Check that no ball lies under the stack or on it. Without paint, nothing else would see one."""
    faces = tower.view().project(corners(tower.boxes))
    side = round(BALL_WINDOW / BALL_SCALE * tower.block_pixels)
    for (x, y), direction in ((faces[0, 0::2].mean(axis=0), 1), (faces[-1, 1::2].mean(axis=0), -1)):
        left, top = round(x - side / 2), round(y) - side * (direction < 0)
        window = picture.crop((left, top, left + side, top + side))
        window = window.resize((BALL_WINDOW, BALL_WINDOW), Image.Resampling.BILINEAR)
        scale = BALL_WINDOW / side
        view = tower.view(scale).window(left * scale, top * scale, BALL_WINDOW, BALL_WINDOW)
        is_free = ~maximum_filter(visible_boxes(view, tower.boxes) >= 0, 5)[::direction]
        down, right = np.gradient(np.asarray(window, np.float32)[::direction], axis=(0, 1))
        doubled = ((right + 1j * down) ** 2).mean(axis=2)  # so that an edge counts whichever side is lighter
        turns = (doubled[..., None] * np.exp(-2j * _ANGLES)).real
        is_along = (
            turns > np.where(is_free, np.maximum(0.6 * np.abs(doubled), BALL_EDGE**2), np.inf)[..., None]
        )
        best = is_along.ravel()[_ARCS].sum(axis=0).max() / len(_ANGLES)
        if best - is_along.mean() / 2 > BALL_SHARE:  # a mottled floor has parts of a circle by chance
            return Refusal.MORE_BLOCKS
    return None


def cut_side(patch: Patch, size: tuple[int, ...]) -> Refusal:
    """Say where a patch leaves a picture of this height and width."""
    x, y = patch.points[patch.beyond == FRAME].mean(axis=0)
    gaps = {Refusal.TOP_CUT: y, Refusal.BOTTOM_CUT: size[0] - y, Refusal.SIDE_CUT: min(x, size[1] - x)}
    return min(gaps, key=gaps.__getitem__)
