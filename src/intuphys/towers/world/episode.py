"""The physics of one episode: a tower and what has been done to it."""

import numpy as np

from intuphys.towers.world.actions import MOST_BLOCKS, PLACE, PUSH, SCALES, Action
from intuphys.towers.world.boxes import posed_boxes
from intuphys.towers.world.placement import landing_pose
from intuphys.towers.world.scene import Scene
from intuphys.towers.world.simulation import STEPS_PER_SECOND, Simulator, has_fallen, pybullet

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
