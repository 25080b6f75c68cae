"""Random towers, labelled by simulation."""

import numpy as np

from intuphys.errors import InputError
from intuphys.towers.world.boxes import posed_boxes, upright_poses
from intuphys.towers.world.framing import Framing, frame_tower
from intuphys.towers.world.scene import Scene
from intuphys.towers.world.simulation import Simulator, at_mask_times, has_fallen
from intuphys.towers.world.statics import joint_margins
from intuphys.towers.world.variation import draw_colors

LARGEST_OFFSET = 0.85  # keeps every block resting on the one below
MOST_ATTEMPTS = 20_000


def draw_stack(n_blocks: int, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    """Return centres and yaws. Offsets shrink with height, so that both outcomes stay common."""
    spread = min(0.74 * (n_blocks - 1) ** -0.44 * rng.uniform(0.7, 1.3), LARGEST_OFFSET)
    lengths = spread * np.sqrt(rng.random(n_blocks))
    lengths[0] = 0
    directions, yaws = rng.uniform(-np.pi, np.pi, (2, n_blocks))
    x, y = np.cumsum(lengths * (np.cos(directions), np.sin(directions)), axis=1)
    return np.column_stack([x, y, np.arange(n_blocks) + 0.5]), yaws


def draw_scene(
    simulator: Simulator,
    rng: np.random.Generator,
    scene_id: str,
    n_blocks: int,
    fall: bool | None = None,
    distance: tuple[float, float] = (0, np.inf),
) -> Scene:
    """Simulate random towers until one has the outcome `fall`, if given.

    Only PyBullet decides the outcome. Statics serves only to keep the unsigned distance from tipping
    within `distance`.
    """
    half_sizes = np.full((n_blocks, 3), 0.5)
    for _ in range(MOST_ATTEMPTS):
        centres, yaws = draw_stack(n_blocks, rng)
        margin = float(joint_margins(centres, yaws, half_sizes).min())
        if not distance[0] <= abs(margin) <= distance[1]:
            continue
        # Rounded as it will be stored, so that a stored scene replays exactly.
        start = upright_poses(centres, yaws).astype(np.float32).astype(float)
        frames, fell = [], False
        for poses in simulator.frames(half_sizes, start):
            frames.append(poses)
            fell = has_fallen(start, poses)
            if fell and fall is False:
                break
        if fall in (None, fell):
            return Scene(
                id=scene_id,
                colors=draw_colors(n_blocks, rng),
                half_sizes=half_sizes,
                poses=at_mask_times(frames),
                fell=fell,
                margin=margin,
                camera=frame_tower(posed_boxes(half_sizes, start), Framing(), rng),
                look_seed=int(rng.integers(2**32)),
            )
    outcome = {None: "lies", True: "falls", False: "stands"}[fall]
    raise InputError(
        f"None of {MOST_ATTEMPTS:,} random towers of {n_blocks} blocks {outcome} at {distance[0]:g} to "
        f"{distance[1]:g} block widths from tipping. Widen that range or move it towards 0."
    )
