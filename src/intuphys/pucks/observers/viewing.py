"""What a viewer can tell from the positions in a video's frames. Lengths are pixels; time is frames."""

from dataclasses import dataclass

import numpy as np

from intuphys.pucks.arena import Arena
from intuphys.pucks.dynamics import touches
from intuphys.pucks.scene import Scene
from intuphys.pucks.theory import PATCH_COLORS


@dataclass(frozen=True, eq=False)
class View:
    """Every array over time covers the same frames: those with a frame before and after."""

    arena: Arena
    colors: np.ndarray
    patches: np.ndarray
    patch_colors: np.ndarray
    positions: np.ndarray  # (frames, pucks, 2)
    arriving: np.ndarray  # (frames, pucks, 2) the move into each frame
    leaving: np.ndarray  # (frames, pucks, 2) the move out of it
    distances: np.ndarray  # (frames, pucks, pucks), infinite from a puck to itself
    free: np.ndarray  # (frames, pucks) touching neither puck nor wall, then or a frame either side
    on_surface: np.ndarray  # (surface colours, frames, pucks)

    @classmethod
    def of(cls, scene: Scene) -> "View":
        # The videos leave out the first and last states, and nobody is shown velocities.
        shown = scene.states[1:-1, :, :2]
        moves = np.diff(shown, axis=0)
        distances = np.linalg.norm(shown[:, :, None] - shown[:, None], axis=-1)
        distances[:, np.eye(len(scene.colors), dtype=bool)] = np.inf
        apart = distances.min(axis=-1) >= scene.arena.contact_distance
        # A puck that meets a wall stands still for a frame.
        moving = abs(moves).sum(axis=-1) > 0
        free = apart[:-2] & apart[1:-1] & apart[2:] & moving[:-1] & moving[1:]
        positions = shown[1:-1]
        on_surface = np.zeros((len(PATCH_COLORS), *free.shape), dtype=bool)
        for patch, color in enumerate(scene.patch_colors):
            on_surface[color] |= touches.py_func(
                positions[..., 0], positions[..., 1], scene.arena.radius, scene.patches, patch
            )
        layout = (scene.arena, scene.colors, scene.patches, scene.patch_colors)
        return cls(*layout, positions, moves[:-1], moves[1:], distances[1:-1], free, on_surface)

    @property
    def speeds(self) -> np.ndarray:
        return (np.linalg.norm(self.arriving, axis=-1) + np.linalg.norm(self.leaving, axis=-1)) / 2

    @property
    def accelerations(self) -> np.ndarray:
        return self.leaving - self.arriving

    def remembered(self, values: np.ndarray) -> np.ndarray:
        """The mean over frames, with weights that rise steadily towards the end."""
        return np.average(values, axis=0, weights=np.arange(1, len(values) + 1))
