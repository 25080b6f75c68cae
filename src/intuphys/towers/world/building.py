"""Build the towers of a design: draw its blocks, check that they rest on each other, and label them."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import islice
from math import inf

import numpy as np

from intuphys.errors import InputError
from intuphys.towers.world.boxes import corners, posed_boxes, upright_poses
from intuphys.towers.world.camera import facing
from intuphys.towers.world.design import FLOOR_NAME, BlockDesign, Design, PairDesign, Span
from intuphys.towers.world.falls import has_fallen
from intuphys.towers.world.look import nearest_paint
from intuphys.towers.world.scene import UNTINTED, Scene
from intuphys.towers.world.shapes import CUBOID, CYLINDER, LYING_CYLINDER, ROUND, SPHERE
from intuphys.towers.world.simulation import GRAZING, Simulator, at_mask_times
from intuphys.towers.world.statics import BAND, FLOOR, TOUCHING, Structures
from intuphys.towers.world.variation import draw_colors

SLACK = 2e-3  # for rounding in typed numbers: smaller gaps and overlaps count as touching
MOST_DRAWS = 2000
MOST_SIMULATIONS = 30
PAIR_CANDIDATES = 16
# Which of width, depth and height sets each side.
SIDES = {CUBOID: (0, 1, 2), CYLINDER: (0, 0, 2), LYING_CYLINDER: (0, 2, 2), SPHERE: (0, 0, 0)}


@dataclass(frozen=True)
class DrawnBlock:
    design: BlockDesign = field(compare=False)
    shape: int
    sides: tuple[float, ...]
    density: float
    rgb: tuple[int, ...] | None
    supports: tuple[int, ...]  # as the design names them; none if it gives a height
    anchor: tuple[float, float]  # where dx and dy start from
    centre: tuple[float, float, float]
    yaw: float

    @property
    def top(self) -> float:
        return self.centre[2] + self.sides[2] / 2


Tower = list[DrawnBlock]


def _draw(span: Span, rng: np.random.Generator) -> float:
    return span[0] + (span[1] - span[0]) * rng.random()


def draw_tower(design: Design, rng: np.random.Generator) -> Tower:
    """Draw every range, and set each block on the tops of its supports."""
    tower: Tower = []
    named = {FLOOR_NAME: FLOOR}
    for block in design.blocks:
        for copy in range(rng.integers(int(block.repeat[0]), int(block.repeat[1]) + 1)):
            supports = (
                [named[name] for name in block.rests_on] if block.rests_on and not copy else [len(tower) - 1]
            )
            tower.append(_draw_block(block, supports, tower, named, rng))
        if block.name:
            named[block.name] = len(tower) - 1
    return tower


def _draw_block(
    block: BlockDesign, supports: list[int], tower: Tower, named: dict[str, int], rng: np.random.Generator
) -> DrawnBlock:
    shape = block.shape[rng.integers(len(block.shape))]
    size = tower[named[block.size]].sides if isinstance(block.size, str) else [_draw(block.size, rng)] * 3
    lengths = [
        tower[named[own]].sides[axis] if isinstance(own, str) else _draw(own, rng) if own else size[axis]
        for axis, own in enumerate((block.width, block.depth, block.height))
    ]
    sides = tuple(lengths[axis] for axis in SIDES[shape])
    below = [tower[support] for support in supports if support != FLOOR]
    x, y = (sum(each.centre[axis] for each in below) / max(len(below), 1) for axis in (0, 1))
    bottom = max((each.top for each in below), default=0.0)
    if block.z:
        bottom = _draw(block.z, rng) - sides[2] / 2
        bottom = next(
            (top for top in (0, *(each.top for each in tower)) if abs(top - bottom) < SLACK), bottom
        )
    return DrawnBlock(
        block,
        shape,
        sides,
        density=tower[named[block.density]].density
        if isinstance(block.density, str)
        else _draw(block.density, rng),
        rgb=block.color[rng.integers(len(block.color))] if block.color else None,
        supports=() if block.z else tuple(supports),
        anchor=(x, y),
        centre=(*_draw_place(block, (x, y), rng), bottom + sides[2] / 2),
        yaw=np.radians(_draw(block.yaw, rng)),
    )


def _draw_place(
    block: BlockDesign, anchor: tuple[float, float], rng: np.random.Generator
) -> tuple[float, float]:
    x, y = (
        _draw(place, rng) if place else start + _draw(offset or (0, 0), rng)
        for place, offset, start in ((block.x, block.dx, anchor[0]), (block.y, block.dy, anchor[1]))
    )
    return x, y


def _twin(tower: Tower, pairs: PairDesign, rng: np.random.Generator) -> Tower:
    """Return the tower with one block's place or density drawn again. No other block moves."""
    index = max(index for index, block in enumerate(tower) if block.design.name == pairs.block)
    block = tower[index]
    if pairs.differs_in == "place":
        block = replace(block, centre=(*_draw_place(block.design, block.anchor, rng), block.centre[2]))
    elif not isinstance(block.design.density, str):
        block = replace(block, density=_draw(block.design.density, rng))
    return [*tower[:index], block, *tower[index + 1 :]]


def _structures(towers: Sequence[Tower]) -> Structures:
    centres, yaws, sides, shapes, densities = (
        np.array([[getattr(block, name) for block in tower] for tower in towers])
        for name in ("centre", "yaw", "sides", "shape", "density")
    )
    return Structures.of(centres, yaws, sides / 2, shapes, densities)


def settle(tower: Tower, simulator: Simulator) -> Structures:
    """Lower round blocks that miss the tops of their supports, or say which blocks overlap or float."""

    def called(index: int) -> str:
        if index == FLOOR:
            return "the floor"
        return f"block {index + 1}" + (f" ({name})" if (name := tower[index].design.name) else "")

    drawn = _structures([tower])
    half_sizes, poses = drawn.half_sizes[0], upright_poses(drawn.centres[0], drawn.yaws[0])
    level = {(lower, upper) for _, lower, upper in drawn.joints().tolist()}
    simulator.reset(half_sizes[:0], poses[:0])
    for index, block in enumerate(tower):
        if poses[index, 2] < half_sizes[index, 2] - TOUCHING:
            raise InputError(f"{called(index)} reaches below the floor: `z` is the height of its centre")
        if below := [each for each in block.supports if each != FLOOR]:  # which may have been lowered
            poses[index, 2] = (poses[below, 2] + half_sizes[below, 2]).max() + half_sizes[index, 2]
        simulator.add_block(half_sizes[index], poses[index], block.shape)
        for support in block.supports:
            if (support, index) in level:
                continue
            if len(block.supports) == 1 and ROUND[[block.shape, tower[support].shape], 2].any():
                poses[index] = simulator.lower(poses[index], [support], -inf)
                if poses[index, 2] > half_sizes[index, 2]:
                    continue
            cause = (
                "is lower than its other supports"
                if tower[support].top < block.top - block.sides[2] - TOUCHING
                else "is not beneath it"
            )
            raise InputError(f"{called(index)} floats: {called(support)}, which it rests on, {cause}")

    reach = np.linalg.norm(half_sizes, axis=1)
    near = np.linalg.norm(poses[:, None, :3] - poses[:, :3], axis=2) < reach[:, None] + reach
    bearers: list[list[int]] = [[] for _ in tower]
    for one, other in np.argwhere(np.triu(near, 1)).tolist():
        gap, rise = simulator.gap(one, other)
        if gap < -SLACK:
            raise InputError(f"{called(one)} and {called(other)} overlap by {-gap:.3g}")
        if gap < SLACK and GRAZING < abs(rise) < 0.9999:  # on a slope of a round block
            upper, lower = (one, other) if rise > 0 else (other, one)
            bearers[upper].append(lower)
    for index in sorted(set(range(len(tower))) - {upper for _, upper in level}):
        if not bearers[index]:
            raise InputError(f"{called(index)} floats: nothing touches it from below")
        if len(bearers[index]) > 1:
            raise InputError(
                f"{called(index)} is wedged between {' and '.join(map(called, bearers[index]))}, "
                "which statics cannot judge: rest it on a level top"
            )
    return replace(drawn, centres=poses[None, :, :3])


def _within(towers: Structures, fall: bool | None, distance: Span) -> np.ndarray:
    """Return which towers statics puts on this side of tipping, or on either, within the distances."""
    if fall is None:
        anywhere = distance == (0, inf)
        return (
            np.ones(len(towers), bool)
            if anywhere
            else _within(towers, True, distance) | _within(towers, False, distance)
        )
    low, high = (-distance[1], -distance[0]) if fall else distance
    # A perfect balance, with a margin of 0, is on the falling side.
    inside = towers.hold(low or TOUCHING) if low > -inf else np.ones(len(towers), bool)
    if high < inf and inside.any():
        inside[inside] = ~towers[inside].hold(high or TOUCHING)
    return inside


def build(
    design: Design, simulator: Simulator, rng: np.random.Generator, ids: Sequence[str], fall: bool | None
) -> list[Scene]:
    """Return one tower of a design, with the outcome `fall` if given, or one pair: standing, then falling."""
    outcomes = (False, True) if design.pairs else (fall,)
    faults: Counter[str] = Counter()
    for towers, structures in islice(_candidates(design, outcomes, simulator, rng, faults), MOST_SIMULATIONS):
        scenes = _scenes(design, towers, structures, simulator, rng)
        if any(scene.fell and scene.margin > BAND for scene in scenes):  # a false fall
            faults["PyBullet dropped a tower that stands, as it may with very thin or light blocks"] += 1
        elif any(wanted not in (None, scene.fell) for wanted, scene in zip(outcomes, scenes, strict=True)):
            faults["PyBullet gave the other outcome"] += 1
        else:
            pair = ids[0] if design.pairs else ""
            return [replace(scene, id=name, pair=pair) for name, scene in zip(ids, scenes, strict=True)]
    wanted = "pair" if design.pairs else {None: "tower", True: "falling tower", False: "standing tower"}[fall]
    raise InputError(
        f"This design gives no {wanted} at {design.distance[0]:g} to {design.distance[1]:g} block widths "
        f"from tipping. Of {faults.total():,} tried, the commonest fault was that "
        f"{faults.most_common(1)[0][0]}. Change the blocks' ranges, `distance` or `fall_share`."
    )


def _candidates(
    design: Design,
    outcomes: Sequence[bool | None],
    simulator: Simulator,
    rng: np.random.Generator,
    faults: Counter[str],
) -> Iterator[tuple[list[Tower], list[Structures]]]:
    """Yield a sound tower for each outcome, where statics expects that outcome, and count the failures."""
    tried = set()
    for _ in range(MOST_DRAWS):
        towers = [draw_tower(design, rng)]
        if design.pairs:
            towers += [_twin(towers[0], design.pairs, rng) for _ in range(PAIR_CANDIDATES - 1)]
        if (latest := tuple(towers[-1])) in tried:  # as with a design that has no ranges
            continue
        tried.add(latest)
        try:
            drawn, chosen = _structures(towers), []
            for outcome in outcomes:
                if not (fitting := _within(drawn, outcome, design.distance)).any():
                    raise InputError("its margin was out of that range, or on the other side")
                chosen.append(towers[fitting.argmax()])
            yield chosen, [settle(tower, simulator) for tower in chosen]
        except InputError as fault:
            faults[str(fault).partition(" by ")[0]] += 1


def check_buildable(design: Design, simulator: Simulator) -> None:
    """Raise the first tower's fault, if no tower of the design is free of overlapping and floating blocks."""
    rng, faults = np.random.default_rng(0), []
    for _ in range(200):
        try:
            settle(draw_tower(design, rng), simulator)
        except InputError as fault:
            faults.append(fault)
        else:
            return
    raise faults[0]


def _scenes(
    design: Design,
    towers: list[Tower],
    structures: list[Structures],
    simulator: Simulator,
    rng: np.random.Generator,
) -> list[Scene]:
    """Simulate one tower or a pair, which shares its camera, look and colours."""
    # Rounded as they will be stored, so that a stored scene replays exactly.
    stored = [
        [
            part.astype(np.float32).astype(float)
            for part in (each.half_sizes[0], upright_poses(each.centres[0], each.yaws[0]), each.densities[0])
        ]
        for each in structures
    ]
    points = np.vstack([corners(posed_boxes(half_sizes, start)) for half_sizes, start, _ in stored]).reshape(
        -1, 3
    )
    wish, shapes = design.camera, structures[0].shapes[0]
    *angles, field_of_view = np.radians(
        [_draw(span, rng) for span in (wish.azimuth, wish.elevation, wish.roll, wish.field_of_view)]
    )
    camera = facing(
        points, angles, field_of_view, wish.target, _draw(wish.distance, rng) if wish.distance else None
    )
    rgbs = [block.rgb for block in towers[0]]
    look_seed = design.look if isinstance(design.look, int) else int(rng.integers(2**32))
    paints = draw_colors(len(rgbs), rng if design.look == "random" else np.random.default_rng(0))
    scenes = []
    for half_sizes, start, densities in stored:
        frames = list(simulator.frames(half_sizes, start, shapes, densities))
        scenes.append(
            Scene(
                id="",
                colors=np.array(
                    [nearest_paint(rgb) if rgb else paint for rgb, paint in zip(rgbs, paints, strict=True)]
                ),
                half_sizes=half_sizes,
                poses=at_mask_times(frames),
                fell=has_fallen(half_sizes, start, frames[-1], shapes),
                margin=float(Structures.posed(half_sizes, start, shapes, densities).margins()[0]),
                camera=camera,
                look_seed=0 if design.look == "plain" else look_seed,
                shapes=shapes,
                densities=densities,
                tints=np.array([int.from_bytes(bytes(rgb)) if rgb else UNTINTED for rgb in rgbs]),
                room=float(np.ceil(max(points[:, 2].max(), 2 * np.hypot(*points.T[:2]).max()) / 6)),
                plain=design.look == "plain",
            )
        )
    return scenes
