"""What the training pictures show: handmade cubes, stacks of any blocks, and walls, bridges and Jenga."""

import math
import random
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from intuphys.towers.derender.marks import FLAGS, IS_CROWDED, IS_LOADED, IS_STACKED
from intuphys.towers.world.boxes import Boxes, posed_boxes, upright_poses
from intuphys.towers.world.scene import Scene
from intuphys.towers.world.shapes import CUBOID, CYLINDER, LYING_CYLINDER, ROUND, SPHERE, masses_of
from intuphys.towers.world.statics import joint_margins

Marked = tuple[Boxes, np.ndarray]  # blocks, and a row of flags for each


def handmade(scene: Scene, rng: np.random.Generator, may_tip: bool) -> Marked:
    """Return the tower with uneven blocks. If it falls and `may_tip`, it may have begun to."""
    unevenness = (0, 0.015, 0.03)[rng.integers(3)] if may_tip or rng.random() < 0.3 else 0
    half_sizes = scene.half_sizes * (1 + unevenness * rng.standard_normal((scene.n_blocks, 3)))
    tower = posed_boxes(half_sizes, scene.poses[0], scene.shapes)
    centres, rotations = tower.centres, tower.rotations
    rotations += 0.7 * unevenness * rng.standard_normal(rotations.shape)  # sawn askew
    centres[:, 2] = 2 * half_sizes[:, 2].cumsum() - half_sizes[:, 2]
    if may_tip and scene.fell and rng.random() < 0.4:
        yaws = np.arctan2(rotations[:, 1, 0], rotations[:, 0, 0])
        below = int(joint_margins(centres, yaws, half_sizes).argmin())
        above = slice(below + 1, None)
        lean = (centres[above].mean(axis=0) - centres[below]) * (1, 1, 0)
        lean /= np.linalg.norm(lean)
        pivot = centres[below] + 0.5 * lean + (0, 0, half_sizes[below, 2])
        half_angle = min(rng.exponential(0.08), 0.35) / 2
        sin = np.sin(half_angle)
        turned = [*pivot, -lean[1] * sin, lean[0] * sin, 0, np.cos(half_angle)]
        (tip,) = posed_boxes(half_sizes[:1], np.array([turned])).rotations
        centres[above] = pivot + (centres[above] - pivot) @ tip.T
        rotations[above] = tip @ rotations[above]
    return tower, _flags(np.arange(scene.n_blocks))


def _flags(levels: np.ndarray) -> np.ndarray:
    """A block is crowded if it shares its level, or rests on a level that is shared."""
    flags, is_shared = np.zeros((len(levels), FLAGS.stop)), np.append(np.bincount(levels) > 1, False)
    flags[:, IS_STACKED], flags[:, IS_LOADED] = levels > 0, levels < levels[-1]
    flags[:, IS_CROWDED] = is_shared[levels] | is_shared[levels - 1]
    return flags


def _half_size(shape: int, sizes: float, proportions: float, rng: random.Random) -> list[float]:
    """`sizes` and `proportions` are standard deviations of log lengths, cut off at twice as much."""
    size, x, y, z = (min(max(rng.gauss(0, 1), -2), 2) for _ in range(4))
    sides = [y if is_round else side for side, is_round in zip((x, y, z), ROUND[shape], strict=True)]
    return [0.5 * math.exp(sizes * size + proportions * (side - sum(sides) / 3)) for side in sides]


def any_stack(like: Scene, is_mixed: bool, rng: random.Random) -> Scene:
    """Return a column of as many blocks, of any sizes, and if `is_mixed` of any shapes. Statics labels it."""
    count = like.n_blocks
    shapes = rng.choices((CUBOID, CYLINDER, LYING_CYLINDER, SPHERE), (3, 4, 1.2, 1.2), k=count)
    shapes = shapes if is_mixed else [CUBOID] * count
    sizes = rng.uniform(0.05, 0.35)
    proportions = rng.uniform(0.1, 0.5) if is_mixed else rng.choice((0, 0.1, 0.15, 0.2, 0.3, 0.5))
    half_sizes = np.array([_half_size(shape, sizes, proportions, rng) for shape in shapes])
    half_sizes *= 0.5 / np.exp(np.log(half_sizes).mean())
    turns, common = rng.choice((0.03, 0.2, 9, 9, 9, 9)), rng.uniform(-math.pi, math.pi)
    yaws = [common + rng.gauss(0, turns) for _ in shapes]

    # From the top down, each block goes under the weight of those above, but for one that may miss it.
    boldness, missing = rng.choice((0.15, 0.4, 0.7, 0.95, 0.95)), rng.randrange(int(2.5 * (count - 1)))
    masses, halves = masses_of(half_sizes, np.array(shapes), 1).tolist(), half_sizes.tolist()
    places, moment, load = [0j], 0j, masses[-1]
    for block in range(count - 2, -1, -1):
        reach = rng.uniform(1, 1.7) if block == missing else boldness * math.sqrt(rng.random())
        angle, (x, y, _), yaw = rng.uniform(-math.pi, math.pi), halves[block], yaws[block]
        off = complex(x * math.cos(angle), y * math.sin(angle)) * complex(math.cos(yaw), math.sin(yaw))
        step = moment / load - reach * off - places[-1]
        farthest = 0.85 * (min(x, y) + min(halves[block + 1][:2]))  # so that the two still overlap
        places.append(places[-1] + step * min(1, farthest / (abs(step) + 1e-9)))
        moment, load = moment + masses[block] * places[-1], load + masses[block]
    ground = np.array(places[::-1]) - places[-1]
    centres = np.column_stack([ground.real, ground.imag, 2 * half_sizes[:, 2].cumsum() - half_sizes[:, 2]])
    margin = float(joint_margins(centres, np.array(yaws), half_sizes, np.array(shapes)).min())
    poses = upright_poses(centres, np.array(yaws))[None]
    return replace(like, half_sizes=half_sizes, poses=poses, shapes=np.array(shapes), fell=margin < 0)


def crowded(rng: random.Random) -> Marked:
    """Return a structure with several blocks on some level."""
    rows = np.array(_crossed_bars(rng) if rng.random() < 0.3 else _courses(rng))
    levels, shapes = rows[:, :2].astype(int).T
    poses = upright_poses(rows[:, 2:5], rows[:, 5])
    return posed_boxes(rows[:, 6:], poses, shapes), _flags(levels)


def _crossed_bars(rng: random.Random) -> Sequence[tuple[float, ...]]:
    """Return rows of level, shape, centre, yaw and half size, for layers of bars that lie crosswise."""
    length, height, abreast = rng.uniform(1, 2.4), rng.uniform(0.17, 0.3), rng.choice((2, 3, 3, 3))
    gaps, play, rows = rng.uniform(0, 0.35), rng.choice((0, 0.01, 0.03)), []
    half_size = length / 2, length / abreast * rng.uniform(0.46, 0.497), length * height / 2 * 0.99
    for level in range(rng.randint(3, 9)):
        for bar in [bar for bar in range(abreast) if rng.random() > gaps] or [abreast // 2]:
            side, slip = ((bar + 0.5) / abreast - 0.5) * length, rng.gauss(0, play)
            x, y = (side, slip) if level % 2 else (slip, side)
            yaw = level % 2 * math.pi / 2 + rng.gauss(0, play)
            rows.append((level, CUBOID, x, y, (level + 0.5) * length * height, yaw, *half_size))
    return rows


def _courses(rng: random.Random) -> Sequence[tuple[float, ...]]:
    """Return such rows for a bridge, a pyramid, a wall, or a stack with two blocks on one level."""
    counts = [rng.choice((1, 1, 1, 2, 2, 3)) for _ in range(rng.randint(2, 4))]
    counts = sorted(counts, reverse=True) if rng.random() < 0.7 else counts
    counts[rng.randrange(len(counts))] += max(counts) == 1
    variety, turns, floor, span, rows = rng.choice((0, 0, 0.15, 0.3)), rng.choice((0, 0.1, 0.3)), 0.0, 0.0, []
    for level, count in enumerate(counts):
        shape = CYLINDER if variety and rng.random() < 0.2 else CUBOID
        x, y, z = _half_size(shape, variety, variety, rng)
        if count == 1 and shape == CUBOID and (span > 2.2 * x or rng.random() < 0.25):
            x, z = max(x, span * rng.uniform(0.5, 0.9)), z * rng.uniform(0.4, 1)  # a lintel
        pitch, shift = 2 * x * (1 + turns + 0.7 * rng.random() ** 2), rng.gauss(0, 0.2)
        for block in range(count):
            centre = shift + (block - (count - 1) / 2) * pitch, rng.gauss(0, turns / 2), floor + z
            rows.append((level, shape, *centre, rng.gauss(0, turns), x, y, z))
        floor, span = floor + 2 * z, pitch * (count - 1)
    return rows


def with_loose_block(structure: Marked, rng: random.Random) -> Marked:
    """Add a block that stands on the floor, clear of the others."""
    boxes, flags = structure
    shape = rng.choice((CUBOID, CUBOID, CUBOID, CYLINDER, LYING_CYLINDER, SPHERE))
    variety = rng.choice((0, 0.3))
    half_size = _half_size(shape, variety, variety, rng)
    clear = np.hypot(*(np.abs(boxes.centres[0]) + boxes.half_sizes[0])[:2]) + math.hypot(*half_size[:2])
    distance, bearing = clear + rng.uniform(0.2, 1.3), rng.uniform(-math.pi, math.pi)
    centre = np.array([[distance * math.cos(bearing), distance * math.sin(bearing), half_size[2]]])
    loose = posed_boxes(np.array([half_size]), upright_poses(centre, np.array([7 * rng.random()])), shape)
    joined = Boxes(*(np.concatenate(pair) for pair in zip(boxes, loose, strict=True)))
    return joined, np.vstack([flags, np.zeros(FLAGS.stop)])
