"""Rigid-body simulation of blocks with PyBullet. A block width is one metre."""

import os
from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple, Self

import numpy as np

from intuphys.towers.world.scene import FALL_DROP, MASK_TIMES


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


# Contact begins when bodies press on each other, but ends only at this gap, so that it does not flicker.
PARTING_GAP = 0.005


class ContactEvent(NamedTuple):
    time: float  # seconds, at the start of the physics step
    first: int
    second: int  # above `first`
    begins: bool  # otherwise it ends
    impulse: float  # along the normal, in the step where it begins


class ContactSimulator(Simulator):
    """A simulator that keeps contact events and impulses until they are taken."""

    def reset(self, half_sizes: np.ndarray, poses: np.ndarray) -> None:
        super().reset(half_sizes, poses)
        self._steps = 0
        self._touching: set[tuple[int, int]] = set()
        self._events: list[ContactEvent] = []
        self._impulses: defaultdict[tuple[int, int], float] = defaultdict(float)

    def step(self, steps: int = 1) -> None:
        numbers = {body: number for number, body in enumerate([self.floor, *self.bodies])}
        for _ in range(steps):
            super().step()
            forces: defaultdict[tuple[int, int], float] = defaultdict(float)
            for point in pybullet.getContactPoints(physicsClientId=self.client):
                gap, force = point[8], point[9]
                if force > 0 or gap < PARTING_GAP:
                    one, other = numbers[point[1]], numbers[point[2]]
                    forces[(one, other) if one < other else (other, one)] += force
            self._note(forces)
            self._steps += 1

    def take_events(self) -> list[ContactEvent]:
        events, self._events = sorted(self._events), []
        return events

    def take_impulses(self, n_bodies: int) -> np.ndarray:
        """Return the symmetric matrix of normal impulses between bodies since the last call."""
        impulses = np.zeros((n_bodies, n_bodies))
        for pair, impulse in self._impulses.items():
            impulses[pair] = impulse
        self._impulses.clear()
        return impulses + impulses.T

    def _note(self, forces: dict[tuple[int, int], float]) -> None:
        time = self._steps / STEPS_PER_SECOND
        for pair in self._touching.difference(forces):
            self._touching.remove(pair)
            self._events.append(ContactEvent(time, *pair, False, 0.0))
        for pair, force in forces.items():
            impulse = force / STEPS_PER_SECOND
            self._impulses[pair] += impulse
            if force > 0 and pair not in self._touching:
                self._touching.add(pair)
                self._events.append(ContactEvent(time, *pair, True, impulse))
