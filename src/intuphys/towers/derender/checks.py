"""Whether a fitted tower explains its picture, and if not, what the user can do about it."""

from enum import StrEnum

import numpy as np

from intuphys.towers.derender.layout import LOG_SIZE, OFFSET, ROLL, PlacedTower, blocks_of
from intuphys.towers.derender.marks import (
    IS_CROWDED,
    IS_INVERTED,
    IS_LOADED,
    IS_SIDEWAYS,
    IS_STACKED,
    Sighting,
)
from intuphys.towers.derender.perception import Glimpse
from intuphys.towers.world.boxes import corners


class Refusal(StrEnum):
    NO_TOWER = "no tower found"
    TOP_CUT = "the top of the tower is cut off: leave some room above it"
    BOTTOM_CUT = "the bottom of the tower is cut off: show the floor beneath it"
    SIDE_CUT = "the side of the tower is cut off: leave some room beside it"
    TURNED = "the tower is not upright in the picture: turn the picture"
    NO_FLOOR = "the tower is upside down, on its side or seen from below: show it upright"
    MORE_BLOCKS = (
        "something else touches the stack, or there is no single stack: show one block on each level"
    )
    APART = "the blocks do not rest on each other: show one upright stack"
    UNCLEAR = "the blocks cannot be made out: try a sharper picture, even light or a plainer background"


# Lengths are in block widths.
LARGEST_CUT = 0.2  # of a corner at the bottom or the side
LARGEST_ROLL = 0.25  # radians
LOWEST_EYE = 0.3  # above the floor
LARGEST_OFFSET = 1.6  # of the two blocks' mean length
TOUCHING = 1.3  # the distance between two blocks' centres, in their mean size
FLUSH = 0.04  # the mean step in the outline at the joints
NEAR_FRAME = 0.5  # too little room to show another block
# Probabilities at which the network is believed that a picture is turned or crowded, or lacks a block.
TURNED, CROWDED, MISSING = 0.5, 0.25, 0.75


def crowding(blocks: list[Sighting]) -> float:
    """Return the highest probability that one of these blocks shares its level."""
    return max((block.flags[IS_CROWDED] for block in blocks), default=0)


def check_faults(blocks: list[Sighting]) -> Refusal | None:
    """Check that the network takes these blocks for a single column in an upright picture."""
    flags = np.array([block.flags[[IS_SIDEWAYS, IS_INVERTED]] for block in blocks])
    sideways, inverted = np.average(flags, axis=0, weights=[block.confidence for block in blocks])
    if sideways + inverted > TURNED:
        return Refusal.TURNED if sideways > inverted else Refusal.NO_FLOOR
    return Refusal.MORE_BLOCKS if crowding(blocks) > CROWDED else None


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


def is_flush(tower: PlacedTower) -> bool:
    """Tell whether the outline runs straight past the joints, as between the halves of a Jenga tower."""
    across = tower.view().project(corners(tower.boxes))[..., 0] / tower.block_pixels
    steps = [side(across[1:, 0::2], axis=1) - side(across[:-1, 1::2], axis=1) for side in (np.min, np.max)]
    return bool(np.abs(steps).mean() < FLUSH)


def check_ends(tower: PlacedTower, stack: list[Sighting]) -> Refusal | None:
    """Check that the network saw nothing on the top block, and nothing under the bottom one."""
    if stack[-1].flags[IS_LOADED] > MISSING:
        return Refusal.TOP_CUT if headroom(tower) < NEAR_FRAME else Refusal.MORE_BLOCKS
    if stack[0].flags[IS_STACKED] > MISSING:
        lowest = tower.view().project(corners(tower.boxes)[0])[:, 1].max()
        is_cut = tower.height - lowest < NEAR_FRAME * tower.block_pixels
        return Refusal.BOTTOM_CUT if is_cut else Refusal.MORE_BLOCKS
    return None


def check_others(stack: list[Sighting], glimpse: Glimpse) -> Refusal | None:
    """Check that any other block against the stack lies loose on the floor."""
    for other in glimpse.blocks:
        is_built_in = max(other.flags[IS_STACKED], other.flags[IS_LOADED]) > MISSING
        if other.confidence > MISSING and is_built_in and other not in stack:
            gaps = [np.hypot(*(other.centre - each.centre)) * 2 / (other.size + each.size) for each in stack]
            if min(gaps) < TOUCHING:
                return Refusal.MORE_BLOCKS
    return None
