"""One episode of the environment: a tower, what has been done to it, and what can be observed of it."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property

import numpy as np
from gymnasium import spaces

from intuphys.errors import InputError
from intuphys.towers.world.actions import PLACE, PUSH, SCALES, Action
from intuphys.towers.world.boxes import posed_boxes, upright_poses
from intuphys.towers.world.falls import has_fallen
from intuphys.towers.world.look import Paint
from intuphys.towers.world.render import Stage, look_of
from intuphys.towers.world.scene import COLORS, PER_BLOCK_DEFAULTS, Scene
from intuphys.towers.world.shapes import CUBOID
from intuphys.towers.world.simulation import STEPS_PER_SECOND, Simulator, pybullet
from intuphys.towers.world.visibility import optical_flow

CUBE = np.full(3, 0.5)


class Episode:
    def __init__(self, simulator: Simulator, scene: Scene, steps_per_action: int, most_blocks: int) -> None:
        self.scene, self.most_blocks = scene, most_blocks
        self.actions: list[Action] = []
        self.half_sizes, self.shapes = np.array(scene.half_sizes, float), scene.shapes
        self.poses = self.previous_poses = self._start = np.array(scene.poses[0], float)
        self.fell = False
        self._simulator = simulator
        self._steps_per_action = steps_per_action
        simulator.reset(self.half_sizes, self.poses, self.shapes, scene.densities)

    @property
    def time(self) -> float:
        return len(self.actions) * self._steps_per_action / STEPS_PER_SECOND

    def advance(self, action: Action) -> bool:
        """Act, then let one frame pass. False if the block to push is missing, or none is left to place."""
        applied = True
        if action["kind"] == PUSH:
            applied = self._push(
                action["block"] - 1, _physical(action, "impulse"), _physical(action, "point")
            )
        elif action["kind"] == PLACE:
            applied = self._place(*_physical(action, "position"), *_physical(action, "yaw"))
        self._simulator.step(self._steps_per_action)
        self.previous_poses, self.poses = self.poses, self._simulator.poses()
        self.fell = self.fell or has_fallen(self.half_sizes, self._start, self.poses, self.shapes)
        self.actions.append(action)
        return applied

    def velocities(self) -> np.ndarray:
        """Return each block's linear and angular velocity, along the world's axes."""
        found = (pybullet.getBaseVelocity(body, self._simulator.client) for body in self._simulator.bodies)
        return np.array([linear + angular for linear, angular in found])

    def _push(self, index: int, impulse: np.ndarray, offset: np.ndarray) -> bool:
        if index >= len(self.poses):
            return False
        # PyBullet holds an external force for exactly one substep.
        pybullet.applyExternalForce(
            self._simulator.bodies[index],
            -1,
            (impulse * STEPS_PER_SECOND * self._simulator.substeps).tolist(),
            (self.poses[index, :3] + offset).tolist(),
            pybullet.WORLD_FRAME,
            physicsClientId=self._simulator.client,
        )
        return True

    def _place(self, x: float, y: float, yaw: float) -> bool:
        if len(self.poses) == self.most_blocks:
            return False
        above_all = (self.poses[:, 2] + np.linalg.norm(self.half_sizes, axis=1)).max() + 1
        (pose,) = upright_poses(np.array([[x, y, above_all]]), np.array([yaw]))
        self._simulator.add_block(CUBE, pose)
        pose = self._simulator.lower(pose, range(len(self.poses)), lowest=CUBE[2])
        self.half_sizes, self.shapes = np.vstack([self.half_sizes, CUBE]), np.append(self.shapes, CUBOID)
        self._start = np.vstack([self._start, pose])
        return True


def _physical(action: Action, name: str) -> np.ndarray:
    return action[name].astype(float) * SCALES[name]


CHANNELS = ("rgb", "segmentation", "depth", "flow", "poses", "velocities", "contacts")
_LARGEST = float(np.finfo(np.float32).max)


def observation_space(channels: Sequence[str], size: int, most_blocks: int) -> spaces.Space:
    known: dict[str, spaces.Space] = {
        "rgb": spaces.Box(0, 255, (size, size, 3), np.uint8),
        "segmentation": spaces.Box(0, most_blocks, (size, size), np.uint8),
        "depth": spaces.Box(0, _LARGEST, (size, size)),
        "flow": spaces.Box(-_LARGEST, _LARGEST, (size, size, 2)),
        "poses": spaces.Box(-_LARGEST, _LARGEST, (most_blocks, 7)),
        "velocities": spaces.Box(-_LARGEST, _LARGEST, (most_blocks, 6)),
        "contacts": spaces.Box(0, _LARGEST, (most_blocks + 1, most_blocks + 1)),
    }
    if not channels or not set(channels) <= set(CHANNELS):
        raise InputError(f"channels must be a list of some of {', '.join(CHANNELS)}, not {channels!r}.")
    return spaces.Dict({name: known[name] for name in channels})


class Observer:
    """Looks at the episodes of one scene. Only what is asked for is drawn."""

    def __init__(self, scene: Scene, size: int, most_blocks: int) -> None:
        self.scene = scene
        self._size, self._most_blocks = size, most_blocks

    def observe(self, episode: Episode, channels: Sequence[str]) -> dict[str, np.ndarray]:
        """Return the wanted channels, except contacts, which the simulator keeps."""
        boxes = posed_boxes(episode.half_sizes, episode.poses, episode.shapes)
        seen = {}
        if "rgb" in channels:
            seen["rgb"] = self._stage.image(boxes)
        if "segmentation" in channels or "depth" in channels:
            blocks, seen["depth"] = self._stage.geometry(boxes)
            seen["segmentation"] = (blocks + 1).astype(np.uint8)
        if "flow" in channels:
            earlier = slice(len(episode.previous_poses))
            before = posed_boxes(episode.half_sizes[earlier], episode.previous_poses, episode.shapes[earlier])
            seen["flow"] = optical_flow(self._stage.view, before, boxes)
        if "poses" in channels:
            seen["poses"] = _padded(episode.poses, episode.most_blocks)
        if "velocities" in channels:
            seen["velocities"] = _padded(episode.velocities(), episode.most_blocks)
        return {name: values for name, values in seen.items() if name in channels}

    @cached_property
    def _stage(self) -> Stage:
        """The scene's own stage, with paint added for the blocks that may be placed."""
        stage = Stage.of(self.scene, self._size)
        unused_first = sorted(range(1, len(COLORS) + 1), key=lambda color: color in self.scene.colors)
        spare = look_of(
            replace(self.scene, colors=np.resize(unused_first, self._most_blocks), **PER_BLOCK_DEFAULTS)
        )
        paint = Paint(*map(np.concatenate, zip(stage.look.paint, spare.paint, strict=True)))
        stage.look = stage.look._replace(paint=paint)
        return stage


def _padded(rows: np.ndarray, most_blocks: int) -> np.ndarray:
    padded = np.zeros((most_blocks, rows.shape[1]), np.float32)
    padded[: len(rows)] = rows
    return padded
