"""From a picture to the towers that it may show, or to the reason why it cannot tell."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import torch
from PIL import Image

from intuphys.errors import InputError
from intuphys.towers.derender.checks import (
    Refusal,
    check_balls,
    check_edges,
    check_frame,
    check_gravity,
    check_paint,
    check_seams,
    cut_side,
    headroom,
)
from intuphys.towers.derender.fitting import Fit, fit_cuboids, fit_outlines
from intuphys.towers.derender.layout import PlacedTower, frame_of
from intuphys.towers.derender.marks import Cube, sightings
from intuphys.towers.derender.network import CubeFinder
from intuphys.towers.derender.patches import FRAME, find_patches, painted_stack
from intuphys.towers.derender.perception import (
    MOST_BLOCKS,
    Crop,
    Glimpse,
    glimpses,
    upside_down,
    without_print,
    zoom_in,
)
from intuphys.towers.derender.posterior import Posterior, posterior_of
from intuphys.towers.nets.weights import read_weights
from intuphys.towers.world.shapes import CUBOID, ROUND

PAINT_SIDE = 480  # pixels at most, for finding patches
CLEAR = 0.62  # a fit with this much support needs no second opinion
TELLING = 0.47  # and with this much, the reason for refusing it is believed
SEAMLESS = 0.8  # below this, flush blocks of one colour may be parts of something else
TURN_OVER = 0.68  # mean support below which the picture is tried upside down as well
SURELY_CURVED = 0.9
# How far the support of a freer fit is marked down, since it can bend to fit what is not there.
UNEQUAL_HANDICAP, OUTLINE_HANDICAP = 0.1, 0.27
DOUBTS = (0.3, 0.4, 0.5, 0.6, 0.7), (0.8, 0.5, 0.2, 0.06, 0)  # support, and the chance that the fit misleads
OUTLINE_DOUBT = 0.12  # more, since an outline can lose a block or a part of one in shadow
CRAMPED, CRAMPED_DOUBT = 0.09, 0.3  # block widths above the tower, too few to show another block there


@dataclass(frozen=True)
class Reconstruction:
    """The best fit of a picture. With a `refusal` it does not explain the picture, and forecasts nothing."""

    fit: Fit
    placed: PlacedTower
    support: float  # how well the picture backs the worst block, from 0 to 1
    refusal: Refusal | None

    @property
    def n_blocks(self) -> int:
        return self.fit.n_blocks

    @property
    def is_clear(self) -> bool:
        return not self.refusal and self.support > CLEAR

    @property
    def is_telling(self) -> bool:
        """Whether it is refused for a reason that another look would not remove."""
        return self.refusal not in (None, Refusal.UNCLEAR) and self.support > TELLING

    @cached_property
    def posterior(self) -> Posterior:
        trust = 1 - float(np.interp(self.support, *DOUBTS))
        trust *= 1 - OUTLINE_DOUBT * (self.fit.shape_chances is not None)
        trust *= 1 - CRAMPED_DOUBT * (0 <= headroom(self.placed) < CRAMPED)
        return posterior_of(self.fit, 1 - trust)

    @property
    def likeliest(self) -> PlacedTower:
        return replace(self.placed, layout=self.posterior.likeliest)


def load_network(path: Path) -> tuple[CubeFinder, dict[str, Any]]:
    """Return the trained network and the description stored with it."""
    state, description = read_weights(path)
    if description.get("architecture") != CubeFinder.STORED_AS:
        raise InputError(f"{path} does not hold a de-renderer's weights.")
    network = CubeFinder()
    network.load_state_dict(state)
    return network.eval().to(memory_format=torch.channels_last), description


def reconstruct(network: CubeFinder, image: np.ndarray, least_support: float) -> Reconstruction | None:
    """Return the first fit that explains the picture, or else the best that does not, if there is any."""
    search = _Search(network, Image.fromarray(image), least_support)
    refused: list[Reconstruction] = []
    for towers in search.rounds():
        for tower in towers:
            # A part of a stack that the network saw, and that was refused, is no way out.
            seen = [each.n_blocks for each in refused if each.is_telling and each.fit.shape_chances is None]
            if not tower.refusal and tower.n_blocks >= max(seen, default=0):
                return tower
            refused += [tower] if tower.refusal else []
        if any(each.is_telling for each in refused):
            break
    return max(refused, key=lambda each: (each.is_telling, each.support), default=None)


class _Search:
    """Ways of seeing one picture."""

    def __init__(self, network: CubeFinder, picture: Image.Image, least_support: float) -> None:
        self.network, self.picture, self.least_support = network, picture, least_support
        self.shrunk = -(-max(picture.size) // PAINT_SIDE)
        self.pixels = np.array(picture.reduce(self.shrunk))
        self.patches, self.has_pips = find_patches(self.pixels), False

    def rounds(self) -> Iterator[list[Reconstruction]]:
        """Yield the fits at each scale of the search, the likelier to be right first."""
        looks = glimpses(self.network, self.picture)
        glimpse = next(looks)
        cuboids = self.fit_cuboids(glimpse) if glimpse else None
        if cuboids and (cuboids.is_telling if cuboids.refusal == Refusal.NO_FLOOR else cuboids.is_clear):
            yield [cuboids]
        painted = self.fit_outlines(glimpse)
        if painted and not _has_round(painted.fit) and (not cuboids or cuboids.n_blocks < painted.n_blocks):
            cuboids = self.look_at(painted) or cuboids  # the search missed some blocks, at this scale
        is_round = painted and cuboids and _is_round(painted, cuboids)
        yield list(filter(None, (painted, cuboids) if is_round else (cuboids, painted)))
        plain, self.has_pips = without_print(self.pixels)
        if plain is not None and (glimpse := next(glimpses(self.network, Image.fromarray(plain)))):
            yield [self.fit_cuboids(replace(glimpse, crop=glimpse.crop.enlarged(self.shrunk)))]
        for glimpse in filter(None, looks):
            yield [self.fit_cuboids(glimpse)]

    def fit_cuboids(self, glimpse: Glimpse) -> Reconstruction:
        fit = _fit_glimpse(glimpse, self.picture)
        tower = self.checked(
            fit, glimpse.crop.scale, 0 if fit.is_of_equal_cubes else UNEQUAL_HANDICAP, glimpse
        )
        if not tower.refusal and fit.block_support().mean() < TURN_OVER:
            turned = upside_down(self.network, self.picture, glimpse.crop)
            if turned and _fit_glimpse(turned, self.picture).score > 1.1 * fit.score:
                return replace(tower, refusal=Refusal.NO_FLOOR)
        return tower

    def fit_outlines(self, glimpse: Glimpse | None) -> Reconstruction | None:
        stack = painted_stack(self.patches)
        if not 2 <= len(stack) <= MOST_BLOCKS:
            return None
        height, width, _ = self.pixels.shape
        centre_x, centre_y = np.divide(self.picture.size, 2 * self.shrunk)
        fit = fit_outlines(stack, frame_of(centre_x, centre_y, width, height))
        if fit is None:
            return None
        tower = self.checked(fit, 1 / self.shrunk, OUTLINE_HANDICAP, glimpse)
        if not tower.refusal and (cut := [patch for patch in stack if (patch.beyond == FRAME).sum() > 3]):
            tower = replace(tower, refusal=cut_side(cut[0], (height, width)))
        if tower.refusal == Refusal.TOP_CUT and _loaded_curve(fit) > SURELY_CURVED:
            # It falls, whatever else stands on it.
            return replace(tower, refusal=check_gravity(tower.placed))
        return tower

    def look_at(self, tower: Reconstruction) -> Reconstruction | None:
        """Fit cuboids to what the network sees where the outlines found a tower."""
        seen = sightings(tower.placed.view(), tower.placed.boxes)
        cubes = [Cube(x, y, tower.placed.block_pixels, 0, 0, 1, 1) for x, y, *_ in seen]
        glimpse = zoom_in(self.network, self.picture, Crop(0, 0, 1, *self.picture.size), cubes)
        return self.fit_cuboids(glimpse) if glimpse and len(glimpse.cubes) >= tower.n_blocks else None

    def checked(self, fit: Fit, zoom: float, handicap: float, glimpse: Glimpse | None) -> Reconstruction:
        placed = PlacedTower(fit.layout, zoom, *self.picture.size, fit.shapes)
        support = float(fit.block_support().min()) - handicap
        may_be_one = support < SEAMLESS and not self.has_pips
        refusal = (
            check_frame(placed)
            or check_gravity(placed)
            or check_paint(
                placed, self.patches, 1 / self.shrunk, fit.shape_chances is None and support > CLEAR
            )
            or (check_seams(placed, self.pixels, 1 / self.shrunk) if may_be_one else None)
            or (check_edges(placed, glimpse) if glimpse else None)
            or check_balls(placed, self.picture)
        )
        # The bar was set on ridges, so only outlines keep their handicap for it.
        backing = support if fit.shape_chances is not None else support + handicap
        if not backing > self.least_support / (2 if refusal else 1):
            refusal = Refusal.UNCLEAR
        return Reconstruction(fit, placed, support, refusal)


def _fit_glimpse(glimpse: Glimpse, picture: Image.Image) -> Fit:
    crop = glimpse.crop
    centre_x, centre_y = (np.divide(picture.size, 2) - (crop.left, crop.top)) * crop.scale
    return fit_cuboids(
        glimpse.cubes, glimpse.edge_maps, frame_of(centre_x, centre_y, crop.width, crop.height)
    )


def _loaded_curve(fit: Fit) -> float:
    """Return the highest chance that any one block has a curved top and a load on it."""
    return 0 if fit.shape_chances is None else float((fit.shape_chances[:-1] @ ROUND[:, 2]).max())


def _has_round(fit: Fit) -> bool:
    return fit.shape_chances is not None and fit.shape_chances[:, CUBOID].min() < 1 - SURELY_CURVED


def _is_round(painted: Reconstruction, cuboids: Reconstruction) -> bool:
    """Tell whether the outlines show that the network took a round block for a cuboid."""
    if cuboids.fit.is_of_equal_cubes:
        return _loaded_curve(painted.fit) > SURELY_CURVED
    return _has_round(painted.fit) or cuboids.support < TELLING
