"""PyBullet as its quickstart uses it: a second opinion on labels and masks, and the speed baseline."""

import numpy as np
import pybullet_data

from intuphys.towers.world.scene import Scene
from intuphys.towers.world.simulation import FRICTION, GRAVITY, pybullet

STEPS_PER_SECOND = 240
PAINT_RGB = ((0.9, 0.1, 0.1), (0.1, 0.7, 0.2), (0.1, 0.2, 0.9), (0.95, 0.85, 0.1))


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
        for half_size, pose, color in zip(
            scene.half_sizes.tolist(), scene.poses[0].tolist(), scene.colors, strict=True
        ):
            shape = pybullet.createCollisionShape(pybullet.GEOM_BOX, halfExtents=half_size, **here)
            rgba = [*PAINT_RGB[color - 1], 1]
            look = pybullet.createVisualShape(
                pybullet.GEOM_BOX, halfExtents=half_size, rgbaColor=rgba, **here
            )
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
