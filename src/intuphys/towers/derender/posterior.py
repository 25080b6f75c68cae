"""All the towers that a fit leaves possible, as weighted samples.

The posterior is a mixture of Gaussians: one for each guess at how noisy the edges are, how alike the blocks
were made, and which joint, if any, has begun to tip. Their evidence weighs them.
"""

from dataclasses import dataclass, replace
from functools import cache

import numpy as np
from scipy.linalg.lapack import dtrtrs
from scipy.special import ndtr

from intuphys.towers.derender.fitting import Fit
from intuphys.towers.derender.layout import OFFSET, ROLL, TILT, Make, Prior, blocks_of, margins_of, prior
from intuphys.towers.world.shapes import CYLINDER, ROUND

NOISE_FACTORS = np.array([0.5, 0.8, 1.2, 1.9, 3.0])
EXACT, HANDMADE = Make(0.004), Make(0.015, glow=0.23)  # the first's unevenness covers the network's bias
# Equal cubes and other blocks, with their prior odds.
EQUAL = (EXACT, 1.0), (HANDMADE, 0.2)
UNEQUAL = (
    (replace(EXACT, sizes=0.2), 0.1),
    (replace(HANDMADE, sizes=0.2), 0.004),
    (replace(EXACT, sizes=0.1, proportions=0.1), 0.1),
    (replace(EXACT, sizes=0.2, proportions=0.3), 0.1),
    (replace(HANDMADE, sizes=0.2, proportions=0.3), 0.004),
)
LEVEL = 0.015  # radians; the roll of a camera that was meant to be level
RESTING_TILT = 0.5  # radians per unit of unevenness
TIPPING_TILT = 0.07  # radians
TIPPING_PRIOR = 0.25
RESTING_ASKEW = 0.02  # weight of a tilt that statics cannot explain: a badly sawn block
N_SAMPLES = 1024
NO_JOINT = -1


@dataclass(frozen=True)
class Posterior:
    """One row per sample. Joint j lies between blocks j and j + 1."""

    layouts: np.ndarray
    shapes: np.ndarray  # (samples, blocks)
    weights: np.ndarray  # sum to 1
    margins: np.ndarray  # (samples, joints), by statics
    is_handmade: np.ndarray
    tipping_joints: np.ndarray  # or NO_JOINT
    likeliest: np.ndarray  # the mean of the mixture's heaviest part
    likeliest_shapes: np.ndarray
    doubt: float = 0  # the chance that the fit misleads, and none of the samples is near the truth
    is_of_unequal_cuboids: bool = False

    def collapsed(self) -> "Posterior":
        """Return the likeliest tower alone, as if there were no doubt."""
        layouts, shapes = self.likeliest[None], self.likeliest_shapes[None]
        tipping = np.array([np.bincount(self.tipping_joints - NO_JOINT, self.weights).argmax() + NO_JOINT])
        is_handmade = np.array([self.weights @ self.is_handmade > 0.5])
        margins = margins_of(layouts, shapes)
        only = Posterior(layouts, shapes, np.ones(1), margins, is_handmade, tipping, layouts[0], shapes[0])
        return replace(only, is_of_unequal_cuboids=self.is_of_unequal_cuboids)


def _guesses(fit: Fit) -> list[tuple[Prior, float, bool, int]]:
    """Return each guess: its prior, its weight, whether the blocks are handmade, and the tipping joint."""
    shapes, joints = tuple(fit.shapes), range(fit.n_blocks - 1)
    options = [(make, odds, NO_JOINT) for make, odds in UNEQUAL]
    for make, odds in () if any(shapes) else EQUAL:
        options.append((make, odds * (1 - TIPPING_PRIOR), NO_JOINT))
        options += [(make, odds * TIPPING_PRIOR / len(joints), joint) for joint in joints]
    roll, guesses = LEVEL if abs(fit.layout[ROLL]) < 2 * LEVEL else EXACT.roll, []
    for make, odds, tipping in options:
        tilts = tuple(
            TIPPING_TILT if joint == tipping else RESTING_TILT * make.unevenness for joint in joints
        )
        expected = prior(shapes, replace(make, roll=roll), tilts)
        guesses.append((expected, odds, make.unevenness == HANDMADE.unevenness, tipping))
    return guesses


def posterior_of(fit: Fit, doubt: float = 0) -> Posterior:
    priors, *columns = zip(*_guesses(fit), strict=True)
    odds, is_handmade, tipping = (np.repeat(column, len(NOISE_FACTORS)) for column in columns)
    mean, (errors, jacobian) = priors[0].mean, fit.linear

    # The measurements are `jacobian @ (layout - mean)` plus noise. Only the ridges' noise is in doubt.
    targets, n_ridges = jacobian @ (fit.layout - mean) - errors, len(errors) - fit.evidence.seen.size
    trusts = np.where(np.arange(len(errors)) < n_ridges, NOISE_FACTORS[:, None] ** -2, 1)
    weighted = trusts[:, None] * jacobian.T
    expected = np.array([each.precision for each in priors])
    roots = np.linalg.cholesky(expected[:, None] + weighted @ jacobian).reshape(len(odds), len(mean), -1)
    forces = np.tile(weighted @ targets, (len(priors), 1))
    pulls = np.array([dtrtrs(root.T, force, trans=1)[0] for root, force in zip(roots, forces, strict=True)])
    log_evidence = (
        (pulls**2).sum(axis=1) / 2
        + np.tile(np.log(trusts).sum(axis=1) - trusts @ targets**2, len(priors)) / 2
        + np.repeat(np.linalg.slogdet(expected)[1], len(NOISE_FACTORS)) / 2
        - np.log(roots.diagonal(axis1=1, axis2=2)).sum(axis=1)
    )
    shares = odds * np.exp(log_evidence - log_evidence.max())

    def draw(guess: int, deviations: np.ndarray) -> np.ndarray:
        return mean + dtrtrs(roots[guess].T, (pulls[guess] + deviations).T)[0].T

    chosen = np.searchsorted(shares.cumsum() / shares.sum(), (np.arange(N_SAMPLES) + 0.5) / N_SAMPLES)
    layouts = np.empty((N_SAMPLES, len(mean)))
    for guess in np.unique(chosen):
        layouts[chosen == guess] = draw(guess, normal_draws(len(mean))[chosen == guess])
    # Another shape takes the same box, which is near enough: what counts most is whether its top is flat.
    ranks = ndtr(normal_draws(fit.n_blocks))
    shapes = (ranks[..., None] > fit.shape_chances.cumsum(axis=1)[:, :-1]).sum(axis=-1)
    margins = margins_of(layouts, shapes)
    can_tip = _can_tip(layouts, margins, tipping[chosen])
    weights = np.where(can_tip | (tipping[chosen] == NO_JOINT), 1, RESTING_ASKEW)
    if not fit.is_of_equal_cubes:
        weights = weights * _even_odds(layouts, shapes, margins, EXACT.offsets)
    return Posterior(
        layouts,
        shapes,
        weights / weights.sum(),
        margins,
        is_handmade[chosen],
        np.where(can_tip, tipping[chosen], NO_JOINT),
        draw(shares.argmax(), np.zeros(len(mean))),
        fit.shapes,
        doubt,
        not (fit.is_of_equal_cubes or fit.shapes.any()),
    )


def _even_odds(layouts: np.ndarray, shapes: np.ndarray, margins: np.ndarray, offsets: float) -> np.ndarray:
    """Return weights under which a tower of these blocks is as likely to stand as not, before it is seen.

    Most towers with random offsets fall, so doubt about depth would otherwise count as a sign of falling.
    """
    unseen, shapes = layouts.copy(), np.where(ROUND[shapes, 2], CYLINDER, shapes)
    draws = normal_draws(2 * margins.shape[1]).reshape(*margins.shape, 2)
    blocks_of(unseen)[:, 1:, OFFSET] = offsets * draws
    falling = np.clip(np.mean(margins_of(unseen, shapes).min(axis=1) < 0), 0.03, 0.97)
    return np.where(margins_of(layouts, shapes).min(axis=1) < 0, 1 / falling, 1 / (1 - falling))


def _can_tip(layouts: np.ndarray, margins: np.ndarray, tipping_joints: np.ndarray) -> np.ndarray:
    """A joint tips only if it is overloaded, and only the way that its load leans."""
    samples = np.arange(len(layouts))
    blocks = blocks_of(layouts)
    centres = blocks[..., OFFSET].cumsum(axis=1)
    above = np.arange(blocks.shape[1]) > tipping_joints[:, None]
    lean = (centres * above[..., None]).sum(axis=1) / above.sum(axis=1)[:, None] - centres[
        samples, tipping_joints
    ]
    tilt = blocks[samples, tipping_joints + 1, TILT]
    agrees = (lean * tilt).sum(axis=1) > 0.5 * np.linalg.norm(lean, axis=1) * np.linalg.norm(tilt, axis=1)
    return (tipping_joints != NO_JOINT) & agrees & (margins[samples, tipping_joints] < 0.05)


@cache
def normal_draws(dimensions: int) -> np.ndarray:
    """Fixed draws in opposite pairs, so that a picture always gets the same answer."""
    half = np.random.default_rng(0).standard_normal((N_SAMPLES // 2, 1, dimensions))
    return (half * [[1], [-1]]).reshape(N_SAMPLES, dimensions)
