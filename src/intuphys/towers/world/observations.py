"""What can be observed of an episode, in arrays whose shapes do not depend on the tower."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np
from gymnasium import spaces

from intuphys.errors import InputError
from intuphys.towers.world.actions import MOST_BLOCKS
from intuphys.towers.world.boxes import posed_boxes
from intuphys.towers.world.episode import Episode
from intuphys.towers.world.flow import optical_flow
from intuphys.towers.world.look import Paint, draw_look
from intuphys.towers.world.render import Stage
from intuphys.towers.world.scene import COLORS, Scene

CHANNELS = ("rgb", "segmentation", "depth", "flow", "poses", "velocities", "contacts")
_LARGEST = float(np.finfo(np.float32).max)


def observation_space(channels: Sequence[str], size: int) -> spaces.Space:
    known: dict[str, spaces.Space] = {
        "rgb": spaces.Box(0, 255, (size, size, 3), np.uint8),
        "segmentation": spaces.Box(0, MOST_BLOCKS, (size, size), np.uint8),
        "depth": spaces.Box(0, _LARGEST, (size, size)),
        "flow": spaces.Box(-_LARGEST, _LARGEST, (size, size, 2)),
        "poses": spaces.Box(-_LARGEST, _LARGEST, (MOST_BLOCKS, 7)),
        "velocities": spaces.Box(-_LARGEST, _LARGEST, (MOST_BLOCKS, 6)),
        "contacts": spaces.Box(0, _LARGEST, (MOST_BLOCKS + 1, MOST_BLOCKS + 1)),
    }
    if not channels or not set(channels) <= set(CHANNELS):
        raise InputError(f"channels must be a list of some of {', '.join(CHANNELS)}, not {channels!r}.")
    return spaces.Dict({name: known[name] for name in channels})


class Observer:
    """Looks at the episodes of one scene. Only what is asked for is drawn."""

    def __init__(self, scene: Scene, size: int) -> None:
        self.scene = scene
        self._size = size

    def observe(self, episode: Episode, channels: Sequence[str]) -> dict[str, np.ndarray]:
        """Return the wanted channels, except contacts, which the simulator keeps."""
        boxes = posed_boxes(episode.half_sizes, episode.poses)
        seen = {}
        if "rgb" in channels:
            seen["rgb"] = self._stage.image(boxes)
        if "segmentation" in channels or "depth" in channels:
            blocks, seen["depth"] = self._stage.geometry(boxes)
            seen["segmentation"] = (blocks + 1).astype(np.uint8)
        if "flow" in channels:
            before = posed_boxes(episode.half_sizes[: len(episode.previous_poses)], episode.previous_poses)
            seen["flow"] = optical_flow(self._stage.view, before, boxes)
        if "poses" in channels:
            seen["poses"] = _padded(episode.poses)
        if "velocities" in channels:
            seen["velocities"] = _padded(episode.velocities())
        return {name: values for name, values in seen.items() if name in channels}

    @cached_property
    def _stage(self) -> Stage:
        """The scene's own stage, with paint added for the blocks that may be placed."""
        stage = Stage.of(self.scene, self._size)
        unused_first = sorted(range(1, len(COLORS) + 1), key=lambda color: color in self.scene.colors)
        spare = draw_look(
            self.scene.look_seed, np.resize(unused_first, MOST_BLOCKS), self.scene.camera.heading
        )
        paint = Paint(*map(np.concatenate, zip(stage.look.paint, spare.paint, strict=True)))
        stage.look = stage.look._replace(paint=paint)
        return stage


def _padded(rows: np.ndarray) -> np.ndarray:
    padded = np.zeros((MOST_BLOCKS, rows.shape[1]), np.float32)
    padded[: len(rows)] = rows
    return padded
