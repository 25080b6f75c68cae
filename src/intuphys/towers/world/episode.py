"""One episode of the environment: a tower, what has been done to it, and what can be observed of it."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np
from gymnasium import spaces

from intuphys.errors import InputError
from intuphys.towers.world.actions import MOST_BLOCKS, PLACE, PUSH, SCALES, Action
from intuphys.towers.world.boxes import Boxes, posed_boxes, upright_poses
from intuphys.towers.world.look import Paint, draw_look
from intuphys.towers.world.render import Stage
from intuphys.towers.world.scene import COLORS, Scene
from intuphys.towers.world.simulation import STEPS_PER_SECOND, Simulator, has_fallen, pybullet
from intuphys.towers.world.visibility import optical_flow

TOLERANCE = 1e-6


def landing_pose(boxes: Boxes, half_size: np.ndarray, x: float, y: float, yaw: float) -> np.ndarray:
    """Return the pose at which an upright box, coming straight down on (x, y), first touches anything."""
    pose = upright_poses(np.array([[x, y, 0.0]]), np.array([yaw]))
    rotation = posed_boxes(half_size[None], pose).rotations[0]
    heights = [
        _touching_height(centre - pose[0, :3], other, other_half_size, rotation, half_size)
        for centre, other, other_half_size in zip(*boxes[:3], strict=True)
    ]
    pose[0, 2] = max([half_size[2], *heights])
    return pose[0]


def _touching_height(
    offset: np.ndarray, other: np.ndarray, other_half_size: np.ndarray, own: np.ndarray, half_size: np.ndarray
) -> float:
    """Two boxes overlap when their shadows do on each of 15 axes; each axis allows one range of heights."""
    axes = np.vstack([own.T, other.T, np.cross(own.T[:, None], other.T).reshape(9, 3)])
    lengths = np.linalg.norm(axes, axis=1, keepdims=True)
    axes = (axes / np.maximum(lengths, TOLERANCE))[lengths[:, 0] > TOLERANCE]
    reach = np.abs(axes @ own) @ half_size + np.abs(axes @ other) @ other_half_size
    apart, rise = axes @ offset, axes[:, 2]
    level = np.abs(rise) < TOLERANCE
    if (np.abs(apart[level]) > reach[level] - TOLERANCE).any():
        return -np.inf
    middle, spread = apart[~level] / rise[~level], reach[~level] / np.abs(rise[~level])
    lowest, highest = (middle - spread).max(), (middle + spread).min()
    return float(highest) if lowest < highest else -np.inf


CUBE = np.full(3, 0.5)


class Episode:
    def __init__(self, simulator: Simulator, scene: Scene, steps_per_action: int) -> None:
        self.scene = scene
        self.actions: list[Action] = []
        self.half_sizes = np.array(scene.half_sizes, float)
        self.poses = self.previous_poses = self._start = np.array(scene.poses[0], float)
        self.fell = False
        self._simulator = simulator
        self._steps_per_action = steps_per_action
        simulator.reset(self.half_sizes, self.poses)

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
        self.fell = self.fell or has_fallen(self._start, self.poses)
        self.actions.append(action)
        return applied

    def velocities(self) -> np.ndarray:
        """Return each block's linear and angular velocity, along the world's axes."""
        found = (pybullet.getBaseVelocity(body, self._simulator.client) for body in self._simulator.bodies)
        return np.array([linear + angular for linear, angular in found])

    def _push(self, index: int, impulse: np.ndarray, offset: np.ndarray) -> bool:
        if index >= len(self.poses):
            return False
        # PyBullet holds an external force for exactly one step.
        pybullet.applyExternalForce(
            self._simulator.bodies[index],
            -1,
            (impulse * STEPS_PER_SECOND).tolist(),
            (self.poses[index, :3] + offset).tolist(),
            pybullet.WORLD_FRAME,
            physicsClientId=self._simulator.client,
        )
        return True

    def _place(self, x: float, y: float, yaw: float) -> bool:
        if len(self.poses) == MOST_BLOCKS:
            return False
        pose = landing_pose(posed_boxes(self.half_sizes, self.poses), CUBE, x, y, yaw)
        self._simulator.add_block(CUBE, pose)
        self.half_sizes = np.vstack([self.half_sizes, CUBE])
        self._start = np.vstack([self._start, pose])
        return True


def _physical(action: Action, name: str) -> np.ndarray:
    return action[name].astype(float) * SCALES[name]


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
