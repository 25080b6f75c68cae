"""Check towers' labels against statics, and against PyBullet as its quickstart uses it."""

from pathlib import Path

import numpy as np
import pandas as pd
import pybullet_data

from intuphys.progress import progress
from intuphys.storage import read_table, write_csv, write_table
from intuphys.towers.world.falls import has_fallen
from intuphys.towers.world.scene import Scene, SceneTable
from intuphys.towers.world.shapes import masses_of
from intuphys.towers.world.simulation import DURATION, FRICTION, GRAVITY, geometry, pybullet
from intuphys.towers.world.statics import BAND

PLAIN_STEPS_PER_SECOND = 240
PAINT_RGB = ((0.9, 0.1, 0.1), (0.1, 0.7, 0.2), (0.1, 0.2, 0.9), (0.95, 0.85, 0.1))
VISUAL_NAMES = {"height": "length", "collisionFrameOrientation": "visualFrameOrientation"}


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
        for block, mass in enumerate(masses_of(scene.half_sizes, scene.shapes, scene.densities)):
            solid, pose = (
                geometry(scene.shapes[block], scene.half_sizes[block].tolist()),
                scene.poses[0, block].tolist(),
            )
            shape = pybullet.createCollisionShape(**solid, **here)
            visual = {VISUAL_NAMES.get(name, name): value for name, value in solid.items()}
            look = pybullet.createVisualShape(
                **visual, rgbaColor=[*PAINT_RGB[scene.colors[block] - 1], 1], **here
            )
            self.bodies.append(pybullet.createMultiBody(mass, shape, look, pose[:3], pose[3:], **here))
            pybullet.changeDynamics(self.bodies[-1], -1, lateralFriction=FRICTION, **here)
        view = scene.camera.view(1)
        self.view = pybullet.computeViewMatrix(view.eye, view.eye + view.axes[2], -view.axes[1])
        self.projection = pybullet.computeProjectionMatrixFOV(
            np.degrees(2 * np.arctan(0.5 / view.focal)), 1, 0.1, 300
        )

    def step(self, seconds: float) -> list:
        """Advance, and return the poses."""
        for _ in range(round(seconds * PLAIN_STEPS_PER_SECOND)):
            pybullet.stepSimulation(self.client)
        return [pybullet.getBasePositionAndOrientation(body, self.client) for body in self.bodies]

    def place(self, poses: np.ndarray) -> None:
        for body, pose in zip(self.bodies, poses.tolist(), strict=True):
            pybullet.resetBasePositionAndOrientation(body, pose[:3], pose[3:], self.client)

    def look(self, size: int = 224, shadows: bool = True) -> tuple:
        """Return RGBA, depth and segmentation."""
        return pybullet.getCameraImage(
            size, size, self.view, self.projection, shadow=int(shadows), physicsClientId=self.client
        )[2:]


def write_second_opinions(scenes: Path, most: int, out: Path) -> None:
    """Store, for the first `most` towers, the label and what a plain 240 Hz run says."""
    table, world = SceneTable.read(scenes), PlainWorld()
    plain_fell = []
    for index in progress(range(min(most, len(table))), "Simulating again at 240 Hz"):
        scene = table[index]
        world.load(scene)
        poses = np.array([position + orientation for position, orientation in world.step(DURATION)])
        plain_fell.append(has_fallen(scene.half_sizes, scene.poses[0], poses, scene.shapes))
    opinions: pd.DataFrame = table.summary.head(most).assign(plain_fell=plain_fell)
    write_table(opinions, out, "label_checks")


NEAR = 0.05  # block widths


def write_agreement(checks: Path, out: Path) -> None:
    towers = read_table(checks, "label_checks")
    distance = towers["margin"].abs()
    groups = {
        f"beyond {BAND} of tipping": towers[distance > BAND],
        f"within {BAND}": towers[distance <= BAND],
        f"within {NEAR}": towers[distance <= NEAR],
    }
    rows = [
        {
            "towers": name,
            "n": len(group),
            "share": len(group) / len(towers),
            "agree_statics": (group["fell"] == (group["margin"] < 0)).mean(),
            "agree_plain": (group["fell"] == group["plain_fell"]).mean(),
        }
        for name, group in groups.items()
    ]
    write_csv(pd.DataFrame(rows), out)
