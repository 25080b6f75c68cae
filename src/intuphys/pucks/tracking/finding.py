"""Find objects of known looks in one frame, to a fraction of a pixel, even when they touch or are covered.

Colours that differ from the background propose places. Rays across the outline then confirm and refine
each, so a shadow, a hand or a neighbour spoils only the rays that it meets.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from intuphys.compiled import kernel

RAYS = 48
MAX_LOOKS = 32
# The columns of a sighting. SUPPORT is the share of the outline that shows where it should, and COVER is
# near 1 if its colours fill the outline and stop there.
X, Y, RADIUS, SUPPORT, LOOK, RGB, COVER = 0, 1, 2, 3, 4, slice(5, 8), 8
_MAX_SIGHTINGS = 32
_MAX_MISSES = 32
_LEAST_SCORE, _LEAST_SUPPORT = 0.2, 0.25
_SPACING = 0.43  # the most between the places tried, in radii
_MAX_POINTS = 256
_ANGLES = np.arange(RAYS) * 2 * np.pi / RAYS
_CIRCLE = np.column_stack([np.cos(_ANGLES), np.sin(_ANGLES)])
_FAST = {"contract", "reassoc", "arcp"}
_BACKGROUND, _TAKEN = -1, 0


@dataclass(frozen=True, eq=False)
class Look:
    """A kind of object: a disc, which may spin, or a convex shape that keeps its heading."""

    radius: float  # half its least width
    outline: np.ndarray  # (RAYS, 5): x and y from the centre, the outward normal, and where the edge shows
    colors: np.ndarray  # (n, 3) RGB that occur inside it


def circle(radius: float, edge: float = 0.0) -> np.ndarray:
    return np.column_stack([radius * _CIRCLE, _CIRCLE, np.full(RAYS, edge)])


@kernel(inline="always")
def _color_at(image: np.ndarray, x: float, y: float) -> tuple[float, float, float]:
    """Interpolated; the centre of the first pixel is (0.5, 0.5)."""
    x, y = min(max(x - 0.5, 0.0), image.shape[1] - 1.001), min(max(y - 0.5, 0.0), image.shape[0] - 1.001)
    column, row = int(x), int(y)
    right, below = x - column, y - row
    red = green = blue = 0.0
    for down in range(2):
        for across in range(2):
            weight = (below if down else 1 - below) * (right if across else 1 - right)
            at_row, at_column = np.uint64(row + down), np.uint64(column + across)  # unsigned is quicker
            red += weight * image[at_row, at_column, 0]
            green += weight * image[at_row, at_column, 1]
            blue += weight * image[at_row, at_column, 2]
    return red, green, blue


@kernel(inline="always")
def _is_within(image: np.ndarray, x: float, y: float) -> bool:
    return 0 <= x < image.shape[1] and 0 <= y < image.shape[0]


@kernel(inline="always")
def _looks_at(image: np.ndarray, palette: np.ndarray, row: int, column: int) -> int:
    return palette[image[row, column, 0] >> 3, image[row, column, 1] >> 3, image[row, column, 2] >> 3]


@kernel(fastmath=_FAST)
def edges(
    image: np.ndarray, x: float, y: float, outline: np.ndarray, radius: float, faintest: float
) -> np.ndarray:
    """For each ray, how far beyond the outline it first leaves the colour inside; NaN if it does not."""
    reach = max(0.3 * radius, min(3.0, 0.6 * radius))
    half = min(math.ceil(reach), 8)
    step, changes, found = reach / half, np.zeros(2 * half + 2), np.full(RAYS, np.nan)
    for ray in range(RAYS):
        dx, dy = outline[ray, 2] * step, outline[ray, 3] * step
        x0, y0 = x + outline[ray, 0] - half * dx, y + outline[ray, 1] - half * dy
        if not _is_within(image, x0 + (half + 2) * dx, y0 + (half + 2) * dy):
            continue
        red, green, blue = _color_at(image, x0, y0)
        most = 0.0
        for place in range(1, 2 * half + 1):
            r, g, b = _color_at(image, x0 + place * dx, y0 + place * dy)
            changes[place] = math.sqrt((r - red) ** 2 + (g - green) ** 2 + (b - blue) ** 2)
            most = max(most, changes[place])
        if most < faintest:
            continue
        top = 1  # the first plateau, so that a ring gives the same edge on any background
        while changes[top] < 0.5 * most or changes[top + 1] > changes[top] + 0.04 * most:
            top += 1
        below = top
        while changes[below] > changes[top] / 2:
            below -= 1
        share = (changes[top] / 2 - changes[below]) / (changes[below + 1] - changes[below])
        found[ray] = (below + share - half) * step
    return found


@kernel
def fit_outline(
    image: np.ndarray, x: float, y: float, outline: np.ndarray, radius: float, faintest: float
) -> tuple[float, float, float, float]:
    """The centre, how far the edges lie beyond their usual place, and the share of rays that agree."""
    tolerance, swell, support = max(min(1.0, 0.13 * radius), 0.075 * radius), 0.0, 0.0
    for _ in range(4):
        found = edges(image, x, y, outline, radius, faintest)
        dx = dy = 0.0
        for width in (4 * tolerance, 2.5 * tolerance, 1.5 * tolerance, 1.5 * tolerance):
            xx = xy = yy = xs = ys = pull_x = pull_y = pull = support = 0.0
            total = 2.0  # holds the size when only an arc is in view
            for ray in range(RAYS):
                c, s, miss = outline[ray, 2], outline[ray, 3], found[ray] - outline[ray, 4]
                left = abs(miss - c * dx - s * dy - swell)
                if left < width:
                    weight = (1 - (left / width) ** 2) ** 2
                    xx, xy, yy = xx + weight * c * c, xy + weight * c * s, yy + weight * s * s
                    xs, ys, total = xs + weight * c, ys + weight * s, total + weight
                    pull_x, pull_y = pull_x + weight * c * miss, pull_y + weight * s * miss
                    pull += weight * miss
                    support += (left < tolerance) / RAYS
            xx, xy, yy = xx - xs * xs / total, xy - xs * ys / total, yy - ys * ys / total
            pull_x, pull_y = pull_x - xs * pull / total, pull_y - ys * pull / total
            determinant = xx * yy - xy * xy
            if determinant <= 0.7 * (xx + yy):
                return x, y, 0.0, 0.0
            dx, dy = (yy * pull_x - xy * pull_y) / determinant, (xx * pull_y - xy * pull_x) / determinant
            swell = (pull - xs * dx - ys * dy) / total
        x, y = x + dx, y + dy
        if math.hypot(dx, dy) < 0.6:
            break
    return x, y, swell, support


@kernel
def best_place(
    image: np.ndarray,
    x: float,
    y: float,
    outline: np.ndarray,
    step: float,
    steps: int,
    palette: np.ndarray,
    look: int,
) -> tuple[float, float, float]:
    """The nearby centre at which the outline best parts the look's colours from others, and how well."""
    best, best_x, best_y, gap = -1.0, x, y, max(step, 1.5)
    for down in range(-steps, steps + 1):
        for across in range(-steps, steps + 1):
            score = -0.01 * math.hypot(down, across)
            for ray in range(0, RAYS, 2):
                rim_x, rim_y = x + across * step + outline[ray, 0], y + down * step + outline[ray, 1]
                x0, y0 = rim_x - gap * outline[ray, 2], rim_y - gap * outline[ray, 3]
                x1, y1 = 2 * rim_x - x0, 2 * rim_y - y0
                if not (_is_within(image, x0, y0) and _is_within(image, x1, y1)):
                    continue
                if look < 0 or _looks_at(image, palette, int(y0), int(x0)) >> look & 1:
                    contrast = 0.0
                    for channel in range(3):
                        contrast += abs(
                            1.0 * image[int(y0), int(x0), channel] - image[int(y1), int(x1), channel]
                        )
                    score += math.sqrt(contrast)
            if score > best:
                best, best_x, best_y = score, x + across * step, y + down * step
    return best_x, best_y, best


@kernel
def exposure(image: np.ndarray, background: np.ndarray) -> np.ndarray:
    """(256, 3): what each level of the background has become in this frame's light."""
    levels = np.empty((256, 3), np.int16)
    for channel in range(3):
        counts, left = np.zeros(400, np.int64), 0
        for row in range(4, image.shape[0], 16):
            for column in range(4, image.shape[1], 16):
                ratio = (image[row, column, channel] + 20.0) / (background[row, column, channel] + 20.0)
                counts[min(int(200 * ratio + 0.5), 399)] += 2
                left += 1
        median = -1
        while left > 0:
            median += 1
            left -= counts[median]
        median = min(max(median, 150), 266)  # anything further is another picture
        for level in range(256):
            levels[level, channel] = min(max((level + 20) * median / 200 - 19.5, 0), 255)
    return levels


@kernel(_nrt=False)
def _cover(cells: np.ndarray, stride: int, x: float, y: float, points: np.ndarray, look: int) -> float:
    """Its colours count for a look, and the background against it. What hides it counts for nothing."""
    score, per_cell = 0.0, 1 / stride
    for point in range(len(points)):
        weight = points[point, 2]
        if weight == 0:
            break
        column, row = (x + points[point, 0]) * per_cell + 0.5, (y + points[point, 1]) * per_cell + 0.5
        if _is_within(cells, column, row):
            looks = cells[int(row), int(column)]
            if looks == _BACKGROUND:
                score -= 0.7 * max(weight, 0.0)
            elif looks >> look & 1:
                score += weight
    return score


@kernel(_nrt=False)
def _take(
    image: np.ndarray, cells: np.ndarray, stride: int, outline: np.ndarray, sighting: np.ndarray
) -> None:
    """Mark the cells inside a sighting as explained, and give it their mean colour."""
    reach, count, look = 0.0, 1e-9, int(sighting[LOOK])
    for ray in range(RAYS):
        reach = max(reach, abs(outline[ray, 0]), abs(outline[ray, 1]))
    x, y = sighting[X], sighting[Y]
    for row in range(max(int((y - reach) / stride), 0), min(int((y + reach) / stride) + 2, cells.shape[0])):
        for column in range(
            max(int((x - reach) / stride), 0), min(int((x + reach) / stride) + 2, cells.shape[1])
        ):
            if cells[row, column] == _BACKGROUND:
                continue
            is_own = cells[row, column] >> look & 1
            depth = math.inf
            for ray in range(0, RAYS, 3):
                dx, dy = x + outline[ray, 0] - column * stride - 0.5, y + outline[ray, 1] - row * stride - 0.5
                depth = min(depth, dx * outline[ray, 2] + dy * outline[ray, 3])
            if depth > 0 and (is_own or sighting[SUPPORT] > 0.7):
                cells[row, column] = _TAKEN
            if is_own and depth > 0.2 * sighting[RADIUS]:
                count += 1
                for channel in range(3):
                    sighting[5 + channel] += image[row * stride, column * stride, channel]
    for channel in range(3):
        sighting[5 + channel] /= count


@kernel
def _cells(
    image: np.ndarray, background: np.ndarray, faintest: float, palette: np.ndarray, stride: int
) -> tuple[np.ndarray, np.ndarray]:
    """A grid that holds a bit for each look whose colour is there, and the places that are not background."""
    levels = exposure(image, background)
    cells = np.empty(((image.shape[0] - 1) // stride + 1, (image.shape[1] - 1) // stride + 1), np.int64)
    changed, count = np.empty((cells.size, 2), np.int64), 0
    for row in range(cells.shape[0]):
        for column in range(cells.shape[1]):
            y, x, change = row * stride, column * stride, 0
            for channel in range(3):
                change = max(change, abs(image[y, x, channel] - levels[background[y, x, channel], channel]))
            cells[row, column] = _BACKGROUND
            if change > faintest:
                cells[row, column] = _looks_at(image, palette, y, x)
                changed[count, 0], changed[count, 1] = row, column
                count += 1
    return cells, changed[:count]


@kernel
def _find(
    image: np.ndarray,
    background: np.ndarray,
    faintest: float,
    palette: np.ndarray,
    radii: np.ndarray,
    sizes: np.ndarray,
    outlines: np.ndarray,
    points: np.ndarray,
    stride: int,
) -> np.ndarray:
    cells, changed = _cells(image, background, faintest, palette, stride)
    places = []
    for look in range(len(radii)):
        every, half = max(1, int(_SPACING * radii[look] / stride)), max(1, int(0.5 * radii[look] / stride))
        pattern, tried = points[look], np.zeros(max(cells.shape), np.bool_)
        tried[::every] = True
        for cell in range(len(changed)):
            row, column, near = changed[cell, 0], changed[cell, 1], 0
            if not (tried[row] and tried[column]):
                continue
            for down, across in ((0, 0), (0, half), (0, -half), (half, 0), (-half, 0)):
                if _is_within(cells, column + across, row + down):
                    near |= max(cells[row + down, column + across], 0)
            if near >> look & 1:
                x, y = 1.0 * column * stride, 1.0 * row * stride
                score = _cover(cells, stride, x, y, pattern, look)
                if score > _LEAST_SCORE:
                    places.append((score, x, y, look))
    scores = np.zeros(len(places))
    for place in range(len(places)):
        scores[place] = places[place][0]
    sightings, count, misses = np.zeros((_MAX_SIGHTINGS, 9)), 0, 0
    while count < _MAX_SIGHTINGS and misses < _MAX_MISSES and len(places):
        best = 0
        for place in range(len(places)):
            best = place if scores[place] > scores[best] else best
        if scores[best] <= _LEAST_SCORE:
            break
        _, start_x, start_y, look = places[best]
        radius, outline = radii[look], outlines[look]
        x, y, _ = best_place(image, start_x + 0.5, start_y + 0.5, outline, 0.1 * radius, 3, palette, look)
        x, y, swell, support = fit_outline(image, x, y, outline, radius, faintest)
        cover = _cover(cells, stride, x - 0.5, y - 0.5, points[look], look)
        is_found = support >= _LEAST_SUPPORT and cover > _LEAST_SCORE
        for other in range(count):
            apart = math.hypot(sightings[other, X] - x, sightings[other, Y] - y)
            is_found &= apart > 0.7 * max(radius, sightings[other, RADIUS])
        if is_found:
            sighting = sightings[count]
            sighting[X], sighting[Y], sighting[RADIUS] = x, y, radius + swell
            sighting[SUPPORT], sighting[LOOK], sighting[COVER] = support, look, cover
            _take(image, cells, stride, outline, sighting)
        else:
            x, y = start_x, start_y
        count, misses = count + is_found, misses + (not is_found)
        for place in range(len(places)):
            _, place_x, place_y, other = places[place]
            apart = math.sqrt((place_x - x) ** 2 + (place_y - y) ** 2)
            if place == best or ((other == look or is_found) and apart < 0.5 * radius):
                scores[place] = 0.0
            elif is_found and scores[place] > _LEAST_SCORE and apart < sizes[look] + sizes[other]:
                scores[place] = _cover(cells, stride, place_x, place_y, points[other], other)
    return sightings[:count]


def _points(look: Look) -> np.ndarray:
    """Rows of x, y and weight: a grid inside the outline, a ring around it, and then zeros."""
    rim, normals = look.outline[:, :2], look.outline[:, 2:4]
    spacing = max(0.32 * look.radius, np.sqrt(np.ptp(rim, axis=0).prod() / 150))
    axis = spacing * np.arange(-64, 65)
    grid = np.stack(np.meshgrid(*[axis[np.abs(axis) <= np.abs(rim).max()]] * 2), axis=-1).reshape(-1, 2)
    inside = grid[((rim * normals).sum(axis=1) - grid @ normals.T).min(axis=1) > 0.05 * look.radius]
    around = (rim + max(0.3 * look.radius, 2.0) * normals)[::3]
    rows = np.vstack(
        [
            np.c_[inside, np.full(len(inside), 1 / len(inside))],
            np.c_[around, np.full(len(around), -0.75 / len(around))],
        ]
    )
    return np.pad(rows[:_MAX_POINTS], ((0, max(_MAX_POINTS - len(rows), 0)), (0, 0)))


class Finder:
    """Finds the objects of some looks, where a frame differs from the background by over `faintest`."""

    def __init__(
        self, background: np.ndarray, looks: Sequence[Look], faintest: float, leeway: int = 2
    ) -> None:
        """A pixel has a look's colour if it is within `leeway` times 8 levels of one."""
        self.background, self.looks = background, looks
        palette = np.zeros((32, 32, 32), np.int64)
        for number, look in enumerate(looks):
            cube = np.zeros((32, 32, 32), np.uint8)
            cube[tuple(look.colors.clip(0, 255).astype(int).T >> 3)] = 1
            for _ in range(3):
                widened = cv2.dilate(cube.reshape(-1, 32), np.ones((1, 2 * leeway + 1), np.uint8))
                cube = np.ascontiguousarray(widened.reshape(32, 32, 32).transpose(2, 0, 1))
            palette |= cube.astype(np.int64) << number
        radii = np.array([look.radius for look in looks], float)
        outlines, points = np.array([look.outline for look in looks]), np.array([*map(_points, looks)])
        sizes = np.linalg.norm(points[..., :2], axis=2).max(axis=1)
        stride = int(np.clip(radii.min() / 4.7, 2 - (radii.min() < 4), 8))
        self._arguments = background, float(faintest), palette, radii, sizes, outlines, points, stride

    def __call__(self, image: np.ndarray) -> np.ndarray:
        """One row for each object in view."""
        return _find(image, *self._arguments)
