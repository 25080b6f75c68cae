"""Learn from a few frames what the empty scene and the moving objects look like."""

from collections.abc import Iterator, Sequence
from itertools import compress
from typing import NamedTuple, TypeVar

import cv2
import numpy as np

from intuphys.errors import InputError
from intuphys.pucks.tracking.finding import (
    COVER,
    LOOK,
    MAX_LOOKS,
    RAYS,
    SUPPORT,
    Finder,
    Look,
    best_place,
    circle,
    edges,
    exposure,
    fit_outline,
)

LEAST_RADIUS = 3.0
_FAINTEST = 14  # levels of 255
_FRAMES, _FRAMES_IN_MEDIAN = 24, 13
_ANOTHER_SCENE = 0.4  # the share of a frame that differs from the background on a title card
_ROUND = 0.75  # the share of its rim that a disc must show to be learned from
_MAX_BLOBS = 30
_ANY_COLOR = np.zeros((1, 1, 1), np.int64)
_SQUARE = np.ones((3, 3), np.uint8)
Item = TypeVar("Item")


class _Specimen(NamedTuple):
    """One object in one frame."""

    image: np.ndarray
    centre: np.ndarray
    radius: float
    outline: np.ndarray
    is_round: bool
    pixels: np.ndarray  # (n, 3) from its inside

    @property
    def traits(self) -> np.ndarray:
        """Specimens of one look differ by less than 1 in each."""
        sizes = np.log(np.ptp(self.outline[:, :2], axis=0)) / 0.13
        return np.r_[self.pixels.mean(axis=0) / 28, sizes, 2 * self.is_round]


def _evenly(items: Sequence[Item], most: int) -> list[Item]:
    return [items[place] for place in np.unique(np.linspace(0, len(items) - 1, most).round().astype(int))]


def _difference(image: np.ndarray, other: np.ndarray) -> np.ndarray:
    red, green, blue = cv2.split(cv2.absdiff(image, other))
    return cv2.max(cv2.max(red, green), blue)


def _change(image: np.ndarray, background: np.ndarray) -> np.ndarray:
    levels = exposure(image, background)
    if np.abs(levels - np.arange(256)[:, None]).max() > 3:
        background = cv2.LUT(background, levels.astype(np.uint8)[None])
    return _difference(image, background)


def _median(images: Sequence[np.ndarray]) -> np.ndarray:
    """Pixel by pixel, one bit at a time, which is many times quicker than sorting."""
    chosen = _evenly(images, _FRAMES_IN_MEDIAN)
    median = np.zeros_like(chosen[0])
    for bit in 1 << np.arange(7, -1, -1, dtype=np.uint8):
        trial, count = median | bit, np.zeros_like(median)
        for image in chosen:
            count += (image >= trial).view(np.uint8)
        median |= (count > len(chosen) // 2).view(np.uint8) * bit
    return median


def _distinct(images: Sequence[np.ndarray]) -> list[np.ndarray]:
    """A title card or a scene that waits counts once, however long it lasts."""
    small = [cv2.resize(image, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA) for image in images]
    kept = [0]
    for place in range(1, len(images)):
        change = _difference(small[place], small[kept[-1]])
        if np.count_nonzero(change > _FAINTEST + 4 * min(np.median(change[::4, ::4]), 6)) >= 4:
            kept.append(place)
    return [images[place] for place in kept]


def _texture_slides(first: np.ndarray, greys: Sequence[np.ndarray]) -> bool:
    """Whether most of the picture matches better once it is shifted. This needs no corners."""
    first, *greys = (cv2.pyrDown(grey).astype(np.float32) for grey in (first, *greys))
    slides = 0
    for grey in greys:
        (dx, dy), _ = cv2.phaseCorrelate(first, grey)
        moved = cv2.warpAffine(
            first, np.array([[1, 0, dx], [0, 1, dy]]), first.shape[::-1], borderMode=cv2.BORDER_REPLICATE
        )
        before, after = (
            np.quantile(np.abs(change - change.mean()), 0.7)
            for change in ((grey - one)[::3, ::3] for one in (first, moved))
        )
        slides += np.hypot(dx, dy) > max(first.shape) / 400 and after + 0.5 < 0.7 * before
    return slides >= 2


def _camera_moves(images: Sequence[np.ndarray]) -> bool:
    """Whether the texture, or corners all over the picture, shift together."""
    greys = [cv2.cvtColor(image, cv2.COLOR_RGB2GRAY) for image in _evenly(images, 6)]
    first = greys.pop(len(greys) // 2)
    if _texture_slides(first, greys):
        return True
    corners = cv2.goodFeaturesToTrack(cv2.pyrDown(first), 60, 0.002, min(first.shape) / 20)
    if corners is None or len(corners) < 12:
        return False
    corners, moves = 2 * corners, []
    for grey in greys:
        moved, *_ = cv2.calcOpticalFlowPyrLK(
            first, grey, corners, corners.copy(), winSize=(15, 15), maxLevel=4
        )
        matrix, agree = cv2.estimateAffinePartial2D(corners, moved, ransacReprojThreshold=1.5)
        if matrix is not None and agree.sum() >= max(10, 0.3 * len(corners)):
            before, after = corners[agree > 0], moved[agree > 0]
            if cv2.contourArea(cv2.convexHull(before)) > 0.15 * first.size:
                moves.append(np.median(np.linalg.norm(after - before, axis=1)) > max(first.shape) / 400)
    return sum(moves) >= max(2, len(moves) / 3)


def _blobs(change: np.ndarray, faintest: float) -> Iterator[tuple[tuple[slice, slice], np.ndarray]]:
    """The window and the filled mask of each of the largest patches of change."""
    mask = cv2.morphologyEx((change > faintest).view(np.uint8), cv2.MORPH_CLOSE, _SQUARE)
    contours, _ = cv2.findContours(mask, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
    for contour in sorted(contours, key=cv2.contourArea, reverse=True)[:_MAX_BLOBS]:
        if cv2.contourArea(contour) < 2 * LEAST_RADIUS**2:
            return
        x, y, width, height = cv2.boundingRect(contour)
        left, top = max(x - 4, 0), max(y - 4, 0)
        window = np.s_[top : y + height + 4, left : x + width + 4]
        filled = np.zeros_like(mask[window])
        cv2.drawContours(filled, [contour], 0, 1, cv2.FILLED, offset=(-left, -top))
        if filled.sum() > 3 * mask[window].sum() and filled.sum() > 0.05 * mask.size:
            filled = mask[window].copy()  # a flickering frame around the scene is no object
        yield window, filled


def _core(change: np.ndarray, blob: np.ndarray) -> np.ndarray:
    """The blob without the faint fringe of a shadow."""
    strong = cv2.morphologyEx(
        blob * (change > 0.4 * np.quantile(change[blob > 0], 0.85)), cv2.MORPH_CLOSE, _SQUARE
    )
    contours, _ = cv2.findContours(strong, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
    return cv2.drawContours(np.zeros_like(blob), [max(contours, key=cv2.contourArea)], 0, 1, cv2.FILLED)


def _plainest(images: Sequence[np.ndarray]) -> np.ndarray:
    """Each place from the frame with the fewest edges there: the floor beneath a cart that never goes far."""
    plainest, least = images[0].copy(), np.full(images[0].shape[:2], np.inf, np.float32)
    for image in images:
        detail = cv2.morphologyEx(cv2.cvtColor(image, cv2.COLOR_RGB2GRAY), cv2.MORPH_GRADIENT, _SQUARE)
        busy = cv2.boxFilter(detail, cv2.CV_32F, (15, 15))
        cv2.copyTo(image, (busy < least).view(np.uint8), plainest)
        np.minimum(least, busy, out=least)
    return plainest


def _without_ghosts(background: np.ndarray, images: Sequence[np.ndarray], faintest: float) -> np.ndarray:
    """An object that rests for long is part of the median. Its outline gives it away once it has left."""
    background = background.copy()
    for image in [_plainest(images), *images]:
        change = _change(image, background)
        for window, blob in _blobs(change, faintest):
            border = cv2.morphologyEx(_core(change[window], blob), cv2.MORPH_GRADIENT, _SQUARE)
            now, usual = (
                sum(cv2.mean(cv2.morphologyEx(one[window], cv2.MORPH_GRADIENT, _SQUARE), border))
                for one in (image, background)
            )
            if now < 0.7 * usual:
                cv2.copyTo(image[window], cv2.dilate(blob, _SQUARE, iterations=2), background[window])
    return background


def _specimen(
    image: np.ndarray, centre: np.ndarray, radius: float, outline: np.ndarray, is_round: bool
) -> _Specimen:
    shares = np.sqrt(np.linspace(0.02, 0.75, 8))[:, None, None]
    columns, rows = (centre + shares * outline[:, :2]).reshape(-1, 2).T.astype(int)
    pixels = image[rows.clip(0, image.shape[0] - 1), columns.clip(0, image.shape[1] - 1)]
    return _Specimen(image, centre, radius, outline, is_round, pixels)


def _discs(image: np.ndarray, corner: np.ndarray, blob: np.ndarray, faintest: float) -> Iterator[_Specimen]:
    """The circles whose rims show, in the widest parts of a blob."""
    depths = cv2.distanceTransform(np.pad(blob, 1), cv2.DIST_L2, 5)[1:-1, 1:-1].copy()
    widest, misses = depths.max(), 0
    while misses < 3:
        _, depth, _, peak = cv2.minMaxLoc(depths)
        if depth < max(LEAST_RADIUS, widest / 2):
            return
        x, y = corner + peak + 0.5
        # A shadow or blur makes the blob wider than its disc.
        radii = np.geomspace(1.05 * depth, max(0.55 * depth, LEAST_RADIUS), 7)
        tried = [
            (*best_place(image, x, y, circle(radius), 0.1 * depth, 2 + shrunk // 2, _ANY_COLOR, -1), radius)
            for shrunk, radius in enumerate(radii)
        ]
        top = max(score for _, _, score, _ in tried)
        x, y, _, radius = next(one for one in tried if one[2] >= 0.92 * top)
        x, y, swell, support = fit_outline(image, x, y, circle(radius), radius, faintest)
        cv2.circle(depths, peak, round(1.2 * depth), 0, cv2.FILLED)
        if support >= _ROUND and radius + swell >= LEAST_RADIUS:
            yield _specimen(image, np.array([x, y]), radius + swell, circle(radius + swell), True)
        else:
            misses += 1


def _cart(image: np.ndarray, corner: np.ndarray, blob: np.ndarray) -> _Specimen | None:
    """The blob as one convex object, unless it is ragged, thin or cut off, as hands and cursors are."""
    solid = cv2.morphologyEx(blob, cv2.MORPH_OPEN, _SQUARE, iterations=2)
    rows, columns = np.nonzero(solid)
    points = np.column_stack([columns, rows]) + corner
    if not len(points) or points.min() == 0 or (points.max(axis=0) + 1 >= image.shape[1::-1]).any():
        return None
    hull = cv2.convexHull(points.astype(np.int32))[:, 0]
    sides = np.add(cv2.minAreaRect(hull)[1], 1)
    is_compact = len(points) > max(0.72 * sides.prod(), 0.87 * cv2.contourArea(hull))
    if not is_compact or sides.min() < max(3 * LEAST_RADIUS, sides.max() / 7):
        return None
    closed, centre = np.vstack([hull, hull[:1]]) + 0.5, (hull.min(axis=0) + hull.max(axis=0) + 1) / 2
    lengths = np.r_[0, np.linalg.norm(np.diff(closed, axis=0), axis=1).cumsum()]
    # Rays start at the rightmost point, so that they match between specimens.
    start = lengths[:-1][np.argmax(closed[:-1] @ [1, 0.3])]
    along = (start + lengths[-1] * (np.arange(RAYS) + 0.5) / RAYS + np.array([[0], [-2], [2]])) % lengths[-1]
    rim, behind, ahead = np.stack([np.interp(along, lengths, axis) for axis in closed.T], axis=-1) - centre
    normals = (ahead - behind)[:, ::-1] * [1, -1]
    normals /= np.linalg.norm(normals, axis=1, keepdims=True) * np.sign((normals * rim).sum())
    return _specimen(image, centre, sides.min() / 2, np.c_[rim, normals, np.zeros(RAYS)], False)


def _specimens(image: np.ndarray, background: np.ndarray, faintest: float) -> Iterator[_Specimen]:
    change = _change(image, background)
    for window, blob in _blobs(change, faintest):
        corner = np.array([window[1].start, window[0].start])
        discs = list(_discs(image, corner, blob, faintest))
        is_explained = sum(np.pi * disc.radius**2 for disc in discs) > 0.35 * blob.sum()
        if is_explained:
            yield from discs
        elif cart := _cart(image, corner, _core(change[window], blob)):
            yield cart


def _look(specimens: Sequence[_Specimen], faintest: float) -> Look:
    typical = sorted(specimens, key=lambda one: np.ptp(one.outline[:, :2], axis=0).prod())[
        len(specimens) // 2
    ]
    outline, few = typical.outline.copy(), _evenly(specimens, 16)
    found = np.array([edges(one.image, *one.centre, outline, typical.radius, faintest) for one in few])
    # A disc may spin, so all its rays are alike.
    outline[:, 4] = np.ma.median(np.ma.masked_invalid(found), axis=None if typical.is_round else 0)
    pixels = np.vstack([one.pixels for one in specimens])
    _, first, counts = np.unique((pixels >> 4) @ [256, 16, 1], return_inverse=True, return_counts=True)
    common = pixels[counts[first] >= 0.004 * len(pixels)]
    return Look(typical.radius, outline, np.vstack([common * light for light in (0.85, 1.0, 1.15)]))


def _kinds(specimens: Sequence[_Specimen], frames: int) -> list[list[_Specimen]]:
    """Groups of specimens that look alike and were seen in more than one place, the commonest first."""
    traits = np.array([one.traits for one in specimens])
    alike, left = np.abs(traits[:, None] - traits).max(axis=2) < 1, np.ones(len(traits), bool)
    kinds: list[list[_Specimen]] = []
    while left.any():
        members = alike[np.argmax((alike & left).sum(axis=1) * left)] & left
        left &= ~members
        kind = list(compress(specimens, members))
        # Many a speck looks round, so what is small must be seen often.
        is_common = len(kind) >= frames / 4 or kind[0].radius > max(6, kinds[0][0].radius / 2 if kinds else 0)
        if is_common and np.ptp([one.centre for one in kind], axis=0).max() > 0.5 * kind[0].radius:
            kinds.append(kind)
    discs = [kind for kind in kinds if kind[0].is_round]

    def is_real(kind: list[_Specimen]) -> bool:
        """Not a blurred disc, a disc with its shadow, or a cursor."""
        cart, rivals = kind[0], [rival[0] for rival in discs if 2 * len(rival) >= len(kind)]
        return len(kind) >= 3 and not (
            any(
                np.abs(cart.traits - rival.traits)[:3].max() < 2.5 and cart.radius < 2 * rival.radius
                for rival in rivals
            )
            or (rivals and cart.radius < 0.6 * min(rival.radius for rival in rivals))
        )

    return [kind for kind in kinds if kind[0].is_round or is_real(kind)][:MAX_LOOKS]


def _without_resting(background: np.ndarray, looks: Sequence[Look], faintest: float) -> np.ndarray:
    """Paint over the objects that never get far enough from where they rest to show the floor there."""
    resting = np.zeros(background.shape[:2], np.uint8)
    for sighting in Finder(background ^ 128, looks, faintest)(background):
        if sighting[[SUPPORT, COVER]].min() > _ROUND:
            outline = looks[int(sighting[LOOK])].outline
            rim = sighting[:2] + 1.15 * outline[:, :2] + 2 * outline[:, 2:4]
            cv2.fillPoly(resting, [rim.astype(np.int32)], 1)
    return cv2.inpaint(background, resting, 3, cv2.INPAINT_TELEA) if resting.any() else background


def survey(images: Sequence[np.ndarray]) -> Finder:
    """A finder for whatever moves in these frames, which are spread over a video."""
    images = _evenly(_distinct(images), _FRAMES)
    if len(images) < 2:
        raise InputError("nothing moves in it")
    background = _median(images)
    changes = [_change(image, background)[::4, ::4].copy() for image in images]
    faintest = float(np.clip(6 + 3.5 * np.median([np.median(change) for change in changes]), _FAINTEST, 45))
    scene = [
        image
        for image, change in zip(images, changes, strict=True)
        if np.mean(change > faintest) < _ANOTHER_SCENE
    ]
    if 3 * len(scene) < len(images) or _camera_moves(scene):
        raise InputError("the camera moves, or the whole picture keeps changing; it must be fixed")
    background = _without_ghosts(background if len(scene) == len(images) else _median(scene), scene, faintest)
    specimens = [one for image in scene for one in _specimens(image, background, faintest)]
    if not (kinds := _kinds(specimens, len(scene)) if specimens else []):
        raise InputError(f"no disc, ball or cart at least {2 * LEAST_RADIUS:.0f} px wide moves in it")
    looks = [_look(kind, faintest) for kind in kinds]
    return Finder(_without_resting(background, looks, faintest), looks, faintest)
