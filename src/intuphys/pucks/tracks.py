"""What an observer is given: where the pucks were seen, and the patches under them."""

from dataclasses import dataclass

import numpy as np

from intuphys.pucks.scene import Scene

MAX_PUCKS = 8
MAX_PATCHES = 16
MAX_STEPS = 20_000


@dataclass(frozen=True, eq=False)
class Floor:
    """Patches in order of precedence: the first that a puck touches sets its friction."""

    patches: np.ndarray  # (patches, 4) x0, y0, x1, y1
    colors: np.ndarray  # (patches,) indices into PATCH_COLORS
    log_prior: float = 0.0

    def reordered(self, order: np.ndarray, log_prior: float) -> "Floor":
        return Floor(self.patches[order], self.colors[order], log_prior)


BARE_FLOOR = Floor(np.empty((0, 4)), np.empty(0, dtype=np.int64))


@dataclass(frozen=True, eq=False)
class Tracks:
    """Positions in pixels, one row a step, and every floor that could be the one beneath them."""

    positions: np.ndarray  # (steps, pucks, 2); NaN where a puck was not seen
    colors: np.ndarray  # (pucks,) indices into PUCK_COLORS
    floors: tuple[Floor, ...] = (BARE_FLOOR,)
    least_noise: float = 0.0  # what the source is known to lose, in pixels
    first_frame: int = 0

    @property
    def seen(self) -> np.ndarray:
        return ~np.isnan(self.positions[..., 0])


def tracks_of(scene: Scene, noise: float = 0.0, rng: np.random.Generator | None = None) -> Tracks:
    """A scene's positions from step 1 on, with Gaussian noise of `noise` pixels if `rng` is given."""
    positions = scene.states[1:, :, :2].copy()
    if rng is not None:
        positions += rng.normal(0, noise, positions.shape)
    return Tracks(positions, scene.colors, (Floor(scene.patches, scene.patch_colors),))
