"""Rigid-body simulation of blocks with PyBullet. A block width is one metre."""

import os
from collections.abc import Iterator
from typing import Self

import numpy as np

from intuphys.towers.world.scene import MASK_TIMES


def _import_pybullet_quietly() -> None:
    """PyBullet prints its build time from C on import, which would end up among users' output."""
    stderr = os.dup(2)
    try:
        with open(os.devnull, "w") as sink:  # noqa: PTH123
            os.dup2(sink.fileno(), 2)
            import pybullet  # noqa: F401
    finally:
        os.dup2(stderr, 2)
        os.close(stderr)


_import_pybullet_quietly()
import pybullet  # noqa: E402

GRAVITY = 9.81
FRICTION = 0.7  # per body; Bullet multiplies the two, giving about 0.5 as for wood on wood
STEPS_PER_SECOND = 120
FRAMES_PER_SECOND = 8
DURATION = MASK_TIMES[-1]
FALL_DROP = 0.25  # a block whose centre sinks this far has fallen
# Above the solver's jitter, but below how far a tower 0.002 widths past tipping moves in its second frame.
REST_MOVEMENT = 2e-4
REST_FRAMES = 2


def has_fallen(start: np.ndarray, poses: np.ndarray) -> bool:
    return bool((start[:, 2] - poses[:, 2]).max() > FALL_DROP)


class Simulator:
    """A private PyBullet world: a floor and some boxes. Pass `client` as `physicsClientId`."""

    def __init__(self) -> None:
        self.client: int = pybullet.connect(pybullet.DIRECT)
        self.floor = -1
        self.bodies: list[int] = []

    def close(self) -> None:
        pybullet.disconnect(self.client)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def reset(self, half_sizes: np.ndarray, poses: np.ndarray) -> None:
        """Start a new world, so that no cached contact makes a tower depend on the one before."""
        pybullet.resetSimulation(physicsClientId=self.client)
        pybullet.setGravity(0, 0, -GRAVITY, physicsClientId=self.client)
        pybullet.setPhysicsEngineParameter(
            fixedTimeStep=1 / STEPS_PER_SECOND,
            deterministicOverlappingPairs=1,  # the same tower always falls the same way
            physicsClientId=self.client,
        )
        # A box, unlike a plane, gets all its contact points in the first step.
        self.floor = self._add_box([100, 100, 1], [0, 0, -1, 0, 0, 0, 1], mass=0)
        self.bodies = []
        for half_size, pose in zip(half_sizes, poses, strict=True):
            self.add_block(half_size, pose)

    def add_block(self, half_size: np.ndarray, pose: np.ndarray) -> None:
        self.bodies.append(self._add_box(half_size.tolist(), pose.tolist(), mass=8 * float(half_size.prod())))
        # With too few iterations a stack creeps until it falls, and a tall one needs many more.
        iterations = 50 if len(self.bodies) <= 4 else 400
        pybullet.setPhysicsEngineParameter(numSolverIterations=iterations, physicsClientId=self.client)

    def _add_box(self, half_size: list[float], pose: list[float], mass: float) -> int:
        shape = pybullet.createCollisionShape(
            pybullet.GEOM_BOX, halfExtents=half_size, physicsClientId=self.client
        )
        body: int = pybullet.createMultiBody(
            mass,
            shape,
            basePosition=pose[:3],
            baseOrientation=pose[3:],
            useMaximalCoordinates=True,  # plain rigid bodies step faster than articulated ones
            physicsClientId=self.client,
        )
        pybullet.changeDynamics(
            body, -1, lateralFriction=FRICTION, linearDamping=0, angularDamping=0, physicsClientId=self.client
        )
        return body

    def step(self, steps: int = 1) -> None:
        for _ in range(steps):
            pybullet.stepSimulation(self.client)

    def poses(self) -> np.ndarray:
        found = (pybullet.getBasePositionAndOrientation(body, self.client) for body in self.bodies)
        return np.array([position + orientation for position, orientation in found])

    def frames(self, half_sizes: np.ndarray, start: np.ndarray) -> Iterator[np.ndarray]:
        """Yield the poses at every frame from 0 s to DURATION. Once all is at rest, stepping stops."""
        self.reset(half_sizes, start)
        poses, calm_frames = start, 0
        yield poses
        for _ in range(DURATION * FRAMES_PER_SECOND):
            if calm_frames < REST_FRAMES:
                self.step(STEPS_PER_SECOND // FRAMES_PER_SECOND)
                before, poses = poses, self.poses()
                calm_frames = calm_frames + 1 if np.abs(poses - before).max() < REST_MOVEMENT else 0
            yield poses


def at_mask_times(frames: list[np.ndarray]) -> np.ndarray:
    return np.array([frames[seconds * FRAMES_PER_SECOND] for seconds in MASK_TIMES])
