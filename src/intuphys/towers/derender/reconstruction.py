"""From a picture to the towers that it may show, or to the reason why it cannot tell."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from PIL import Image

from intuphys.towers.derender.checks import (
    Refusal,
    check_ends,
    check_faults,
    check_frame,
    check_gravity,
    check_others,
    crowding,
    headroom,
    is_flush,
)
from intuphys.towers.derender.fitting import Fit, fit_stack
from intuphys.towers.derender.layout import PlacedTower, frame_of
from intuphys.towers.derender.network import BlockFinder
from intuphys.towers.derender.perception import MOST_BLOCKS, Glimpse, glimpses, parts_of
from intuphys.towers.derender.posterior import Posterior, posterior_of
from intuphys.towers.world.shapes import ROUND

TELLING = 0.47  # with this much support, the reason for refusing a fit is believed
LIKELY, SURE, CERTAIN = 0.7, 0.9, 0.99  # the network's probabilities
WARY = 1.5  # times the least support, for blocks that are not certain: a flower or a chequerboard can fit
# The chance that a fit misleads, by its support, and by the network's belief that blocks share a level.
SUPPORT_DOUBTS = (0.3, 0.45, 0.55, 0.65, 0.7), (0.6, 0.4, 0.15, 0.06, 0)
CROWDING_DOUBTS = (0.06, 0.15), (0, 0.5)
UNEQUAL_DOUBT = 0.08  # more, since a block of unknown size can hide another, or its own depth
CRAMPED, CRAMPED_DOUBT = 0.09, 0.3  # block widths above the tower, too few to show another block there


@dataclass(frozen=True)
class Reconstruction:
    """The best fit of a picture that may show a tower."""

    fit: Fit
    placed: PlacedTower

    @property
    def n_blocks(self) -> int:
        return self.fit.n_blocks

    @cached_property
    def support(self) -> float:
        """How well the picture backs the worst block, from 0 to 1."""
        return float(self.fit.block_support().min())

    @cached_property
    def posterior(self) -> Posterior:
        trust = 1 - float(np.interp(self.support, *SUPPORT_DOUBTS))
        trust *= 1 - float(np.interp(crowding(self.fit.stack), *CROWDING_DOUBTS))
        trust *= 1 - UNEQUAL_DOUBT * (not self.fit.is_of_equal_cubes)
        trust *= 1 - CRAMPED_DOUBT * (0 <= headroom(self.placed) < CRAMPED)
        return posterior_of(self.fit, 1 - trust)

    @property
    def likeliest(self) -> PlacedTower:
        return replace(self.placed, layout=self.posterior.likeliest)


@dataclass(frozen=True)
class Seen:
    """What was made of a picture. With a `refusal`, the `tower` is only what was tried, if anything."""

    tower: Reconstruction | None
    refusal: Refusal | None

    @property
    def accepted(self) -> Reconstruction | None:
        return None if self.refusal else self.tower


def reconstruct(network: BlockFinder, image: np.ndarray, least_support: float) -> Seen:
    """Return the first fit that explains the picture, or else the best reason why none does."""
    picture, best = Image.fromarray(image), Seen(None, Refusal.NO_TOWER)
    for glimpse in glimpses(network, picture):
        if not glimpse.stack:
            continue
        tower = _fitted(glimpse, picture) if 2 <= len(glimpse.stack) <= MOST_BLOCKS else None
        if fault := check_faults(tower.fit.stack if tower else glimpse.blocks):
            if sum(block.confidence > LIKELY for block in glimpse.blocks) > 1:
                return Seen(tower, fault)
        elif tower:
            seen = Seen(tower, _check(tower, glimpse, least_support))
            may_be_bars = not seen.refusal and is_flush(tower.placed)
            if may_be_bars and crowding(parts_of(network, picture, glimpse.crop)) > SURE:
                return Seen(tower, Refusal.MORE_BLOCKS)
            if not seen.refusal or (seen.refusal != Refusal.UNCLEAR and tower.support > TELLING):
                return seen
            best = seen if not best.tower or tower.support > best.tower.support else best
    return best


def _fitted(glimpse: Glimpse, picture: Image.Image) -> Reconstruction | None:
    crop = glimpse.crop
    centre_x, centre_y = (np.divide(picture.size, 2) - (crop.left, crop.top)) * crop.scale
    fit = fit_stack(glimpse.stack, glimpse.edge_maps, frame_of(centre_x, centre_y, crop.width, crop.height))
    if not np.isfinite(fit.linear.jacobian).all():
        return None  # no camera outside the stack sees it like that
    return Reconstruction(fit, PlacedTower(fit.layout, crop.scale, *picture.size, fit.shapes))


def _check(tower: Reconstruction, glimpse: Glimpse, least_support: float) -> Refusal | None:
    placed, stack = tower.placed, tower.fit.stack
    refusal = check_frame(placed) or check_ends(placed, stack)
    if refusal == Refusal.TOP_CUT and (tower.fit.shape_chances[:-1] @ ROUND[:, 2]).max() > SURE:
        refusal = None  # a load on a curved top falls, whatever else stands on it
    refusal = refusal or check_gravity(placed) or check_others(stack, glimpse)
    if refusal:
        return refusal if tower.fit.block_support().max() > WARY * least_support else Refusal.UNCLEAR
    is_certain = np.mean([block.confidence for block in stack]) > CERTAIN
    return None if tower.support > least_support * (1 if is_certain else WARY) else Refusal.UNCLEAR
