"""Rigid-body simulation of blocks with PyBullet. A block width is one metre."""

import os
from collections import defaultdict
from collections.abc import Iterable, Iterator
from math import gcd
from typing import NamedTuple, Self

import numpy as np

from intuphys.errors import InputError
from intuphys.towers.world.scene import MASK_TIMES, Scene
from intuphys.towers.world.shapes import CUBOID, LYING_CYLINDER, ROUND, SPHERE, masses_of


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


# Any tower but a few cubes drifts at the paper's settings, and gets short steps that reuse the last forces.
FINE_ITERATIONS = 15
FINE_SUBSTEPS = (8, 64)
TALLEST_IN_TIME = 7  # above this height, gravity must grow with it for a slow fall to end within DURATION
NUDGE = (0.012, 0.016, 0)  # the speed that keeps a block on a round top from balancing perfectly
ROLLING_FRICTION = 0.002  # keeps the solver's jitter from rolling a sphere off a level top
ALONG_X = (0, 0.5**0.5, 0, 0.5**0.5)  # turns Bullet's upright cylinder on its side
GRAZING = 0.05  # blocks that touch with a normal that rises less than this slide past each other


class _Load(NamedTuple):
    cube: bool  # like the paper's
    mass: float
    height: float
    width: float


class Simulator:
    """A private PyBullet world: a floor and some blocks. Pass `client` as `physicsClientId`."""

    def __init__(self) -> None:
        self.client: int = pybullet.connect(pybullet.DIRECT)
        self.floor = -1
        self.bodies: list[int] = []
        self.substeps = 1  # of each step
        self._blocks: list[_Load] = []

    def close(self) -> None:
        pybullet.disconnect(self.client)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def reset(
        self,
        half_sizes: np.ndarray,
        poses: np.ndarray,
        shapes: np.ndarray | int = CUBOID,
        densities: np.ndarray | float = 1.0,
    ) -> None:
        """Start a new world, so that no cached contact makes a tower depend on the one before."""
        pybullet.resetSimulation(physicsClientId=self.client)
        pybullet.setGravity(0, 0, -GRAVITY, physicsClientId=self.client)
        pybullet.setPhysicsEngineParameter(
            deterministicOverlappingPairs=1,  # the same tower always falls the same way
            physicsClientId=self.client,
        )
        # A box, unlike a plane, gets all its contact points in the first step.
        self.floor = self._add_body(CUBOID, [100, 100, 1], [0, 0, -1, 0, 0, 0, 1], mass=0)
        self.bodies, self._blocks = [], []
        each = np.full(len(poses), shapes), np.full(len(poses), densities)
        for block in zip(half_sizes, poses, *each, strict=True):
            self._add_block(*block)
        self._tune()
        if self._is_fine():
            tops = poses[:, 2] + half_sizes[:, 2]
            pybullet.setGravity(0, 0, -GRAVITY * self._haste(), physicsClientId=self.client)
            for body, bottom in zip(self.bodies, poses[:, 2] - half_sizes[:, 2], strict=True):
                if (np.abs(tops[ROUND[each[0], 2]] - bottom) < 1e-3).any():
                    pybullet.resetBaseVelocity(body, NUDGE, physicsClientId=self.client)

    def add_block(
        self, half_size: np.ndarray, pose: np.ndarray, shape: int = CUBOID, density: float = 1
    ) -> None:
        self._add_block(half_size, pose, shape, density)
        self._tune()

    def _add_block(self, half_size: np.ndarray, pose: np.ndarray, shape: int, density: float) -> None:
        mass, sizes = float(masses_of(half_size, shape, density)), half_size.tolist()
        self.bodies.append(self._add_body(shape, sizes, pose.tolist(), mass))
        cube = shape == CUBOID and density == 1 and min(sizes) > 0.4 and max(sizes) < 0.6
        self._blocks.append(_Load(cube, mass, pose[2], 2 * min(sizes[:2])))

    def _is_fine(self) -> bool:
        return len(self._blocks) > 8 or not all(block.cube for block in self._blocks)

    def _haste(self) -> float:
        return max(1, max(block.height for block in self._blocks) / TALLEST_IN_TIME)

    def _tune(self) -> None:
        """With too little solving a stack creeps until it falls. A tall or top-heavy one needs the most."""
        self.substeps, settings = 1, {"numSolverIterations": 50 if len(self.bodies) <= 4 else 400}
        if self._is_fine():
            # Each joint acts as a spring, as stiff as iterations x substeps². The stack must not buckle.
            _, masses, heights, widths = np.array(self._blocks).T
            bending = (np.maximum(heights - heights[:, None], 0) @ masses / (masses * widths**2)).sum()
            needed = np.ceil(np.sqrt(1.5 * self._haste() * bending / FINE_ITERATIONS))
            self.substeps = int(np.clip(needed, *FINE_SUBSTEPS))
            settings = {"numSolverIterations": FINE_ITERATIONS, "warmStartingFactor": 1}
        step = 1 / (STEPS_PER_SECOND * self.substeps)
        pybullet.setPhysicsEngineParameter(fixedTimeStep=step, **settings, physicsClientId=self.client)

    def _add_body(self, shape: int, half_size: list[float], pose: list[float], mass: float) -> int:
        body: int = pybullet.createMultiBody(
            mass,
            pybullet.createCollisionShape(**geometry(shape, half_size), physicsClientId=self.client),
            basePosition=pose[:3],
            baseOrientation=pose[3:],
            useMaximalCoordinates=True,  # plain rigid bodies step faster than articulated ones
            physicsClientId=self.client,
        )
        dynamics: dict[str, object] = {"lateralFriction": FRICTION, "linearDamping": 0, "angularDamping": 0}
        if ROUND[shape, 2]:
            dynamics["rollingFriction"] = ROLLING_FRICTION
        if shape == LYING_CYLINDER:  # Bullet would give a turned shape the inertia of its box
            across = mass * (half_size[1] ** 2 / 4 + half_size[0] ** 2 / 3)
            dynamics |= {"mass": mass, "localInertiaDiagonal": (mass * half_size[1] ** 2 / 2, across, across)}
        pybullet.changeDynamics(body, -1, **dynamics, physicsClientId=self.client)
        return body

    def gap(self, block: int, other: int) -> tuple[float, float]:
        """Return a block's distance from another, negative in an overlap, and how fast rising adds to it."""
        points = pybullet.getClosestPoints(
            self.bodies[block], self.bodies[other], 1e4, physicsClientId=self.client
        )
        return min((point[8], point[7][2]) for point in points)

    def lower(self, pose: np.ndarray, onto: Iterable[int], lowest: float) -> np.ndarray:
        """Bring the newest block down from `pose` until it touches one of `onto`, and return its pose."""

        def move(height: float) -> None:
            pybullet.resetBasePositionAndOrientation(
                self.bodies[-1], (*pose[:2], height), pose[3:], self.client
            )

        for other in onto:
            height = pose[2]
            for _ in range(50):  # Newton's method, which cannot overshoot since the gap is convex
                move(height)
                gap, rise = self.gap(-1, other)
                if rise < GRAZING or gap < 1e-6:
                    lowest = lowest if rise < GRAZING else max(lowest, height)
                    break
                height -= gap / rise
        move(lowest)
        return np.array([*pose[:2], lowest, *pose[3:]])

    def step(self, steps: int = 1) -> None:
        for _ in range(steps * self.substeps):
            pybullet.stepSimulation(self.client)

    def poses(self) -> np.ndarray:
        found = (pybullet.getBasePositionAndOrientation(body, self.client) for body in self.bodies)
        return np.array([position + orientation for position, orientation in found])

    def frames(
        self,
        half_sizes: np.ndarray,
        start: np.ndarray,
        shapes: np.ndarray | int = CUBOID,
        densities: np.ndarray | float = 1.0,
        fps: int = FRAMES_PER_SECOND,
    ) -> Iterator[np.ndarray]:
        """Yield the poses at every frame from 0 s to DURATION. Once all is at rest, stepping stops.

        Rest is checked FRAMES_PER_SECOND times a second, so that the motion is the same at any `fps`.
        """
        self.reset(half_sizes, start, shapes, densities)
        per_frame, per_check = STEPS_PER_SECOND // fps, STEPS_PER_SECOND // FRAMES_PER_SECOND
        stride = gcd(per_frame, per_check)
        poses, checked, calm_checks = start, start, 0
        yield poses
        for steps in range(stride, DURATION * STEPS_PER_SECOND + 1, stride):
            if calm_checks < REST_FRAMES:
                self.step(stride)
                if steps % per_frame == 0 or steps % per_check == 0:
                    poses = self.poses()
                if steps % per_check == 0:
                    calm_checks = calm_checks + 1 if np.abs(poses - checked).max() < REST_MOVEMENT else 0
                    checked = poses
            if steps % per_frame == 0:
                yield poses

    def replay(self, scene: Scene, fps: int = FRAMES_PER_SECOND) -> list[np.ndarray]:
        """Return a scene's poses at every frame."""
        return list(self.frames(scene.half_sizes, scene.poses[0], scene.shapes, scene.densities, fps))


def check_fps(fps: int) -> None:
    if not isinstance(fps, int) or fps < 1 or STEPS_PER_SECOND % fps:
        raise InputError(
            f"fps must divide the {STEPS_PER_SECOND} physics steps of a second, which {fps} does not."
        )


def geometry(shape: int, half_size: list[float]) -> dict[str, object]:
    """Return a block's arguments for PyBullet's `createCollisionShape`."""
    length, radius, height = half_size
    if shape == CUBOID:
        return {"shapeType": pybullet.GEOM_BOX, "halfExtents": half_size}
    if shape == SPHERE:
        return {"shapeType": pybullet.GEOM_SPHERE, "radius": radius}
    upright = {"shapeType": pybullet.GEOM_CYLINDER, "radius": radius, "height": 2 * height}
    return (
        upright | {"height": 2 * length, "collisionFrameOrientation": ALONG_X}
        if shape == LYING_CYLINDER
        else upright
    )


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

    def reset(
        self,
        half_sizes: np.ndarray,
        poses: np.ndarray,
        shapes: np.ndarray | int = CUBOID,
        densities: np.ndarray | float = 1.0,
    ) -> None:
        super().reset(half_sizes, poses, shapes, densities)
        self._steps = 0
        self._touching: set[tuple[int, int]] = set()
        self._events: list[ContactEvent] = []
        self._impulses: defaultdict[tuple[int, int], float] = defaultdict(float)

    def step(self, steps: int = 1) -> None:
        numbers = {body: number for number, body in enumerate([self.floor, *self.bodies])}
        for _ in range(steps):
            forces: defaultdict[tuple[int, int], float] = defaultdict(float)
            for _ in range(self.substeps):
                pybullet.stepSimulation(self.client)
                for point in pybullet.getContactPoints(physicsClientId=self.client):
                    gap, force = point[8], point[9]
                    if force > 0 or gap < PARTING_GAP:
                        one, other = numbers[point[1]], numbers[point[2]]
                        forces[(one, other) if one < other else (other, one)] += force / self.substeps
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
