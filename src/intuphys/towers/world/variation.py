"""New pictures of a tower that has already been simulated."""

from dataclasses import replace

import numpy as np

from intuphys.towers.world.boxes import posed_boxes
from intuphys.towers.world.framing import Framing, frame_tower
from intuphys.towers.world.scene import COLORS, Scene

TRAINING_FRAMING = Framing(block_pixels=(28, 52), elevation=(3, 33), focal_pixels=(280, 800), roll=3)


def draw_colors(n_blocks: int, rng: np.random.Generator) -> np.ndarray:
    """Return mask classes in random order, which repeat only above four blocks."""
    return np.resize(rng.permutation(len(COLORS)) + 1, n_blocks)


def vary(scene: Scene, rng: np.random.Generator) -> Scene:
    """Return the same physics with another camera, other colours and another look."""
    return replace(
        scene,
        colors=draw_colors(scene.n_blocks, rng),
        camera=frame_tower(posed_boxes(scene.half_sizes, scene.poses[0]), TRAINING_FRAMING, rng),
        look_seed=int(rng.integers(2**32)),
    )
