"""A stored tower, played again and filmed from start to end."""

from collections.abc import Callable, Iterable, Iterator
from itertools import pairwise
from typing import TypeVar

import numpy as np

from intuphys.errors import RunError
from intuphys.towers.world.boxes import Boxes
from intuphys.towers.world.falls import has_fallen
from intuphys.towers.world.render import Stage
from intuphys.towers.world.scene import Scene
from intuphys.towers.world.simulation import Simulator
from intuphys.towers.world.visibility import optical_flow

Item = TypeVar("Item")
Result = TypeVar("Result")


def _map_changes(function: Callable[[Item], Result], items: Iterable[Item]) -> Iterator[Result]:
    """Like `map`, but where the same object comes twice in a row, so does its result."""
    previous = None
    for item in items:
        if item is not previous:
            previous, result = item, function(item)
        yield result


class Recording:
    """Frames are drawn when asked for. Once the tower is at rest, the same array comes again and again."""

    def __init__(self, scene: Scene, simulator: Simulator, size: int, fps: int) -> None:
        frames = simulator.replay(scene, fps)
        if has_fallen(scene.half_sizes, frames[0], frames[-1], scene.shapes) != scene.fell:
            raise RunError(
                f"Tower {scene.id} does not end as its label says when it is simulated again. It was made "
                "with another version of the simulator or on another kind of processor: generate it anew."
            )
        self.poses = np.array(frames)
        self.stage = Stage.of(scene, size)
        self._boxes = list(_map_changes(scene.boxes, frames))

    def images(self) -> Iterator[np.ndarray]:
        return _map_changes(self.stage.image, self._boxes)

    def geometry(self) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        """Yield each frame's mask (0 for the background, blocks from 1 upwards) and depth."""
        return _map_changes(self._mask_and_depth, self._boxes)

    def flows(self) -> Iterator[np.ndarray]:
        """Yield the flow from each frame to the next."""
        view = self.stage.view
        still = np.zeros((view.height, view.width, 2), np.float32)
        for before, after in pairwise(self._boxes):
            yield still if after is before else optical_flow(view, before, after)

    def _mask_and_depth(self, boxes: Boxes) -> tuple[np.ndarray, np.ndarray]:
        blocks, depth = self.stage.geometry(boxes)
        return (blocks + 1).astype(np.uint8), depth
