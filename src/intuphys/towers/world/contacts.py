"""Who touches whom, watched at every physics step. Body 0 is the floor, and blocks count from 1."""

from collections import defaultdict
from typing import NamedTuple

import numpy as np

from intuphys.towers.world.simulation import STEPS_PER_SECOND, Simulator, pybullet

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
