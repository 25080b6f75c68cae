"""The paper's values of the laws, and a world's laws as a vector of 16 real numbers."""

import numpy as np

from intuphys.pucks.theory import FRICTION, GLOBAL, MASS, PAIRWISE

N_STEPS = 400
MIN_FORCE_DISTANCE = 8.0

MASSES = np.array([0.33, 1.0, 3.0])
FRICTIONS = np.array([0.0, 5.0, 20.0])
PAIR_STRENGTH = 5e9
GLOBAL_STRENGTH = 1e5
DEFAULT_ELASTICITY = 0.9
DEFAULT_STIFFNESS = 5e5

# The stimuli were made with this value of pi, and rollouts are chaotic enough to show it.
_ANGLES = 3.14159265 * np.array([0.0, 1.5, 0.5, 1.0, 0.0])
GLOBAL_DIRECTIONS = np.stack([np.cos(_ANGLES), np.sin(_ANGLES)], axis=1)
GLOBAL_DIRECTIONS[0] = 0.0

# A law vector holds masses, frictions and pair strengths (positive attracts) at MASS, FRICTION
# and PAIRWISE, like a theory, and then:
FORCE_X, FORCE_Y, ELASTICITY, STIFFNESS = 12, 13, 14, 15
N_LAWS = 16


def laws_of(
    theories: np.ndarray,
    elasticity: float = DEFAULT_ELASTICITY,
    pair_strength: float = PAIR_STRENGTH,
    global_strength: float = GLOBAL_STRENGTH,
    stiffness: float = DEFAULT_STIFFNESS,
) -> np.ndarray:
    """Law vectors (..., 16) for theories (..., 13)."""
    laws = np.empty((*theories.shape[:-1], N_LAWS))
    laws[..., MASS] = MASSES[theories[..., MASS]]
    laws[..., FRICTION] = FRICTIONS[theories[..., FRICTION]]
    laws[..., PAIRWISE] = pair_strength * (theories[..., PAIRWISE] - 1.0)
    laws[..., FORCE_X : FORCE_Y + 1] = global_strength * GLOBAL_DIRECTIONS[theories[..., GLOBAL]]
    laws[..., ELASTICITY] = elasticity
    laws[..., STIFFNESS] = stiffness
    return laws
