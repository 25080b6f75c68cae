"""The baseline for towers: PyBullet as its quickstart uses it, at 240 Hz with `getCameraImage`."""

import numpy as np
import pybullet_data

from intuphys.towers.world.scene import Scene
from intuphys.towers.world.simulation import FRICTION, GRAVITY, pybullet

STEPS_PER_SECOND = 240


class PlainWorld:
    def __init__(self) -> None:
        self.client = pybullet.connect(pybullet.DIRECT)

    def load(self, scene: Scene) -> None:
        """Build a scene's tower on a plane, and aim the scene's camera at it."""
        here = {"physicsClientId": self.client}
        pybullet.resetSimulation(**here)
        pybullet.setGravity(0, 0, -GRAVITY, **here)
        pybullet.loadURDF(f"{pybullet_data.getDataPath()}/plane.urdf", **here)
        self.bodies = []
        for half_size, pose in zip(scene.half_sizes.tolist(), scene.poses[0].tolist(), strict=True):
            shape = pybullet.createCollisionShape(pybullet.GEOM_BOX, halfExtents=half_size, **here)
            look = pybullet.createVisualShape(pybullet.GEOM_BOX, halfExtents=half_size, **here)
            self.bodies.append(pybullet.createMultiBody(1, shape, look, pose[:3], pose[3:], **here))
            pybullet.changeDynamics(self.bodies[-1], -1, lateralFriction=FRICTION, **here)
        view = scene.camera.view(1)
        self.view = pybullet.computeViewMatrix(view.eye, view.eye + view.axes[2], -view.axes[1])
        self.projection = pybullet.computeProjectionMatrixFOV(
            np.degrees(2 * np.arctan(0.5 / view.focal)), 1, 0.1, 100
        )

    def step(self, seconds: float) -> list:
        """Advance, and return the poses."""
        for _ in range(round(seconds * STEPS_PER_SECOND)):
            pybullet.stepSimulation(self.client)
        return [pybullet.getBasePositionAndOrientation(body, self.client) for body in self.bodies]

    def look(self, size: int = 224, shadows: bool = True) -> tuple:
        """Return RGBA, depth and segmentation."""
        return pybullet.getCameraImage(
            size, size, self.view, self.projection, shadow=int(shadows), physicsClientId=self.client
        )[2:]
