"""The paper's ideal observer: every theory is played from the true start and scored on its error."""

from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path

import numpy as np
from scipy.special import logsumexp

from intuphys.compiled import kernel
from intuphys.progress import progress
from intuphys.pucks.dynamics import Layout, coefficients_of, layout_of, scratch_for, step
from intuphys.pucks.lanes import LANES, load, store
from intuphys.pucks.scene import Scene, read_scenes, world_of
from intuphys.pucks.theory import (
    N_ANSWERS,
    PAIRWISE,
    RANKINGS,
    all_theories,
    distinct_theories,
    evidence_table,
    laws_of,
)
from intuphys.storage import write_table


@kernel
def _sum_squared_errors(observed: np.ndarray, coefficients: np.ndarray, layout: Layout) -> np.ndarray:
    n_pucks = observed.shape[1]
    errors = np.zeros(coefficients.shape[1])
    state = np.empty((n_pucks, 4, LANES))
    scratch = scratch_for(state)
    for lane in range(0, len(errors), LANES):
        block = coefficients[:, lane : lane + LANES].copy()
        for puck, row, offset in np.ndindex(state.shape):
            state[puck, row, offset] = observed[0, puck, row]
        total = load(errors, (lane,))
        for time in range(1, len(observed)):
            step(state, block, layout, scratch)
            for puck in range(n_pucks):
                for row in range(4):
                    error = load(state, (puck, row, 0)) - observed[time, puck, row]
                    total = total + error * error
        store(errors, (lane,), total)
    return errors


def squared_errors(scene: Scene, theories: np.ndarray) -> np.ndarray:
    """Each theory's summed squared error in positions and velocities, over one rollout."""
    observed = np.ascontiguousarray(scene.states, dtype=float)
    errors = _sum_squared_errors(observed, coefficients_of(laws_of(theories)), layout_of(scene))
    return errors[: len(theories)]


def log_likelihoods(scene: Scene, noise: float) -> np.ndarray:
    """For each of `all_theories()`, up to a constant, under Gaussian noise of this deviation."""
    theories, index = distinct_theories(scene.present)
    return squared_errors(scene, theories)[index] / (-2 * noise**2)


def log_marginals(log_likelihood: np.ndarray) -> np.ndarray:
    """The log of the likelihood summed over the theories that give each of the 41 answers."""
    by_part = log_likelihood.reshape(len(RANKINGS), len(RANKINGS), -1)
    forces = all_theories()[: by_part.shape[2], PAIRWISE.start :]
    rankings = logsumexp(by_part, axis=2)
    parts = [
        (logsumexp(rankings, axis=1), RANKINGS),
        (logsumexp(rankings, axis=0), RANKINGS),
        (logsumexp(by_part, axis=(0, 1)), forces),
    ]
    questions = [(sums, answers) for sums, theories in parts for answers in theories.T]
    return np.array(
        [
            np.logaddexp.reduce(sums[answers == answer])
            for (sums, answers), n_answers in zip(questions, N_ANSWERS, strict=True)
            for answer in range(n_answers)
        ]
    )


def write_marginals(stimuli: Path, out: Path, noise: float, steps: int, threads: int = 1) -> None:
    """Answer for each scene, and for each world from all its scenes."""
    scenes = [replace(scene, states=scene.states[: steps + 1]) for scene in read_scenes(stimuli)]
    scores = {}
    worlds: dict[str, np.ndarray] = defaultdict(lambda: np.zeros(len(all_theories())))
    with ThreadPoolExecutor(threads) as pool:
        results = pool.map(lambda scene: log_likelihoods(scene, noise), scenes)
        for scene, result in zip(progress(scenes, "Ideal observer, scenes"), results, strict=True):
            scores[scene.id] = log_marginals(result)
            worlds[world_of(scene.id)] += result
    scores |= {world: log_marginals(pooled) for world, pooled in worlds.items()}
    write_table(evidence_table("ideal", scores), out, "puck_marginals")
