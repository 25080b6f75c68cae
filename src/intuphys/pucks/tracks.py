"""What an observer is given: where the pucks were seen, and the patches under them."""

from dataclasses import dataclass

import numpy as np

from intuphys.pucks.arena import PAPER_ARENA, Arena
from intuphys.pucks.scene import Scene
from intuphys.pucks.theory import RANKINGS, present_questions

MAX_PUCKS = 8
MAX_PATCHES = 16
MAX_STEPS = 20_000
_WRONG_ORDER_LOG_PRIOR = -4.0


@dataclass(frozen=True, eq=False)
class Floor:
    """Patches in order of precedence: the first that a puck touches sets its friction."""

    patches: np.ndarray  # (patches, 4) x0, y0, x1, y1
    colors: np.ndarray  # (patches,) indices into PATCH_COLORS
    log_prior: float = 0.0
    unseen_friction: float = 0.0  # how much friction there may be that no listed patch explains

    def colors_under(self, positions: np.ndarray, radius: float) -> np.ndarray:
        """The colour that sets the friction at each of `positions` (..., 2), or -1."""
        under = np.full(positions.shape[:-1], -1)
        for box, color in zip(self.patches[::-1], self.colors[::-1], strict=True):
            under[((positions + radius > box[:2]) & (positions - radius < box[2:])).all(axis=-1)] = color
        return under


BARE_FLOOR = Floor(np.empty((0, 4)), np.empty(0, dtype=np.int64))
UNSEEN_FLOOR = Floor(BARE_FLOOR.patches, BARE_FLOOR.colors, unseen_friction=30.0)


def with_other_orders(floor: Floor, order_is_known: bool) -> tuple[Floor, ...]:
    """The floor, then the same patches with each order of precedence among their colours."""
    orders = [np.argsort(ranking[floor.colors], kind="stable") for ranking in RANKINGS]
    log_prior = _WRONG_ORDER_LOG_PRIOR if order_is_known else 0.0
    return (floor, *(Floor(floor.patches[order], floor.colors[order], log_prior) for order in orders))


@dataclass(frozen=True, eq=False)
class Tracks:
    """Positions in pixels, one row a step, and every floor that could be the one beneath them."""

    positions: np.ndarray  # (steps, pucks, 2); NaN where a puck was not seen
    colors: np.ndarray  # (pucks,) indices into PUCK_COLORS
    floors: tuple[Floor, ...] = (BARE_FLOOR,)
    least_noise: float = 0.0  # what the source is known to lose, in pixels
    first_frame: int = 0
    video_steps: np.ndarray | None = None  # the step that each frame of the source video shows
    arena: Arena = PAPER_ARENA

    @property
    def seen(self) -> np.ndarray:
        return ~np.isnan(self.positions[..., 0])


def observable_questions(tracks: Tracks, floor: Floor) -> np.ndarray:
    """Which of the 13 questions concern a colour or pair that is there, or a patch that a puck touches."""
    touched = np.unique(floor.colors_under(tracks.positions[tracks.seen], tracks.arena.radius))
    return present_questions(tracks.colors, touched[touched >= 0])


def tracks_of(scene: Scene, noise: float = 0.0, rng: np.random.Generator | None = None) -> Tracks:
    """A scene's positions from step 1 on, with Gaussian noise of `noise` pixels if `rng` is given."""
    positions = scene.states[1:, :, :2].copy()
    if rng is not None:
        positions += rng.normal(0, noise, positions.shape)
    return Tracks(positions, scene.colors, (Floor(scene.patches, scene.patch_colors),), arena=scene.arena)


def roughness(positions: np.ndarray) -> np.ndarray:
    """Third differences over each four sightings in a row, scaled so that noise keeps its size."""
    found = [np.empty(0)]
    for path in positions.swapaxes(0, 1):
        times = np.flatnonzero(~np.isnan(path[:, 0]))
        if len(times) >= 4:
            windows = np.lib.stride_tricks.sliding_window_view(times, 4)
            weights = 1 / (windows[:, :, None] - windows[:, None, :] + np.eye(4)).prod(axis=2)
            weights /= np.linalg.norm(weights, axis=1, keepdims=True)
            found.append(np.abs(np.einsum("wk,wka->wa", weights, path[windows])).ravel())
    return np.concatenate(found)
