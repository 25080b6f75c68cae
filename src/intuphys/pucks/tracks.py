"""What an observer is given: where the pucks were seen, and the patches under them.

As tables, tracks have the columns `frame,puck,color,x,y` and surfaces `color,x0,y0,x1,y1`.
"""

from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pandas as pd

from intuphys.errors import InputError
from intuphys.pucks.arena import PAPER_ARENA, Arena
from intuphys.pucks.scene import Scene
from intuphys.pucks.theory import PATCH_COLORS, PUCK_COLORS, RANKINGS, present_questions
from intuphys.spreadsheets import Sheet, read_sheet
from intuphys.storage import replacing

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

    def upside_down(self, arena: Arena) -> "Floor":
        x0, y0, x1, y1 = self.patches.T
        return replace(self, patches=np.column_stack([x0, arena.height - y1, x1, arena.height - y0]))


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


TRACK_COLUMNS = ("frame", "puck", "color", "x", "y")
SURFACE_COLUMNS = ("color", "x0", "y0", "x1", "y1")
_TRACK_ALIASES = {
    "colour": "color",
    "puck_id": "puck",
    "frame_number": "frame",
    "x_px": "x",
    "y_px": "y",
}
_PUCK_NAMES = {name: index for index, name in enumerate(PUCK_COLORS)}
# The original stimuli call green and purple by their CSS names.
_PATCH_NAMES = {name: index for index, name in enumerate(PATCH_COLORS)} | {"yellowgreen": 1, "darkmagenta": 2}
_FARTHEST = 200_000  # pixels: a puck that is thrown through a wall flies on


def read_surfaces(source: Path | pd.DataFrame, arena: Arena = PAPER_ARENA) -> Floor:
    sheet = read_sheet(
        source, SURFACE_COLUMNS, aliases={"colour": "color"}, max_bytes=1_000_000, allow_empty=True
    )
    if len(sheet) > MAX_PATCHES:
        raise InputError(f"{sheet.path} lists {len(sheet)} patches; the limit is {MAX_PATCHES}")
    limit = 4 * max(arena.size)
    corners = np.column_stack([sheet.numbers(name, -limit, limit) for name in SURFACE_COLUMNS[1:]])
    patches = np.sort(corners.reshape(-1, 2, 2), axis=1).reshape(-1, 4)
    for row in np.flatnonzero((patches[:, :2] == patches[:, 2:]).any(axis=1)):
        raise sheet.error(int(row), "the patch has no area; x0,y0 and x1,y1 are opposite corners")
    return Floor(patches, sheet.choices("color", _PATCH_NAMES))


def _first_clash(keys: np.ndarray, values: np.ndarray) -> tuple[int, int] | None:
    """The first row whose values differ from those of an earlier row with its key, and that row."""
    _, first, inverse = np.unique(keys, return_index=True, return_inverse=True)
    clashes = np.flatnonzero((values != values[first[inverse]]).any(axis=1))
    return (int(clashes[0]), int(first[inverse[clashes[0]]])) if len(clashes) else None


def _check_consistent(
    sheet: Sheet, steps: np.ndarray, pucks: np.ndarray, colors: np.ndarray, xy: np.ndarray
) -> None:
    name, frame, color = (sheet.columns[column] for column in ("puck", "frame", "color"))
    if clash := _first_clash(pucks, colors[:, None]):
        row, earlier = clash
        raise sheet.error(
            row,
            f"puck {name[row]!r} is {color[row]} here but {color[earlier]} on line {sheet.lines[earlier]}; "
            "give each puck its own name",
        )
    if clash := _first_clash(steps * MAX_PUCKS + pucks, np.nan_to_num(xy, nan=np.inf)):
        row, earlier = clash
        raise sheet.error(
            row,
            f"puck {name[row]!r} has another position in frame {frame[row]} on line {sheet.lines[earlier]}",
        )


def read_tracks(
    source: Path | pd.DataFrame, floor: Floor | None = None, arena: Arena = PAPER_ARENA
) -> Tracks:
    """Velocities are not read. With no `floor`, there may be patches that nobody listed."""
    sheet = read_sheet(source, TRACK_COLUMNS, aliases=_TRACK_ALIASES)
    names = [name.casefold() for name in sheet.text("puck")]
    index = {name: place for place, name in enumerate(dict.fromkeys(names))}
    if len(index) > MAX_PUCKS:
        raise InputError(f"{sheet.path} names {len(index):,} pucks; the limit is {MAX_PUCKS}")
    frames = sheet.integers("frame")
    steps = frames - frames.min()
    if steps.max() >= MAX_STEPS:
        raise sheet.error(int(steps.argmax()), f"the frames span more than the limit of {MAX_STEPS:,}")
    pucks, colors = np.array([index[name] for name in names]), sheet.choices("color", _PUCK_NAMES)
    xy = np.column_stack([sheet.numbers(axis, -_FARTHEST, _FARTHEST, blanks=True) for axis in "xy"])
    xy[np.isnan(xy).any(axis=1)] = np.nan
    _check_consistent(sheet, steps, pucks, colors, xy)
    positions = np.full((steps.max() + 1, len(index), 2), np.nan)
    positions[steps, pucks] = xy
    puck_colors = np.zeros(len(index), dtype=np.int64)
    puck_colors[pucks] = colors
    for puck in np.flatnonzero(np.isnan(positions).all(axis=(0, 2))):
        row = int(np.argmax(pucks == puck))
        raise sheet.error(row, f"puck {sheet.columns['puck'][row]!r} has no position in any frame")
    # Ordered by what they are and where, so that neither names nor the order of rows can matter.
    order = np.lexsort((*np.nanmean(positions, axis=0).T, puck_colors))
    floors = (UNSEEN_FLOOR, BARE_FLOOR) if floor is None else with_other_orders(floor, order_is_known=True)
    return Tracks(positions[:, order], puck_colors[order], floors, first_frame=int(frames.min()), arena=arena)


def tracks_table(tracks: Tracks, velocities: np.ndarray | None = None) -> pd.DataFrame:
    """A row for each sighting of a puck, with `vx` and `vy` if `velocities` are given."""
    steps, pucks = np.nonzero(tracks.seen)
    values = tracks.positions if velocities is None else np.dstack([tracks.positions, velocities])
    labels = (tracks.first_frame + steps, pucks, np.take(PUCK_COLORS, tracks.colors[pucks]))
    columns = (*labels, *values[steps, pucks].round(6).T)
    return pd.DataFrame(dict(zip((*TRACK_COLUMNS, "vx", "vy"), columns, strict=False)))


def surfaces_table(floor: Floor) -> pd.DataFrame:
    columns = (np.take(PATCH_COLORS, floor.colors), *floor.patches.T)
    return pd.DataFrame(dict(zip(SURFACE_COLUMNS, columns, strict=True)))


def write_tracks(tracks: Tracks, path: Path, velocities: np.ndarray | None = None) -> None:
    with replacing(path) as partial:
        tracks_table(tracks, velocities).to_csv(partial, index=False, lineterminator="\n")


def write_surfaces(floor: Floor, path: Path) -> None:
    with replacing(path) as partial:
        surfaces_table(floor).to_csv(partial, index=False, lineterminator="\n")
