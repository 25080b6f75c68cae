"""Patches of one paint, whose outlines show the blocks that the network does not take for cubes."""

from dataclasses import dataclass

import numpy as np

from intuphys.compiled import kernel
from intuphys.towers.derender.matching import FREE, LOWER, OPEN, UPPER, Outlines, interpolate

DARK = 16.0  # of 255; below this a pixel's tint is mostly noise
LEAST_SATURATION = 0.33  # of the pixel from which a patch grows
TINT_TOLERANCE = 0.36  # of that saturation
LEAST_AREA, LEAST_THICKNESS = 24, 1.0  # pixels; the second is a standard deviation
LARGEST_SHARE = 0.3  # of the picture
LEAST_SOLIDITY = 0.62  # the share of the area within its outline that a patch fills
# A blotch on the floor is dull, ragged, and much like what lies around it.
VIVID, PURE = 0.7, 0.85  # saturations
LEAST_CONTRAST, CLEAN_CONTRAST = 0.42, 0.65  # in tint, as a share of the saturation
MOST_RAGGED = 0.135  # the mean second difference of the radius, as a share of it
MOST_PATCHES = 40  # bounds the work on clutter
RAYS = 40
BACKGROUND, FRAME = -1, -2  # what may lie beyond an outline, other than a patch


@dataclass(frozen=True)
class Patch:
    """A region of one tint, in pixels."""

    label: int
    area: int
    saturation: float
    is_clean: bool  # whether it is plainly a thing, and no blotch
    dimming: float  # how fast much of it darkens downwards, in its own brightness per width
    centre: np.ndarray
    points: np.ndarray  # (RAYS, 2) around its outline
    beyond: np.ndarray  # at each point, the label of the next patch, or BACKGROUND or FRAME
    is_faded: np.ndarray  # at each point, whether the paint only fades into black, and the block may go on

    def touches(self, other: "Patch") -> bool:
        return (self.beyond == other.label).sum() + (other.beyond == self.label).sum() >= 2


def find_patches(pixels: np.ndarray) -> list[Patch]:
    """Return the patches that are saturated and compact enough to be blocks, the most saturated first."""
    labels, regions = _grow_regions(pixels)
    patches = []
    for label, (area, seed, saturation, x, y, xx, xy, yy) in enumerate(regions):
        if not LEAST_AREA <= area <= LARGEST_SHARE * labels.size:
            continue
        variances, axes = np.linalg.eigh([[xx, xy], [xy, yy]])
        if variances[0] < LEAST_THICKNESS**2:
            continue
        spread = axes * np.sqrt(variances) @ axes.T
        points, beyond, is_faded, contrasts = _trace(pixels, labels, label, int(seed), x, y, spread)
        contrast, is_smooth, is_solid = _looks(points - (x, y), area, contrasts / saturation)
        is_clean = saturation > PURE or (is_smooth and contrast > CLEAN_CONTRAST)
        is_distinct = contrast > LEAST_CONTRAST and (is_clean or saturation > VIVID)
        if is_solid and is_distinct and np.mean(beyond == FRAME) < 0.45:
            dimming = np.sqrt(area) * _dimming(pixels, labels, label, points)
            patches.append(
                Patch(
                    label,
                    int(area),
                    saturation,
                    is_clean,
                    dimming,
                    np.array([x, y]),
                    points,
                    beyond,
                    is_faded,
                )
            )
        if len(patches) == MOST_PATCHES:
            break
    return patches


def _looks(spokes: np.ndarray, area: float, contrasts: np.ndarray) -> tuple[float, bool, bool]:
    """Return the contrast along two thirds of an outline, and whether it is smooth and well filled."""
    around = np.arange(RAYS)
    ahead, behind, lengths = around - RAYS + 1, around - 1, np.hypot(*spokes.T)
    enclosed = np.sum(spokes[:, 0] * spokes[ahead, 1] - spokes[:, 1] * spokes[ahead, 0]) / 2
    is_smooth = np.abs(lengths[ahead] + lengths[behind] - 2 * lengths).sum() < MOST_RAGGED * lengths.sum()
    return np.sort(contrasts)[RAYS // 3], is_smooth, area > LEAST_SOLIDITY * enclosed


def _dimming(pixels: np.ndarray, labels: np.ndarray, label: int, points: np.ndarray) -> float:
    (left, top), (right, bottom) = (
        np.maximum(points.min(axis=0), 0).astype(int),
        points.max(axis=0).astype(int),
    )
    inside, window = labels[top:bottom, left:right] == label, pixels[top:bottom, left:right]
    brightness = np.maximum(np.maximum(window[..., 0], window[..., 1]), window[..., 2]).astype(float)
    slopes = np.sort((brightness[1:-3] - brightness[3:-1])[inside[:-4] & inside[2:-2] & inside[4:]]) / 2
    return slopes[int(0.7 * len(slopes))] / brightness[inside].mean() if len(slopes) else 0


def painted_stack(patches: list[Patch]) -> list[Patch]:
    """Return the most vivid chain of patches that rest on each other, from the bottom up."""
    chains: list[list[Patch]] = []

    def worth(chain: list[Patch]) -> float:
        return sum(patch.saturation**2 for patch in chain)

    for patch in sorted(patches, key=lambda patch: -patch.centre[1]):
        below = [chain for chain in chains if _rests_on(patch, chain[-1])]
        chains.append([*max(below, key=worth, default=[]), patch])
    return max(chains, key=worth, default=[])


def outlines_of(stack: list[Patch]) -> Outlines:
    beyond = np.array([patch.beyond for patch in stack])
    borders = np.full(beyond.shape, FREE)
    for level, patch in enumerate(stack):
        borders[:level][beyond[:level] == patch.label] = UPPER
        borders[level:][beyond[level:] == patch.label] = LOWER
    borders[(beyond == FRAME) | [patch.is_faded for patch in stack]] = OPEN
    return Outlines(np.array([patch.points for patch in stack]), borders)


def _rests_on(upper: Patch, lower: Patch) -> bool:
    across, rise = lower.centre - upper.centre
    # A block may be duller than its neighbour, or far larger, but what is both is a tile of the floor.
    dull, vivid = sorted((upper, lower), key=lambda patch: patch.saturation)
    is_alike = dull.saturation > (0.45 if 0.3 < dull.area / vivid.area < 2 else 0.6) * vivid.saturation
    return rise > 0.3 * abs(across) and is_alike and upper.touches(lower)


@kernel(fastmath=True, inline="always")
def _tint(pixels: np.ndarray, row: int, column: int, dark: float) -> tuple[float, float, float, float]:
    """Return how far each channel falls short of the brightest, which shade leaves alone, and that one."""
    red, green, blue = (
        float(pixels[row, column, 0]),
        float(pixels[row, column, 1]),
        float(pixels[row, column, 2]),
    )
    brightest = max(red, green, blue, 1.0)
    scale = 1 / (brightest + dark)
    return (brightest - red) * scale, (brightest - green) * scale, (brightest - blue) * scale, brightest


@kernel(fastmath=True, inline="always")
def _apart(one: tuple[float, ...], other: tuple[float, ...]) -> float:
    return np.sqrt((one[0] - other[0]) ** 2 + (one[1] - other[1]) ** 2 + (one[2] - other[2]) ** 2)


@kernel
def _seeds(pixels: np.ndarray) -> np.ndarray:
    """Return how saturated every other pixel is, less how much its neighbours differ."""
    seeds = np.zeros(pixels.shape[:2])
    for row in range(2, len(seeds) - 2, 2):
        for column in range(2, pixels.shape[1] - 2, 2):
            tint, roughness = _tint(pixels, row, column, DARK), 0.0
            for y, x in ((row - 2, column), (row + 2, column), (row, column - 2), (row, column + 2)):
                roughness = max(roughness, _apart(tint, _tint(pixels, y, x, DARK)))
            seeds[row, column] = max(tint[0], tint[1], tint[2]) - roughness / 2
    return seeds


@kernel
def _grow_regions(pixels: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Flood out from the best seeds. Return pixels' labels, and regions' area, saturation and moments."""
    seeds = _seeds(pixels).ravel()
    height, width, _ = pixels.shape
    places = np.flatnonzero(seeds > LEAST_SATURATION)
    labels, regions = np.full(height * width, BACKGROUND, np.int32), np.zeros((len(places), 8))
    queue, count = np.empty(height * width, np.int64), 0
    for seed in places[np.argsort(-seeds[places], kind="mergesort")]:
        if labels[seed] != BACKGROUND:
            continue
        paint = _tint(pixels, seed // width, seed % width, 0.0)
        tolerance = TINT_TOLERANCE * max(paint[0], paint[1], paint[2])
        labels[seed], queue[0], done, area = count, seed, 0, 1
        sum_x = sum_y = sum_xx = sum_xy = sum_yy = 0.0
        while done < area:
            row, column = divmod(queue[done], width)
            done += 1
            sum_x, sum_y = sum_x + column, sum_y + row
            sum_xx, sum_xy, sum_yy = sum_xx + column**2, sum_xy + column * row, sum_yy + row**2
            for y, x in ((row - 1, column), (row + 1, column), (row, column - 1), (row, column + 1)):
                if 0 <= y < height and 0 <= x < width and labels[y * width + x] == BACKGROUND:
                    tint = _tint(pixels, y, x, 0.0)
                    if tint[3] > DARK and _apart(tint, paint) < tolerance + 4 / tint[3]:
                        labels[y * width + x], queue[area] = count, y * width + x
                        area += 1
        mean_x, mean_y = sum_x / area, sum_y / area
        regions[count] = (
            float(area),
            float(seed),
            seeds[seed],
            mean_x + 0.5,
            mean_y + 0.5,
            sum_xx / area - mean_x**2,
            sum_xy / area - mean_x * mean_y,
            sum_yy / area - mean_y**2,
        )
        count += 1
    return labels.reshape(height, width), regions[:count]


STEP = 0.5  # pixels along a ray
BLUR = 5  # steps to either side of an outline over which colours mix


@kernel
def _trace(
    pixels: np.ndarray, labels: np.ndarray, label: int, seed: int, x: float, y: float, spread: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    """Follow rays from a region's centre to where its colour has half given way to the next."""
    height, width = labels.shape
    points, beyond = np.empty((RAYS, 2)), np.full(RAYS, BACKGROUND)
    is_faded, contrasts = np.zeros(RAYS, np.bool_), np.ones(RAYS)
    paint, colors = _tint(pixels, seed // width, seed % width, DARK), np.empty((2 * BLUR + 1, 3))
    for ray in range(RAYS):
        cos, sin = np.cos(2 * np.pi * (ray + 0.5) / RAYS), np.sin(2 * np.pi * (ray + 0.5) / RAYS)
        right, down = spread[0, 0] * cos + spread[0, 1] * sin, spread[1, 0] * cos + spread[1, 1] * sin
        deviation = np.hypot(right, down)
        right, down, last = right * STEP / deviation, down * STEP / deviation, 0
        for step in range(int(3 * deviation / STEP)):
            column, row = x + step * right, y + step * down
            if 0 <= column < width and 0 <= row < height and labels[int(row), int(column)] == label:
                last = step
        beyond[ray] = _next_region(pixels, labels, x + last * right, y + last * down, right, down)
        reach = last + 0.5
        if beyond[ray] != FRAME:
            for index in range(len(colors)):
                step = last + 1 - BLUR + index
                for channel in range(3):
                    colors[index, channel] = interpolate(pixels, channel, x + step * right, y + step * down)
            is_faded[ray] = colors[0].max() < 3 * DARK and colors[-1].max() < 1.5 * DARK
            if not is_faded[ray]:
                reach = last + 1 - BLUR + _halfway(colors)
            outside = _tint(pixels, int(y + step * down), int(x + step * right), DARK)
            contrasts[ray] = _apart(paint, outside)
        points[ray, 0], points[ray, 1] = x + reach * right, y + reach * down
    return points, beyond, is_faded, contrasts


@kernel
def _next_region(
    pixels: np.ndarray, labels: np.ndarray, x: float, y: float, right: float, down: float
) -> int:
    """Return the most saturated region just past an outline, looking across any black underside."""
    found, distance = BACKGROUND, 0.0
    for step in range(1, 6 * BLUR):
        column, row = x + step * right, y + step * down
        if not (0.5 <= column < labels.shape[1] - 0.5 and 0.5 <= row < labels.shape[0] - 0.5):
            return FRAME if step <= BLUR + 1 else found
        label = labels[int(row), int(column)]
        if label != BACKGROUND and label != labels[int(y), int(x)] and not 0 <= found < label:
            found = label
        distance += label != BACKGROUND or _tint(pixels, int(row), int(column), 0.0)[3] > 2 * DARK
        if distance > BLUR + 2:
            break
    return found


@kernel
def _halfway(colors: np.ndarray) -> float:
    """Return the index at which the first colour would change to the last, if the edge were sharp."""
    inside = 0.0
    for index in range(len(colors)):
        along = whole = 1e-9
        for channel in range(3):
            change = colors[0, channel] - colors[-1, channel]
            along, whole = along + change * (colors[index, channel] - colors[-1, channel]), whole + change**2
        inside += min(max(along / whole, 0.0), 1.0)
    return inside - 0.5
