"""Find a tower in a picture of any size, and look at it closely at the scale that the network likes."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice

import numpy as np
import torch
from PIL import Image

from intuphys.towers.derender.marks import (
    BLOCK_PIXELS,
    ELEVATION,
    FAULTS,
    IS_LOADED,
    IS_STACKED,
    MIRROR_SIGNS,
    Sighting,
    decode_cells,
)
from intuphys.towers.derender.matching import UNSEEN
from intuphys.towers.derender.network import COARSEST_STRIDE, OUTSIDE, BlockFinder

# Longer sides at which to search, likeliest first. The network finds blocks 13 to 65 px wide.
SEARCH_SIDES = (224, 448, 112, 800)
MOST_BLOCKS = 8
MOST_ZOOMS = 3
MOST_SIGHTINGS = 24  # per picture; bounds the work on clutter
LEAST_CONFIDENCE = 0.5  # of the most confident block, for a closer look
LARGEST_CROP = 512  # pixels
ROOM = np.array([0.7, 0.85])  # block widths, beside the stack and beyond its ends


@dataclass(frozen=True)
class Crop:
    """A rectangle of the picture, enlarged by `scale`. Its corner is in the picture's pixels."""

    left: float
    top: float
    scale: float
    width: int
    height: int

    def cut(self, picture: Image.Image) -> tuple[np.ndarray, tuple[slice, slice]]:
        """Return the crop's pixels, and the rows and columns among them that the picture covers."""
        corner = np.array([self.left, self.top])
        size = np.array([self.width, self.height])
        first = np.ceil(np.maximum(-corner * self.scale, 0) - 1e-6).astype(int)
        last = np.floor(np.minimum((picture.size - corner) * self.scale, size) + 1e-6).astype(int)
        box = np.clip(corner + np.array([first, last]) / self.scale, 0, picture.size)
        pixels = np.full((self.height, self.width, 3), OUTSIDE, np.uint8)
        covered = np.s_[first[1] : last[1], first[0] : last[0]]
        if (last > first).all():
            inside = picture.resize(tuple(last - first), Image.Resampling.LANCZOS, tuple(box.ravel()))
            pixels[covered] = np.asarray(inside)
        return pixels, covered

    def around(self, blocks: list[Sighting]) -> "Crop":
        """Return a crop centred on blocks seen in this one, with room to notice one more on any side."""
        centres = np.array([block.centre for block in blocks])
        reaches = np.array([(block.length, block.height) for block in blocks]) / 2
        low, high = (centres - reaches).min(axis=0), (centres + reaches).max(axis=0)
        zoom = min(BLOCK_PIXELS / _typical_size(blocks), LARGEST_CROP / (high - low).max())
        size, scale = _whole_cells((high - low) * zoom + 2 * ROOM * BLOCK_PIXELS), self.scale * zoom
        left, top = (self.left, self.top) + (low + high) / 2 / self.scale - size / 2 / scale
        return Crop(left, top, scale, *size.tolist())


@dataclass(frozen=True)
class Glimpse:
    """A close look at a possible tower, in the crop's pixels."""

    crop: Crop
    blocks: list[Sighting]  # all that were seen
    stack: list[Sighting]  # from the bottom up
    edge_maps: np.ndarray  # (height, width, kinds) probabilities


def glimpses(network: BlockFinder, picture: Image.Image) -> Iterator[Glimpse]:
    """Yield a close look at the best stack at each search scale, for as long as the caller asks."""
    for side in SEARCH_SIDES:
        scale = side / max(picture.size)
        if (scale > 2 and side > SEARCH_SIDES[0]) or min(picture.size) * scale < COARSEST_STRIDE:
            continue  # its blocks would be under 7 px wide, or none fits
        size = _whole_cells(np.multiply(picture.size, scale))
        left, top = (picture.size - size / scale) / 2
        whole = Crop(left, top, scale, *size.tolist())
        blocks = _decoded(_search(network, whole.cut(picture)[0]))
        if blocks and blocks[0].confidence > LEAST_CONFIDENCE:
            yield _zoom_in(network, picture, whole, blocks)


def _zoom_in(network: BlockFinder, picture: Image.Image, crop: Crop, blocks: list[Sighting]) -> Glimpse:
    """Look closer until the count of blocks and their size hold still."""
    stack = best_stack(blocks)
    for _ in range(MOST_ZOOMS):
        # What is turned or crowded is no chain, and has to be seen whole to be known for what it is.
        is_odd = np.mean([block.flags[FAULTS] for block in stack], axis=0).max() > 0.5
        crop, count = crop.around(blocks if is_odd else stack), len(stack)
        pixels, covered = crop.cut(picture)
        cells, ridges = _look_both_ways(network, pixels)
        blocks = _decoded(cells)
        stack = best_stack(blocks)
        if not stack or (len(stack) == count and abs(_typical_size(stack) / BLOCK_PIXELS - 1) < 0.15):
            break
    edge_maps = np.full_like(ridges, UNSEEN)
    edge_maps[covered] = ridges[covered]
    return Glimpse(crop, blocks, stack, edge_maps)


def parts_of(network: BlockFinder, picture: Image.Image, crop: Crop) -> list[Sighting]:
    """Return the blocks that show at twice the scale, such as the bars of a Jenga tower."""
    closer = Crop(crop.left, crop.top, 2 * crop.scale, 2 * crop.width, 2 * crop.height)
    return _decoded(_search(network, closer.cut(picture)[0]))


def _decoded(cells: np.ndarray) -> list[Sighting]:
    return list(islice(decode_cells(cells), MOST_SIGHTINGS))


def _typical_size(blocks: list[Sighting]) -> float:
    return float(np.exp(np.mean(np.log([block.size for block in blocks]))))


@torch.inference_mode()
def _search(network: BlockFinder, pixels: np.ndarray) -> np.ndarray:
    """Look once, with the brighter half on the left, so that a mirror image gets the same answer."""
    half = pixels.shape[1] // 2
    is_flipped = pixels[:, :half].sum() < pixels[:, half:].sum()
    (cells,) = network.cells(torch.from_numpy(np.stack([pixels[:, ::-1] if is_flipped else pixels]))).numpy()
    return cells[:, ::-1] * MIRROR_SIGNS if is_flipped else cells


@torch.inference_mode()
def _look_both_ways(network: BlockFinder, pixels: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the cells and the ridges, averaged over the picture and its mirror image."""
    cells, edges = network(torch.from_numpy(np.stack([pixels, pixels[:, ::-1]])))
    cells, edges = cells.numpy(), edges.sigmoid().numpy()
    return (cells[0] + cells[1, :, ::-1] * MIRROR_SIGNS) / 2, (edges[0] + edges[1, :, ::-1]) / 2


def _whole_cells(size: np.ndarray) -> np.ndarray:
    return COARSEST_STRIDE * np.ceil(size / COARSEST_STRIDE - 1e-6).astype(int)


def best_stack(blocks: list[Sighting]) -> list[Sighting]:
    """Return the likeliest chain of blocks that rest on each other, from the bottom up."""

    def belief(block: Sighting, flag: int, is_set: bool) -> float:
        return np.log(max(block.flags[flag] if is_set else 1 - block.flags[flag], 0.05))

    chains: list[tuple[float, list[Sighting]]] = []
    for block in sorted(blocks, key=lambda block: -block.centre[1]):
        options = [(belief(block, IS_STACKED, False), [block])]
        for score, chain in chains:
            joint = belief(chain[-1], IS_LOADED, True) + belief(block, IS_STACKED, True)
            options.append((score + joint - _misfit(block, chain[-1]), [*chain, block]))
        score, chain = max(options, key=lambda option: option[0])
        chains.append((score + 5 * (block.confidence - 0.3), chain))
    ended = [(score + belief(chain[-1], IS_LOADED, False), chain) for score, chain in chains]
    return max(ended, key=lambda option: option[0])[1] if ended else []


def _misfit(upper: Sighting, lower: Sighting) -> float:
    """Return how unlikely it is, as minus a log, that one block rests on the other."""
    across, rise = lower.centre - upper.centre
    elevation = (upper.seen[ELEVATION] + lower.seen[ELEVATION]) / 2
    height, length = (upper.height + lower.height) / 2, (upper.length + lower.length) / 2
    # Seen from above, a block that lies further back seems higher.
    leeway = 0.2 * height + 0.45 * length * abs(np.sin(elevation))
    return ((rise - height * np.cos(elevation)) / leeway) ** 2 / 2 + (across / (1.15 * length)) ** 6
