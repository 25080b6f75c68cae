"""Scenarios: which pucks and patches there are, and how the pucks start."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from intuphys.pucks.arena import PAPER_ARENA, Arena
from intuphys.pucks.dynamics import simulate
from intuphys.pucks.scene import Scene
from intuphys.pucks.theory import N_STEPS

# `uniform` is what the stimuli show. `gaussian_gamma` is what the paper describes; it gives no
# parameters, so these match the spread of the uniform starts.
Starts = Literal["uniform", "gaussian_gamma"]

MAX_START_VELOCITY = 4500.0
SPEED_SHAPE, SPEED_SCALE = 7.0, 490.0
SMALLEST_PATCH, LARGEST_PATCH = 80, 219


def start_spread(arena: Arena) -> np.ndarray:
    return (arena.highest - arena.lowest) / np.sqrt(12)


def highest_patch_corner(arena: Arena) -> np.ndarray:
    """In the stimuli, (580, 400): some of every patch is clear of the walls."""
    return np.maximum(np.subtract(arena.size, (3 * arena.wall, 4 * arena.wall)), 1)


def sample_starts(
    rng: np.random.Generator, n_pucks: int, starts: Starts = "uniform", arena: Arena = PAPER_ARENA
) -> np.ndarray:
    """States (n_pucks, 4) inside the walls. Pucks may overlap, as they do in the stimuli."""
    if starts == "uniform":
        positions = rng.uniform(arena.lowest, arena.highest, (n_pucks, 2))
        return np.hstack([positions, rng.uniform(-MAX_START_VELOCITY, MAX_START_VELOCITY, (n_pucks, 2))])
    positions = np.full((n_pucks, 2), -np.inf)
    while (outside := (positions < arena.lowest) | (positions > arena.highest)).any():
        positions[outside] = rng.normal(arena.centre, start_spread(arena), (n_pucks, 2))[outside]
    speeds, headings = rng.gamma(SPEED_SHAPE, SPEED_SCALE, n_pucks), rng.uniform(0, 2 * np.pi, n_pucks)
    return np.column_stack([positions, speeds * np.cos(headings), speeds * np.sin(headings)])


@dataclass(frozen=True, eq=False)
class Scenario:
    """How a scene begins. Whatever is NaN is left open, and drawn anew for each scene."""

    pucks: np.ndarray  # (pucks, 5) colour, x, y, vx, vy
    patches: np.ndarray  # (patches, 5) colour, x0, y0, x1, y1
    starts: Starts
    arena: Arena

    @classmethod
    def open(
        cls, n_pucks: int = 4, n_patches: int = 2, starts: Starts = "uniform", arena: Arena = PAPER_ARENA
    ) -> "Scenario":
        return cls(np.full((n_pucks, 5), np.nan), np.full((n_patches, 5), np.nan), starts, arena)

    def start(self, rng: np.random.Generator, scene_id: str = "random") -> Scene:
        """A scene that holds only its start. As in the stimuli, drawn colours are never all the same."""
        n_pucks, n_patches = len(self.pucks), len(self.patches)
        colors = rng.integers(3, size=n_pucks)
        while n_pucks > 1 and len(set(colors)) == 1:
            colors = rng.integers(3, size=n_pucks)
        corners = rng.integers(highest_patch_corner(self.arena), size=(n_patches, 2))
        sizes = rng.integers(SMALLEST_PATCH, LARGEST_PATCH + 1, (n_patches, 2))
        patches = np.column_stack([rng.integers(3, size=n_patches), corners, corners + sizes])
        pucks = np.column_stack([colors, sample_starts(rng, n_pucks, self.starts, self.arena)])
        patches = np.where(np.isnan(self.patches), patches, self.patches)
        pucks = np.where(np.isnan(self.pucks), pucks, self.pucks)
        colors, patch_colors = pucks[:, 0].astype(int), patches[:, 0].astype(int)
        return Scene(scene_id, colors, patches[:, 1:], patch_colors, pucks[None, :, 1:], self.arena)


def sample_scene(
    rng: np.random.Generator,
    laws: np.ndarray,
    scene_id: str = "random",
    n_pucks: int = 4,
    n_patches: int = 2,
    starts: Starts = "uniform",
    n_steps: int = N_STEPS,
    arena: Arena = PAPER_ARENA,
) -> Scene:
    """A random scenario played under one law vector."""
    return simulate(Scenario.open(n_pucks, n_patches, starts, arena).start(rng, scene_id), laws, n_steps)
