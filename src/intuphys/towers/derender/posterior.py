"""All the towers that a fit leaves possible, as weighted samples.

The posterior is a mixture of Gaussians: one for each guess at how noisy the edges are, whether the
blocks are exact cubes or handmade, and which joint, if any, has begun to tip. Their evidence weighs them.
"""

from dataclasses import dataclass
from functools import cache
from itertools import product

import numpy as np

from intuphys.towers.derender.fitting import Fit
from intuphys.towers.derender.layout import OFFSET, TILT, blocks_of, margins_of, prior

NOISE_FACTORS = (0.35, 0.5, 0.7, 1.0, 1.5, 2.2)
EXACT, HANDMADE = 0.004, 0.015  # unevenness, as a share of a side; the first covers the network's bias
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
    weights: np.ndarray  # sum to 1
    margins: np.ndarray  # (samples, joints), by statics
    is_handmade: np.ndarray
    tipping_joints: np.ndarray  # or NO_JOINT
    likeliest: np.ndarray  # the mean of the mixture's heaviest part

    def collapsed(self) -> "Posterior":
        """Return the likeliest tower alone, as if there were no doubt."""
        layouts = self.likeliest[None]
        tipping = np.array([np.bincount(self.tipping_joints - NO_JOINT, self.weights).argmax() + NO_JOINT])
        is_handmade = np.array([self.weights @ self.is_handmade > 0.5])
        margins = margins_of(layouts)
        return Posterior(layouts, np.ones(1), margins, is_handmade, tipping, self.likeliest)


def posterior_of(fit: Fit) -> Posterior:
    joints = np.arange(fit.n_blocks - 1)
    guesses = list(product(NOISE_FACTORS, (EXACT, HANDMADE), (NO_JOINT, *joints)))
    noises, unevenness, tipping = map(np.array, zip(*guesses, strict=True))
    priors = [
        prior(fit.n_blocks, uneven, np.where(joints == joint, TIPPING_TILT, RESTING_TILT * uneven))
        for _, uneven, joint in guesses
    ]
    mean, spreads = priors[0][0], np.array([spread for _, spread in priors])

    # In units of the prior's spread, the measurements are `designs @ z` plus unit noise.
    targets = (fit.jacobian @ (fit.layout - mean) - fit.errors) / noises[:, None]
    designs = fit.jacobian * (spreads / noises[:, None])[:, None, :]
    precisions = designs.transpose(0, 2, 1) @ designs + np.eye(len(mean))
    centres = np.linalg.solve(precisions, designs.transpose(0, 2, 1) @ targets[..., None])
    roots = np.linalg.cholesky(precisions)
    misfit = ((targets - (designs @ centres)[..., 0]) ** 2).sum(axis=1) + (centres**2).sum(axis=(1, 2))
    log_evidence = (
        -misfit / 2 - np.log(roots.diagonal(axis1=1, axis2=2)).sum(axis=1) - len(fit.errors) * np.log(noises)
    )
    shares = np.exp(log_evidence - log_evidence.max())
    shares *= np.where(tipping == NO_JOINT, 1 - TIPPING_PRIOR, TIPPING_PRIOR / len(joints))

    chosen = np.searchsorted(shares.cumsum() / shares.sum(), (np.arange(N_SAMPLES) + 0.5) / N_SAMPLES)
    layouts = np.empty((N_SAMPLES, len(mean)))
    for guess in np.unique(chosen):
        deviations = np.linalg.solve(roots[guess].T, normal_draws(len(mean))[chosen == guess].T)
        layouts[chosen == guess] = mean + spreads[guess] * (centres[guess] + deviations).T
    margins = margins_of(layouts)
    can_tip = _can_tip(layouts, margins, tipping[chosen])
    weights = np.where(can_tip | (tipping[chosen] == NO_JOINT), 1, RESTING_ASKEW)
    best = shares.argmax()
    return Posterior(
        layouts,
        weights / weights.sum(),
        margins,
        unevenness[chosen] == HANDMADE,
        np.where(can_tip, tipping[chosen], NO_JOINT),
        mean + spreads[best] * centres[best, :, 0],
    )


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
