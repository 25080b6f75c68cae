"""Find a tower in a picture of any size, and look at it closely at the scale that the network likes."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import islice

import numpy as np
import torch
from PIL import Image

from intuphys.towers.derender.marks import BLOCK_PIXELS, MIRROR_SIGNS, Cube, decode_cells
from intuphys.towers.derender.network import COARSEST_STRIDE, CubeFinder

# Longer sides at which to search, likeliest first. The network finds cubes 23 to 50 px wide.
SEARCH_SIDES = (224, 400, 128, 720)
MOST_BLOCKS = 8
MOST_ZOOMS = 3
MOST_CUBES = 24  # per picture; bounds the work on clutter
LEAST_CONFIDENCE = 0.6  # of the most confident cube, for a closer look


@dataclass(frozen=True)
class Crop:
    """A rectangle of the picture, enlarged by `scale`. Its corner is in the picture's pixels."""

    left: float
    top: float
    scale: float
    width: int
    height: int

    def cut(self, picture: Image.Image) -> np.ndarray:
        """Return the crop's pixels, repeating the picture's edge where it runs out."""
        corner = np.array([self.left, self.top])
        size = np.array([self.width, self.height])
        first = np.ceil(np.maximum(-corner * self.scale, 0) - 1e-6).astype(int)
        last = np.floor(np.minimum((picture.size - corner) * self.scale, size) + 1e-6).astype(int)
        box = np.clip(corner + np.array([first, last]) / self.scale, 0, picture.size)
        inside = picture.resize(tuple(last - first), Image.Resampling.LANCZOS, tuple(box.ravel()))
        (left, top), (right, bottom) = first, size - last
        return np.pad(np.asarray(inside), ((top, bottom), (left, right), (0, 0)), mode="edge")

    def enlarged(self, factor: int) -> "Crop":
        """Return the same crop of a picture that is `factor` times as large."""
        return replace(self, left=self.left * factor, top=self.top * factor, scale=self.scale / factor)

    def around(self, cubes: list[Cube]) -> "Crop":
        """Return a crop centred on cubes seen in this one, with room for one more above and below."""
        centres = np.array([(cube.x, cube.y) for cube in cubes]) / self.scale + (self.left, self.top)
        scale = self.scale * BLOCK_PIXELS / np.mean([cube.width for cube in cubes])
        size = _whole_cells(np.ptp(centres, axis=0) * scale + BLOCK_PIXELS * np.array([2.6, 3.0]))
        left, top = (centres.min(axis=0) + centres.max(axis=0) - size / scale) / 2
        return Crop(left, top, scale, *size.tolist())


@dataclass(frozen=True)
class Glimpse:
    """A close look at a possible tower, in the crop's pixels."""

    crop: Crop
    cubes: list[Cube]  # from the bottom up
    edge_maps: np.ndarray  # (height, width, kinds) probabilities


def glimpses(network: CubeFinder, picture: Image.Image) -> Iterator[Glimpse | None]:
    """Yield a close look at the best stack at each search scale, or None, for as long as the caller asks."""
    for side in SEARCH_SIDES:
        scale = side / max(picture.size)
        if (scale > 2 and side > SEARCH_SIDES[0]) or min(picture.size) * scale < COARSEST_STRIDE:
            yield None
            continue  # its cubes would be under 12 px wide, or none fits
        size = _whole_cells(np.multiply(picture.size, scale))
        left, top = (picture.size - size / scale) / 2
        whole = Crop(left, top, scale, *size.tolist())
        with torch.inference_mode():
            cells = _mean_cells(network.cells(_with_mirror_image(whole.cut(picture))))
        yield zoom_in(network, picture, whole, best_stack(decode_cells(cells)))


MARK_SIZE = 0.07  # of the picture's longer side, at most
MARK_CONTRAST = 60  # of 255
LEAST_PIPS = 5
LEAST_INK, MOST_PAINTED = 0.005, 0.04  # shares of the picture; more marks than that are a pattern


def without_print(pixels: np.ndarray) -> tuple[np.ndarray | None, bool]:
    """Paint over pips or dark print, which hide a cube from the network.

    Return the new picture, or None if it has neither, and whether the marks were pips.
    """
    import cv2  # only now, since a bare GPU node lacks it

    side = 2 * round(MARK_SIZE * max(pixels.shape) / 2) + 1
    options = []
    for operation in (cv2.MORPH_BLACKHAT, cv2.MORPH_TOPHAT):  # dark marks, then light ones
        depths = cv2.morphologyEx(pixels, operation, np.ones((side, side), np.uint8))
        is_ink = np.maximum.reduce(cv2.split(depths)) > MARK_CONTRAST
        _, marks, boxes, _ = cv2.connectedComponentsWithStats(is_ink.astype(np.uint8))
        short, long, area = boxes[:, 2:4].min(axis=1), boxes[:, 2:4].max(axis=1), boxes[:, 4]
        is_small = long < 1.3 * side
        is_pip = is_small & (area > np.maximum(0.62 * short * long, side**2 / 30)) & (long < 2.2 * short)
        options.append((is_pip.sum(), is_ink.mean(), is_small[marks] & is_ink))
    pips, _, small = max(options, key=lambda option: option[0])
    if pips >= LEAST_PIPS and small.mean() < MOST_PAINTED:
        widened = cv2.dilate(small.astype(np.uint8), np.ones((3, 3), np.uint8))
        return cv2.inpaint(pixels, widened, 2, cv2.INPAINT_TELEA), True
    if options[0][1] < LEAST_INK:
        return None, False
    brush = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (side // 2 | 1, side // 2 | 1))
    return cv2.morphologyEx(pixels, cv2.MORPH_CLOSE, brush), False


def upside_down(network: CubeFinder, picture: Image.Image, crop: Crop) -> Glimpse | None:
    """Look at the same crop of the picture turned by half a turn."""
    cells, edge_maps = _look_both_ways(network, crop.cut(picture)[::-1, ::-1])
    left, top = np.subtract(picture.size, (crop.left, crop.top)) - np.divide(
        (crop.width, crop.height), crop.scale
    )
    stack = best_stack(decode_cells(cells))
    return (
        Glimpse(replace(crop, left=left, top=top), stack, edge_maps)
        if 2 <= len(stack) <= MOST_BLOCKS
        else None
    )


def zoom_in(network: CubeFinder, picture: Image.Image, crop: Crop, stack: list[Cube]) -> Glimpse | None:
    """Look closer until the count of cubes and their width hold still."""
    for _ in range(MOST_ZOOMS):
        if not 0 < len(stack) <= MOST_BLOCKS:
            return None
        crop, count = crop.around(stack), len(stack)
        cells, edge_maps = _look_both_ways(network, crop.cut(picture))
        stack = best_stack(cube for cube in decode_cells(cells) if _is_inside(cube, crop, picture))
        if len(stack) == count and abs(np.mean([cube.width for cube in stack]) / BLOCK_PIXELS - 1) < 0.12:
            break
    return Glimpse(crop, stack, edge_maps) if 2 <= len(stack) <= MOST_BLOCKS else None


def _is_inside(cube: Cube, crop: Crop, picture: Image.Image) -> bool:
    x, y = crop.left + cube.x / crop.scale, crop.top + cube.y / crop.scale
    return 0 < x < picture.width and 0 < y < picture.height


def _look_both_ways(network: CubeFinder, pixels: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    with torch.inference_mode():
        cells, edges = network(_with_mirror_image(pixels))
        edges = edges.sigmoid().numpy()
    return _mean_cells(cells), (edges[0] + edges[1, :, ::-1]) / 2


def _with_mirror_image(pixels: np.ndarray) -> torch.Tensor:
    """The network is averaged over a picture and its mirror image, so that both get the same answer."""
    return torch.from_numpy(np.stack([pixels, pixels[:, ::-1]]))


def _mean_cells(cells: torch.Tensor) -> np.ndarray:
    straight, mirrored = cells.numpy()
    return (straight + mirrored[:, ::-1] * MIRROR_SIGNS) / 2


def _whole_cells(size: np.ndarray) -> np.ndarray:
    return COARSEST_STRIDE * np.ceil(size / COARSEST_STRIDE - 1e-6).astype(int)


def best_stack(cubes: Iterable[Cube]) -> list[Cube]:
    """Return the likeliest chain of cubes that rest on each other, from the bottom up."""

    def worth(cube: Cube, stacked: bool) -> float:
        return 2.5 * cube.confidence + np.log(max(cube.stacked if stacked else 1 - cube.stacked, 0.02))

    cubes = [cube for cube in islice(cubes, MOST_CUBES) if 0.4 < cube.width / BLOCK_PIXELS < 2.5]
    if not cubes or cubes[0].confidence < LEAST_CONFIDENCE:
        return []
    chains: list[tuple[float, list[Cube]]] = []
    for cube in sorted(cubes, key=lambda cube: -cube.y):
        options = [(worth(cube, False), [cube])] + [
            (score + worth(cube, True), [*chain, cube])
            for score, chain in chains
            if _rests_on(cube, chain[-1])
        ]
        chains.append(max(options, key=lambda option: option[0]))
    return max(chains, key=lambda option: option[0])[1]


def _rests_on(upper: Cube, lower: Cube) -> bool:
    width = (upper.width + lower.width) / 2
    return (
        0.3 < (lower.y - upper.y) / width < 1.45
        and abs(upper.x - lower.x) < 1.15 * width
        and abs(upper.width - lower.width) < 0.35 * width
    )
